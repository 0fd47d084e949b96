//! The methods of `f32` and `f64` that `core` lacks.

/// Gives floats, in a kernel, methods that otherwise need `std`.
///
/// These are correctly rounded, so a GPU and the CPU agree bit for bit.
pub trait Float: Copy + crate::memory::Sealed {
    /// `self * a + b` with one rounding. Rust never fuses the two operations by itself.
    fn mul_add(self, a: Self, b: Self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The largest integer that is not above `self`.
    fn floor(self) -> Self;
    /// The smallest integer that is not below `self`.
    fn ceil(self) -> Self;
    /// The integer part.
    fn trunc(self) -> Self;
    /// The nearest integer, with halves going to the even one.
    fn round_ties_even(self) -> Self;
}

macro_rules! float {
    ($type:ident) => {
        float!($type: mul_add(a, b) sqrt() floor() ceil() trunc() round_ties_even());
    };
    ($type:ident: $($method:ident($($argument:ident),*))*) => {
        impl Float for $type {$(
            #[inline(always)]
            fn $method(self, $($argument: Self),*) -> Self {
                #[cfg(warpsmith_gpu)]
                unsafe extern "C" {
                    #[link_name = concat!("warpsmith.", stringify!($method), ".", stringify!($type))]
                    safe fn $method(x: $type, $($argument: $type),*) -> $type;
                }
                #[cfg(not(warpsmith_gpu))]
                let $method = $type::$method;
                $method(self, $($argument),*)
            }
        )*}
    };
}

float!(f32);
float!(f64);
