//! What the algorithms need to know about `f32` and `f64`.

use super::{Float, hardware};

/// GPU registers have 32 bits, so a value is taken apart by words. Both words of an `f32` are the whole of it.
pub trait Real: Float {
    const IS_F32: bool;
    /// The bits of precision.
    const DIGITS: i32;
    /// The largest exponent.
    const BIAS: i32;
    /// Where the exponent starts in the high word.
    const EXPONENT_SHIFT: i32;

    fn high_word(self) -> i32;
    fn low_word(self) -> i32;
    fn with_high_word(self, word: i32) -> Self;
    fn from_i32(value: i32) -> Self;
    fn from_u64(value: u64) -> Self;
    /// `1 / self` within an ulp, for a normal argument and result.
    fn quick_recip(self) -> Self;

    /// The exponent as stored, less the bias, of a value with no sign bit.
    #[inline(always)]
    fn exponent(self) -> i32 {
        (self.high_word() >> Self::EXPONENT_SHIFT) - Self::BIAS
    }

    /// `|self| < limit`, where the low word of an `f64` limit is zero. It spares the slower `f64` unit.
    #[inline(always)]
    fn is_smaller_than(self, limit: Self) -> bool {
        // High words are ordered as `f32` too, and NaN stays NaN.
        f32::from_bits(self.high_word() as u32).abs() < f32::from_bits(limit.high_word() as u32)
    }

    /// `self * 2^k`, where both `self` and the result are normal.
    #[inline(always)]
    fn add_to_exponent(self, k: i32) -> Self {
        #[cfg(warpsmith_gpu)]
        if !Self::IS_F32 {
            return Self::from_f64(super::hardware::double::add_to_exponent(self.to_f64(), k));
        }
        self.with_high_word(self.high_word().wrapping_add(k << Self::EXPONENT_SHIFT))
    }

    /// `2^k`, which must be normal.
    #[inline(always)]
    fn power_of_two(k: i32) -> Self {
        Self::ONE.add_to_exponent(k)
    }

    /// `self * 2^k` with one rounding, for `self` near 1 and `|k|` up to nearly twice the largest exponent.
    #[inline(always)]
    fn scale(self, k: i32) -> Self {
        self * Self::power_of_two(k >> 1) * Self::power_of_two(k - (k >> 1))
    }

    /// `self * factor` to the nearest integer, in both forms. It must be below `2^(DIGITS - 2)`.
    #[inline(always)]
    fn times_to_integer(self, factor: Self) -> (Self, i32) {
        // At this magnitude an ulp is 1, so the sum's low bits are the integer.
        let shifter = constant::<Self>(1.5) * Self::power_of_two(Self::DIGITS - 1);
        let sum = self.mul_add(factor, shifter);
        (sum - shifter, sum.low_word().wrapping_sub(shifter.low_word()))
    }

    /// Negates `self` if the lowest bit of `bit` is set.
    #[inline(always)]
    fn negate_if_odd(self, bit: i32) -> Self {
        self.with_high_word(self.high_word() ^ (bit << 31))
    }

    /// A normal value `x` and an exponent `k` with `self = x * 2^k`. Zero stays zero.
    #[inline(always)]
    fn normalize(self) -> (Self, i32) {
        if self < Self::MIN_POSITIVE {
            (self * Self::power_of_two(Self::DIGITS), -Self::DIGITS)
        } else {
            (self, 0)
        }
    }
}

#[inline(always)]
pub fn constant<T: Real>(value: f64) -> T {
    T::from_f64(value)
}

/// A constant that depends on the precision.
#[inline(always)]
pub fn either<T: Real>(single: f32, double: f64) -> T {
    if T::IS_F32 { T::from_f32(single) } else { T::from_f64(double) }
}

impl Real for f32 {
    const IS_F32: bool = true;
    const DIGITS: i32 = 24;
    const BIAS: i32 = 127;
    const EXPONENT_SHIFT: i32 = 23;

    #[inline(always)]
    fn high_word(self) -> i32 {
        self.to_bits() as i32
    }

    #[inline(always)]
    fn low_word(self) -> i32 {
        self.to_bits() as i32
    }

    #[inline(always)]
    fn with_high_word(self, word: i32) -> Self {
        Self::from_bits(word as u32)
    }

    #[inline(always)]
    fn from_i32(value: i32) -> Self {
        value as Self
    }

    #[inline(always)]
    fn from_u64(value: u64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn quick_recip(self) -> Self {
        hardware::single::estimate_recip(self)
    }
}

impl Real for f64 {
    const IS_F32: bool = false;
    const DIGITS: i32 = 53;
    const BIAS: i32 = 1023;
    const EXPONENT_SHIFT: i32 = 20;

    #[inline(always)]
    fn high_word(self) -> i32 {
        (self.to_bits() >> 32) as i32
    }

    #[inline(always)]
    fn low_word(self) -> i32 {
        self.to_bits() as i32
    }

    #[inline(always)]
    fn with_high_word(self, word: i32) -> Self {
        Self::from_bits(u64::from(word as u32) << 32 | u64::from(self.to_bits() as u32))
    }

    #[inline(always)]
    fn from_i32(value: i32) -> Self {
        value.into()
    }

    #[inline(always)]
    fn from_u64(value: u64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn quick_recip(self) -> Self {
        // One step that triples the number of correct bits.
        let estimate = hardware::double::estimate_recip(self);
        let error = Float::mul_add(-self, estimate, 1.0);
        Float::mul_add(Float::mul_add(error, error, error), estimate, estimate)
    }
}
