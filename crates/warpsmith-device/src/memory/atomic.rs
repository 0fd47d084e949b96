//! Atomic operations on one element of a view.

use core::marker::PhantomData;

use super::number::releases;
use super::{Access, Atomic, AtomicInteger, Operation, Request, Writable};
use crate::backend::{self, Watch};
use crate::{Ordering, Scope};

/// One element of a writable view, with the operations of Rust's own atomic types. Made by
/// [`View::atomic`](crate::View::atomic).
///
/// Each `fetch_` method returns what the element held before.
#[must_use]
pub struct AtomicRef<'a, T, S> {
    at: *mut T,
    watch: Watch,
    scope: Scope,
    memory: PhantomData<(&'a (), S)>,
}

impl<T: Atomic, S: Writable> AtomicRef<'_, T, S> {
    /// # Safety
    ///
    /// `at` is an element of a view in `S` that lives as long as the result.
    #[inline(always)]
    pub(super) unsafe fn new(at: *mut T, watch: Watch) -> Self {
        let scope = if matches!(S::ACCESS, Access::Shared) { Scope::Block } else { Scope::Device };
        Self { at, watch, scope, memory: PhantomData }
    }

    /// Sets the threads with which the operation is atomic and orders memory.
    ///
    /// Without this call they are all that can reach the element: the device's, or in shared memory the block's.
    #[inline(always)]
    pub fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Reads the element.
    ///
    /// # Panics
    ///
    /// If `ordering` is `Release` or `AcqRel`.
    #[inline(always)]
    #[track_caller]
    pub fn load(self, ordering: Ordering) -> T {
        check_read(ordering);
        self.update(Operation::Load, T::with_bits(0), ordering)
    }

    /// Writes the element.
    ///
    /// # Panics
    ///
    /// If `ordering` is `Acquire` or `AcqRel`.
    #[inline(always)]
    #[track_caller]
    pub fn store(self, value: T, ordering: Ordering) {
        if matches!(ordering, Ordering::Acquire | Ordering::AcqRel) {
            backend::fail("a store cannot acquire. Use `Relaxed`, `Release` or `SeqCst`", [0; 3]);
        }
        self.update(Operation::Store, value, ordering);
    }

    /// Writes the element, and returns what it held before.
    #[inline(always)]
    #[track_caller]
    pub fn swap(self, value: T, ordering: Ordering) -> T {
        self.update(Operation::Swap, value, ordering)
    }

    /// Writes `new` if the element has the bits of `current`. Returns what it held: `Ok` if that was replaced.
    ///
    /// # Errors
    ///
    /// If it had other bits. Nothing is written then.
    ///
    /// # Panics
    ///
    /// If `failure` is `Release` or `AcqRel`.
    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(self, current: T, new: T, success: Ordering, failure: Ordering) -> Result<T, T> {
        check_read(failure);
        let request = self.request(Operation::CompareExchange, new, success);
        let old = self.run(Request { expected: current, read_ordering: failure, ..request });
        if old.bits() == current.bits() { Ok(old) } else { Err(old) }
    }

    /// Adds. Integers wrap. In an NVIDIA GPU's global memory, `f32` treats subnormal numbers as zero.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_add(self, value: T, ordering: Ordering) -> T {
        self.update(Operation::Add, value, ordering)
    }

    /// Subtracts, under the rules of [`fetch_add`](Self::fetch_add).
    #[inline(always)]
    #[track_caller]
    pub fn fetch_sub(self, value: T, ordering: Ordering) -> T {
        self.update(Operation::Add, value.negated(), ordering)
    }

    /// Keeps the smaller value. A NaN loses to any number, and -0.0 is smaller than 0.0.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_min(self, value: T, ordering: Ordering) -> T {
        self.update(Operation::Min, value, ordering)
    }

    /// Keeps the larger value. A NaN loses to any number, and 0.0 is larger than -0.0.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_max(self, value: T, ordering: Ordering) -> T {
        self.update(Operation::Max, value, ordering)
    }

    #[inline(always)]
    fn request(self, operation: Operation, operand: T, ordering: Ordering) -> Request<T> {
        Request {
            operation,
            operand,
            expected: operand,
            ordering,
            read_ordering: ordering,
            scope: self.scope,
        }
    }

    #[inline(always)]
    #[track_caller]
    fn update(self, operation: Operation, operand: T, ordering: Ordering) -> T {
        self.run(self.request(operation, operand, ordering))
    }

    #[inline(always)]
    #[track_caller]
    fn run(self, request: Request<T>) -> T {
        // SAFETY: the contract of `new` covers the element.
        unsafe { self.watch.atomic(S::ACCESS, self.at, request) }
    }
}

impl<T: AtomicInteger, S: Writable> AtomicRef<'_, T, S> {
    /// Keeps only the bits that `value` has too.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_and(self, value: T, ordering: Ordering) -> T {
        self.update(Operation::And, value, ordering)
    }

    /// Sets the bits that `value` has.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_or(self, value: T, ordering: Ordering) -> T {
        self.update(Operation::Or, value, ordering)
    }

    /// Flips the bits that `value` has.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_xor(self, value: T, ordering: Ordering) -> T {
        self.update(Operation::Xor, value, ordering)
    }
}

impl<S: Writable> AtomicRef<'_, u32, S> {
    /// Runs `work` while no other thread is in this method on the same element, which must start as zero.
    ///
    /// `work` sees all that earlier holders of the lock wrote. It must not call a barrier or a warp operation.
    #[inline(always)]
    #[track_caller]
    pub fn with_lock<R>(self, work: impl FnOnce() -> R) -> R {
        while self.compare_exchange(0, 1, Ordering::Acquire, Ordering::Relaxed).is_err() {}
        let result = work();
        self.store(0, Ordering::Release);
        result
    }
}

impl<T, S> Clone for AtomicRef<'_, T, S> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, S> Copy for AtomicRef<'_, T, S> {}

#[inline(always)]
#[track_caller]
fn check_read(ordering: Ordering) {
    if releases(ordering) && !matches!(ordering, Ordering::SeqCst) {
        backend::fail("a load cannot release. Use `Relaxed`, `Acquire` or `SeqCst`", [0; 3]);
    }
}
