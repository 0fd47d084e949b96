//! Arithmetic that drivers have been seen to get wrong, or are not bound to get right. The device and the host both run it.

#[cfg(warpsmith_gpu)]
use warpsmith::device::prelude::*;

/// The threads of a block.
pub const THREADS: u32 = 64;
pub const BLOCKS: u32 = 4;
/// The words that each thread leaves.
pub const WORDS: usize = 12;

/// Bits that look random.
pub fn mix(number: u32) -> u32 {
    let product = number.wrapping_add(1).wrapping_mul(0x9e37_79b9);
    (product ^ product >> 15).wrapping_mul(0x85eb_ca6b)
}

pub fn integers(thread: u32) -> [u32; WORDS] {
    let [a, b] = [mix(thread), mix(!thread)].map(|own| own >> (own % 32));
    let wide = (u64::from(a) << 32 | u64::from(b)) >> (thread % 64);
    let product = u128::from(wide) * u128::from(!wide);
    let bytes: [u8; 16] = core::array::from_fn(|at| (a >> at) as u8);
    [
        a.leading_zeros(),
        wide.leading_zeros() + (wide.trailing_zeros() << 8),
        wide.count_ones(),
        a.cmp(&b) as i32 as u32,
        (a as i8).cmp(&(b as i8)) as i32 as u32,
        (a.wrapping_neg() as i32 % ((b % 1000) as i32 + 1)) as u32,
        (wide / (u64::from(b) + 1)) as u32,
        (product >> (thread % 97)) as u32,
        a.rotate_left(b) ^ b.reverse_bits() ^ a.swap_bytes(),
        (a as i16).saturating_sub(b as i16) as u32,
        ((!wide as i64) >> (b % 64)) as u32,
        bytes[b as usize % 16].into(),
    ]
}

pub fn floats(thread: u32) -> [u32; WORDS] {
    // No result is subnormal, except the quotient that takes the compiler's own way in integers.
    let [x, y] = [mix(thread), mix(!thread)].map(|own| f32::from_bits(own & 0x87ff_ffff | 0x3c00_0000));
    let nan = f32::from_bits(0x7fc0_0000 | thread);
    [
        (x / y).to_bits(),
        (f32::from_bits(mix(thread) >> 8) / y.abs().max(0.5)).to_bits(),
        x.abs().sqrt().to_bits(),
        x.mul_add(y, -(x * y)).to_bits(),
        (x * y + x).to_bits(),
        (mix(thread) as f32 as u32) ^ ((u64::from(mix(thread)) << 20 | 1) as f32).to_bits(),
        x as i8 as u32 ^ (y * 1e8) as u32,
        x.floor().to_bits() ^ y.round_ties_even().to_bits() >> 1,
        x.max(nan).to_bits(),
        u32::from(nan < x) + 2 * u32::from(nan != y) + 4 * nan as u32,
        (x * 0.0).to_bits(),
        (x * 1e38 * 1e38).to_bits(),
    ]
}
