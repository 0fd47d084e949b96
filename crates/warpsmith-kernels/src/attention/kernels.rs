//! Attention of many queries. A team takes a tile of one head's queries, and goes through the keys of their sequence.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{EachTile, HalfFactor, Left, Right, RightTile};

use super::softmax::{Keys, attend};

const KEYS: usize = 128;

/// The keys of one sequence and head, for one tile of queries.
struct Sequence {
    /// The batch, the head and the row of its first key.
    start: [u32; 3],
    len: u32,
    /// The keys that the tile's first row sees, if it were not for the sequence's ends. Each row sees one more.
    diagonal: i32,
}

impl<T: Pod, const WIDTH: usize> Keys<T, KEYS, WIDTH, KEYS> for Sequence {
    #[inline(always)]
    fn load<'t>(&self, from: &'t mut Right<T, KEYS, WIDTH>, first: u32) -> RightTile<'t, T, KEYS, WIDTH> {
        let [batch, head, top] = self.start;
        from.load_rows(
            [batch as usize, head as usize, (top + first) as usize, 0],
            (self.len - first) as usize,
        )
    }

    #[inline(always)]
    fn seen_by(&self, row: u32) -> u32 {
        (self.diagonal + row as i32).min(self.len as i32).max(0) as u32
    }
}

/// With `query_ends` and `key_ends`, the rows are sequences that end there. `group` heads of queries share one of keys.
#[kernel(tiles, fma, for T in [f16, bf16], for (ROWS, WIDTH) in [(192, 64), (128, 128)])]
pub fn attention<T: HalfFactor, const ROWS: usize, const WIDTH: usize>(
    mut q: Left<T, ROWS, WIDTH>,
    mut k: Right<T, KEYS, WIDTH>,
    mut v: Right<T, KEYS, WIDTH>,
    out: EachTile<T, ROWS, WIDTH>,
    query_ends: Option<&[u32]>,
    key_ends: &[u32],
    group: u32,
    scale: f32,
    is_causal: bool,
) {
    let (all_queries, all_keys) = (out.shape()[2], k.shape()[2]);
    for mut rest in if is_causal { out.folded() } else { out.into_iter() } {
        let [batch, head, top, _] = rest.corner();
        while !rest.rows().is_empty() {
            let row = rest.rows().start;
            let (queries_end, keys) = match query_ends {
                None => (all_queries, 0..all_keys),
                Some(ends) => {
                    let number = ends.partition_point(|end| *end as usize <= row);
                    let Some((end, keys_end)) = ends.get(number).zip(key_ends.get(number)) else { break };
                    let start = key_ends.get(number.wrapping_sub(1)).map_or(0, |end| *end as usize);
                    (*end as usize, start..*keys_end as usize)
                }
            };
            assert!(
                row < queries_end && keys.start <= keys.end,
                "the ends of the sequences must not decrease"
            );
            assert!(queries_end <= all_queries && keys.end <= all_keys, "a sequence ends beyond its tensor");
            let out = rest.take_rows_above(queries_end);
            // The last query sees the last key.
            let hidden = if is_causal { queries_end - 1 - top } else { 0 };
            let sequence = Sequence {
                start: [batch as u32, head as u32 / group.max(1), keys.start as u32],
                len: keys.len() as u32,
                diagonal: keys.len() as i32 - hidden as i32,
            };
            let end = Keys::<T, KEYS, WIDTH, KEYS>::seen_by(&sequence, (out.rows().end - 1 - top) as u32);
            out.store(attend(q.load([batch, head, top, 0]), &mut k, &mut v, &sequence, end, scale).0);
        }
    }
}
