//! Lays matrices, volumes and strided views over a row of elements. Each is checked once, where it is made.

use super::{Element, Matrix, Space, Strided, View, Volume};
use crate::backend;

impl<'a, E: Element, S: Space> View<'a, E, S> {
    /// The first `rows * columns` elements as a row-major matrix, checked once here.
    ///
    /// # Panics
    ///
    /// If there are fewer.
    #[inline(always)]
    #[track_caller]
    pub fn matrix(self, rows: usize, columns: usize) -> Matrix<'a, E, S> {
        if rows.checked_mul(columns).is_none_or(|needed| needed > self.len()) {
            backend::fail("a matrix of \0 by \0 does not fit in \0 elements", [rows, columns, self.len()]);
        }
        // SAFETY: every row lies within this view.
        unsafe { Matrix::new(self.start(), rows, columns, columns, self.watch()) }
    }

    /// The first `layers * rows * columns` elements as layers of row-major matrices, checked once here.
    ///
    /// # Panics
    ///
    /// If there are fewer.
    #[inline(always)]
    #[track_caller]
    pub fn volume(self, layers: usize, rows: usize, columns: usize) -> Volume<'a, E, S> {
        let (area, is_vast) = rows.overflowing_mul(columns);
        if is_vast || layers.checked_mul(area).is_none_or(|needed| needed > self.len()) {
            let message = "a volume of \0 layers of \0 elements does not fit in \0 elements";
            backend::fail(message, [layers, if is_vast { usize::MAX } else { area }, self.len()]);
        }
        // SAFETY: every layer lies within this view.
        unsafe { Volume::new(self.start(), [layers, rows, columns], [area, columns], self.watch()) }
    }

    /// The `len` elements at `start`, `start + stride`, `start + 2 * stride` and so on, checked once here.
    ///
    /// # Panics
    ///
    /// Unless `start + (len - 1) * stride` is less than the length.
    #[inline(always)]
    #[track_caller]
    pub fn strided(self, start: usize, len: usize, stride: usize) -> Strided<'a, E, S> {
        if !self.holds(start.saturating_add(1), [(len, stride)]) {
            let message = "\0 elements at a stride of \0 do not fit in \0 elements";
            backend::fail(message, [len, stride, self.len().saturating_sub(start)]);
        }
        // SAFETY: the last element lies within this view, and so do those before it.
        unsafe { Strided::new(self.start().wrapping_add(start), len, stride, self.watch()) }
    }

    /// Like [`matrix`](Self::matrix), for rows that start `stride` elements apart. No gap has to follow the last row.
    ///
    /// # Panics
    ///
    /// If `(rows - 1) * stride + columns` is more than the length.
    #[inline(always)]
    #[track_caller]
    pub fn strided_matrix(self, rows: usize, columns: usize, stride: usize) -> Matrix<'a, E, S> {
        if !self.holds(columns, [(rows, stride)]) {
            backend::fail("\0 rows at a stride of \0 do not fit in \0 elements", [rows, stride, self.len()]);
        }
        // SAFETY: the last element lies within this view, and no other has a greater index.
        unsafe { Matrix::new(self.start(), rows, columns, stride, self.watch()) }
    }

    /// Like [`volume`](Self::volume), for layers that start `layer_stride` elements apart and rows that start
    /// `row_stride` apart.
    ///
    /// # Panics
    ///
    /// If `(layers - 1) * layer_stride + (rows - 1) * row_stride + columns` is more than the length.
    #[inline(always)]
    #[track_caller]
    pub fn strided_volume(
        self,
        [layers, rows, columns]: [usize; 3],
        [layer_stride, row_stride]: [usize; 2],
    ) -> Volume<'a, E, S> {
        if !self.holds(columns, [(layers, layer_stride), (rows, row_stride)]) {
            let message = "\0 layers at a stride of \0 do not fit in \0 elements";
            backend::fail(message, [layers, layer_stride, self.len()]);
        }
        // SAFETY: the last element lies within this view, and no other has a greater index.
        unsafe {
            Volume::new(self.start(), [layers, rows, columns], [layer_stride, row_stride], self.watch())
        }
    }

    /// Whether the length is at least `first` plus `(count - 1) * stride` for each of the `axes`.
    ///
    /// It has no special case for a count of 0, and no checked sum, because the fast entry could not prove those.
    #[inline(always)]
    fn holds<const N: usize>(self, first: usize, axes: [(usize, usize); N]) -> bool {
        // No memory is so large, and the sums of smaller numbers cannot overflow.
        const VAST: usize = usize::MAX / 5;
        let (mut needed, mut room) = (first, self.len());
        for (count, stride) in axes {
            match count.checked_mul(stride) {
                Some(span) if span < VAST && stride < VAST => {
                    (needed, room) = (needed.wrapping_add(span), room.wrapping_add(stride));
                }
                _ => return false,
            }
        }
        first < VAST && needed <= room
    }
}
