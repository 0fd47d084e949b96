//! [`Each`](super::Each) in two dimensions.

use core::marker::PhantomData;

use super::pairing::{Dealt, Outline, Pixels};
use crate::backend::{Place, Stride2d};
use crate::limits::MOST_SIDE;

/// A kernel parameter: like [`Each`](crate::Each), for a row-major image. It yields `([x, y], &mut T)`.
///
/// The host passes `(&mut Slice<T>, width)`. Under `Launch::over([width, height])` each thread has the element at its own
/// `x` and `y`. A smaller launch is laid over the image again and again, along each row and then downwards.
///
/// ```
/// # use warpsmith_device::prelude::*;
/// # #[cfg(any())]
/// #[kernel]
/// # fn needs_a_build_script() {}
/// pub fn chessboard(image: Each2d<u8>) {
///     for ([x, y], pixel) in image {
///         *pixel = if (x / 8 + y / 8) % 2 == 0 { 0 } else { 255 };
///     }
/// }
/// ```
pub struct Each2d<'a, T> {
    start: *mut T,
    width: usize,
    height: usize,
    stride: Stride2d,
    has_started: bool,
    elements: PhantomData<&'a mut T>,
}

impl<T> Each2d<'_, T> {
    /// # Safety
    ///
    /// As for `Each::new`, with `width * height` elements. Neither side is above `MOST_SIDE`.
    #[inline(always)]
    pub(crate) unsafe fn new(start: *mut T, width: usize, height: usize, place: Place) -> Self {
        #[cfg(warpsmith_gpu)]
        let [width, height] = [width, height].map(|side| crate::backend::narrow(side) as usize);
        // SAFETY: the caller vouches for it.
        unsafe { core::hint::assert_unchecked((width <= MOST_SIDE) & (height <= MOST_SIDE)) };
        let stride = place.stride_2d(width, height);
        Self { start, width, height, stride, has_started: false, elements: PhantomData }
    }

    /// The number of elements in a row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.height
    }
}

impl<'a, T> Dealt for Each2d<'a, T> {
    type Form = Pixels;

    #[inline(always)]
    fn outline(&self) -> Outline {
        Outline { len: self.width * self.height, width: self.width, height: 0, has_started: self.has_started }
    }

    #[inline(always)]
    fn next_with_index(&mut self) -> Option<(usize, ([usize; 2], &'a mut T))> {
        self.has_started = true;
        let [x, y] = self.stride.next()?;
        // SAFETY: the strides of a launch hold each position within the width and height once.
        unsafe {
            let index = y.unchecked_mul(self.width).unchecked_add(x);
            Some((index, ([x, y], &mut *self.start.add(index))))
        }
    }
}
