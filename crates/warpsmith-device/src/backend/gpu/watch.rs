//! The way from a view to its memory. Only the CPU has a checker on it.

use super::{Place, atomic, memory};
use crate::memory::{Access, Request};
use crate::{Atomic, Element};

#[derive(Clone, Copy)]
pub(crate) struct Watch;

impl Place {
    #[inline(always)]
    pub(crate) fn watch(self) -> Watch {
        Watch
    }
}

/// Each method has the contract of the function that it calls.
impl Watch {
    pub const OFF: Self = Self;

    /// LLVM defines a race byte by byte, so accesses of different sizes need nothing more.
    #[inline(always)]
    #[expect(clippy::extra_unused_type_parameters, reason = "the host's back end needs it")]
    pub fn cast_from<T>(self) -> Self {
        self
    }

    #[inline(always)]
    pub unsafe fn load<E: Element>(self, access: Access, from: *const E::Value) -> E::Value {
        // SAFETY: passed on from the caller.
        unsafe { memory::load::<E>(access, from) }
    }

    #[inline(always)]
    pub unsafe fn store<E: Element>(self, access: Access, to: *mut E::Value, value: E::Value) {
        // SAFETY: passed on from the caller.
        unsafe { memory::store::<E>(access, to, value) }
    }

    #[inline(always)]
    pub unsafe fn atomic<T: Atomic>(self, access: Access, at: *mut T, request: Request<T>) -> T {
        // SAFETY: passed on from the caller.
        unsafe { atomic::run(access, at, request) }
    }
}
