//! The keys of sorts, and their encoding as unsigned integers of the same order.

use core::ops::BitXor;

use warpsmith::device::prelude::*;

/// The types that the sorts take as keys: every integer and every float.
///
/// Floats have the order of [`f32::total_cmp`]. NaNs with the sign bit come first, -0.0 comes before 0.0, and the other
/// NaNs come last. A sort changes no key's bits.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Key: Pod + Sealed {}

pub(crate) trait Sealed: Copy {
    /// The unsigned integer of the same size.
    type Bits: Bits;
    const FORMAT: Format;

    fn bits(self) -> Self::Bits;

    /// An unsigned integer whose order is that of the keys.
    #[inline(always)]
    fn encoded(self) -> Self::Bits {
        self.bits().flipped(Self::FORMAT.encoding())
    }
}

/// What the bits of a key mean.
#[derive(Clone, Copy)]
pub enum Format {
    Unsigned,
    Signed,
    Float,
}

impl Format {
    /// The masks with which [`Bits::flipped`] turns a key into an unsigned integer of the same order.
    ///
    /// Flipping the top bit puts negative numbers first. A negative float has all its bits flipped, because a greater
    /// magnitude makes it smaller.
    #[inline(always)]
    pub fn encoding<B: Bits>(self) -> [B; 2] {
        match self {
            Self::Unsigned => [B::ZERO; 2],
            Self::Signed => [B::TOP; 2],
            Self::Float => [B::TOP, B::ALL],
        }
    }

    /// The masks that undo the encoding. They change places, because the top bit has changed.
    pub fn decoding<B: Bits>(self) -> [B; 2] {
        let [if_clear, if_set] = self.encoding();
        [if_set, if_clear]
    }
}

/// An unsigned integer.
pub trait Bits: Pod + PartialOrd + BitXor<Output = Self> {
    const ZERO: Self;
    const TOP: Self;
    const ALL: Self;

    /// The lowest 32 of the bits from `shift` on.
    fn word_at(self, shift: u32) -> u32;
    fn rotated_right(self, shift: u32) -> Self;

    /// Inverts the bits of the first mask if the top bit is clear, and otherwise those of the second.
    #[inline(always)]
    fn flipped(self, [if_clear, if_set]: [Self; 2]) -> Self {
        self ^ if self < Self::TOP { if_clear } else { if_set }
    }
}

macro_rules! bits {
    ($($type:ty),*) => {$(
        impl Bits for $type {
            const ZERO: Self = 0;
            const TOP: Self = 1 << (Self::BITS - 1);
            const ALL: Self = Self::MAX;

            #[inline(always)]
            fn word_at(self, shift: u32) -> u32 {
                self.wrapping_shr(shift) as u32
            }

            #[inline(always)]
            fn rotated_right(self, shift: u32) -> Self {
                self.rotate_right(shift)
            }
        }
    )*};
}
bits!(u8, u16, u32, u64, u128);

macro_rules! keys {
    ($format:ident, |$key:ident| $bits:expr, $($type:ty: $unsigned:ty),*) => {$(
        impl Key for $type {}

        impl Sealed for $type {
            type Bits = $unsigned;
            const FORMAT: Format = Format::$format;

            #[inline(always)]
            fn bits(self) -> $unsigned {
                let $key = self;
                $bits
            }
        }
    )*};
}
keys!(Unsigned, |key| key as _, u8: u8, u16: u16, u32: u32, u64: u64, u128: u128, usize: u64);
keys!(Signed, |key| key as _, i8: u8, i16: u16, i32: u32, i64: u64, i128: u128, isize: u64);
keys!(Float, |key| key.to_bits(), F8E4M3: u8, F8E5M2: u8, f16: u16, bf16: u16, f32: u32, f64: u64);
