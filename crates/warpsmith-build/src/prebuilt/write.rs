//! Fills the prebuilt folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::index::{self, Fact, Index, Kind};
use super::{
    Prebuilt, VARIANT_DIGITS, builds, check_inputs, files, has_cfg, hash_of_variable, is_in_language_of,
    read_index,
};
use crate::cache;
use crate::error::IoContext;
use crate::pipeline::Outcome;
use crate::targets::nvidia;
use crate::targets::rust::settings;
use crate::units::Unit;

impl Prebuilt<'_> {
    /// Stores what was compiled, and removes the builds whose sources have changed or are gone.
    ///
    /// The rest stays, because no one machine has the compilers of both NVIDIA and Apple.
    pub(super) fn write(
        &self,
        units: &[Unit],
        outcomes: &[Outcome],
        is_compiled: &[bool],
    ) -> Result<(), String> {
        let _lock = files::lock(&self.folder)?;
        let mut written = BTreeSet::new();
        for ((unit, outcome), _) in units.iter().zip(outcomes).zip(is_compiled).filter(|(_, is)| **is) {
            let cannot = |why| format!("{} cannot be prebuilt: {why}", unit.path.display());
            written.insert(self.write_module(unit, outcome).map_err(cannot)?);
        }
        for (module, folder) in builds(&self.folder).filter(|(_, folder)| !written.contains(folder)) {
            let is_stale = match read_index(&folder) {
                // A module that is not in this build may be in one with other features.
                Ok(index) => match units.iter().find(|u| u.name == module && is_in_language_of(u, &index)) {
                    Some(unit) => check_inputs(&index, &self.places(unit)).is_err(),
                    None => index.source.starts_with('.') && !Path::new(&index.source).exists(),
                },
                // A build that was interrupted leaves a folder without an index.
                Err(_) => !folder.join(index::FILE).exists(),
            };
            if is_stale {
                files::remove_build(&folder)?;
            }
        }
        Ok(())
    }

    fn write_module(&self, unit: &Unit, outcome: &Outcome) -> Result<PathBuf, String> {
        if let Some(why) = outcome.missing.first() {
            return Err(why.clone());
        }
        // Those that choose the host compiler are common, and do not change the code.
        let changes_code = |flag: &&String| {
            let name = flag.trim_start_matches('-');
            flag.starts_with('-')
                && !["ccbin", "compiler-bindir", "allow-unsupported", "W", "diag"]
                    .iter()
                    .any(|s| name.starts_with(s))
        };
        if let Some(flag) = nvidia::with_environment(&[]).iter().find(changes_code).filter(|_| unit.is_cuda())
        {
            return Err(format!(
                "NVCC_APPEND_FLAGS or NVCC_PREPEND_FLAGS has `{flag}`, which other machines' builds would lack. \
                 Unset it, or move the flag to build.rs"
            ));
        }
        let mut index = self.index_of(unit, outcome)?;
        // This comes after the hashing, so the hashes are of what the compiler saw.
        let inputs =
            outcome.inputs.iter().flatten().flat_map(|inputs| inputs.files.iter().chain(&inputs.absent));
        if let Some(path) = inputs.chain([&unit.path]).find(|path| cache::has_changed_since(path, self.start))
        {
            return Err(format!("{} changed during the build. Build again", path.display()));
        }
        let variant = &index::hash(index.variant().as_bytes())[..VARIANT_DIGITS];
        let folder = self.folder.join(format!("{}-{variant}", unit.name.replace("::", ".")));
        fs::create_dir_all(&folder).cannot("create", &folder)?;

        let images = outcome.images.iter().map(|image| (Kind::Image, image));
        for (kind, image) in images.chain(outcome.for_launchers.iter().map(|image| (Kind::Launchers, image)))
        {
            let (name, description) = (image.file_name(), image.description());
            let pair = [
                (Kind::Description, format!("{name}.txt"), description.as_bytes()),
                (kind, name, &image.bytes),
            ];
            for (kind, name, bytes) in pair {
                files::update(&folder.join(&name), bytes)?;
                index.facts.push(Fact { kind, name, hash: index::hash(bytes) });
            }
        }
        index.facts.sort();
        index.facts.dedup();
        files::update(&folder.join(index::FILE), index.to_string().as_bytes())?;
        files::sweep(&folder, &index)?;
        Ok(folder)
    }

    /// Everything but the images.
    fn index_of(&self, unit: &Unit, outcome: &Outcome) -> Result<Index, String> {
        let (places, mut facts, mut features) = (self.places(unit), Vec::new(), BTreeSet::new());
        // The features and the `cfg`s that only host code asks for do not tell builds apart.
        let (mut cfgs, excerpts) = (BTreeSet::new(), unit.excerpts()?);
        let source = places.name(&unit.path).ok_or("it lies outside the package and its workspace")?.1;
        // A toolkit can lie in the package, in a Python environment for one.
        let toolkit = unit
            .target
            .find_compiler()
            .and_then(|path| Some(path.canonicalize().ok()?.ancestors().nth(2)?.to_owned()));
        let is_in_toolkit = |path: &Path| {
            toolkit.iter().any(|root| std::path::absolute(path).is_ok_and(|p| p.starts_with(root)))
        };
        let is_own = |path: &&PathBuf| !is_in_toolkit(path) || is_in_toolkit(&unit.path);

        for inputs in &outcome.inputs {
            let inputs = inputs.as_ref().ok_or("its target does not report which files it read")?;
            for path in inputs.files.iter().chain(&inputs.absent).filter(is_own) {
                let Some((kind, name)) = places.name(path) else { continue };
                if path.to_str().is_none_or(|text| text.contains(['\n', '\r'])) {
                    return Err(format!(
                        "{} has a name that a package cannot hold. Rename it",
                        path.display()
                    ));
                }
                if unit.is_rust() && kind == Kind::Input {
                    let whole = || fs::read_to_string(path).unwrap_or_default();
                    let text = excerpts.get(path).cloned().unwrap_or_else(whole);
                    features.extend(named_features(&text));
                    cfgs.extend(settings::named_platform_cfgs(&text));
                }
                facts.push(Fact { kind, name, hash: index::hash_of_file(path) });
            }
            cfgs.extend(inputs.unset_cfgs.iter().filter(|cfg| !cfg.starts_with("feature=")).cloned());
            // Those of the other compilers, and those that Cargo sets, describe the machine.
            let is_own = |name: &&String| unit.is_rust() && !name.starts_with("CARGO") && *name != "OUT_DIR";
            let fact = |name: &String| Fact {
                kind: Kind::Variable,
                name: name.clone(),
                hash: hash_of_variable(name),
            };
            facts.extend(inputs.variables.iter().filter(is_own).map(fact));
        }
        if outcome.inputs.is_empty() {
            facts.push(Fact {
                kind: Kind::Input,
                name: source.clone(),
                hash: index::hash_of_file(&unit.path),
            });
        }
        let features = features.into_iter().map(|name| (self.package.has_feature(&name), name));
        Ok(Index {
            is_first_format: false,
            source,
            settings: self.settings(unit, &places),
            features: features.map(|(is_on, name)| (name, is_on)).collect(),
            cfgs: cfgs.into_iter().map(|cfg| (cfg.clone(), has_cfg(unit, &cfg))).collect(),
            facts,
            omitted: outcome.omitted.iter().map(|why| why.replace(['\r', '\n'], " ")).collect(),
        })
    }
}

/// The names in each `feature = "name"`.
pub fn named_features(source: &str) -> Vec<String> {
    let name = |after: &str| {
        let (name, _) =
            after.trim_start().strip_prefix('=')?.trim_start().strip_prefix('"')?.split_once('"')?;
        (!name.contains(char::is_whitespace)).then(|| name.to_owned())
    };
    source.split("feature").skip(1).filter_map(name).collect()
}
