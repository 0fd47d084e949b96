use std::fmt::Debug;

use warpsmith::device::tensor::Half;
use warpsmith::device::{bf16, f16};
use warpsmith::{Arg, ErrorKind, GpuBackend, Kernel, Launch, Pod, Queue, TensorMap, TensorMapMut};

use super::{assert_refused, gpu, hopper, whole_numbers};
use crate::kernels::hopper::*;

#[test]
fn a_map_keeps_to_its_buffer() {
    let gpu = gpu();
    let mut buffer = gpu.zeros::<u32>(100).unwrap();
    for (shape, stride, message) in [
        ([0, 4], 4, "the matrix is 0 by 4"),
        ([1, (1 << 31) + 4], (1 << 31) + 4, "each side must be from 1 to 2^31"),
        ([2, 8], 4, "rows of 8 elements overlap with a stride of 4"),
        ([2, 4], 6, "the rows are 24 bytes apart"),
        ([1, 4], usize::MAX - 3, "below 2^40"),
        ([9, 8], 12, "take 104 elements, but there are 100"),
    ] {
        assert_refused(
            TensorMap::<_, 8>::new(&buffer, shape, stride),
            ErrorKind::InvalidArgument,
            &[message],
        );
        assert_refused(
            TensorMapMut::<_, 8>::new(&mut buffer, shape, stride),
            ErrorKind::InvalidArgument,
            &[message],
        );
    }
    let view = buffer.slice(1..);
    assert_refused(TensorMap::<_, 8>::new(&view, [1, 4], 4), ErrorKind::InvalidArgument, &["is 4 bytes off"]);
    let ragged = TensorMapMut::<_, 8>::new(&mut buffer, [2, 5], 8);
    assert_refused(ragged, ErrorKind::InvalidArgument, &["rows of 5 elements are not whole vectors"]);
}

#[test]
fn tiles_load_with_zeros_and_store_within_the_matrix() {
    fn check<T: Pod + From<u8> + PartialEq + Debug>(gpu: &GpuBackend)
    where
        move_tile<T>: Kernel,
    {
        let (width, vector) = (128 / size_of::<T>(), 16 / size_of::<T>());
        let (rows, columns, stride) = (21, width + vector + 1, 2 * width);
        let input = Vec::from_iter((0..24 * stride).map(|index| T::from((index % 251) as u8 + 1)));
        let source = gpu.upload(&input).unwrap();
        let stored_columns = columns - 1;
        let inside = |row: i32, column: i32, columns: usize| {
            let is_inside = (0..rows as i32).contains(&row) && (0..columns as i32).contains(&column);
            is_inside.then(|| row as usize * stride + column as usize)
        };
        let [near, far] = [[3, vector as i32], [10, width as i32]];
        for [from, to] in [[near, far], [far, near], [[-5, -(vector as i32)], [0, 0]], [near, [30, 0]]] {
            let mut expected = vec![T::from(255); input.len()];
            let (mut seen, mut target) =
                (gpu.upload(&expected[..16 * width]).unwrap(), gpu.upload(&expected).unwrap());
            let source = TensorMap::new(&source, [rows, columns], stride).unwrap();
            let mut map = TensorMapMut::new(&mut target, [rows, stored_columns], stride).unwrap();
            // SAFETY: the columns are whole vectors, and no store has a negative position.
            unsafe { move_tile(gpu, Launch::blocks(1), &mut seen, &source, [from, to], &mut map) }.unwrap();
            for (index, seen) in seen.to_vec().unwrap().into_iter().enumerate() {
                let (row, column) = ((index / width) as i32, (index % width) as i32);
                assert_eq!(
                    seen,
                    inside(from[0] + row, from[1] + column, columns).map_or(T::from(0), |at| input[at])
                );
                inside(to[0] + row, to[1] + column, stored_columns)
                    .into_iter()
                    .for_each(|at| expected[at] = seen);
            }
            let target = target.to_vec().unwrap();
            let wrong = (0..target.len()).find(|index| target[*index] != expected[*index]);
            assert_eq!(
                wrong.map(|index| [index / stride, index % stride]),
                None,
                "{columns} columns, to {to:?}"
            );
        }
    }
    let gpu = hopper();
    check::<u8>(&gpu);
    check::<u16>(&gpu);
    check::<u32>(&gpu);
    check::<u64>(&gpu);
}

