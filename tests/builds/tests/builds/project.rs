//! A user's package in a folder of its own. All share one target folder, so Warpsmith is compiled once.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::SystemTime;

use test_support::isolation::{isolate, system_programs};

/// Its kernel `fill` writes `VALUE`.
pub const KERNELS: &str = "use warpsmith::device::prelude::*;

const VALUE: u32 = 1111;

#[kernel]
pub fn fill(out: Each<u32>) {
    out.for_each(|(_, out)| *out = VALUE);
}
";

/// Prints what is embedded, the device, and what `fill` wrote.
pub const MAIN: &str = r#"mod kernels;
warpsmith::include_kernels!();

fn main() -> warpsmith::Result<()> {
    for module in MODULES {
        println!("{} has {:?}", module.name(), Vec::from_iter(module.images().iter().map(|i| i.to_string())));
        module.skipped().iter().for_each(|why| println!("skipped: {why}"));
    }
    drop(warpsmith::GpuBackend::new(MODULES)?);
    let gpu = warpsmith::GpuBackend::new(MODULES)?;
    println!("on {gpu}: {}", gpu.reason());
    let mut out = gpu.zeros(2)?;
    kernels::fill(&gpu, warpsmith::Launch::over(2), &mut out)?;
    println!("result {:?}", out.to_vec()?);
    Ok(())
}
"#;

pub static SYSROOT: LazyLock<PathBuf> = LazyLock::new(|| {
    let printed = Command::new("rustc").arg("--print=sysroot").output().unwrap().stdout;
    String::from_utf8(printed).unwrap().trim().into()
});

/// Clippy recognises a compiler by its name.
static SPY: LazyLock<PathBuf> = LazyLock::new(|| {
    let link = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rustc");
    let _ = std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_spy"), &link);
    link
});

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// Each of Cargo's two layouts has its own.
fn shared_target() -> PathBuf {
    let has_new_layout = std::env::var_os("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT").is_some();
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(if has_new_layout { "target-new-layout" } else { "target" })
}

pub fn cuda_home() -> PathBuf {
    std::env::var_os("CUDA_HOME").expect("these tests need ptxas: run them with `cargo xtask test`").into()
}

/// Assembles PTX with the real ptxas, and returns its report.
pub fn assemble(ptx: &Path) -> String {
    let text = fs::read_to_string(ptx).unwrap();
    let target =
        text.lines().find_map(|line| line.strip_prefix(".target ")).unwrap().split(',').next().unwrap();
    let cubin = tempfile::NamedTempFile::new().unwrap();
    let mut ptxas = Command::new(cuda_home().join("bin/ptxas"));
    ptxas
        .arg(format!("-arch={}", target.replace("sm_70", "sm_75")))
        .arg("-v")
        .arg(ptx)
        .arg("-o")
        .arg(cubin.path());
    let output = ptxas.output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr).into();
    assert!(output.status.success(), "{report}");
    report
}

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    name: String,
    /// Makes this run's sources unknown to the cache.
    nonce: u128,
    environment: BTreeMap<String, Option<OsString>>,
}

/// What one run of Cargo did.
pub struct Run {
    pub succeeded: bool,
    /// Cargo's messages, then the program's.
    pub text: String,
    /// How many modules were compiled for the GPU, and the most at once.
    pub compiles: usize,
    pub most_at_once: usize,
    /// The device dependencies that were compiled for the GPU.
    pub crates: BTreeSet<String>,
}

impl Project {
    /// A package with [`KERNELS`] and [`MAIN`].
    pub fn new(name: &str) -> Self {
        Self::in_folder(name, name)
    }

    pub fn in_folder(name: &str, folder: &str) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects").join(folder);
        let _ = fs::remove_dir_all(&root);
        let nonce = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos();
        let project = Self { root, name: name.into(), nonce, environment: BTreeMap::new() };
        project.manifest("").build_script(r#".rust("src/kernels.rs")"#);
        project.write("src/main.rs", MAIN).write("src/kernels.rs", KERNELS);
        fs::copy(workspace().join("Cargo.lock"), project.root.join("Cargo.lock")).unwrap();
        project
    }

    /// The manifest of a package that uses Warpsmith. `more` follows its dependencies.
    pub fn package(name: &str, more: &str) -> String {
        let [runtime, build] =
            ["warpsmith", "warpsmith-build"].map(|name| workspace().join("crates").join(name));
        format!(
            "[package]\nname = {name:?}\nedition = \"2024\"\n\n[build-dependencies]\nwarpsmith-build.path = {build:?}\n\n\
             [dependencies]\nwarpsmith.path = {runtime:?}\n{more}\n"
        )
    }

    pub fn manifest(&self, more: &str) -> &Self {
        self.write("Cargo.toml", &(Self::package(&self.name, more) + "[workspace]\n"))
    }

    pub fn build_script(&self, calls: &str) -> &Self {
        self.write(
            "build.rs",
            &format!("fn main() {{\n    warpsmith_build::Build::new(){calls}.compile();\n}}\n"),
        )
    }

