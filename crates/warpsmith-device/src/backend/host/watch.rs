//! The way from a view to its memory: straight there, or past the checker.

use core::panic::Location;

use super::atomic;
use super::memory::{self, recast};
use super::scheduler::{self, Update, Watched};
use crate::memory::{Access, Request};
use crate::{Atomic, Element};

/// How a view's accesses are made. It is a constant in each copy of a kernel, so its tests cost nothing wherever the
/// access is inlined into the kernel.
#[derive(Clone, Copy)]
pub(crate) struct Watch {
    /// Whether the checker sees them.
    is_on: bool,
    /// After a cast, the bytes in a word of the parameter that the view was made from.
    word: Option<u8>,
}

/// Each method has the contract of the unwatched function that it calls.
impl Watch {
    pub const OFF: Self = Self::new(false);

    #[inline(always)]
    pub const fn new(is_on: bool) -> Self {
        Self { is_on, word: None }
    }

    #[cfg(feature = "std")]
    pub fn is_on(self) -> bool {
        self.is_on
    }

    /// The watch for a view that is cast from one with elements of type `T`.
    #[inline(always)]
    pub fn cast_from<T>(self) -> Self {
        Self { word: self.word.or(Some(memory::word_of::<T>() as u8)), ..self }
    }

    #[inline(always)]
    #[track_caller]
    pub unsafe fn load<E: Element>(self, access: Access, from: *const E::Value) -> E::Value {
        // SAFETY: passed on from the caller.
        let value = unsafe {
            match self.other_word::<E::Scalar>(access) {
                Some(word) => recast::load(word, from),
                None => memory::load::<E>(access, from),
            }
        };
        if self.sees(access) {
            scheduler::of_view().watch_read(&watched::<E::Scalar, _>(access, from));
        }
        value
    }

    #[inline(always)]
    #[track_caller]
    pub unsafe fn store<E: Element>(self, access: Access, to: *mut E::Value, value: E::Value) {
        if !self.sees(access) {
            // SAFETY: passed on from the caller.
            return unsafe {
                match self.other_word::<E::Scalar>(access) {
                    Some(word) => recast::store(word, to, value),
                    None => memory::store::<E>(access, to, value),
                }
            };
        }
        // SAFETY: the caller vouches for the element, and the checker runs a launch on one thread of the host.
        let old = unsafe { to.replace(value) };
        let has_changed = bytemuck::bytes_of(&old) != bytemuck::bytes_of(&value);
        scheduler::of_view().watch_write(&watched::<E::Scalar, _>(access, to), has_changed);
    }

    #[inline(always)]
    #[track_caller]
    pub unsafe fn atomic<T: Atomic>(self, access: Access, at: *mut T, request: Request<T>) -> T {
        if !self.sees(access) {
            // SAFETY: passed on from the caller.
            return unsafe { atomic::run(access, self.other_word::<T>(access), at, request) };
        }
        // SAFETY: as for a store.
        let old = unsafe { atomic::run_alone(at, request) };
        let (Request { operation, scope, .. }, new) = (request, request.apply(old).map(T::bits));
        let ordering = if new.is_some() { request.ordering } else { request.read_ordering };
        let update =
            Update { operation, ordering, scope, operand: request.operand.bits(), old: old.bits(), new };
        scheduler::of_view().watch_atomic(&watched::<T, _>(access, at), &update);
        old
    }

    #[inline(always)]
    fn sees(self, access: Access) -> bool {
        self.is_on && !matches!(access, Access::Plain)
    }

    /// The size of the memory's words, if other threads of the host reach it and those are not the words of `T`.
    #[inline(always)]
    fn other_word<T>(self, access: Access) -> Option<usize> {
        let is_contended = matches!(access, Access::Global) && !self.is_on;
        self.word.map(usize::from).filter(|&word| is_contended && word != memory::word_of::<T>())
    }
}

/// An access to the value at `at`, through a view whose elements are `S`.
#[inline(always)]
#[track_caller]
fn watched<S, V>(access: Access, at: *const V) -> Watched {
    let (size, is_shared) = (size_of::<S>().max(1), matches!(access, Access::Shared));
    Watched { address: at.addr(), size, count: size_of::<V>() / size, is_shared, site: Location::caller() }
}
