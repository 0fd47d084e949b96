//! The built-in compilers.

mod cuda_toolkit;
mod ptxas;
pub mod rust;

pub use ptxas::PtxasTarget;
pub use rust::RustTarget;
