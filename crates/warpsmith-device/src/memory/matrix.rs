//! A view in two dimensions, from which rows and tiles are cut with one check.

use core::marker::PhantomData;

use super::{Element, Space, Strided, View, Writable, check_range};
use crate::backend::{self, Watch};

/// Rows of elements of type `E` in the memory `S`. Made by [`View::matrix`].
#[must_use]
pub struct Matrix<'a, E: Element, S: Space> {
    start: *mut E::Value,
    rows: usize,
    columns: usize,
    stride: usize,
    watch: Watch,
    memory: PhantomData<(&'a (), S)>,
}

impl<'a, E: Element, S: Space> Matrix<'a, E, S> {
    /// # Safety
    ///
    /// Each of the `rows` rows, `stride` elements apart, meets the contract of [`View::new`].
    #[inline(always)]
    pub(super) unsafe fn new(
        start: *mut E::Value,
        rows: usize,
        columns: usize,
        stride: usize,
        watch: Watch,
    ) -> Self {
        Self { start, rows, columns, stride, watch, memory: PhantomData }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn rows(self) -> usize {
        self.rows
    }

    /// The number of elements in a row.
    #[inline(always)]
    pub fn columns(self) -> usize {
        self.columns
    }

    /// The number of elements in all rows.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.rows.wrapping_mul(self.columns)
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.rows == 0 || self.columns == 0
    }

    /// One row.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn row(self, row: usize) -> View<'a, E, S> {
        check_row(row, self.rows);
        // SAFETY: the row exists, so the contract of `new` covers it.
        unsafe { View::new(self.address(row, 0), self.columns, self.watch) }
    }

    /// One column.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn column(self, column: usize) -> Strided<'a, E, S> {
        check_column(column, self.columns);
        // SAFETY: each row has this element.
        unsafe { Strided::new(self.address(0, column), self.rows, self.stride, self.watch) }
    }

    /// Reads one element.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, row: usize, column: usize) -> E::Value {
        self.row(row).get(column)
    }

    /// The `[rows, columns]` elements from `[row, column]` on, checked once here.
    ///
    /// With a constant size, the compiler drops the check of any index that it knows to be smaller:
    /// a constant, an unrolled loop's counter, or a thread index under a declared block shape.
    ///
    /// # Panics
    ///
    /// If they are out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn tile(self, [row, column]: [usize; 2], [rows, columns]: [usize; 2]) -> Self {
        check_tile([row, column], [rows, columns], [self.rows, self.columns]);
        // SAFETY: each row of the tile is a part of a row of this matrix.
        unsafe { Self::new(self.address(row, column), rows, columns, self.stride, self.watch) }
    }

    /// The matrix in tiles of `rows` whole rows, from the top, without any rows left over. They need no check.
    ///
    /// # Panics
    ///
    /// If `rows` is 0.
    #[inline(always)]
    #[track_caller]
    pub fn row_chunks(self, rows: usize) -> impl ExactSizeIterator<Item = Self> {
        (0..self.rows / nonzero(rows)).map(move |chunk| {
            // SAFETY: these are rows of this matrix.
            unsafe { Self::new(self.address(chunk * rows, 0), rows, self.columns, self.stride, self.watch) }
        })
    }

    /// Like [`row_chunks`](Self::row_chunks), in tiles of `columns` whole columns, from the left.
    ///
    /// # Panics
    ///
    /// If `columns` is 0.
    #[inline(always)]
    #[track_caller]
    pub fn column_chunks(self, columns: usize) -> impl ExactSizeIterator<Item = Self> {
        (0..self.columns / nonzero(columns)).map(move |chunk| {
            // SAFETY: each row of the tile is a part of a row of this matrix.
            unsafe {
                Self::new(self.address(0, chunk * columns), self.rows, columns, self.stride, self.watch)
            }
        })
    }

    /// A position outside the matrix, such as that of an empty tile, gives an address that is never used.
    #[inline(always)]
    fn address(self, row: usize, column: usize) -> *mut E::Value {
        self.start.wrapping_add(row.wrapping_mul(self.stride).wrapping_add(column))
    }
}

impl<E: Element, S: Writable> Matrix<'_, E, S> {
    /// Writes one element.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, row: usize, column: usize, value: E::Value) {
        self.row(row).set(column, value);
    }

    /// Replaces one element, as [`View::update`] does.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn update(self, row: usize, column: usize, f: impl FnOnce(E::Value) -> E::Value) {
        self.row(row).update(column, f);
    }
}

impl<E: Element, S: Space> Clone for Matrix<'_, E, S> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<E: Element, S: Space> Copy for Matrix<'_, E, S> {}

#[inline(always)]
#[track_caller]
fn nonzero(size: usize) -> usize {
    if size == 0 {
        backend::fail("a chunk must not be empty", [0; 3]);
    }
    size
}

#[inline(always)]
#[track_caller]
pub(super) fn check_row(row: usize, rows: usize) {
    if row >= rows {
        backend::fail("row \0 is out of bounds: there are \0 rows", [row, rows, 0]);
    }
}

#[inline(always)]
#[track_caller]
pub(super) fn check_column(column: usize, columns: usize) {
    if column >= columns {
        backend::fail("column \0 is out of bounds: there are \0 columns", [column, columns, 0]);
    }
}

/// Panics unless the tile of this `size` at `[row, column]` lies within the `whole`.
#[inline(always)]
#[track_caller]
pub(super) fn check_tile([row, column]: [usize; 2], size: [usize; 2], whole: [usize; 2]) {
    check_range(row, size[0], whole[0], "\0 rows from row \0 are out of bounds: there are \0");
    check_range(column, size[1], whole[1], "\0 columns from column \0 are out of bounds: there are \0");
}
