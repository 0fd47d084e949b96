//! Builds the crates that kernels use. They are of two kinds.
//!
//! A *plain* crate is `no_std` and knows nothing of Warpsmith. It may have a build script and macros, so a Cargo of our
//! own builds it. A *library* depends on Warpsmith, directly or not, and may hold host code too. rustc gets an
//! [excerpt](super::excerpt) of it, and the device library in the place of the runtime.

mod built;
mod features;
mod graph;
mod library;
mod nested_cargo;
mod plain;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use built::files_in;
pub use graph::Graph;
use graph::Link;
use warpsmith_compiler::Job;

use super::libraries::Libraries;
use super::toolchain::{Toolchain, option};
use crate::cache::{Cache, Entry, Inputs, Key};

pub struct Dependencies {
    crates: Crates,
    /// The names by which the package knows them.
    links: Vec<(String, Link)>,
    merged: Entry,
}

/// The crates that have been built so far.
#[derive(Default)]
struct Crates {
    entries: Vec<Entry>,
    /// The metadata of each, or its library if it is a macro.
    files: BTreeMap<Link, PathBuf>,
}

impl Dependencies {
    pub fn build(toolchain: &Toolchain, libraries: &Libraries, graph: &Graph) -> Result<Self, String> {
        let mut crates = Crates::default();
        crates.files.insert(Link::Warpsmith, libraries.metadata());
        if let Some(plain) = &graph.plain {
            let (entry, files) = plain.build(toolchain, libraries)?;
            crates.files.extend(files.into_iter().map(|(name, file)| (Link::Plain(name), file)));
            crates.entries.push(entry);
        }
        for library in &graph.libraries {
            let entry = library.build(toolchain, libraries, &crates)?;
            crates.files.insert(Link::Library(library.id.clone()), library.metadata_in(&entry.folder));
            crates.entries.push(entry);
        }

        let mut inputs =
            Vec::from_iter(crates.entries.iter().flat_map(|entry| files_in(entry.folder.clone())));
        inputs.sort();
        let key = Key::new("dependencies").with(libraries.bitcode().as_os_str().as_encoded_bytes());
        let key = inputs.iter().fold(key.with_entry(&libraries.device), |key, file| key.with_file(file));
        inputs.retain(|file| file.extension().is_some_and(|extension| extension == "bc"));
        inputs.insert(0, libraries.bitcode());
        let merged = Cache::get()?.get_or_create(&key, |folder| {
            let job = Job::Library { output: folder.join("library.bc"), inputs, canary: None };
            job.run(&toolchain.llvm).map(|()| Some(Inputs::default())).map_err(|error| error.message)
        })?;
        Ok(Self { crates, links: graph.links.clone(), merged })
    }

    /// Lets a rustc command use them.
    pub fn add_to(&self, command: &mut Command) {
        self.crates.add_to(command, &self.links);
    }

    /// Covers them, and the names that they have.
    pub fn add_to_key(&self, key: Key) -> Key {
        self.crates.add_to_key(key.with_entry(&self.merged), &self.links)
    }

    /// Their code, with that of `core` and the device library.
    pub fn bitcode(&self) -> PathBuf {
        self.merged.folder.join("library.bc")
    }

    /// What their compiles read.
    pub fn inputs(&self) -> impl Iterator<Item = &Inputs> {
        self.crates.entries.iter().filter_map(|entry| entry.inputs.as_ref())
    }
}

impl Crates {
    fn linked<'a>(&'a self, links: &'a [(String, Link)]) -> impl Iterator<Item = (&'a str, &'a Path)> {
        links.iter().filter_map(|(name, link)| Some((&**name, &**self.files.get(link)?)))
    }

    fn add_to(&self, command: &mut Command, links: &[(String, Link)]) {
        for entry in &self.entries {
            command.arg("-L").arg(option("dependency=", &entry.folder, ""));
        }
        for (name, file) in self.linked(links) {
            command.arg("--extern").arg(option(&format!("{name}="), file, ""));
        }
    }

    /// A crate's metadata has the hashes of the crates below it, so the direct ones are enough.
    fn add_to_key(&self, key: Key, links: &[(String, Link)]) -> Key {
        self.linked(links).fold(key, |key, (name, file)| key.with(name).with_file(file))
    }
}
