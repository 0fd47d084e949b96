//! The back end for the CPU.
//!
//! Workers take blocks from a shared counter. A worker runs a block's threads one after another as plain
//! calls. Only when a thread has to wait does it keep its stack as a fiber, and the next one starts.

mod block;
mod launch;
mod memory;
mod panic;
mod share;
mod stacks;
mod state;

pub use bytemuck::Pod;
pub(crate) use memory::*;
pub(crate) use panic::fail;
pub use share::{Place, Share, Share2d};
use state::{State, Wait};

use crate::warp::Source;

pub mod export {
    pub use bytemuck::Zeroable;

    pub use super::Place;
    pub use super::launch::{CpuEntry, CpuFailure, CpuKernel, CpuLaunch, Fault};
}

const WARP_SIZE: u32 = 32;

#[inline(always)]
#[track_caller]
pub(crate) fn thread_idx() -> [u32; 3] {
    State::in_kernel().thread_idx()
}

#[inline(always)]
#[track_caller]
pub(crate) fn block_idx() -> [u32; 3] {
    State::in_kernel().block_idx.get()
}

#[inline(always)]
#[track_caller]
pub(crate) fn block_dim() -> [u32; 3] {
    State::in_kernel().block_dim.get()
}

#[inline(always)]
#[track_caller]
pub(crate) fn grid_dim() -> [u32; 3] {
    State::in_kernel().grid_dim.get()
}

#[inline(always)]
#[track_caller]
pub(crate) fn warp_size() -> u32 {
    State::in_kernel();
    WARP_SIZE
}

#[inline(always)]
#[track_caller]
pub(crate) fn lane_idx() -> u32 {
    State::in_kernel().thread.get() % WARP_SIZE
}

#[inline(always)]
pub(crate) fn shared_base() -> *mut u8 {
    State::get().shared.get()
}

#[inline(always)]
#[track_caller]
pub(crate) fn sync_block() {
    State::in_kernel().wait(Wait::Barrier);
}

#[inline(always)]
#[track_caller]
pub(crate) fn shuffle(source: Source, word: u32, operand: u32) -> u32 {
    let own = lane_idx();
    let lane = match source {
        Source::Lane => operand,
        Source::Up => own.checked_sub(operand).unwrap_or(own),
        Source::Down if own + operand < WARP_SIZE => own + operand,
        Source::Down => own,
        Source::Xor => own ^ operand,
    };
    State::get().wait(Wait::Shuffle { word, lane: lane as u8 })
}
