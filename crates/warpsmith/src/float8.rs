//! The 8-bit floats of CUDA C++, as the host stores and converts them.

use std::fmt;

/// How the seven bits after the sign are used.
struct Layout {
    fraction_bits: i32,
    bias: i32,
    /// The bits of the largest finite number. Infinity, if there is one, is next.
    largest: u8,
    has_infinity: bool,
}

impl Layout {
    fn decode(&self, bits: u8) -> f32 {
        let magnitude = match bits & 0x7f {
            low if low == self.largest + 1 && self.has_infinity => f32::INFINITY,
            low if low > self.largest => f32::NAN,
            low => {
                let exponent = i32::from(low >> self.fraction_bits).max(1);
                let steps = i32::from(low) - ((exponent - 1) << self.fraction_bits);
                steps as f32 * self.step(exponent)
            }
        };
        if bits & 0x80 == 0 { magnitude } else { -magnitude }
    }

    fn encode(&self, value: f32) -> u8 {
        if value.is_nan() {
            return 0x7f;
        }
        let magnitude = value.abs().min(self.decode(self.largest));
        let exponent = ((magnitude.to_bits() >> 23) as i32 - 127 + self.bias).max(1);
        let steps = (magnitude / self.step(exponent)).round_ties_even() as i32;
        (steps + ((exponent - 1) << self.fraction_bits)) as u8 | u8::from(value.is_sign_negative()) << 7
    }

    /// The distance between the numbers that have this biased exponent.
    fn step(&self, exponent: i32) -> f32 {
        f32::from_bits(((exponent - self.bias - self.fraction_bits + 127) as u32) << 23)
    }
}

macro_rules! float8 {
    ($(#[$doc:meta])* $name:ident = $layout:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(u8);

        // SAFETY: it is one byte, of any value.
        unsafe impl bytemuck::Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl bytemuck::Pod for $name {}

        impl $name {
            /// The number with these bits.
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits)
            }

            /// Its bits.
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// The nearest number, with ties to even. As in CUDA, what is too large becomes the largest finite one.
            pub fn from_f32(value: f32) -> Self {
                Self($layout.encode(value))
            }

            /// Its exact value.
            pub fn to_f32(self) -> f32 {
                $layout.decode(self.0)
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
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
    /// `__nv_fp8_e4m3`: up to 448, with no infinity.
    F8E4M3 = Layout { fraction_bits: 3, bias: 7, largest: 0x7e, has_infinity: false }
}

float8! {
    /// `__nv_fp8_e5m2`: up to 57344.
    F8E5M2 = Layout { fraction_bits: 2, bias: 15, largest: 0x7b, has_infinity: true }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_landmarks_have_their_values() {
        let e4m3 = [0x01, 0x08, 0x38, 0x7e, 0xb9].map(|bits| F8E4M3::from_bits(bits).to_f32());
        assert_eq!(e4m3, [1.0 / 512.0, 1.0 / 64.0, 1.0, 448.0, -1.125]);
        let e5m2 = [0x01, 0x3c, 0x7b, 0xfc].map(|bits| F8E5M2::from_bits(bits).to_f32());
        assert_eq!(e5m2, [1.0 / 65536.0, 1.0, 57344.0, f32::NEG_INFINITY]);
        assert!(F8E4M3::from_f32(f32::NAN).to_f32().is_nan() && F8E5M2::from_bits(0x7d).to_f32().is_nan());
        assert_eq!((F8E4M3::from_f32(1e9).0, F8E5M2::from_f32(f32::NEG_INFINITY).0), (0x7e, 0xfb));
        let [minus_two, minus_one] = [-2.0, -1.0].map(F8E4M3::from_f32);
        assert!(minus_two < minus_one && minus_two.to_string() == "-2");
    }

    #[test]
    fn every_gap_rounds_to_the_nearest_and_a_tie_to_even() {
        type Codec = (u8, fn(u8) -> f32, fn(f32) -> u8);
        let codecs: [Codec; 2] = [
            (0x7e, |bits| F8E4M3(bits).to_f32(), |value| F8E4M3::from_f32(value).0),
            (0x7b, |bits| F8E5M2(bits).to_f32(), |value| F8E5M2::from_f32(value).0),
        ];
        for (largest, decode, encode) in codecs {
            for low in 0..largest {
                let middle = decode(low).midpoint(decode(low + 1));
                let got =
                    [decode(low), middle.next_down(), middle, middle.next_up(), -decode(low)].map(encode);
                assert_eq!(got, [low, low, low + low % 2, low + 1, low | 0x80]);
            }
        }
    }
}
