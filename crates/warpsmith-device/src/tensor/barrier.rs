//! Barriers in shared memory that count threads and bytes: `mbarrier`.

use core::marker::PhantomData;

use super::address_of;
#[cfg(not(warpsmith_gpu))]
use crate::backend::{Request, ask};
use crate::memory::check_index;
use crate::{Shared, thread_idx};

/// `N` [`Barrier`]s.
#[derive(Clone, Copy)]
pub struct Barriers<'a, const N: usize>(Barrier<'a>);

/// A barrier at which arriving and waiting are apart.
///
/// It goes through phases, numbered from 0. A phase ends when all its arrivals have come, and all the bytes that they
/// announced.
#[derive(Clone, Copy)]
pub struct Barrier<'a> {
    pub(super) address: u32,
    memory: PhantomData<Shared<'a, u64, 1>>,
}

impl<'a, const N: usize> Barriers<'a, N> {
    /// Barriers that take `arrivals` for each phase. Every thread calls this, and the first sets them up.
    ///
    /// # Safety
    ///
    /// - `arrivals` is from 1 to 2²⁰ - 1, and nothing else uses `memory`.
    /// - No barrier is used before the next [`sync_block`](crate::sync_block) or [`meet_cluster`](super::meet_cluster),
    ///   and by another block only after the latter.
    /// - A phase gets no more arrivals or bytes than it takes, and none before a thread has waited for the phase before it.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn new(memory: Shared<'a, u64, N>, arrivals: usize) -> Self {
        let (barriers, thread) =
            (Self(Barrier { address: address_of(*memory), memory: PhantomData }), thread_idx());
        if thread.x | thread.y | thread.z == 0 {
            // SAFETY: passed on from the caller.
            unsafe { barriers.set_up(arrivals as u32) };
        }
        barriers
    }

    #[inline(always)]
    #[track_caller]
    unsafe fn set_up(self, arrivals: u32) {
        on_host!(for index in 0..N {
            ask(Request::SetUp { barrier: self.get(index).address, arrivals });
        });
        for index in 0..N {
            let address = self.get(index).address;
            // SAFETY: the caller of `new` gives up these 8 bytes.
            unsafe {
                needs!("sm_90", "mbarrier.init.shared::cta.b64 [{}], {};", in(reg32) address, in(reg32) arrivals);
            }
        }
        // SAFETY: it only orders. The copy engine and the other blocks then see the barriers.
        unsafe { needs!("sm_90", "fence.mbarrier_init.release.cluster;", "fence.proxy.async.shared::cta;") }
    }

    /// The barrier at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, index: usize) -> Barrier<'a> {
        check_index(index, N);
        Barrier { address: self.0.address + index as u32 * 8, ..self.0 }
    }
}

impl Barrier<'_> {
    /// Counts one arrival. Threads that wait for this phase then see what this thread has written.
    #[inline(always)]
    #[track_caller]
    pub fn arrive(self) {
        on_host!(self.arrive_expecting(0));
        // SAFETY: the contract of `Barriers::new` covers it.
        unsafe { needs!("sm_90", "mbarrier.arrive.shared::cta.b64 _, [{}];", in(reg32) self.address) }
    }

    /// Counts one arrival, and makes the phase also wait for loads of this many bytes, below 2²⁰.
    #[inline(always)]
    #[track_caller]
    pub fn arrive_expecting(self, bytes: usize) {
        on_host!(_ = ask(Request::Arrive { barrier: self.address, rank: None, bytes: bytes as u32 }));
        // SAFETY: the contract of `Barriers::new` covers it.
        unsafe {
            needs!(
                "sm_90",
                "mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};",
                in(reg32) self.address, in(reg32) bytes as u32,
            );
        }
    }

    /// Counts one arrival at this barrier's twin in a block of the cluster. It orders no memory for another block.
    ///
    /// # Safety
    ///
    /// The cluster has a block of this rank, which does not end before the arrival.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn arrive_in(self, rank: usize) {
        on_host!(_ = ask(Request::Arrive { barrier: self.address, rank: Some(rank), bytes: 0 }));
        // SAFETY: the caller vouches for the block, and the contract of `Barriers::new` for its barrier.
        unsafe {
            needs!(
                "sm_90",
                "{{ .reg .b32 twin; mapa.shared::cluster.u32 twin, {}, {};",
                "mbarrier.arrive.shared::cluster.b64 _, [twin]; }}",
                in(reg32) self.address, in(reg32) rank as u32,
            );
        }
    }

    /// Waits for the end of `phase`, which is the current one or the one before it.
    ///
    /// Only its lowest bit counts. So on a new barrier, `wait(1)` returns at once.
    #[inline(always)]
    #[track_caller]
    pub fn wait(self, phase: usize) {
        let parity = phase as u32 & 1;
        on_host!(_ = ask(Request::Wait { barrier: self.address, phase: parity }));
        // Warpsmith's compiler sees to it that a panic ends a loop that is written in Rust. That takes instructions
        // all over the loops around it, which a kernel that cannot panic is spared.
        if !can_panic() {
            // SAFETY: it only reads the barrier.
            return unsafe {
                needs!(
                    "sm_90",
                    "{{ .reg .pred done; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 done, [{}], {};",
                    "@!done bra AGAIN; }}",
                    in(reg32) self.address, in(reg32) parity,
                )
            };
        }
        let mut is_done = 0u32;
        while is_done == 0 {
            // SAFETY: it only reads the barrier.
            unsafe {
                needs!(
                    "sm_90",
                    "{{ .reg .pred done; mbarrier.try_wait.parity.shared::cta.b64 done, [{1}], {2};",
                    "selp.u32 {0}, 1, 0, done; }}",
                    out(reg32) is_done, in(reg32) self.address, in(reg32) parity,
                );
            }
        }
    }
}

/// Whether any thread of the kernel can panic. All the calls in one kernel get the same answer.
#[inline(always)]
pub(super) fn can_panic() -> bool {
    #[cfg(warpsmith_gpu)]
    return crate::backend::can_panic() != 0;
    #[cfg(not(warpsmith_gpu))]
    true
}
