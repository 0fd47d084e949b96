//! Builds the crates that kernels use, with a Cargo of its own, since they may have build scripts and macros.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use warpsmith_image::limits;
use warpsmith_link::Job;

use super::dep_info;
use super::libraries::Libraries;
use super::manifest::Manifest;
use super::package::Wanted;
use super::toolchain::{CODE_FLAGS, Toolchain, option};
use crate::cache::{Cache, Entry, Inputs, Key};
use crate::error::IoContext;
use crate::{cargo, names, process};

const ALL: &str = "warpsmith_dependencies";

pub struct Dependencies {
    pub entry: Entry,
    crates: Vec<String>,
}

impl Dependencies {
    pub fn build(toolchain: &Toolchain, libraries: &Libraries, wanted: &Wanted) -> Result<Self, String> {
        let key = Key::new("dependencies").with(libraries.bitcode().as_os_str().as_encoded_bytes());
        let key = key
            .with_entry(&libraries.device)
            .with_all([include_str!("dependencies.rs"), include_str!("dep_info.rs"), &wanted.manifest])
            .with_file(&wanted.lock);
        let entry = Cache::get()?.get_or_create(&key, |folder| {
            let (package, triple) = (folder.join("package"), toolchain.gpu.triple());
            let files = run_cargo(toolchain, libraries, wanted, &package)?;
            let variables = variables_read(&package.join("target"), triple);
            let mut inputs = vec![libraries.bitcode()];
            inputs.extend(keep_outputs(&package.join("target"), triple, folder).cannot("copy to", folder)?);
            Job::Library { output: folder.join("library.bc"), inputs }.run(&toolchain.llvm)?;

            // Only Cargo knows which file is which dependency, so each gets a stand-in of a known name.
            for name in &wanted.crates {
                let mut command = libraries.command(toolchain, &format!("{ALL}_{name}"), folder);
                command
                    .args(["--edition=2024", "--emit=metadata", "--extern", ALL, "-L"])
                    .arg(option("all=", folder, ""));
                process::run(command.arg("-"), &format!("#![no_std]\npub use {ALL}::{name}::*;\n"))?;
            }
            fs::remove_dir_all(&package).cannot("remove", &package)?;
            Ok(Some(Inputs { files, variables, ..Inputs::default() }))
        })?;
        Ok(Self { entry, crates: wanted.crates.clone() })
    }

    /// Lets a rustc command use them.
    pub fn add_to(&self, command: &mut Command) {
        command.arg("-L").arg(option("dependency=", &self.entry.folder, ""));
        for name in &self.crates {
            let file = self.entry.folder.join(format!("lib{ALL}_{name}.rmeta"));
            command.arg("--extern").arg(option(&format!("{name}="), &file, ""));
        }
    }

    /// Their code, with that of the libraries.
    pub fn bitcode(&self) -> PathBuf {
        self.entry.folder.join("library.bc")
    }
}

