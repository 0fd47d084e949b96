//! Reductions, scans and the histogram beside CUB, and the transpose beside a copy.

use std::fmt::Debug;

use rayon::prelude::*;
use warpsmith::{GpuBackend, Pod, Queue, Slice};
use warpsmith_kernels as ours;

use crate::Result;
use crate::bench::{Bench, Case, time_on_device};
use crate::cub::{Cub, address};
use crate::data::{self, check};

pub const LEN: usize = 1 << 28;

type Routine<T> = fn(&GpuBackend, &Slice<T>, &mut Slice<T>) -> warpsmith::Result<()>;

/// Checks and times one of our routines from `input` to `output`, and CUB's of the same `name`.
fn beside_cub<T: Pod + Debug + Sync>(
    bench: &mut Bench,
    (group, name, routine): (&'static str, &str, Routine<T>),
    (input, output, poison): (&Slice<T>, &mut Slice<T>, T),
    is_right: impl Fn(usize, T) -> bool + Sync,
) -> Result {
    let (gpu, element) = (&bench.gpu.clone(), std::any::type_name::<T>());
    let cub = Cub::new(bench, &format!("{name}_{element}"), LEN)?;
    let queue = |side, output: &mut Slice<T>| match side {
        0 => Ok(routine(gpu, input, output)?),
        // SAFETY: these are an input and an output that our routine of the same name takes.
        _ => unsafe { cub.run(&[address(input), address(output)]) },
    };
    let case = Case::moving(group, format!("{name}, 2^28 {element}"), size_of::<T>() * (LEN + output.len()));
    for side in 0..2 {
        gpu.fill(output, poison)?;
        queue(side, output)?;
        check(&case.name, &output.to_vec()?, &is_right)?;
    }
    bench.compare(case, &["CUB"], |side| time_on_device(gpu, 20, |_| queue(side, output)))
}

pub fn reduce(bench: &mut Bench) -> Result {
    const GROUP: &str = "sum, min, max";
    let (gpu, floats) = (&bench.gpu.clone(), data::floats(LEN, 1));
    let (input, mut result) = (gpu.upload(&floats)?, gpu.zeros(1)?);
    let cases: [(_, Routine<f32>, f64, f64); 3] = [
        ("sum", ours::sum, floats.par_iter().map(|&x| f64::from(x)).sum(), 0.1),
        ("min", ours::min, floats.par_iter().copied().reduce(|| 2.0, f32::min).into(), 0.0),
        ("max", ours::max, floats.par_iter().copied().reduce(|| -2.0, f32::max).into(), 0.0),
    ];
    for (name, routine, expected, bound) in cases {
        let is_right = |_, got| (f64::from(got) - expected).abs() <= bound;
        beside_cub(bench, (GROUP, name, routine), (&input, &mut result, f32::NAN), is_right)?;
    }

    let words = data::words(LEN, 2);
    let (input, mut result) = (gpu.upload(&words)?, gpu.zeros(1)?);
    let cases: [(_, Routine<u32>, u32); 3] = [
        ("sum", ours::sum, words.par_iter().copied().reduce(|| 0, u32::wrapping_add)),
        ("min", ours::min, words.par_iter().copied().reduce(|| u32::MAX, u32::min)),
        ("max", ours::max, words.par_iter().copied().reduce(|| 0, u32::max)),
    ];
    for (name, routine, expected) in cases {
        beside_cub(bench, (GROUP, name, routine), (&input, &mut result, !expected), |_, got| {
            got == expected
        })?;
    }
    Ok(())
}

pub fn scan(bench: &mut Bench) -> Result {
    // Small whole numbers of both signs keep every sum exact, also in `f32`.
    let (gpu, steps) = (&bench.gpu.clone(), data::random(LEN, 3, |random| random.i32(-100..=100)));
    let mut sums = Vec::with_capacity(LEN + 1);
    sums.extend([0].iter().chain(&steps).scan(0, |sum, step| {
        *sum += step;
        Some(*sum)
    }));
    let input = gpu.upload(&steps.par_iter().map(|&step| step as f32).collect::<Vec<_>>())?;
    let mut output = gpu.allocate(LEN)?;
    let cases: [(_, Routine<f32>); 2] =
        [("exclusive_scan", ours::exclusive_scan), ("inclusive_scan", ours::inclusive_scan)];
    for (own, (name, routine)) in cases.into_iter().enumerate() {
        let is_right = |index: usize, got| got == sums[index + own] as f32;
        beside_cub(bench, ("scan", name, routine), (&input, &mut output, f32::NAN), is_right)?;
    }

    let input = gpu.upload(&steps)?;
    let cases: [(_, Routine<u32>); 2] =
        [("exclusive_scan", ours::exclusive_scan), ("inclusive_scan", ours::inclusive_scan)];
    for (own, (name, routine)) in cases.into_iter().enumerate() {
        let is_right = |index: usize, got| got == sums[index + own] as u32;
        beside_cub(
            bench,
            ("scan", name, routine),
            (&input.cast()?, &mut output.cast_mut()?, 1 << 31),
            is_right,
        )?;
    }
    Ok(())
}

pub fn histogram(bench: &mut Bench) -> Result {
    let (gpu, cub) = (&bench.gpu.clone(), Cub::new(bench, "histogram", 4 * LEN)?);
    let (mut counts, mut narrow_counts) = (gpu.zeros::<u64>(256)?, gpu.zeros::<u32>(256)?);
    for (name, mask) in [("2^30 bytes of 256 values", u32::MAX), ("2^30 bytes of 4 values", 0x0303_0303)] {
        let words = data::random(LEN, 5, |random| random.u32(..) & mask);
        let count = |words: &[u32]| {
            let mut counts = vec![0u64; 256];
            words.iter().flat_map(|word| word.to_ne_bytes()).for_each(|byte| counts[usize::from(byte)] += 1);
            counts
        };
        let parts: Vec<_> = words.par_chunks(1 << 20).map(count).collect();
        let expected = |bin: usize| parts.iter().map(|part| part[bin]).sum::<u64>();
        let input = gpu.upload(&words)?;
        gpu.fill(&mut counts, u64::MAX).and(gpu.fill(&mut narrow_counts, u32::MAX))?;
        let buffers = [address(&input), address(&narrow_counts)];
        let queue = |side, counts: &mut Slice<u64>| match side {
            0 => Ok(ours::histogram(gpu, &input.cast()?, counts)?),
            // SAFETY: these are that many bytes, and 256 counts.
            _ => unsafe { cub.run(&buffers) },
        };
        (0..2).try_for_each(|side| queue(side, &mut counts))?;
        gpu.synchronize()?;
        check(name, &counts.to_vec()?, |bin, count| count == expected(bin))?;
        check(name, &narrow_counts.to_vec()?, |bin, count| u64::from(count) == expected(bin))?;
        let case = Case::moving("histogram", name, 4 * LEN);
        bench.compare(case, &["CUB"], |side| time_on_device(gpu, 20, |_| queue(side, &mut counts)))?;
    }
    Ok(())
}

pub fn transpose(bench: &mut Bench) -> Result {
    let (gpu, words) = (&bench.gpu.clone(), data::words(LEN, 6));
    let (input, mut output) = (gpu.upload(&words)?, gpu.allocate(LEN)?);
    for (group, [rows, columns]) in [
        ("transpose", [16384, 16384]),
        ("transpose", [4096, 65536]),
        ("transpose", [10000, 20000]),
        ("transpose, odd sides", [16383, 16385]),
    ] {
        let (input, mut output) = (input.slice(..rows * columns), output.slice_mut(..rows * columns));
        let case = Case::moving(group, format!("{rows} by {columns} u32"), 8 * rows * columns);
        gpu.fill(&mut output, 0)?;
        ours::transpose(gpu, &input, &mut output, [rows, columns])?;
        check(&case.name, &output.to_vec()?, |index, got| {
            got == words[index % rows * columns + index / rows]
        })?;
        bench.compare(case, &["a copy"], |side| {
            time_on_device(gpu, 10, |_| match side {
                0 => Ok(ours::transpose(gpu, &input, &mut output, [rows, columns])?),
                _ => Ok(gpu.copy(&input, &mut output)?),
            })
        })?;
    }
    Ok(())
}
