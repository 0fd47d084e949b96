//! The softmax of rows whose scores come one tile at a time, and the loop that weights the values by it.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{Column, HalfFactor, LeftTile, Right, RightTile, Sums, product};

/// A row's reference point moves only when a score passes it by this much, since moving it means rescaling the sums.
/// A weight is then 256 at most, which both 16-bit floats hold.
const SLACK: f32 = 8.0;

/// What is known of each row so far. A weight is 2 to the power of its scaled score minus `peak`.
#[derive(Clone, Copy)]
pub struct Softmax<const ROWS: usize> {
    /// It is positive, and includes log2(e).
    scale: f32,
    pub peak: Column<ROWS>,
    pub total: Column<ROWS>,
}

impl<const ROWS: usize> Softmax<ROWS> {
    /// The weights of these scores, and the factor for all earlier ones.
    #[inline(always)]
    fn weigh<const KEYS: usize>(&mut self, scores: Sums<ROWS, KEYS>) -> (Sums<ROWS, KEYS>, Column<ROWS>) {
        let (scale, most) = (self.scale, scores.row_max() * self.scale);
        let peak = self.peak.zip_map(most, |peak, most| if most > peak + SLACK { most } else { peak });
        let weights = scores.map_with(peak, |score, peak| fast::exp2(score * scale - peak));
        let shrink = (self.peak - peak).map(fast::exp2);
        (self.peak, self.total) = (peak, self.total * shrink + weights.row_sum());
        (weights, shrink)
    }
}

/// Where a kernel finds its keys and values, and which keys each query sees.
pub trait Keys<T, const KEYS: usize, const WIDTH: usize, const STRIP: usize> {
    /// The tile from the key `first` on, with zeros after the last key.
    fn load<'t>(
        &self,
        from: &'t mut Right<T, KEYS, WIDTH, STRIP>,
        first: u32,
    ) -> RightTile<'t, T, KEYS, WIDTH>;

    /// How many keys the query in this row of the tile sees. No row sees fewer than the one above it.
    fn seen_by(&self, row: u32) -> u32;
}

/// The attention of `queries` to the keys from 0 up to `end`. A row that sees no key gets zeros.
///
/// Each step's softmax runs while the tensor cores multiply the last step's weights by their values.
#[inline(always)]
pub fn attend<T: HalfFactor, const ROWS: usize, const KEYS: usize, const WIDTH: usize, const STRIP: usize>(
    queries: LeftTile<T, ROWS, WIDTH>,
    k: &mut Right<T, KEYS, WIDTH, STRIP>,
    v: &mut Right<T, KEYS, WIDTH, STRIP>,
    keys: &impl Keys<T, KEYS, WIDTH, STRIP>,
    end: u32,
    scale: f32,
) -> (Sums<ROWS, WIDTH>, Softmax<ROWS>) {
    let mut softmax = Softmax { scale, peak: Column::splat(f32::MIN), total: Column::splat(0.0) };
    let (mut sums, mut first) = (Sums::zeros(), 0);
    let scores = product(&queries, keys.load(k, 0).transposed());
    let mut weights = softmax.weigh(hide(scores, keys, 0)).0.round::<T>();
    while first + (KEYS as u32) < end {
        let scores = product(&queries, keys.load(k, first + KEYS as u32).transposed());
        let values = keys.load(v, first);
        first += KEYS as u32;
        let (next, shrink) = sums.add_product_while(
            weights,
            values,
            #[inline(always)]
            || softmax.weigh(hide(scores, keys, first)),
        );
        sums *= shrink;
        weights = next.round();
    }
    sums.add_product(weights, keys.load(v, first));
    (sums * softmax.total.map(|total| if total == 0.0 { 0.0 } else { 1.0 / total }), softmax)
}

/// Takes away the scores of the keys that a row does not see. They start at the key `first`.
#[inline(always)]
fn hide<T, const ROWS: usize, const KEYS: usize, const WIDTH: usize, const STRIP: usize>(
    scores: Sums<ROWS, KEYS>,
    keys: &impl Keys<T, KEYS, WIDTH, STRIP>,
    first: u32,
) -> Sums<ROWS, KEYS> {
    if keys.seen_by(0) >= first + KEYS as u32 {
        return scores;
    }
    scores.map(
        |[i, j], score| if first + (j as u32) < keys.seen_by(i as u32) { score } else { f32::NEG_INFINITY },
    )
}
