//! The types that have atomic operations, and what each operation computes.

use crate::{Ordering, Pod, Scope};

/// A type that has atomic operations: the integers of 8 to 64 bits, and the floats of 16 to 64.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic operations",
    note = "the integers of 8 to 64 bits and the floats have them. For a struct, choose one field with `view.field(|a| &a.b)`"
)]
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Atomic: Pod + Number {}

/// An [`Atomic`] type that has the bitwise operations too.
pub trait AtomicInteger: Atomic {}

/// What an atomic does.
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Operation {
    Load,
    Store,
    Swap,
    CompareExchange,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// An atomic operation, as a back end gets it.
#[derive(Clone, Copy)]
pub(crate) struct Request<T> {
    pub operation: Operation,
    pub operand: T,
    /// For `CompareExchange`, the value that it expects.
    pub expected: T,
    pub ordering: Ordering,
    /// The ordering if nothing is written.
    pub read_ordering: Ordering,
    pub scope: Scope,
}

pub(crate) trait Number: Copy {
    #[cfg_attr(not(warpsmith_gpu), expect(dead_code, reason = "it chooses a GPU's instruction"))]
    const IS_SIGNED: bool;
    const IS_FLOAT: bool;

    /// The bits, extended with zeros.
    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
    fn negated(self) -> Self;
    fn plus(self, other: Self) -> Self;
    /// The smaller or the larger of the two.
    fn extreme(self, other: Self, is_min: bool) -> Self;
}

impl<T: Number> Request<T> {
    /// What the operation writes over `old`, if anything.
    #[inline(always)]
    pub fn apply(&self, old: T) -> Option<T> {
        let operand = self.operand;
        Some(match self.operation {
            Operation::Load => return None,
            Operation::CompareExchange if old.bits() != self.expected.bits() => return None,
            Operation::Store | Operation::Swap | Operation::CompareExchange => operand,
            Operation::Add => old.plus(operand),
            Operation::Min => old.extreme(operand, true),
            Operation::Max => old.extreme(operand, false),
            Operation::And => T::with_bits(old.bits() & operand.bits()),
            Operation::Or => T::with_bits(old.bits() | operand.bits()),
            Operation::Xor => T::with_bits(old.bits() ^ operand.bits()),
        })
    }
}

/// Whether later accesses stay after one with this ordering.
#[inline(always)]
pub fn acquires(ordering: Ordering) -> bool {
    !matches!(ordering, Ordering::Relaxed | Ordering::Release)
}

/// Whether earlier accesses stay before one with this ordering.
#[inline(always)]
pub fn releases(ordering: Ordering) -> bool {
    !matches!(ordering, Ordering::Relaxed | Ordering::Acquire)
}

macro_rules! integers {
    ($($type:ty: $word:ty),*) => {$(
        impl Atomic for $type {}
        impl AtomicInteger for $type {}

        impl Number for $type {
            const IS_SIGNED: bool = <$type>::MIN != 0;
            const IS_FLOAT: bool = false;

            #[inline(always)]
            fn bits(self) -> u64 {
                self as $word as u64
            }

            #[inline(always)]
            fn with_bits(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn negated(self) -> Self {
                self.wrapping_neg()
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn extreme(self, other: Self, is_min: bool) -> Self {
                if (other < self) == is_min { other } else { self }
            }
        }
    )*};
}

integers!(u8: u8, i8: u8, u16: u16, i16: u16, u32: u32, i32: u32, u64: u64, i64: u64);

macro_rules! floats {
    ($($type:ty: $word:ty),*) => {$(
        impl Atomic for $type {}

        impl Number for $type {
            const IS_SIGNED: bool = true;
            const IS_FLOAT: bool = true;

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits() as u64
            }

            #[inline(always)]
            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as $word)
            }

            #[inline(always)]
            fn negated(self) -> Self {
                -self
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }

            /// Unlike `min` and `max`, this orders the two zeros, so that no result depends on the schedule.
            #[inline(always)]
            fn extreme(self, other: Self, is_min: bool) -> Self {
                let is_better = self.is_nan() || other.total_cmp(&self).is_lt() == is_min;
                if is_better && !other.is_nan() { other } else { self }
            }
        }
    )*};
}

floats!(f32: u32, f64: u64);
#[cfg(any(warpsmith_gpu, feature = "half"))]
floats!(crate::f16: u16, crate::bf16: u16);
