//! Keeps the cache under its size limit.
//!
//! Each store adds to a running total, and the cache is walked only when that passes the limit or is lost.
//! Trimming holds the total's lock and waits for no other, so it cannot deadlock with a job.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::atomic::Ordering;

use super::{Cache, JOBS, Lock, STATE_DIGITS, checksums, key, scratch};
use crate::error::IoContext;

const TOTAL: &str = "total";
/// Every file and folder counts as whole blocks, so that the limit bounds their number too.
const BLOCK: u64 = 4096;

impl Cache {
    pub(super) fn add_to_total(&self, bytes: u64) -> Result<(), String> {
        let path = self.root.join(TOTAL);
        let _lock = Lock::exclusive(&path)?;
        read_total(&path).map_or(Ok(()), |total| write_total(&path, total.saturating_add(bytes)))
    }

    pub fn trim_if_grown(&self) -> Result<(), String> {
        if !self.has_grown.swap(false, Ordering::Relaxed) {
            return Ok(());
        }
        self.clear_dead_jobs()?;
        let path = self.root.join(TOTAL);
        let _lock = Lock::exclusive(&path)?;
        if read_total(&path).is_some_and(|total| total <= self.limit) {
            return Ok(());
        }
        write_total(&path, self.trim(self.limit)?)
    }

    /// Removes every result that is not in use.
    pub(super) fn clear(&self) -> Result<(), String> {
        self.clear_dead_jobs()?;
        let path = self.root.join(TOTAL);
        let _lock = Lock::exclusive(&path)?;
        write_total(&path, self.trim(0)?)
    }

    /// The number of results, and their size.
    pub(super) fn measure(&self) -> Result<(usize, u64), String> {
        let names = stems(&self.root, &[""])?.into_iter().filter(|name| key_of_result(name).is_some());
        let sizes = Vec::from_iter(names.map(|name| size_of_result(&self.root.join(name))));
        Ok((sizes.len(), sizes.iter().sum()))
    }

    /// Removes what killed builds left. Finished jobs leave nothing, so the folder is small.
    fn clear_dead_jobs(&self) -> Result<(), String> {
        let jobs = self.root.join(JOBS);
        for path in fs::read_dir(&jobs).cannot("read", &jobs)?.flatten().map(|item| item.path()) {
            // Taking a lock and releasing it removes its file.
            if let Some(name) = path.file_prefix().filter(|name| name.to_str().is_some_and(is_key))
                && let Some(_job) = Lock::try_exclusive(&jobs.join(name))?
                && path.extension().is_some_and(|extension| extension == scratch::EXTENSION)
            {
                scratch::retire(&path);
            }
        }
        Ok(())
    }

    /// Removes the results that were used longest ago, and returns the size of what is left.
    fn trim(&self, limit: u64) -> Result<u64, String> {
        let (mut total, mut results, mut counts) = (0, Vec::new(), BTreeMap::new());
        let names = stems(&self.root, &["", "lock", "inputs"])?;
        for name in &names {
            if is_key(name) {
                total += size_on_disk(&self.lists_of(name));
                counts.entry(name.as_str()).or_insert(0);
            } else if let Some(key) = key_of_result(name) {
                let folder = self.root.join(name);
                let size = size_of_result(&folder);
                total += size;
                *counts.entry(key).or_insert(0) += 1;
                // A lock without its folder sorts first.
                results.push((Lock::last_use(&folder).filter(|_| size > 0), size, folder, key));
            }
        }
        results.sort();
        for (key, _) in counts.iter().filter(|(_, count)| **count == 0) {
            total = total.saturating_sub(self.remove_lists(key)?);
        }

        // Going well below the limit puts off the next walk.
        let goal = if total > limit { limit / 4 * 3 } else { total };
        for (_, size, folder, key) in results {
            if (total > goal || size == 0) && remove_result(&folder, size)? {
                total = total.saturating_sub(size);
                if *counts.entry(key).and_modify(|count| *count -= 1).or_default() == 0 {
                    total = total.saturating_sub(self.remove_lists(key)?);
                }
            }
        }
        Ok(total)
    }

    /// Returns the bytes that this frees.
    ///
    /// A job that has stored a result since the walk still holds its lock, as it waits to add to the total.
    fn remove_lists(&self, key: &str) -> Result<u64, String> {
        let Some(_job) = Lock::try_exclusive(&self.root.join(JOBS).join(key))? else { return Ok(0) };
        let file = self.lists_of(key);
        let size = size_on_disk(&file);
        Ok(fs::remove_file(file).map_or(0, |()| size))
    }
}

/// Whether the result is gone, with its lock file. One that is in use stays.
fn remove_result(folder: &Path, size: u64) -> Result<bool, String> {
    let lock = Lock::try_exclusive(folder)?;
    Ok(lock.is_some() && (size == 0 || checksums::remove_folder(folder).is_ok()))
}

/// Counts the lock file too.
pub fn size_of_result(folder: &Path) -> u64 {
    match size_on_disk(folder) {
        0 => 0,
        size => size + BLOCK,
    }
}

/// Zero only if nothing is there. Links are not followed.
pub fn size_on_disk(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => {
            let items = fs::read_dir(path).into_iter().flatten().flatten();
            BLOCK + items.map(|item| size_on_disk(&item.path())).sum::<u64>()
        }
        Ok(metadata) => metadata.len().max(1).next_multiple_of(BLOCK),
        Err(_) => 0,
    }
}

/// The names in a folder that have one of the extensions, without it.
fn stems(folder: &Path, extensions: &[&str]) -> Result<BTreeSet<String>, String> {
    let names = fs::read_dir(folder).cannot("read", folder)?.flatten().map(|item| item.file_name());
    let stem = |name: String| {
        let (stem, extension) = name.split_once('.').unwrap_or((&name, ""));
        extensions.contains(&extension).then(|| stem.to_owned())
    };
    Ok(names.filter_map(|name| stem(name.into_string().ok()?)).collect())
}

fn is_key(name: &str) -> bool {
    is_hex(name, key::DIGITS)
}

fn key_of_result(name: &str) -> Option<&str> {
    name.split_once('-').filter(|(key, state)| is_key(key) && is_hex(state, STATE_DIGITS)).map(|(key, _)| key)
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn read_total(path: &Path) -> Option<u64> {
    fs::read_to_string(path).ok()?.strip_suffix('\n')?.parse().ok()
}

/// Overwrites in place, because truncating to nothing makes some file systems flush to the disk.
fn write_total(path: &Path, total: u64) -> Result<(), String> {
    let text = format!("{total}\n");
    (File::options().write(true).create(true).truncate(false).open(path))
        .and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.set_len(text.len() as u64)))
        .cannot("write", path)
}
