//! A view in three dimensions, from which layers and tiles are cut with one check.

use core::marker::PhantomData;

use super::matrix::{check_column, check_row, check_tile};
use super::{Element, Matrix, Space, Strided, Writable, check_range};
use crate::backend::{self, Watch};

/// Layers of rows of elements of type `E` in the memory `S`. Made by [`View::volume`](crate::View::volume).
///
/// As in a [`Matrix`], the index that changes most slowly in memory comes first. So the point `[x, y, z]` of a grid is
/// `get(z, y, x)`.
#[must_use]
pub struct Volume<'a, E: Element, S: Space> {
    start: *mut E::Value,
    layers: usize,
    rows: usize,
    columns: usize,
    layer_stride: usize,
    row_stride: usize,
    watch: Watch,
    memory: PhantomData<(&'a (), S)>,
}

impl<'a, E: Element, S: Space> Volume<'a, E, S> {
    /// # Safety
    ///
    /// Each of the `layers` layers, `layer_stride` elements apart, meets the contract of [`Matrix::new`].
    #[inline(always)]
    pub(super) unsafe fn new(
        start: *mut E::Value,
        [layers, rows, columns]: [usize; 3],
        [layer_stride, row_stride]: [usize; 2],
        watch: Watch,
    ) -> Self {
        Self { start, layers, rows, columns, layer_stride, row_stride, watch, memory: PhantomData }
    }

    /// The number of layers.
    #[inline(always)]
    pub fn layers(self) -> usize {
        self.layers
    }

    /// The number of rows in a layer.
    #[inline(always)]
    pub fn rows(self) -> usize {
        self.rows
    }

    /// The number of elements in a row.
    #[inline(always)]
    pub fn columns(self) -> usize {
        self.columns
    }

    /// The number of elements in all layers.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.layers.wrapping_mul(self.rows).wrapping_mul(self.columns)
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.layers == 0 || self.rows == 0 || self.columns == 0
    }

    /// One layer.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn layer(self, layer: usize) -> Matrix<'a, E, S> {
        if layer >= self.layers {
            backend::fail("layer \0 is out of bounds: there are \0 layers", [layer, self.layers, 0]);
        }
        let start = self.address([layer, 0, 0]);
        // SAFETY: the layer exists, so the contract of `new` covers it.
        unsafe { Matrix::new(start, self.rows, self.columns, self.row_stride, self.watch) }
    }

    /// The elements at one row and column of every layer.
    ///
    /// # Panics
    ///
    /// If the row or the column is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn pillar(self, row: usize, column: usize) -> Strided<'a, E, S> {
        check_row(row, self.rows);
        check_column(column, self.columns);
        // SAFETY: each layer has this element.
        unsafe { Strided::new(self.address([0, row, column]), self.layers, self.layer_stride, self.watch) }
    }

    /// Reads one element.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, layer: usize, row: usize, column: usize) -> E::Value {
        self.layer(layer).get(row, column)
    }

    /// The `[layers, rows, columns]` elements from `[layer, row, column]` on, checked once here.
    ///
    /// As in [`Matrix::tile`], a constant size spares later checks.
    ///
    /// # Panics
    ///
    /// If they are out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn tile(self, [layer, row, column]: [usize; 3], [layers, rows, columns]: [usize; 3]) -> Self {
        check_range(layer, layers, self.layers, "\0 layers from layer \0 are out of bounds: there are \0");
        check_tile([row, column], [rows, columns], [self.rows, self.columns]);
        let (start, strides) = (self.address([layer, row, column]), [self.layer_stride, self.row_stride]);
        // SAFETY: each layer of the tile is a part of a layer of this volume.
        unsafe { Self::new(start, [layers, rows, columns], strides, self.watch) }
    }

    /// A position outside the volume, such as that of an empty tile, gives an address that is never used.
    #[inline(always)]
    fn address(self, [layer, row, column]: [usize; 3]) -> *mut E::Value {
        let in_layer = row.wrapping_mul(self.row_stride).wrapping_add(column);
        self.start.wrapping_add(layer.wrapping_mul(self.layer_stride).wrapping_add(in_layer))
    }
}

impl<E: Element, S: Writable> Volume<'_, E, S> {
    /// Writes one element.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, layer: usize, row: usize, column: usize, value: E::Value) {
        self.layer(layer).set(row, column, value);
    }

    /// Replaces one element, as [`View::update`](crate::View::update) does.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn update(self, layer: usize, row: usize, column: usize, f: impl FnOnce(E::Value) -> E::Value) {
        self.layer(layer).update(row, column, f);
    }
}

impl<E: Element, S: Space> Clone for Volume<'_, E, S> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<E: Element, S: Space> Copy for Volume<'_, E, S> {}
