//! Tests of `device::tiles`. The routines of `warpsmith-kernels` that are written on tiles test the rest.

pub mod kernels;
#[cfg(test)]
mod tests;
