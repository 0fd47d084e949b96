//! The kernels, a file for each file of tests.
#![forbid(unsafe_code)]

pub mod atomics;
pub mod collectives;
pub mod cost;
pub mod random;
pub mod right;
pub mod unwritten;
pub mod views;
pub mod workers;
pub mod wrong;
