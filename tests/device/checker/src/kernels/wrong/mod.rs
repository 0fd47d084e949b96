//! Kernels with one planted bug each. They must never run on a GPU, where some would hang.
//!
//! A comment in brackets marks the line of a report's first thread, of its second, or of both.

pub mod ordering;
pub mod parts;
pub mod races;
pub mod waits;
