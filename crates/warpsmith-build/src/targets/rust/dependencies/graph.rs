//! Works out which crates the GPU build needs, from what `cargo metadata` says of the device dependencies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jzon::JsonValue;

use super::super::excerpt::{Crates, Excerpt, Extern, roots};
use super::super::manifest::{Manifest, Value};
use super::super::package::Wanted;
use super::features::Features;
use super::library::Library;
use super::nested_cargo;
use super::plain::Plain;
use crate::cache::{Cache, Key};
use crate::{cargo, process};

const CRATES_IO: &str = "https://github.com/rust-lang/crates.io-index";

/// What a name in a crate leads to. A package is given by Cargo's ID for it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    Warpsmith,
    Plain(String),
    Library(String),
}

pub struct Graph {
    /// The package's own device dependencies.
    pub(super) links: Vec<(String, Link)>,
    pub crates: Crates,
    pub(super) plain: Option<Plain>,
    /// Each comes after those that it uses.
    pub(super) libraries: Vec<Library>,
}

/// The output of `cargo metadata`, and the libraries that have been read from it.
struct Reader<'a> {
    packages: BTreeMap<&'a str, &'a JsonValue>,
    nodes: BTreeMap<&'a str, &'a JsonValue>,
    libraries: Vec<(Library, Extern)>,
}

impl Graph {
    pub fn of(wanted: &Wanted) -> Result<Self, String> {
        let (mut printed, mut locked) = (String::new(), Vec::new());
        // A result whose inputs are not given is not kept.
        Cache::get()?.get_or_create(&Key::new("metadata"), |folder| {
            let mut command = nested_cargo::command(
                "metadata",
                folder,
                &wanted.dependencies,
                &wanted.patches,
                &wanted.lock,
            )?;
            // The packages of other platforms have not been downloaded.
            command.args(["--format-version=1", "--filter-platform"]);
            command.arg(cargo::unwatched_env("TARGET").unwrap_or("host-tuple".into()));
            printed = process::run(&mut command, "")
                .map_err(|why| format!("cannot list the device dependencies:\n{why}"))?
                .stdout;
            locked = nested_cargo::chosen_packages(folder, &wanted.lock)?;
            Ok(None)
        })?;
        cargo::watch(&wanted.lock);
        let metadata = jzon::parse(&printed)
            .map_err(|error| format!("cannot read what `cargo metadata` printed: {error}"))?;
        let (packages, nodes) = (by_id(&metadata["packages"]), by_id(&metadata["resolve"]["nodes"]));
        for package in
            packages.values().filter(|package| is_local(package) && package["name"] != nested_cargo::NAME)
        {
            let manifest = Manifest::read(Path::new(text(&package["manifest_path"])))?;
            manifest
                .workspace()?
                .iter()
                .chain([&manifest])
                .for_each(|own| cargo::watch(&own.folder.join("Cargo.toml")));
        }

        let (mut reader, root) =
            (Reader { packages, nodes, libraries: Vec::new() }, text(&metadata["resolve"]["root"]));
        let (links, crates) = reader.links_of(root, true);
        // Libraries that only host code uses have been read too.
        let mut used = BTreeSet::from_iter(links.iter().map(|(_, link)| link.clone()));
        let mut libraries = Vec::new();
        for (library, _) in std::mem::take(&mut reader.libraries).into_iter().rev() {
            if used.contains(&Link::Library(library.id.clone())) {
                used.extend(library.links.iter().map(|(_, link)| link.clone()));
                libraries.insert(0, library);
            }
        }
        let users =
            libraries.iter().map(|library| (&*library.id, &library.links[..])).chain([(root, &links[..])]);
        let plain = reader.plain(users, wanted, &locked);
        Ok(Self { links, crates, plain, libraries })
    }

    /// Covers all that decides the result, besides the files that its compiles report.
    pub fn add_to_key(&self, key: Key) -> Key {
        let key = self.libraries.iter().fold(key, |key, library| library.add_to_key(key));
        let all_links = self.libraries.iter().flat_map(|library| &library.links).chain(&self.links);
        let key = all_links.fold(key, |key, (name, link)| match link {
            Link::Warpsmith => key.with(name),
            Link::Plain(id) | Link::Library(id) => key.with(name).with(id),
        });
        key.with_all(self.plain.iter().map(|plain| &plain.digest))
    }

    /// The excerpts of the libraries that the user may edit.
    pub fn local_excerpts(&self) -> impl Iterator<Item = &Excerpt> {
        self.libraries.iter().filter(|library| library.is_local).map(|library| &library.excerpt)
    }
}

