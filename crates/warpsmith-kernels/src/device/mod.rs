//! The code that kernels call. All of it compiles for the GPU, and none of it is a kernel.

pub mod arithmetic;
pub mod block;
pub mod dots;
pub mod fused;
pub mod grid;
pub mod key;
pub mod ranking;
pub mod tiles;
pub mod units;
pub mod warp;
