//! Tells a whole result from a damaged one.

use std::path::Path;
use std::{fs, io};

use super::hashes;

/// In each result, the hash and name of every other file.
const CHECKSUMS: &str = "checksums";

pub fn write(folder: &Path) -> io::Result<()> {
    fs::write(folder.join(CHECKSUMS), compute(folder)?)
}

pub fn is_intact(folder: &Path) -> bool {
    fs::read_to_string(folder.join(CHECKSUMS))
        .is_ok_and(|stored| compute(folder).is_ok_and(|now| now == stored))
}

/// Those that are stored, or for a temporary result those of its files.
pub fn of(folder: &Path) -> io::Result<String> {
    fs::read_to_string(folder.join(CHECKSUMS)).or_else(|_| compute(folder))
}

/// Removes the checksums first, so that the result ends in one step however far the rest gets.
pub fn remove_folder(folder: &Path) -> io::Result<()> {
    let _ = fs::remove_file(folder.join(CHECKSUMS));
    fs::remove_dir_all(folder)
}

fn compute(root: &Path) -> io::Result<String> {
    let (mut lines, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for item in fs::read_dir(folder)? {
            let path = item?.path();
            let name = path.strip_prefix(root).unwrap_or(&path);
            if path.is_dir() {
                folders.push(path);
            } else if name != CHECKSUMS {
                lines.push(format!("{} {}\n", hashes::of_file(&path)?, name.display()));
            }
        }
    }
    lines.sort();
    // The last line keeps an emptied file from matching an emptied folder.
    Ok(lines.concat() + "end\n")
}
