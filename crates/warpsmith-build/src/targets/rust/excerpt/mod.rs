//! Gives the GPU build the part of a crate that kernels can use, and none of its host code.
//!
//! rustc checks all that it reads, so it gets copies of the crate's files in which the rest is blank.
//!
//! | Module | Its job |
//! |---|---|
//! | `tokens`, `syntax`, `tree` | Read the files, and split them into modules and items. |
//! | `mentions`, `resolve` | Find the names that an item uses, and what they lead to. |
//! | `sides` | Tells host code from device code. |
//! | `reach` | Decides what is kept. |
//! | `copies` | Writes the copies. |
//! | `compile` | Runs rustc on them, and leaves out what it refuses. |
//! | `roots` | Finds the crate that a file of kernels belongs to. |

mod compile;
mod copies;
mod mentions;
mod reach;
mod resolve;
pub mod roots;
mod sides;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;
mod tree;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub use compile::{Compile, Compiled, REFUSED};
use copies::Copies;
pub use copies::{EXTERN_CRATES, cause_in_placeholder};
use reach::Reach;
use resolve::{Part, Resolver};
pub use sides::{Crates, Extern, STD_METHODS, STD_PRELUDE};
use tree::{Crate, ItemId, Kind, ModuleId, ROOT};

use super::dependencies::files_in;

/// What the GPU build reads of a crate.
pub struct Excerpt {
    // What it is made from. A library has no module of kernels.
    tree: Arc<Crate>,
    externs: Crates,
    module: Option<ModuleId>,
    refused: HashMap<(ItemId, Part), String>,

    /// The text of each file that is changed.
    pub copies: BTreeMap<PathBuf, String>,
    /// The files that rustc may read as they are.
    whole: BTreeSet<PathBuf>,
    /// The items that it has outside the module of kernels.
    optional: Vec<ItemId>,
    /// It changes whenever the result would, except by an edit to one of the whole files.
    pub digest: String,
    /// The same for two crates whose roots differ in nothing that the kernels could tell.
    meaning: String,
    /// The first names of the paths that lead out of the crate, among which are the crates that it uses.
    pub crates: BTreeSet<String>,
}

/// An excerpt for a module of kernels.
pub struct Shared {
    pub excerpt: Excerpt,
    /// How many names the module's path has.
    pub depth: usize,
    /// Whether the module names something outside itself. Otherwise the excerpt only adds `impl`s that it may use.
    pub is_named: bool,
}

impl Shared {
    /// `None` if the module uses nothing else of its crate, or belongs to none. `inline` names a module in a crate root.
    pub fn of(source: &Path, inline: Option<&str>, crates: &Crates) -> Result<Option<Self>, String> {
        let homes = roots::homes(source, inline);
        let mut all = homes.into_iter().map(|(tree, module)| (Self::in_crate(&tree, module, crates), tree));
        let Some((first, first_tree)) = all.next() else { return Ok(None) };
        let meaning = |shared: &Option<Self>| shared.as_ref().map(|own| own.excerpt.meaning.clone());
        for (other, tree) in all {
            if meaning(&other) != meaning(&first)
                && [&first, &other].into_iter().flatten().any(|shared| shared.is_named)
            {
                let [one, two] = [&first_tree, &tree].map(|tree| tree.modules[ROOT].file.path.display());
                return Err(format!(
                    "{} is a module of both {one} and {two}, and its paths lead to different code in the two. It gets \
                     one GPU build, so declare it in one crate, and use it from there in the other",
                    source.display()
                ));
            }
        }
        Ok(first)
    }

    fn in_crate(tree: &Arc<Crate>, module: ModuleId, crates: &Crates) -> Option<Self> {
        let resolver = Resolver::new(tree.clone(), crates.clone());
        let mut reach = Reach::new(&resolver, Some(module));
        let is_named = reach.goes_outside() || tree.is_inline(module);
        reach.complete();
        let depth = tree.path_of(module).len();
        (is_named || reach.goes_outside()).then(|| Self { excerpt: Excerpt::new(&reach), depth, is_named })
    }
}

impl Excerpt {
    /// The device code of the library whose root is `root`, and what tells its users which of its names that has.
    pub fn of_library(root: &Path, crates: Crates) -> (Self, Extern) {
        let resolver = Resolver::new(Arc::new(Crate::read(root)), crates);
        (Self::of(&resolver, None), Extern::Library(Arc::new(Mutex::new(resolver))))
    }

    fn of(resolver: &Resolver, module: Option<ModuleId>) -> Self {
        let mut reach = Reach::new(resolver, module);
        reach.complete();
        Self::new(&reach)
    }

    fn new(reach: &Reach) -> Self {
        let (Resolver { tree, crates, refused, .. }, copies) = (reach.resolver, Copies::new(reach));
        let (texts, mut whole) = (copies.texts(), copies.whole.clone());
        // A macro may declare submodules of the kernels' module, whose files are then in that module's own folder.
        let folder = reach.whole.map(|module| tree.modules[module].folder.clone());
        let folder = folder.filter(|folder| !tree.modules[ROOT].file.path.starts_with(folder));
        let is_free =
            |path: &PathBuf| path.extension().is_some_and(|own| own == "rs") && !texts.contains_key(path);
        whole.extend(folder.into_iter().flat_map(files_in).filter(is_free));
        let is_optional =
            |id: &ItemId| !reach.is_in_whole(*id) && !matches!(tree.items[*id].kind, Kind::Module(_));
        Self {
            tree: tree.clone(),
            externs: crates.clone(),
            module: reach.whole,
            refused: refused.clone(),
            copies: texts,
            whole,
            optional: reach.fates.keys().copied().filter(is_optional).collect(),
            digest: copies.digest(),
            meaning: copies.meaning(),
            crates: reach.crates.clone(),
        }
    }

    fn root(&self) -> &Path {
        &self.tree.modules[ROOT].file.path
    }
}
