//! The barrier of a whole grid.
//!
//! On a GPU one thread speaks for its block, in a word of global memory that each launch gets zeroed. From its lowest bits up,
//! the word counts the blocks that wait and those that have ended. The block that makes the two counts complete clears the
//! first, and flips the highest bit, for which the others wait.

use crate::{Global, SharedSlice};
#[cfg(warpsmith_gpu)]
use crate::{Ordering, backend, block_dim, grid_dim, sync_block, thread_idx};

/// A parameter that lets all the threads of a launch wait for each other. The host passes nothing for it.
///
/// All the blocks of such a launch run at once, so it may have no more of them than `KernelHandle::max_blocks` gives.
#[derive(Clone, Copy)]
#[cfg_attr(
    not(warpsmith_gpu),
    expect(dead_code, reason = "the host's compile leaves the barrier to its scheduler")
)]
pub struct GridBarrier<'a> {
    word: Global<'a, u32>,
    /// The block's threads that have not ended, and the number of the thread that speaks for them.
    block: SharedSlice<'a, u32>,
}

impl<'a> GridBarrier<'a> {
    /// Every thread of the launch calls it first, with the same word. Nothing else uses `block`, which has two elements.
    #[inline(always)]
    pub(crate) fn start(word: Global<'a, u32>, block: SharedSlice<'a, u32>) -> Self {
        #[cfg(warpsmith_gpu)]
        {
            block.set(RUNNING, (block_dim().x * block_dim().y * block_dim().z) as u32);
            sync_block();
        }
        Self { word, block }
    }

    /// Waits until every thread of the launch has called this or has ended.
    ///
    /// What the waiting threads wrote before the call, they all see after it. It is a barrier of the block too, and as with
    /// [`sync_block`](crate::sync_block), the checker wants all threads of one block to meet at the same call.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        #[cfg(not(warpsmith_gpu))]
        crate::backend::sync_grid();
        #[cfg(warpsmith_gpu)]
        {
            // Any thread may have ended. Those that are left all write their numbers, and one of these stays.
            let own =
                (thread_idx().x + block_dim().x * (thread_idx().y + block_dim().y * thread_idx().z)) as u32;
            self.block.set(SPEAKER, own);
            sync_block();
            if self.block.get(SPEAKER) == own {
                self.wait_for_other_blocks();
            }
            sync_block();
        }
    }
}

impl core::fmt::Debug for GridBarrier<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("GridBarrier")
    }
}

#[cfg(warpsmith_gpu)]
const RUNNING: usize = 0;
#[cfg(warpsmith_gpu)]
const SPEAKER: usize = 1;

#[cfg(warpsmith_gpu)]
impl GridBarrier<'_> {
    /// No GPU holds this many blocks at once.
    const ENDED: u32 = 1 << 15;
    const PHASE: u32 = 1 << 31;

    #[inline(always)]
    fn wait_for_other_blocks(self) {
        if backend::is_cpu() != 0 {
            return backend::await_grid();
        }
        let before = self.count(1);
        while (self.word.atomic(0).load(Ordering::Acquire) ^ before) & Self::PHASE == 0 {}
    }

    /// Every thread that returns from the kernel calls it last. After a panic, the compiler's polls end the waits.
    #[inline(always)]
    pub(crate) fn end(self) {
        if backend::is_cpu() == 0 && self.block.atomic(RUNNING).fetch_sub(1, Ordering::Relaxed) == 1 {
            self.count(Self::ENDED);
        }
    }

    /// Adds this block to one of the counts, opens the barrier if it was the last, and returns the word as it was.
    #[inline(always)]
    fn count(self, one: u32) -> u32 {
        let before = self.word.atomic(0).fetch_add(one, Ordering::AcqRel);
        let counts = before.wrapping_add(one) & !Self::PHASE;
        let (waiting, ended) = (counts % Self::ENDED, counts / Self::ENDED);
        if (waiting + ended) as usize == grid_dim().x * grid_dim().y * grid_dim().z {
            self.word.atomic(0).fetch_add(Self::PHASE - waiting, Ordering::Release);
        }
        before
    }
}
