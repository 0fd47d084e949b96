//! What products take: loaded tiles, and sums that have been rounded.

use super::engine::{Loaded, Packed};
use super::{Factor, HalfFactor};
use crate::Pod;
use crate::memory::check_index;

/// A tile that a [`Left`](super::Left) has loaded.
///
/// Give a product the tile itself at its last use, and a reference before that. A GPU can then refill its memory sooner.
#[must_use]
pub struct LeftTile<'t, T, const ROWS: usize, const COLUMNS: usize>(pub(super) Loaded<'t, T>);

/// A tile that a [`Right`](super::Right) has loaded. It is passed to products as a [`LeftTile`] is.
#[must_use]
pub struct RightTile<'t, T, const ROWS: usize, const COLUMNS: usize, const IS_TRANSPOSED: bool = false>(
    pub(super) Loaded<'t, T>,
);

/// [`Sums`](super::Sums) that have been rounded to 16 bits, to be the left factor of another product.
#[must_use]
pub struct Rounded<T, const ROWS: usize, const COLUMNS: usize>(pub(super) Packed<T, ROWS, COLUMNS>);

/// One row of a [`LeftTile`], for [`LeftTile::decode`].
#[derive(Clone, Copy)]
pub struct Row<'r, T> {
    tile: &'r Loaded<'r, T>,
    row: usize,
    columns: usize,
}

impl<T: Pod> Row<'_, T> {
    /// The element in this column of the tile.
    ///
    /// # Panics
    ///
    /// If the tile has no such column.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, column: usize) -> T {
        check_index(column, self.columns);
        self.tile.element(self.row as u32, column as u32)
    }
}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize> LeftTile<'_, T, ROWS, COLUMNS> {
    /// A left factor of any width, whose row `i` is computed from row `i` of this tile. That is how packed weights are unpacked.
    ///
    /// `f([i, j], row)` gives the elements in the columns `j` and `j + 1`, for each even `j`.
    #[inline(always)]
    #[track_caller]
    pub fn decode<U: HalfFactor, const WIDTH: usize>(
        self,
        f: impl Fn([usize; 2], Row<T>) -> [U; 2],
    ) -> Rounded<U, ROWS, WIDTH> {
        const {
            assert!(
                matches!(WIDTH, 16..=256) && WIDTH.is_multiple_of(16),
                "a factor has 16 to 256 columns, in steps of 16"
            )
        };
        let factor = Packed::from_pairs(|[i, j]| f([i, j], Row { tile: &self.0, row: i, columns: COLUMNS }));
        self.0.release();
        Rounded(factor)
    }
}

impl<'t, T, const ROWS: usize, const COLUMNS: usize> RightTile<'t, T, ROWS, COLUMNS> {
    /// The same tile with its rows as columns. It costs nothing.
    #[inline(always)]
    pub fn transposed(self) -> RightTile<'t, T, COLUMNS, ROWS, true> {
        RightTile(self.0)
    }
}

/// A matrix of `ROWS` by `DEPTH` on the left of a product: a [`LeftTile`], a [`Rounded`], or a reference to either.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no left factor of {ROWS} by {DEPTH} for this product",
    note = "it is a tile of a `Left`, or rounded sums, with the rows of the result and as many columns as the right factor has rows"
)]
#[expect(private_bounds, reason = "it seals the trait")]
pub trait LeftFactor<T, const ROWS: usize, const DEPTH: usize>: AsLeft<T, ROWS, DEPTH> {}

/// A matrix of `DEPTH` by `COLUMNS` on the right of a product: a [`RightTile`], or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no right factor of {DEPTH} by {COLUMNS} for this product",
    note = "it is a tile of a `Right`, with the left factor's type. One whose rows are the result's columns needs `.transposed()`"
)]
#[expect(private_bounds, reason = "it seals the trait")]
pub trait RightFactor<T, const DEPTH: usize, const COLUMNS: usize>: AsRight<T> {}

/// Whether a product adds to sums, or replaces zeros.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    Adding,
    Afresh,
}

/// A factor, as the engine takes it.
pub(crate) enum Operand<'s, T, const ROWS: usize, const DEPTH: usize> {
    Loaded(&'s Loaded<'s, T>),
    Packed(&'s Packed<T, ROWS, DEPTH>),
}

#[cfg_attr(not(warpsmith_gpu), expect(dead_code, reason = "the host reads tiles in place"))]
pub(crate) trait AsLeft<T, const ROWS: usize, const DEPTH: usize> {
    /// Whether the product is the last to use a loaded tile.
    const IS_LAST_USE: bool;
    const IS_PACKED: bool;
    fn operand(&self) -> Operand<'_, T, ROWS, DEPTH>;
}

#[cfg_attr(not(warpsmith_gpu), expect(dead_code, reason = "the host reads tiles in place"))]
pub(crate) trait AsRight<T> {
    const IS_LAST_USE: bool;
    /// Whether each row of the loaded tile is a column of the factor.
    const IS_TRANSPOSED: bool;
    fn tile(&self) -> &Loaded<'_, T>;
}

macro_rules! factors {
    ($is_last_use:literal $(, $reference:tt)?) => {
        impl<T: Factor, const R: usize, const K: usize> LeftFactor<T, R, K> for $($reference)? LeftTile<'_, T, R, K> {}

        impl<T: Factor, const R: usize, const K: usize> AsLeft<T, R, K> for $($reference)? LeftTile<'_, T, R, K> {
            const IS_LAST_USE: bool = $is_last_use;
            const IS_PACKED: bool = false;

            #[inline(always)]
            fn operand(&self) -> Operand<'_, T, R, K> {
                Operand::Loaded(&self.0)
            }
        }

        impl<T: HalfFactor, const R: usize, const K: usize> LeftFactor<T, R, K> for $($reference)? Rounded<T, R, K> {}

        impl<T: HalfFactor, const R: usize, const K: usize> AsLeft<T, R, K> for $($reference)? Rounded<T, R, K> {
            const IS_LAST_USE: bool = false;
            const IS_PACKED: bool = true;

            #[inline(always)]
            fn operand(&self) -> Operand<'_, T, R, K> {
                Operand::Packed(&self.0)
            }
        }

        impl<T: Factor, const K: usize, const C: usize, const TURNED: bool> RightFactor<T, K, C>
            for $($reference)? RightTile<'_, T, K, C, TURNED>
        {
        }

        impl<T: Factor, const K: usize, const C: usize, const TURNED: bool> AsRight<T>
            for $($reference)? RightTile<'_, T, K, C, TURNED>
        {
            const IS_LAST_USE: bool = $is_last_use;
            const IS_TRANSPOSED: bool = {
                assert!(
                    TURNED || size_of::<T>() == 2,
                    "a right factor of 8 bits must be `.transposed()`, so that both factors run along the depth"
                );
                assert!((K * size_of::<T>()).is_multiple_of(32), "the depth of a product is a multiple of 32 bytes");
                TURNED
            };

            #[inline(always)]
            fn tile(&self) -> &Loaded<'_, T> {
                &self.0
            }
        }
    };
}

factors!(true);
factors!(false, &);
