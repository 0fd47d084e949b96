//! Buffers whose elements are dealt out to the threads, one owner for each.
//!
//! The way of dealing is part of the parameter's type. If a thread could choose it, two threads
//! could choose differently and get the same element.

mod grid;
mod vector;

use core::marker::PhantomData;

pub use grid::Each2d;
#[cfg(warpsmith_gpu)]
pub use grid::columns;
pub use vector::{EachVector, Vector};

use crate::backend::{Place, Share};

/// A kernel parameter: an iterator over this thread's elements of a buffer, with their indices.
///
/// Every element goes to exactly one thread, whatever the shape of the launch. Which elements a
/// thread gets is unspecified, but equal for equal lengths, so two can be zipped. The host passes
/// `&mut Slice<T>`.
///
/// ```
/// # use warpsmith_device::prelude::*;
/// # #[cfg(any())]
/// #[kernel]
/// # fn needs_a_build_script() {}
/// pub fn saxpy(a: f32, x: &[f32], y: Each<f32>) {
///     for (i, y) in y {
///         *y += a * x[i];
///     }
/// }
/// ```
pub struct Each<'a, T> {
    start: *mut T,
    share: Share,
    elements: PhantomData<&'a mut T>,
}

impl<T> Each<'_, T> {
    /// # Safety
    ///
    /// The launch has `len` elements at `start` to itself, and each thread makes one `Each` of them.
    #[inline(always)]
    pub(crate) unsafe fn new(start: *mut T, len: usize, place: Place) -> Self {
        Self { start, share: place.share(len), elements: PhantomData }
    }
}

impl<'a, T> Iterator for Each<'a, T> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let index = self.share.next()?;
        // SAFETY: the shares of a launch hold each index below the length once.
        Some((index, unsafe { &mut *self.start.add(index) }))
    }
}
