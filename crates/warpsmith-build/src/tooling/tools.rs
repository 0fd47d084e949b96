//! Finds the tools that a build would use. Each error has the fix.

use std::path::{Path, PathBuf};

use warpsmith_image::CudaVersion;

use crate::targets::cpu;
use crate::targets::cuda_toolkit::Tool;
use crate::{ComputeTarget, NvidiaTarget};

/// A compiler that runs.
pub struct Compiler {
    /// The program.
    pub path: PathBuf,
    /// The line in which it names its version.
    pub version: String,
}

impl Compiler {
    /// That of `target`.
    pub fn of(target: &dyn ComputeTarget) -> Result<Self, String> {
        let path = target.find_compiler().ok_or_else(|| target.why_missing())?;
        let identity = target.identity().unwrap_or_default();
        // Apple's banner follows the program's stamp on one line, and clang's ends with a URL.
        let line = identity.lines().find(|line| line.contains(" version")).unwrap_or_default();
        let line = line.find("Apple ").map_or(line, |start| &line[start..]);
        Ok(Self { path, version: line.split(" (").next().unwrap_or(line).into() })
    }
}

/// A program of the CUDA toolkit, such as `nvdisasm`.
pub fn cuda_tool(name: &'static str) -> Result<PathBuf, String> {
    Tool::new(name, None).path().map(PathBuf::from)
}

/// The same, with its release. `setting` is the path that a build script gives.
pub fn cuda_version(name: &'static str, setting: Option<&Path>) -> Result<(PathBuf, CudaVersion), String> {
    let tool = Tool::new(name, setting.map(PathBuf::from));
    Ok((tool.path()?.into(), tool.description()?.version))
}

/// The target for `.cu` files, with a build script's settings.
pub fn nvcc(setting: Option<&Path>, wrapper: Option<&Path>) -> NvidiaTarget {
    let target = setting.into_iter().fold(NvidiaTarget::new(), NvidiaTarget::nvcc);
    wrapper.into_iter().fold(target, NvidiaTarget::wrapper)
}

/// The compiler of `Build::cpu_fallback` on the machine whose triple is `host`. `None` if that has no such fallback.
pub fn host_cxx(host: &str) -> Option<Result<PathBuf, String>> {
    Some(cpu::Compiler::find(&cpu::Platform::of_host(host)?).map(|compiler| compiler.program))
}
