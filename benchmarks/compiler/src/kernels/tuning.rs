//! Half of 32 ordinary kernels, which may be studied to improve the compiler. Their peers are in peers/tuning.cu.
#![forbid(unsafe_code)]

pub mod algebra;
pub mod cryptography;
pub mod graphs;
pub mod images;
pub mod learning;
pub mod records;
pub mod simulation;
