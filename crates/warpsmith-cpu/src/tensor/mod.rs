//! Serves the building blocks of `device::tensor` in the host's compile.
//!
//! A copy or a product does its work as soon as it starts, which a right kernel cannot tell from a GPU's delay. The checker
//! is told of each, and takes it to be under way for every thread that has not waited for it.

mod phase;

use std::panic::Location;

use warpsmith_device::__private::Request;

pub(crate) use self::phase::Phase;
use crate::block::Status;
use crate::check::hooks::watch;
use crate::state::{State, Wait};

/// The threads that make a product together.
pub(crate) const WARPGROUP: usize = 128;

/// The most blocks in a cluster.
pub(crate) const MOST_IN_CLUSTER: usize = 8;

/// Serves the running thread.
#[track_caller]
pub(crate) fn answer(request: Request) -> u32 {
    let (state, site) = (State::get(), Location::caller());
    // The other blocks of the cluster may be gone when a destructor calls this.
    if state.is_unwinding() {
        return 0;
    }
    let wait = |why| {
        state.site.set(site);
        state.wait(why);
    };
    match request {
        Request::SetUp { barrier, arrivals } => {
            // SAFETY: the device library names 8 aligned bytes of shared memory.
            unsafe { Phase::first(arrivals).write(state.shared.get(), barrier) };
            watch(|checker| checker.set_up(barrier));
        }
        Request::Arrive { barrier, rank, bytes } => {
            let rank = checked_rank(rank);
            watch(|checker| checker.arrive(rank, barrier, site));
            return count(rank, barrier, 1, bytes.into());
        }
        Request::Wait { barrier, phase } => {
            watch(|checker| checker.start_to_wait(barrier, site));
            if phase_of(checked_rank(None), barrier).parity == phase {
                wait(Wait::Phase { barrier, parity: phase as u8 });
            }
            watch(|checker| checker.end_wait(barrier));
        }
        Request::Load { to, bytes, barrier, rank } => {
            let rank = checked_rank(rank);
            watch(|checker| checker.load(rank, to..to + bytes.len() as u32, barrier, site));
            // SAFETY: the tile lies in the shared memory of each block, which only this worker reaches.
            unsafe { shared_of(rank).add(to as usize).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
            count(rank, barrier, 0, -(bytes.len() as i64));
        }
        Request::Rank => return checked_rank(None) as u32,
        Request::MeetCluster { orders_memory } => wait(Wait::Cluster { orders_memory }),
        Request::Product { tiles } => {
            let mut number = 0;
            watch(|checker| checker.multiply(tiles, site).map(|own| number = own));
            wait(Wait::Warpgroup);
            return number;
        }
        Request::Note(note) => watch(|checker| checker.note(note, site)),
    }
    0
}

/// The rank that a request names, or else that of the running block.
#[track_caller]
fn checked_rank(rank: Option<usize>) -> usize {
    let (block, blocks) = (State::get().block.get(), State::get().cluster.get());
    let rank = rank.unwrap_or(block % blocks);
    assert!(rank < blocks, "there is no block of rank {rank} in a cluster of {blocks}");
    rank
}

fn shared_of(rank: usize) -> *mut u8 {
    let state = State::get();
    if state.cluster.get() == 1 { state.shared.get() } else { state.cluster_memory[rank].get() }
}

#[track_caller]
fn phase_of(rank: usize, barrier: u32) -> Phase {
    // SAFETY: the device library names 8 aligned bytes of shared memory, and a cluster keeps all its memory until it ends.
    let phase = unsafe { Phase::read(shared_of(rank), barrier) };
    assert!(
        phase.is_set_up(),
        "this barrier is not set up yet. Call `sync_block` or `meet_cluster` before its first use"
    );
    phase
}

/// Counts arrivals and bytes at a barrier, and returns the lowest bit of the phase that they are for.
#[track_caller]
fn count(rank: usize, barrier: u32, arrivals: u32, bytes: i64) -> u32 {
    let before = phase_of(rank, barrier);
    let after = before.after(arrivals, bytes);
    // SAFETY: as in `phase_of`.
    unsafe { after.write(shared_of(rank), barrier) };
    if after.parity != before.parity {
        watch(|checker| checker.end_phase(rank, barrier));
    }
    before.parity
}

/// Readies the threads of a block whose phase has ended or whose warpgroup is complete. Returns whether any thread is ready.
///
/// # Safety
///
/// `shared` is that block's shared memory.
pub(crate) unsafe fn wake<T>(
    threads: &mut [Option<T>],
    shared: *const u8,
    status_of: impl Fn(&mut T) -> &mut Status,
) -> bool {
    let mut is_any_ready = false;
    for group in threads.chunks_mut(WARPGROUP) {
        let statuses = group.iter_mut().flatten().map(&status_of);
        let present = statuses.filter(|status| matches!(status, Status::Waits(Wait::Warpgroup))).count();
        for status in group.iter_mut().flatten().map(&status_of) {
            let is_over = match *status {
                Status::Waits(Wait::Phase { barrier, parity }) => {
                    // SAFETY: the thread has read this barrier there before it began to wait.
                    unsafe { Phase::read(shared, barrier) }.parity != parity.into()
                }
                Status::Waits(Wait::Warpgroup) => present == WARPGROUP,
                _ => false,
            };
            if is_over {
                *status = Status::Ready(0);
            }
            is_any_ready |= matches!(status, Status::Ready(_));
        }
    }
    is_any_ready
}
