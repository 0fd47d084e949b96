use warpsmith::device::tensor::Half;
use warpsmith::device::{bf16, f16};
use warpsmith::{ErrorKind, Kernel, Launch};

use super::{assert_refused, gpu, whole_numbers};
use crate::kernels::portable::*;

#[test]
fn copies_arrive_in_groups_with_zeros_past_the_end() {
    fn check<const N: usize>()
    where
        reverse_vectors<N>: Kernel,
    {
        let gpu = gpu();
        let input = gpu.upload(&Vec::from_iter(1..=50 * N as u32)).unwrap();
        let mut output = gpu.upload(&vec![u32::MAX; 64 * N]).unwrap();
        reverse_vectors::<N>(&gpu, Launch::blocks(1), &input, &mut output).unwrap();
        let vector =
            |index: usize| (0..N).map(move |lane| if index < 50 { index * N + lane + 1 } else { 0 } as u32);
        assert_eq!(
            output.to_vec().unwrap(),
            Vec::from_iter((0..64).rev().flat_map(|index| vector(index ^ 32)))
        );
    }
    check::<1>();
    check::<2>();
    check::<4>();
}

#[test]
fn a_tile_is_swizzled() {
    let gpu = gpu();
    let mut output = gpu.zeros(1024).unwrap();
    layout(&gpu, Launch::blocks(1), &mut output).unwrap();
    let as_it_lies = (0..512).map(|index| index ^ (index / 32 % 8 * 4));
    assert_eq!(output.to_vec().unwrap(), Vec::from_iter(as_it_lies.chain(0..512)));
}

#[test]
fn a_tile_fits_in_any_part_of_a_shared_slice_that_is_long_enough() {
    let (gpu, bytes) = (gpu(), 4 * warpsmith::device::tensor::tile_len::<u32>(16));
    let mut output = gpu.zeros(512).unwrap();
    for skipped in [0, 4, 1020] {
        layout_in_a_slice(&gpu, Launch::blocks(1).shared_bytes(skipped + bytes), skipped, &mut output)
            .unwrap();
        assert!(output.to_vec().unwrap().into_iter().eq((0..512).map(|index| index ^ (index / 32 % 8 * 4))));
    }
    let short = layout_in_a_slice(&gpu, Launch::blocks(1).shared_bytes(bytes), 4, &mut output);
    let words = ["a tile of 16 rows needs 768 elements of shared memory, but has 767", "kernels/portable.rs"];
    assert_refused(short.and_then(|()| gpu.synchronize()), ErrorKind::Panic, &words);
}

#[test]
fn fragments_load_multiply_and_store() {
    fn check<T: Half>()
    where
        products<T>: Kernel,
    {
        let (gpu, input) = (gpu(), whole_numbers::<T>(32 * 64));
        let (mut sums, mut rounded) = (gpu.zeros(512).unwrap(), gpu.zeros(512).unwrap());
        products(&gpu, Launch::blocks(1), &gpu.upload(&input).unwrap(), &mut sums, &mut rounded).unwrap();
        let at = |row: usize, column: usize| input[row * 64 + column].to_f32();
        let sum = |row, column| -> f32 {
            (0..16).map(|k| at(row, k) * at(16 + column, 16 + k) + at(row, 32 + k) * at(k, 48 + column)).sum()
        };
        let expected = Vec::from_iter((0..512).map(|index| sum(index / 16, index % 16)));
        assert_eq!(sums.to_vec().unwrap(), expected);
        assert!(rounded.to_vec().unwrap().into_iter().eq(expected.into_iter().map(T::from_f32)));
    }
    check::<f16>();
    check::<bf16>();
}

#[test]
fn a_position_outside_a_tile_panics() {
    let gpu = gpu();
    let run = |mistake, at| {
        // SAFETY: the block is one warp.
        unsafe { outside(&gpu, Launch::blocks(1).threads(32), mistake, at) }.and(gpu.synchronize())
    };
    for (mistake, at, message) in [
        (0, 16, "the len is 16 but the index is 16"),
        (1, 64, "the len is 64 but the index is 64"),
        (2, 16, "8 rows from row 16 are out of bounds: there are 16"),
        (2, 4, "a tile cannot start at row 4"),
        (3, 1, "the len is 1 but the index is 1"),
        (4, 4, "the len is 4 but the index is 4"),
    ] {
        assert_refused(run(mistake, at), ErrorKind::Panic, &[message]);
    }
    run(4, 3).unwrap();
}

#[test]
fn the_cpu_refuses_a_fragment_in_a_part_of_a_warp() {
    let cpu = warpsmith::GpuBackend::open("cpu", crate::MODULES).unwrap();
    // SAFETY: this is no GPU.
    let result = unsafe { outside(&cpu, Launch::blocks(1).threads(20), 3, 0) };
    assert_refused(result, ErrorKind::Panic, &["needs all 32 lanes of a warp, but 20 are here"]);
}
