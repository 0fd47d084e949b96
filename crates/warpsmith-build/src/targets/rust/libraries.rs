//! Builds what every module links against: `core`, and the device library. Both are cached.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use warpsmith_link::Job;

use super::toolchain::{Toolchain, option};
use crate::cache::{Cache, Entry, Inputs, Key};
use crate::error::IoContext;
use crate::process;

/// The macro crate as Cargo compiled it: its file name, its content and its source.
static MACROS: (&str, &[u8], &str) = warpsmith_macros::own_library!();

pub struct Libraries {
    core: Entry,
    pub device: Entry,
}

/// Covers all that decides the code of the libraries.
pub fn device_key(toolchain: &Toolchain) -> Key {
    let sources = warpsmith_device::__private::SOURCES.iter().chain(warpsmith_link::SOURCES);
    let key = toolchain.key.clone().with("device").with(include_str!("libraries.rs"));
    key.with_all(sources.map(|(_, text)| text)).with(MACROS.2)
}

impl Libraries {
    pub fn build(toolchain: &Toolchain) -> Result<Self, String> {
        let (cache, no_inputs) = (Cache::get()?, |()| Some(Inputs::default()));
        let core = cache.get_or_create(&toolchain.key.clone().with("core"), |sysroot| {
            build_core(toolchain, sysroot).map(no_inputs).map_err(|why| {
                let (library, release) = (toolchain.library.display(), &toolchain.release);
                let start: Vec<_> = why.lines().take(20).collect();
                format!(
                    "cannot build `core` from {library}. Is that the rust-src of Rust {release}?\n{}",
                    start.join("\n")
                )
            })
        })?;
        // The library's metadata is tied to this very build of the macros, which Cargo's file name identifies.
        let device =
            cache.get_or_create(&device_key(toolchain).with(MACROS.0).with_entry(&core), |folder| {
                build_device(toolchain, &core.folder, folder).map(no_inputs).map_err(|why| {
                    format!("cannot build Warpsmith's device library with Rust {}\n{why}", toolchain.release)
                })
            })?;
        Ok(Self { core, device })
    }

    /// rustc, set up to compile a crate that uses `warpsmith`.
    pub fn command(&self, toolchain: &Toolchain, crate_name: &str, out_dir: &Path) -> Command {
        let mut command = toolchain.command(crate_name, &self.core.folder, out_dir);
        command.arg("-L").arg(option("dependency=", &self.device.folder, ""));
        command.arg("--extern").arg(option("warpsmith=", &self.device.folder.join("libwarpsmith.rmeta"), ""));
        command
    }

    pub fn sysroot(&self) -> &Path {
        &self.core.folder
    }

    /// The code of all the libraries.
    pub fn bitcode(&self) -> PathBuf {
        self.device.folder.join("library.bc")
    }
}

fn crates_of(toolchain: &Toolchain, sysroot: &Path) -> PathBuf {
    sysroot.join("lib/rustlib").join(toolchain.gpu.triple()).join("lib")
}

fn build_core(toolchain: &Toolchain, sysroot: &Path) -> Result<(), String> {
    let builtins = [r#"--cfg=feature="compiler-builtins""#, r#"--cfg=feature="mem""#];
    for (name, root, features) in [
        ("core", "core/src/lib.rs", &[][..]),
        ("compiler_builtins", "compiler-builtins/compiler-builtins/src/lib.rs", &builtins),
    ] {
        let mut command = toolchain.command(name, sysroot, &crates_of(toolchain, sysroot));
        command
            .args(["--edition=2024", "--emit=metadata,llvm-bc", "-Zforce-unstable-if-unmarked"])
            .args(features);
        command.arg(option("--remap-path-prefix=", &toolchain.library, "=library"));
        process::run(command.arg(toolchain.library.join(root)), "")?;
    }
    Ok(())
}

fn build_device(toolchain: &Toolchain, sysroot: &Path, folder: &Path) -> Result<(), String> {
    let (source, macros) = (folder.join("src"), folder.join(MACROS.0));
    for (name, text) in warpsmith_device::__private::SOURCES {
        let path = source.join(name);
        fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| fs::write(&path, text))
            .cannot("write", &path)?;
    }
    fs::write(&macros, MACROS.1).cannot("write", &macros)?;

    let mut command = toolchain.command("warpsmith", sysroot, folder);
    command.args(["--edition=2024", "--emit=metadata,llvm-bc", "-Cno-prepopulate-passes"]);
    command.arg("--extern").arg(option("warpsmith_macros=", &macros, ""));
    command.arg(option("--remap-path-prefix=", folder, "=warpsmith-device"));
    process::run(command.arg(source.join("lib.rs")), "")?;

    let own = folder.join("warpsmith.bc");
    let inputs = vec![
        crates_of(toolchain, sysroot).join("core.bc"),
        crates_of(toolchain, sysroot).join("compiler_builtins.bc"),
        own.clone(),
    ];
    Job::Library { output: folder.join("library.bc"), inputs }.run(&toolchain.llvm)?;
    fs::remove_dir_all(&source).and_then(|()| fs::remove_file(own)).cannot("tidy", folder)
}
