use warpsmith::check::Options;
use warpsmith::image::Format;
use warpsmith::{Arg, ErrorKind, Launch, Queue, Result};

use super::{checker, devices, gpu};
use crate::MODULES;
use crate::kernels::views::*;

/// Values that no sum of neighbours confuses.
fn squares(len: usize) -> Vec<u32> {
    Vec::from_iter((0..len as u32).map(|i| i * i + 1))
}

#[test]
fn a_stencil_finds_its_neighbours_along_each_axis() -> Result<()> {
    let ([nx, ny, nz], u) = ([37, 5, 4], squares(37 * 5 * 4));
    let expected = Vec::from_iter((0..u.len()).map(|i| {
        let is_inner =
            [(i % nx, nx), (i / nx % ny, ny), (i / nx / ny, nz)].iter().all(|&(at, n)| at % (n - 1) > 0);
        let along = |step: usize, weight: u32| weight * u[i - step] + (weight + 3) * u[i + step];
        if is_inner { along(1, 1) + along(nx, 2) + along(nx * ny, 3) } else { 0 }
    }));
    for gpu in devices(1) {
        let mut out = gpu.zeros(u.len())?;
        stencil(&gpu, Launch::over([nx, ny, nz]), nx, ny, nz, &gpu.upload(&u)?, &mut out)?;
        assert_eq!(out.to_vec()?, expected, "on {gpu}");
    }
    Ok(())
}

#[test]
fn strides_skip_the_gaps_and_need_none_at_the_end() -> Result<()> {
    let u = squares(2 * 40 + 3 * 7 + 5);
    let mut expected = vec![1; 3 * 11 + 10];
    for (y, x) in (0..4).flat_map(|y| (0..5).map(move |x| (y, x))) {
        expected[11 * y + 2 * x] += (0..3).map(|z| u[40 * z + 7 * y + x]).sum::<u32>();
    }
    for gpu in devices(1) {
        let (input, mut out) = (gpu.upload(&u)?, gpu.upload(&[1; 43])?);
        pillars(&gpu, Launch::over([5, 4]), 5, 4, 3, 7, 40, &input, &mut out)?;
        assert_eq!(out.to_vec()?, expected, "on {gpu}");
        for (stride, indices) in [(50, [5, 55, 105]), (0, [5; 3])] {
            let mut out = gpu.zeros(3)?;
            gather(&gpu, Launch::over(3), 5, 3, stride, &input, &mut out)?;
            assert_eq!(out.to_vec()?, indices.map(|i| u[i]), "on {gpu}");
        }
    }
    Ok(())
}

#[test]
fn a_fast_entry_keeps_no_check_of_these_views() -> Result<()> {
    let images = MODULES[0].images().iter().filter(|image| matches!(image.format(), Format::Ptx { .. }));
    for ptx in images.map(|image| str::from_utf8(image.bytes()).unwrap()) {
        for kernel in ["stencil", "pillars", "gather"] {
            // A check that fails claims the panic record with this instruction.
            let can_panic = |suffix| {
                let (_, entry) = ptx.split_once(&format!(".entry views__{kernel}{suffix}")).expect(kernel);
                entry.split_once("\n}\n").unwrap().0.contains("atom.exch.b32")
            };
            assert_eq!([can_panic("("), can_panic("$fast")], [true, false], "{kernel}");
        }
    }

    // The preconditions are ones that an ordinary launch meets. The host's compile has no fast entries.
    let gpu = gpu();
    if gpu.is_gpu() || std::env::var("WARPSMITH_DEVICE").is_err() {
        let (u, mut out) = (gpu.zeros::<u32>(106)?, gpu.zeros::<u32>(105)?);
        for (kernel, launch, numbers) in [
            ("views::stencil", Launch::over([7, 5, 3]), &[7usize, 5, 3][..]),
            ("views::pillars", Launch::over([5, 4]), &[5, 4, 3, 7, 40]),
            ("views::gather", Launch::over(3), &[5, 3, 50]),
        ] {
            let buffers = [Arg::buffer(&u), Arg::buffer_mut(&mut out)];
            let args = Vec::from_iter(numbers.iter().map(Arg::value).chain(buffers));
            assert_eq!(gpu.kernel("kernels", kernel)?.why_checked(launch, &args)?, None, "{kernel}");
        }
    }
    Ok(())
}

