//! Segmented reductions beside CUB's.

use rayon::prelude::*;
use warpsmith::{GpuBackend, Queue, Slice};
use warpsmith_kernels as ours;

use crate::Result;
use crate::bench::{Bench, Case, time_on_device};
use crate::cub::{Cub, address};
use crate::data::{self, Rng, check};
use crate::primitives::LEN;

type Routine = fn(&GpuBackend, &Slice<f32>, &Slice<u32>, &mut Slice<f32>) -> warpsmith::Result<()>;
type Operation = (&'static str, Routine, fn(f32, f32) -> f32);
type Lengths = (&'static str, fn(&mut Rng) -> u32);

const SUM: Operation = ("segmented_sum", ours::segmented_sum, |a, b| a + b);
const MAX: Operation = ("segmented_max", ours::segmented_max, f32::max);
/// Each power of two is as likely as the next.
const MIXED: Lengths = ("1 to 2^20, mostly short", |random| (random.f32() * 20.0).exp2() as u32);

const CASES: [(Operation, Lengths); 8] = [
    (SUM, ("1 to 16", |random| random.u32(1..=16))),
    (SUM, ("1 to 512", |random| random.u32(1..=512))),
    (SUM, ("4096", |_| 4096)),
    (SUM, ("65536", |_| 65536)),
    (SUM, ("1 to 2^17", |random| random.u32(1..=1 << 17))),
    (SUM, ("2^24", |_| 1 << 24)),
    (SUM, MIXED),
    (MAX, MIXED),
];

pub fn run(bench: &mut Bench) -> Result {
    // Small whole numbers of both signs keep every sum exact.
    let (gpu, values) =
        (&bench.gpu.clone(), data::random(LEN, 10, |random| f32::from(random.i8(-100..=100))));
    let input = gpu.upload(&values)?;
    for ((name, routine, combine), (lengths, draw)) in CASES {
        let mut random = Rng::with_seed(10);
        let next = |&start: &u32| (start < LEN as u32).then(|| (start + draw(&mut random)).min(LEN as u32));
        let offsets = Vec::from_iter(std::iter::successors(Some(0), next));
        let reduce =
            |ends: &[u32]| values[ends[0] as usize..ends[1] as usize].iter().copied().reduce(combine);
        let expected: Vec<_> = offsets.par_windows(2).map(reduce).collect();

        let (cub, offsets) = (Cub::new(bench, name, expected.len())?, gpu.upload(&offsets)?);
        let queue = |side, results: &mut Slice<f32>| match side {
            0 => Ok(routine(gpu, &input, &offsets, results)?),
            // SAFETY: the offsets lie in the input, and there is a result for each segment.
            _ => unsafe { cub.run(&[address(&input), address(results), address(&offsets)]) },
        };
        let name = format!("{name}, 2^28 f32 in lengths of {lengths}");
        let (case, mut results) =
            (Case::moving("segmented", name, 4 * LEN + 8 * expected.len()), gpu.allocate(expected.len())?);
        for side in 0..2 {
            gpu.fill(&mut results, f32::NAN)?;
            queue(side, &mut results)?;
            check(&case.name, &results.to_vec()?, |index, got| Some(got) == expected[index])?;
        }
        bench.compare(case, &["CUB"], |side| time_on_device(gpu, 5, |_| queue(side, &mut results)))?;
    }
    Ok(())
}
