//! The values that words of quantised weights hold.

use core::array::from_fn;

/// The `2 * PAIRS` values in a word, which are bytes for 2 pairs and nibbles for 4.
#[inline(always)]
pub fn float_values<const PAIRS: usize>(word: u32) -> [[f32; 2]; PAIRS] {
    let bits = 16 / PAIRS;
    // Flipping a nibble's highest bit takes 8 from it, in two's complement.
    let signed = if bits == 4 { word ^ 0x8888_8888 } else { word };
    let value = |index: usize| ((signed << (32 - bits * (index + 1))).cast_signed() >> (32 - bits)) as f32;
    from_fn(|pair| [value(2 * pair), value(2 * pair + 1)])
}

/// For each word of nibbles, one word of its even values and one of its odd values. Each is an `i8` of 16 times the value.
#[inline(always)]
pub fn integer_values(words: [u32; 4]) -> [u32; 8] {
    from_fn(|index| ((words[index / 2] << (4 - index % 2 * 4)) ^ 0x8080_8080) & 0xf0f0_f0f0)
}