#[test]
fn shared_memory_has_every_shape() -> Result<()> {
    let reversed = (0..24).map(|t| 100 + t / 6 + 4 * (t / 2 % 3) + 12 * (t % 2));
    let expected = Vec::from_iter(reversed.chain([7, 8, 0, 8, 9, 8]).chain([24, 6, 3, 0, 1]));
    for gpu in devices(1) {
        let (u, mut out) = (gpu.upload(&Vec::from_iter(0..24))?, gpu.zeros(35)?);
        through_shared(&gpu, Launch::blocks(1).shared_bytes(240), &u, &mut out)?;
        assert_eq!(out.to_vec()?, expected, "on {gpu}");
    }
    Ok(())
}

#[test]
fn a_view_is_refused_just_past_its_limit() -> Result<()> {
    const HALF: usize = 1 << (usize::BITS / 2);
    const TOP: usize = 1 << (usize::BITS - 1);
    type Outcome = std::result::Result<usize, &'static str>;
    let cases: &[(u32, [usize; 5], Outcome)] = &[
        (0, [2, 3, 4, 0, 0], Ok(24)),
        (0, [5, 5, 1, 0, 0], Err("a volume of 5 layers of 5 elements does not fit in 24 elements")),
        (0, [0, 9, 9, 0, 0], Ok(0)),
        (0, [1, HALF, HALF, 0, 0], Err("does not fit")),
        (0, [HALF, HALF, 1, 0, 0], Err("does not fit")),
        (1, [3, 5, 5, 0, 0], Ok(5)),
        (1, [4, 5, 5, 0, 0], Err("5 elements at a stride of 5 do not fit in 20 elements")),
        (1, [24, 0, 1, 0, 0], Ok(0)),
        (1, [24, 1, 9, 0, 0], Err("do not fit")),
        (1, [0, 3, TOP, 0, 0], Err("do not fit")),
        (1, [usize::MAX, 2, 1, 0, 0], Err("do not fit")),
        (1, [2, 2, usize::MAX, 0, 0], Err("do not fit")),
        (2, [3, 4, 10, 0, 0], Ok(12)),
        (2, [3, 5, 10, 0, 0], Err("3 rows at a stride of 10 do not fit in 24 elements")),
        (2, [100, 24, 0, 0, 0], Ok(2400)),
        (2, [0, 30, 30, 0, 0], Ok(0)),
        (2, [2, usize::MAX, 1, 0, 0], Err("do not fit")),
        (3, [2, 3, 2, 12, 5], Ok(12)),
        (3, [2, 3, 2, 13, 5], Err("2 layers at a stride of 13 do not fit in 24 elements")),
        (3, [2, 2, 1, TOP, TOP], Err("do not fit")),
        (4, [1, 2, 3, 0, 0], Ok(23)),
        (4, [2, 0, 0, 0, 0], Err("layer 2 is out of bounds: there are 2 layers")),
        (4, [0, 3, 0, 0, 0], Err("row 3 is out of bounds: there are 3 rows")),
        (4, [0, 0, 4, 0, 0], Err("the len is 4 but the index is 4")),
        (5, [1, 1, 2, 1, 2], Ok(4)),
        (5, [1, 0, 0, 2, 1], Err("2 layers from layer 1 are out of bounds: there are 2")),
        (5, [0, 2, 0, 1, 2], Err("2 rows from row 2 are out of bounds: there are 3")),
        (5, [0, 0, 3, 1, 1], Err("2 columns from column 3 are out of bounds: there are 4")),
        (6, [2, 1, 1, 0, 0], Ok(21)),
        (6, [3, 0, 0, 0, 0], Err("row 3 is out of bounds")),
        (6, [0, 4, 0, 0, 0], Err("column 4 is out of bounds: there are 4 columns")),
        (6, [0, 0, 2, 0, 0], Err("the len is 2 but the index is 2")),
        (7, [3, 5, 0, 0, 0], Ok(23)),
        (7, [4, 0, 0, 0, 0], Err("column 4 is out of bounds")),
        (7, [0, 6, 0, 0, 0], Err("the len is 6 but the index is 6")),
        (8, [2, 8, 0, 0, 0], Ok(3)),
        (8, [2, 7, 0, 0, 0], Err("cannot cast 20 bytes to a type of 8 bytes")),
        (8, [1, 7, 0, 0, 0], Err("aligned to 8 bytes, because this view is 4 bytes off")),
        (9, [2, 7, 0, 0, 0], Ok(23)),
        (9, [0, 8, 0, 0, 0], Err("the len is 8 but the index is 8")),
        (10, [0; 5], Err("`field` needs a closure that returns a field of its argument")),
    ];
    for gpu in [gpu(), checker(Options::new())] {
        let (u, mut out) = (gpu.upload(&Vec::from_iter(0..24))?, gpu.zeros(1)?);
        for &(which, numbers, expected) in cases {
            let found = try_view(&gpu, Launch::blocks(1).threads(1), which, numbers, &u, &mut out)
                .and_then(|()| out.to_vec());
            let is_right = match (&found, expected) {
                (Ok(found), Ok(value)) => *found == [value],
                (Err(error), Err(words)) => error.panic().is_some_and(|panic| {
                    panic.message.contains(words) && panic.file.ends_with("kernels/views.rs")
                }),
                _ => false,
            };
            assert!(is_right, "{which} with {numbers:?} on {gpu}: {found:?}");
        }
    }
    Ok(())
}

