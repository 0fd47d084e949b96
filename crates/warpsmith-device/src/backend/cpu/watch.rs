//! The way from a view to its memory: straight there, or past the checker.

use std::panic::Location;

use super::{atomic, check, memory};
use crate::memory::{Access, Request};
use crate::{Atomic, Element};

/// Whether the checker sees a view's accesses. It is a constant in each copy of a kernel, so the test costs
/// nothing wherever the access is inlined into the kernel.
#[derive(Clone, Copy)]
pub(crate) struct Watch(bool);

/// Each method has the contract of the unwatched function that it calls.
impl Watch {
    pub const OFF: Self = Self(false);
    pub(super) const ON: Self = Self(true);

    #[inline(always)]
    #[track_caller]
    pub unsafe fn load<E: Element>(self, access: Access, from: *const E::Value) -> E::Value {
        // SAFETY: passed on from the caller.
        let value = unsafe { memory::load::<E>(access, from) };
        match access {
            Access::Global if self.0 => check::read::<E, false>(from, Location::caller()),
            Access::Shared if self.0 => check::read::<E, true>(from, Location::caller()),
            _ => {}
        }
        value
    }

    #[inline(always)]
    #[track_caller]
    pub unsafe fn store<E: Element>(self, access: Access, to: *mut E::Value, value: E::Value) {
        // SAFETY: passed on from the caller.
        unsafe {
            match access {
                Access::Global if self.0 => check::write::<E, false>(to, value, Location::caller()),
                Access::Shared if self.0 => check::write::<E, true>(to, value, Location::caller()),
                _ => memory::store::<E>(access, to, value),
            }
        }
    }

    #[inline(always)]
    #[track_caller]
    pub unsafe fn atomic<T: Atomic>(self, access: Access, at: *mut T, request: Request<T>) -> T {
        // SAFETY: passed on from the caller.
        unsafe {
            match access {
                Access::Global if self.0 => check::atomic::<T, false>(at, request, Location::caller()),
                Access::Shared if self.0 => check::atomic::<T, true>(at, request, Location::caller()),
                _ => atomic::run(access, at, request),
            }
        }
    }
}
