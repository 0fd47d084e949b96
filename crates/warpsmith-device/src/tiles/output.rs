//! The tiles of a result, each of which belongs to one team.

use core::marker::PhantomData;
use core::ops::Range;

use super::layout::{Tensor, TensorLayout, Window};
use super::{Column, Stored, Sums, engine, order};
use crate::parameter::Scope;

/// The teams that run together take tiles from this many rows, so that their inputs stay in the cache.
const BAND_ROWS: usize = 2048;

/// A kernel parameter: a tensor that is cut into tiles of `ROWS` by `COLUMNS`, each of which goes to one team.
///
/// The host passes a `TensorMut<T>`. `ROWS` is 64, 128, 192 or 256, and `COLUMNS` is a multiple of 8 up to 256, or 1. A `for`
/// loop over it gives the team's own tiles.
pub struct EachTile<'a, T, const ROWS: usize, const COLUMNS: usize> {
    tensor: Tensor<T>,
    /// The number of this team, and that of all teams.
    team: [u32; 2],
    launch: PhantomData<&'a mut [T]>,
}

/// The tiles of an [`EachTile`] that belong to this team.
#[must_use]
pub struct Tiles<'a, T, const ROWS: usize, const COLUMNS: usize> {
    all: EachTile<'a, T, ROWS, COLUMNS>,
    is_folded: bool,
    /// Whether the second tile of a folded pair is next.
    is_second: bool,
}

/// A tile of a result, or some of its rows. No other team can reach those elements.
#[must_use]
pub struct OutTile<'a, T, const ROWS: usize, const COLUMNS: usize> {
    tensor: Tensor<T>,
    corner: [usize; 4],
    /// The rows of the tensor that it owns.
    first: usize,
    end: usize,
    launch: PhantomData<&'a mut [T]>,
}

/// # Safety
///
/// The next arguments of `scope` are a buffer, its layout and its map.
#[inline(always)]
pub(super) unsafe fn take_tensor<T>(scope: &Scope) -> Tensor<T> {
    // SAFETY: passed on from the caller.
    unsafe {
        let (start, layout) = (scope.next().start.cast(), scope.next().start.cast::<TensorLayout>());
        Tensor { start, layout: layout.read_unaligned(), map: scope.next().start.cast() }
    }
}

impl<'a, T: Stored, const ROWS: usize, const COLUMNS: usize> EachTile<'a, T, ROWS, COLUMNS> {
    /// # Safety
    ///
    /// The next arguments of `scope` are those of an output, and each team takes them once.
    #[inline(always)]
    pub(crate) unsafe fn from_arguments(scope: &Scope) -> Self {
        // SAFETY: passed on from the caller.
        let tensor = unsafe { take_tensor(scope) };
        Self { team: engine::join_team(&tensor, ROWS, scope), tensor, launch: PhantomData }
    }

    /// The tensor's `[batches, matrices, rows, columns]`. Dimensions that the host left out are 1.
    #[inline(always)]
    pub fn shape(&self) -> [usize; 4] {
        self.tensor.layout.shape()
    }

    /// The team's tiles in another order, for work that grows with the row, as in causal attention.
    ///
    /// One team gets a matrix's last row of tiles and its first, the next team the rows beside those, and so on. All teams
    /// then have about as much to do.
    #[inline(always)]
    pub fn folded(self) -> Tiles<'a, T, ROWS, COLUMNS> {
        let [batches, matrices, rows, columns] = self.tensor.layout.shape;
        let in_matrix = rows.div_ceil(ROWS as u32).wrapping_mul(columns.div_ceil(COLUMNS as u32));
        // With a team for each tile, pairs would only leave half of the teams idle.
        let is_folded = in_matrix.wrapping_mul(matrices).wrapping_mul(batches) > self.team[1];
        Tiles { all: self, is_folded, is_second: false }
    }

    /// Each of the team's tiles, with the tile of `other` that has the same place in its own grid of tiles.
    ///
    /// Where `other` has no such tile, storing to it does nothing.
    #[inline(always)]
    pub fn zip<U: Stored, const WIDTH: usize>(
        self,
        other: EachTile<'a, U, ROWS, WIDTH>,
    ) -> impl Iterator<Item = (OutTile<'a, T, ROWS, COLUMNS>, OutTile<'a, U, ROWS, WIDTH>)> {
        self.into_iter().map(move |own| {
            let [batch, matrix, top, left] = own.corner;
            (own, other.tile([batch, matrix, top, left / COLUMNS * WIDTH]))
        })
    }

    #[inline(always)]
    fn tile(&self, corner: [usize; 4]) -> OutTile<'a, T, ROWS, COLUMNS> {
        let end = corner[2] + self.tensor.window(corner, [ROWS, COLUMNS]).rows as usize;
        OutTile { tensor: self.tensor, corner, first: corner[2], end, launch: PhantomData }
    }
}