#[test]
fn the_fields_of_one_element_change_apart() -> Result<()> {
    let start = Cell { total: 0, position: [0.0; 3], most: -999, seen: 0, owner: 0, weight: 0.0 };
    let after = |threads: usize, z: f32| {
        let (each, last) = (threads / 3, threads as i16 - 203);
        let (total, position) = ((each as u64) << 31, [each as f32 / 4.0, each as f32 / 4.0, z]);
        [0, 1, 2].map(|i| Cell {
            total,
            position,
            most: last + i,
            seen: 127,
            owner: 50,
            weight: each as f64 / 4.0,
        })
    };
    for gpu in devices(2) {
        let mut cells = gpu.upload(&[start; 6])?;
        deposit(&gpu, Launch::blocks(40), &mut cells)?;
        assert_eq!(cells.to_vec()?, [after(40 * 126, 0.0), after(126, 9.0)].concat(), "on {gpu}");
    }
    Ok(())
}

#[test]
fn casts_reach_the_same_bytes() -> Result<()> {
    let threads = 100 * 64;
    let input = Vec::from_iter((0..2 * threads).map(|i| (i * 7 % 251) as u8));
    let counts = [3 * threads as u16 / 4; 4].map(u16::to_ne_bytes).into_iter().flatten();
    let triples = (0..threads).flat_map(|i| [input[2 * (i ^ 63) + 1], input[2 * (i ^ 63)], input[2 * i]]);
    let expected = Vec::from_iter(counts.chain(triples));
    let sum: u64 = (0..threads).map(|i| u64::from(input[2 * i]) + (1 << 24)).sum();
    for gpu in devices(1) {
        let (mut words, mut bytes) =
            (gpu.zeros(1 + 3 * threads / 8)?, gpu.upload(&vec![0; 8 + 4 * threads])?);
        recast(&gpu, Launch::blocks(100).shared_bytes(384), &gpu.upload(&input)?, &mut words, &mut bytes)?;
        assert_eq!(words.into_cast::<u8>()?.to_vec()?, expected, "on {gpu}");
        assert_eq!(bytes.slice(..8).cast::<u64>()?.to_vec()?, [sum], "on {gpu}");
        assert!(bytes.slice(8..).cast::<u32>()?.to_vec()?.into_iter().eq(0..threads as u32), "on {gpu}");
    }
    Ok(())
}

#[test]
fn the_checker_knows_which_bytes_of_an_element_are_written() -> Result<()> {
    let (gpu, launch) = (checker(Options::new()), Launch::blocks(1).threads(3));
    let (mut words, mut out) = (gpu.allocate(3)?, gpu.zeros(3)?);
    let error = halves(&gpu, launch, 0, 1, &mut gpu.allocate(3)?, &mut out).unwrap_err();
    assert!(error.kind() == ErrorKind::UnwrittenRead && error.to_string().contains("`words[0]`"), "{error}");

    // The other half stays unwritten for later launches.
    halves(&gpu, launch, 0, 0, &mut words, &mut out)?;
    let mut copy = gpu.allocate(3)?;
    gpu.copy(&words, &mut copy)?;
    assert_eq!(halves(&gpu, launch, 0, 1, &mut copy, &mut out).unwrap_err().kind(), ErrorKind::UnwrittenRead);
    halves(&gpu, launch, 1, 0, &mut words, &mut out)?;
    halves(&gpu, launch, 0, 1, &mut words, &mut out)?;
    assert_eq!(out.to_vec()?, [7; 3]);
    Ok(())
}

#[test]
fn atomics_of_two_sizes_that_are_ordered_do_not_race() -> Result<()> {
    for gpu in devices(2) {
        let mut bytes = gpu.zeros(8)?;
        wide_flag(&gpu, Launch::blocks(2), &mut gpu.zeros(1)?, &mut bytes)?;
        assert_eq!(bytes.to_vec()?, [5, 0, 0, 0, 1, 1, 0, 0], "on {gpu}");
    }
    Ok(())
}
