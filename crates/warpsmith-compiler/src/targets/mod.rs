//! A folder for each kind of device. Only these name a vendor.

mod amdgpu;
mod cpu;
mod nvptx;
mod structured;

use std::path::PathBuf;

pub use nvptx::join as join_ptx;

use crate::target::{Passes, Target};
use crate::{Error, ErrorKind, Processor, Result};

/// The target may write files of its own in `folder`.
pub fn open(processor: &Processor, folder: PathBuf) -> Result<Box<dyn Target>> {
    Ok(match processor {
        Processor::Nvptx(arch) => Box::new(nvptx::Nvptx::new(*arch)?),
        Processor::Amdgpu { arch, linker } => Box::new(amdgpu::Amdgpu::new(*arch, linker.clone(), folder)?),
        Processor::Vulkan => Box::new(structured::Structured::new(structured::Language::SpirV)?),
        Processor::Metal => Box::new(structured::Structured::new(structured::Language::Metal)?),
        Processor::Cpu { arch, effort, symbol } => Box::new(cpu::Cpu::new(*arch, *effort, symbol.clone())?),
    })
}

/// What [`Target::passes`] gives, without loading LLVM.
pub fn passes_of(processor: &Processor) -> Passes {
    match processor {
        Processor::Nvptx(_) => nvptx::PASSES,
        Processor::Amdgpu { .. } => amdgpu::PASSES,
        Processor::Vulkan | Processor::Metal => structured::PASSES,
        Processor::Cpu { effort, .. } => cpu::passes(*effort),
    }
}

/// The error for a routine that the back end has called, and that no library has.
fn lacks_routine(name: &str) -> Error {
    ErrorKind::Refused
        .because(format!("the kernels use an operation that needs `{name}`, which does not exist on the GPU"))
}
