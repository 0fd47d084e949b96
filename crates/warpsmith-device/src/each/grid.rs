//! [`Each`](super::Each) in two dimensions.

use core::marker::PhantomData;

use crate::backend::{Place, Share2d};
use crate::limits::MOST_SIDE;

/// A kernel parameter: like [`Each`](crate::Each), for a row-major image. It yields `([x, y], &mut T)`.
///
/// The host passes `(&mut Slice<T>, width)`. The launch to match is `Launch::over([width, height])`.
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
    share: Share2d,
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
        Self { start, width, height, share: place.share_2d(width, height), elements: PhantomData }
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

impl<'a, T> Iterator for Each2d<'a, T> {
    type Item = ([usize; 2], &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let [x, y] = self.share.next()?;
        // SAFETY: the shares of a launch hold each position within the width and height once.
        Some(([x, y], unsafe { &mut *self.start.add(y.unchecked_mul(self.width).unchecked_add(x)) }))
    }
}

/// The elements of `grid`, column by column. `#[kernel]` turns a plain loop over it into one over these.
#[cfg(warpsmith_gpu)]
#[inline(always)]
pub fn columns<T>(grid: Each2d<'_, T>) -> impl Iterator<Item = impl Iterator<Item = ([usize; 2], &mut T)>> {
    let Each2d { start, width, share, .. } = grid;
    let (columns, rows) = share.columns();
    columns.map(move |x| {
        // SAFETY: the shares of a launch hold each position within the width and height once.
        rows.map(move |y| ([x, y], unsafe { &mut *start.add(x).add(y.unchecked_mul(width)) }))
    })
}