    pub fn write(&self, file: &str, text: &str) -> &Self {
        let path = self.root.join(file);
        let nonce = if [".rs", ".cu", ".CU", ".cl", ".metal"].iter().any(|end| file.ends_with(end)) {
            format!("// {}\n", self.nonce)
        } else {
            String::new()
        };
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.to_owned() + &nonce).unwrap();
        self
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.environment.insert(name.into(), Some(value.as_ref().into()));
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.environment.insert(name.into(), None);
        self
    }

    /// Leaves the build with rustc and a linker, and no CUDA. Of the other compilers, only those that a variable names are left.
    pub fn hide_cuda(&mut self) -> &mut Self {
        let path = std::env::join_paths([SYSROOT.join("bin"), system_programs()]).unwrap();
        self.set("PATH", path).unset("CUDA_HOME").unset("NVCC").unset("CUDA_PATH").unset("CUDA_ROOT");
        self.unset("CONDA_PREFIX").unset("VIRTUAL_ENV")
    }

    /// Makes `library` the CUDA driver.
    pub fn driver(&mut self, library: &Path) -> &mut Self {
        let folder = self.root.join("driver");
        fs::create_dir_all(&folder).unwrap();
        fs::copy(library, folder.join("libcuda.so.1")).unwrap();
        self.set("LD_LIBRARY_PATH", folder)
    }

    /// Gives the machine GPUs of these compute capabilities, through the fake driver.
    pub fn gpus(&mut self, list: &str) -> &mut Self {
        let library = std::env::current_exe().unwrap().with_file_name("libfake_cuda.so");
        self.driver(&library).set("FAKE_GPUS", list)
    }

    fn target(&self) -> PathBuf {
        let own = self.environment.get("CARGO_BUILD_BUILD_DIR").cloned().flatten();
        own.map_or_else(shared_target, PathBuf::from)
    }

    pub fn cargo(&self, words: &str) -> Run {
        let log = self.root.join("spy.log");
        let _ = fs::remove_file(&log);
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or(env!("CARGO").into()));
        command.args(words.split_whitespace()).current_dir(&self.root).env("CARGO_NET_OFFLINE", "true");
        command.env("CARGO_TARGET_DIR", shared_target());
        command.env("RUSTC", &*SPY).env("SPY_RUSTC", SYSROOT.join("bin/rustc")).env("SPY_LOG", &log);
        command
            .env("CARGO_TERM_COLOR", "never")
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_INCREMENTAL", "0");
        // What `cargo warpsmith setup` has installed for this user would be found where a test hides a tool.
        command.env("XDG_DATA_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("data"));
        isolate(&mut command).env("RUST_BACKTRACE", "1");
        for name in ["WARPSMITH_STRICT", "WARPSMITH_ARCHS", "WARPSMITH_DEVICE", "OUT_DIR", "RUSTFLAGS"] {
            command.env_remove(name);
        }
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let output = command.output().unwrap();

        let log = fs::read_to_string(log).unwrap_or_default();
        let (crates, log): (Vec<_>, Vec<_>) = log.lines().partition(|line| line.starts_with("crate "));
        let running = log.iter().scan(0usize, |running, line| {
            *running = if *line == "start" { *running + 1 } else { *running - 1 };
            Some(*running)
        });
        Run {
            succeeded: output.status.success(),
            text: String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into(),
            compiles: log.iter().filter(|line| **line == "start").count(),
            crates: crates.iter().map(|line| line["crate ".len()..].into()).collect(),
            most_at_once: running.max().unwrap_or(0),
        }
    }

    /// Runs Cargo, which must succeed, and has ptxas check all PTX that it made.
    #[track_caller]
    pub fn ok(&self, words: &str) -> Run {
        let run = self.cargo(words);
        assert!(run.succeeded, "{}", run.text);
        if run.compiles > 0 {
            self.images()
                .iter()
                .filter(|file| file.extension().is_some_and(|extension| extension == "ptx"))
                .for_each(|file| drop(assemble(file)));
        }
        run
    }

    /// Runs Cargo, which must fail without a panic, and returns what it printed.
    #[track_caller]
    pub fn fails(&self, words: &str) -> String {
        let run = self.cargo(words);
        assert!(!run.succeeded && !run.text.contains("stack backtrace"), "{}", run.text);
        run.text
    }

    /// The files that the last run of the build script left.
    pub fn images(&self) -> Vec<PathBuf> {
        let list = |folder: PathBuf| folder.read_dir().into_iter().flatten().map(|item| item.unwrap().path());
        // Cargo keeps a build in `NAME-HASH`, or from 1.100 on in `NAME/HASH`.
        let own = |path: PathBuf| match path.file_name().unwrap().to_str().unwrap() {
            name if name == self.name => list(path).collect(),
            name if name.rsplit_once('-').is_some_and(|(name, _)| name == self.name) => vec![path],
            _ => Vec::new(),
        };
        let builds = ["debug", "release"]
            .into_iter()
            .flat_map(|profile| list(self.target().join(profile).join("build")));
        let folders =
            builds.flat_map(own).map(|build| build.join("out/warpsmith")).filter(|folder| folder.exists());
        folders
            .max_by_key(|folder| folder.metadata().unwrap().modified().unwrap())
            .into_iter()
            .flat_map(list)
            .collect()
    }

    #[track_caller]
    pub fn image(&self, file: &str) -> PathBuf {
        let images = self.images();
        images
            .iter()
            .find(|path| path.ends_with(file))
            .unwrap_or_else(|| panic!("no {file} in {images:?}"))
            .clone()
    }

    /// The baseline PTX of a module.
    #[track_caller]
    pub fn ptx(&self, module: &str) -> String {
        fs::read_to_string(self.image(&format!("{module}.sm_70.ptx"))).unwrap()
    }
}
