//! The file that holds a key's latest lists of inputs.
//!
//! One source can read different headers in different projects or branches. Any list may be tried, even a
//! damaged one, because a result's name covers its list.

use std::path::Path;
use std::{fs, io};

/// Each list costs a look at all its files when the job has no result.
pub const KEPT: usize = 8;
/// The text form of inputs never holds it.
const SEPARATOR: &str = "\0";

/// The newest comes first.
pub fn read(file: &Path) -> Vec<String> {
    fs::read_to_string(file).map(|text| text.split(SEPARATOR).map(String::from).collect()).unwrap_or_default()
}

/// Replaces the file in one step, by way of a draft in `scratch`.
pub fn add(file: &Path, list: &str, scratch: &Path) -> io::Result<()> {
    let mut lists = read(file);
    lists.retain(|old| old != list);
    lists.insert(0, list.into());
    lists.truncate(KEPT);
    let draft = scratch.join(file.file_name().unwrap_or_default());
    fs::write(&draft, lists.join(SEPARATOR))?;
    fs::rename(&draft, file)
}
