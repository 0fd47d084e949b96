//! 24 ordinary kernels from simulation, linear algebra, signal processing and neural networks.
//!
//! The compiler may be tuned on this set. The peers are in peers/numerics.cu.
#![forbid(unsafe_code)]

pub mod algebra;
pub mod grids;
pub mod inference;
pub mod particles;
pub mod signals;
pub mod training;
