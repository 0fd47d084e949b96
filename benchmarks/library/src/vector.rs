//! Weights of 16, 8 and 4 bits times one row, beside a copy of the same bytes.

use warpsmith::device::bf16;
use warpsmith::{Queue, Slice};
use warpsmith_kernels::{Quantized, matvec, matvec_quantized};

use crate::bench::{Bench, Case, time_on_device};
use crate::{Result, data};

/// Calls go through as many matrices as fit in these bytes, so that none is found in the cache.
const POOL: usize = 1 << 30;
const GROUP: usize = 128;
/// Rows and columns: three matrices of Llama 3 8B, and two of Llama 3 70B.
const SHAPES: [[usize; 2]; 5] = [[6144, 4096], [4096, 14336], [28672, 4096], [8192, 28672], [57344, 8192]];

pub fn run(bench: &mut Bench) -> Result {
    let floats = |len, seed| data::random(len, seed, |random| bf16::from_f32(random.f32() * 2.0 - 1.0));
    // The bytes of these floats serve as the integers too.
    let (gpu, pool) = (&bench.gpu.clone(), floats(POOL / 2, 1));
    let (scales, row) = (floats(2 * POOL / GROUP, 2), floats(1 << 15, 3));
    let (all_weights, all_scales, mut copy) =
        (gpu.upload(&pool)?, gpu.upload(&scales)?, gpu.allocate(POOL / 2)?);

    for (group, bits) in [("matvec, bf16", 16), ("matvec, 8 bits", 8), ("matvec, 4 bits", 4)] {
        let weight = |index: usize| {
            let field = pool[index * bits / 16].to_bits() >> (index * bits % 16);
            match bits {
                16 => pool[index].to_f64(),
                8 => f64::from(field as i8) * scales[index / GROUP].to_f64(),
                _ => (f64::from(field & 15) - 8.0) * scales[index / GROUP].to_f64(),
            }
        };
        for [n, k] in SHAPES {
            let (len, groups) = (n * k * bits / 16, if bits == 16 { 0 } else { n * k / GROUP });
            let (count, case) =
                (pool.len() / len, Case::moving(group, format!("{n} by {k}"), 2 * (len + groups)));
            let (input, mut output) = (gpu.upload(&row[..k])?, gpu.upload(&vec![bf16::NAN; n])?);

            // A model replays a graph too, and a call takes hardly longer than its launch.
            let recorder = gpu.record();
            for index in (0..count).rev() {
                let weights = all_weights.slice(index * len..(index + 1) * len);
                let scales = all_scales.slice(index * groups..(index + 1) * groups);
                multiply(&recorder, &input, &weights, &scales, &mut output, bits)?;
            }
            let graph = recorder.finish()?;
            gpu.replay(&graph)?;
            data::check(&case.name, &output.to_vec()?, |index, got| {
                let products = (0..k).map(|i| row[i].to_f64() * weight(index * k + i));
                let (sum, magnitudes) = products.fold((0.0, 0.0), |(sum, all), x| (sum + x, all + x.abs()));
                (got.to_f64() - sum).abs() <= sum.abs() / 256.0 + magnitudes * 2e-5
            })?;

            // The copy's rate counts what it reads and what it writes.
            let copies = (2 * pool.len()) as f64 / (len + groups) as f64;
            bench.compare(case, &["a copy"], |side| match side {
                0 => Ok(time_on_device(gpu, 4, |_| Ok(gpu.replay(&graph)?))? / count as f64),
                _ => Ok(time_on_device(gpu, 2, |_| Ok(gpu.copy(&all_weights, &mut copy)?))? / copies),
            })?;
        }
    }
    Ok(())
}

fn multiply(
    on: &impl Queue,
    input: &Slice<bf16>,
    weights: &Slice<bf16>,
    scales: &Slice<bf16>,
    output: &mut Slice<bf16>,
    bits: usize,
) -> warpsmith::Result<()> {
    let shape @ [n, k] = [output.len(), input.len()];
    if bits == 16 {
        return matvec(on, input, weights, output, [1, n, k]);
    }
    matvec_quantized(
        on,
        input,
        Quantized { bytes: &weights.cast()?, scales, bits, group: GROUP, shape },
        output,
        1,
    )
}
