//! Attention against a softmax in `f64`, on whichever driver `WARPSMITH_DEVICE` names.

use std::ops::Range;

use warpsmith::device::Float;
use warpsmith::{GpuBackend, Queue};

use super::*;
use crate::matmul::tests::{Layout, Matrices, rounding};
use crate::tests::{assert_panicked, assert_refused, gpu, sizes};

/// Scores then spread over many powers of two, so that the peak moves and a wrong mask shows.
const SCALE: f32 = 1.5;

/// The attention of one query to `count` keys. `element(is_value, key, column)` reads them.
fn reference(query: &[f64], count: usize, element: impl Fn(bool, usize, usize) -> f64) -> Vec<f64> {
    let score =
        |key| query.iter().enumerate().map(|(column, q)| q * element(false, key, column)).sum::<f64>();
    let weights = Vec::from_iter((0..count).map(|key| (score(key) * f64::from(SCALE)).exp()));
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let mean = |column| {
        weights.iter().enumerate().map(|(key, own)| own * element(true, key, column)).sum::<f64>() / total
    };
    (0..query.len()).map(mean).collect()
}

/// Values are at most 1, and the weights and the result are each rounded once.
fn is_near<T: Float>(got: f64, expected: f64) -> bool {
    (got - expected).abs() <= 2.2 * rounding::<T>()
}

