//! The store of compiler results, shared by every profile and project of a user.
//!
//! A job's key covers what is known before it runs. `KEY.inputs` lists what the compiler then read, and the
//! result's folder is named by the key and the content of those inputs. So a folder never changes once it
//! is there, and an edit that is undone finds its old result.

mod inputs;
mod key;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

pub use inputs::Inputs;
pub use key::Key;

use crate::cargo;
use crate::error::IoContext;

/// Changes with the layout, so that releases do not read each other's entries.
const LAYOUT: &str = "v1";
/// In each entry, the hash and name of every other file.
const CHECKSUMS: &str = "checksums";

pub struct Cache {
    root: PathBuf,
}

/// A folder of results.
pub struct Entry {
    pub folder: PathBuf,
    /// `None` if they are unknown.
    pub inputs: Option<Inputs>,
    /// Set when the result is not kept. It stays in the job's scratch folder, under the job's lock.
    temporary: Option<File>,
}

impl Cache {
    /// The cache in `WARPSMITH_CACHE`, else in the user's cache folder, else in `OUT_DIR`.
    pub fn get() -> Result<&'static Self, String> {
        static CACHE: OnceLock<Result<Cache, String>> = OnceLock::new();
        let open = || {
            // Where the cache lies changes no result, so none of these causes a rebuild.
            let path = |name| cargo::unwatched_env(name).filter(|value| !value.is_empty()).map(PathBuf::from);
            if let Some(folder) = path("WARPSMITH_CACHE") {
                return Self::at(&folder)
                    .map_err(|why| format!("{why}. Set WARPSMITH_CACHE to a writable folder"));
            }
            let in_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
            let users =
                [path("XDG_CACHE_HOME"), path("LOCALAPPDATA"), path("HOME").map(|home| home.join(in_home))];
            let user = users.into_iter().flatten().find(|folder| folder.is_absolute());
            let folders = user
                .map(|f| f.join("warpsmith"))
                .into_iter()
                .chain(cargo::out_dir().map(|f| f.join("cache")));
            (folders.into_iter().find_map(|folder| Self::at(&folder).ok()))
                .ok_or("no cache folder can be written. Set WARPSMITH_CACHE to a writable folder".into())
        };
        CACHE.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    pub fn at(folder: &Path) -> Result<Self, String> {
        let root = std::path::absolute(folder.join(LAYOUT)).cannot("find", folder)?;
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&root).cannot("create the cache", &root)?;
        File::create(root.join("writable")).cannot("write in the cache", &root)?;
        Ok(Self { root })
    }

    /// Returns the stored result for `key`, or has `work` fill an empty folder and stores that.
    ///
    /// `work` returns what it read. A failure is not stored, nor is a result whose inputs are unknown. Equal
    /// jobs wait for each other, also across processes, so each runs once.
    pub fn get_or_create(
        &self,
        key: &Key,
        work: impl FnOnce(&Path) -> Result<Option<Inputs>, String>,
    ) -> Result<Entry, String> {
        let path = |extension: &str| self.root.join(key.hex()).with_extension(extension);
        let (lock_path, list, scratch) = (path("lock"), path("inputs"), path("scratch"));
        let lock = File::create(&lock_path)
            .and_then(|file| file.lock().map(|()| file))
            .cannot("lock", &lock_path)?;
        let folder_for =
            |inputs: &Inputs| self.root.join(inputs.current_key(&key.clone().with("result")).hex());

        if let Some(inputs) = fs::read_to_string(&list).ok().as_deref().and_then(Inputs::from_text) {
            let folder = folder_for(&inputs);
            if is_intact(&folder) {
                return Ok(Entry { folder, inputs: Some(inputs), temporary: None });
            }
        }

        // A killed build may have left one.
        let _ = fs::remove_dir_all(&scratch);
        fs::create_dir(&scratch).cannot("create", &scratch)?;
        let mut entry = Entry { folder: scratch, inputs: None, temporary: Some(lock) };
        let start = SystemTime::now();
        entry.inputs = work(&entry.folder)?;

        let Some((inputs, text)) = entry.inputs.as_ref().and_then(|i| Some((i, i.to_text()?))) else {
            return Ok(entry);
        };
        let folder = folder_for(inputs);
        // This comes after the hashing, so the hashes are of what the compiler saw.
        if inputs.changed_since(start) {
            return Ok(entry);
        }
        let sums = checksums(&entry.folder).cannot("read", &entry.folder)?;
        fs::write(entry.folder.join(CHECKSUMS), sums).cannot("write in", &entry.folder)?;
        fs::write(&list, text).cannot("write", &list)?;
        if !is_intact(&folder) {
            let _ = fs::remove_dir_all(&folder);
            fs::rename(&entry.folder, &folder).cannot("create", &folder)?;
        }
        Ok(Entry { folder, inputs: entry.inputs.take(), temporary: None })
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if self.temporary.is_some() {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

fn is_intact(folder: &Path) -> bool {
    fs::read_to_string(folder.join(CHECKSUMS))
        .is_ok_and(|stored| checksums(folder).is_ok_and(|now| now == stored))
}

fn checksums(root: &Path) -> std::io::Result<String> {
    let (mut lines, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for item in fs::read_dir(folder)? {
            let path = item?.path();
            let name = path.strip_prefix(root).unwrap_or(&path);
            if path.is_dir() {
                folders.push(path);
            } else if name != CHECKSUMS {
                lines.push(format!("{} {}\n", key::file_hash(&path)?, name.display()));
            }
        }
    }
    lines.sort();
    Ok(lines.concat())
}

#[cfg(test)]
mod tests;
