//! Warpsmith's compiler: unoptimised bitcode from rustc in, code for a GPU or the CPU out.
//!
//! rustc knows nothing of convergence, address spaces or launch bounds, so the compiler adds them before any
//! optimisation. It drives the LLVM library that ships with the Rust toolchain.
//!
//! | Module | Its job |
//! |---|---|
//! | `pipeline` | Lists the passes, in their phases. Start reading here. |
//! | `ops`, `prelude` | The operations that kernels ask of a device, and the definitions that every target shares. |
//! | `passes` | The passes that every target shares. |
//! | `target`, `targets` | What a target provides, and a folder for each. |
//! | `parts` | Splits a large module, so that an edit compiles only a part of it again. |
//! | `analysis` | Facts about the IR that several passes need. |
//! | `library`, `canary` | Merges `core` and the device library, and checks the toolchain. |
//! | `llvm` | LLVM's C interface. |
//!
//! This crate is a part of Warpsmith, and no program should depend on it. Only what `warpsmith` and `warpsmith-build`
//! re-export is stable: the rest may change in any release.

mod analysis;
mod canary;
mod child;
mod error;
mod library;
mod llvm;
mod ops;
mod parts;
mod passes;
mod pipeline;
mod prelude;
mod target;
mod targets;
mod unit;

use std::path::{Path, PathBuf};

pub use error::{Error, ErrorKind, Result};
pub use parts::{beside as parts_beside, name_locations};
pub use targets::join_ptx;
use unit::Unit;
use warpsmith_image::{Gfx, Sm};

/// This crate's source, for cache keys. The version is not enough when Warpsmith comes from git or a path.
pub static SOURCES: &[(&str, &str)] = warpsmith_macros::own_sources!();

/// A crate that shows whether a toolchain's `core` has what the compiler expects. It is compiled as a module is.
pub const CANARY: &str = canary::SOURCE;

/// Starts the symbol that the build calls in place of a function's body, if that is host code. The reason follows it.
pub const HOST_CODE: &str = "warpsmith.host_code.";

/// What to do about a call of host code.
pub const HOST_CODE_FIX: &str = "Keep that out of what kernels call, or put it under `#[cfg(not(warpsmith_gpu))]`. \
    Another crate needs `.device_dependency(..)` in build.rs";

/// The extension of the file that holds a module's signatures in their text form.
pub const SIGNATURES: &str = "signatures";

/// The extension of the file that says what was decided for each kernel. A line has a kernel's name, a tab and a remark.
pub const NOTES: &str = "notes";

/// One run of the compiler.
#[derive(Debug, PartialEq, Eq)]
pub enum Job {
    /// Merges the bitcode of libraries into one file, from which kernels take only what they use.
    Library {
        /// The merged file.
        output: PathBuf,
        /// The bitcode of `core`, `compiler_builtins` and the device library.
        inputs: Vec<PathBuf>,
        /// The bitcode of [`CANARY`], if the toolchain is to be checked.
        canary: Option<PathBuf>,
    },
    /// Runs passes on a module.
    Module {
        /// What the job makes.
        goal: Goal,
        /// The file that takes it.
        output: PathBuf,
        /// What the code is for.
        processor: Processor,
        /// How many segments of a kernel's path name its module.
        depth: usize,
        /// The module's IR, as bitcode or as text.
        input: PathBuf,
        /// What [`Job::Library`] made.
        library: PathBuf,
    },
}

/// What a [`Job::Module`] makes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The image. Beside it go files with the extensions [`SIGNATURES`] and [`NOTES`].
    Image,
    /// The same for a small module. A large one leaves its parts instead, which [`parts_beside`] lists.
    ImageOrParts,
    /// The image of the part of this number, whose text is the input.
    Part(usize),
    /// The IR as text, after all passes up to the one of this name.
    IrAfter(String),
    /// The IR as text, after these passes alone. The input is such a text too.
    IrAfterOnly(Vec<String>),
}

