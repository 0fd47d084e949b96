//! The 8-bit floats. They are for storage: a kernel converts them, and computes in a wider type.
//!
//! From sm_89 on, one instruction converts two. Everywhere else plain arithmetic gives the same bits.

use core::{array, fmt};

#[cfg(any(warpsmith_gpu, feature = "half"))]
use super::f16x2;

/// How the seven bits after the sign are used.
struct Layout {
    fraction_bits: u32,
    bias: u32,
    /// The bits of the largest finite number. Infinity, if there is one, is next.
    largest: u8,
    has_infinity: bool,
}

impl Layout {
    #[inline(always)]
    fn decode(&self, bits: u8) -> f32 {
        let low = bits & 0x7f;
        let magnitude = if low == self.largest + 1 && self.has_infinity {
            f32::INFINITY
        } else if low > self.largest {
            f32::NAN
        } else if low >> self.fraction_bits == 0 {
            f32::from(low) * self.least()
        } else {
            self.normal(low)
        };
        f32::from_bits(magnitude.to_bits() | u32::from(bits & 0x80) << 24)
    }

    #[inline(always)]
    fn encode(&self, value: f32) -> u8 {
        let magnitude = value.abs().min(self.normal(self.largest));
        let low = if magnitude < self.normal(1 << self.fraction_bits) {
            // An ulp of this sum is the least number, so the addition rounds, and the low bits count.
            (magnitude + self.least() / f32::EPSILON).to_bits()
        } else {
            let (bits, dropped) = (magnitude.to_bits() - self.normal(0).to_bits(), 23 - self.fraction_bits);
            (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped
        };
        if value.is_nan() { 0x7f } else { low as u8 | u8::from(value.is_sign_negative()) << 7 }
    }

    /// The value of these seven bits, if they are those of a normal number.
    #[inline(always)]
    fn normal(&self, low: u8) -> f32 {
        f32::from_bits((u32::from(low) << (23 - self.fraction_bits)) + ((127 - self.bias) << 23))
    }

    /// The least number above zero.
    #[inline(always)]
    fn least(&self) -> f32 {
        f32::from_bits((128 - self.bias - self.fraction_bits) << 23)
    }
}

/// Returns the result of `warpsmith.NAME.TYPE` of Warpsmith's compiler from the calling function, where the GPU has that
/// instruction. `$finish` gives it the function's own type.
macro_rules! on_hardware {
    ($name:ident.$type:ident($($parameter:ty = $argument:expr),*), $finish:expr) => {
        #[cfg(warpsmith_gpu)]
        if crate::has_arch!("sm_89") {
            unsafe extern "C" {
                #[link_name = concat!("warpsmith.", stringify!($name), ".", stringify!($type))]
                safe fn instruction($(_: $parameter),*) -> u32;
            }
            return $finish(instruction($($argument),*));
        }
    };
}

/// Converts two values at a time. The last of an odd number is converted beside itself.
#[inline(always)]
fn in_pairs<A: Copy, B: Copy, const N: usize>(values: [A; N], convert: impl Fn([A; 2]) -> [B; 2]) -> [B; N] {
    // The two conversions of each pair are equal, so the optimiser keeps one.
    array::from_fn(|lane| convert([values[lane & !1], values[(lane | 1).min(N - 1)]])[lane & 1])
}

macro_rules! float8 {
    ($(#[$doc:meta])* $name:ident, $format:ident = $layout:expr) => {
        $(#[$doc])*
        ///
        /// It has no arithmetic. Its conversions give the same bits on every device, but for the sign and the payload of a
        /// NaN in a wider type.
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(u8);

        // SAFETY: it is one byte, of any value.
        #[cfg(not(warpsmith_gpu))]
        unsafe impl bytemuck::Zeroable for $name {}
        // SAFETY: it is one byte, of any value.
        #[cfg(not(warpsmith_gpu))]
        unsafe impl bytemuck::Pod for $name {}
        #[cfg(warpsmith_gpu)]
        impl crate::backend::export::Derived for $name {}

        impl $name {
            /// The largest finite number.
            pub const MAX: Self = Self($layout.largest);

            /// The number with these bits.
            #[inline(always)]
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits)
            }

            /// Its bits.
            #[inline(always)]
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// The nearest number, with ties to even. As in CUDA, what is too large becomes the largest finite one.
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                Self::from_f32_pair([value, value])[0]
            }

            /// Its exact value.
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                Self::to_f32_pair([self, self])[0]
            }

            /// [`from_f32`](Self::from_f32) of each value. From sm_89 on, two take one instruction.
            #[inline(always)]
            pub fn from_f32_array<const N: usize>(values: [f32; N]) -> [Self; N] {
                in_pairs(values, Self::from_f32_pair)
            }

            /// The exact values. From sm_89 on, two are widened at once.
            #[inline(always)]
            pub fn to_f32_array<const N: usize>(values: [Self; N]) -> [f32; N] {
                in_pairs(values, Self::to_f32_pair)
            }

            /// The nearest numbers, under the rules of [`from_f32`](Self::from_f32). It is one instruction from sm_89 on.
            #[cfg(any(warpsmith_gpu, feature = "half"))]
            #[inline(always)]
            pub fn from_f16x2(pair: f16x2) -> [Self; 2] {
                on_hardware!(float8_from_f16x2.$format(u32 = pair.to_bits()), Self::unpack);
                Self::from_f32_pair(pair.to_f32())
            }

            /// The exact values. It is one instruction from sm_89 on.
            #[cfg(any(warpsmith_gpu, feature = "half"))]
            #[inline(always)]
            pub fn to_f16x2(pair: [Self; 2]) -> f16x2 {
                on_hardware!(float8_to_f16x2.$format(u32 = Self::pack(pair)), f16x2::from_bits);
                f16x2::from_f32(Self::to_f32_pair(pair))
            }

            #[inline(always)]
            fn from_f32_pair([first, second]: [f32; 2]) -> [Self; 2] {
                on_hardware!(float8_from_f32.$format(f32 = first, f32 = second), Self::unpack);
                [Self($layout.encode(first)), Self($layout.encode(second))]
            }

            #[inline(always)]
            fn to_f32_pair(pair: [Self; 2]) -> [f32; 2] {
                on_hardware!(float8_to_f16x2.$format(u32 = Self::pack(pair)), |bits| f16x2::from_bits(bits).to_f32());
                [$layout.decode(pair[0].0), $layout.decode(pair[1].0)]
            }

            #[cfg(warpsmith_gpu)]
            #[inline(always)]
            fn pack([first, second]: [Self; 2]) -> u32 {
                u16::from_le_bytes([first.0, second.0]).into()
            }

            #[cfg(warpsmith_gpu)]
            #[inline(always)]
            fn unpack(bits: u32) -> [Self; 2] {
                [Self(bits as u8), Self((bits >> 8) as u8)]
            }
        }

        impl From<$name> for f32 {
            #[inline(always)]
            fn from(value: $name) -> Self {
                value.to_f32()
            }
        }

        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<core::cmp::Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), f)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), f)
            }
        }
    };
}

float8! {
    /// A float with 4 bits of exponent and 3 of fraction, which is CUDA's `__nv_fp8_e4m3`. It reaches 448, and has no infinity.
    F8E4M3, e4m3 = Layout { fraction_bits: 3, bias: 7, largest: 0x7e, has_infinity: false }
}

float8! {
    /// A float with 5 bits of exponent and 2 of fraction, which is CUDA's `__nv_fp8_e5m2`. It reaches 57344.
    F8E5M2, e5m2 = Layout { fraction_bits: 2, bias: 15, largest: 0x7b, has_infinity: true }
}
