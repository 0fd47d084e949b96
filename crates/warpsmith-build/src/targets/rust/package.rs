//! What the GPU build takes over from the package: its edition, its features and its dependencies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::manifest::{Manifest, Value};
use super::settings;
use crate::cargo;
use crate::error::IoContext;

pub const LINE_INFO: &str = "-Cdebuginfo=line-directives-only";

/// Cargo's setting `resolver.lockfile-path`, as a variable.
pub const LOCK_FILE: &str = "CARGO_RESOLVER_LOCKFILE_PATH";

/// The lines name the current folder. Saying so, which changes nothing, puts it in the cache key.
pub fn line_flags() -> Result<[String; 2], String> {
    let current = std::env::current_dir().cannot("find", Path::new("."))?;
    Ok([LINE_INFO.into(), format!("-Zremap-cwd-prefix={}", current.display())])
}

pub struct Package {
    own: Manifest,
    workspace: Option<Manifest>,
    /// Those that are on.
    features: Vec<String>,
}

/// The dependencies that kernels may use, as a package of their own.
pub struct Wanted {
    /// The version and the features of each, in words that packaging does not change.
    pub summaries: Vec<String>,
    /// The tables `[dependencies]` and `[patch]`.
    pub dependencies: Value,
    pub patches: Value,
    pub lock: PathBuf,
}

impl Package {
    /// The package of this build script.
    pub fn current() -> Result<Self, String> {
        let root = std::env::current_dir().cannot("find", Path::new("the package"))?;
        let features = cargo::unwatched_env("CARGO_CFG_FEATURE").unwrap_or_default();
        let features = features.to_string_lossy().split_terminator(',').map(String::from).collect();
        Ok(Self { features, ..Self::in_folder(&root)? })
    }

    /// With no feature on.
    pub fn in_folder(folder: &Path) -> Result<Self, String> {
        let own = Manifest::read(&folder.join("Cargo.toml"))?;
        Ok(Self { workspace: own.workspace()?, own, features: Vec::new() })
    }

    /// The flags that make rustc read the module as the host build does.
    pub fn flags(&self) -> Result<Vec<String>, String> {
        let mut flags = vec![format!("--edition={}", self.edition()?)];
        flags.extend(self.features.iter().map(|name| format!("--cfg=feature={name:?}")));
        flags.extend(self.aliases().iter().map(|name| format!("{}{name}", settings::ALIAS)));
        Ok(flags)
    }

    /// The names other than `warpsmith` under which it depends on Warpsmith.
    pub fn aliases(&self) -> Vec<String> {
        cargo::watch(Path::new("Cargo.toml"));
        let mut names = Vec::new();
        for name in self.own.content.keys(&["dependencies"]).into_iter().filter(|name| *name != "warpsmith") {
            let is_it = match self.own.content.get(&["dependencies", name, "workspace"]) {
                None => self.own.content.text(&["dependencies", name, "package"]) == Some("warpsmith"),
                Some(_) => self.workspace.as_ref().is_some_and(|workspace| {
                    workspace.content.text(&["workspace", "dependencies", name, "package"])
                        == Some("warpsmith")
                }),
            };
            names.extend(is_it.then(|| name.replace('-', "_")));
        }
        names
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.features.iter().any(|feature| feature == name)
    }

    pub fn workspace_folder(&self) -> Option<PathBuf> {
        self.workspace.as_ref().map(|workspace| workspace.folder.components().collect())
    }

    fn edition(&self) -> Result<String, String> {
        if self.own.content.get(&["package", "edition", "workspace"]).is_none() {
            return Ok(self.own.content.text(&["package", "edition"]).unwrap_or("2015").into());
        }
        let inherited = self
            .workspace
            .as_ref()
            .and_then(|w| Some(w.content.text(&["workspace", "package", "edition"])?.into()));
        inherited.ok_or("Cargo.toml inherits its edition, but no workspace above it has one".into())
    }

