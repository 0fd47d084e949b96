//! Runs Cargo on a package of our own making, offline and with the versions that the user's build has locked.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::super::manifest::{Manifest, Value};
use super::super::package::LOCK_FILE;
use crate::cargo;
use crate::error::IoContext;

pub const NAME: &str = "warpsmith-dependencies";

/// Writes the package into `folder`, and returns Cargo with this subcommand for it.
pub fn command(
    subcommand: &str,
    folder: &Path,
    dependencies: &Value,
    patches: &Value,
    lock: &Path,
) -> Result<Command, String> {
    let manifest = format!(
        "package = {{ name = {NAME:?}, edition = \"2024\" }}\nlib.path = \"lib.rs\"\nworkspace = {{}}\n\
         dependencies = {dependencies}\npatch = {patches}\n"
    );
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(folder.join("Cargo.toml"), manifest))
        .and_then(|()| fs::write(folder.join("lib.rs"), "#![no_std]\n"))
        .and_then(|()| fs::write(folder.join("Cargo.lock"), fs::read(lock)?))
        .cannot("write in", folder)?;

    // It runs in the user's package, so that it finds their vendored sources. All else of theirs is overridden.
    let mut command = Command::new(cargo::unwatched_env("CARGO").unwrap_or("cargo".into()));
    command.args([subcommand, "--offline", "--color=never", "--quiet", "--manifest-path"]);
    command.arg(folder.join("Cargo.toml"));
    let is_the_hosts = |name: &String| {
        ["CARGO_CFG_", "CARGO_FEATURE_", "CARGO_PROFILE_"].iter().any(|start| name.starts_with(start))
    };
    for name in cargo::env_names().filter(is_the_hosts) {
        command.env_remove(name);
    }
    command
        .env("CARGO_TARGET_DIR", folder.join("target"))
        .env("CARGO_BUILD_BUILD_DIR", folder.join("target"))
        .env(LOCK_FILE, folder.join("Cargo.lock"))
        .envs([("RUSTC_WRAPPER", ""), ("RUSTC_WORKSPACE_WRAPPER", "")]);
    Ok(command)
}

/// The packages that Cargo has chosen for the package in `folder`. It fails if `lock` does not have them all.
pub fn chosen_packages(folder: &Path, lock: &Path) -> Result<Vec<Value>, String> {
    let packages = |lock: &Path| Manifest::read(lock).map(|lock| lock.content.list(&["package"]).to_vec());
    let name =
        |package: &Value| ["name", "version"].map(|key| package.text(&[key]).unwrap_or_default()).join(" ");
    let (locked, mut chosen) =
        (Vec::from_iter(packages(lock)?.iter().map(name)), packages(&folder.join("Cargo.lock"))?);
    chosen.retain(|package| package.text(&["name"]) != Some(NAME));
    match chosen.iter().map(name).find(|name| !locked.contains(name)) {
        Some(stray) => Err(format!("the GPU build would use {stray}, which is not in {}", lock.display())),
        None => Ok(chosen),
    }
}
