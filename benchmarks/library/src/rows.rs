//! Softmax and RMS norm beside PyTorch.

use warpsmith::device::bf16;
use warpsmith::{Queue, Slice};
use warpsmith_kernels::{RowElement, rms_norm, softmax};

use crate::bench::{Bench, Case, time_on_device};
use crate::pytorch::PyTorch;
use crate::{Result, data};

const LEN: usize = 1 << 27;
const WIDTHS: [usize; 9] = [128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768];
const OPERATIONS: [(&str, &str); 2] = [("softmax", "softmax"), ("rms_norm", "RMS norm")];
const EPSILON: f32 = 1e-5;
const CALLS: usize = 20;

pub fn run(bench: &mut Bench) -> Result {
    let cases = ["f32", "bf16"].into_iter().flat_map(|element| {
        OPERATIONS
            .into_iter()
            .flat_map(move |(name, _)| WIDTHS.map(|width| format!("{name}:{element}:{width}")))
    });
    // A process takes a core while it compiles, and up to 4 GiB of the GPU.
    bench.gpu.trim_memory()?;
    let room = bench.gpu.memory()?.free_bytes.unwrap_or_default() >> 32;
    let count = std::thread::available_parallelism()?.get().min(room.saturating_sub(1)).max(1);
    let mut peer =
        PyTorch::start(include_str!("../peers/rows.py"), &[LEN.to_string()], &Vec::from_iter(cases), count)?;
    bench.peers.push(peer.version.clone());
    measure::<f32>(bench, &mut peer, "f32", 1e-5)?;
    measure::<bf16>(bench, &mut peer, "bf16", 4e-3)
}

fn measure<T: RowElement>(bench: &mut Bench, peer: &mut PyTorch, element: &str, bound: f64) -> Result {
    let (gpu, values) =
        (&bench.gpu.clone(), data::random(LEN, 7, |random| T::from_f32(random.f32() * 8.0 - 4.0)));
    let (input, mut output) = (gpu.upload(&values)?, gpu.allocate(LEN)?);
    for (name, group) in OPERATIONS {
        for columns in WIDTHS {
            let (shape, weights) = ([LEN / columns, columns], input.slice(..columns));
            let queue = |output: &mut Slice<T>| match name {
                "softmax" => softmax(gpu, &input, output, shape),
                _ => rms_norm(gpu, &input, &weights, output, shape, EPSILON),
            };
            let case = Case::moving(group, format!("{element}, rows of {columns}"), 2 * LEN * size_of::<T>());
            gpu.fill(&mut output, T::NAN)?;
            queue(&mut output)?;
            for start in (0..=64).map(|sample| sample * (shape[0] - 1) / 64 * columns) {
                let expected = reference(name, &values[start..][..columns], &values[..columns]);
                data::check(&case.name, &output.slice(start..start + columns).to_vec()?, |index, got| {
                    (got.to_f64() - expected[index]).abs() <= bound * expected[index].abs()
                })?;
            }
            let key = format!("{name}:{element}:{columns}");
            bench.compare(case, &["PyTorch eager", "compiled"], |side| match side {
                0 => time_on_device(gpu, CALLS, |_| Ok(queue(&mut output)?)),
                _ => peer.seconds(&key, ["eager", "compiled"][side - 1], CALLS),
            })?;
        }
    }
    Ok(())
}

fn reference<T: RowElement>(name: &str, row: &[T], weights: &[T]) -> Vec<f64> {
    let row = row.iter().map(|value| value.to_f64());
    if name == "softmax" {
        let sum: f64 = row.clone().map(f64::exp).sum();
        return row.map(|x| x.exp() / sum).collect();
    }
    let root = (row.clone().map(|x| x * x).sum::<f64>() / weights.len() as f64 + f64::from(EPSILON)).sqrt();
    row.zip(weights).map(|(x, weight)| x / root * weight.to_f64()).collect()
}
