//! Tests the compiler: generated kernels must give the same bits and panics on a GPU, on the CPU driver and in plain loops.
//!
//! `DIFFERENTIAL_SEED` and `DIFFERENTIAL_COUNT` choose the kernels at build time. `DIFFERENTIAL_RANGES` counts those that test
//! the fast entries alone.
#![expect(missing_docs, reason = "each kernel is explained by its test")]

pub mod barriers;
pub mod calls;
#[cfg(test)]
mod edges;
pub mod faults;
#[cfg(test)]
mod tests;

include!(concat!(env!("OUT_DIR"), "/modules.rs"));
warpsmith::include_kernels!();
