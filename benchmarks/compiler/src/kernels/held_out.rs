//! The other half of the 32 ordinary kernels. Their peers are in peers/held_out.cu.
//!
//! They show whether a gain on the `tuning` half carries over, so do not study their machine code or their profiles.
#![forbid(unsafe_code)]

pub mod algebra;
pub mod cryptography;
pub mod graphs;
pub mod images;
pub mod learning;
pub mod records;
pub mod simulation;