impl<'a> Reader<'a> {
    /// The `[dependencies]` of a package, each with its name in Rust. Those under `[target]` are for the host.
    fn dependencies(&self, id: &str) -> Vec<(&'a str, &'a str)> {
        let is_usual = |kind: &JsonValue| kind["kind"].is_null() && kind["target"].is_null();
        let all = self.nodes.get(id).into_iter().flat_map(|node| node["deps"].members());
        all.filter(|own| own["dep_kinds"].members().any(is_usual))
            .map(|own| (text(&own["name"]), text(&own["pkg"])))
            .collect()
    }

    fn is_macro(&self, id: &str) -> bool {
        library_target(self.packages[id])["kind"].contains("proc-macro")
    }

    fn depends_on_warpsmith(&self, id: &'a str) -> bool {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![id]);
        while let Some(id) = pending.pop() {
            if !self.is_macro(id) && seen.insert(id) {
                pending.extend(self.dependencies(id).into_iter().map(|(_, inner)| inner));
            }
        }
        seen.iter().any(|id| self.packages[id]["name"] == "warpsmith")
    }

    /// The dependencies of a package that the GPU build can have. With `are_all_wanted` it must try each.
    fn links_of(&mut self, id: &'a str, are_all_wanted: bool) -> (Vec<(String, Link)>, Crates) {
        let (mut links, mut crates) = (Vec::new(), Crates::new([]));
        for (name, id) in self.dependencies(id) {
            let root = Path::new(text(&library_target(self.packages[id])["src_path"]));
            let (link, kind) = if self.packages[id]["name"] == "warpsmith" {
                (Link::Warpsmith, Extern::Warpsmith)
            } else if self.depends_on_warpsmith(id) {
                (Link::Library(id.into()), self.library(id))
            } else if are_all_wanted || self.is_macro(id) || !roots::needs_std(root) {
                (Link::Plain(id.into()), Extern::Plain)
            } else {
                continue;
            };
            links.push((name.into(), link));
            crates.0.insert(name.into(), kind);
        }
        (links, crates)
    }

    fn library(&mut self, id: &'a str) -> Extern {
        if let Some((_, known)) = self.libraries.iter().find(|(library, _)| library.id == id) {
            return known.clone();
        }
        let (package, (mut links, crates)) = (self.packages[id], self.links_of(id, false));
        let target = library_target(package);
        let (excerpt, known) = Excerpt::of_library(Path::new(text(&target["src_path"])), crates);
        links.retain(|(name, _)| excerpt.crates.contains(name) && name != "warpsmith");
        let library = Library {
            id: id.into(),
            name: text(&package["name"]).into(),
            version: text(&package["version"]).into(),
            crate_name: text(&target["name"]).replace('-', "_"),
            folder: Path::new(text(&package["manifest_path"])).with_file_name(""),
            edition: text(&target["edition"]).into(),
            features: self.features_of_library(id).into_iter().map(String::from).collect(),
            has_build_script: package["targets"]
                .members()
                .any(|target| target["kind"].contains("custom-build")),
            is_local: is_local(package),
            excerpt,
            links,
        };
        self.libraries.push((library, known.clone()));
        known
    }

