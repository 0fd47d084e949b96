//! The tests of math, of narrow floats and of random numbers. `WARPSMITH_DEVICE` chooses the driver, as for any program.
//!
//! With `--nocapture` they print the largest errors that they find.
#![expect(missing_docs, reason = "each kernel is explained by its test")]

pub mod kernels;
#[cfg(test)]
mod tests;

warpsmith::include_kernels!();
