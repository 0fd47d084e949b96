//! The building blocks in kernels of this package's own, beside the ready-made routines that do the same.

use warpsmith::{GpuBackend, Queue, Slice};
use warpsmith_kernels::{self as ours, launch};

use crate::Result;
use crate::bench::{Bench, Case, time_on_device};
use crate::data::{self, check};
use crate::kernels::{own_scan, own_sort, own_sum};
use crate::primitives::LEN;

const GROUP: &str = "own kernel";
const PEER: &[&str] = &["ready-made"];

pub fn run(bench: &mut Bench) -> Result {
    type Routine = fn(&GpuBackend, &Slice<f32>, &mut Slice<f32>) -> warpsmith::Result<()>;
    let sum: Routine = |on, input, result| {
        launch::reduce(on, input, result, |launch, input, results, grid| {
            own_sum(on, launch, input, results, grid)
        })
    };
    let scan: Routine = |on, input, output| {
        launch::scan(on, input, output, |launch, input, output, grid| {
            own_scan(on, launch, input, output, grid)
        })
    };
    let cases = [("reduce", 1, [sum, ours::sum]), ("inclusive_scan", LEN, [scan, ours::inclusive_scan])];
    let gpu = &bench.gpu.clone();
    let input = gpu.upload(&data::floats(LEN, 11))?;
    for (name, len, sides) in cases {
        let (case, mut output) =
            (Case::moving(GROUP, format!("{name}, 2^28 f32"), 4 * (LEN + len)), gpu.allocate(len)?);
        let [own, ready] = sides.map(|routine| {
            gpu.fill(&mut output, f32::NAN).and(routine(gpu, &input, &mut output)).and(output.to_vec())
        });
        let ready = ready?;
        check(&case.name, &own?, |index, got| got == ready[index])?;
        bench.compare(case, PEER, |side| {
            time_on_device(gpu, 20, |_| Ok(sides[side](gpu, &input, &mut output)?))
        })?;
    }

    let (shuffled, mut keys) = (gpu.upload(&data::words(LEN, 12))?, gpu.allocate(LEN)?);
    // Both sort in place, so the untimed call restores the input.
    let queue = |side, call, keys: &mut Slice<u32>| match (call, side) {
        (0, _) => gpu.copy(&shuffled, keys),
        (_, 0) => launch::sort_by_key(gpu, keys, size_of::<u32>(), |launch, from, to, grid| {
            own_sort(gpu, launch, from, to, grid)
        }),
        _ => ours::sort(gpu, keys),
    };
    let [own, ready] =
        [0, 1].map(|side| queue(side, 0, &mut keys).and(queue(side, 1, &mut keys)).and(keys.to_vec()));
    let (case, ready) = (crate::sort::case(GROUP, "sort_by_key, 2^28 u32".into(), LEN), ready?);
    check(&case.name, &own?, |index, got| got == ready[index])?;
    bench.compare(case, PEER, |side| time_on_device(gpu, 1, |call| Ok(queue(side, call, &mut keys)?)))
}