    /// Its host code is left out in any case, so only the two features that choose between `std` and `core` go.
    fn features_of_library(&self, id: &str) -> Vec<&'a str> {
        self.nodes[id]["features"]
            .members()
            .map(text)
            .filter(|name| !matches!(*name, "std" | "alloc"))
            .collect()
    }

    /// The plain crates among the `links` of `users`, each with the features that they ask of it.
    fn plain<'u>(
        &self,
        users: impl Iterator<Item = (&'u str, &'u [(String, Link)])>,
        wanted: &Wanted,
        locked: &[Value],
    ) -> Option<Plain> {
        let mut asked = BTreeMap::<&str, (&JsonValue, Vec<String>)>::new();
        for (user, (name, link)) in users.flat_map(|(user, links)| links.iter().map(move |link| (user, link)))
        {
            let Link::Plain(id) = link else { continue };
            let is_it = |own: &&JsonValue| {
                let is_named = own["rename"].as_str().is_none_or(|rename| rename.replace('-', "_") == *name);
                own["name"] == self.packages[&**id]["name"]
                    && own["kind"].is_null()
                    && own["target"].is_null()
                    && is_named
            };
            let Some(entry) = self.packages[user]["dependencies"].members().find(is_it) else { continue };
            let (own, key) =
                (features(self.packages[user]), entry["rename"].as_str().unwrap_or(text(&entry["name"])));
            let implied = self.features_of_library(user).into_iter().flat_map(|feature| own.entries(feature));
            let implied =
                implied.filter_map(|own| own.strip_prefix(key)?.trim_start_matches('?').strip_prefix('/'));
            let default = (entry["uses_default_features"] == true).then_some("default");
            let all = entry["features"].members().map(text).chain(implied).chain(default).map(String::from);
            asked.entry(id).or_insert((entry, Vec::new())).1.extend(all);
        }

        let mut dependencies = BTreeMap::new();
        for (id, (entry, asked)) in &asked {
            let (package, asked) = (self.packages[id], Vec::from_iter(asked.iter().map(String::as_str)));
            let mut table = place_of(entry, package);
            let features = features(package).for_the_gpu(&asked).into_iter().map(Value::Text).collect();
            table.extend([
                ("default-features".into(), Value::Flag(false)),
                ("features".into(), Value::List(features)),
            ]);
            dependencies.insert(format!("crate-{}", dependencies.len()), Value::Table(table));
        }
        let names = Vec::from_iter(asked.keys().map(|id| text(&self.packages[id]["name"])));
        let dependencies = Value::Table(dependencies);
        let digest = self.digest_below(names, locked).with(dependencies.to_string()).hex();
        let (patches, lock) = (wanted.patches.clone(), wanted.lock.clone());
        (!asked.is_empty()).then_some(Plain { dependencies, patches, lock, digest })
    }

    /// Covers the packages of these names and all below them, so that a change to the rest of the lock file does not count.
    fn digest_below<'n>(&self, mut pending: Vec<&'n str>, locked: &'n [Value]) -> Key {
        let (mut names, mut key) = (BTreeSet::new(), Key::new("plain"));
        while let Some(name) = pending.pop() {
            let is_new = names.insert(name);
            for package in locked.iter().filter(|package| is_new && package.text(&["name"]) == Some(name)) {
                key = key.with(package.to_string());
                let below = package.list(&["dependencies"]).iter();
                pending.extend(below.filter_map(|entry| entry.text(&[])?.split(' ').next()));
            }
        }
        // A local package may inherit settings from its workspace, and its place is not in the lock file.
        let local = self
            .packages
            .values()
            .filter(|package| is_local(package) && names.contains(text(&package["name"])));
        key.with_all(local.map(|package| package.dump()))
    }
}

/// The keys of a manifest that name the same package as a dependency's `entry` does.
fn place_of(entry: &JsonValue, package: &JsonValue) -> BTreeMap<String, Value> {
    let (version, source) = (format!("={}", package["version"]), text(&entry["source"]));
    let mut keys = vec![("package", text(&package["name"]))];
    if let Some(path) = entry["path"].as_str() {
        keys.push(("path", path));
    } else if let Some(url) = source.strip_prefix("git+") {
        let (url, reference) = url.split_once('?').unwrap_or((url, ""));
        keys.extend([("git", url)].into_iter().chain(reference.split_once('=')));
    } else {
        let index = Some(source.trim_start_matches("registry+")).filter(|index| *index != CRATES_IO);
        keys.extend([("version", &*version)].into_iter().chain(index.map(|index| ("registry-index", index))));
    }
    // Cargo writes the slashes in the name of a branch as a URL would.
    let value = |key, value: &str| {
        if matches!(key, "branch" | "tag" | "rev") { value.replace("%2F", "/") } else { value.into() }
    };
    keys.into_iter().map(|(key, text)| (key.into(), Value::Text(value(key, text)))).collect()
}

fn features(package: &JsonValue) -> Features {
    let row = |(name, entries): (&str, &JsonValue)| {
        (name.into(), entries.members().map(|own| text(own).into()).collect())
    };
    Features(package["features"].entries().map(row).collect())
}

fn library_target(package: &JsonValue) -> &JsonValue {
    let is_library = |target: &&JsonValue| {
        ["lib", "rlib", "dylib", "proc-macro"].iter().any(|kind| target["kind"].contains(*kind))
    };
    package["targets"].members().find(is_library).unwrap_or(&JsonValue::Null)
}

fn is_local(package: &JsonValue) -> bool {
    package["source"].is_null()
}

fn by_id(list: &JsonValue) -> BTreeMap<&str, &JsonValue> {
    list.members().map(|member| (text(&member["id"]), member)).collect()
}

fn text(value: &JsonValue) -> &str {
    value.as_str().unwrap_or_default()
}
