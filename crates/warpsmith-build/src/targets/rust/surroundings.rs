//! What kernels use besides their own modules: the rest of their crate, and its device dependencies.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::dependencies::Graph;
use super::excerpt::{Crates, Shared};
use super::package::{Package, Wanted};
use super::settings;

/// A file, and the name of the module in it if that is inline.
type Module = (PathBuf, Option<String>);

/// They are the same for every GPU. Each part is worked out on first use, which a build with no compiler never makes.
#[derive(Default)]
pub struct Surroundings {
    wanted: Option<Wanted>,
    graph: OnceLock<Result<Option<Graph>, String>>,
    shared: Mutex<HashMap<Module, Option<Arc<Shared>>>>,
}

impl Surroundings {
    /// For kernels that use these dependencies of `package`.
    pub fn new(package: &Package, dependencies: &[String]) -> Result<Arc<Self>, String> {
        Ok(Arc::new(Self { wanted: package.wanted(dependencies)?, ..Self::default() }))
    }

    pub fn dependency_summaries(&self) -> &[String] {
        self.wanted.as_ref().map_or(&[], |wanted| &wanted.summaries)
    }

    pub(super) fn graph(&self) -> Result<Option<&Graph>, String> {
        let graph = self.graph.get_or_init(|| self.wanted.as_ref().map(Graph::of).transpose());
        graph.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// What the module in `source` uses of its crate, if anything.
    pub(super) fn shared(&self, source: &Path, flags: &[String]) -> Result<Option<Arc<Shared>>, String> {
        let inline = settings::values(flags, settings::INLINE).next();
        let (mut known, key) = (
            self.shared.lock().unwrap_or_else(PoisonError::into_inner),
            (source.into(), inline.map(String::from)),
        );
        if let Some(shared) = known.get(&key) {
            return Ok(shared.clone());
        }
        let mut crates = Crates::new(settings::values(flags, settings::ALIAS));
        crates.0.extend(self.graph()?.iter().flat_map(|graph| graph.crates.0.clone()));
        Ok(known.entry(key).or_insert(Shared::of(source, inline, &crates)?.map(Arc::new)).clone())
    }

    /// What stands for the module's source in the keys of the cache, if it is compiled within an excerpt of its crate.
    pub fn digest(&self, source: &Path, flags: &[String]) -> Result<Option<String>, String> {
        Ok(self.shared(source, flags)?.map(|shared| shared.excerpt.digest.clone()))
    }

    /// The files of which the module's compile gets only parts, with those parts. The cache does not count these files
    /// as its inputs.
    pub fn excerpts(&self, source: &Path, flags: &[String]) -> Result<BTreeMap<PathBuf, String>, String> {
        let shared = self.shared(source, flags)?;
        let of_libraries = self.graph()?.into_iter().flat_map(Graph::local_excerpts);
        Ok(shared
            .iter()
            .map(|shared| &shared.excerpt)
            .chain(of_libraries)
            .flat_map(|own| own.copies.clone())
            .collect())
    }
}
