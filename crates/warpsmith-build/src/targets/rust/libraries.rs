//! Builds what every module links against: `core`, and the device library. Both are cached.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use warpsmith_compiler::Job;

use super::toolchain::{BUILTINS, MODULE_FLAGS, Toolchain, option};
use crate::cache::{Cache, Entry, Inputs, Key};
use crate::error::IoContext;
use crate::process;

/// The macro crate as Cargo compiled it: its file name, its content and its source.
static MACROS: (&str, &[u8], &str) = warpsmith_macros::own_library!();

const METADATA: &str = "libwarpsmith.rmeta";

pub struct Libraries {
    /// Its folder is the sysroot.
    pub core: Entry,
    pub device: Entry,
}

/// Covers all that decides the code of the libraries.
pub fn device_key(toolchain: &Toolchain) -> Key {
    let sources = warpsmith_device::__private::SOURCES.iter().chain(warpsmith_compiler::SOURCES);
    // Hashing LLVM would take longer than most builds. Its size tells its releases apart.
    let (llvm, key) = (&toolchain.llvm, toolchain.key.clone().with("device").with_own_code());
    let key = key.with(llvm.file_name().unwrap_or_default().as_encoded_bytes());
    let key = key.with(llvm.metadata().map_or(0, |metadata| metadata.len()).to_le_bytes());
    let key = key.with([u8::from(toolchain.is_alone)]);
    key.with_all(sources.map(|(_, text)| text)).with(MACROS.2)
}

/// The libraries' lints are not the user's to mend, and the host's compile shows those of a module.
const NO_LINTS: &str = "--cap-lints=allow";

/// compiler-builtins exports its routines under their C names with the last of these from Rust 1.97 on, and before
/// that without it.
const BUILTINS_FEATURES: [&str; 3] =
    [r#"--cfg=feature="compiler-builtins""#, r#"--cfg=feature="mem""#, r#"--cfg=feature="unmangled-names""#];

impl Libraries {
    pub fn build(toolchain: &Toolchain) -> Result<Self, String> {
        let (cache, no_inputs) = (Cache::get()?, |()| Some(Inputs::default()));
        let core = cache.get_or_create(
            &toolchain.key.clone().with("core").with_all(BUILTINS_FEATURES),
            |sysroot| {
                build_core(toolchain, sysroot).map(no_inputs).map_err(|why| {
                    let (library, release) = (toolchain.library.display(), &toolchain.release);
                    let start: Vec<_> = why.lines().take(20).collect();
                    format!(
                        "cannot build `core` from {library}. Is that the rust-src of Rust {release}?\n{}",
                        start.join("\n")
                    )
                })
            },
        )?;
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
        let mut command =
            command_with(toolchain, crate_name, &self.core.folder, &self.device.folder, out_dir);
        match toolchain.is_alone {
            true => command.args(["--allow=warnings", "--allow=explicit_builtin_cfgs_in_flags"]),
            false => command.arg(NO_LINTS),
        };
        command
    }

    /// That of the device library.
    pub fn metadata(&self) -> PathBuf {
        self.device.folder.join(METADATA)
    }

    /// The code of all the libraries.
    pub fn bitcode(&self) -> PathBuf {
        self.device.folder.join("library.bc")
    }
}

fn command_with(toolchain: &Toolchain, name: &str, sysroot: &Path, device: &Path, out_dir: &Path) -> Command {
    let mut command = toolchain.command(name, sysroot, out_dir);
    command.arg("-L").arg(option("dependency=", device, ""));
    command.arg("--extern").arg(option("warpsmith=", &device.join(METADATA), ""));
    command
}

fn crates_of(toolchain: &Toolchain, sysroot: &Path) -> PathBuf {
    sysroot.join("lib/rustlib").join(toolchain.gpu.triple()).join("lib")
}

fn build_core(toolchain: &Toolchain, sysroot: &Path) -> Result<(), String> {
    for (name, folder, features) in
        [("core", "core", &[][..]), ("compiler_builtins", BUILTINS, &BUILTINS_FEATURES)]
    {
        let mut command = toolchain.command(name, sysroot, &crates_of(toolchain, sysroot));
        command
            .args(["--edition=2024", "--emit=metadata,llvm-bc", "-Zforce-unstable-if-unmarked", NO_LINTS])
            .args(features);
        command.arg(option("--remap-path-prefix=", &toolchain.library, "=library"));
        process::run(command.arg(toolchain.library.join(folder).join("src/lib.rs")), "")?;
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
    command.args(["--edition=2024", "--emit=metadata,llvm-bc", "-Cno-prepopulate-passes", NO_LINTS]);
    command.args(toolchain.is_alone.then_some("--cfg=warpsmith_alone"));
    command.arg("--extern").arg(option("warpsmith_macros=", &macros, ""));
    command.arg(option("--remap-path-prefix=", folder, "=warpsmith-device"));
    process::run(command.arg(source.join("lib.rs")), "")?;

    let mut command = command_with(toolchain, "canary", sysroot, folder, folder);
    process::run(
        command.args(MODULE_FLAGS).args(["--edition=2024", NO_LINTS, "-"]),
        warpsmith_compiler::CANARY,
    )?;

    let [own, canary] = ["warpsmith.bc", "canary.bc"].map(|name| folder.join(name));
    let inputs = vec![
        crates_of(toolchain, sysroot).join("core.bc"),
        crates_of(toolchain, sysroot).join("compiler_builtins.bc"),
        own.clone(),
    ];
    Job::Library { output: folder.join("library.bc"), inputs, canary: Some(canary.clone()) }
        .run(&toolchain.llvm)
        .map_err(|error| error.message)?;
    fs::remove_dir_all(&source)
        .and_then(|()| [own, canary].iter().try_for_each(fs::remove_file))
        .cannot("tidy", folder)
}
