//! Changes the files of the prebuilt folder, so that the next build can mend whatever an interrupted one leaves.
//!
//! A build counts only once its index is there, and the index has the hash of each of its files.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::index::{self, Index};
use crate::error::IoContext;

const DRAFT: &str = "draft";

/// Creates the folder, and keeps other writers out while the result lives. Windows cannot lock a folder.
pub fn lock(folder: &Path) -> Result<Option<File>, String> {
    fs::create_dir_all(folder).cannot("create", folder)?;
    Ok(File::open(folder).ok().filter(|file| file.lock().is_ok()))
}

/// Replaces a file in one step. One that is right is left alone, because Cargo watches the folder.
pub fn update(path: &Path, bytes: &[u8]) -> Result<(), String> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let draft = path.with_added_extension(format!("{}.{DRAFT}", std::process::id()));
    let outcome = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path));
    outcome.inspect_err(|_| drop(fs::remove_file(&draft))).cannot("write", path)
}

/// Removes drafts, and the images that `kept` does not list. An image is known by its description, which is
/// therefore written first and removed last.
pub fn sweep(folder: &Path, kept: &Index) -> Result<(), String> {
    let is_kept = |path: &Path| kept.facts.iter().any(|f| f.kind.is_stored() && path.ends_with(&f.name));
    let is_description = |path: &Path| {
        let mut start = [0; 6];
        File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"image "
    };
    for path in folder.read_dir().cannot("read", folder)?.flatten().map(|item| item.path()) {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some(DRAFT) => remove(&path)?,
            Some("txt") if !is_kept(&path) && is_description(&path) => {
                remove(&path.with_extension("")).and_then(|()| remove(&path))?
            }
            _ => {}
        }
    }
    Ok(())
}

/// Removes a whole build. Files that are not ours keep its folder.
pub fn remove_build(folder: &Path) -> Result<(), String> {
    remove(&folder.join(index::FILE))?;
    sweep(folder, &Index::default())?;
    let _ = fs::remove_dir(folder);
    Ok(())
}

fn remove(path: &Path) -> Result<(), String> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        outcome => outcome.cannot("remove", path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_takes_drafts_and_unlisted_images_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let names =
            ["a.ptx", "a.ptx.txt", "notes", "notes.txt", "b.ptx", "b.ptx.txt", "c.ptx.txt", "a.ptx.7.draft"];
        for name in names {
            fs::write(
                folder.path().join(name),
                if name.contains("ptx") { "image sm_80" } else { "my notes" },
            )
            .unwrap();
        }
        let kept =
            Index::parse("warpsmith-prebuilt 1\nimage 0 a.ptx\ndescription 0 a.ptx.txt\nend\n").unwrap();
        sweep(folder.path(), &kept).unwrap();
        assert_eq!(
            Vec::from_iter(names.into_iter().filter(|name| folder.path().join(name).exists())),
            names[..4]
        );
    }
}
