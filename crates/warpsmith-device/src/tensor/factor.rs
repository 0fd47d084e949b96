//! The types that tensor cores multiply, and those in which they sum.

use crate::wgmma::Format;
use crate::{F8E4M3, F8E5M2, Pod, bf16, f16};

/// A type that an [`Accumulator`](super::Accumulator) multiplies: `f16`, `bf16`, [`F8E4M3`], [`F8E5M2`], `i8` or `u8`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Factor: Pod + Sealed {
    /// The type of the sums: `f32` for floats, and `i32` for integers.
    type Sum: Sum;
}

/// A left factor that goes with a right factor of type `B`.
///
/// That is `B` itself, or the other 8-bit float if `B` is one.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Multiplies<B>: Factor + Pairs<B> {}

/// A type in which an [`Accumulator`](super::Accumulator) sums: `f32` or `i32`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Sum: Pod + SealedSum {}

pub(crate) trait Sealed {
    const FORMAT: Format;
    fn bits(self) -> u32;
}

pub(crate) trait Pairs<B> {}

pub(crate) trait SealedSum {
    const NOTHING: Self;
    const IS_INTEGER: bool;
}

macro_rules! factors {
    ($($type:ty: $format:ident in $sum:ty, $bits:path;)*) => {$(
        impl Factor for $type {
            type Sum = $sum;
        }

        impl Sealed for $type {
            const FORMAT: Format = Format::$format;

            #[inline(always)]
            fn bits(self) -> u32 {
                $bits(self).into()
            }
        }
    )*};
}

factors! {
    f16: F16 in f32, f16::to_bits;
    bf16: Bf16 in f32, bf16::to_bits;
    F8E4M3: E4M3 in f32, F8E4M3::to_bits;
    F8E5M2: E5M2 in f32, F8E5M2::to_bits;
    i8: I8 in i32, i8::cast_unsigned;
    u8: U8 in i32, core::convert::identity;
}

impl<A: Factor + Pairs<B>, B> Multiplies<B> for A {}
impl<T: Factor> Pairs<T> for T {}
impl Pairs<F8E5M2> for F8E4M3 {}
impl Pairs<F8E4M3> for F8E5M2 {}

impl Sum for f32 {}
impl Sum for i32 {}

impl SealedSum for f32 {
    const NOTHING: Self = 0.0;
    const IS_INTEGER: bool = false;
}

impl SealedSum for i32 {
    const NOTHING: Self = 0;
    const IS_INTEGER: bool = true;
}
