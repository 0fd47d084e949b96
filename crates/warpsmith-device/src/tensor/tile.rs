//! The layout of shared memory that the tensor cores and the copy engine agree on.

use super::address_of;
use crate::memory::{check_index, check_range};
use crate::{InShared, Lanes, Pod, View, backend, has_arch};

const ROW_BYTES: usize = 128;
/// The swizzle repeats after this many rows, and the hardware takes its phase from the address.
const PERIOD: usize = 8;
const ALIGN: usize = PERIOD * ROW_BYTES;

/// `ROWS` rows of 128 bytes in shared memory, where `ROWS` is a multiple of 8.
///
/// Vector `v` of the eight in row `r` lies at place `v ^ r % 8`, so that neither a row nor a column of vectors has a bank
/// conflict. NVIDIA calls this the 128-byte swizzle.
#[derive(Clone, Copy)]
pub struct Tile<'a, T: Pod, const ROWS: usize> {
    view: View<'a, T, InShared>,
    /// The start again, in the 32 bits that instructions take.
    start: u32,
}

/// The length of the `Shared` that holds a [`Tile`] of this many rows, with room to align it.
pub const fn tile_len<T>(rows: usize) -> usize {
    (rows * ROW_BYTES + ALIGN) / size_of::<T>()
}

impl<'a, T: Pod, const ROWS: usize> Tile<'a, T, ROWS> {
    /// The number of elements in a row.
    pub const COLUMNS: usize = {
        assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8), "the elements of a tile have 1, 2, 4 or 8 bytes");
        assert!(ROWS > 0 && ROWS.is_multiple_of(PERIOD), "the rows of a tile are a multiple of 8");
        ROW_BYTES / size_of::<T>()
    };

    /// The tile in `memory`, which has at least [`tile_len`] elements.
    #[inline(always)]
    #[track_caller]
    pub fn new<const LEN: usize>(memory: crate::Shared<'a, T, LEN>) -> Self {
        const { assert!(LEN >= tile_len::<T>(ROWS), "give this `Shared` the length `tile_len::<T>(ROWS)`") };
        Self::within(*memory)
    }

    /// Like [`new`](Self::new), for memory whose length is known only at the launch, or a part of some.
    ///
    /// # Panics
    ///
    /// If `memory` has fewer than [`tile_len`] elements, or does not start at a multiple of their size.
    #[inline(always)]
    #[track_caller]
    pub fn within(memory: crate::SharedSlice<'a, T>) -> Self {
        if memory.len() < tile_len::<T>(ROWS) {
            let message = "a tile of \0 rows needs \0 elements of shared memory, but has \0";
            backend::fail(message, [ROWS, tile_len::<T>(ROWS), memory.len()]);
        }
        let gap = address_of(memory).wrapping_neg() as usize % ALIGN;
        if align_of::<T>() < size_of::<T>() && !gap.is_multiple_of(size_of::<T>()) {
            backend::fail(
                "the memory of this tile must start at a multiple of \0 bytes",
                [size_of::<T>(), 0, 0],
            );
        }
        Self {
            view: memory.part(gap / size_of::<T>(), ROWS * Self::COLUMNS),
            start: address_of(memory) + gap as u32,
        }
    }

    /// The `PART` rows from row `first` on, which is a multiple of 8.
    ///
    /// # Panics
    ///
    /// If they are out of bounds, or `first` is no such multiple.
    #[inline(always)]
    #[track_caller]
    pub fn rows<const PART: usize>(self, first: usize) -> Tile<'a, T, PART> {
        check_range(first, PART, ROWS, "\0 rows from row \0 are out of bounds: there are \0");
        if !first.is_multiple_of(PERIOD) {
            backend::fail("a tile cannot start at row \0 of another. Use a multiple of 8", [first, 0, 0]);
        }
        Tile {
            view: self.view.part(first * Self::COLUMNS, PART * Tile::<T, PART>::COLUMNS),
            start: self.start + (first * ROW_BYTES) as u32,
        }
    }

    /// Reads one element.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, row: usize, column: usize) -> T {
        self.view.get(Self::element_index(row, column))
    }

    /// Writes one element.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, row: usize, column: usize, value: T) {
        self.view.set(Self::element_index(row, column), value);
    }

    /// The memory as vectors of 16 bytes, and the index in it of one of the eight vectors of a row.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn vector<const N: usize>(
        self,
        row: usize,
        vector: usize,
    ) -> (View<'a, Lanes<T, N>, InShared>, usize) {
        const { assert!(size_of::<[T; N]>() == 16, "the vectors of a tile have 16 bytes") };
        // SAFETY: a tile is aligned to far more than a vector.
        (unsafe { self.view.aligned_vectors() }, Self::vector_index(row, vector))
    }

    #[inline(always)]
    #[track_caller]
    fn vector_index(row: usize, vector: usize) -> usize {
        check_index(row, ROWS);
        check_index(vector, 8);
        row * 8 + (vector ^ (row % PERIOD))
    }

    #[inline(always)]
    #[track_caller]
    fn element_index(row: usize, column: usize) -> usize {
        let lanes = Self::COLUMNS / 8;
        check_index(column, Self::COLUMNS);
        Self::vector_index(row, column / lanes) * lanes + column % lanes
    }

    /// The address of one of the eight vectors of a row.
    #[inline(always)]
    #[track_caller]
    pub(super) fn address(self, row: usize, vector: usize) -> u32 {
        self.start + Self::vector_index(row, vector) as u32 * 16
    }
}

/// Lets the copy engine and the tensor cores see what this thread has written to tiles, also by copies that it has
/// waited for.
///
/// They read by a path of their own. Each thread that wrote calls this, and then meets the thread that starts the
/// store or the product at a barrier.
#[inline(always)]
#[cfg_attr(not(warpsmith_gpu), track_caller)]
pub fn publish_tiles() {
    on_host!(backend::note(backend::Note::Publish));
    if has_arch!("sm_90") {
        // SAFETY: it only orders.
        unsafe { needs!("sm_90", "fence.proxy.async.shared::cta;") }
    }
}
