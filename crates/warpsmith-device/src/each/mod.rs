//! Buffers whose elements are dealt out to the threads, one owner for each.
//!
//! The way of dealing is part of the parameter's type. If a thread could choose it, two threads
//! could choose differently and get the same element.

mod grid;
mod pairing;
mod vector;
mod volume;

use core::marker::PhantomData;

pub use grid::Each2d;
use pairing::{Dealt, Elements, Outline};
pub use pairing::{Mapped, Partner, Zipped};
pub use vector::{EachVector, Vector};
pub use volume::Each3d;

use crate::backend::{Place, Stride};

/// A kernel parameter: an iterator over this thread's elements of a buffer, with their indices.
///
/// The elements are dealt to the launch's threads in turn, as in a grid-stride loop: of `n` threads, thread `t` gets the
/// indices `t`, `t + n`, `t + 2 * n` and so on. Under `Launch::over(y.len())` each thread has one element. This is
/// the same on every device. The host passes `&mut Slice<T>`.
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
    len: usize,
    stride: Stride,
    has_started: bool,
    elements: PhantomData<&'a mut T>,
}

impl<T> Each<'_, T> {
    /// # Safety
    ///
    /// The launch has `len` elements at `start` to itself, and each thread makes one `Each` of them.
    #[inline(always)]
    pub(crate) unsafe fn new(start: *mut T, len: usize, place: Place) -> Self {
        Self { start, len, stride: place.stride(len), has_started: false, elements: PhantomData }
    }
}

impl<'a, T> Dealt for Each<'a, T> {
    type Form = Elements;

    #[inline(always)]
    fn outline(&self) -> Outline {
        Outline { len: self.len, width: 0, height: 0, has_started: self.has_started }
    }

    #[inline(always)]
    fn next_with_index(&mut self) -> Option<(usize, (usize, &'a mut T))> {
        self.has_started = true;
        let index = self.stride.next()?;
        // SAFETY: the strides of a launch hold each index below the length once.
        Some((index, (index, unsafe { &mut *self.start.add(index) })))
    }
}
