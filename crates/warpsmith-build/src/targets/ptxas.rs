//! NVIDIA's assembler.

use std::path::{Path, PathBuf};
use std::process::Command;

use warpsmith_image::{Vendor, ptx};

use super::cuda_toolkit::Tool;
use crate::error::IoContext;
use crate::{ComputeTarget, Report, process};

/// Assembles PTX to a cubin with `ptxas`.
///
/// A target of your own that writes PTX can return this as its [`assembler`](ComputeTarget::assembler).
#[derive(Debug)]
pub struct PtxasTarget(Tool);

impl PtxasTarget {
    /// The `ptxas` beside `NVCC`, else under `CUDA_HOME`, `CUDA_PATH` or `CUDA_ROOT`, else on `PATH`, else in
    /// the active conda or Python environment, else in the system's CUDA folder, else where
    /// `cargo warpsmith setup --nvcc` puts it.
    pub fn new() -> Self {
        Self(Tool::new("ptxas", None))
    }
}

impl Default for PtxasTarget {
    fn default() -> Self {
        Self::new()
    }
}

impl ComputeTarget for PtxasTarget {
    fn source_extension(&self) -> &str {
        "ptx"
    }

    fn output_extension(&self) -> &str {
        "cubin"
    }

    fn output_is_text(&self) -> bool {
        false
    }

    fn find_compiler(&self) -> Option<PathBuf> {
        self.0.path().ok().map(PathBuf::from)
    }

    fn compile(
        &self,
        source: &Path,
        output: &Path,
        arch: &str,
        extra_flags: &[String],
    ) -> Result<(), String> {
        let mut command = Command::new(self.0.path()?);
        command
            .arg(format!("-arch={arch}"))
            .args(extra_flags)
            .arg(process::as_operand(source))
            .arg("-o")
            .arg(output);
        if std::fs::read_to_string(source).is_ok_and(|text| ptx::has_lines(&text)) {
            command.arg("--generate-line-info");
        }
        let warnings = process::run(&mut command, "")?.stderr;
        std::fs::write(output.with_extension("warnings"), warnings).cannot("write beside", output)
    }

    fn vendor(&self) -> Vendor {
        Vendor::Nvidia
    }

    fn why_missing(&self) -> String {
        self.0.why_missing()
    }

    fn check_arch(&self, arch: &str) -> Result<(), String> {
        self.0.check_arch(arch)
    }

    fn identity(&self) -> Option<String> {
        Some(self.0.description().ok()?.identity.clone())
    }

    fn report(&self, output: &Path) -> Result<Report, String> {
        Ok(Report {
            dependencies: Some(Vec::new()),
            warnings: std::fs::read_to_string(output.with_extension("warnings")).unwrap_or_default(),
            toolkit: Some(self.0.description()?.version),
            ..Report::default()
        })
    }
}