    /// `None` if there are none, or all are optional and off.
    pub fn wanted(&self, names: &[String]) -> Result<Option<Wanted>, String> {
        if names.is_empty() {
            return Ok(None);
        }
        let mut dependencies = BTreeMap::new();
        for name in names {
            dependencies.extend(self.dependency(name)?.map(|table| (name.clone(), table)));
        }
        if dependencies.is_empty() {
            return Ok(None);
        }
        let lock = self.find_lock()?;
        // A lock file that is kept elsewhere has no manifest beside it.
        let own_root = self.workspace.as_ref().unwrap_or(&self.own).folder.join("Cargo.toml");
        let root = Some(lock.with_file_name("Cargo.toml")).filter(|path| path.is_file()).unwrap_or(own_root);
        cargo::watch(&root);
        let patches = patches(&Manifest::read(&root)?);
        let summary = |(name, table): (&String, &Value)| {
            let features: BTreeSet<_> =
                table.list(&["features"]).iter().filter_map(|f| f.text(&[])).collect();
            format!("dependency {name} {} {features:?}", table.text(&["version"]).unwrap_or("*"))
        };
        let summaries = dependencies.iter().map(summary).collect();
        Ok(Some(Wanted { summaries, dependencies: Value::Table(dependencies), patches, lock }))
    }

    /// The dependency with the features that this package asks of it, less those that need `std`.
    ///
    /// The package's own name stands for its library, which its programs and examples depend on.
    fn dependency(&self, name: &str) -> Result<Option<Value>, String> {
        if self.own.content.text(&["package", "name"]) == Some(name) {
            let path = Value::Text(self.own.folder.to_string_lossy().into());
            let features = Value::List(self.features.iter().cloned().map(Value::Text).collect());
            let keys = [("path", path), ("features", features), ("default-features", Value::Flag(false))];
            return Ok(Some(Value::Table(
                keys.into_iter().map(|(key, value)| (key.into(), value)).collect(),
            )));
        }
        let unknown =
            || format!("`.device_dependency({name:?})` needs `{name}` under [dependencies] in Cargo.toml");
        let mut table = self.own.dependency(&["dependencies", name]).ok_or_else(unknown)?;
        let mut features = Value::Table(table.clone()).list(&["features"]).to_vec();
        let is_optional = table.remove("optional") == Some(Value::Flag(true));
        if table.remove("workspace").is_some() {
            let inherited = self
                .workspace
                .as_ref()
                .and_then(|w| w.dependency(&["workspace", "dependencies", name]))
                .ok_or_else(unknown)?;
            features.extend_from_slice(Value::Table(inherited.clone()).list(&["features"]));
            table = inherited.into_iter().chain(table).collect();
        }

        let mut is_on = !is_optional || self.has_feature(name);
        let implied = self.features.iter().flat_map(|feature| self.own.content.list(&["features", feature]));
        for entry in implied.filter_map(|entry| entry.text(&[])) {
            let (dependency, feature) = entry.trim_start_matches("dep:").split_once('/').unzip();
            is_on |= entry.strip_prefix("dep:") == Some(name) || dependency == Some(name);
            features.extend(
                feature
                    .filter(|_| dependency.map(|d| d.trim_end_matches('?')) == Some(name))
                    .map(|f| Value::Text(f.into())),
            );
        }
        features.retain(|feature| !matches!(feature.text(&[]), Some("std" | "alloc")));
        table.insert("features".into(), Value::List(features));
        Ok(is_on.then_some(Value::Table(table)))
    }

    /// The lock file of the build that is running, which for a library is that of the program that uses it.
    fn find_lock(&self) -> Result<PathBuf, String> {
        let name = self.own.content.text(&["package", "name"]);
        let starts =
            [cargo::out_dir(), cargo::unwatched_env("PWD").map(PathBuf::from), Some(self.own.folder.clone())];
        let locks = starts
            .iter()
            .flatten()
            .flat_map(|start| start.ancestors())
            .map(|folder| folder.join("Cargo.lock"));
        let has_us = |lock: &PathBuf| {
            Manifest::read(lock)
                .is_ok_and(|lock| lock.content.list(&["package"]).iter().any(|p| p.text(&["name"]) == name))
        };
        // A relative path starts where Cargo was run.
        let named = cargo::env(LOCK_FILE).map(|path| starts[1].clone().unwrap_or_default().join(path));
        named.into_iter().chain(locks).find(has_us).ok_or(format!(
            "a device dependency needs this build's Cargo.lock. Run Cargo from its workspace, or name the file in {LOCK_FILE}"
        ))
    }
}

fn patches(root: &Manifest) -> Value {
    let patch = |source: &str| {
        let entry =
            |name: &str| Some((name.to_owned(), Value::Table(root.dependency(&["patch", source, name])?)));
        (
            source.to_owned(),
            Value::Table(root.content.keys(&["patch", source]).into_iter().filter_map(entry).collect()),
        )
    };
    Value::Table(root.content.keys(&["patch"]).into_iter().map(patch).collect())
}
