//! Math for kernels. `docs/math.md` has the error bounds in one table.
//!
//! Each algorithm is written once, for `f32` and `f64`, on top of the few instructions in `hardware`. The CPU has
//! a stand-in for each instruction, so it runs and tests the same algorithms.

mod basic;
mod dot;
mod error_function;
mod estimates;
mod exp;
pub mod fast;
mod float;
mod float8;
mod gamma;
#[cfg(any(warpsmith_gpu, feature = "half"))]
mod half;
mod hardware;
mod hyperbolic;
mod inverse_trig;
#[cfg(warpsmith_gpu)]
mod libm;
mod log;
mod polynomials;
mod power;
mod random;
mod real;
mod trig;
mod wide;

pub use self::dot::{PackedDot, packed_dot};
pub use self::float::Float;
pub use self::float8::{F8E4M3, F8E5M2};
#[cfg(any(warpsmith_gpu, feature = "half"))]
pub use self::half::{bf16, bf16x2, f16, f16x2};
pub use self::random::{Philox, RandomInteger};

/// [`Float::erf`], without the warning that `x.erf()` draws while `std` has an unstable method of that name.
#[inline]
pub fn erf<T: Float>(x: T) -> T {
    x.erf()
}

/// [`Float::erfc`], without the warning that `x.erfc()` draws while `std` has an unstable method of that name.
#[inline]
pub fn erfc<T: Float>(x: T) -> T {
    x.erfc()
}

/// [`Float::erf_inv`], in the same form as [`erf`].
#[inline]
pub fn erf_inv<T: Float>(x: T) -> T {
    x.erf_inv()
}

/// [`Float::gamma`], without the warning that `x.gamma()` draws while `std` has an unstable method of that name.
#[inline]
pub fn gamma<T: Float>(x: T) -> T {
    x.gamma()
}

/// [`Float::ln_gamma`], without the warning that `x.ln_gamma()` draws while `std` has an unstable method of that name.
#[inline]
pub fn ln_gamma<T: Float>(x: T) -> T {
    x.ln_gamma()
}
