//! The copy engine that moves whole tiles, which NVIDIA calls TMA.

use core::marker::PhantomData;

use super::{Barrier, Tile};
use crate::backend::Watch;
#[cfg(not(warpsmith_gpu))]
use crate::backend::{Group, HostMap, Note, note};
use crate::{InGlobal, Pod, ReadOnly, Space};

/// A kernel parameter: a tensor of `RANK` dimensions, from which one thread loads a whole [`Tile`] of `ROWS` rows.
///
/// The host passes `&warpsmith::TensorMap<T, ROWS, RANK>`. A position in a matrix is `[row, column]` in elements, and a
/// column is a multiple of 16 bytes. With 3 to 5 dimensions, the numbers before those two choose the matrix, as in
/// `[batch, head, row, column]`. Any part of a tile may lie outside its matrix: it loads as zeros, and is not stored.
pub struct TensorMap<'a, T, const ROWS: usize, const RANK: usize = 2, S: Space = ReadOnly> {
    encoded: *const Encoded<T, ROWS, S, RANK>,
    #[cfg_attr(warpsmith_gpu, expect(dead_code, reason = "only the CPU has a checker"))]
    watch: Watch,
    launch: PhantomData<&'a ()>,
}

/// A kernel parameter: a [`TensorMap`] that also stores. The host passes `&mut warpsmith::TensorMapMut<T, ROWS, RANK>`.
pub type TensorMapMut<'a, T, const ROWS: usize, const RANK: usize = 2> =
    TensorMap<'a, T, ROWS, RANK, InGlobal>;

/// What the driver makes of a tensor, and a launch passes. Its type tells the maps apart.
#[doc(hidden)]
#[repr(C, align(128))]
pub struct Encoded<T, const ROWS: usize, S, const RANK: usize = 2>([u8; 128], PhantomData<(T, S)>);

