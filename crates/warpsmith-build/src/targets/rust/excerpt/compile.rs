//! Runs rustc on an excerpt.
//!
//! Names do not show all host code. For example, a function may call a method that its type has only on the host. So
//! an item outside the module of kernels in which rustc finds an error counts as host code too, and rustc runs again
//! without it. The error then stops the build only if a kernel reaches that item.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use super::super::toolchain::option;
use super::super::{dep_info, diagnostics};
use super::Excerpt;
use super::copies::spelling;
use super::resolve::{Part, Resolver};
use super::tree::{ItemId, Kind};
use crate::cache::Inputs;
use crate::error::IoContext;
use crate::{names, process};

/// Starts the cause of an item that rustc has refused.
pub const REFUSED: &str = "it does not compile for the GPU";

/// Leaving out one item can uncover errors in the next, and rustc reports errors of names before those of types.
const MOST_RUNS: usize = 16;

/// One compile of an excerpt.
pub struct Compile<'a> {
    /// Gives rustc, without a source file. It must write JSON messages, and `list`.
    pub rustc: &'a dyn Fn() -> Command,
    /// rustc's list of what it has read, in a folder that may take the copies.
    pub list: PathBuf,
    /// Messages and panics call the folder `package` by the name `label`.
    pub package: &'a Path,
    pub label: &'a str,
}

pub struct Compiled {
    /// The copies are not among them, since the excerpt's digest covers those.
    pub inputs: Inputs,
    /// rustc's warnings, and its errors in the items that were then left out.
    pub warnings: String,
    pub errors: String,
}

