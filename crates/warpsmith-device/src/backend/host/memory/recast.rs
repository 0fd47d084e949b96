//! Accesses to global memory through a view whose words are not those of its parameter, which a cast or a field can make.
//!
//! Rust leaves a race between atomics of different sizes undefined. So these accesses are put together from atomics on the
//! parameter's own words, which have `word` bytes. That buffer is whole, aligned words, so none of them reaches outside it.

use core::ops::Range;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering, fence};

use bytemuck::{Pod, bytes_of, bytes_of_mut};

use crate::Atomic;
use crate::memory::Request;

/// Lets `change` edit the bytes of the word at `at` in one step, which writes if it returns true. It may be called again.
///
/// # Safety
///
/// `at` is a word of a writable buffer, and every concurrent access to it is an atomic of that size.
unsafe fn edit(word: usize, at: *mut u8, ordering: Ordering, mut change: impl FnMut(&mut [u8]) -> bool) {
    macro_rules! on {
        ($atomic:ty) => {{
            // SAFETY: passed on from the caller.
            let cell = unsafe { <$atomic>::from_ptr(at.cast()) };
            _ = cell
                .try_update(ordering, ordering, |mut bits| change(bytes_of_mut(&mut bits)).then_some(bits));
        }};
    }
    match word {
        1 => on!(AtomicU8),
        2 => on!(AtomicU16),
        4 => on!(AtomicU32),
        _ => on!(AtomicU64),
    }
}

/// For each word that holds a part of the value at `at`: its address, where that part lies in it, and where in the value.
fn parts<V>(word: usize, at: *const V) -> impl Iterator<Item = (*mut u8, Range<usize>, Range<usize>)> {
    let skipped = at.addr() % word;
    let (first, end) = (at.cast::<u8>().cast_mut().wrapping_sub(skipped), skipped + size_of::<V>());
    (0..end).step_by(word).map(move |start| {
        let (from, to) = (start.max(skipped), end.min(start + word));
        (first.wrapping_add(start), from - start..to - start, from - skipped..to - skipped)
    })
}

/// # Safety
///
/// `from` is an element of a view of global memory with such words.
pub unsafe fn load<V: Pod>(word: usize, from: *const V) -> V {
    let mut value = V::zeroed();
    for (at, in_word, in_value) in parts(word, from) {
        let read = |bytes: &mut [u8]| {
            bytes_of_mut(&mut value)[in_value.clone()].copy_from_slice(&bytes[in_word.clone()]);
            false
        };
        // SAFETY: the word holds a part of the element.
        unsafe { edit(word, at, Relaxed, read) };
    }
    value
}

/// The other bytes of a word keep what they hold, even if another thread is writing them.
///
/// # Safety
///
/// As for [`load`].
pub unsafe fn store<V: Pod>(word: usize, to: *mut V, value: V) {
    for (at, in_word, in_value) in parts(word, to) {
        let write = |bytes: &mut [u8]| {
            bytes[in_word.clone()].copy_from_slice(&bytes_of(&value)[in_value.clone()]);
            true
        };
        // SAFETY: the word holds a part of the element.
        unsafe { edit(word, at, Relaxed, write) };
    }
}

/// Returns what the element held. Every ordering is made as `SeqCst`.
///
/// # Safety
///
/// As for [`load`].
pub unsafe fn atomic<T: Atomic>(word: usize, at: *mut T, request: Request<T>) -> T {
    if size_of::<T>() > word {
        // SAFETY: passed on from the caller.
        return unsafe { atomic_on_several_words(word, at, request) };
    }
    let (mut old, skipped) = (T::zeroed(), at.addr() % word);
    let apply = |bytes: &mut [u8]| {
        let own = &mut bytes[skipped..][..size_of::<T>()];
        old = bytemuck::pod_read_unaligned(own);
        request.apply(old).map(|new| own.copy_from_slice(bytes_of(&new))).is_some()
    };
    // SAFETY: the element is aligned to its size, so this one word holds it.
    unsafe { edit(word, at.cast::<u8>().wrapping_sub(skipped), SeqCst, apply) };
    old
}

/// Every atomic of this size on these bytes comes here, so a lock makes them indivisible. Any other access at the same time
/// is a race, and may see or leave a mixture.
///
/// # Safety
///
/// As for [`load`].
unsafe fn atomic_on_several_words<T: Atomic>(word: usize, at: *mut T, request: Request<T>) -> T {
    static LOCKS: [AtomicBool; 251] = [const { AtomicBool::new(false) }; _];

    let lock = &LOCKS[at.addr() % LOCKS.len()];
    fence(SeqCst);
    while lock.swap(true, Acquire) {
        core::hint::spin_loop();
    }
    // SAFETY: passed on from the caller.
    let old = unsafe { load(word, at) };
    if let Some(new) = request.apply(old) {
        // SAFETY: passed on from the caller.
        unsafe { store(word, at, new) };
    }
    lock.store(false, Release);
    fence(SeqCst);
    old
}
