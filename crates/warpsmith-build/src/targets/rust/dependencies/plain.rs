//! Builds the `no_std` crates that know nothing of Warpsmith.
//!
//! Their result is one entry of the cache. Cargo's own folder stays in `OUT_DIR`, so that after an edit to one crate it
//! compiles only that crate and its dependents.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::super::libraries::Libraries;
use super::super::manifest::Value;
use super::super::toolchain::{CODE_FLAGS, Toolchain, option};
use super::built::{Built, files_in};
use super::nested_cargo;
use crate::cache::{Cache, Entry, Inputs, Key};
use crate::error::IoContext;
use crate::{cargo, names, process};

/// In the result, a line for each package with its file, a space and its ID.
const LIST: &str = "crates";
/// In Cargo's folder, a line for each file that it has surely compiled as it is now. Its time is that of the last run.
const COMPILED: &str = "compiled";

pub struct Plain {
    pub dependencies: Value,
    pub patches: Value,
    pub lock: PathBuf,
    /// Covers which packages are built, and their features.
    pub digest: String,
}

impl Plain {
    /// Also gives the ID and the file of each crate.
    pub fn build(
        &self,
        toolchain: &Toolchain,
        libraries: &Libraries,
    ) -> Result<(Entry, Vec<(String, PathBuf)>), String> {
        let tools = toolchain.key.clone().with_own_code().with_entry(&libraries.core);
        let entry = Cache::get()?.get_or_create(&tools.clone().with(&self.digest), |folder| {
            let own = cargo::out_dir().unwrap_or(folder.into()).join("warpsmith-cargo");
            let (built, files) =
                self.build_in(&own.join(toolchain.gpu.triple()), &tools, toolchain, libraries)?;
            let list = built.copy_to(folder)?.into_iter().map(|(id, file)| format!("{file} {id}\n"));
            fs::write(folder.join(LIST), String::from_iter(list)).cannot("write in", folder)?;
            let variables = built.variables_read();
            if own.starts_with(folder) {
                fs::remove_dir_all(&own).cannot("remove", &own)?;
            }
            Ok(Some(Inputs { files, variables, ..Inputs::default() }))
        })?;
        let list = fs::read_to_string(entry.folder.join(LIST)).cannot("read in", &entry.folder)?;
        let lines = list.lines().filter_map(|line| line.split_once(' '));
        let files = lines.map(|(file, id)| (id.into(), entry.folder.join(file))).collect();
        Ok((entry, files))
    }

    /// Cargo misses an edit that leaves an old modification time, and the cache would then keep the old code for good. So
    /// if a file may have had such an edit, Cargo starts afresh.
    fn build_in(
        &self,
        package: &Path,
        tools: &Key,
        toolchain: &Toolchain,
        libraries: &Libraries,
    ) -> Result<(Built, Vec<PathBuf>), String> {
        let (record, modified) =
            (package.join(COMPILED), |path: &Path| path.metadata().and_then(|own| own.modified()).ok());
        let line = |file: &Path| format!("{} {}\n", tools.clone().with_file(file).hex(), file.display());
        let write = |text: &str| fs::write(&record, text).cannot("write", &record);
        let (old, last_run) = (fs::read_to_string(&record).unwrap_or_default(), modified(&record));
        let mut compiled = String::new();
        let last_run = if old.starts_with(&tools.hex()) {
            let files = old.lines().filter_map(|own| Some(Path::new(own.split_once(' ')?.1)));
            compiled.extend(files.map(line).filter(|line| old.contains(line)));
            last_run
        } else {
            let _ = fs::remove_dir_all(package);
            None
        };
        fs::create_dir_all(package).cannot("create", package)?;
        let known = format!("{}\n{compiled}", tools.hex());
        write(&known)?;
        let built = self.run_cargo(toolchain, libraries, package);
        write(&known)?;
        let built = built?;

        let files = files_read(&built, package)?;
        let may_be_missed = |file: &PathBuf, last_run: SystemTime| {
            !file.ends_with("Cargo.toml")
                && !compiled.contains(&line(file))
                && modified(file) <= Some(last_run)
        };
        if last_run.is_some_and(|time| files.iter().any(|file| may_be_missed(file, time))) {
            fs::remove_file(&record).cannot("remove", &record)?;
            return self.build_in(package, tools, toolchain, libraries);
        }
        write(&format!("{}\n{}", tools.hex(), String::from_iter(files.iter().map(|file| line(file)))))?;
        Ok((built, files))
    }

    fn run_cargo(
        &self,
        toolchain: &Toolchain,
        libraries: &Libraries,
        package: &Path,
    ) -> Result<Built, String> {
        let mut command =
            nested_cargo::command("build", package, &self.dependencies, &self.patches, &self.lock)?;
        command.args(["--release", "--jobs=1", "--message-format=json-render-diagnostics"]);
        command.args(["--target", toolchain.gpu.triple()]);
        let own = [
            "-Cdebuginfo=0",
            "-Cdebug-assertions=off",
            "-Coverflow-checks=off",
            "--emit=llvm-bc",
            "-Zinline-mir=no",
        ];
        let flags = CODE_FLAGS.iter().chain(toolchain.gpu.flags()).chain(&own);
        let flags = String::from_iter(flags.map(|flag| format!("{flag}\x1f")));
        command.env("CARGO_ENCODED_RUSTFLAGS", option(&(flags + "--sysroot="), &libraries.core.folder, ""));
        command.envs([
            ("CARGO_INCREMENTAL", "0"),
            ("CARGO_BUILD_WARNINGS", "allow"),
            ("RUSTC_BOOTSTRAP", "1"),
        ]);
        command.env("CARGO_PROFILE_RELEASE_LTO", "off").env("RUSTC", &toolchain.rustc);
        let messages = process::run(&mut command, "").map_err(|message| explain(&message))?.stdout;
        nested_cargo::chosen_packages(package, &self.lock)?;
        Ok(Built::from_messages(&messages))
    }
}

/// The local files that the build read.
fn files_read(built: &Built, package: &Path) -> Result<Vec<PathBuf>, String> {
    let sources = built.sources()?.into_iter();
    let sources: Vec<_> = sources.filter(|file| !file.starts_with(package)).flat_map(files_in).collect();
    let manifest_of =
        |file: &PathBuf| file.ancestors().map(|folder| folder.join("Cargo.toml")).find(|path| path.is_file());
    let files = sources.iter().filter_map(manifest_of).chain(sources.iter().cloned());
    Ok(files.map(|file| names::tidy(&file)).collect::<BTreeSet<_>>().into_iter().collect())
}

/// A crate that needs `std` fails with thousands of errors, of which the first says it all.
fn explain(message: &str) -> String {
    let failed = message.lines().filter(|line| line.starts_with("error: could not compile"));
    let lines: Vec<_> = message.lines().take(25).chain(failed).collect();
    format!(
        "a device dependency does not build for the GPU:\n{}\n\nhint: it must be `no_std`, and use no `alloc`. Try \
         `default-features = false`. A crate or a feature that only the host needs goes under \
         `[target.'cfg(not(warpsmith_gpu))'.dependencies]`",
        lines.join("\n")
    )
}
