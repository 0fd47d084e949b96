//! The types that have atomic operations.

use super::Access;
use crate::{Pod, backend};

/// A type that [`View::atomic_add`](crate::View::atomic_add) works on: the 32- and 64-bit integers and floats.
pub trait Atomic: Pod + Operations {}

pub trait Operations: Sized {
    /// # Safety
    ///
    /// `at` is an element of a writable view in the memory that `access` names.
    unsafe fn add(access: Access, at: *mut Self, value: Self) -> Self;
}

macro_rules! atomic {
    ($($type:ty => $add:ident),*) => {$(
        impl Atomic for $type {}

        impl Operations for $type {
            #[inline(always)]
            unsafe fn add(access: Access, at: *mut Self, value: Self) -> Self {
                // SAFETY: the caller vouches for `at`, and signed addition wraps like unsigned.
                unsafe { backend::$add(access, at.cast(), value as _) as Self }
            }
        }
    )*};
}

atomic!(u32 => add_u32, i32 => add_u32, u64 => add_u64, i64 => add_u64, f32 => add_f32, f64 => add_f64);