#[derive(Clone, Copy, Debug)]
struct Case {
    /// Batches, heads of queries, heads of keys, queries and keys.
    sizes: [usize; 5],
    is_causal: bool,
    ends: Option<[&'static [u32]; 2]>,
}

impl Case {
    /// The keys that a query sees, unless it is in no sequence.
    fn keys_of(&self, row: usize) -> Option<Range<usize>> {
        let whole = [3, 4].map(|at| [self.sizes[at] as u32]);
        let [queries, keys] = self.ends.unwrap_or([&whole[0], &whole[1]]);
        let number = queries.iter().position(|end| row < *end as usize)?;
        let hidden = if self.is_causal { queries[number] as usize - 1 - row } else { 0 };
        Some(
            if number == 0 { 0 } else { keys[number - 1] as usize }
                ..(keys[number] as usize).saturating_sub(hidden),
        )
    }
}

fn check<T: AttentionElement + Float>(
    gpu: &GpuBackend,
    width: usize,
    layout: Layout,
    case: Case,
) -> Result<()> {
    let [batches, heads, key_heads, queries, keys] = case.sizes;
    let q = Matrices::<T>::random(gpu, [batches, heads, queries, width], layout, 1);
    let [mut k, mut v] =
        [2, 3].map(|seed| Matrices::<T>::random(gpu, [batches, key_heads, keys, width], layout, seed));
    // No query may be reached by the keys after the last sequence.
    for row in case.ends.map_or(keys, |[_, ends]| ends[ends.len() - 1] as usize)..keys {
        k.set([0, 0, row, 0], T::NAN);
        v.set([0, 0, row, 1], T::NAN);
    }
    k.upload();
    v.upload();
    let mut out = Matrices::new(gpu, q.shape, layout, || T::NAN);
    let ends = case.ends.map(|ends| ends.map(|own| gpu.upload(own).unwrap()));
    let sequence_ends = ends.as_ref().map(|[queries, keys]| [&**queries, &**keys]);
    let options = AttentionOptions { is_causal: case.is_causal, scale: Some(SCALE), sequence_ends };
    q.read(|q| k.read(|k| v.read(|v| out.write(|out| attention(gpu, [q, k, v], out, options)))))?;

    let (mut expected, mut turns) = (None, (0..(batches * heads * queries * keys / 40_000) | 1).cycle());
    out.check(|at @ [batch, head, row, column], got| {
        let Some(seen) = case.keys_of(row) else {
            return assert!(got.is_nan(), "{at:?} of {case:?} was written");
        };
        if column == 0 {
            let query = Vec::from_iter((0..width).map(|column| q.get([batch, head, row, column])));
            let element = |is_value, key, column| {
                if is_value { &v } else { &k }.get([
                    batch,
                    head / (heads / key_heads),
                    seen.start + key,
                    column,
                ])
            };
            expected = (turns.next() == Some(0)).then(|| reference(&query, seen.len(), element));
        }
        let wanted = expected.as_ref().map_or(got, |row| row[column]);
        assert!(
            is_near::<T>(got, wanted),
            "{at:?} of {case:?} with the width {width} is {got}, and not {wanted}"
        );
    });
    Ok(())
}

#[test]
fn ragged_and_grouped_heads_attend() -> Result<()> {
    let gpu = gpu();
    // With more queries than keys, the first rows of causal attention see nothing.
    let small = [[1, 1, 1, 1, 1], [2, 2, 1, 70, 300], [1, 1, 1, 200, 130], [1, 1, 1, 3, 0], [1, 1, 1, 0, 3]];
    for sizes in sizes(&gpu, &small, &[[2, 24, 8, 1100, 1100], [1, 3, 3, 2048, 2048]]) {
        for is_causal in [false, true] {
            let case = Case { sizes, is_causal, ends: None };
            check::<bf16>(&gpu, 128, Layout::Aligned, case)?;
            check::<f16>(&gpu, 64, Layout::Interleaved, case)?;
        }
    }
    let case = Case { sizes: [1, 2, 2, 140, 140], is_causal: true, ends: None };
    check::<f16>(&gpu, 128, Layout::Skewed, case)?;
    check::<bf16>(&gpu, 64, Layout::Transposed, case)
}

#[test]
fn each_sequence_sees_only_its_own_keys() -> Result<()> {
    let gpu = gpu();
    // One has no queries and one no keys, and several share a tile.
    let ends: [&[u32]; 2] = [&[1, 1, 20, 37, 300, 301], &[140, 150, 150, 167, 430, 440]];
    for is_causal in [false, true] {
        let case = Case { sizes: [1, 2, 1, 310, 450], is_causal, ends: Some(ends) };
        check::<bf16>(&gpu, 128, Layout::Interleaved, case)?;
        check::<f16>(&gpu, 64, Layout::Aligned, case)?;
    }
    Ok(())
}

#[test]
fn wrong_shapes_and_ends_are_refused() -> Result<()> {
    let gpu = gpu();
    let (input, mut output) = (gpu.zeros::<f16>(768)?, gpu.zeros::<f16>(768)?);
    let mut run = |q: [usize; 3], k: [usize; 3], options| {
        let (q, k, out) = (Tensor::new(&input, q)?, Tensor::new(&input, k)?, TensorMut::new(&mut output, q)?);
        attention(&gpu, [q, k, k], out, options)
    };
    let (plain, start) = (AttentionOptions::default(), "cannot run `attention`:");
    let why = "a head has the width 96, but must have 64 or 128. Pad it with zeros, and give the `scale`";
    assert_refused(run([1, 8, 96], [1, 8, 96], plain), &format!("{start} {why}"));
    let why = "the 3 heads of the queries cannot share 2 heads of keys evenly";
    assert_refused(run([3, 4, 64], [2, 6, 64], plain), &format!("{start} {why}"));
    let negative = AttentionOptions { scale: Some(-1.0), ..plain };
    assert_refused(
        run([3, 4, 64], [3, 4, 64], negative),
        &format!("{start} the scale is -1, but must be a positive number"),
    );
    let ends = [gpu.upload(&[2, 4])?, gpu.upload(&[2, 5])?];
    let beyond = AttentionOptions { sequence_ends: Some([&ends[0], &ends[1]]), ..plain };
    assert_panicked(&gpu, run([3, 4, 64], [3, 4, 64], beyond), "a sequence ends beyond its tensor");
    Ok(())
}

fn check_decoding<T: AttentionElement + Float>(
    gpu: &GpuBackend,
    sizes: [usize; 4],
    lengths: &[u32],
    parts: Option<usize>,
) -> Result<()> {
    let [heads, key_heads, page_len, width] = sizes;
    let table_width = (*lengths.iter().max().unwrap() as usize).div_ceil(page_len) + 1;
    let mut table = Vec::from_iter(0..(lengths.len() * table_width) as u32);
    fastrand::Rng::with_seed(9).shuffle(&mut table);
    let shape = [table.len(), key_heads, page_len, width];
    let [mut k, mut v] = [2, 3].map(|seed| Matrices::<T>::random(gpu, shape, Layout::Interleaved, seed));
    for (pages, &len) in table.chunks_mut(table_width).zip(lengths) {
        for token in len as usize..table_width * page_len {
            let at = [pages[token / page_len] as usize, 0, token % page_len, 0];
            k.set(at, T::NAN);
            v.set(at, T::NAN);
        }
        pages[(len as usize).div_ceil(page_len)..].fill(u32::MAX);
    }
    k.upload();
    v.upload();
    let mut random = fastrand::Rng::with_seed(1);
    let q = Vec::from_iter((0..lengths.len() * heads * width).map(|_| T::from_f32(random.f32() * 2.0 - 1.0)));
    let (queries, mut out, on_gpu) =
        (gpu.upload(&q)?, gpu.upload(&vec![T::NAN; q.len()])?, [gpu.upload(&table)?, gpu.upload(lengths)?]);
    k.read(|keys| {
        v.read(|values| {
            let (cache, scale) = (
                PagedCache { keys, values, table: &on_gpu[0], lengths: &on_gpu[1] },
                SCALE * std::f32::consts::LOG2_E,
            );
            match parts {
                None => decode_attention(gpu, &queries, &cache, &mut out, Some(SCALE)),
                Some(parts) => decoding::run(
                    gpu,
                    &queries,
                    &cache,
                    &mut out,
                    [table_width, parts, heads / key_heads],
                    scale,
                ),
            }
        })
    })?;

    for (row, (got, query)) in out.to_vec()?.chunks(width).zip(q.chunks(width)).enumerate() {
        let (sequence, head) = (row / heads, row % heads / (heads / key_heads));
        let element = |is_value, key: usize, column| {
            if is_value { &v } else { &k }.get([
                table[sequence * table_width + key / page_len] as usize,
                head,
                key % page_len,
                column,
            ])
        };
        let expected = reference(
            &Vec::from_iter(query.iter().map(|own| own.to_f64())),
            lengths[sequence] as usize,
            element,
        );
        let is_right = got.iter().zip(&expected).all(|(got, expected)| is_near::<T>(got.to_f64(), *expected));
        assert!(
            is_right,
            "row {row} of {sizes:?} in {parts:?} parts starts with {}, and not {}",
            got[0].to_f64(),
            expected[0]
        );
    }
    Ok(())
}

#[test]
fn decoding_reads_only_the_tokens_of_each_sequence() -> Result<()> {
    let gpu = gpu();
    for parts in [None, Some(1), Some(3)] {
        check_decoding::<bf16>(&gpu, [8, 2, 16, 128], &[0, 1, 16, 75, 200], parts)?;
        check_decoding::<f16>(&gpu, [2, 2, 128, 64], &[129, 64], parts)?;
    }
    check_decoding::<f16>(&gpu, [70, 1, 32, 128], &[40], None)?;
    let many = Vec::from_iter((0..if gpu.is_gpu() { 70 } else { 1 }).map(|number| 300 + number * 7));
    check_decoding::<bf16>(&gpu, [4, 4, 64, 64], &many, None)
}

#[test]
fn a_wrong_table_panics_and_the_device_goes_on() -> Result<()> {
    let gpu = gpu();
    let (pages, q, mut out) = (gpu.zeros::<bf16>(2 * 16 * 64)?, gpu.zeros(64)?, gpu.zeros(64)?);
    let keys = Tensor::new(&pages, [2, 1, 16, 64])?;
    let mut run = |table: &[u32], len| {
        let cache =
            PagedCache { keys, values: keys, table: &gpu.upload(table)?, lengths: &gpu.upload(&[len])? };
        gpu.fill(&mut out, bf16::NAN)?;
        decode_attention(&gpu, &q, &cache, &mut out, None)
    };
    assert_panicked(
        &gpu,
        run(&[0, 1, 0, 1, 0, 2], 96),
        "the table names a page that the cache does not have",
    );
    assert_panicked(&gpu, run(&[0, 1], 33), "a sequence is longer than its row of the table");
    run(&[0, 1], 32)?;
    assert_eq!(out.to_vec()?, [bf16::ZERO; 64]);
    Ok(())
}
