//! The kernel for products of quantised weights and many rows. The weights are the left factor, which can come from registers.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{EachTile, HalfFactor, Left, Right};

use super::job::Job;

/// The smallest group.
const RUN: usize = 32;

/// `words` holds the weights' integers, and `scales` has a row of `groups` for each of their rows. A step is 32 words deep.
#[kernel(tiles, for T in [f16, bf16], for (BITS, DEPTH) in [(8, 128), (4, 256)])]
pub fn swapped<T: HalfFactor + Float, const BITS: usize, const DEPTH: usize>(
    mut words: Left<u32, 128, 32>,
    mut input: Right<T, 64, DEPTH>,
    c: EachTile<f32, 128, 64>,
    scales: &[T],
    [groups, group_bits]: [u32; 2],
    job: Job<f32>,
) {
    let Some(last) = scales.len().checked_sub(1) else { return };
    job.run::<_, _, DEPTH, true>(c, |sums, [.., top, left], _, depth| {
        let weights = words.load([top, depth * BITS / 32]).decode::<DEPTH>(|[i, j], row| {
            // Beyond the row's end the input is zero, and the scale must be one of this row in case another's is infinite.
            let group = ((depth + j / RUN * RUN) as u32 >> (group_bits % 32)).min(groups - 1);
            let scale = scales[((top + i) * groups as usize + group as usize).min(last)];
            integer::<BITS>(row.get(j * BITS / 32) >> (j * BITS % 32)) * scale.to_f32()
        });
        sums.add_product(weights.round::<T>(), input.load([left, depth]).transposed());
    });
}

/// The integer in the lowest bits of `word`. In the fraction of 2²³ it needs no conversion, which is slow.
#[inline(always)]
fn integer<const BITS: usize>(word: u32) -> f32 {
    let (raised, half) = (if BITS == 8 { (word & 0xff) ^ 0x80 } else { word & 0xf }, (1 << (BITS - 1)) as f32);
    f32::from_bits(0x4b00_0000 | raised) - (8_388_608.0 + half)
}
