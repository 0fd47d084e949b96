//! The types that reductions and scans take.

use warpsmith::Pod;

/// The types that [`sum`](crate::sum), its kin, their segmented forms and the scans take: `f32`, `u32` and `i32`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Number: Pod + Sealed {}

pub(crate) trait Sealed {
    const KIND: Kind;
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    F32,
    U32,
    I32,
}

macro_rules! numbers {
    ($($type:ident $kind:ident),*) => {$(
        impl Number for $type {}

        impl Sealed for $type {
            const KIND: Kind = Kind::$kind;
        }
    )*};
}
numbers!(f32 F32, u32 U32, i32 I32);

impl Kind {
    /// The flip after which the least number is still the least, as an `f32` or else as a `u32`.
    pub fn min_mask(self) -> u32 {
        if matches!(self, Self::I32) { 1 << 31 } else { 0 }
    }

    /// The flip after which the greatest number is the least.
    pub fn max_mask(self) -> u32 {
        if matches!(self, Self::F32) { 1 << 31 } else { !self.min_mask() }
    }
}

/// Evaluates `$body` with `$type` as the type whose kernels serve the number `$number`.
macro_rules! with_arithmetic {
    ($number:ty, |$type:ident| $body:expr) => {
        if matches!(<$number>::KIND, crate::number::Kind::F32) {
            type $type = f32;
            $body
        } else {
            type $type = u32;
            $body
        }
    };
}
pub(crate) use with_arithmetic;