impl Compile<'_> {
    /// The error is what rustc printed.
    pub fn run(&self, first: &Excerpt) -> Result<Compiled, String> {
        let folder = self.list.with_file_name("src");
        let (mut smaller, mut errors, mut variables) = (None, String::new(), BTreeSet::new());
        for _ in 0..MOST_RUNS {
            let excerpt = smaller.as_ref().unwrap_or(first);
            let outcome = process::run(&mut self.command(excerpt, &folder)?, "");
            // An item may have failed for want of a variable.
            variables.extend(dep_info::read(&self.list).unwrap_or_default().variables);
            let printed = match outcome {
                Ok(printed) => {
                    let files = originals(excerpt, dep_info::read(&self.list)?.files, &folder);
                    let tidied = fs::remove_dir_all(&folder).and_then(|()| fs::remove_file(&self.list));
                    tidied.cannot("remove", &folder)?;
                    let inputs = Inputs { files, variables: Vec::from_iter(variables), ..Inputs::default() };
                    return Ok(Compiled { inputs, warnings: printed.stderr, errors });
                }
                Err(printed) => printed,
            };
            smaller = self.without_errors(excerpt, &printed);
            if smaller.is_none() {
                return Err(if diagnostics::explain(&printed).contains(REFUSED) { errors } else { printed });
            }
            errors.extend([&printed, "\n"]);
        }
        Err(errors)
    }

    /// Writes the excerpt below `folder`.
    fn command(&self, excerpt: &Excerpt, folder: &Path) -> Result<Command, String> {
        let write = |path: &PathBuf, bytes: &[u8]| {
            let copy = mirrored(folder, path);
            let made = fs::create_dir_all(copy.with_file_name("")).and_then(|()| fs::write(&copy, bytes));
            made.cannot("write", &copy)
        };
        excerpt.whole.iter().try_for_each(|path| write(path, &fs::read(path).cannot("read", path)?))?;
        excerpt.copies.iter().try_for_each(|(path, text)| write(path, text.as_bytes()))?;
        let mut rustc = (self.rustc)();
        // The last prefix that fits a path is the one that counts.
        for (from, to) in [(folder.into(), "/"), (mirrored(folder, self.package), self.label)] {
            rustc.arg(option("--remap-path-prefix=", &from, &format!("={to}")));
        }
        rustc.arg("-Zcrate-attr=no_std").arg(mirrored(folder, excerpt.root()));
        Ok(rustc)
    }

    /// What rustc calls the copy of a file.
    fn name_of(&self, path: &Path) -> PathBuf {
        let [path, package] = [path, self.package].map(|path| mirrored(Path::new("/"), path));
        path.strip_prefix(package).map_or(path.clone(), |rest| Path::new(self.label).join(rest))
    }

    /// `None` if an error lies in what cannot be left out.
    fn without_errors(&self, excerpt: &Excerpt, printed: &str) -> Option<Excerpt> {
        let mut resolver = Resolver::new(excerpt.tree.clone(), excerpt.externs.clone());
        resolver.refused = excerpt.refused.clone();
        for error in diagnostics::errors(printed) {
            let parts = self.parts_at(excerpt, &resolver, &error);
            if parts.is_empty() {
                return None;
            }
            // The cause will stand in a comment of one line.
            let message =
                error.message.lines().next().unwrap_or_default().replace("*/", "").replace("/*", "");
            let cause = format!("{REFUSED} ({}:{}: {message})", error.file, error.line);
            for part in parts {
                resolver.refused.entry(part).or_insert(cause.clone());
            }
        }
        Some(Excerpt::of(&resolver, excerpt.module)).filter(|smaller| smaller.digest != excerpt.digest)
    }

    /// The part of an item that has an error. One `use` has several items.
    fn parts_at(
        &self,
        excerpt: &Excerpt,
        resolver: &Resolver,
        error: &diagnostics::Located,
    ) -> Vec<(ItemId, Part)> {
        let tree = &excerpt.tree;
        let is_in_file = |&id: &ItemId| self.name_of(&tree.file_of(id).path) == Path::new(&error.file);
        let items = Vec::from_iter(excerpt.optional.iter().copied().filter(is_in_file));
        let Some(file) = items.first().map(|&id| tree.file_of(id)) else { return Vec::new() };
        let mut lines = file.text.split_inclusive('\n');
        let start: usize = lines.by_ref().take(error.line.saturating_sub(1)).map(str::len).sum();
        let letters = lines.next().unwrap_or_default().trim_end().chars();
        let offset = start + letters.take(error.column.saturating_sub(1)).map(char::len_utf8).sum::<usize>();

        let covers = |&id: &ItemId| {
            let span = &tree.items[id].span;
            file.offset(span.start) <= offset && start <= file.offset(span.end - 1)
        };
        let innermost = items.iter().copied().filter(covers).map(|id| tree.items[id].span.start).max();
        let part = |id: ItemId| match &tree.items[id].kind {
            Kind::Import(import) => spelling(import).contains(&error.text).then_some(Part::Head),
            Kind::Function if resolver.head(id).end < tree.items[id].span.end => {
                Some(if offset < file.offset(resolver.head(id).end) { Part::Head } else { Part::Body })
            }
            _ => Some(Part::Head),
        };
        let items = items.into_iter().filter(|&id| Some(tree.items[id].span.start) == innermost);
        items.filter_map(|id| Some((id, part(id)?))).collect()
    }
}

/// The files that rustc has read, with the originals of the whole files in `folder`, and without the copies.
fn originals(excerpt: &Excerpt, files: Vec<PathBuf>, folder: &Path) -> Vec<PathBuf> {
    let real = |path: &Path| path.canonicalize().ok();
    let originals =
        BTreeMap::from_iter(excerpt.whole.iter().map(|path| (real(&mirrored(folder, path)), path)));
    let folder = names::tidy(folder);
    let original = |path: PathBuf| match path.starts_with(&folder) {
        true => originals.get(&real(&path)).map(|&path| path.clone()),
        false => Some(path),
    };
    files.into_iter().filter_map(original).collect()
}

/// The place of `path` in a copy of the whole file system, where every relative path leads where it did before.
fn mirrored(folder: &Path, path: &Path) -> PathBuf {
    let absolute = std::env::current_dir().unwrap_or_default().join(path);
    let parts =
        absolute.components().filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
    parts.fold(folder.into(), |whole: PathBuf, part| whole.join(part))
}
