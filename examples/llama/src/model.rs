//! A model's weights on the device.

use warpsmith::device::bf16;
use warpsmith::{Buffer, GpuBackend, Launch, Queue, Slice};

use crate::checkpoint::Checkpoint;
use crate::config::Config;
use crate::matrix::Matrix;
use crate::{Result, kernels};

const EMBEDDINGS: &str = "model.embed_tokens";

pub struct Model {
    pub config: Config,
    /// These keep 16 bits, because a token reads only one row.
    pub embeddings: Matrix,
    pub frequencies: Buffer<f32>,
    pub layers: Vec<Layer>,
    pub last_gains: Buffer<bf16>,
    /// `None` where the embeddings serve.
    head: Option<Matrix>,
}

pub struct Layer {
    pub attention_gains: Buffer<bf16>,
    /// The rows for the queries, then those for the keys, and then those for the values.
    pub heads: Matrix,
    pub output: Matrix,
    pub inner_gains: Buffer<bf16>,
    /// The rows of the gate, and then those of the up projection.
    pub gate_and_up: Matrix,
    pub down: Matrix,
}

impl Model {
    pub fn load(gpu: &GpuBackend, config: Config, checkpoint: &Checkpoint, bits: usize) -> Result<Self> {
        Self::new(gpu, config, bits, |name, shape, to| checkpoint.read(&format!("{name}.weight"), shape, to))
    }

    /// A model whose products keep the size of their inputs, so that no value overflows or vanishes.
    pub fn random(gpu: &GpuBackend, config: Config, bits: usize) -> Result<Self> {
        let seeds = std::cell::Cell::new(0);
        Self::new(gpu, config, bits, |_, shape, to| {
            let (mean, reach) =
                if let [_, columns] = shape { (0.0, (3.0 / *columns as f32).sqrt()) } else { (1.0, 0.1) };
            let (seed, mut to) = (seeds.replace(seeds.get() + 1), to.cast_mut()?);
            Ok(kernels::random::randomise(gpu, Launch::over(to.len()), seed, mean, reach, &mut to)?)
        })
    }

    /// `fill` writes the tensor of a name and a shape to the device.
    fn new(
        gpu: &GpuBackend,
        config: Config,
        bits: usize,
        fill: impl Fn(&str, &[usize], &mut Slice<bf16>) -> Result<()>,
    ) -> Result<Self> {
        let Config { vocabulary, width, inner, .. } = config;
        let (queries, keys) = (config.query_heads * config.head, config.key_heads * config.head);
        let gains = |name: &str| -> Result<_> {
            let mut gains = gpu.allocate(width)?;
            fill(name, &[width], &mut gains).map(|()| gains)
        };
        let stack = |prefix: &str, parts: &[(&str, usize)], columns: usize, bits: usize| -> Result<_> {
            let rows = parts.iter().map(|(_, rows)| rows).sum::<usize>();
            let (mut values, mut start) = (gpu.allocate(rows * columns)?, 0);
            for &(name, rows) in parts {
                fill(
                    &format!("{prefix}{name}"),
                    &[rows, columns],
                    &mut values.slice_mut(start..start + rows * columns),
                )?;
                start += rows * columns;
            }
            Ok(Matrix::new(gpu, values, [rows, columns], bits)?)
        };
        let layer = |index| {
            let [attention, mlp] = ["self_attn", "mlp"].map(|part| format!("model.layers.{index}.{part}."));
            Ok(Layer {
                attention_gains: gains(&format!("model.layers.{index}.input_layernorm"))?,
                heads: stack(
                    &attention,
                    &[("q_proj", queries), ("k_proj", keys), ("v_proj", keys)],
                    width,
                    bits,
                )?,
                output: stack(&attention, &[("o_proj", width)], queries, bits)?,
                inner_gains: gains(&format!("model.layers.{index}.post_attention_layernorm"))?,
                gate_and_up: stack(&mlp, &[("gate_proj", inner), ("up_proj", inner)], width, bits)?,
                down: stack(&mlp, &[("down_proj", width)], inner, bits)?,
            })
        };
        let head =
            || stack("", &[(if config.is_tied { EMBEDDINGS } else { "lm_head" }, vocabulary)], width, bits);
        Ok(Self {
            embeddings: stack("", &[(EMBEDDINGS, vocabulary)], width, 16)?,
            frequencies: gpu.upload(&config.frequencies)?,
            layers: (0..config.layers).map(layer).collect::<Result<_>>()?,
            last_gains: gains("model.norm")?,
            head: (!config.is_tied || bits != 16).then(head).transpose()?,
            config,
        })
    }

    /// The matrix that gives the logits.
    pub fn head(&self) -> &Matrix {
        self.head.as_ref().unwrap_or(&self.embeddings)
    }

    /// The bytes of the matrices that each token reads.
    pub fn size(&self) -> usize {
        let matrices =
            self.layers.iter().flat_map(|own| [&own.heads, &own.output, &own.gate_and_up, &own.down]);
        matrices.chain([self.head()]).map(Matrix::size).sum()
    }
}
