//! Tests of `device::tensor`, on whichever driver `WARPSMITH_DEVICE` names. Where that is a GPU other than Hopper,
//! the CPU runs Hopper's kernels.
#![expect(missing_docs, reason = "each kernel is explained by its test")]

pub mod kernels;
#[cfg(test)]
mod tests;
pub mod tiles;

warpsmith::include_kernels!();
