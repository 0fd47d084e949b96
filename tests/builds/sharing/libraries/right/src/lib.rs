#![cfg_attr(not(feature = "std"), no_std)]

#[cfg(feature = "small")]
pub const SMALL: u32 = 40_000;

#[cfg(feature = "threads")]
pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
