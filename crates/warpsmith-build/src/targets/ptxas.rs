//! NVIDIA's assembler.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use warpsmith_image::{CudaVersion, Sm, Vendor, ptx};

use super::cuda_toolkit;
use crate::error::IoContext;
use crate::{ComputeTarget, Report, cargo, process};

/// Assembles PTX to a cubin with `ptxas`.
///
/// A target of your own that writes PTX can return this as its [`assembler`](ComputeTarget::assembler).
#[derive(Debug, Default)]
pub struct PtxasTarget {
    program: OnceLock<Option<PathBuf>>,
    /// What `--version` and `--help` print.
    description: OnceLock<Result<String, String>>,
}

impl PtxasTarget {
    /// The `ptxas` beside `NVCC`, else under `CUDA_HOME`, `CUDA_PATH` or `CUDA_ROOT`, else on `PATH`, else in
    /// the conda environment or the system's CUDA folder.
    pub fn new() -> Self {
        Self::default()
    }

    fn command(&self) -> Result<Command, String> {
        self.find_compiler().map(Command::new).ok_or_else(|| self.why_missing())
    }

    fn description(&self) -> Result<&str, String> {
        let ask = |option| Ok(process::run(self.command()?.arg(option), "")?.stdout);
        let description =
            self.description.get_or_init(|| ["--version", "--help"].into_iter().map(ask).collect());
        description.as_deref().map_err(Clone::clone)
    }

    fn version(&self) -> Result<CudaVersion, String> {
        let release = self.description()?.split_once("release ").and_then(|(_, rest)| rest.split(',').next());
        release.and_then(CudaVersion::parse).ok_or("`ptxas --version` names no release".into())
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
        self.program.get_or_init(|| cuda_toolkit::find("ptxas")).clone()
    }

    fn compile(
        &self,
        source: &Path,
        output: &Path,
        arch: &str,
        extra_flags: &[String],
    ) -> Result<(), String> {
        let mut command = self.command()?;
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
        cuda_toolkit::why_missing("ptxas")
    }

    /// Asks the program, so that no table of ours can go out of date.
    fn check_arch(&self, arch: &str) -> Result<(), String> {
        let known: Vec<_> =
            self.description()?.split('\'').filter(|w| w.starts_with("sm_")).filter_map(Sm::parse).collect();
        let (asked, version) = (Sm::parse(arch), self.version()?);
        match known.iter().min() {
            Some(_) if known.iter().any(|sm| Some(*sm) == asked) => Ok(()),
            Some(oldest) if asked < Some(*oldest) => Err(format!(
                "the ptxas of CUDA {version} starts at {oldest}. Use CUDA {}.x or older, or ask for {arch}-virtual",
                version.0.saturating_sub(1)
            )),
            Some(_) => {
                Err(format!("the ptxas of CUDA {version} does not know {arch}. Install a newer toolkit"))
            }
            None => Ok(()),
        }
    }

    fn identity(&self) -> Option<String> {
        let program = self.find_compiler()?;
        cargo::watch(&program);
        let metadata = program.metadata().ok()?;
        Some(format!("{} {} {:?}", self.description().ok()?, metadata.len(), metadata.modified().ok()))
    }

    fn report(&self, output: &Path) -> Result<Report, String> {
        Ok(Report {
            dependencies: Some(Vec::new()),
            warnings: std::fs::read_to_string(output.with_extension("warnings")).unwrap_or_default(),
            toolkit: Some(self.version()?),
            ..Report::default()
        })
    }
}
