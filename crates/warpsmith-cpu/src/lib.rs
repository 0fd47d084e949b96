//! Runs kernels on the CPU, and checks them for races.
//!
//! Workers take blocks from a shared counter, and run one of three kinds of code:
//!
//! | Code | How a block runs | Module |
//! |---|---|---|
//! | That of Warpsmith's compiler | The code has its own loops over the threads. | `compiled` |
//! | The host's compile of a Rust kernel | The threads run one after another as plain calls. One that has to wait keeps its stack as a fiber, and the next one starts. | `block`, with `tensor` for Hopper's hardware and `check` for the checker |
//! | CUDA C++ from a C++ compiler | The same, but the code has the loop over the threads. | `foreign` |
//!
//! This crate is a part of Warpsmith, and no program should depend on it. It may change in any release.

mod block;
mod check;
mod compiled;
mod crew;
mod foreign;
mod grid;
mod idle;
mod launch;
mod pages;
mod panic;
mod scheduler;
mod stack;
mod state;
mod tensor;
mod warp;

pub use check::{Action, Bug, Check, Finding, Memory, Sharing, Unwritten, Witness};
pub use compiled::variants_of;
pub use foreign::ForeignKernel;
pub use launch::{CpuEntry, CpuFailure, CpuKernel, CpuLaunch, Fault};
pub use pages::prefer_large_pages;

/// That of a plain run. The checker can have another.
const WARP_SIZE: u32 = 32;
