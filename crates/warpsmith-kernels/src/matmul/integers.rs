//! The kernel for products of quantised weights and many rows. The weights are the left factor, which can come from registers.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{EachTile, HalfFactor, Left, Right};

use super::job::Job;

/// The smallest group.
const RUN: usize = 32;

/// Each element of `pairs` holds the integers of two weights, and `scales` has a row of `groups` for each of their rows.
#[kernel(tiles, for T in [f16, bf16], for (P, PAIRS, DEPTH) in [(u16, 64, 128), (u8, 128, 256)])]
pub fn swapped<T: Weight, P: Pod + Into<u32>, const PAIRS: usize, const DEPTH: usize>(
    mut pairs: Left<P, 128, PAIRS>,
    mut input: Right<T, 64, DEPTH>,
    c: EachTile<f32, 128, 64>,
    scales: &[T],
    [groups, group_bits]: [u32; 2],
    job: Job<f32>,
) {
    let Some(last) = scales.len().checked_sub(1) else { return };
    job.run::<_, _, DEPTH, true>(c, |sums, [.., top, left], _, depth| {
        let weights = pairs.load([top, depth / 2]).decode::<T, DEPTH>(|[i, j], row| {
            // Beyond the row's end the input is zero, and the scale must be one of this row in case another's is infinite.
            let group = ((depth + j / RUN * RUN) as u32 >> (group_bits % 32)).min(groups - 1);
            let (pair, scale) =
                (row.get(j / 2).into(), scales[((top + i) * groups as usize + group as usize).min(last)]);
            if size_of::<P>() == 1 { T::of_nibbles(pair, scale) } else { T::of_bytes(pair, scale) }
        });
        sums.add_product(weights, input.load([left, depth]).transposed());
    });
}

/// A type that two integers become at once. Each is put in the fraction of a power of two, because a conversion is slow.
pub trait Weight: HalfFactor {
    fn of_nibbles(pair: u32, scale: Self) -> [Self; 2];
    fn of_bytes(pair: u32, scale: Self) -> [Self; 2];
}

macro_rules! weight {
    ($type:ty, $pair:ty, $power:literal) => {
        impl Weight for $type {
            #[inline(always)]
            fn of_nibbles(pair: u32, scale: Self) -> [Self; 2] {
                let raised = <$pair>::from_bits((pair * 0x1001) & 0x000f_000f | $power * 0x1_0001);
                ((raised - <$pair>::from_bits(($power + 8) * 0x1_0001)) * <$pair>::splat(scale)).to_array()
            }

            #[inline(always)]
            fn of_bytes(pair: u32, scale: Self) -> [Self; 2] {
                let integer = |byte: u32| f32::from_bits(byte ^ 0x4b00_0080) - (8_388_608.0 + 128.0);
                (<$pair>::from_f32([integer(pair & 0xff), integer(pair >> 8)]) * <$pair>::splat(scale))
                    .to_array()
            }
        }
    };
}

// These are the bits of 1024 and of 128, where each type's step is 1.
weight!(f16, f16x2, 0x6400);
weight!(bf16, bf16x2, 0x4300);
