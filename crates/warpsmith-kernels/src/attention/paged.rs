//! Attention of one new token for each sequence, whose keys lie in pages.
//!
//! The heads that share keys are the rows of one product. Several teams each take a part of a sequence's keys, and a second
//! kernel weights their results.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{EachTile, HalfFactor, Left, Right, RightTile, Stored};

use super::softmax::{Keys, attend};

pub const KEYS: usize = 64;
/// The shortest page.
pub const STRIP: usize = 16;

/// One part of the keys of a sequence and a head.
struct Part<'a> {
    pages: &'a [u32],
    /// The logarithm of a page's length, and the number of pages in the cache.
    page_bits: u32,
    page_count: u32,
    head: usize,
    start: u32,
    len: u32,
}

impl<T: Pod, const WIDTH: usize> Keys<T, KEYS, WIDTH, STRIP> for Part<'_> {
    #[inline(always)]
    fn load<'t>(
        &self,
        from: &'t mut Right<T, KEYS, WIDTH, STRIP>,
        first: u32,
    ) -> RightTile<'t, T, KEYS, WIDTH> {
        from.gather((self.len - first) as usize, |row| {
            let key = self.start + first + row as u32;
            let page = self.pages[(key >> self.page_bits) as usize];
            assert!(page < self.page_count, "the table names a page that the cache does not have");
            [page as usize, self.head, (key & ((1 << self.page_bits) - 1)) as usize, 0]
        })
    }

    #[inline(always)]
    fn seen_by(&self, _: u32) -> u32 {
        self.len
    }
}

/// `q` is `[sequences, heads of keys, group, WIDTH]`. Both results have `parts` matrices for each head of keys, and
/// `logs` gets the logarithm of each row's total. With one part, the means are the answer.
#[kernel(tiles, fma, for (T, O) in [(f16, f16), (f16, f32), (bf16, bf16), (bf16, f32)], for WIDTH in [64, 128])]
pub fn attend_to_parts<T: HalfFactor, O: Stored, const WIDTH: usize>(
    mut q: Left<T, 64, WIDTH>,
    mut k: Right<T, KEYS, WIDTH, STRIP>,
    mut v: Right<T, KEYS, WIDTH, STRIP>,
    means: EachTile<O, 64, WIDTH>,
    logs: EachTile<f32, 64, 1>,
    table: &[u32],
    lengths: &[u32],
    [table_width, parts]: [u32; 2],
    scale: f32,
) {
    let ([page_count, _, page_len, _], parts) = (k.shape(), parts.max(1));
    for (mean, log) in means.zip(logs) {
        let [sequence, matrix, top, _] = mean.corner();
        let (head, part, len) = ((matrix as u32 / parts) as usize, matrix as u32 % parts, lengths[sequence]);
        assert!(
            len as usize <= table_width as usize * page_len,
            "a sequence is longer than its row of the table"
        );
        let share = len.div_ceil(parts * KEYS as u32) * KEYS as u32;
        let keys = Part {
            pages: &table[sequence * table_width as usize..],
            page_bits: page_len.trailing_zeros(),
            page_count: page_count as u32,
            head,
            start: part * share,
            len: len.saturating_sub(part * share).min(share),
        };
        let (sums, softmax) =
            attend(q.load([sequence, head, top, 0]), &mut k, &mut v, &keys, keys.len, scale);
        mean.store(sums);
        log.store_column(softmax.peak + softmax.total.map(fast::log2));
    }
}

/// A block for each head of queries, and a thread for each of its columns.
#[kernel(overlap, for T in [f16, bf16])]
pub fn join_parts<T: Float + Pod>(means: &[f32], logs: &[f32], out: Global<T>, [group, parts]: [u32; 2]) {
    let (head, column, width) = (block_idx().x as u32, thread_idx().x, block_dim().x);
    let first = (head / group) as usize * (parts * group) as usize + (head % group) as usize;
    let rows = || (0..parts as usize).map(|part| first + part * group as usize);
    let peak = rows().map(|row| logs[row]).fold(f32::MIN, f32::max);
    let (mut sum, mut total) = (0.0, 0.0);
    for row in rows() {
        let weight = fast::exp2(logs[row] - peak);
        (sum, total) = (sum + weight * means[row * width + column], total + weight);
    }
    out.set(head as usize * width + column, T::from_f32(if total == 0.0 { 0.0 } else { sum / total }));
}
