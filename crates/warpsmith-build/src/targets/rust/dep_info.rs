//! Reads the dependency files of rustc and Cargo, which are rules for Make.

use std::path::{Path, PathBuf};

use warpsmith_image::limits;

use crate::cache::Inputs;
use crate::error::IoContext;
use crate::names;

/// What rustc has read, from the file that it wrote.
pub fn read(path: &Path) -> Result<Inputs, String> {
    Ok(of_rustc(&limits::read_text(path).cannot("read", path)?))
}

/// In rustc's file each input also stands alone on a line that ends with a colon.
pub fn of_rustc(text: &str) -> Inputs {
    let files =
        text.lines().filter(|line| !line.starts_with(VARIABLE)).filter_map(|line| line.strip_suffix(':'));
    let files =
        files.filter(|file| *file != "<anon>").map(|file| names::tidy(Path::new(&file.replace("\\ ", " "))));
    Inputs {
        files: files.collect(),
        variables: variables(text).map(String::from).collect(),
        ..Inputs::default()
    }
}

/// Cargo's file is one rule. Only the plain space is escaped in it.
pub fn of_cargo(text: &str) -> Vec<PathBuf> {
    let rule = text.replace("\\ ", "\0");
    let names = rule.split_once(": ").unwrap_or_default().1.split([' ', '\r', '\n']);
    names.filter(|name| !name.is_empty()).map(|name| name.replace('\0', " ").into()).collect()
}

const VARIABLE: &str = "# env-dep:";

/// The variables that rustc's file, or the output of a build script, says were read.
pub fn variables(text: &str) -> impl Iterator<Item = &str> {
    let starts = [VARIABLE, "cargo:rerun-if-env-changed=", "cargo::rerun-if-env-changed="];
    text.lines()
        .filter_map(move |line| starts.iter().find_map(|start| line.strip_prefix(start))?.split('=').next())
}
