//! Runs Cargo on this workspace, with the tools that it needs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{Result, cross, tools, vendor_tools};

pub struct Workspace {
    pub root: PathBuf,
    pub target: PathBuf,
    environment: Vec<(&'static str, OsString)>,
}

/// Cargo's messages about one build.
pub struct Built(Vec<Value>);

impl Workspace {
    /// With all that Rust kernels need. A kernel that cannot be built is then an error.
    pub fn new() -> Result<Self> {
        let here = std::env::var_os("CARGO_MANIFEST_DIR").ok_or("run this as `cargo xtask`")?;
        let root = Path::new(&here).parent().ok_or("xtask lies in the workspace")?.to_owned();
        let target = std::path::absolute(
            std::env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from),
        )?;
        let mut environment = vec![("WARPSMITH_STRICT", "1".into())];
        environment.extend(
            tools::rust_src(&target.join("tools"))?.map(|library| ("WARPSMITH_RUST_SRC", library.into())),
        );
        if std::env::var_os("WARPSMITH_CACHE").is_none() {
            environment.push(("WARPSMITH_CACHE", target.join("kernel-cache").into()));
        }
        Ok(Self { root, target, environment })
    }

    /// With nvcc, ptxas, clang, PoCL, lavapipe and candle's sources too.
    pub fn with_cuda() -> Result<Self> {
        let mut workspace = Self::new()?;
        let cuda = tools::cuda(&workspace.target.join("tools"))?;
        workspace.environment.extend([("NVCC", cuda.join("bin/nvcc").into()), ("CUDA_HOME", cuda.into())]);
        workspace
            .environment
            .push(("CANDLE_KERNELS", tools::candle(&workspace.target.join("tools"))?.into()));
        workspace.add_other_vendors()?;
        Ok(workspace)
    }

    fn add_other_vendors(&mut self) -> Result {
        let tools = self.target.join("tools");
        let pocl = vendor_tools::pocl(&tools)?;
        let lavapipe = vendor_tools::lavapipe(&tools)?;
        // Lavapipe and PoCL cannot share a process, so tests see lavapipe only if they ask for it.
        let is_asked_for = std::env::var("WARPSMITH_DEVICE").is_ok_and(|name| name.starts_with("vulkan"));
        let vulkan_driver = if is_asked_for { lavapipe.driver.clone() } else { tools.join("no-driver.json") };
        let inherited = std::env::var_os("LD_LIBRARY_PATH").filter(|path| !path.is_empty());
        let libraries = [lavapipe.loader].into_iter().chain(inherited.iter().flat_map(std::env::split_paths));
        self.environment.extend([
            ("WARPSMITH_CLANG", vendor_tools::clang(&tools)?.join("clang-22").into()),
            ("LLVM_OBJDUMP", vendor_tools::objdump(&tools)?.into()),
            ("HIP_RUNTIME", vendor_tools::hip_runtime(&tools)?.into()),
            ("OPENCL_DYLIB_PATH", pocl.join("lib/libOpenCL.so.1").into()),
            ("OCL_ICD_VENDORS", pocl.join("etc/OpenCL/vendors").into()),
            // In gibibytes. A test of larger buffers would fill that much of the machine's memory.
            ("POCL_MEMORY_LIMIT", "2".into()),
            ("WINDOWS_SYSROOT", cross::sysroot(&tools, cross::WINDOWS)?.into()),
            ("NEWER_RUST", cross::newer_rust(&tools)?.into()),
            ("POCL_CACHE_DIR", self.target.join("pocl-cache").into()),
            ("VK_DRIVER_FILES", vulkan_driver.into()),
            ("LAVAPIPE", lavapipe.driver.into()),
            ("LD_LIBRARY_PATH", std::env::join_paths(libraries)?),
        ]);
        Ok(())
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).envs(self.environment.iter().cloned());
        // It would win over the tests' own clang.
        command.env_remove("HIPCC");
        // Build scripts that watch these would otherwise rerun between `cargo xtask` and plain Cargo.
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CARGO_PKG_"))
        {
            command.env_remove(name);
        }
        command
    }

    /// Cargo, with `words` as its first arguments.
    pub fn cargo(&self, words: &str) -> Command {
        let mut command = self.command(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        command.args(words.split_whitespace());
        command
    }

    /// A program of the CUDA toolkit.
    pub fn cuda_tool(&self, name: &str) -> Result<Command> {
        Ok(self.command(tools::cuda(&self.target.join("tools"))?.join("bin").join(name)))
    }

    pub fn build(&self, words: &str, environment: &[(&str, &str)]) -> Result<Built> {
        let mut command = self.cargo(words);
        let messages = output(
            command.arg("--message-format=json-render-diagnostics").envs(environment.iter().copied()),
        )?;
        Ok(Built(messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()))
    }
}

impl Built {
    /// Each executable, with the name of its target.
    pub fn programs(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        self.0.iter().filter_map(|m| Some((m["target"]["name"].as_str()?, m["executable"].as_str()?.into())))
    }

    pub fn program(&self, name: &str) -> Result<PathBuf> {
        Ok(self.programs().find(|(built, _)| *built == name).ok_or(format!("Cargo built no {name}"))?.1)
    }

    pub fn library(&self, name: &str) -> Result<PathBuf> {
        let file =
            self.0.iter().find(|m| m["target"]["name"] == name).and_then(|m| m["filenames"][0].as_str());
        Ok(file.ok_or(format!("Cargo built no {name}"))?.into())
    }

    pub fn build_script(&self, package: &str) -> Result<PathBuf> {
        let is_it = |message: &&Value| {
            let manifest = Path::new(message["manifest_path"].as_str().unwrap_or_default());
            message["target"]["kind"][0] == "custom-build"
                && manifest.parent().is_some_and(|p| p.ends_with(package))
        };
        let script = self.0.iter().find(is_it).and_then(|message| message["filenames"][0].as_str());
        Ok(script.ok_or(format!("Cargo built no script for {package}"))?.into())
    }

    /// The images that the build scripts left whose names have this ending.
    pub fn images(&self, ending: &str) -> Vec<PathBuf> {
        let folders = self
            .0
            .iter()
            .filter_map(|message| Some(Path::new(message["out_dir"].as_str()?).join("warpsmith")));
        let files = folders
            .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten())
            .map(|item| item.path());
        files.filter(|file| file.to_string_lossy().ends_with(ending)).collect()
    }
}

pub fn run(command: &mut Command) -> Result {
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// What a command prints. Its errors go straight to the user.
pub fn output(command: &mut Command) -> Result<String> {
    let words: Vec<_> =
        [command.get_program()].into_iter().chain(command.get_args()).map(|w| w.to_string_lossy()).collect();
    let line = words.join(" ");
    let output =
        command.stderr(Stdio::inherit()).output().map_err(|error| format!("cannot run `{line}`: {error}"))?;
    if !output.status.success() {
        return Err(format!("`{line}` failed ({})", output.status).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
