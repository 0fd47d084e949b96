//! The folders that jobs work in.
//!
//! A compiler can outlive the build that started it, and go on writing to its paths. So the folder that a killed
//! build leaves is emptied, but keeps its name taken until no such compiler can be left.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Key, Lock};
use crate::error::IoContext;

pub const EXTENSION: &str = "scratch";
/// Longer than any compiler runs.
pub const QUARANTINE: Duration = Duration::from_secs(24 * 60 * 60);

/// The sole right to a folder, which does not exist at first and is removed when this drops.
pub struct Scratch {
    pub folder: PathBuf,
    _lock: Lock,
}

impl Scratch {
    /// A job gets the same path whenever that is free, because compilers let paths into their output.
    pub fn wait_for(job: &Path) -> Result<Self, String> {
        Ok(Self::under(Lock::exclusive(job)?, job))
    }

    /// Moves the content to a spare name, so that equal jobs need not wait for as long as it is in use.
    pub fn set_aside(self) -> Result<Self, String> {
        let mut name = Key::new("spare").with(self.folder.as_os_str().as_encoded_bytes());
        loop {
            let job = self.folder.with_file_name(name.hex());
            if let Some(spare) = Lock::try_exclusive(&job)?.map(|lock| Self::under(lock, &job)) {
                fs::rename(&self.folder, &spare.folder).cannot("create", &spare.folder)?;
                return Ok(spare);
            }
            name = name.with("next");
        }
    }

    fn under(lock: Lock, job: &Path) -> Self {
        let (mut folder, mut attempt) = (job.with_extension(EXTENSION), 1);
        while folder.exists() && !retire(&folder) {
            attempt += 1;
            folder = job.with_extension(format!("{attempt}.{EXTENSION}"));
        }
        Self { folder, _lock: lock }
    }
}

/// Frees the room that a killed build's folder takes, and says whether its name is free too. The caller has the
/// job's lock.
pub fn retire(folder: &Path) -> bool {
    let age = folder.metadata().and_then(|own| own.modified()).ok().and_then(|time| time.elapsed().ok());
    if age.is_some_and(|age| age > QUARANTINE) {
        return fs::remove_dir_all(folder).is_ok();
    }
    for path in folder.read_dir().into_iter().flatten().flatten().map(|item| item.path()) {
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    }
    false
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}
