//! Algorithms for a whole launch, over your own type and operator. The ready-made routines are built on them.
//!
//! A kernel takes a [`Grid`] as a parameter, and calls one of its methods. On the host, the function of the same name in
//! [`launch`](crate::launch) chooses the launch's shape, and provides the grid's memory.
//!
//! ```
//! # use warpsmith::device::prelude::*;
//! use warpsmith_kernels::grid::{self, Grid};
//!
//! /// Replaces each zero with the last number before it.
//! # #[cfg(any())]
//! #[kernel(block = grid::THREADS)]
//! # fn needs_a_build_script() {}
//! pub fn fill_gaps(input: &[u32], output: Global<u32>, grid: Grid) {
//!     grid.inclusive_scan(input, output, 0, |a, b| if b == 0 { a } else { b });
//! }
//! ```
//!
//! An operator must be associative, and must ignore its identity on both sides. It need not be commutative: its first
//! operand always stands for earlier elements than its second. It may be called more than once for an element, and
//! some of its results are dropped.

pub(crate) mod look_back;
pub(crate) mod portable;
pub(crate) mod reduce;
pub(crate) mod scan;
pub(crate) mod segments;
pub(crate) mod select;
pub(crate) mod sort;

use portable::is_cuda;
use warpsmith::device::Parameter;
use warpsmith::device::prelude::*;

/// The threads of each block. Declare them with `#[kernel(block = grid::THREADS)]`, which spares many bounds checks.
pub const THREADS: usize = 256;

/// What a function of [`launch`](crate::launch) tells the kernel about one launch.
#[derive(Clone, Copy, Debug, Default, Pod)]
#[repr(C)]
pub(crate) struct Plan {
    /// An `Algorithm`. It and the next three fields are there for the kernel to check.
    pub(crate) algorithm: u32,
    pub(crate) element_bytes: u32,
    pub(crate) len: usize,
    pub(crate) blocks: u32,
    /// Whether a scan's output may be written as vectors.
    pub(crate) has_output_vectors: u32,
    /// The tiles that blocks claim. A device without a promise of progress gets a launch for each.
    pub(crate) tiles: usize,
    /// The elements of each block, where a block takes several tiles.
    pub(crate) share: usize,
    /// How many elements ahead of its own a block of a scan prefetches, or 0.
    pub(crate) ahead: usize,
    /// Where in the scratch memory the counter of claimed tiles is. The tiles' statuses follow it.
    pub(crate) counter: usize,
    pub(crate) pass: sort::Pass,
}

#[derive(Clone, Copy)]
pub(crate) enum Algorithm {
    Reduce = 1,
    Scan,
    Select,
    SegmentedReduce,
    Sort,
}

/// A kernel parameter: all threads of the launch, with the memory that they need to work together.
///
/// Every thread must call the same method with the same arguments.
///
/// # Panics
///
/// Each method panics if the host has prepared the grid for another algorithm, input or launch.
#[derive(Parameter)]
pub struct Grid<'a> {
    pub(crate) plan: Plan,
    pub(crate) scratch: Global<'a, u64>,
    /// What has not been taken yet.
    pub(crate) shared: SharedSlice<'a, u8>,
}

/// The shared memory that [`Grid::take`] uses for `count` elements.
pub(crate) const fn room<T>(count: usize) -> usize {
    (count * size_of::<T>()).next_multiple_of(128)
}

/// The shared memory that [`Grid::claim_tile`] uses.
pub(crate) const CLAIM_BYTES: usize = room::<u32>(1);

impl<'a> Grid<'a> {
    /// Checks that the host has prepared this call, and that there are `shared_bytes`, which spares later checks.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn check<T>(&mut self, algorithm: Algorithm, input: &[T], shared_bytes: usize) {
        let (plan, block, grid) = (self.plan, block_dim(), grid_dim());
        let is_same_call = (plan.algorithm, plan.element_bytes as usize, plan.len)
            == (algorithm as u32, size_of::<T>(), input.len());
        let is_same_launch =
            (block.x, block.y * block.z, grid.x, grid.y * grid.z) == (THREADS, 1, plan.blocks as usize, 1);
        assert!(
            is_same_call && is_same_launch && self.shared.len() >= shared_bytes,
            "the grid was prepared for another call. Use the function of `launch` that is named after this method, and pass on the launch and the buffers that it gives"
        );
        self.shared = self.shared.part(0, shared_bytes);
    }

    /// Takes the next `count` elements of the shared memory.
    #[inline(always)]
    pub(crate) fn take<T: Pod>(&mut self, count: usize) -> SharedSlice<'a, T> {
        let (own, room) = (self.shared.part(0, room::<T>(count)), room::<T>(count));
        self.shared = self.shared.part(room, self.shared.len() - room);
        own.part(0, count * size_of::<T>()).cast::<T>().part(0, count)
    }

    /// The number of the block's tile. Every thread of the block must call this.
    ///
    /// A block waits only for earlier tiles, so their blocks must be running. NVIDIA's GPUs start blocks in order, which
    /// NVIDIA's own scans rely on. On any other device, a block takes the next number from a counter when it starts.
    #[inline(always)]
    pub(crate) fn claim_tile(&mut self) -> usize {
        let claimed = self.take::<u32>(1);
        if is_cuda() {
            return block_idx().x;
        }
        if thread_idx().x == 0 {
            claimed.set(0, self.scratch.cast::<u32>().atomic_add(2 * self.plan.counter, 1));
        }
        sync_block();
        claimed.get(0) as usize
    }

    /// How many tiles there are to claim.
    #[inline(always)]
    pub(crate) fn tiles(&self) -> usize {
        if is_cuda() { grid_dim().x } else { self.plan.tiles }
    }

    /// The scratch memory after the counter of [`claim_tile`](Self::claim_tile), which starts as zeros.
    #[inline(always)]
    pub(crate) fn statuses(&self) -> Global<'a, u64> {
        let start = self.plan.counter + COUNTER_WORDS;
        self.scratch.part(start, self.scratch.len().saturating_sub(start))
    }
}

/// The counter has a cache line to itself.
pub(crate) const COUNTER_WORDS: usize = 16;
