//! Dot products of small integers that are packed in one register.

/// `sum + a[0] * b[0] + a[1] * b[1] + ..`, where the sum wraps. It is one instruction on an NVIDIA GPU.
///
/// Either both arrays have four bytes, or `a` has two 16-bit integers and `b` two bytes. Each may be signed or unsigned.
/// The sum is a `u32` if both are unsigned, and otherwise an `i32`.
///
/// ```
/// # use warpsmith_device::prelude::*;
/// assert_eq!(packed_dot([1u8, 2, 3, 255], [10i8, 10, 10, -1], 1000), 805);
/// assert_eq!(packed_dot([300u16, 2], [2u8, 5], 0), 610);
/// ```
#[inline(always)]
pub fn packed_dot<A: PackedDot<B, Sum = S>, B, S>(a: A, b: B, sum: S) -> S {
    a.add_products(b, sum)
}

/// An array that [`packed_dot`] can multiply by an array `B`.
#[diagnostic::on_unimplemented(
    message = "`packed_dot` cannot multiply `{Self}` by `{B}`",
    note = "pass two arrays of four `u8` or `i8`, or else two `u16` or `i16` first and two `u8` or `i8` second"
)]
#[expect(private_bounds, reason = "it seals the trait")]
pub trait PackedDot<B>: Sealed<B> {
    /// `u32` or `i32`.
    type Sum;

    /// What [`packed_dot`] calls.
    #[doc(hidden)]
    fn add_products(self, other: B, sum: Self::Sum) -> Self::Sum;
}

trait Sealed<B> {}

macro_rules! products {
    ($($lanes:literal of $a:ident by $b:ident -> $sum:ty;)*) => {$(
        impl Sealed<[$b; $lanes]> for [$a; $lanes] {}

        impl PackedDot<[$b; $lanes]> for [$a; $lanes] {
            type Sum = $sum;

            #[inline(always)]
            fn add_products(self, other: [$b; $lanes], sum: $sum) -> $sum {
                #[cfg(warpsmith_gpu)]
                if crate::has_arch!("sm_70") {
                    unsafe extern "C" {
                        #[link_name = concat!("warpsmith.packed_dot.", stringify!($a), ".", stringify!($b))]
                        safe fn instruction(a: u32, b: u32, sum: $sum) -> $sum;
                    }
                    return instruction(packed(self), packed(other), sum);
                }
                let product = |lane: usize| <$sum>::from(self[lane]) * <$sum>::from(other[lane]);
                (0..$lanes).map(product).fold(sum, <$sum>::wrapping_add)
            }
        }
    )*};
}

products! {
    4 of u8 by u8 -> u32;
    4 of u8 by i8 -> i32;
    4 of i8 by u8 -> i32;
    4 of i8 by i8 -> i32;
    2 of u16 by u8 -> u32;
    2 of u16 by i8 -> i32;
    2 of i16 by u8 -> i32;
    2 of i16 by i8 -> i32;
}

/// The integers in the low bytes of a word.
#[cfg(warpsmith_gpu)]
#[inline(always)]
fn packed<T: Copy, const N: usize>(lanes: [T; N]) -> u32 {
    let mut word = 0u32;
    // SAFETY: each array above is integers of four bytes at most, which need no more alignment than the word has.
    unsafe { (&raw mut word).cast::<[T; N]>().write(lanes) };
    word
}
