//! Attention beside the cuDNN and flash back ends of PyTorch.

use warpsmith::device::bf16;
use warpsmith::{Buffer, GpuBackend, Queue, Recorder, Tensor, TensorMut};
use warpsmith_kernels::{AttentionOptions, PagedCache, attention, decode_attention};

use crate::bench::{Bench, Case, time_on_device};
use crate::pytorch::PyTorch;
use crate::{Result, data};

/// Inputs take turns until they are this large together, which is several times any L2 cache.
const LEAST_INPUT_BYTES: usize = 256 << 20;
const ROUND_SECONDS: f64 = 0.03;
const PAGE: usize = 16;

#[derive(Clone, Copy)]
struct Shape {
    batches: usize,
    heads: usize,
    key_heads: usize,
    queries: usize,
    keys: usize,
    width: usize,
    is_causal: bool,
}

impl Shape {
    fn of_queries(&self) -> [usize; 4] {
        [self.batches, self.heads, self.queries, self.width]
    }

    fn of_keys(&self) -> [usize; 4] {
        [self.batches, self.key_heads, self.keys, self.width]
    }

    /// The bytes of the keys and the values.
    fn bytes(&self) -> usize {
        4 * self.of_keys().iter().product::<usize>()
    }

    fn copies(&self) -> usize {
        LEAST_INPUT_BYTES.div_ceil(self.bytes())
    }

    /// Its name for peers/attention.py.
    fn key(&self) -> String {
        let Self { batches, heads, key_heads, queries, keys, width, is_causal } = self;
        format!(
            "{batches}:{heads}:{key_heads}:{queries}:{keys}:{width}:{}:{}",
            u8::from(*is_causal),
            self.copies()
        )
    }

    fn case(&self) -> Case {
        let Self { batches, heads, queries, keys, width, is_causal, .. } = *self;
        if queries == 1 {
            return Case::moving(
                "Decoding attention",
                format!("{batches} sequences of {keys}"),
                self.bytes(),
            );
        }
        let name = format!("{keys} tokens, heads of {width}{}", if is_causal { ", causal" } else { "" });
        let work = (batches * heads * queries * keys * width * if is_causal { 2 } else { 4 }) as f64 / 1e12;
        Case { group: "Attention", name, work, unit: "TFLOP/s" }
    }
}

/// Each batch has 16384 tokens in all, and each token 2048 channels.
pub fn run(bench: &mut Bench) -> Result {
    let kinds = [(64, false), (64, true), (128, false), (128, true)].into_iter();
    let shapes = kinds.flat_map(|(width, is_causal)| {
        let heads = 2048 / width;
        [2048, 4096, 8192, 16384].map(|keys| Shape {
            batches: 16384 / keys,
            heads,
            key_heads: heads,
            queries: keys,
            keys,
            width,
            is_causal,
        })
    });
    compare(bench, &Vec::from_iter(shapes))
}

/// The heads are those of Llama 3 8B. Our cache is in shuffled pages, and PyTorch's in one piece.
pub fn run_decoding(bench: &mut Bench) -> Result {
    let sizes = [(1, 4096), (1, 32768), (4, 4096), (16, 1024), (16, 4096), (64, 1024), (64, 4096)];
    let shape = |(batches, keys)| Shape {
        batches,
        heads: 32,
        key_heads: 8,
        queries: 1,
        keys,
        width: 128,
        is_causal: false,
    };
    compare(bench, &sizes.map(shape))
}

fn compare(bench: &mut Bench, shapes: &[Shape]) -> Result {
    let gpu = &bench.gpu.clone();
    let mut peer = PyTorch::start(
        include_str!("../peers/attention.py"),
        &[],
        &Vec::from_iter(shapes.iter().map(Shape::key)),
        1,
    )?;
    if !bench.peers.contains(&peer.version) {
        bench.peers.push(peer.version.clone());
    }
    for shape in shapes {
        let inputs = Inputs::new(gpu, shape)?;
        let (mut out, recorder) = (gpu.upload(&vec![bf16::NAN; inputs.host[0].len()])?, gpu.record());
        inputs.copies.iter().try_for_each(|copy| inputs.record(&recorder, copy, &mut out))?;
        let graph = recorder.finish()?;
        let replay = |calls| time_on_device(gpu, calls, |_| Ok(gpu.replay(&graph)?));
        let replays = (ROUND_SECONDS / replay(1)?).ceil() as usize;
        inputs.check(&out.to_vec()?)?;
        bench.compare(shape.case(), &["cuDNN", "flash"], |side| match side {
            0 => Ok(replay(replays)? / shape.copies() as f64),
            _ => peer.seconds(&shape.key(), ["cudnn", "flash"][side - 1], replays),
        })?;
    }
    Ok(())
}

