//! Operations across the lanes of a warp.
//!
//! Each waits for every lane of the warp that has not ended, and all of those must make the same call. The
//! checker also reports a lane that has ended. Only [`sync_warp`] orders memory.

mod collective;
mod shuffle;
mod vote;

pub use collective::*;
pub(crate) use shuffle::Source;
pub use shuffle::{shuffle, shuffle_down, shuffle_up, shuffle_xor};
pub use vote::*;

use crate::{Pod, backend};

/// The number of lanes in a warp: 32 or 64.
#[inline(always)]
#[track_caller]
pub fn warp_size() -> usize {
    backend::warp_size() as usize
}

/// This thread's position in its warp.
#[inline(always)]
#[track_caller]
pub fn lane_idx() -> usize {
    backend::lane_idx() as usize
}

/// Waits for the warp. What its lanes wrote before the call, they all see after it.
#[inline(always)]
#[track_caller]
pub fn sync_warp() {
    backend::sync_warp();
}

/// The `index`th 32 bits of `value`, padded with zeros. The hardware moves that much at a time.
#[inline(always)]
fn word_of<T: Pod>(value: &T, index: usize) -> u32 {
    let mut word = 0u32;
    let bytes = size_of::<T>().saturating_sub(index * 4).min(4);
    // SAFETY: those bytes lie within `value` and fit in `word`, and a `Pod` has no padding.
    unsafe {
        let part = core::ptr::from_ref(value).cast::<u8>().wrapping_add(index * 4);
        part.copy_to_nonoverlapping((&raw mut word).cast(), bytes);
    }
    word
}
