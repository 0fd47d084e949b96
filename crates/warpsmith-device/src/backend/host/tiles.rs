//! Moves tiles between a tensor and shared memory, as the copy engine does.

use alloc::vec;
use core::ops::Range;
use core::ptr;

use super::{Note, Request, Watch, ask, note, shared_base};
use crate::memory::Access;

pub(super) const ROW_BYTES: usize = 128;

/// Where a byte of a row lies in a tile.
#[inline(always)]
pub(super) fn swizzled(row: usize, byte: usize) -> usize {
    row * ROW_BYTES + (byte ^ (row % 8 * 16))
}

/// What a tensor map holds on the CPU.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct HostMap {
    /// The exposed address of the tensor's buffer.
    pub address: usize,
    /// The number of elements in that buffer.
    pub len: usize,
    /// The size of an element.
    pub element_bytes: usize,
    /// 1 if the kernel may store through the map, and otherwise 0.
    pub is_writable: usize,
    /// From the outermost dimension to the columns. Any entries after those are unused.
    pub shape: [usize; 5],
    /// In elements, for each dimension but the columns.
    pub strides: [usize; 4],
}

impl HostMap {
    /// The bytes that a launch passes.
    pub fn encode(self) -> [u8; 128] {
        const { assert!(size_of::<Self>() <= 128) };
        let mut bytes = [0; 128];
        // SAFETY: the map fits, and has no padding.
        unsafe { bytes.as_mut_ptr().cast::<Self>().write_unaligned(self) };
        bytes
    }

    /// # Safety
    ///
    /// `encoded` leads to the result of [`encode`](Self::encode).
    pub unsafe fn decode(encoded: *const u8) -> Self {
        // SAFETY: passed on from the caller.
        unsafe { encoded.cast::<Self>().read_unaligned() }
    }

    /// The parts of the tile at `at` that lie in the tensor. Each is at most a vector of 16 bytes, and comes with its
    /// bytes in the tile.
    #[track_caller]
    fn parts(&self, at: &[i32], rows: usize) -> impl Iterator<Item = (*mut u8, Range<usize>)> {
        let [outer @ .., top, left] = at else { unreachable!("a tensor has two dimensions at least") };
        let (size, rank) = (self.element_bytes, at.len());
        let left = i64::from(*left) * size as i64;
        assert!(
            left % 16 == 0,
            "a tile must start at a multiple of 16 bytes in its row, and not at byte {left}"
        );
        let inside = |index: i64, side: usize| usize::try_from(index).ok().filter(|index| *index < side);
        let matrix = (outer.iter().zip(self.shape).zip(self.strides))
            .try_fold(0, |sum, ((index, side), stride)| Some(sum + inside((*index).into(), side)? * stride));
        let (height, row_bytes) = (self.shape[rank - 2], self.shape[rank - 1] * size);
        (0..rows * 8).filter_map(move |index| {
            let (row, byte) = (index / 8, index % 8 * 16);
            let first = matrix? + inside(i64::from(*top) + row as i64, height)? * self.strides[rank - 2];
            let (column, place) = (inside(left + byte as i64, row_bytes)?, swizzled(row, byte));
            let start = ptr::with_exposed_provenance_mut(self.address + first * size + column);
            Some((start, place..place + (row_bytes - column).min(16)))
        })
    }

    /// Loads `rows` rows at `at` to the offset `to`, in the running block or in those of `ranks`.
    ///
    /// # Safety
    ///
    /// The map and `watch` are those of a parameter of the running kernel, and the tile lies in shared memory.
    #[track_caller]
    pub(crate) unsafe fn load(
        self,
        watch: Watch,
        at: &[i32],
        (to, rows): (u32, usize),
        barrier: u32,
        ranks: Option<u16>,
    ) {
        let mut bytes = vec![0; rows * ROW_BYTES];
        for (from, part) in self.parts(at, rows) {
            // SAFETY: the part lies in the buffer, which the launch borrows. The rows of a writable map are whole
            // aligned vectors, and every access to those is made of words of 8 bytes.
            unsafe {
                if self.is_writable == 0 {
                    bytes[part.clone()].copy_from_slice(core::slice::from_raw_parts(from, part.len()));
                } else {
                    let words = watch.load::<[u64; 2]>(Access::Global, from.cast());
                    bytes[part].copy_from_slice(bytemuck::bytes_of(&words));
                }
            }
        }
        for rank in (0..16).filter(|rank| ranks.unwrap_or(1) >> rank & 1 != 0) {
            ask(Request::Load { to, bytes: &bytes, barrier, rank: ranks.map(|_| rank) });
        }
    }

    /// Stores `rows` rows from the offset `from` at `at`.
    ///
    /// # Safety
    ///
    /// As for [`load`](Self::load), and the map is writable.
    #[track_caller]
    pub(crate) unsafe fn store(self, watch: Watch, at: &[i32], (from, rows): (u32, usize)) {
        assert!(at.iter().all(|index| *index >= 0), "a store's position cannot be negative, as {at:?} is");
        note(Note::Store(from..from + (rows * ROW_BYTES) as u32));
        for (to, part) in self.parts(at, rows) {
            // SAFETY: as in `load`. Only this thread of the host reaches the block's shared memory.
            unsafe {
                let words = shared_base().add(from as usize + part.start).cast::<[u64; 2]>().read();
                watch.store::<[u64; 2]>(Access::Global, to.cast(), words);
            }
        }
    }
}