struct Inputs {
    shape: Shape,
    /// The queries, the keys and the values.
    host: [Vec<bf16>; 3],
    copies: Vec<[Buffer<bf16>; 3]>,
    pages: Vec<u32>,
    table_and_lengths: [Buffer<u32>; 2],
}

impl Inputs {
    fn new(gpu: &GpuBackend, shape: &Shape) -> Result<Self> {
        let random = |(sides, seed): ([usize; 4], u64)| {
            data::random(sides.iter().product(), seed, |random| bf16::from_f32(random.f32() * 2.0 - 1.0))
        };
        let host = [(shape.of_queries(), 1), (shape.of_keys(), 2), (shape.of_keys(), 3)].map(random);
        let upload = |_| Ok([gpu.upload(&host[0])?, gpu.upload(&host[1])?, gpu.upload(&host[2])?]);
        let mut pages = Vec::from_iter(0..(shape.batches * shape.keys / PAGE) as u32);
        data::Rng::with_seed(4).shuffle(&mut pages);
        let table_and_lengths = [gpu.upload(&pages)?, gpu.upload(&vec![shape.keys as u32; shape.batches])?];
        let copies = (0..shape.copies()).map(upload).collect::<Result<_>>()?;
        Ok(Self { shape: *shape, host, copies, pages, table_and_lengths })
    }

    fn record(
        &self,
        on: &Recorder,
        [q, k, v]: &[Buffer<bf16>; 3],
        out: &mut Buffer<bf16>,
    ) -> warpsmith::Result<()> {
        let (shape, [table, lengths]) = (&self.shape, &self.table_and_lengths);
        if shape.queries == 1 {
            let sides = [self.pages.len(), shape.key_heads, PAGE, shape.width];
            let cache =
                PagedCache { keys: Tensor::new(k, sides)?, values: Tensor::new(v, sides)?, table, lengths };
            return decode_attention(on, q, &cache, out, None);
        }
        let inputs = [
            Tensor::new(q, shape.of_queries())?,
            Tensor::new(k, shape.of_keys())?,
            Tensor::new(v, shape.of_keys())?,
        ];
        let options = AttentionOptions { is_causal: shape.is_causal, ..Default::default() };
        attention(on, inputs, TensorMut::new(out, shape.of_queries())?, options)
    }

    /// Every element must be written, and one of each of some rows is compared with a softmax in `f64`.
    fn check(&self, out: &[bf16]) -> Result {
        let (Shape { heads, key_heads, queries, keys, width, is_causal, .. }, [q, k, v]) =
            (self.shape, &self.host);
        let expected = |row: usize, column: usize| {
            let (batch, head) = (row / queries / heads, row / queries % heads / (heads / key_heads));
            let (mut sum, mut total) = (0.0, 0.0);
            for key in 0..if is_causal { row % queries + 1 } else { keys } {
                let start = width
                    * match queries {
                        1 => {
                            (self.pages[(batch * keys + key) / PAGE] as usize * key_heads + head) * PAGE
                                + key % PAGE
                        }
                        _ => (batch * key_heads + head) * keys + key,
                    };
                let terms =
                    q[row * width..][..width].iter().zip(&k[start..]).map(|(q, k)| q.to_f64() * k.to_f64());
                let weight = (terms.sum::<f64>() / (width as f64).sqrt()).exp();
                (sum, total) = (sum + weight * v[start + column].to_f64(), total + weight);
            }
            sum / total
        };
        data::check(&self.shape.case().name, out, |index, got| {
            let is_near = |wanted: f64| (got.to_f64() - wanted).abs() <= wanted.abs() / 64.0 + 1e-3;
            !got.is_nan()
                && (index % ((out.len() / 100) | 1) != 0 || is_near(expected(index / width, index % width)))
        })
    }
}