/// Returns the local files that the build read.
fn run_cargo(
    toolchain: &Toolchain,
    libraries: &Libraries,
    wanted: &Wanted,
    package: &Path,
) -> Result<Vec<PathBuf>, String> {
    let root: String = wanted.crates.iter().map(|name| format!("pub use ::{name};\n")).collect();
    fs::create_dir(package)
        .and_then(|()| fs::write(package.join("Cargo.toml"), &wanted.manifest))
        .and_then(|()| fs::write(package.join("lib.rs"), format!("#![no_std]\n{root}")))
        .and_then(|()| fs::write(package.join("Cargo.lock"), fs::read(&wanted.lock)?))
        .cannot("write in", package)?;

    // It runs in the user's package, so that it finds their vendored sources. All else of theirs is overridden.
    let mut command = Command::new(cargo::unwatched_env("CARGO").unwrap_or("cargo".into()));
    command.args([
        "build",
        "--offline",
        "--release",
        "--jobs=1",
        "--color=never",
        "--quiet",
        "--target",
        toolchain.gpu.triple(),
    ]);
    command.arg("--manifest-path").arg(package.join("Cargo.toml"));
    for (name, _) in std::env::vars_os() {
        if ["CARGO_CFG_", "CARGO_FEATURE_", "CARGO_PROFILE_"]
            .iter()
            .any(|start| name.to_string_lossy().starts_with(start))
        {
            command.env_remove(name);
        }
    }
    let own = ["-Cdebuginfo=0", "-Cdebug-assertions=off", "-Coverflow-checks=off", "--emit=llvm-bc"];
    let flags = CODE_FLAGS
        .iter()
        .chain(toolchain.gpu.flags())
        .chain(&own)
        .map(|flag| format!("{flag}\x1f"))
        .collect::<String>();
    command.env("CARGO_ENCODED_RUSTFLAGS", option(&(flags + "--sysroot="), libraries.sysroot(), ""));
    command
        .env("CARGO_TARGET_DIR", package.join("target"))
        .env("CARGO_BUILD_BUILD_DIR", package.join("target"));
    command.envs([
        ("RUSTC_WRAPPER", ""),
        ("RUSTC_WORKSPACE_WRAPPER", ""),
        ("CARGO_INCREMENTAL", "0"),
        ("RUSTC_BOOTSTRAP", "1"),
    ]);
    command.env("CARGO_PROFILE_RELEASE_LTO", "off").env("RUSTC", &toolchain.rustc);
    process::run(&mut command, "").map_err(|message| explain(&message))?;

    let versions = |lock: &Path| -> Result<Vec<String>, String> {
        let lock = Manifest::read(lock)?;
        let name = |package: &super::manifest::Value| {
            Some(format!("{} {}", package.text(&["name"])?, package.text(&["version"])?))
        };
        Ok(lock.content.list(&["package"]).iter().filter_map(name).collect())
    };
    let (locked, used) = (versions(&wanted.lock)?, versions(&package.join("Cargo.lock"))?);
    if let Some(stray) =
        used.iter().find(|name| !locked.contains(name) && !name.starts_with("warpsmith-dependencies "))
    {
        return Err(format!("the GPU build would use {stray}, which is not in {}", wanted.lock.display()));
    }

    let list = package.join("target").join(toolchain.gpu.triple()).join(format!("release/lib{ALL}.d"));
    let sources = dep_info::of_cargo(&limits::read_text(&list).cannot("read", &list)?).into_iter();
    let sources: Vec<_> = sources.filter(|file| !file.starts_with(package)).flat_map(files_in).collect();
    let manifest_of =
        |file: &PathBuf| file.ancestors().map(|folder| folder.join("Cargo.toml")).find(|path| path.is_file());
    let files =
        sources.iter().filter_map(manifest_of).chain(sources.iter().cloned()).chain([wanted.lock.clone()]);
    Ok(files.map(|file| names::tidy(&file)).collect::<std::collections::BTreeSet<_>>().into_iter().collect())
}

/// A crate that needs `std` fails with thousands of errors, of which the first says it all.
fn explain(message: &str) -> String {
    let failed = message.lines().filter(|line| line.starts_with("error: could not compile"));
    let lines: Vec<_> = message.lines().take(25).chain(failed).collect();
    format!(
        "a device dependency does not build for the GPU:\n{}\n\nhint: it must be `no_std`, and use no `alloc`. Most crates \
         are with `default-features = false`. Add `features = [\"std\"]` for the host: the GPU build leaves that one out",
        lines.join("\n")
    )
}

/// Moves metadata and macros to `folder`, and returns the bitcode.
fn keep_outputs(target: &Path, triple: &str, folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut bitcode = Vec::new();
    for (built, kept) in [(target.join(triple), "rmeta"), (target.into(), std::env::consts::DLL_EXTENSION)] {
        for item in built.join("release/deps").read_dir().into_iter().flatten() {
            let path = item?.path();
            match path.extension() {
                Some(extension) if extension == kept => {
                    fs::rename(&path, folder.join(path.file_name().unwrap_or_default()))?
                }
                Some(extension) if extension == "bc" => bitcode.push(path),
                _ => {}
            }
        }
    }
    bitcode.sort();
    Ok(bitcode)
}

/// A build script may watch a whole folder.
fn files_in(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(items) => items
            .flatten()
            .map(|item| item.path())
            .filter(|path| !path.ends_with("target"))
            .flat_map(files_in)
            .collect(),
        Err(_) => Vec::from_iter(path.is_file().then_some(path)),
    }
}

/// The variables that rustc and the build scripts say they read, less Cargo's own.
fn variables_read(target: &Path, triple: &str) -> Vec<String> {
    let files = [target.join("release"), target.join(triple)].into_iter().flat_map(files_in);
    let lists = files.filter(|file| {
        file.ends_with("output") || file.extension().is_some_and(|extension| extension == "d")
    });
    let text: String =
        lists.filter_map(|file| fs::read_to_string(file).ok()).map(|text| text + "\n").collect();
    let names = dep_info::variables(&text);
    let names = names.filter(|name| !name.starts_with("CARGO") && *name != "OUT_DIR").map(String::from);
    names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
