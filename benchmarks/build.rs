//! Builds the Rust kernels, and their CUDA C++ twins with nvcc through a target of our own.

use std::path::{Path, PathBuf};
use std::process::Command;

use warpsmith_build::{Build, ComputeTarget, PtxasTarget, Vendor};

/// `nvcc -O3 --ptx` and then ptxas, which is what `nvcc -O3 --cubin` runs.
struct Nvcc(PtxasTarget);

impl ComputeTarget for Nvcc {
    fn source_extension(&self) -> &str {
        "cu"
    }

    fn output_extension(&self) -> &str {
        "ptx"
    }

    fn output_is_text(&self) -> bool {
        true
    }

    fn find_compiler(&self) -> Option<PathBuf> {
        Some(self.0.find_compiler()?.with_file_name("nvcc")).filter(|nvcc| nvcc.is_file())
    }

    fn compile(
        &self,
        source: &Path,
        output: &Path,
        arch: &str,
        extra_flags: &[String],
    ) -> Result<(), String> {
        // CUDA 13 starts at sm_75.
        let arch = format!("-arch={}", if arch == "sm_70" { "sm_75" } else { arch });
        let mut nvcc = Command::new(self.find_compiler().ok_or("nvcc is missing")?);
        let run =
            nvcc.args(["-O3", "--ptx", &arch]).args(extra_flags).arg(source).arg("-o").arg(output).output();
        let run = run.map_err(|error| error.to_string())?;
        if run.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&run.stderr).into()) }
    }

    fn vendor(&self) -> Vendor {
        Vendor::Nvidia
    }

    fn assembler(&self) -> Option<&(dyn ComputeTarget + Sync)> {
        Some(&self.0)
    }
}

fn main() {
    Build::new()
        .rust("src/kernels.rs")
        .rust("src/math_kernels.rs")
        .target(Nvcc(PtxasTarget::new()))
        .dir("twins")
        .compile();
}
