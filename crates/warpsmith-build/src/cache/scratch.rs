//! The folders that jobs work in.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Key, Lock};
use crate::error::IoContext;

/// The sole right to a folder, which does not exist at first and is removed when this drops.
pub struct Scratch {
    pub folder: PathBuf,
    _lock: Lock,
}

impl Scratch {
    /// A job always gets the same path, because compilers let paths into their output.
    pub fn wait_for(job: &Path) -> Result<Self, String> {
        Ok(Self::under(Lock::exclusive(job)?, job))
    }

    /// `None` if the job is running.
    pub fn try_take(job: &Path) -> Result<Option<Self>, String> {
        Ok(Lock::try_exclusive(job)?.map(|lock| Self::under(lock, job)))
    }

    /// Moves the content to a spare name, so that equal jobs need not wait for as long as it is in use.
    pub fn set_aside(self) -> Result<Self, String> {
        let mut name = Key::new("spare").with(self.folder.as_os_str().as_encoded_bytes());
        loop {
            if let Some(spare) = Self::try_take(&self.folder.with_file_name(name.hex()))? {
                fs::rename(&self.folder, &spare.folder).cannot("create", &spare.folder)?;
                return Ok(spare);
            }
            name = name.with("next");
        }
    }

    fn under(lock: Lock, job: &Path) -> Self {
        let folder = job.with_extension("scratch");
        // A killed build may have left one.
        let _ = fs::remove_dir_all(&folder);
        Self { folder, _lock: lock }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}
