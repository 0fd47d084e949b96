//! The built-in compilers.

pub mod apple;
pub mod clang;
pub mod cpu;
mod cuda_toolkit;
mod debug_info;
pub mod hip;
pub mod nvidia;
pub mod opencl;
pub mod preprocessed;
mod ptxas;
pub mod rust;

pub use apple::AppleTarget;
pub use hip::AmdTarget;
pub use nvidia::NvidiaTarget;
pub use opencl::OpenClTarget;
pub use ptxas::PtxasTarget;
pub use rust::RustTarget;
