//! What generated kernels call. Each batch of them has this as a submodule.

/// The threads of a block: two warps.
pub const BLOCK: usize = 64;

/// A number that a kernel can record.
pub trait Observed: Copy {
    /// Its bits, which are the same for every NaN.
    fn bits(self) -> u64;
}

macro_rules! observed {
    ($($type:ty)*: $value:ident => $bits:expr) => {$(
        impl Observed for $type {
            #[inline]
            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        }
    )*};
}

observed!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize: x => x as u64);
observed!(u128 i128: x => (x as u64).wrapping_add(((x >> 64) as u64).wrapping_mul(ODD)));
observed!(f32 f64: x => x.canonical().to_bits() as u64);

const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

/// Adds `value` to the history in `slot`, which starts at zero. After one call it holds the value's own bits.
#[inline]
pub fn see(slot: &mut u64, value: impl Observed) {
    *slot = slot.wrapping_mul(ODD).wrapping_add(value.bits());
}

/// Settles the two things that Rust leaves open about floats.
pub trait Settled {
    /// Gives a NaN a fixed sign and payload.
    fn canonical(self) -> Self;
    /// `min`, where the first of two zeros wins.
    fn least(self, other: Self) -> Self;
    /// `max`, where the first of two zeros wins.
    fn greatest(self, other: Self) -> Self;
}

macro_rules! settled {
    ($($type:ty)*) => {$(
        impl Settled for $type {
            #[inline]
            fn canonical(self) -> Self {
                // The choice is between integers, because LLVM may take one NaN for another.
                Self::from_bits(if self.is_nan() { Self::NAN.to_bits() } else { self.to_bits() })
            }

            #[inline]
            fn least(self, other: Self) -> Self {
                if self == 0.0 && other == 0.0 { self } else { self.min(other) }
            }

            #[inline]
            fn greatest(self, other: Self) -> Self {
                if self == 0.0 && other == 0.0 { self } else { self.max(other) }
            }
        }
    )*};
}

settled!(f32 f64);

/// Shared memory and shuffles for the sequential evaluation, which uses nothing of Warpsmith.
#[cfg(not(warpsmith_gpu))]
pub mod plain {
    /// One value for each thread of a block.
    pub struct Tile<T>(pub [T; super::BLOCK]);

    impl<T: Copy> Tile<T> {
        pub fn get(&self, index: usize) -> T {
            self.0[index]
        }

        pub fn set(&mut self, index: usize, value: T) {
            self.0[index] = value;
        }
    }

    /// The thread whose value thread `t` gets from the function named `shuffle`.
    pub fn source(shuffle: &str, t: usize, operand: usize) -> usize {
        let (lane, operand) = (t % 32, operand % 32);
        let from = match shuffle {
            "shuffle" => operand,
            "shuffle_xor" => lane ^ operand,
            "shuffle_up" if operand <= lane => lane - operand,
            "shuffle_down" if lane + operand < 32 => lane + operand,
            _ => lane,
        };
        t - lane + from
    }
}

/// Arguments that share a value, of which a precondition reads single fields.
#[derive(Clone, Copy, Debug, warpsmith::device::Pod)]
#[repr(C)]
pub struct Shape {
    /// A small number, which may be negative.
    pub h: i32,
    /// From 0 to 4.
    pub step: u16,
    /// It fills the gap.
    pub unused: u16,
    /// Any number.
    pub shift: i32,
}
