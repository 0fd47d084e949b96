//! The built-in compilers.

mod apple;
mod clang;
pub mod cpu;
mod cuda_toolkit;
mod debug_info;
mod hip;
pub mod nvidia;
mod opencl;
mod preprocessed;
mod ptxas;
mod reports;
pub mod rust;

pub use apple::AppleTarget;
pub use hip::AmdTarget;
pub use nvidia::NvidiaTarget;
pub use opencl::OpenClTarget;
pub use ptxas::PtxasTarget;
pub use rust::RustTarget;
