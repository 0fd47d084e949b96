//! Atomics and fences. Every scope is the whole machine here; only the checker tells them apart.

use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use super::memory::recast;
use super::scheduler;
use crate::memory::{Access, Operation, Request};
use crate::{Atomic, Ordering, Scope};

#[inline(always)]
#[track_caller]
pub(crate) fn fence(ordering: Ordering, scope: Scope) {
    super::running().0.fence(ordering, scope);
}

/// Returns what the element held, or anything for a store.
///
/// # Safety
///
/// `at` is an element of a writable view in the memory that `access` names. `other_word` is the size of that memory's
/// words, if it is global and they are not those of `T`.
#[inline(always)]
pub(super) unsafe fn run<T: Atomic>(
    access: Access,
    other_word: Option<usize>,
    at: *mut T,
    request: Request<T>,
) -> T {
    // SAFETY: the caller vouches for the element, and only this worker reaches its block's shared memory.
    let old = unsafe {
        match (access, other_word) {
            (Access::Global, None) => run_in_global(at, request),
            (Access::Global, Some(word)) => recast::atomic(word, at, request),
            _ => run_alone(at, request),
        }
    };
    if request.operation != Operation::Store {
        let has_changed = request.apply(old).is_some_and(|new| new.bits() != old.bits());
        scheduler::of_view()
            .count_atomic((!has_changed).then(|| at.addr() as u64 ^ old.bits().rotate_left(32)));
    }
    old
}

/// # Safety
///
/// `at` is valid, and no other thread of the process reaches it.
#[inline(always)]
pub(super) unsafe fn run_alone<T: Atomic>(at: *mut T, request: Request<T>) -> T {
    // SAFETY: passed on from the caller.
    unsafe {
        let old = at.read();
        if let Some(new) = request.apply(old) {
            at.write(new);
        }
        old
    }
}

/// # Safety
///
/// `at` is valid, and every concurrent access to it is an atomic of the same width.
#[inline(always)]
unsafe fn run_in_global<T: Atomic>(at: *mut T, request: Request<T>) -> T {
    let Request { operation, operand, expected, ordering, read_ordering, .. } = request;
    macro_rules! on {
        ($atomic:ty, $word:ty) => {{
            // SAFETY: passed on from the caller.
            let cell = unsafe { <$atomic>::from_ptr(at.cast()) };
            let word = operand.bits() as $word;
            let apply =
                |old| request.apply(T::with_bits(u64::from(old))).map_or(old, |new| new.bits() as $word);
            u64::from(match operation {
                Operation::Load => cell.load(ordering),
                Operation::Store => {
                    cell.store(word, ordering);
                    word
                }
                Operation::Swap => cell.swap(word, ordering),
                Operation::CompareExchange => cell
                    .compare_exchange(expected.bits() as $word, word, ordering, read_ordering)
                    .unwrap_or_else(|old| old),
                Operation::Add if !T::IS_FLOAT => cell.fetch_add(word, ordering),
                _ => cell.update(ordering, Ordering::Relaxed, apply),
            })
        }};
    }
    T::with_bits(match size_of::<T>() {
        1 => on!(AtomicU8, u8),
        2 => on!(AtomicU16, u16),
        4 => on!(AtomicU32, u32),
        _ => on!(AtomicU64, u64),
    })
}
