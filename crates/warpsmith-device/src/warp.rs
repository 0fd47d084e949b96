//! Exchanging values between the lanes of a warp.
//!
//! A shuffle waits for every lane of the warp that has not ended. What it reads from a lane that
//! has ended, or that a small block does not have, is an unspecified value.

use crate::Pod;
use crate::backend;

/// Which lane a shuffle reads.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Lane,
    Up,
    Down,
    Xor,
}

/// The number of lanes in a warp.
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

/// Returns the `value` of lane `lane % warp_size()`. Every running lane of the warp must take part.
#[inline(always)]
#[track_caller]
pub fn shuffle<T: Pod>(value: T, lane: usize) -> T {
    exchange(value, Source::Lane, lane)
}

/// Returns the `value` of the lane `delta % warp_size()` below this one, or its own if there is none.
#[inline(always)]
#[track_caller]
pub fn shuffle_up<T: Pod>(value: T, delta: usize) -> T {
    exchange(value, Source::Up, delta)
}

/// Returns the `value` of the lane `delta % warp_size()` above this one, or its own if there is none.
#[inline(always)]
#[track_caller]
pub fn shuffle_down<T: Pod>(value: T, delta: usize) -> T {
    exchange(value, Source::Down, delta)
}

/// Returns the `value` of lane `(lane_idx() ^ mask) % warp_size()`.
#[inline(always)]
#[track_caller]
pub fn shuffle_xor<T: Pod>(value: T, mask: usize) -> T {
    exchange(value, Source::Xor, mask)
}

/// The hardware moves 32 bits at a time.
#[inline(always)]
#[track_caller]
fn exchange<T: Pod>(mut value: T, source: Source, operand: usize) -> T {
    let operand = (operand % warp_size()) as u32;
    let mut offset = 0;
    while offset < size_of::<T>() {
        let (mut word, bytes) = (0u32, (size_of::<T>() - offset).min(4));
        // SAFETY: `bytes` bytes at `offset` lie within `value` and fit in `word`. A `Pod` has no
        // padding and takes any bits.
        unsafe {
            let part = (&raw mut value).cast::<u8>().add(offset);
            part.copy_to_nonoverlapping((&raw mut word).cast(), bytes);
            word = backend::shuffle(source, word, operand);
            part.copy_from_nonoverlapping((&raw const word).cast(), bytes);
        }
        offset += 4;
    }
    value
}
