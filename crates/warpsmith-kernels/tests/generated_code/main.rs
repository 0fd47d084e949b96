//! What ptxas makes of the kernels for Hopper, which shows most losses of speed without a GPU.

mod assembled;
mod gemm;
mod routines;
mod tiles;
