//! The graph that makes the next token from the newest one.

use warpsmith::device::bf16;
use warpsmith::{Buffer, GpuBackend, Graph, Launch, Queue, Result, Slice};
use warpsmith_kernels::launch;

use crate::cache::Cache;
use crate::config::Config;
use crate::kernels::{self, CANDIDATES, HeadsArgs, NormedArgs, ROWS, StageArgs};
use crate::matrix::Matrix;
use crate::model::Model;

fn knob(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Launches the instance of `$kernel` for `$matrix`, and has it fetch the start of `$next`.
macro_rules! multiply {
    ($on:expr, $kernel:ident, $matrix:expr, $next:expr, $($argument:expr),*) => {{
        let (matrix @ &Matrix { shape: [rows, columns], bits, .. }, next): (&Matrix, &Matrix) = ($matrix, $next);
        let kernel = match bits {
            16 => kernels::$kernel::<16>,
            8 => kernels::$kernel::<8>,
            _ => kernels::$kernel::<4>,
        };
        let ahead = knob(concat!("A_", stringify!($kernel)), knob("A", 0)) << 20;
        let stage = StageArgs { weights: matrix.weights(), next: &next.bytes.slice(..next.bytes.len().min(ahead)) };
        let launch = launch::dots($on, rows.div_ceil(ROWS), columns, bits);
        let threads = knob(concat!("T_", stringify!($kernel)), knob("T", 0));
        kernel($on, if threads > 0 { launch.threads(threads) } else { launch }, stage, $($argument),*)
    }};
}

/// All that changes from token to token is in buffers, so one recording serves the whole answer.
pub struct Step {
    pub graph: Graph,
    /// The newest token, which a replay replaces with the next.
    pub token: Buffer<u32>,
    #[cfg_attr(not(test), expect(dead_code, reason = "the graph chooses the token"))]
    pub logits: Buffer<f32>,
}

impl Step {
    pub fn record(gpu: &GpuBackend, model: &Model, cache: &mut Cache) -> Result<Self> {
        let Config { width, query_heads, key_heads, head, epsilon, .. } = model.config;
        let (mut token, mut logits, mut best) = (gpu.zeros(1)?, gpu.zeros(model.config.vocabulary)?, gpu.zeros(1)?);
        let (mut x, mut inner, mut turns) = (gpu.zeros(width)?, gpu.zeros(model.config.inner)?, gpu.zeros(head / 2)?);
        let (mut queries, mut attended) = (gpu.zeros(query_heads * head)?, gpu.zeros(query_heads * head)?);
        let recorder = gpu.record();
        let (on, length) = (&recorder, &cache.length);

        let (embeddings, frequencies) = (&model.embeddings.bytes.cast()?, &model.frequencies);
        kernels::embed(on, Launch::over([width, 1]), &token, length, embeddings, frequencies, (&mut x, width), &mut turns)?;
        for (index, (layer, [keys, values])) in model.layers.iter().zip(&mut cache.layers).enumerate() {
            let next = model.layers.get(index + 1).map_or(model.head(), |next| &next.heads);
            let heads = HeadsArgs { queries: &mut queries, keys, values, turns: &turns, length, query_heads, key_heads, pairs: head / 2 };
            multiply!(on, project, &layer.heads, &layer.output, normed(&x, &layer.attention_gains, epsilon), heads)?;
            let attend = if head == 64 { kernels::attend::<1> } else { kernels::attend::<2> };
            let launch = Launch::blocks(query_heads).threads(if gpu.is_gpu() { 1024 } else { 32 });
            if knob("SKIP", 0) == 0 {
            attend(on, launch, &queries, keys, values, length, key_heads, &mut attended)?;
            }
            multiply!(on, add_product, &layer.output, &layer.gate_and_up, &attended, &mut x)?;
            multiply!(on, expand, &layer.gate_and_up, &layer.down, normed(&x, &layer.inner_gains, epsilon), &mut inner)?;
            multiply!(on, add_product, &layer.down, next, &inner, &mut x)?;
        }
        multiply!(on, score, model.head(), &model.layers[0].heads, normed(&x, &model.last_gains, epsilon), &mut logits)?;
        kernels::choose(on, Launch::over(logits.len().div_ceil(CANDIDATES)), &logits, &mut best)?;
        kernels::advance(on, Launch::blocks(1), &mut best, &mut token, &mut cache.length)?;
        Ok(Self { graph: recorder.finish()?, token, logits })
    }
}

fn normed<'a>(row: &'a Slice<bf16>, gains: &'a Slice<bf16>, epsilon: f32) -> NormedArgs<'a> {
    NormedArgs { row, gains, epsilon }
}
