//! Finds rustc, its LLVM, its linker and the source of `core`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{cargo, installed, process};

/// The releases of Rust that Warpsmith has been tested with. A newer one is tried all the same.
pub const TESTED: [&str; 2] = ["1.95", "1.96"];

pub fn is_tested(release: &str) -> bool {
    release
        .rsplit_once('.')
        .is_some_and(|(series, patch)| TESTED.contains(&series) && patch.parse::<u32>().is_ok())
}

/// The rustc of a build, and the parts that go with it. Each error has the fix.
pub struct Rustc {
    /// The program.
    pub path: PathBuf,
    /// What `-vV` prints.
    pub version: String,
    /// The toolchain's folder.
    pub sysroot: PathBuf,
}

impl Rustc {
    /// The one that `RUSTC` names, as Cargo has it do in a build script, or else that on `PATH`.
    pub fn find() -> Result<Self, String> {
        let path = PathBuf::from(cargo::unwatched_env("RUSTC").unwrap_or("rustc".into()));
        let ask = |argument| Ok::<_, String>(process::run(Command::new(&path).arg(argument), "")?.stdout);
        Ok(Self { version: ask("-vV")?, sysroot: ask("--print=sysroot")?.trim_end().into(), path })
    }

    /// Such as `1.95.0`.
    pub fn release(&self) -> &str {
        self.field("release: ")
    }

    /// The triple of this machine.
    pub fn host(&self) -> &str {
        self.field("host: ")
    }

    /// Whether it is a stable release of one of [`TESTED`].
    pub fn is_tested(&self) -> bool {
        is_tested(self.release())
    }

    /// The `library` folder of rust-src.
    pub fn library(&self) -> Result<PathBuf, String> {
        find_library(&self.sysroot, self.release())
    }

    /// The shared library of LLVM.
    pub fn llvm(&self) -> Result<PathBuf, String> {
        find_llvm(&self.sysroot, self.field("LLVM version: ").split('.').next().unwrap_or_default())
    }

    /// The linker for AMD's code objects.
    pub fn linker(&self) -> Result<PathBuf, String> {
        find_linker(&self.sysroot, self.host())
    }

    fn field(&self, name: &str) -> &str {
        self.version.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default()
    }
}

fn find_library(sysroot: &Path, release: &str) -> Result<PathBuf, String> {
    let has_core = |library: &Path| library.join("core/src/lib.rs").is_file();
    if let Some(library) = cargo::env("WARPSMITH_RUST_SRC").map(PathBuf::from) {
        if has_core(&library) {
            return Ok(library);
        }
        cargo::watch(&library);
        return Err(format!(
            "WARPSMITH_RUST_SRC is {}, which has no core/src/lib.rs. Set it to the `library` folder of rust-src",
            library.display()
        ));
    }
    let roots = [sysroot.into()].into_iter().chain(installed::rust_src(release));
    if let Some(library) = roots.map(|root| root.join(installed::LIBRARY)).find(|library| has_core(library)) {
        return Ok(library);
    }
    cargo::watch(&sysroot.join("lib/rustlib"));
    installed::watch();
    Err("rust-src is not installed. Run `rustup component add rust-src` or `cargo warpsmith setup`, or set \
         WARPSMITH_RUST_SRC to its `library` folder"
        .into())
}

fn find_llvm(sysroot: &Path, major: &str) -> Result<PathBuf, String> {
    if let Some(path) = cargo::env("WARPSMITH_LLVM") {
        return Ok(path.into());
    }
    let files =
        std::fs::read_dir(sysroot.join("lib")).into_iter().flatten().flatten().map(|item| item.path());
    let is_llvm = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name == "libLLVM.dylib" || name.starts_with("libLLVM") && name.contains(".so") && name.contains(major)
    };
    // Beside the library lies a linker script of nearly the same name.
    files.filter(is_llvm).max_by_key(|path| path.metadata().map_or(0, |metadata| metadata.len())).ok_or_else(|| {
        format!(
            "the Rust toolchain in {} has no LLVM library. Set WARPSMITH_LLVM to the shared library of LLVM \
             {major} or later, which on Windows is the LLVM-C.dll of LLVM's own installer",
            sysroot.display()
        )
    })
}

fn find_linker(sysroot: &Path, host: &str) -> Result<PathBuf, String> {
    if let Some(path) = cargo::env("WARPSMITH_LLD") {
        return Ok(path.into());
    }
    let name = format!("rust-lld{}", std::env::consts::EXE_SUFFIX);
    Some(sysroot.join("lib/rustlib").join(host).join("bin").join(name)).filter(|path| path.is_file()).ok_or_else(|| {
        format!(
            "the Rust toolchain in {} has no rust-lld, which code for AMD needs. Set WARPSMITH_LLD to LLVM's `lld`",
            sysroot.display()
        )
    })
}
