//! Builds the device code of a crate that depends on Warpsmith.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::super::excerpt::{Compile, Compiled, Excerpt};
use super::super::libraries::{self, Libraries};
use super::super::toolchain::{FEATURES, MODULE_FLAGS, Toolchain};
use super::super::{diagnostics, settings};
use super::Crates;
use super::graph::Link;
use crate::cache::{Cache, Entry, Key};
use crate::cargo;

/// rustc then makes the code of the library's functions with each module that calls them. So Warpsmith's compiler sees
/// them as it sees the module's own, and makes the same code of them.
const WITH_THE_CALLER: &str = "-Zcross-crate-inline-threshold=always";

pub struct Library {
    /// Cargo's ID for the package.
    pub id: String,
    pub name: String,
    pub version: String,
    pub crate_name: String,
    pub folder: PathBuf,
    pub edition: String,
    pub features: Vec<String>,
    pub has_build_script: bool,
    /// Whether it is given by a path, and so may be edited.
    pub is_local: bool,
    pub excerpt: Excerpt,
    /// The dependencies that its device code uses.
    pub links: Vec<(String, Link)>,
}

impl Library {
    pub fn add_to_key(&self, key: Key) -> Key {
        let key = key.with_all([&self.id, &self.crate_name, &self.edition, &self.excerpt.digest]);
        key.with_all(&self.features).with([u8::from(self.has_build_script)])
    }

    pub fn metadata_in(&self, folder: &Path) -> PathBuf {
        folder.join(format!("lib{}.rmeta", self.crate_name))
    }

    pub(super) fn build(
        &self,
        toolchain: &Toolchain,
        libraries: &Libraries,
        below: &Crates,
    ) -> Result<Entry, String> {
        let mut flags = settings::platform()?;
        flags.push(format!("--edition={}", self.edition));
        flags.extend(self.features.iter().map(|name| format!("--cfg=feature={name:?}")));
        let key = libraries::device_key(toolchain).with_entry(&libraries.device).with_all(&flags);
        Cache::get()?.get_or_create(&below.add_to_key(self.add_to_key(key), &self.links), |folder| {
            let rustc =
                || self.command(libraries.command(toolchain, &self.crate_name, folder), &flags, below);
            let list = folder.join(&self.crate_name).with_extension("d");
            let compile = Compile { rustc: &rustc, list, package: &self.folder, label: &self.name };
            let Compiled { mut inputs, warnings, errors } =
                compile.run(&self.excerpt).map_err(|printed| {
                    format!(
                        "the device dependency `{}` does not build:\n{}",
                        self.name,
                        diagnostics::explain(&printed)
                    )
                })?;
            inputs.variables.retain(|name| !name.starts_with("CARGO_") && name != "OUT_DIR");
            // An item that failed for want of a variable has been left out.
            let variables = inputs.variables.iter().filter(|name| !errors.contains(&format!("`{name}`")));
            self.check_needs_no_script(variables, &settings::unset_cfgs(&warnings))?;
            Ok(Some(inputs))
        })
    }

    fn command(&self, mut rustc: Command, flags: &[String], below: &Crates) -> Command {
        below.add_to(&mut rustc, &self.links);
        settings::apply(flags, &mut rustc);
        rustc.args(MODULE_FLAGS).args([FEATURES, WITH_THE_CALLER, diagnostics::AS_JSON]);
        rustc.args(["--emit=metadata,dep-info", &format!("-Cmetadata={} {}", self.name, self.version)]);
        // What Cargo has set describes the package that is being built.
        for name in cargo::env_names().filter(|name| name.starts_with("CARGO_PKG_") || name == "OUT_DIR") {
            rustc.env_remove(name);
        }
        rustc.envs([("CARGO_PKG_NAME", &self.name), ("CARGO_PKG_VERSION", &self.version)]);
        rustc.env("CARGO_MANIFEST_DIR", self.folder.components().as_path());
        rustc
    }

    /// Its build script builds its own kernels, and is not run again. So the host might get another answer.
    fn check_needs_no_script<'a>(
        &self,
        variables: impl Iterator<Item = &'a String>,
        unset_cfgs: &[String],
    ) -> Result<(), String> {
        let cfgs =
            unset_cfgs.iter().filter(|cfg| !cfg.starts_with("feature=")).map(|cfg| format!("`cfg({cfg})`"));
        let variables = variables.map(|name| format!("the variable {name}"));
        match cfgs.chain(variables).next().filter(|_| self.has_build_script) {
            None => Ok(()),
            Some(asked) => Err(format!(
                "the device code of `{}` asks for {asked}, which its build script may set. That script is not run for \
                 the GPU, because the crate depends on Warpsmith. Use a feature or a constant instead, or mark that \
                 code `#[cfg(not(warpsmith_gpu))]` if it is for the host",
                self.name
            )),
        }
    }
}
