//! `f16` and `bf16` for the GPU build, which has no `half` crate. Each item gives what its namesake there gives.

use core::cmp::Ordering;
use core::f64::consts;
use core::fmt;
use core::iter::{Product, Sum};
use core::num::FpCategory;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign};

use super::instruction;

const SIGN: u16 = 0x8000;

/// The bits of infinity in the format with this many bits of fraction.
const fn infinity(fraction_bits: u32) -> u16 {
    !SIGN >> fraction_bits << fraction_bits
}

const fn bias(fraction_bits: u32) -> i32 {
    (1 << (14 - fraction_bits)) - 1
}

const fn power_of_two(k: i32) -> f64 {
    f64::from_bits(((1023 + k) as u64) << 52)
}

/// The bits of the nearest value, without the hardware.
const fn narrow(value: f64, fraction_bits: u32) -> u16 {
    let (sign, bias) = ((value.to_bits() >> 48) as u16 & SIGN, bias(fraction_bits));
    let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
    if exponent > bias {
        return sign | infinity(fraction_bits) | (value.is_nan() as u16) << (fraction_bits - 1);
    }
    let exponent = if exponent > -bias { exponent } else { 1 - bias };
    // The sum's ulp is the result's, so its low bits are the significand. A carry goes into the exponent.
    let sum = value.abs() + power_of_two(exponent - fraction_bits as i32 + 52);
    sign | ((((exponent + bias - 1) as u16) << fraction_bits) + sum.to_bits() as u16)
}

/// The value of `bits`, without the hardware.
const fn widen(bits: u16, fraction_bits: u32) -> f64 {
    let magnitude = bits & !SIGN;
    // No step is subnormal, since a device may flush those.
    let value = if magnitude < 1 << fraction_bits {
        magnitude as f64 * power_of_two(1 - bias(fraction_bits) - fraction_bits as i32)
    } else if magnitude < infinity(fraction_bits) {
        f64::from_bits((magnitude as u64) << (52 - fraction_bits)) * power_of_two(1023 - bias(fraction_bits))
    } else if magnitude == infinity(fraction_bits) {
        f64::INFINITY
    } else {
        f64::NAN
    };
    if bits & SIGN == 0 { value } else { -value }
}

macro_rules! operator {
    ($type:ident: $trait:ident $method:ident $assign_trait:ident $assign:ident) => {
        operator!($type: $trait $method $assign_trait $assign |a, b| {
            $type(instruction!($method.$type(u16 = a.0, u16 = b.0) -> u16))
        });
    };
    ($type:ident: $trait:ident $method:ident $assign_trait:ident $assign:ident |$a:ident, $b:ident| $body:expr) => {
        impl $trait for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $body
            }
        }

        operator!(@borrowed $type $trait $method: $type, &$type; &$type, $type; &$type, &$type);
        operator!(@assign $type $trait $method $assign_trait $assign: $type, &$type);
    };
    (@borrowed $type:ident $trait:ident $method:ident: $($left:ty, $right:ty);*) => {$(
        impl $trait<$right> for $left {
            type Output = $type;

            #[inline(always)]
            fn $method(self, other: $right) -> $type {
                $trait::$method($type(self.0), $type(other.0))
            }
        }
    )*};
    (@assign $type:ident $trait:ident $method:ident $assign_trait:ident $assign:ident: $($right:ty),*) => {$(
        impl $assign_trait<$right> for $type {
            #[inline(always)]
            fn $assign(&mut self, other: $right) {
                *self = $trait::$method(*self, other);
            }
        }
    )*};
}