/// The processor that an image is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Processor {
    /// An NVIDIA GPU, which gets PTX. For a plain architecture that LLVM does not know, that is PTX for an older one.
    Nvptx(Sm),
    /// An AMD GPU, which gets a code object.
    Amdgpu {
        /// The processor.
        arch: Gfx,
        /// LLVM's linker, lld.
        linker: PathBuf,
    },
    /// Any Vulkan device, which gets SPIR-V. The module is the one that rustc made for NVIDIA.
    Vulkan,
    /// Any of Apple's GPUs, which gets text in Metal's language from that same module.
    Metal,
    /// The CPU under Linux, which gets an object file. The module is the one that rustc made for NVIDIA.
    Cpu {
        /// The instruction set.
        arch: CpuArch,
        /// How much is done for the code's speed.
        effort: Effort,
        /// How the names start that the object exports. With `_` and the number of the part, or 0, it names a `cpu::Open`.
        symbol: String,
    },
}

/// The instruction set of a CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CpuArch {
    /// x86-64, with variants for AVX2 and AVX-512.
    X86_64,
    /// 64-bit Arm.
    Aarch64,
}

/// How much the compiler does for the speed of CPU code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// As little as it can.
    Quick,
    /// It optimises, and uses vectors.
    Fast,
    /// It also runs the passes that pay only on a GPU, so that a machine without one can test their results.
    AsForGpu,
}

impl CpuArch {
    /// Each with its name in Rust's `target_arch`.
    pub const ALL: [(Self, &str); 2] = [(Self::X86_64, "x86_64"), (Self::Aarch64, "aarch64")];
}

impl Effort {
    /// Each with its name.
    pub const ALL: [(Self, &str); 3] =
        [(Self::Quick, "quick"), (Self::Fast, "fast"), (Self::AsForGpu, "gpu-passes")];
}

impl Job {
    /// Runs the job with the LLVM library at `llvm`, in a child process.
    ///
    /// # Errors
    ///
    /// See [`ErrorKind`].
    pub fn run(&self, llvm: &Path) -> Result {
        child::spawn(self, llvm)
    }

    fn run_here(&self, llvm: &Path) -> Result {
        llvm::load(llvm, pipeline::LLVM_OPTIONS)?;
        match self {
            Self::Library { output, inputs, canary } => {
                let merged = library::merge(inputs)?;
                error::write(output, &merged.bitcode())?;
                canary.iter().try_for_each(|canary| canary::check(canary, &merged, output))
            }
            Self::Module { goal, output, processor, depth, input, library } => {
                let target = targets::open(processor, output.with_file_name(""))?;
                let mut unit = Unit::read(input, &*target, library, *depth)?;
                if let Goal::Part(number) = goal {
                    (unit.part, unit.notes) = (*number, parts::locations(&unit).collect());
                }
                pipeline::run(&mut unit, goal)?;
                match goal {
                    Goal::Image => {}
                    Goal::ImageOrParts if parts::split(&mut unit, output)? => return Ok(()),
                    Goal::ImageOrParts => pipeline::run(&mut unit, &Goal::Part(0))?,
                    Goal::Part(_) => parts::make_names_unique(&unit),
                    Goal::IrAfter(_) | Goal::IrAfterOnly(_) => {
                        return error::write(output, unit.to_string().as_bytes());
                    }
                }
                error::write(&output.with_extension(SIGNATURES), unit.signatures().as_bytes())?;
                let notes =
                    String::from_iter(unit.notes.iter().map(|(kernel, note)| format!("{kernel}\t{note}\n")));
                error::write(&output.with_extension(NOTES), notes.as_bytes())?;
                if unit.is_long {
                    llvm::set_options(pipeline::LLVM_OPTIONS_FOR_LONG_FUNCTIONS);
                }
                error::write(output, &target.emit(unit.module, &unit.kernels)?)
            }
        }
    }
}

/// The names of the passes that run for `processor`, in their order.
pub fn pass_names(processor: &Processor) -> Vec<&'static str> {
    pipeline::passes(targets::passes_of(processor)).map(|pass| pass.name).collect()
}
