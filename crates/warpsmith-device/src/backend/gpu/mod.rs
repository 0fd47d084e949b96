//! The back end for every GPU, and for the code that Warpsmith's compiler makes for the CPU.
//!
//! It names no vendor: Warpsmith's compiler defines each `warpsmith.*` symbol for the target.

mod atomic;
mod describe;
mod memory;
mod panic;
mod pod;
mod stride;
mod watch;

pub(crate) use atomic::fence;
pub(crate) use memory::*;
pub(crate) use panic::{fail, report_at};
pub use pod::Pod;
pub(crate) use pod::assert_any_bits;
pub use stride::{Place, Stride, Stride2d, Stride3d};
pub(crate) use watch::Watch;

use crate::warp::Source;

pub mod export {
    pub use super::Place;
    pub use super::describe::Description;
    pub use super::pod::{Addressless, Derived, Never};
}

macro_rules! dimensions {
    ($($name:ident)*) => {$(
        #[inline(always)]
        pub(crate) fn $name() -> [u32; 3] {
            unsafe extern "C" {
                #[link_name = concat!("warpsmith.", stringify!($name), ".x")]
                safe fn x() -> u32;
                #[link_name = concat!("warpsmith.", stringify!($name), ".y")]
                safe fn y() -> u32;
                #[link_name = concat!("warpsmith.", stringify!($name), ".z")]
                safe fn z() -> u32;
            }
            [x(), y(), z()]
        }
    )*};
}

dimensions!(thread_idx block_idx block_dim grid_dim);

/// Declares functions that Warpsmith's compiler defines as `warpsmith.NAME`.
macro_rules! linked {
    ($($safety:ident fn $name:ident($($parameter:tt)*) $(-> $result:ty)?;)*) => {
        unsafe extern "C" {$(
            #[link_name = concat!("warpsmith.", stringify!($name))]
            pub(crate) $safety fn $name($($parameter)*) $(-> $result)?;
        )*}
    };
}
use linked;

linked! {
    safe fn narrow(index: usize) -> u32;
    safe fn is_cpu() -> u32;
    safe fn global_x() -> usize;
    safe fn warp_size() -> u32;
    safe fn lane_idx() -> u32;
    safe fn sync_block();
    safe fn sync_warp();
    safe fn await_grid();
    safe fn ballot(predicate: bool) -> u64;
    safe fn match_word(word: u32) -> u64;
    safe fn shared_base() -> *mut u8;
    safe fn shared_address(pointer: *mut u8) -> u32;
    safe fn can_panic() -> u32;
    safe fn shuffle_lane(word: u32, lane: u32) -> u32;
    safe fn shuffle_up(word: u32, delta: u32) -> u32;
    safe fn shuffle_down(word: u32, delta: u32) -> u32;
    safe fn shuffle_xor(word: u32, mask: u32) -> u32;
}

#[inline(always)]
pub(crate) fn shuffle(source: Source, word: u32, operand: u32) -> u32 {
    match source {
        Source::Lane => shuffle_lane(word, operand),
        Source::Up => shuffle_up(word, operand),
        Source::Down => shuffle_down(word, operand),
        Source::Xor => shuffle_xor(word, operand),
    }
}
