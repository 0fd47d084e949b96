//! 24 ordinary kernels that process geometry, images and data. The compiler may be tuned on this set.
//! Their peers are in peers/processing.cu.
#![forbid(unsafe_code)]

pub mod coding;
pub mod compression;
pub mod geometry;
pub mod tables;
pub mod vision;
