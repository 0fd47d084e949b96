//! Device code alone.
#![no_std]

extern crate gpu as warpsmith;

use gpu::device::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Offset(u32);

/// Combines the values of a warp's lanes.
pub fn across_warp<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let mut result = value;
    for distance in [1, 2] {
        result = combine(result, shuffle_xor(result, distance));
    }
    result
}

#[inline(never)]
pub fn offset() -> u32 {
    Offset(100).0 + if cfg!(feature = "more") { 20 } else { 0 }
}