macro_rules! replica {
    ($type:ident, fraction_bits: $bits:literal, digits: $digits:literal, decimal_exponents: $decimal:expr) => {
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $type(u16);

        impl $type {
            pub const RADIX: u32 = 2;
            pub const DIGITS: u32 = $digits;
            pub const MANTISSA_DIGITS: u32 = $bits + 1;
            pub const MIN_EXP: i32 = 2 - bias($bits);
            pub const MAX_EXP: i32 = 1 + bias($bits);
            pub const MIN_10_EXP: i32 = $decimal.0;
            pub const MAX_10_EXP: i32 = $decimal.1;
            pub const INFINITY: Self = Self(infinity($bits));
            pub const NEG_INFINITY: Self = Self(SIGN | infinity($bits));
            pub const MAX: Self = Self(Self::INFINITY.0 - 1);
            pub const MIN: Self = Self(Self::NEG_INFINITY.0 - 1);
            pub const MIN_POSITIVE: Self = Self(1 << $bits);
            pub const MIN_POSITIVE_SUBNORMAL: Self = Self(1);
            pub const MAX_SUBNORMAL: Self = Self((1 << $bits) - 1);

            replica!(@values $bits: NAN = f64::NAN, ZERO = 0.0, NEG_ZERO = -0.0, ONE = 1.0, NEG_ONE = -1.0);
            replica!(@values $bits: EPSILON = power_of_two(-$bits));
            replica!(@consts $bits: E PI SQRT_2 LN_2 LN_10 LOG2_E LOG2_10 LOG10_E LOG10_2 FRAC_1_PI FRAC_2_PI);
            replica!(@consts $bits: FRAC_1_SQRT_2 FRAC_2_SQRT_PI FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8);
            replica!(@bytes to_le_bytes from_le_bytes, to_be_bytes from_be_bytes, to_ne_bytes from_ne_bytes);

            pub const fn from_bits(bits: u16) -> Self {
                Self(bits)
            }

            pub const fn to_bits(self) -> u16 {
                self.0
            }

            pub fn from_f32(value: f32) -> Self {
                Self(instruction!(from_f32.$type(f32 = value) -> u16))
            }

            pub const fn from_f32_const(value: f32) -> Self {
                Self(narrow(value as f64, $bits))
            }

            /// `half` rounds an `f16` by way of `f32` on x86-64, and a `bf16` as the constant form does.
            pub fn from_f64(value: f64) -> Self {
                if $bits == 10 { Self::from_f32(value as f32) } else { Self::from_f64_const(value) }
            }

            /// `half` rounds the high word only.
            pub const fn from_f64_const(value: f64) -> Self {
                let high = if value.is_nan() { value } else { f64::from_bits(value.to_bits() >> 32 << 32) };
                Self(narrow(high, $bits))
            }

            pub fn to_f32(self) -> f32 {
                instruction!(to_f32.$type(u16 = self.0) -> f32)
            }

            pub const fn to_f32_const(self) -> f32 {
                self.to_f64_const() as f32
            }

            pub fn to_f64(self) -> f64 {
                self.to_f32().into()
            }

            pub const fn to_f64_const(self) -> f64 {
                widen(self.0, $bits)
            }

            pub const fn classify(self) -> FpCategory {
                match self.0 & !SIGN {
                    0 => FpCategory::Zero,
                    magnitude if magnitude < Self::MIN_POSITIVE.0 => FpCategory::Subnormal,
                    _ if self.is_finite() => FpCategory::Normal,
                    _ if self.is_nan() => FpCategory::Nan,
                    _ => FpCategory::Infinite,
                }
            }

            pub const fn is_nan(self) -> bool {
                self.0 & !SIGN > Self::INFINITY.0
            }

            pub const fn is_infinite(self) -> bool {
                self.0 & !SIGN == Self::INFINITY.0
            }

            pub const fn is_finite(self) -> bool {
                self.0 & !SIGN < Self::INFINITY.0
            }

            pub const fn is_normal(self) -> bool {
                matches!(self.classify(), FpCategory::Normal)
            }

            pub const fn is_sign_positive(self) -> bool {
                self.0 & SIGN == 0
            }

            pub const fn is_sign_negative(self) -> bool {
                self.0 & SIGN != 0
            }

            pub const fn signum(self) -> Self {
                if self.is_nan() { self } else { Self::ONE.copysign(self) }
            }

            pub const fn copysign(self, sign: Self) -> Self {
                Self(self.0 & !SIGN | sign.0 & SIGN)
            }

            pub fn min(self, other: Self) -> Self {
                if other < self || self.is_nan() { other } else { self }
            }

            pub fn max(self, other: Self) -> Self {
                if other > self || self.is_nan() { other } else { self }
            }

            #[track_caller]
            pub fn clamp(self, min: Self, max: Self) -> Self {
                assert!(min <= max);
                if self.is_nan() { self } else { self.max(min).min(max) }
            }

            pub fn total_cmp(&self, other: &Self) -> Ordering {
                let rank = |x: &Self| if x.is_sign_negative() { !x.0 } else { x.0 | SIGN };
                rank(self).cmp(&rank(other))
            }
        }

        operator!($type: Add add AddAssign add_assign);
        operator!($type: Sub sub SubAssign sub_assign);
        operator!($type: Mul mul MulAssign mul_assign);
        // `f32` has over twice the precision, so rounding a second time changes nothing.
        operator!($type: Div div DivAssign div_assign |a, b| Self::from_f32(a.to_f32() / b.to_f32()));
        operator!($type: Rem rem RemAssign rem_assign |a, b| Self::from_f32(a.to_f32() % b.to_f32()));
        replica!(@owned_and_borrowed $type: $type, &'a $type);
        replica!(@format $type: Debug Display LowerExp UpperExp);
        replica!(@from f32: $type = $type::to_f32);
        replica!(@from f64: $type = $type::to_f64);
        replica!(@from $type: i8 = |value: i8| $type::from_f32(value.into()));
        replica!(@from $type: u8 = |value: u8| $type::from_f32(value.into()));

        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $type {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }

            replica!(@compare lt le gt ge);
        }
    };
    (@values $bits:literal: $($name:ident = $value:expr),*) => {
        $(pub const $name: Self = Self(narrow($value, $bits));)*
    };
    (@consts $bits:literal: $($name:ident)*) => {
        replica!(@values $bits: $($name = consts::$name),*);
    };
    (@bytes $($to:ident $from:ident),*) => {$(
        pub const fn $to(self) -> [u8; 2] {
            self.0.$to()
        }

        pub const fn $from(bytes: [u8; 2]) -> Self {
            Self(u16::$from(bytes))
        }
    )*};
    (@compare $($method:ident)*) => {$(
        fn $method(&self, other: &Self) -> bool {
            self.to_f32().$method(&other.to_f32())
        }
    )*};
    (@owned_and_borrowed $type:ident: $($item:ty),*) => {$(
        impl<'a> Neg for $item {
            type Output = $type;

            fn neg(self) -> $type {
                $type(self.0 ^ SIGN)
            }
        }

        impl<'a> Sum<$item> for $type {
            fn sum<I: Iterator<Item = $item>>(items: I) -> Self {
                Self::from_f32(items.map(|item| item.to_f32()).sum())
            }
        }

        impl<'a> Product<$item> for $type {
            fn product<I: Iterator<Item = $item>>(items: I) -> Self {
                Self::from_f32(items.map(|item| item.to_f32()).product())
            }
        }
    )*};
    (@format $type:ident: $($trait:ident)*) => {$(
        impl fmt::$trait for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::$trait::fmt(&self.to_f32(), f)
            }
        }
    )*};
    (@from $to:ty: $from:ty = $convert:expr) => {
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                $convert(value)
            }
        }
    };
}

replica!(f16, fraction_bits: 10, digits: 3, decimal_exponents: (-4, 4));
replica!(bf16, fraction_bits: 7, digits: 2, decimal_exponents: (-37, 38));
