//! The suite's kernels, a file for each file of tests.

pub mod arguments;
pub mod blocks;
pub mod checks;
pub mod compiler;
pub mod dealing;
pub mod each;
pub mod entries;
pub mod grid;
pub mod language;
pub mod launches;
pub mod numbers;
pub mod pairing;
pub mod panics;
pub mod parameters;
pub mod stack;
pub mod structs;
pub mod threads;
pub mod views;
