//! The Rust side. Each set is compiled by itself, so that its machine code can be read without seeing another's.

pub mod cliffs;
pub mod first;
pub mod held_out;
pub mod idioms;
pub mod numerics;
pub mod processing;
pub mod tuning;
