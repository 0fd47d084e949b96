//! The graph that makes the next token from the newest one.

use warpsmith::device::bf16;
use warpsmith::{Buffer, GpuBackend, Graph, Launch, Queue, Result, Slice};

use crate::cache::Cache;
use crate::config::Config;
use crate::kernels::attention::{PastArgs, THREADS, attend};
use crate::kernels::products::{self, HeadsArgs, NormedArgs, ROWS, StageArgs};
use crate::kernels::tokens::{CANDIDATES, advance, choose, embed};
use crate::matrix::Matrix;
use crate::model::Model;

/// Launches the instance of `$kernel` for `$matrix`.
macro_rules! multiply {
    ($on:expr, $kernel:ident, $matrix:expr, $($argument:expr),*) => {{
        let matrix: &Matrix = $matrix;
        let kernel = match matrix.bits {
            // For such light work, the CPU would spend half its time on the sums of further warps.
            16 if !$on.backend().is_gpu() => products::$kernel::<16, 32, 1>,
            16 => products::$kernel::<16, 128, 6>,
            8 => products::$kernel::<8, 128, 4>,
            _ => products::$kernel::<4, 64, 8>,
        };
        let launch = Launch::blocks(matrix.shape[0].div_ceil(ROWS));
        kernel($on, launch, StageArgs { weights: matrix.weights() }, $($argument),*)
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
        let (mut token, mut logits, mut best) =
            (gpu.zeros(1)?, gpu.zeros(model.config.vocabulary)?, gpu.zeros(1)?);
        let (mut x, mut inner, mut turns) =
            (gpu.zeros(width)?, gpu.zeros(model.config.inner)?, gpu.zeros(head / 2)?);
        let (mut queries, mut attended) = (gpu.zeros(query_heads * head)?, gpu.zeros(query_heads * head)?);
        let recorder = gpu.record();
        let (on, length, room) = (&recorder, &cache.length, cache.room);

        let (embeddings, frequencies) = (&model.embeddings.bytes.cast()?, &model.frequencies);
        embed(on, Launch::over(width), &token, length, embeddings, frequencies, &mut x, &mut turns)?;
        for (layer, [keys, values]) in model.layers.iter().zip(&mut cache.layers) {
            let heads = HeadsArgs {
                queries: &mut queries,
                keys,
                values,
                turns: &turns,
                length,
                query_heads,
                key_heads,
                pairs: head / 2,
            };
            let input = normed(&x, &layer.attention_gains, epsilon);
            multiply!(on, project, &layer.heads, input, heads)?;
            let past =
                PastArgs { keys, values, length, room, heads: key_heads, sharing: query_heads / key_heads };
            let launch = Launch::blocks(query_heads).threads(if gpu.is_gpu() { THREADS } else { 32 });
            let attend = if head == 64 { attend::<1> } else { attend::<2> };
            attend(on, launch, &queries, past, &mut attended)?;
            multiply!(on, add_product, &layer.output, &attended, &mut x)?;
            let input = normed(&x, &layer.inner_gains, epsilon);
            multiply!(on, expand, &layer.gate_and_up, input, &mut inner)?;
            multiply!(on, add_product, &layer.down, &inner, &mut x)?;
        }
        let input = normed(&x, &model.last_gains, epsilon);
        multiply!(on, score, model.head(), input, &mut logits)?;
        choose(on, Launch::over(logits.len().div_ceil(CANDIDATES)), &logits, &mut best)?;
        advance(on, Launch::blocks(1), &mut best, &mut token, &mut cache.length)?;
        Ok(Self { graph: recorder.finish()?, token, logits })
    }
}

fn normed<'a>(row: &'a Slice<bf16>, gains: &'a Slice<bf16>, epsilon: f32) -> NormedArgs<'a> {
    NormedArgs { row, gains, epsilon }
}