/// One `cp.async.bulk.tensor` of `RANK` dimensions. The position `$at` stands between the texts `$before` and `$after`, and
/// the instruction takes it from the column outwards.
macro_rules! bulk {
    ($arch:literal, $before:literal, $at:ident, $after:literal, $($operands:tt)*) => {
        match RANK {
            2 => bulk!(@ $arch, 2, $before, $at, [2], $after, $($operands)*),
            3 => bulk!(@ $arch, 3, $before, $at, [2 3], $after, $($operands)*),
            4 => bulk!(@ $arch, 4, $before, $at, [2 3 4], $after, $($operands)*),
            _ => bulk!(@ $arch, 5, $before, $at, [2 3 4 5], $after, $($operands)*),
        }
    };
    (@ $arch:literal, $rank:literal, $before:literal, $at:ident, [$($back:literal)*], $after:literal, $($operands:tt)*) => {
        needs!(
            $arch,
            concat!("cp.async.bulk.tensor.", $rank, "d", $before, "{{{}", $(bulk!(# $back),)* "}}", $after),
            in(reg32) $at[..][$rank - 1], $(in(reg32) $at[..][$rank - $back],)* $($operands)*
        )
    };
    (# $back:literal) => { ", {}" };
}

impl<T, const ROWS: usize, S, const RANK: usize> Encoded<T, ROWS, S, RANK> {
    /// # Safety
    ///
    /// The driver wrote `bytes` for tiles of this type, and a launch gets them only with the borrow that `S` asks for.
    pub unsafe fn new(bytes: [u8; 128]) -> Self {
        Self(bytes, PhantomData)
    }
}

impl<T: Pod, const ROWS: usize, const RANK: usize, S: Space> TensorMap<'_, T, ROWS, RANK, S> {
    /// The bytes that one load delivers, also where the tile lies outside the matrix.
    pub const BYTES: usize = ROWS * 128;

    /// # Safety
    ///
    /// `encoded` is a parameter of the running kernel, and `watch` is that kernel's.
    #[inline(always)]
    pub(crate) unsafe fn new(encoded: *const Encoded<T, ROWS, S, RANK>, watch: Watch) -> Self {
        const { assert!(matches!(RANK, 2..=5), "a tensor map has 2 to 5 dimensions") };
        Self { encoded, watch, launch: PhantomData }
    }

    #[cfg(not(warpsmith_gpu))]
    fn on_host(self) -> HostMap {
        // SAFETY: a launch takes only the maps of its own backend, and those of the CPU hold this.
        unsafe { HostMap::decode(self.encoded.cast()) }
    }

    /// Fetches the map itself, so that its first use waits less.
    #[inline(always)]
    #[track_caller]
    pub fn prefetch(self) {
        on_host!();
        // SAFETY: the map is valid.
        unsafe { needs!("sm_90", "prefetch.tensormap [{}];", in(reg64) self.encoded) }
    }

    /// Starts to load the tile at the position `at`, and counts its [`BYTES`](Self::BYTES) at `barrier` as they land.
    ///
    /// # Safety
    ///
    /// The column is a multiple of 16 bytes, an arrival announces the bytes to this phase of the barrier, and the block does
    /// not end before the phase does.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load(self, at: [i32; RANK], to: Tile<T, ROWS>, barrier: Barrier) {
        let to = to.address(0, 0);
        // SAFETY: the map keeps to its tensor and to the size of the tile. The caller vouches for the rest.
        unsafe {
            on_host!(self.on_host().load(self.watch, &at, (to, ROWS), barrier.address, None));
            bulk!(
                "sm_90",
                ".shared::cluster.global.mbarrier::complete_tx::bytes [{to}], [{map}, ", at, "], [{barrier}];",
                to = in(reg32) to, map = in(reg64) self.encoded, barrier = in(reg32) barrier.address,
            );
        }
    }

    /// Like [`load`](Self::load), to the twins of `to` and `barrier` in each block whose rank has its bit in `ranks`.
    ///
    /// # Safety
    ///
    /// The cluster has those blocks, and the contract of `load` holds in each.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn multicast(self, at: [i32; RANK], to: Tile<T, ROWS>, barrier: Barrier, ranks: u16) {
        let to = to.address(0, 0);
        // SAFETY: as in `load`.
        unsafe {
            on_host!(self.on_host().load(self.watch, &at, (to, ROWS), barrier.address, Some(ranks)));
            bulk!(
                "sm_90a",
                ".shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [{to}], [{map}, ",
                at,
                "], [{barrier}], {ranks};",
                to = in(reg32) to, map = in(reg64) self.encoded, barrier = in(reg32) barrier.address,
                ranks = in(reg16) ranks,
            );
        }
    }
}

impl<T: Pod, const ROWS: usize, const RANK: usize> TensorMapMut<'_, T, ROWS, RANK> {
    /// Starts to store `from` at the position `at`. Its writers have called [`publish_tiles`](super::publish_tiles).
    ///
    /// # Safety
    ///
    /// No number in `at` is negative, the column is a multiple of 16 bytes, and this thread does not end before
    /// [`wait_for_stores`] has covered the store.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn store(self, at: [i32; RANK], from: Tile<T, ROWS>) {
        let from = from.address(0, 0);
        // SAFETY: the map keeps to its tensor, which the launch borrows exclusively, and to the size of the tile.
        unsafe {
            on_host!(self.on_host().store(self.watch, &at, (from, ROWS)));
            bulk!(
                "sm_90",
                ".global.shared::cta.bulk_group [{map}, ", at, "], [{from}]; cp.async.bulk.commit_group;",
                map = in(reg64) self.encoded, from = in(reg32) from,
            );
        }
    }
}

/// Waits until this thread's stores, but for the latest `PENDING`, have read their tiles, which may then be written again.
#[inline(always)]
#[track_caller]
pub fn wait_for_stores<const PENDING: usize>() {
    on_host!(note(Note::Await { kind: Group::Stores, pending: PENDING }));
    // SAFETY: it only waits.
    unsafe { needs!("sm_90", "cp.async.bulk.wait_group.read {};", const PENDING) }
}

impl<T, const ROWS: usize, const RANK: usize, S: Space> Clone for TensorMap<'_, T, ROWS, RANK, S> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const ROWS: usize, const RANK: usize, S: Space> Copy for TensorMap<'_, T, ROWS, RANK, S> {}
