//! The suite's kernels.
#![forbid(unsafe_code)]
#![deny(unstable_name_collisions)]

pub mod exact;
pub mod functions;
#[cfg(feature = "half")]
pub mod halves;
pub mod packed;
pub mod random;
pub mod sweep;
