//! Warpsmith's link stage: unoptimised bitcode from rustc in, GPU code out.
//!
//! rustc knows nothing of convergence, address spaces or launch bounds, so this stage adds them before any
//! optimisation. It drives the LLVM library that ships with the Rust toolchain. Programs use it through
//! `warpsmith-build`.

mod child;
mod llvm;
mod nvptx;
mod stages;

use std::path::{Path, PathBuf};

use warpsmith_image::Sm;

/// This crate's source, for cache keys. The version is not enough when Warpsmith comes from git or a path.
pub static SOURCES: &[(&str, &str)] = warpsmith_macros::own_sources!();

/// One run of the link stage.
#[derive(Debug, PartialEq, Eq)]
pub enum Job {
    /// Merges the bitcode of libraries into one file, from which kernels take only what they use.
    Library {
        /// The merged file.
        output: PathBuf,
        /// The bitcode of `core`, `compiler_builtins` and the device library.
        inputs: Vec<PathBuf>,
    },
    /// Turns the bitcode of a module into PTX.
    Ptx {
        /// The PTX. The signatures go beside it, with the extension [`SIGNATURES`].
        output: PathBuf,
        /// The architecture. For a plain one that LLVM does not know, the PTX is for an older one.
        arch: Sm,
        /// How many segments of a kernel's path name its module.
        depth: usize,
        /// The module's bitcode.
        input: PathBuf,
        /// What [`Job::Library`] made.
        library: PathBuf,
    },
}

/// The extension of the file that holds a module's signatures in their text form.
pub const SIGNATURES: &str = "signatures";

impl Job {
    /// Runs the job with the LLVM library at `llvm`, in a child process.
    pub fn run(&self, llvm: &Path) -> Result<(), String> {
        child::spawn(self, llvm)
    }

    fn run_here(&self, llvm: &Path) -> Result<(), String> {
        llvm::load(llvm, stages::LLVM_OPTIONS)?;
        match self {
            Self::Library { output, inputs } => stages::library::merge(inputs)?.write_bitcode(output),
            Self::Ptx { output, arch, depth, input, library } => {
                let (ptx, signatures) = stages::compile(input, library, *arch, *depth)?;
                let signatures: String = signatures.iter().map(ToString::to_string).collect();
                let write = |path: &Path, text| {
                    std::fs::write(path, text).map_err(|e| format!("cannot write {}: {e}", path.display()))
                };
                write(&output.with_extension(SIGNATURES), signatures)?;
                write(output, ptx)
            }
        }
    }
}
