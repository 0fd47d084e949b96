//! Finds what a run of Cargo has built. The paths come from its messages, because the target folder's layout is private.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use warpsmith_image::limits;

use super::super::dep_info;
use super::nested_cargo;
use crate::error::IoContext;

/// What Cargo sets for a build script, and so says nothing of the user's environment.
const CARGOS_OWN: [&str; 8] =
    ["OUT_DIR", "TARGET", "HOST", "PROFILE", "OPT_LEVEL", "DEBUG", "NUM_JOBS", "PATH"];
const CARGOS_OWN_STARTS: [&str; 4] = ["CARGO", "RUSTC", "RUSTDOC", "DEP_"];

#[derive(Default)]
pub struct Built {
    /// The library of the package that depends on all the others.
    root: Option<PathBuf>,
    /// The metadata of each other crate, or its library if it is a macro, with the ID of its package.
    crates: Vec<(String, PathBuf)>,
    /// The `OUT_DIR` of each build script.
    out_dirs: Vec<PathBuf>,
}

impl Built {
    pub fn from_messages(text: &str) -> Self {
        let mut built = Self::default();
        // A macro may print other lines.
        for message in text.lines().filter_map(|line| jzon::parse(line).ok()) {
            let (target, files) = (&message["target"], message["filenames"].members());
            let mut files = files.filter_map(|file| file.as_str()).map(PathBuf::from);
            if target["name"].as_str() == Some(&nested_cargo::NAME.replace('-', "_")) {
                built.root = files.find(|file| has_extension(file, "rlib"));
            } else {
                let is_wanted =
                    |file: &PathBuf| has_extension(file, "rmeta") || target["kind"].contains("proc-macro");
                built
                    .crates
                    .extend(files.find(is_wanted).map(|file| (message["package_id"].to_string(), file)));
            }
            built.out_dirs.extend(message["out_dir"].as_str().map(PathBuf::from));
        }
        built
    }

    /// The local files and folders that the crates were built from.
    pub fn sources(&self) -> Result<Vec<PathBuf>, String> {
        let list = self.root.as_ref().ok_or(UNKNOWN)?.with_extension("d");
        Ok(dep_info::of_cargo(&limits::read_text(&list).cannot("read", &list)?))
    }

    /// Copies the macros and the GPU's crates to `folder`. Returns the ID of each, and the name of its file.
    pub fn copy_to(&self, folder: &Path) -> Result<Vec<(String, String)>, String> {
        let mut copied = Vec::new();
        for (id, file) in &self.crates {
            // Only the GPU's crates have bitcode. The others are parts of macros and build scripts.
            let bitcode = Some(beside(file, "bc")).filter(|path| path.is_file());
            if bitcode.is_some() || !has_extension(file, "rmeta") {
                for file in bitcode.iter().chain([file]) {
                    fs::copy(file, folder.join(file.file_name().unwrap_or_default())).cannot("copy", file)?;
                }
                copied.push((id.clone(), file.file_name().unwrap_or_default().to_string_lossy().into()));
            }
        }
        if copied.is_empty() { Err(UNKNOWN.into()) } else { Ok(copied) }
    }

    /// The variables that rustc and the build scripts say they read, less Cargo's own.
    pub fn variables_read(&self) -> Vec<String> {
        // No message has what a script printed. Cargo keeps that near the script's `OUT_DIR`.
        let near = self.out_dirs.iter().flat_map(|out_dir| {
            children(&out_dir.with_file_name(""))
                .into_iter()
                .filter(move |path| path != out_dir)
                .flat_map(files_in)
        });
        let lists = self.crates.iter().map(|(_, file)| beside(file, "d")).chain(near);
        let text =
            String::from_iter(lists.filter_map(|file| fs::read_to_string(file).ok()).map(|text| text + "\n"));
        let is_cargos = |name: &&str| {
            CARGOS_OWN.contains(name) || CARGOS_OWN_STARTS.iter().any(|start| name.starts_with(start))
        };
        let names = BTreeSet::from_iter(dep_info::variables(&text).filter(|name| !is_cargos(name)));
        names.into_iter().map(String::from).collect()
    }
}

/// rustc leaves `NAME.bc` and `NAME.d` beside `libNAME.rmeta`.
fn beside(file: &Path, extension: &str) -> PathBuf {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    file.with_file_name(name.strip_prefix("lib").unwrap_or(&name)).with_extension(extension)
}

const UNKNOWN: &str =
    "this release of Cargo does not say where it has put the device dependencies. Update Warpsmith";

/// The file itself, or all the files below a folder. A build script may watch a whole folder.
pub fn files_in(path: PathBuf) -> Vec<PathBuf> {
    match path.is_file() {
        true => vec![path],
        false => {
            children(&path).into_iter().filter(|path| !path.ends_with("target")).flat_map(files_in).collect()
        }
    }
}

fn children(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|item| item.path()).collect()
}

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|own| own == extension)
}
