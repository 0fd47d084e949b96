use std::marker::PhantomData;
use std::num::{NonZeroU32, Wrapping};

use warpsmith::{Arg, ErrorKind, Kernel, Launch, Queue, Result};

use super::{assert_refused, gpu};
use crate::kernels::parameters::*;

fn one() -> Launch {
    Launch::blocks(1).threads(1)
}

#[test]
fn bools_and_enums_arrive_intact() -> Result<()> {
    let gpu = gpu();
    let mut out = gpu.zeros(3)?;
    for (flag, rounding, code, expected) in [
        (true, Rounding::Down, Code::Low, [1, 0, i64::MIN]),
        (false, Rounding::Nearest, Code::Minus, [0, 1, -1]),
        (true, Rounding::Up, Code::High, [1, 2, 1 << 40]),
    ] {
        choices(&gpu, one(), flag, rounding, Only::One, code, &mut out)?;
        assert_eq!(out.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn a_launch_by_name_takes_no_integer_for_a_bool() -> Result<()> {
    let gpu = gpu();
    let kernel = gpu.kernel("kernels", "parameters::pairs<bool,3,2>")?;
    let mut out = gpu.zeros::<usize>(1)?;
    // SAFETY: this is a safe kernel.
    let mut launch = |flag| unsafe { gpu.launch(&kernel, one(), &[flag, Arg::buffer_mut(&mut out)]) };
    assert_refused(
        launch(Arg::value(&2u8)),
        ErrorKind::InvalidArgument,
        &["`last` takes `bool`", "got `u8`"],
    );
    launch(Arg::value(&true))?;
    assert_eq!(out.to_vec()?, [231]);
    Ok(())
}

#[test]
fn an_optional_slice_is_there_or_not() -> Result<()> {
    let gpu = gpu();
    let (x, bias, mut y) = (gpu.upload(&[1, 2, 3])?, gpu.upload(&[10, 20, 30])?, gpu.zeros(3)?);
    // The first launch loads the kernel, and the later ones take the short way.
    for _ in 0..2 {
        add_bias(&gpu, Launch::over(3), &x, Some(&bias), &mut y)?;
        assert_eq!(y.to_vec()?, [11, 22, 33]);
        add_bias(&gpu, Launch::over(3), &x, None, &mut y)?;
        assert_eq!(y.to_vec()?, [1001, 1002, 1003]);
    }
    let result =
        add_bias(&gpu, Launch::over(3), &x, Some(&bias.slice(..0)), &mut y).and_then(|()| gpu.synchronize());
    assert_refused(result, ErrorKind::Panic, &["the len is 0"]);
    Ok(())
}

#[test]
fn a_launch_by_name_leaves_out_only_an_optional_buffer() -> Result<()> {
    let gpu = gpu();
    let (kernel, x, mut y) = (add_bias::load(&gpu)?, gpu.upload(&[1u32, 2])?, gpu.zeros::<u32>(2)?);
    for (bias, expected) in [(Arg::none(), [1001, 1002]), (Arg::buffer(&x), [2, 4])] {
        // SAFETY: this is a safe kernel.
        unsafe { gpu.launch(&kernel, Launch::over(2), &[Arg::buffer(&x), bias, Arg::buffer_mut(&mut y)]) }?;
        assert_eq!(y.to_vec()?, expected);
    }
    // SAFETY: as above.
    let result = unsafe { gpu.launch(&kernel, one(), &[Arg::none(), Arg::none(), Arg::buffer_mut(&mut y)]) };
    assert_refused(result, ErrorKind::InvalidArgument, &["`x` takes `Arg::buffer`, but got `Arg::none`"]);
    Ok(())
}

#[test]
fn every_writable_view_can_be_left_out() -> Result<()> {
    let gpu = gpu();
    let mut lengths = gpu.zeros(1)?;
    for given in [0b00000, 0b11111, 0b01010, 0b10101] {
        let mut buffers = [(); 5].map(|()| gpu.zeros::<u32>(6).unwrap());
        let mut place = 0..;
        let [a, b, c, d, e] =
            buffers.each_mut().map(|own| (given >> place.next()? & 1 == 1).then_some(&mut **own));
        let (d, e) = (d.map(|d| (d, 3)), e.map(|e| (e, [1, 2, 3])));
        optional_outputs(&gpu, Launch::blocks(1).threads(2), a, b, c, d, e, &mut lengths)?;
        for (place, buffer) in buffers.iter().enumerate() {
            let is_given = given >> place & 1 == 1;
            let written = |i| if is_given && (place > 0 || i == 0) { place as u32 + 1 } else { 0 };
            assert_eq!(buffer.to_vec()?, [0, 1, 2, 3, 4, 5].map(written), "{given:05b}");
            assert_eq!(lengths.to_vec()?[0][place], if is_given { 6 } else { 99 });
        }
    }
    optional_outputs(&gpu, one(), Some(&mut gpu.zeros(0)?), None, None, None, None, &mut lengths)?;
    assert_eq!(lengths.to_vec()?, [[0, 99, 99, 99, 99]], "an empty buffer is not `None`");

    optional_outputs(&gpu, Launch::over(0), None, None, None, None, None, &mut lengths)?;
    let result = optional_outputs(
        &gpu,
        Launch::over(0),
        None,
        Some(&mut gpu.zeros(1)?),
        None,
        None,
        None,
        &mut lengths,
    );
    assert_refused(result, ErrorKind::InvalidLaunch, &["elements of `each`"]);
    Ok(())
}

#[test]
fn an_alias_works_like_its_type() -> Result<()> {
    let gpu = gpu();
    let (x, mut out) = (gpu.upload(&[1, 2, 3, 4])?, gpu.zeros(4)?);
    aliases(&gpu, Launch::blocks(1), &x, None, None, true, (), &mut out)?;
    assert_eq!(out.to_vec()?, [8, 6, 4, 2]);
    aliases(&gpu, Launch::blocks(1), &x, Some(&x), Some(&x), false, (), &mut out)?;
    assert_eq!(out.to_vec()?, [12, 9, 6, 3]);
    plain_look_alikes(&gpu, one(), NonZeroU32::new(30), Wrapping(4), &mut out)?;
    assert_eq!(out.to_vec()?[0], 34);
    Ok(())
}

#[test]
fn generic_structs_are_values_and_elements() -> Result<()> {
    let gpu = gpu();
    let mut values = gpu.upload(&[Complex { re: 1.0f64, im: 2.0 }])?;
    rotate(&gpu, Launch::over(1), Complex { re: 0.0, im: 1.0 }, &mut values)?;
    assert_eq!(values.to_vec()?, [Complex { re: -2.0, im: 1.0 }]);

    let mut entries = gpu.zeros(2)?;
    tabulate(&gpu, Launch::over(2), Row { values: [1.0, 3.0], sum: 4.0, unit: PhantomData }, &mut entries)?;
    assert_eq!(entries.to_vec()?, [Entry { key: 0, value: 0.25 }, Entry { key: 1, value: 0.75 }]);
    Ok(())
}

#[test]
fn only_the_listed_tuples_are_instances() -> Result<()> {
    let gpu = gpu();
    let mut out = gpu.zeros(1)?;
    pairs::<_, 3, 2>(&gpu, one(), 7u8, &mut out)?;
    assert_eq!(out.to_vec()?, [237]);
    pairs::<_, 1, 4>(&gpu, one(), true, &mut out)?;
    assert_eq!(out.to_vec()?, [411]);
    assert_refused(
        gpu.kernel("kernels", "parameters::pairs<u8,1,2>"),
        ErrorKind::NotFound,
        &["pairs<u8,1,4>"],
    );
    Ok(())
}

#[test]
fn a_shared_length_is_computed_for_each_instance() -> Result<()> {
    let gpu = gpu();
    let sums = |n: u32| Vec::from_iter((0..n * n).map(|i| 9 * ((i / n + 1) * (n + 2) + i % n + 1) + 200));
    let (mut small, mut large) = (gpu.zeros(4)?, gpu.zeros(16)?);
    halo::<2>(&gpu, Launch::blocks(1), (&mut small, 2))?;
    halo::<4>(&gpu, Launch::blocks(1), (&mut large, 4))?;
    assert_eq!([small.to_vec()?, large.to_vec()?], [sums(2), sums(4)]);
    assert_eq!(halo::<4>::load(&gpu)?.shared_bytes(), 16 + 36 * 4);
    Ok(())
}

#[test]
fn each_cell_of_a_grid_is_dealt_once_under_any_launch() -> Result<()> {
    let gpu = gpu();
    for size @ [width, height, depth] in [[37, 9, 5], [1, 1, 70], [64, 8, 2], [3, 0, 4]] {
        let small = [Launch::blocks([2, 1, 2]).threads([4, 2, 1]), Launch::blocks(1).threads([3, 5, 2])];
        for launch in
            [Launch::over(size), Launch::over([70, 11, 72]), Launch::over(50), one()].into_iter().chain(small)
        {
            let mut grid = gpu.zeros(width * height * depth)?;
            number_3d(&gpu, launch, (&mut grid, size))?;
            let code = |x, y, z| (x * 10_000 + y * 100 + z) as u32;
            let cell =
                |i| [code(i % width, i / width % height, i / width / height) + 1, code(width, height, depth)];
            assert!(grid.to_vec()?.into_iter().eq((0..grid.len()).map(cell)), "{size:?} under {launch:?}");
        }
    }
    Ok(())
}

#[test]
fn a_grid_must_have_its_size() -> Result<()> {
    let gpu = gpu();
    let refused = |len, size, parts: &[&str]| {
        assert_refused(
            number_3d(&gpu, one(), (&mut gpu.zeros(len).unwrap(), size)),
            ErrorKind::InvalidArgument,
            parts,
        );
    };
    refused(12, [2, 3, 3], &["`grid` got 12 elements", "[2, 3, 3] makes 18"]);
    refused(12, [2, 3, 1], &["makes 6"]);
    refused(0, [0, 1 << 31, 1], &["the limit of each side"]);
    refused(0, [1 << 30, 1 << 30, 16], &["makes 18446744073709551616"]);

    let (kernel, mut grid) = (number_3d::load(&gpu)?, gpu.zeros::<[u32; 2]>(2)?);
    // SAFETY: this is a safe kernel.
    let result = unsafe { gpu.launch(&kernel, one(), &[Arg::rows_mut(&mut grid, 2)]) };
    assert_refused(result, ErrorKind::InvalidArgument, &["takes `Arg::layers_mut`, but got `Arg::rows_mut`"]);
    // SAFETY: as above.
    unsafe { gpu.launch(&kernel, one(), &[Arg::layers_mut(&mut grid, [1, 1, 2])]) }?;
    assert_eq!(grid.to_vec()?, [[1, 10_102], [2, 10_102]]);
    Ok(())
}

#[test]
fn grids_are_paired_by_index() -> Result<()> {
    let gpu = gpu();
    let numbers = Vec::from_iter(0..36);
    let (mut a, mut b, x) = (gpu.zeros(24)?, gpu.upload(&numbers)?, gpu.upload(&numbers)?);
    let launch = Launch::blocks(1).threads([2, 2, 1]);
    zip_3d(&gpu, launch, (&mut a, [3, 4, 2]), (&mut b, [3, 4, 3]), &x)?;
    assert!(a.to_vec()?.into_iter().eq((0..24).map(|i| 2 * i)));
    assert!(b.to_vec()?.into_iter().eq((0..36).map(|i| if i < 24 { 24 } else { i })));

    let result =
        zip_3d(&gpu, launch, (&mut a, [3, 4, 2]), (&mut b, [3, 6, 2]), &x).and_then(|()| gpu.synchronize());
    assert_refused(result, ErrorKind::Panic, &["layers of 4 rows with layers of 6"]);
    Ok(())
}

#[test]
fn a_graph_keeps_optional_views_and_sizes() -> Result<()> {
    let gpu = gpu();
    let (x, mut y, mut z, mut grid) = (gpu.upload(&[1])?, gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(2)?);
    let recorder = gpu.record();
    add_bias(&recorder, one(), &x, None, &mut y)?;
    add_bias(&recorder, one(), &x, Some(&y), &mut z)?;
    number_3d(&recorder, one(), (&mut grid, [1, 2, 1]))?;
    let graph = recorder.finish()?;
    (0..2).try_for_each(|_| gpu.replay(&graph))?;
    assert_eq!(z.to_vec()?, [1002]);
    assert_eq!(grid.to_vec()?, [[2, 10_201], [202, 10_201]]);
    Ok(())
}
