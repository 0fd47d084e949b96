//! Compaction beside CUB's.

use rayon::prelude::*;
use warpsmith::{GpuBackend, Pod, Slice};
use warpsmith_kernels::{self as ours, launch};

use crate::bench::{Bench, Case, time_on_device};
use crate::cub::{Cub, address, check_equal};
use crate::primitives::LEN;
use crate::{Result, data, kernels};

pub fn run(bench: &mut Bench) -> Result {
    let (gpu, words) = (&bench.gpu.clone(), data::words(LEN, 8));
    let input = gpu.upload(&words)?;
    for percent in [50, 5, 95] {
        let flags = data::random(LEN, 9, |random| u8::from(random.u8(..100) < percent));
        by_flags::<u32>(bench, &input, &flags, percent)?;
        if percent == 50 {
            by_flags::<u8>(bench, &input, &flags, percent)?;
            by_flags::<u64>(bench, &input, &flags[..LEN / 4], percent)?;
            by_flags::<[f32; 3]>(bench, &input, &flags[..LEN / 4], percent)?;
            by_flags::<[f32; 4]>(bench, &input, &flags[..LEN / 4], percent)?;
        }
    }

    let (cub, odd) =
        (Cub::new(bench, "select_odd", LEN)?, words.par_iter().filter(|&word| word % 2 == 1).count());
    let case = Case::moving("select", "2^28 u32, the odd ones by a closure", 4 * (LEN + odd));
    compare(bench, case, (&cub, 0), (&input, odd), |gpu, output, count| {
        launch::select(gpu, &input, output, count, |launch, input, output, count, grid| {
            kernels::select_odd(gpu, launch, input, output, count, grid)
        })
    })
}

fn by_flags<T: Pod>(bench: &mut Bench, words: &Slice<u32>, flags: &[u8], percent: u8) -> Result {
    let (len, size, chosen) =
        (flags.len(), size_of::<T>(), flags.par_iter().filter(|&&flag| flag != 0).count());
    let (cub, input) =
        (Cub::new(bench, &format!("select_bytes{size}"), len)?, words.slice(..len * size / 4).cast()?);
    let name = format!("2^{} of {size} bytes, {percent}% by flags", len.ilog2());
    let (case, flags) = (Case::moving("select", name, len + size * (len + chosen)), bench.gpu.upload(flags)?);
    compare::<T>(bench, case, (&cub, address(&flags)), (&input, chosen), |gpu, output, count| {
        ours::select(gpu, &input, &flags, output, count)
    })
}

/// Checks that `routine` and CUB select the same elements of `input`, and that those are as many as `chosen`. Then times both.
fn compare<T: Pod>(
    bench: &mut Bench,
    case: Case,
    (cub, flags): (&Cub, u64),
    (input, chosen): (&Slice<T>, usize),
    routine: impl Fn(&GpuBackend, &mut Slice<T>, &mut Slice<u64>) -> warpsmith::Result<()>,
) -> Result {
    let gpu = &bench.gpu.clone();
    let (mut output, their_output) = (gpu.zeros(input.len())?, gpu.zeros::<T>(input.len())?);
    let (mut count, their_count) = (gpu.zeros(1)?, gpu.zeros::<u32>(1)?);
    let queue = |side, output: &mut Slice<T>, count: &mut Slice<u64>| match side {
        0 => Ok(routine(gpu, output, count)?),
        // SAFETY: the input, the output and any flags have that length.
        _ => unsafe { cub.run(&[address(input), address(&their_output), address(&their_count), flags]) },
    };
    (0..2).try_for_each(|side| queue(side, &mut output, &mut count))?;
    check_equal(&case.name, &output.cast()?, &their_output.cast()?)?;
    let counts = [count.to_vec()?[0], their_count.to_vec()?[0].into()];
    data::check(&case.name, &counts, |_, count| count == chosen as u64)?;
    bench.compare(case, &["CUB"], |side| time_on_device(gpu, 20, |_| queue(side, &mut output, &mut count)))
}
