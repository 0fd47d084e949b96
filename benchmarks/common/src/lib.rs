//! The timing, inputs and reports that the benchmarks of the library and of the compiler share.
#![expect(missing_docs, reason = "only two programs beside this crate use it")]

pub mod bench;
mod chart;
pub mod data;
pub mod report;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
