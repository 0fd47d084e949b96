//! A run of a row as 16-bit integers, by which one instruction multiplies four quantised weights.
//!
//! Turning each weight into a float would take longer than loading it. So the run is rounded instead, once for all rows
//! of the matrix. That moves no value by more than about 2⁻¹⁵ of the run's largest, and the sums of integers are exact.

use core::array::from_fn;

use warpsmith::device::prelude::*;

/// The integer that stands for the bound on a run's magnitudes.
const LARGEST: f32 = 32767.0;
/// Adding this to a small float rounds it to an integer, and leaves that in the lowest bits.
const ROUNDER: f32 = 12_582_912.0;
/// The least magnitude for which `LARGEST` over it is safely finite.
const TINY: f32 = 1e-30;

/// `4 * WORDS` integers, each split into its two bytes.
pub struct FixedPoint<const WORDS: usize> {
    low: [u32; WORDS],
    high: [u32; WORDS],
    /// What a product of 1 stands for.
    unit: f32,
}

impl FixedPoint<4> {
    /// For weights of 8 bits.
    #[inline(always)]
    pub fn in_order(values: [[f32; 2]; 8]) -> Self {
        Self::new(from_fn(|word| from_fn(|byte| values[2 * word + byte / 2][byte % 2])), 1.0)
    }
}

impl FixedPoint<8> {
    /// For what [`integer_values`](super::decode::integer_values) makes of weights of 4 bits.
    #[inline(always)]
    pub fn even_then_odd(values: [[f32; 2]; 16]) -> Self {
        Self::new(from_fn(|word| from_fn(|byte| values[word / 2 * 4 + byte][word % 2])), 1.0 / 16.0)
    }
}

impl<const WORDS: usize> FixedPoint<WORDS> {
    #[inline(always)]
    fn new(values: [[f32; 4]; WORDS], factor: f32) -> Self {
        // A pair's sum of magnitudes takes fewer instructions than its larger one, and is at most twice that. As integers,
        // infinity and NaN are the largest, and so they reach every result through `unit`.
        let mut largest = TINY.to_bits();
        for word in unrolled(0..WORDS) {
            let [a, b, c, d] = values[word].map(f32::abs);
            largest = largest.max((a + b).to_bits()).max((c + d).to_bits());
        }
        let largest = f32::from_bits(largest);
        let scale = fast::recip(largest * (1.0 / LARGEST));
        let halves = values.map(|four| {
            let [a, b, c, d] = four.map(|value| value.mul_add(scale, ROUNDER).to_bits());
            [a & 0xffff | c << 16, b & 0xffff | d << 16]
        });
        Self {
            low: halves.map(|[even, odd]| even & 0x00ff_00ff | odd << 8 & 0xff00_ff00),
            high: halves.map(|[even, odd]| even >> 8 & 0x00ff_00ff | odd & 0xff00_ff00),
            unit: largest * (factor / LARGEST),
        }
    }

    /// The product with as many `i8`, of which each word holds four.
    #[inline(always)]
    pub fn dot(&self, weights: [u32; WORDS]) -> f32 {
        let signed = |word: u32| word.to_le_bytes().map(u8::cast_signed);
        let high = (0..WORDS).fold(0, |sum, i| packed_dot(signed(weights[i]), signed(self.high[i]), sum));
        let all = (0..WORDS)
            .fold(high << 8, |sum, i| packed_dot(signed(weights[i]), self.low[i].to_le_bytes(), sum));
        all as f32 * self.unit
    }
}
