//! The types that tiles hold.

use crate::wgmma::Format;
use crate::{F8E4M3, F8E5M2, Pod};

/// A type in which sums are stored: `f32`, `f16`, `bf16`, `F8E4M3` or `F8E5M2`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Stored: Pod + Converts {}

/// A type that tiles multiply: `f16`, `bf16`, `F8E4M3` or `F8E5M2`.
#[diagnostic::on_unimplemented(
    message = "tensor cores do not multiply `{Self}`",
    note = "use `f16`, `bf16`, `F8E4M3` or `F8E5M2`, or turn the tile into one with `decode`"
)]
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Factor: Stored + Multiplies {}

/// A [`Factor`] of 16 bits. Only these can be the left factor of a product straight from [`Sums`](super::Sums).
pub trait HalfFactor: Factor {}

#[cfg_attr(not(warpsmith_gpu), expect(dead_code, reason = "only a GPU works on pairs"))]
pub(crate) trait Converts: Sized {
    fn widen(self) -> f32;
    fn nearest(value: f32) -> Self;

    #[inline(always)]
    fn nearest_pair([first, second]: [f32; 2]) -> [Self; 2] {
        [Self::nearest(first), Self::nearest(second)]
    }
}

#[cfg_attr(not(warpsmith_gpu), expect(dead_code, reason = "only a GPU has instructions for them"))]
pub(crate) trait Multiplies {
    const FORMAT: Format;
}

impl Stored for f32 {}

impl Converts for f32 {
    #[inline(always)]
    fn widen(self) -> f32 {
        self
    }

    #[inline(always)]
    fn nearest(value: f32) -> f32 {
        value
    }
}

macro_rules! factor {
    ($type:ty, $format:ident, |$own:ident| $widen:expr, |$pair:ident| $nearest:expr) => {
        impl Stored for $type {}
        impl Factor for $type {}

        impl Multiplies for $type {
            const FORMAT: Format = Format::$format;
        }

        impl Converts for $type {
            #[inline(always)]
            fn widen(self) -> f32 {
                let $own = self;
                $widen
            }

            #[inline(always)]
            fn nearest(value: f32) -> Self {
                Self::from_f32(value)
            }

            #[inline(always)]
            fn nearest_pair($pair: [f32; 2]) -> [Self; 2] {
                $nearest
            }
        }
    };
}

factor!(F8E4M3, E4M3, |x| x.to_f32(), |pair| [Self::from_f32(pair[0]), Self::from_f32(pair[1])]);
factor!(F8E5M2, E5M2, |x| x.to_f32(), |pair| [Self::from_f32(pair[0]), Self::from_f32(pair[1])]);

#[cfg(any(warpsmith_gpu, feature = "half"))]
mod halves {
    use super::*;
    use crate::{bf16, bf16x2, f16, f16x2};

    factor!(f16, F16, |x| x.to_f32(), |pair| f16x2::from_f32(pair).to_array());
    // A shift is exact, and unlike the host's `to_f32` it has no branch to keep a loop from using vectors.
    factor!(bf16, Bf16, |x| f32::from_bits(u32::from(x.to_bits()) << 16), |pair| bf16x2::from_f32(pair)
        .to_array());

    impl HalfFactor for f16 {}
    impl HalfFactor for bf16 {}
}
