//! Finds the crates that a file of kernels belongs to, and reads what their roots say.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use warpsmith_image::limits;

use super::super::manifest::Manifest;
use super::mentions::Mentions;
use super::syntax::{self, is_among};
use super::tokens::File;
use super::tree::{Crate, Kind, ModuleId, ROOT};
use crate::names::{self, RustModule};

/// Each crate that has the module, with the module's place in it.
pub fn homes(source: &Path, inline: Option<&str>) -> Vec<(Arc<Crate>, ModuleId)> {
    let name = inline.map_or_else(|| RustModule::of(source).segments, |name| vec![name.into()]);
    let real = source.canonicalize().ok();
    let home = |root: PathBuf| {
        let tree = read(&root);
        let is_it = |&module: &ModuleId| {
            tree.is_inline(module) == inline.is_some()
                && tree.path_of(module).ends_with(&name)
                && tree.modules[module].file.path.canonicalize().ok() == real
        };
        let module =
            (0..tree.modules.len()).filter(is_it).min_by_key(|&module| tree.path_of(module).len())?;
        Some((tree, module))
    };
    if inline.is_some() {
        return Vec::from_iter(home(source.into()));
    }
    // A root that leads to the file names one of the folders on the way, or the module itself.
    let stem = source.with_extension("");
    let words =
        Vec::from_iter(stem.iter().filter_map(|part| part.to_str()).chain(name.iter().map(String::as_str)));
    let may_declare = |root: &PathBuf| {
        let text = limits::read_text(root).unwrap_or_default();
        let declared = text.split("mod ").skip(1).filter_map(|rest| rest.split([';', '{']).next());
        declared.map(|name| name.trim().trim_start_matches("r#")).any(|name| words.contains(&name))
    };
    candidates(source).into_iter().filter(may_declare).filter_map(home).collect()
}

/// The roots in the folders above `source`, and then the others of its package, by Cargo's layout and by the manifest.
fn candidates(source: &Path) -> Vec<PathBuf> {
    let in_folder = |folder: &Path| ["lib.rs", "main.rs"].map(|name| folder.join(name));
    let package = source.ancestors().skip(1).find(|folder| folder.join("Cargo.toml").is_file());
    let above =
        source.ancestors().skip(1).take_while(|folder| package.is_none_or(|own| folder.starts_with(own)));
    let mut roots = Vec::from_iter(above.flat_map(in_folder));
    // A build script's own package may also reach a file that lies outside it.
    for package in package.into_iter().chain(crate::cargo::out_dir().map(|_| Path::new(""))) {
        roots.extend(in_folder(&package.join("src")));
        for folder in ["src/bin", "examples", "tests", "benches"] {
            let items = package.join(folder).read_dir().into_iter().flatten().flatten();
            let mut paths = Vec::from_iter(items.map(|item| item.path()));
            paths.sort();
            roots.extend(
                paths.into_iter().map(|path| if path.is_dir() { path.join("main.rs") } else { path }),
            );
        }
        if let Ok(Manifest { content, .. }) = Manifest::read(&package.join("Cargo.toml")) {
            let targets =
                ["bin", "example", "test", "bench"].into_iter().flat_map(|kind| content.list(&[kind]));
            let paths =
                content.get(&["lib"]).into_iter().chain(targets).filter_map(|own| own.text(&["path"]));
            roots.extend(paths.map(|path| package.join(path)));
        }
    }
    let mut found = Vec::new();
    for root in roots.iter().map(|root| names::tidy(root)) {
        if root.is_file() && root.extension().is_some_and(|own| own == "rs") && !found.contains(&root) {
            found.push(root);
        }
    }
    found
}

/// Each crate is read once, for all its modules of kernels.
fn read(root: &Path) -> Arc<Crate> {
    static READ: Mutex<BTreeMap<PathBuf, Arc<Crate>>> = Mutex::new(BTreeMap::new());
    let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
    read.entry(root.into()).or_insert_with(|| Arc::new(Crate::read(root))).clone()
}

/// The names of the inline modules that have kernels, if `path` is a crate root.
pub fn inline_modules(path: &Path) -> Result<Option<Vec<String>>, String> {
    let calls_include = || {
        let text = limits::read_text(path).ok().filter(|text| text.contains("include_kernels"));
        let file = File::new(path.into(), &text.unwrap_or_default());
        file.siblings(file.all()).any(|at| file.at(at) == "include_kernels")
    };
    if !path.ends_with("main.rs") && !path.ends_with("lib.rs") && !calls_include() {
        return Ok(None);
    }
    let tree = read(path);
    let file = &tree.modules[ROOT].file;
    let items = tree.modules[ROOT].items.iter().map(|&id| &tree.items[id]);
    let with_kernels = items.filter(|item| Mentions::of(file, item.span.clone(), &[]).has_kernel);
    let mut names = Vec::new();
    for item in with_kernels {
        match item.kind {
            Kind::Module(_) => names.push(item.name.clone()),
            Kind::Function => {
                let line = file.text[..file.offset(item.keyword)].matches('\n').count() + 1;
                return Err(format!(
                    "{}:{line}: the kernel `{}` stands in a crate root. Move it into a module, such as `mod kernels {{ .. }}` \
                     in the same file",
                    path.display(),
                    item.name
                ));
            }
            _ => {}
        }
    }
    names.dedup();
    match names.is_empty() {
        true => Err(format!(
            "{} is a crate root, and has no inline module with a kernel. Name the file that has the kernels, such as \
             src/kernels.rs",
            path.display()
        )),
        false => Ok(Some(names)),
    }
}

/// Whether the root of a crate shows that it cannot do without `std` or `alloc`, whatever its features are.
pub fn needs_std(root: &Path) -> bool {
    let file = File::new(root.into(), &limits::read_text(root).unwrap_or_default());
    let attributes = syntax::attributes(&file, 0, "!").0;
    let can_be_no_std = attributes.into_iter().flatten().any(|at| file.at(at) == "no_std");
    let always_links = |at: usize| {
        let is_conditional = || {
            let before = file.siblings(0..at).filter(|&own| matches!(file.at(own), ";" | "{")).last();
            (before.map_or(0, |own| file.after(own))..at).any(|own| file.at(own) == "cfg")
        };
        file.at(at) == "crate"
            && file.before(at) == "extern"
            && is_among(file.at(at + 1), "std alloc")
            && !is_conditional()
    };
    !can_be_no_std || file.siblings(file.all()).any(always_links)
}
