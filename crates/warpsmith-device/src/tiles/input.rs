//! The parameters from which a team loads tiles.

use core::marker::PhantomData;

use super::engine::{self, Ring};
use super::factors::{LeftTile, RightTile};
use super::layout::{Tensor, pad};
use crate::Pod;

/// A kernel parameter: a tensor whose tiles of `ROWS` by `COLUMNS` are the left factors of products.
///
/// The host passes a `Tensor<T>`. `ROWS` is that of the kernel's [`EachTile`](super::EachTile), and a row of the tile is a
/// multiple of 128 bytes.
pub struct Left<'a, T, const ROWS: usize, const COLUMNS: usize>(pub(crate) Input<'a, T>);

/// A kernel parameter: a tensor whose tiles of `ROWS` by `COLUMNS` are the right factors of products.
///
/// The host passes a `Tensor<T>`. `ROWS` is a multiple of 8 up to 256, and a row of the tile is a multiple of 128 bytes.
/// With a smaller `STRIP`, a tile can be [gathered](Self::gather) from several places.
pub struct Right<'a, T, const ROWS: usize, const COLUMNS: usize, const STRIP: usize = ROWS>(
    pub(crate) Input<'a, T>,
);

pub(crate) struct Input<'a, T> {
    tensor: Tensor<T>,
    ring: Ring,
    launch: PhantomData<&'a [T]>,
}

impl<T> Input<'_, T> {
    /// # Safety
    ///
    /// The next arguments of `scope` are those of an input.
    #[inline(always)]
    pub(crate) unsafe fn take(scope: &crate::parameter::Scope) -> Self {
        // SAFETY: passed on from the caller.
        let tensor = unsafe { super::output::take_tensor(scope) };
        Self { ring: Ring::next(&tensor), tensor, launch: PhantomData }
    }
}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Left<'_, T, ROWS, COLUMNS> {
    /// The tensor's `[batches, matrices, rows, columns]`. Dimensions that the host left out are 1.
    #[inline(always)]
    pub fn shape(&self) -> [usize; 4] {
        self.0.tensor.layout.shape()
    }

    /// The tile whose first element is at `[row, column]`, `[matrix, row, column]` or `[batch, matrix, row, column]`.
    ///
    /// Whatever lies outside the tensor is zero. The tile lives until this parameter's next load. A GPU has usually fetched
    /// it long before the call.
    #[inline(always)]
    #[track_caller]
    pub fn load<const N: usize>(&mut self, at: [usize; N]) -> LeftTile<'_, T, ROWS, COLUMNS> {
        let (Input { tensor, ring, .. }, at) = (&mut self.0, pad(at));
        LeftTile(engine::load::<T, ROWS, COLUMNS, ROWS>(tensor, ring, true, ROWS, |_| at))
    }
}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize, const STRIP: usize> Right<'_, T, ROWS, COLUMNS, STRIP> {
    /// The tensor's `[batches, matrices, rows, columns]`. Dimensions that the host left out are 1.
    #[inline(always)]
    pub fn shape(&self) -> [usize; 4] {
        self.0.tensor.layout.shape()
    }

    /// Like [`Left::load`].
    #[inline(always)]
    #[track_caller]
    pub fn load<const N: usize>(&mut self, at: [usize; N]) -> RightTile<'_, T, ROWS, COLUMNS> {
        self.load_rows(at, ROWS)
    }

    /// Like [`load`](Self::load), with zeros after the first `rows` rows.
    ///
    /// Use it where the later rows belong to something else, such as the next sequence. A product with a zero weight would
    /// not hide them, because zero times NaN is NaN.
    #[inline(always)]
    #[track_caller]
    pub fn load_rows<const N: usize>(
        &mut self,
        at: [usize; N],
        rows: usize,
    ) -> RightTile<'_, T, ROWS, COLUMNS> {
        let [batch, matrix, top, left] = pad(at);
        self.gather(rows, |first| [batch, matrix, top.saturating_add(first), left])
    }

    /// A tile whose strips of `STRIP` rows each come from a place of their own, as from the pages of a cache.
    ///
    /// `position(first)` gives the place of the strip that starts at the tile's row `first`. The rows from `rows` on are
    /// zeros, and `position` is not asked about a strip of only those.
    #[inline(always)]
    #[track_caller]
    pub fn gather<const N: usize>(
        &mut self,
        rows: usize,
        position: impl Fn(usize) -> [usize; N],
    ) -> RightTile<'_, T, ROWS, COLUMNS> {
        let Input { tensor, ring, .. } = &mut self.0;
        RightTile(engine::load::<T, ROWS, COLUMNS, STRIP>(tensor, ring, false, rows, |first| {
            pad(position(first))
        }))
    }
}