#[test]
fn a_launch_uses_the_buffers_of_its_maps() -> warpsmith::Result<()> {
    let gpu = hopper();
    // On a GPU, the fills must take long enough for a launch to overtake them.
    let len = if gpu.is_gpu() { 1 << 28 } else { 1 << 12 };
    let (mut source, mut target) = (gpu.zeros::<u32>(len)?, gpu.zeros::<u32>(512)?);
    let (mut seen, last) = (gpu.zeros(512)?, source.len() - 512);
    let (first, second, recorder) = (gpu.stream()?, gpu.stream()?, gpu.record());
    // The first turn loads the kernel. In the second, nothing but the maps holds back the launch and the read.
    for round in 1..=2 {
        (0..20).try_for_each(|turn| first.fill(&mut source, round * turn))?;
        let tail = source.slice(last..);
        let (from, mut to) =
            (TensorMap::new(&tail, [16, 32], 32)?, TensorMapMut::new(&mut target, [16, 32], 32)?);
        // SAFETY: the positions are 0.
        unsafe {
            move_tile(&second, Launch::blocks(1), &mut seen, &from, [[0; 2]; 2], &mut to)?;
            move_tile(&recorder, Launch::blocks(1), &mut seen, &from, [[0; 2]; 2], &mut to)?;
        }
        assert_eq!(target.to_vec()?, [round * 19; 512]);
    }

    let graph = recorder.finish()?;
    gpu.fill(&mut source, 7)?;
    drop(source);
    assert!(gpu.memory()?.used_bytes > 4 * len, "the graph keeps the source");
    gpu.replay(&graph)?;
    assert_eq!(target.to_vec()?, [7; 512]);
    Ok(())
}

#[test]
fn a_warpgroup_multiplies_tiles() {
    fn check<T: Half, const TRANSPOSED: bool, const N: usize>(gpu: &GpuBackend)
    where
        warpgroup_product<T, TRANSPOSED, N>: Kernel,
    {
        let (input, mut output) = (whole_numbers::<T>((64 + N) * 64), gpu.zeros(64 * N).unwrap());
        let on_gpu = gpu.upload(&input).unwrap();
        warpgroup_product::<T, TRANSPOSED, N>(gpu, Launch::blocks(1), &on_gpu, &mut output).unwrap();
        let at = |row: usize, column: usize| input[row * 64 + column].to_f32();
        let b =
            |k: usize, n: usize| if TRANSPOSED { at(64 + n, k) } else { at(64 + n / 64 * 64 + k, n % 64) };
        let sum = |index: usize| (0..64).map(|k| 2.0 * at(index / N, k) * b(k, index % N)).sum::<f32>();
        assert!(output.to_vec().unwrap().into_iter().eq((0..64 * N).map(sum)), "{TRANSPOSED} {N}");
    }
    let gpu = hopper();
    check::<f16, false, 64>(&gpu);
    check::<f16, true, 256>(&gpu);
    check::<bf16, true, 64>(&gpu);
    check::<bf16, false, 256>(&gpu);
}

#[test]
fn the_manuals_example_multiplies() -> warpsmith::Result<()> {
    let gpu = hopper();
    let input = whole_numbers::<bf16>(128 * 200);
    let (a, b, mut c) =
        (gpu.upload(&input[..64 * 200])?, gpu.upload(&input[64 * 200..])?, gpu.zeros(64 * 64)?);
    let (a, b) = (TensorMap::new(&a, [64, 200], 200)?, TensorMap::new(&b, [64, 200], 200)?);
    product(&gpu, Launch::blocks(1), &a, &b, &mut c, 4)?;
    let at = |row: usize, k: usize| input[row * 200 + k].to_f32();
    let sum = |index: usize| (0..200).map(|k| at(index / 64, k) * at(64 + index % 64, k)).sum::<f32>();
    assert!(c.to_vec()?.into_iter().eq((0..64 * 64).map(sum)));
    Ok(())
}

#[test]
fn a_cluster_shares_its_loads() {
    let gpu = hopper();
    let (source, mut output) = (gpu.upload(&Vec::from_iter(0..64 * 32)).unwrap(), gpu.zeros(256).unwrap());
    let map = TensorMap::new(&source, [64, 32], 32).unwrap();
    share_rows(&gpu, Launch::blocks(8), &map, &mut output).unwrap();
    let expected = (0..256).map(|index| [index / 32 % 4, (index / 128 * 32 + index % 32) * 32]);
    assert_eq!(output.to_vec().unwrap(), Vec::from_iter(expected));
    let (kind, message) = match gpu.is_gpu() {
        true => (ErrorKind::Driver, "CLUSTER_SIZE"),
        false => (ErrorKind::InvalidLaunch, "runs in clusters of 4 blocks, but the launch has 6 along x"),
    };
    assert_refused(share_rows(&gpu, Launch::blocks(6), &map, &mut output), kind, &[message]);
}

#[test]
fn a_launch_refuses_a_map_of_another_kind_or_backend() {
    let (gpu, other) = (hopper(), hopper());
    let (source, mut output) = (gpu.zeros::<u32>(2048).unwrap(), gpu.zeros::<[u32; 2]>(128).unwrap());
    let taller = TensorMap::<_, 16>::new(&source, [64, 32], 32).unwrap();
    let arguments = [Arg::from(&taller), Arg::buffer_mut(&mut output)];
    // SAFETY: the kernel is safe.
    let result = unsafe { gpu.launch(&share_rows::load(&gpu).unwrap(), Launch::blocks(4), &arguments) };
    assert_refused(result, ErrorKind::InvalidArgument, &["parameter `source` takes"]);

    let (map, mut output) = (TensorMap::new(&source, [64, 32], 32).unwrap(), other.zeros(128).unwrap());
    let result = share_rows(&other, Launch::blocks(4), &map, &mut output);
    assert_refused(result, ErrorKind::InvalidArgument, &["another `GpuBackend`"]);
}

