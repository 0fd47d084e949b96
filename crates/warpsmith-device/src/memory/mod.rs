//! Memory that several threads use at once.
//!
//! Writable views hand out no references and hold only `Pod` values, of which any bits are valid. Each back end makes
//! their accesses in a way for which a race is defined, also where casts give one memory accesses of several sizes.
//! So a race gives a wrong number, and never memory unsafety.

mod atomic;
mod casts;
mod element;
mod matrix;
pub(crate) mod number;
mod shapes;
mod shared;
mod slices;
mod space;
mod strided;
mod view;
mod volume;

pub use atomic::AtomicRef;
pub(crate) use element::Sealed;
pub use element::{Element, Lanes};
pub use matrix::Matrix;
pub use number::{Atomic, AtomicInteger};
pub(crate) use number::{Operation, Request};
pub use shared::{Shared, SharedSlice};
pub use slices::SliceViews;
pub(crate) use space::Access;
pub use space::{InGlobal, InShared, ReadOnly, Space, Writable};
pub use strided::Strided;
pub use view::{Global, View};
pub use volume::Volume;

/// Panics like a slice would, at the caller's line, unless `index < len`.
#[inline(always)]
#[track_caller]
pub(crate) fn check_index(index: usize, len: usize) {
    if index >= len {
        out_of_bounds(index, len);
    }
}

#[inline(always)]
#[track_caller]
pub(crate) fn out_of_bounds(index: usize, len: usize) -> ! {
    crate::backend::fail("index out of bounds: the len is \0 but the index is \0", [len, index, 0])
}

/// Panics with `message`, which takes `count`, `start` and `len`, unless the range lies within `len`.
#[inline(always)]
#[track_caller]
pub(crate) fn check_range(start: usize, count: usize, len: usize, message: &'static str) {
    // `count` and `len` are usually the same in every turn of a loop, which leaves one comparison.
    if count > len || start > len - count {
        crate::backend::fail(message, [count, start, len]);
    }
}
