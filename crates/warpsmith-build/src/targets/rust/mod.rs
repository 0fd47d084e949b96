//! Rust kernels, compiled by the user's own rustc and Warpsmith's link stage.

mod diagnostics;
mod libraries;
mod module;
mod package;
mod toolchain;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use diagnostics::host_fails_too;
use libraries::Libraries;
pub use package::{check_is_module, package_flags};
use toolchain::Toolchain;
use warpsmith_image::{Arch, ArchRequest, Signature, Sm, Vendor, parse_archs};
use warpsmith_link::Job;

use crate::cache::{Inputs, Key};
use crate::error::IoContext;
use crate::{ComputeTarget, Error, PtxasTarget, Report};

pub const NVPTX: &str = "nvptx64-nvidia-cuda";

/// Compiles a module of Rust kernels to PTX, with no CUDA toolkit.
///
/// It runs the build's own rustc with `RUSTC_BOOTSTRAP=1`, set for that child process only, because rustc's GPU
/// targets are unstable. The extra flags go to rustc, and without an `--edition` among them it is 2024.
#[derive(Default)]
pub struct RustTarget {
    toolchain: OnceLock<Result<Toolchain, String>>,
    libraries: OnceLock<Result<Libraries, String>>,
    ptxas: PtxasTarget,
}

impl RustTarget {
    /// The target for one of rustc's GPU triples. This release builds for `nvptx64-nvidia-cuda`.
    pub fn new(triple: &str) -> Result<Self, Error> {
        match triple {
            NVPTX => Ok(Self::default()),
            "amdgcn-amd-amdhsa" => {
                Err(Error(format!("this release has no link stage for {triple}. Use {NVPTX}")))
            }
            _ => Err(Error(format!(
                "`{triple}` is not a GPU. Rust kernels exist on two architectures, nvptx64 ({NVPTX}) and amdgpu \
                 (amdgcn-amd-amdhsa). The CPU runs them from the ordinary host build"
            ))),
        }
    }

    fn toolchain(&self) -> Result<&Toolchain, String> {
        self.toolchain.get_or_init(Toolchain::find).as_ref().map_err(Clone::clone)
    }
}

fn parse_arch(arch: &str) -> Result<Sm, String> {
    match parse_archs(arch, "the architecture of a Rust kernel").map_err(|error| error.to_string())?[..] {
        [ArchRequest::One(Arch::Sm(sm), _)] => Ok(sm),
        _ => Err(format!("`{arch}` is not one architecture of {NVPTX}, such as sm_90")),
    }
}

impl ComputeTarget for RustTarget {
    fn source_extension(&self) -> &str {
        "rs"
    }

    fn output_extension(&self) -> &str {
        "ptx"
    }

    fn output_is_text(&self) -> bool {
        true
    }

    fn find_compiler(&self) -> Option<PathBuf> {
        self.toolchain().ok().map(|toolchain| toolchain.rustc.clone())
    }

    fn compile(
        &self,
        source: &Path,
        output: &Path,
        arch: &str,
        extra_flags: &[String],
    ) -> Result<(), String> {
        let (arch, toolchain) = (parse_arch(arch)?, self.toolchain()?);
        let libraries =
            self.libraries.get_or_init(|| Libraries::build(toolchain)).as_ref().map_err(Clone::clone)?;
        // The bitcode is cached and names no architecture, so one rustc run serves them all.
        let bitcode = module::compile(toolchain, libraries, source, extra_flags)?;
        let (input, library) = (bitcode.file(), libraries.bitcode());
        Job::Ptx { output: output.into(), arch, depth: bitcode.depth, input, library }
            .run(&toolchain.llvm)?;
        match bitcode.entry.inputs.as_ref().and_then(Inputs::to_text) {
            Some(text) => fs::write(output.with_extension("inputs"), text).cannot("write beside", output),
            None => Ok(()),
        }
    }

    fn vendor(&self) -> Vendor {
        Vendor::Nvidia
    }

    fn why_missing(&self) -> String {
        self.toolchain().err().unwrap_or_default()
    }

    fn check_arch(&self, arch: &str) -> Result<(), String> {
        parse_arch(arch).map(drop)
    }

    fn identity(&self) -> Option<String> {
        let key = libraries::device_key(self.toolchain().ok()?);
        Some(
            Key::new("rust")
                .with(key.hex())
                .with_all([include_str!("mod.rs"), include_str!("module.rs")])
                .hex(),
        )
    }

    fn report(&self, output: &Path) -> Result<Report, String> {
        let path = output.with_extension(warpsmith_link::SIGNATURES);
        let signatures = Signature::parse_list(&fs::read_to_string(&path).cannot("read", &path)?)?;
        let inputs =
            fs::read_to_string(output.with_extension("inputs")).ok().as_deref().and_then(Inputs::from_text);
        let (dependencies, variables) = inputs.map(|inputs| (inputs.files, inputs.variables)).unzip();
        Ok(Report {
            dependencies,
            variables: variables.unwrap_or_default(),
            signatures: Some(signatures),
            ..Report::default()
        })
    }

    fn assembler(&self) -> Option<&(dyn ComputeTarget + Sync)> {
        Some(&self.ptxas)
    }
}