#[test]
fn barriers_go_through_phases_and_a_panic_ends_the_wait() {
    let gpu = hopper();
    let input = Vec::from_iter((0..100).map(|index| index * index));
    let (on_gpu, mut output) = (gpu.upload(&input).unwrap(), gpu.zeros(100).unwrap());
    hand_over(&gpu, Launch::blocks(1), &on_gpu, &mut output).unwrap();
    assert_eq!(output.to_vec().unwrap(), input);

    let result = hand_over(&gpu, Launch::blocks(1), &on_gpu, &mut gpu.zeros(101).unwrap());
    assert_refused(
        result.and_then(|()| gpu.synchronize()),
        ErrorKind::Panic,
        &["the len is 100 but the index is 100"],
    );
    assert_eq!(on_gpu.to_vec().unwrap(), input);
}

#[test]
fn warpgroups_trade_registers() {
    let gpu = hopper();
    let mut output = gpu.zeros(1000).unwrap();
    reallocate(&gpu, Launch::blocks(2), &mut output).unwrap();
    assert_eq!(output.to_vec().unwrap(), Vec::from_iter(0..1000));
}

#[test]
fn a_map_has_up_to_five_dimensions() -> warpsmith::Result<()> {
    /// The matrices are 10 by 36, and the strides leave gaps. The first stride is the shortest but for that of the rows.
    fn check<const RANK: usize, const OUTER: usize>(
        shape: [usize; RANK],
        strides: [usize; OUTER],
        moves: &[[[i32; RANK]; 2]],
    ) -> warpsmith::Result<()>
    where
        move_between<RANK>: Kernel,
    {
        let (gpu, len) = (hopper(), 10_000);
        let place = |corner: [i32; RANK], index: usize| {
            let mut at = corner;
            (at[RANK - 2], at[RANK - 1]) =
                (at[RANK - 2] + index as i32 / 32, at[RANK - 1] + index as i32 % 32);
            let steps = at.into_iter().zip(shape).zip(strides.into_iter().chain([1]));
            let step = |((at, side), by)| (0..side as i32).contains(&at).then(|| at as usize * by);
            steps.map(step).sum::<Option<usize>>()
        };
        let source = gpu.upload(&Vec::from_iter(1..=len as u32))?;
        let source = TensorMap::with_strides(&source, shape, strides)?;
        for [from, to] in moves.iter().copied() {
            let mut expected = vec![u32::MAX; len];
            let mut target = gpu.upload(&expected)?;
            let mut map = TensorMapMut::with_strides(&mut target, shape, strides)?;
            // SAFETY: the columns are whole vectors, and no store has a negative position.
            unsafe { move_between::<RANK>(&gpu, Launch::blocks(1), &source, &mut map, [from, to]) }?;
            for (index, to) in (0..8 * 32).filter_map(|index| Some((index, place(to, index)?))) {
                expected[to] = place(from, index).map_or(0, |from| from as u32 + 1);
            }
            assert!(target.to_vec()? == expected, "from {from:?} to {to:?}");
        }
        Ok(())
    }
    check([3, 10, 36], [40, 120], &[[[2, 4, 8], [1, 1, 0]], [[3, 0, 0], [0, 5, 12]], [[0; 3], [3, 0, 0]]])?;
    check([2, 3, 10, 36], [404, 812, 40], &[[[1, 2, -3, 4], [0, 1, 4, 8]], [[-1, 0, 0, 0], [1, 0, 0, 0]]])?;
    check([2, 3, 4, 10, 36], [400, 3200, 800, 40], &[[[1, 2, 3, 4, 8], [0, 1, 2, 3, 4]]])?;

    let buffer = hopper().zeros::<u32>(100)?;
    let refuse = |strides, message| {
        let map = TensorMap::<_, 8, 3>::with_strides(&buffer, [3, 2, 8], strides);
        assert_refused(map, ErrorKind::InvalidArgument, &[message]);
    };
    refuse([44, 8], "3 by 2 by 8 elements with the strides [44, 8] take 104 elements, but there are 100");
    refuse([18, 8], "the matrices are 72 bytes apart");
    Ok(())
}

#[test]
fn warps_take_turns_at_named_barriers_and_a_panic_ends_the_wait() -> warpsmith::Result<()> {
    let gpu = hopper();
    let after_turns = |lane: u32| (0..9).fold(1, |own, _| own * 3 + (lane ^ 1));
    let expected = Vec::from_iter((0..96).map(|t| if t < 32 { after_turns(t) } else { 0 }));
    let [mut first, mut second] = [gpu.zeros(96)?, gpu.zeros(96)?];
    take_turns::<false>(&gpu, Launch::blocks(1), 9, 9, &mut first)?;
    take_turns::<true>(&gpu, Launch::blocks(1), 9, 9, &mut second)?;
    assert_eq!([first.to_vec()?, second.to_vec()?], [expected.clone(), expected]);

    let result = take_turns::<true>(&gpu, Launch::blocks(1), 9, 4, &mut second);
    assert_refused(result.and_then(|()| gpu.synchronize()), ErrorKind::Panic, &["that was the last turn"]);
    Ok(())
}
