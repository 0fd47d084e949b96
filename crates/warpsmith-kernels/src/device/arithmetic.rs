//! The operators of the ready-made sums and extremes.

use warpsmith::device::prelude::*;

/// The types that those kernels have instances for. An `i32` is added and compared by way of `u32`.
pub trait Arithmetic: Pod {
    const ZERO: Self;
    const GREATEST: Self;

    /// Integers wrap.
    fn plus(self, other: Self) -> Self;
    /// A NaN loses to any number.
    fn smaller(self, other: Self) -> Self;
    /// Inverts the bits that `mask` has, by which one kernel finds both extremes. For example, the greatest `f32` is the
    /// least after a flip of the sign bit.
    fn flipped(self, mask: u32) -> Self;
}

impl Arithmetic for u32 {
    const ZERO: Self = 0;
    const GREATEST: Self = Self::MAX;

    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    fn smaller(self, other: Self) -> Self {
        self.min(other)
    }

    fn flipped(self, mask: u32) -> Self {
        self ^ mask
    }
}

impl Arithmetic for f32 {
    const ZERO: Self = 0.0;
    const GREATEST: Self = Self::INFINITY;

    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn smaller(self, other: Self) -> Self {
        self.min(other)
    }

    fn flipped(self, mask: u32) -> Self {
        Self::from_bits(self.to_bits() ^ mask)
    }
}
