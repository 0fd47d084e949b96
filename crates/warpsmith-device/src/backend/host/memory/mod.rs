//! Loads and stores.
//!
//! Shared memory is reached by one worker only, so plain accesses suffice there. Global memory is reached
//! by all, through relaxed atomics. Those always have the width of the parameter's own [words](word_of), because
//! atomics of mixed sizes on the same bytes are undefined. A view that a cast has given other words goes through [`recast`].

pub(super) mod recast;

use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use crate::Element;
use crate::memory::Access;

/// The bytes of each word in which global memory with elements of type `T` is read and written.
pub(super) const fn word_of<T>() -> usize {
    if align_of::<T>() < 8 { align_of::<T>() } else { 8 }
}

/// Runs `$body` for each word `$index` of an element, with `$atomic` and `$word` as its types.
macro_rules! each_word {
    ($element:ty, |$index:ident, $atomic:ident, $word:ident| $body:expr) => {
        match word_of::<<$element>::Scalar>() {
            1 => each_word!($element, $index, $atomic = AtomicU8, $word = u8, $body),
            2 => each_word!($element, $index, $atomic = AtomicU16, $word = u16, $body),
            4 => each_word!($element, $index, $atomic = AtomicU32, $word = u32, $body),
            _ => each_word!($element, $index, $atomic = AtomicU64, $word = u64, $body),
        }
    };
    ($element:ty, $index:ident, $atomic:ident = $atomic_type:ty, $word:ident = $word_type:ty, $body:expr) => {{
        type $atomic = $atomic_type;
        type $word = $word_type;
        for $index in 0..size_of::<<$element>::Value>() / size_of::<$word>() {
            $body
        }
    }};
}

/// # Safety
///
/// `from` is an element of a view in the memory that `access` names.
#[inline(always)]
pub(crate) unsafe fn load<E: Element>(access: Access, from: *const E::Value) -> E::Value {
    // SAFETY: the element is valid and aligned, and every concurrent access to it is an atomic of the same
    // width. The words cover the whole value, and any bits are a valid `Pod`.
    unsafe {
        let Access::Global = access else { return from.read() };
        let mut value = MaybeUninit::<E::Value>::uninit();
        each_word!(E, |index, Cell, Word| {
            let word = (*from.cast::<Cell>().add(index)).load(Relaxed);
            value.as_mut_ptr().cast::<Word>().add(index).write(word);
        });
        value.assume_init()
    }
}

/// # Safety
///
/// `to` is an element of a writable view in the memory that `access` names.
#[inline(always)]
pub(crate) unsafe fn store<E: Element>(access: Access, to: *mut E::Value, value: E::Value) {
    // SAFETY: as in `load`. A `Pod` has no padding, so each of its words can be read.
    unsafe {
        let Access::Global = access else { return to.write(value) };
        each_word!(E, |index, Cell, Word| {
            let word = (&raw const value).cast::<Word>().add(index).read();
            (*to.cast::<Cell>().add(index)).store(word, Relaxed);
        });
    }
}

/// The bytes by which `at` lies past a multiple of `align`.
#[inline(always)]
pub(crate) fn misalignment(_: Access, at: *const u8, align: usize) -> usize {
    at.addr() % align
}
