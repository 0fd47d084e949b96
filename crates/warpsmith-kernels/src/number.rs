//! The types that reductions and scans take.

use warpsmith::Pod;

/// The types that [`sum`](crate::sum), its kin and the scans take: `f32`, `u32` and `i32`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Number: Pod + Sealed {}

pub(crate) trait Sealed {
    const KIND: Kind;
}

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
