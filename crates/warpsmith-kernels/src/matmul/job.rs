//! What all the kernels of [`matmul`](super::matmul) do with each tile of the result.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{Column, EachTile, Stored, Sums};

/// All of a product but its three tensors.
#[derive(Parameter)]
pub struct Job<'a, O: Pod> {
    pub bias: Option<&'a [O]>,
    /// The row of the result at which each group ends.
    pub ends: Option<&'a [u32]>,
    pub alpha: f32,
    pub beta: f32,
    /// The depth that each batch of the result sums. It is a multiple of every kernel's step, or else all of `k`.
    pub share: u32,
    /// How much deeper each batch starts than the one before. It is 0 unless the batches are the parts of a split.
    pub stride: u32,
}

impl<O: Stored + Float> Job<'_, O> {
    /// `add(sums, corner, of_b, depth)` adds one step of `DEPTH`. With `IS_SWAPPED` the result is the transpose of the user's.
    #[inline(always)]
    pub fn run<const ROWS: usize, const COLUMNS: usize, const DEPTH: usize, const IS_SWAPPED: bool>(
        self,
        c: EachTile<O, ROWS, COLUMNS>,
        mut add: impl FnMut(&mut Sums<ROWS, COLUMNS>, [usize; 4], usize, usize),
    ) {
        let Self { bias, ends, alpha, beta, share, stride } = self;
        for mut rest in c {
            let corner @ [batch, matrix, top, left] = rest.corner();
            let mut group = ends.map_or(matrix, |ends| ends.partition_point(|end| *end as usize <= top));
            while !rest.rows().is_empty() {
                let Some(end) = ends.map_or(Some(usize::MAX), |ends| Some(*ends.get(group)? as usize)) else {
                    break;
                };
                let c = rest.take_rows_above(end);
                let (of_b, mut sums) = (group, c.zeros());
                group += 1;
                if c.rows().is_empty() {
                    continue;
                }
                // With no depth, one step loads zeros. The first step then always replaces the sums, which saves clearing them.
                for step in 0..share.div_ceil(DEPTH as u32).max(1) {
                    add(&mut sums, corner, of_b, (batch as u32 * stride + step * DEPTH as u32) as usize);
                }
                if alpha != 1.0 || bias.is_some() {
                    let bias = bias
                        .and_then(|all| all.get(if IS_SWAPPED { top } else { left }..))
                        .unwrap_or_default();
                    let (own, add) =
                        (|at| bias.get(at).map_or(0.0, |own: &O| own.to_f32()), |sum, own| alpha * sum + own);
                    sums = if IS_SWAPPED {
                        sums.map_with(Column::from_fn(own), add)
                    } else {
                        sums.map_by_column(own, add)
                    };
                }
                if beta != 0.0 {
                    sums = c.combine(sums, |new, old| new + beta * old);
                }
                c.store(sums);
            }
        }
    }
}