impl<'a, T: Stored, const ROWS: usize, const COLUMNS: usize> IntoIterator for EachTile<'a, T, ROWS, COLUMNS> {
    type Item = OutTile<'a, T, ROWS, COLUMNS>;
    type IntoIter = Tiles<'a, T, ROWS, COLUMNS>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        Tiles { all: self, is_folded: false, is_second: false }
    }
}

impl<'a, T: Stored, const ROWS: usize, const COLUMNS: usize> Iterator for Tiles<'a, T, ROWS, COLUMNS> {
    type Item = OutTile<'a, T, ROWS, COLUMNS>;

    /// There are fewer than 2³¹ tiles and no more teams, so nothing here overflows.
    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        engine::deal();
        let ([batches, matrices, rows, columns], [index, teams]) = (self.all.tensor.layout.shape, self.all.team);
        let (down, across) = (rows.div_ceil(ROWS as u32), columns.div_ceil(COLUMNS as u32));
        let in_matrix = if self.is_folded { down.div_ceil(2) } else { down }.wrapping_mul(across);
        if index >= in_matrix.wrapping_mul(matrices).wrapping_mul(batches) {
            return None;
        }
        let (matrix, index) = (index / in_matrix.max(1), index % in_matrix.max(1));
        let [row, column] = if self.is_folded {
            let (upper, column) = (index / across.max(1), index % across.max(1));
            let row = if self.is_second { upper } else { down - 1 - upper };
            self.is_second = row != upper;
            [row, column]
        } else {
            order::in_bands(index, [down, across], (BAND_ROWS / ROWS) as u32)
        };
        self.all.team[0] += if self.is_second { 0 } else { teams };
        let (batch, matrix) = (matrix / matrices.max(1), matrix % matrices.max(1));
        Some(self.all.tile([batch as usize, matrix as usize, row as usize * ROWS, column as usize * COLUMNS]))
    }
}

impl<T: Stored, const ROWS: usize, const COLUMNS: usize> OutTile<'_, T, ROWS, COLUMNS> {
    /// The `[batch, matrix, row, column]` at which the whole tile starts.
    #[inline(always)]
    pub fn corner(&self) -> [usize; 4] {
        self.corner
    }

    /// The rows of the tensor that this owns.
    #[inline(always)]
    pub fn rows(&self) -> Range<usize> {
        self.first..self.end
    }

    /// Splits off those of its rows that lie above the tensor's row `end`. Both parts keep the same corner.
    ///
    /// That serves a tile which spans several sequences or groups: each part gets the sums of its own.
    #[inline(always)]
    pub fn take_rows_above(&mut self, end: usize) -> Self {
        let end = end.max(self.first).min(self.end);
        Self { first: core::mem::replace(&mut self.first, end), end, ..*self }
    }

    /// Sums of the tile's size, all zeros.
    #[inline(always)]
    #[track_caller]
    pub fn zeros(&self) -> Sums<ROWS, COLUMNS> {
        Sums::zeros()
    }

    /// `f(x, old)` in the place of each `x`, where `old` is what the tensor holds there now, or zero if this does not own it.
    #[inline(always)]
    #[track_caller]
    pub fn combine(&self, sums: Sums<ROWS, COLUMNS>, f: impl Fn(f32, f32) -> f32) -> Sums<ROWS, COLUMNS> {
        let (window, skipped) = self.window();
        sums.map(|[i, j], x| f(x, if i as u32 >= skipped { window.get(i as u32, j as u32).widen() } else { 0.0 }))
    }

    /// Writes the nearest `T` to each sum, in the rows that this owns and the columns that exist.
    #[inline(always)]
    #[track_caller]
    pub fn store(self, mut sums: Sums<ROWS, COLUMNS>) {
        let (window, skipped) = self.window();
        sums.0.settle();
        // SAFETY: this owns the window's rows from `skipped` on.
        unsafe { engine::store(&self.tensor, self.corner, window, skipped, sums.0) }
    }

    /// The tile's elements up to the last row that this owns, and how many rows at its top are not owned.
    #[inline(always)]
    fn window(&self) -> (Window<T>, u32) {
        let top = self.corner[2];
        (self.tensor.window(self.corner, [self.end - top, COLUMNS]), (self.first - top) as u32)
    }
}

impl<T: Stored, const ROWS: usize> OutTile<'_, T, ROWS, 1> {
    /// Writes the nearest `T` to each number, in the rows that this owns.
    #[inline(always)]
    pub fn store_column(self, column: Column<ROWS>) {
        let (window, skipped) = self.window();
        column.0.for_each(|row, value| {
            if row >= skipped && window.holds(row, 0) {
                // SAFETY: this owns that element.
                unsafe { window.at(row, 0).write(T::nearest(value)) }
            }
        });
    }
}
