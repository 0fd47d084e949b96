//! Blocks that run at the same time and reach each other's shared memory: `#[kernel(cluster = N)]`.

#[cfg(not(warpsmith_gpu))]
use crate::backend::{Request, ask};

/// This block's position in its cluster. The blocks of a cluster are neighbours along x.
#[inline(always)]
#[track_caller]
pub fn cluster_rank() -> usize {
    on_host!(ask(Request::Rank) as usize);
    let rank: u32;
    // SAFETY: it reads a constant.
    unsafe { needs!("sm_90", "mov.u32 {}, %cluster_ctarank;", out(reg32) rank, options(pure, nomem)) }
    rank as usize
}

/// Like [`sync_block`](crate::sync_block), for all the blocks of the cluster.
#[inline(always)]
#[track_caller]
pub fn sync_cluster() {
    on_host!(_ = ask(Request::MeetCluster { orders_memory: true }));
    // SAFETY: it only waits. The form without `.aligned` is defined when the threads of a warp arrive apart.
    unsafe { needs!("sm_90", "barrier.cluster.arrive;", "barrier.cluster.wait;") }
}

/// Like [`sync_cluster`] and much faster, but it orders only the set-up of [`Barriers`](super::Barriers).
#[inline(always)]
#[track_caller]
pub fn meet_cluster() {
    on_host!(_ = ask(Request::MeetCluster { orders_memory: false }));
    // SAFETY: it only waits.
    unsafe { needs!("sm_90", "barrier.cluster.arrive.relaxed;", "barrier.cluster.wait;") }
}
