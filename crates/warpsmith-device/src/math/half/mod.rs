//! The 16-bit floats. On the host they are the `half` crate's, and a GPU has replicas of the same layout.

mod fused;
mod pair;
#[cfg(warpsmith_gpu)]
mod replicas;

#[cfg(not(warpsmith_gpu))]
pub use ::half::{bf16, f16};
pub use pair::{bf16x2, f16x2};
#[cfg(warpsmith_gpu)]
pub use replicas::{bf16, f16};

use super::Float;
use super::float::{Sealed, inherent};

/// Calls `warpsmith.NAME.TYPE` of Warpsmith's compiler. 16-bit floats and pairs of them are passed as their bits.
#[cfg(warpsmith_gpu)]
macro_rules! instruction {
    ($name:ident.$type:ident($($parameter:ty = $argument:expr),*) -> $result:ty) => {{
        unsafe extern "C" {
            #[link_name = concat!("warpsmith.", stringify!($name), ".", stringify!($type))]
            safe fn instruction($(_: $parameter),*) -> $result;
        }
        instruction($($argument),*)
    }};
}
#[cfg(warpsmith_gpu)]
use instruction;

macro_rules! through_f32 {
    ($($method:ident($($argument:ident)?))*) => {$(
        #[inline]
        fn $method(self $(, $argument: Self)?) -> Self {
            Self::from_f32(Float::$method(self.to_f32() $(, $argument.to_f32())?))
        }
    )*};
}

macro_rules! float {
    ($type:ident, fuses_from: $arch:literal, on_amd: $on_amd:literal) => {
        impl Sealed for $type {}

        impl Float for $type {
            const ZERO: Self = $type::ZERO;
            const ONE: Self = $type::ONE;

            inherent!($type);
            inherent!($type: to_f32() f32, to_f64() f64);
            through_f32! {
                floor() ceil() trunc() round() round_ties_even() fract() div_euclid(divisor) rem_euclid(divisor)
                sqrt() rsqrt() cbrt() hypot(other) powf(n) exp() exp2() exp_m1() ln() log(base) log2() log10() ln_1p()
                sin() cos() tan() asin() acos() atan() atan2(x) sinh() cosh() tanh() asinh() acosh() atanh()
                sin_pi() cos_pi() erf() erfc() erf_inv() gamma() ln_gamma()
            }

            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                $type::from_f32(value)
            }

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                $type::from_f32(value as f32)
            }

            #[inline(always)]
            fn abs(self) -> Self {
                self.copysign(Self::ONE)
            }

            #[inline(always)]
            fn mul_add(self, a: Self, b: Self) -> Self {
                #[cfg(warpsmith_gpu)]
                if crate::has_arch!($arch) || cfg!(target_arch = "amdgpu") && $on_amd {
                    let [x, a, b] = [self.to_bits(), a.to_bits(), b.to_bits()];
                    return Self::from_bits(instruction!(mul_add.$type(u16 = x, u16 = a, u16 = b) -> u16));
                }
                Self::from_f32(fused::mul_add_to_odd(self.to_f64(), a.to_f64(), b.to_f64()))
            }

            #[inline]
            fn powi(self, n: i32) -> Self {
                Self::from_f32(Float::powi(self.to_f32(), n))
            }

            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                let (sin, cos) = Float::sin_cos(self.to_f32());
                (Self::from_f32(sin), Self::from_f32(cos))
            }
        }
    };
}

float!(f16, fuses_from: "sm_70", on_amd: true);
float!(bf16, fuses_from: "sm_80", on_amd: false);
