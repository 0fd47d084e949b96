//! The back end for the host's own compile of a kernel. All that involves other threads goes to the [`Scheduler`].

mod atomic;
mod memory;
#[cfg(feature = "half")]
mod product;
mod request;
mod scheduler;
mod stride;
mod tiles;
mod watch;

use core::panic::Location;

pub(crate) use atomic::fence;
pub use bytemuck::Pod;
pub(crate) use memory::*;
#[cfg(feature = "half")]
pub(crate) use product::{Left, Running, multiply};
pub(crate) use request::{Group, Note, Request, ask, note};
use scheduler::{Meeting, Scheduler, Thread, WarpOperation};
pub use stride::{Place, Stride, Stride2d, Stride3d};
pub(crate) use tiles::HostMap;
pub(crate) use watch::Watch;

use crate::warp::Source;

pub mod export {
    pub use bytemuck::Zeroable;

    pub use super::Place;
    pub use super::request::{Group, Note, Request};
    pub use super::scheduler::{
        Meeting, Scheduler, Thread, Update, WarpOperation, Watched, install, position,
    };
    pub use super::tiles::HostMap;
    pub use crate::memory::number::{Operation, acquires, releases};
}

/// Panics at the caller's line. `values` fill the placeholders of `message`.
#[cold]
#[inline(never)]
#[track_caller]
pub(crate) fn fail(message: &'static str, values: [usize; 3]) -> ! {
    panic!("{}", crate::report::fill_in(message, values.map(|value| value as u64)))
}

/// The scheduler, and the kernel's thread that it is running.
///
/// A debug build need not inline it or the functions below. Their variables would take a waiting thread's stack to a second page.
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
fn running() -> (&'static dyn Scheduler, &'static Thread) {
    let running = scheduler::installed().and_then(|scheduler| Some((scheduler, scheduler.running()?)));
    running.expect("this function works only inside a running #[kernel]")
}

macro_rules! of_thread {
    ($($name:ident -> $result:ty = |$thread:ident| $value:expr;)*) => {$(
        #[cfg_attr(debug_assertions, inline)]
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[track_caller]
        pub(crate) fn $name() -> $result {
            let (_, $thread) = running();
            $value
        }
    )*};
}

of_thread! {
    thread_idx -> [u32; 3] = |own| own.thread_idx();
    block_idx -> [u32; 3] = |own| own.block_idx.get();
    block_dim -> [u32; 3] = |own| own.block_dim.get();
    grid_dim -> [u32; 3] = |own| own.grid_dim.get();
    warp_size -> u32 = |own| own.warp_size.get();
    lane_idx -> u32 = |own| own.thread.get() & (own.warp_size.get() - 1);
    shared_base -> *mut u8 = |own| own.shared.get();
}

#[inline(always)]
#[track_caller]
pub(crate) fn sync_block() {
    running().0.meet(Meeting::Block, Location::caller());
}

#[inline(always)]
#[track_caller]
pub(crate) fn sync_grid() {
    running().0.meet(Meeting::Grid, Location::caller());
}

#[inline(always)]
#[track_caller]
fn meet_warp(operation: WarpOperation, word: u32, lane: u32) -> u64 {
    running().0.meet(Meeting::Warp { operation, word, lane: lane as u8 }, Location::caller())
}

#[inline(always)]
#[track_caller]
pub(crate) fn sync_warp() {
    meet_warp(WarpOperation::Barrier, 0, 0);
}

#[inline(always)]
#[track_caller]
pub(crate) fn ballot(predicate: bool) -> u64 {
    meet_warp(WarpOperation::Ballot, predicate.into(), 0)
}

#[inline(always)]
#[track_caller]
pub(crate) fn match_word(word: u32) -> u64 {
    meet_warp(WarpOperation::Match, word, 0)
}

#[inline(always)]
#[track_caller]
pub(crate) fn shuffle(source: Source, word: u32, operand: u32) -> u32 {
    let own = lane_idx();
    let lane = match source {
        Source::Lane => operand,
        Source::Up => own.checked_sub(operand).unwrap_or(own),
        Source::Down if own + operand < warp_size() => own + operand,
        Source::Down => own,
        Source::Xor => own ^ operand,
    };
    meet_warp(WarpOperation::Shuffle, word, lane) as u32
}
