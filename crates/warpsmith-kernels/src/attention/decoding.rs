//! Attention of one new token for each sequence to a cache in pages.

use warpsmith::{Launch, Queue, Result, Slice, Tensor, TensorMut};

use super::paged::{KEYS, STRIP};
use super::{AttentionElement, Means, check_heads};
use crate::arguments::{check_len, refuse};

const NAME: &str = "decode_attention";
/// What starting and ending a part costs a team, in steps.
const STEPS_AROUND_A_PART: usize = 2;
/// The same for joining the parts.
const STEPS_TO_JOIN: usize = 2;
const MOST_PARTS: usize = 64;

/// The keys and the values of many sequences, in pages.
pub struct PagedCache<'a, T> {
    /// `[pages, heads, tokens, width]`, with any strides. A page has 16 tokens or a higher power of two.
    pub keys: Tensor<'a, T>,
    /// It has the same shape.
    pub values: Tensor<'a, T>,
    /// A row-major matrix with the pages of each sequence. Entries after a sequence's last page are not read.
    pub table: &'a Slice<u32>,
    /// The number of tokens of each sequence. Whatever its last page holds after them is ignored.
    pub lengths: &'a Slice<u32>,
}

/// Like [`attention`](super::attention) for one query of each sequence and head, which sees all that sequence's keys.
///
/// `q` and `out` are row-major, of `[sequences, heads, width]`. `scale` is as [there](super::AttentionOptions::scale). The launch
/// depends on the width of the table but not on the lengths, so a graph serves while sequences grow. It is fastest if the table
/// is not much wider than the longest sequence needs.
///
/// # Errors
///
/// If the shapes do not fit together. A length beyond the table, or a page beyond the cache, makes the kernel panic.
pub fn decode_attention<T: AttentionElement>(
    on: &impl Queue,
    q: &Slice<T>,
    cache: &PagedCache<T>,
    out: &mut Slice<T>,
    scale: Option<f32>,
) -> Result<()> {
    let (shape @ [_, key_heads, page_len, width], sequences) = (cache.keys.shape(), cache.lengths.len());
    check_len(NAME, "out", out.len(), q.len())?;
    if sequences == 0 {
        return check_len(NAME, "q", q.len(), 0);
    }
    let (heads, table_width) = (q.len() / sequences / width.max(1), cache.table.len() / sequences);
    let (group, scale) = check_heads(NAME, [heads, key_heads, width], scale)?;
    let why = if shape != cache.values.shape() {
        format!(
            "the keys are {shape:?} and the values {:?}, but they must have the same shape",
            cache.values.shape()
        )
    } else if page_len < STRIP || !page_len.is_power_of_two() {
        format!("a page has {page_len} tokens, but must have {STRIP} or a higher power of two")
    } else if q.len() != sequences * heads * width || heads == 0 {
        format!(
            "`q` has {} elements, which are not whole heads of {width} for {sequences} sequences",
            q.len()
        )
    } else if cache.table.len() != sequences * table_width {
        format!(
            "the table has {} entries, which are not equal rows for {sequences} sequences",
            cache.table.len()
        )
    } else if table_width.saturating_mul(page_len) >= 1 << 31 {
        format!(
            "a row of the table has {table_width} pages of {page_len} tokens, and the limit is 2^31 - 1 tokens"
        )
    } else {
        let teams = on.backend().device().multiprocessors;
        let parts = parts_for(sequences * key_heads, (table_width * page_len).div_ceil(KEYS), teams);
        return run(on, q, cache, out, [table_width, parts, group as usize], scale);
    };
    Err(refuse(NAME, why))
}

/// The number of parts of each of `rows` sequences and heads, with which the busiest of the teams is done first.
fn parts_for(rows: usize, steps: usize, teams: usize) -> usize {
    let time = |parts: &usize| {
        (rows * parts).div_ceil(teams) * (steps.div_ceil(*parts) + STEPS_AROUND_A_PART)
            + if *parts > 1 { STEPS_TO_JOIN } else { 0 }
    };
    (1..=MOST_PARTS).min_by_key(time).unwrap_or(1)
}

pub(super) fn run<T: AttentionElement>(
    on: &impl Queue,
    q: &Slice<T>,
    cache: &PagedCache<T>,
    out: &mut Slice<T>,
    [table_width, parts, group]: [usize; 3],
    scale: f32,
) -> Result<()> {
    let ([_, key_heads, _, width], sequences) = (cache.keys.shape(), cache.lengths.len());
    let (shape, rows) = (|columns| [sequences, key_heads * parts, group, columns], q.len() / width * parts);
    let inputs = [Tensor::new(q, [sequences, key_heads, group, width])?, cache.keys, cache.values];
    let (paging, mut logs) =
        ((cache.table, cache.lengths, [table_width as u32, parts as u32], scale), on.allocate(rows)?);
    if parts == 1 {
        let means = Means::Whole(TensorMut::new(out, shape(width))?);
        return T::attend_to_parts(on, inputs, means, TensorMut::new(&mut logs, shape(1))?, paging);
    }
    let mut means = on.allocate(rows * width)?;
    let in_parts = Means::Parts(TensorMut::new(&mut means, shape(width))?);
    T::attend_to_parts(on, inputs, in_parts, TensorMut::new(&mut logs, shape(1))?, paging)?;
    let launch = Launch::blocks(q.len() / width).threads(width);
    T::join_parts(on, launch, [&means, &logs], out, [group as u32, parts as u32])
}
