//! [`Each`](super::Each) in vectors.

use core::marker::PhantomData;

use super::pairing::{Dealt, Outline, Vectors};
use crate::backend::{self, Place, Stride};
use crate::memory::Access;
use crate::{Element, Lanes, Pod};

/// A kernel parameter: like [`Each`](crate::Each), in [`Vector`]s of `N` elements.
///
/// A GPU reaches its memory's full speed with vectors of 16 bytes. The buffer may have any length.
/// The host passes `&mut Slice<T>`, and the launch to match is `Launch::over(len.div_ceil(N))`.
///
/// ```
/// # use warpsmith_device::prelude::*;
/// # #[cfg(any())]
/// #[kernel]
/// # fn needs_a_build_script() {}
/// pub fn double(input: &[f32], output: EachVector<f32, 4>) {
///     for vector in output {
///         vector.set(vector.read(input).map(|x| 2.0 * x));
///     }
/// }
/// ```
pub struct EachVector<'a, T, const N: usize> {
    start: *mut T,
    len: usize,
    stride: Stride,
    has_started: bool,
    elements: PhantomData<&'a mut T>,
}

/// `N` neighbouring elements that belong to this thread, or fewer at the end of the buffer.
///
/// Lanes past the end read as zero and are never written.
pub struct Vector<'a, T, const N: usize> {
    start: *mut T,
    index: usize,
    /// The elements from `index` to the end of the buffer.
    remaining: usize,
    elements: PhantomData<&'a mut T>,
}

impl<T: Pod, const N: usize> EachVector<'_, T, N> {
    /// # Safety
    ///
    /// As for `Each::new`.
    #[inline(always)]
    pub(crate) unsafe fn new(start: *mut T, len: usize, place: Place) -> Self {
        const { assert!(N > 0, "a vector must not be empty") };
        Self { start, len, stride: place.stride(len.div_ceil(N)), has_started: false, elements: PhantomData }
    }
}

impl<'a, T: Pod, const N: usize> Dealt for EachVector<'a, T, N> {
    type Form = Vectors<N>;

    #[inline(always)]
    fn outline(&self) -> Outline {
        Outline { len: self.len, width: 0, height: 0, has_started: self.has_started }
    }

    #[inline(always)]
    fn next_with_index(&mut self) -> Option<(usize, Vector<'a, T, N>)> {
        self.has_started = true;
        let index = self.stride.next()? * N;
        Some((index, Vector { start: self.start, index, remaining: self.len - index, elements: PhantomData }))
    }
}

impl<T: Pod, const N: usize> Vector<'_, T, N> {
    /// The index in the buffer of the first lane.
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The number of lanes that lie in the buffer: `N`, except at its end.
    #[inline(always)]
    pub fn lanes(&self) -> usize {
        self.remaining.min(N)
    }

    /// Reads the elements.
    #[inline(always)]
    pub fn get(&self) -> [T; N] {
        // SAFETY: the lanes belong to this vector.
        unsafe { self.load(self.start) }
    }

    /// Reads the elements of `other` that have this vector's indices.
    ///
    /// # Panics
    ///
    /// If `other` is shorter than this vector's buffer.
    #[inline(always)]
    #[track_caller]
    pub fn read<U: Pod>(&self, other: &[U]) -> [U; N] {
        let len = self.index + self.remaining;
        if other.len() < len {
            let message = "a slice of \0 elements is read beside a buffer of \0";
            backend::fail(message, [other.len(), len, 0]);
        }
        // SAFETY: `other` has an element for each of the buffer's.
        unsafe { self.load(other.as_ptr()) }
    }

    /// Writes the elements.
    #[inline(always)]
    pub fn set(&self, values: [T; N]) {
        // SAFETY: the lanes belong to this vector, which has lent out no reference and cannot leave its
        // thread. The wide store happens only where it is whole and aligned.
        unsafe {
            let at = self.start.add(self.index);
            if self.is_wide(self.start) {
                return backend::store::<Lanes<T, N>>(Access::Plain, at.cast(), values);
            }
            for (lane, value) in values.iter().enumerate() {
                if lane < self.remaining {
                    at.add(lane).write(*value);
                }
            }
        }
    }

    #[inline(always)]
    fn is_wide<U: Pod>(&self, start: *const U) -> bool {
        (self.remaining >= N) & start.addr().is_multiple_of(Lanes::<U, N>::ALIGN)
    }

    /// # Safety
    ///
    /// This vector's indices from `start` on can be read.
    #[inline(always)]
    unsafe fn load<U: Pod>(&self, start: *const U) -> [U; N] {
        // SAFETY: the caller vouches for the lanes, and the wide load happens only where it is whole and
        // aligned. Zero is a valid `Pod`.
        unsafe {
            let at = start.add(self.index);
            if self.is_wide(start) {
                return backend::load::<Lanes<U, N>>(Access::Plain, at.cast());
            }
            let mut values: [U; N] = core::mem::zeroed();
            for (lane, value) in values.iter_mut().enumerate() {
                if lane < self.remaining {
                    *value = at.add(lane).read();
                }
            }
            values
        }
    }
}
