//! Random numbers that depend only on a seed and a place, and so are the same on every device.
//!
//! Nothing here may use an estimate of the hardware. Each step is exact or correctly rounded, and as a part of the math
//! library it is never fused with another.

use core::ops::{Bound, RangeBounds};

use super::real::{Real, constant};
use super::{Float, log, trig};
use crate::backend;

/// The counter-based generator Philox4x32-10. It gives the same bits on every device, and also works outside a kernel.
///
/// It has no state in memory, so a thread makes its own from a seed and a stream, such as the index of its element.
/// It is not for cryptography.
///
/// ```
/// # use warpsmith_device::prelude::*;
/// let mut random = Philox::new(2024, 7);
/// let (die, noise): (u32, f32) = (random.range(1..=6), random.normal());
/// # assert!((1..=6).contains(&die) && noise.abs() < 7.0);
/// ```
#[derive(Clone, Debug)]
pub struct Philox {
    seed: u64,
    stream: u64,
    /// The number of the next block of four words.
    block: u64,
    /// The first `left` are the unused words of the last block. They move to the front, so that no index is needed.
    words: [u32; 4],
    left: u32,
}

// Every method is inlined, because a call would move the generator from registers to the stack.
impl Philox {
    /// The generator at the start of one stream. Each seed has 2⁶⁴ streams, which do not overlap.
    #[inline(always)]
    pub const fn new(seed: u64, stream: u64) -> Self {
        Self { seed, stream, block: 0, words: [0; 4], left: 0 }
    }

    /// The same stream from its word number `4 * block` on. This costs nothing, however far that is.
    #[inline(always)]
    #[must_use]
    pub const fn at_block(self, block: u64) -> Self {
        Self { block, left: 0, ..self }
    }

    /// The next word.
    #[inline(always)]
    pub fn next_u32(&mut self) -> u32 {
        if self.left == 0 {
            (self.words, self.left) = (encipher(self.seed, self.block, self.stream), 4);
            self.block = self.block.wrapping_add(1);
        }
        let [word, a, b, c] = self.words;
        (self.words, self.left) = ([a, b, c, 0], self.left - 1);
        word
    }

    /// The next two words, of which the first is the low half.
    #[inline(always)]
    pub fn next_u64(&mut self) -> u64 {
        let low = self.next_u32();
        u64::from(self.next_u32()) << 32 | u64::from(low)
    }

    /// A number from 0 up to but not including 1, where every multiple of `EPSILON / 2` is equally likely.
    ///
    /// An `f64` takes two words, and the other types one.
    #[inline(always)]
    pub fn uniform<T: Float>(&mut self) -> T {
        if size_of::<T>() == 8 {
            return T::from_f64((self.next_u64() >> 11) as f64 * (f64::EPSILON / 2.0));
        }
        let step = T::EPSILON.to_f32() / 2.0;
        T::from_f32((self.next_u32() >> (32 + step.exponent())) as f32 * step)
    }

    /// A number from the normal distribution with mean 0 and variance 1. It is the first of a [`normal_pair`](Self::normal_pair).
    #[inline(always)]
    pub fn normal<T: Float>(&mut self) -> T {
        self.normal_pair()[0]
    }

    /// Two independent normal numbers for the price of one, by the method of Box and Muller.
    ///
    /// A pair of `f64` takes four words, and their magnitudes reach 9.49. The other types take two words, and reach 6.76.
    #[inline(always)]
    pub fn normal_pair<T: Float>(&mut self) -> [T; 2] {
        if size_of::<T>() == 8 {
            let integer = self.next_u64() as f64;
            box_muller(integer, 64, self.uniform::<f64>()).map(T::from_f64)
        } else {
            let integer = self.next_u32() as f32;
            box_muller(integer, 32, self.uniform::<f32>()).map(T::from_f32)
        }
    }

    /// An integer in `range`, where each is exactly as likely as any other.
    ///
    /// A try takes one word, or two if the range has more than 2³² values. It fails, and is made again, with a chance that
    /// is below the number of values over 2³², or over 2⁶⁴.
    ///
    /// # Panics
    ///
    /// If the range is empty.
    #[inline(always)]
    #[track_caller]
    pub fn range<T: RandomInteger>(&mut self, range: impl RangeBounds<T>) -> T {
        let first = match range.start_bound() {
            Bound::Included(first) => Some(first.rank()),
            Bound::Excluded(before) => before.rank().checked_add(1),
            Bound::Unbounded => Some(0),
        };
        let last = match range.end_bound() {
            Bound::Included(last) => Some(last.rank()),
            Bound::Excluded(end) => end.rank().checked_sub(1),
            Bound::Unbounded => Some(T::LAST_RANK),
        };
        match first.zip(last) {
            Some((first, last)) if first <= last => T::with_rank(first + self.up_to(last - first)),
            _ => backend::fail("a random integer cannot come from an empty range", [0; 3]),
        }
    }

    /// Lemire's method: the high half of a word times the count, unless the low half marks it as one of a surplus.
    #[inline(always)]
    fn up_to(&mut self, last: u64) -> u64 {
        macro_rules! draw {
            ($next:ident: $word:ty, $wide:ty) => {{
                let Some(count) = (last as $word).checked_add(1) else { return self.$next().into() };
                loop {
                    let product = <$wide>::from(self.$next()) * <$wide>::from(count);
                    let low = product as $word;
                    if low >= count || low >= count.wrapping_neg() % count {
                        return (product >> <$word>::BITS) as u64;
                    }
                }
            }};
        }
        if last <= u32::MAX.into() { draw!(next_u32: u32, u64) } else { draw!(next_u64: u64, u128) }
    }
}

/// The four words for one counter, whose low half is `block` and whose high half is `stream`.
#[inline]
fn encipher(key: u64, block: u64, stream: u64) -> [u32; 4] {
    let halves = |value: u64| [value as u32, (value >> 32) as u32];
    let ([mut a, mut b], [mut c, mut d], mut key) = (halves(block), halves(stream), halves(key));
    for _ in 0..10 {
        let [low_a, high_a] = halves(u64::from(a) * 0xd251_1f53);
        let [low_c, high_c] = halves(u64::from(c) * 0xcd9e_8d57);
        [a, b, c, d] = [high_c ^ b ^ key[0], low_c, high_a ^ d ^ key[1], low_a];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    [a, b, c, d]
}

/// The point whose distance comes from a random `integer` of so many `bits`, and whose angle is `turns`.
#[inline(always)]
fn box_muller<T: Real>(integer: T, bits: i32, turns: T) -> [T; 2] {
    // The middle of the integer's interval is never 0.
    let share = (integer + constant(0.5)) * T::power_of_two(-bits);
    let radius = (log::reproducible_ln(share) * constant(-2.0)).sqrt();
    let (sin, cos) = trig::sin_cos_pi(turns + turns);
    [radius * cos, radius * sin]
}

/// A type that [`Philox::range`] can give: any integer of up to 64 bits.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait RandomInteger: Ranked {}

/// Numbers the values of a type in order, from 0.
trait Ranked: Copy {
    const LAST_RANK: u64;

    fn rank(self) -> u64;
    fn with_rank(rank: u64) -> Self;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl RandomInteger for $type {}

        impl Ranked for $type {
            const LAST_RANK: u64 = <$type>::MAX.abs_diff(<$type>::MIN) as u64;

            #[inline(always)]
            fn rank(self) -> u64 {
                self.abs_diff(Self::MIN) as u64
            }

            #[inline(always)]
            fn with_rank(rank: u64) -> Self {
                Self::MIN.wrapping_add(rank as Self)
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);
