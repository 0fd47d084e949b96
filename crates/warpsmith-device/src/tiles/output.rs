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
    /// The index of the next tile, and the distance from one of the team's tiles or folded pairs to its next.
    next: u32,
    stride: u32,
    is_folded: bool,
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
        // With a team for each tile, pairs would only leave half of the teams idle.
        if self.count() <= self.team[1] {
            return self.into_iter();
        }
        Tiles { next: 2 * self.team[0], stride: 2 * self.team[1], is_folded: true, all: self }
    }

    /// The tiles down and across a matrix.
    #[inline(always)]
    fn sides(&self) -> [u32; 2] {
        let [.., rows, columns] = self.tensor.layout.shape;
        [rows.div_ceil(ROWS as u32), columns.div_ceil(COLUMNS as u32)]
    }

    /// All tiles, which are fewer than 2³¹. A product can wrap only if another side is 0.
    #[inline(always)]
    fn count(&self) -> u32 {
        let ([batches, matrices, ..], [down, across]) = (self.tensor.layout.shape, self.sides());
        down.wrapping_mul(across).wrapping_mul(matrices).wrapping_mul(batches)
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
        // The fewest teams that need no more rounds. Their last round is then full, and keeps the memory as busy as the others.
        let (count, [own, teams]) = (self.count(), self.team);
        let stride = count.div_ceil(count.div_ceil(teams.max(1)).max(1));
        Tiles { next: if own < stride { own } else { count }, stride, is_folded: false, all: self }
    }
}

impl<'a, T: Stored, const ROWS: usize, const COLUMNS: usize> Iterator for Tiles<'a, T, ROWS, COLUMNS> {
    type Item = OutTile<'a, T, ROWS, COLUMNS>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        engine::deal();
        let (index, matrices, [down, across]) =
            (self.next, self.all.tensor.layout.shape[1], self.all.sides());
        if index >= self.all.count() {
            return None;
        }
        let (matrix, own) = order::divide(index, down * across);
        let ([row, column], step) = match self.is_folded {
            true => (
                [order::folded(index, down), order::divide(own, down).0],
                if index % 2 == 0 { 1 } else { self.stride - 1 },
            ),
            false => (order::in_bands(own, [down, across], (BAND_ROWS / ROWS) as u32), self.stride),
        };
        self.next = index.saturating_add(step);
        let (batch, matrix) = order::divide(matrix, matrices);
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
        sums.map(|[i, j], x| {
            f(x, if i as u32 >= skipped { window.get(i as u32, j as u32).widen() } else { 0.0 })
        })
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
