//! Compiles the Metal text of Rust kernels as C++, runs it, and compares the results with known answers.
//!
//! It needs no Mac. It shows that the text means what the kernels do, but not that Apple's compiler takes it, because C++ knows
//! nothing of Metal's attributes and address spaces.

#![cfg(all(test, unix))]

mod kernels;
mod shader;
mod tests;

warpsmith::include_kernels!();
