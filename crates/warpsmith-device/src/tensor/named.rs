//! Barriers for some of the warps of a block: `barrier.sync` and `barrier.arrive` with a number.

use super::barrier::can_panic;
use super::{Barrier, Barriers};
#[cfg(not(warpsmith_gpu))]
use crate::backend::{Request, ask};
use crate::{Shared, backend};

/// A barrier for a fixed set of a block's warps, of which some may arrive without waiting.
///
/// The hardware's barrier would wait for ever for a warp that has panicked. So only a kernel that cannot panic uses it. Any
/// other kernel gets a [`Barrier`] in its place, which is slower and which a panic ends.
#[derive(Clone, Copy)]
pub struct NamedBarrier<'a> {
    id: u32,
    threads: u32,
    stand_in: Barrier<'a>,
}

impl<'a> NamedBarrier<'a> {
    /// The barrier with this `id`, which opens each time that `threads` have arrived. Every thread calls this.
    ///
    /// # Panics
    ///
    /// Unless `id` is from 1 to 15, and `threads` is a multiple of 32 from 32 to 1024.
    ///
    /// # Safety
    ///
    /// - No other barrier of the kernel has this `id`, and nothing else uses `memory`.
    /// - The barrier is not used before the next [`sync_block`](crate::sync_block).
    /// - The same whole warps take part in every turn, and at least one of them waits. All lanes of a warp make the same
    ///   call, and none arrives again before a thread has waited for the end of the turn.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn new(memory: Shared<'a, u64, 1>, id: usize, threads: usize) -> Self {
        if !matches!(id, 1..=15) {
            backend::fail("a named barrier needs an id from 1 to 15, and not \0", [id, 0, 0]);
        }
        if !matches!(threads, 32..=1024) || !threads.is_multiple_of(32) {
            backend::fail("a named barrier takes 1 to 32 whole warps, and not \0 threads", [threads, 0, 0]);
        }
        // SAFETY: the caller's contract includes that one.
        let stand_in = unsafe { Barriers::new(memory, threads) }.get(0);
        Self { id: id as u32, threads: threads as u32, stand_in }
    }

    /// Arrives and goes on. Threads that wait for this turn then see what this thread has written.
    #[inline(always)]
    #[track_caller]
    pub fn arrive(self) {
        if can_panic() {
            return self.stand_in.arrive();
        }
        // SAFETY: the contract of `new` covers it.
        unsafe { needs!("sm_90", "barrier.arrive {}, {};", in(reg32) self.id, in(reg32) self.threads) }
    }

    /// Arrives, and waits until all the barrier's threads have arrived.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        let barrier = self.stand_in.address;
        on_host!(self.stand_in.wait(ask(Request::Arrive { barrier, rank: None, bytes: 0 }) as usize));
        // SAFETY: the contract of `new` covers it.
        unsafe {
            if !can_panic() {
                return needs!("sm_90", "barrier.sync {}, {};", in(reg32) self.id, in(reg32) self.threads);
            }
            let phase: u64;
            needs!("sm_90", "mbarrier.arrive.shared::cta.b64 {}, [{}];", out(reg64) phase, in(reg32) barrier);
            let mut is_done = 0u32;
            while is_done == 0 {
                needs!(
                    "sm_90",
                    "{{ .reg .pred done; mbarrier.try_wait.shared::cta.b64 done, [{1}], {2};",
                    "selp.u32 {0}, 1, 0, done; }}",
                    out(reg32) is_done, in(reg32) barrier, in(reg64) phase,
                );
            }
        }
    }
}
