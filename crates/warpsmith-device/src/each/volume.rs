//! [`Each`](super::Each) in three dimensions.

use core::marker::PhantomData;

use super::pairing::{Dealt, Outline, Voxels};
use crate::backend::{Place, Stride3d};
use crate::limits::MOST_SIDE;

/// A kernel parameter: like [`Each`](crate::Each), for a grid in three dimensions. It yields `([x, y, z], &mut T)`.
///
/// The host passes `(&mut Slice<T>, [width, height, depth])`, and the element at `[x, y, z]` has the index
/// `(z * height + y) * width + x`. Under `Launch::over([width, height, depth])` each thread has the element at its own
/// position. A smaller launch is laid over the grid again and again, along x, then along y, and then along z.
///
/// ```
/// # use warpsmith_device::prelude::*;
/// # #[cfg(any())]
/// #[kernel]
/// # fn needs_a_build_script() {}
/// pub fn heat_the_floor(temperature: Each3d<f32>) {
///     for ([_, _, z], cell) in temperature {
///         *cell = if z == 0 { 100.0 } else { 20.0 };
///     }
/// }
/// ```
pub struct Each3d<'a, T> {
    start: *mut T,
    size: [usize; 3],
    stride: Stride3d,
    has_started: bool,
    elements: PhantomData<&'a mut T>,
}

impl<T> Each3d<'_, T> {
    /// # Safety
    ///
    /// As for `Each::new`, with as many elements as the product of the sides. No side is above `MOST_SIDE`.
    #[inline(always)]
    pub(crate) unsafe fn new(start: *mut T, size: [usize; 3], place: Place) -> Self {
        #[cfg(warpsmith_gpu)]
        let size = size.map(|side| crate::backend::narrow(side) as usize);
        // SAFETY: the caller vouches for it.
        unsafe {
            core::hint::assert_unchecked(
                (size[0] <= MOST_SIDE) & (size[1] <= MOST_SIDE) & (size[2] <= MOST_SIDE),
            );
        }
        Self { start, size, stride: place.stride_3d(size), has_started: false, elements: PhantomData }
    }

    /// The number of elements in a row, along x.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.size[0]
    }

    /// The number of rows in a layer, along y.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.size[1]
    }

    /// The number of layers, along z.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.size[2]
    }
}

impl<'a, T> Dealt for Each3d<'a, T> {
    type Form = Voxels;

    #[inline(always)]
    fn outline(&self) -> Outline {
        let [width, height, depth] = self.size;
        Outline { len: width * height * depth, width, height, has_started: self.has_started }
    }

    #[inline(always)]
    fn next_with_index(&mut self) -> Option<(usize, ([usize; 3], &'a mut T))> {
        self.has_started = true;
        let ([x, y, z], [width, height, _]) = (self.stride.next()?, self.size);
        // SAFETY: the strides of a launch hold each position within the sides once.
        unsafe {
            let index = z.unchecked_mul(height).unchecked_add(y).unchecked_mul(width).unchecked_add(x);
            Some((index, ([x, y, z], &mut *self.start.add(index))))
        }
    }
}
