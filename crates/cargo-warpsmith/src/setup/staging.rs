//! Puts a tool in its place in one step, so that an interrupted installation leaves nothing that a build could find.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use warpsmith_build::tooling::{TOOLS_STAMP, tools_folder};

use crate::failure::{IoContext, Result};
use crate::output;

const PREFIX: &str = ".partial-";

/// The sole right to install tools.
pub struct Staging {
    tools: PathBuf,
    _lock: File,
}

impl Staging {
    /// Waits for any other `setup`, and removes what interrupted ones left.
    pub fn lock() -> Result<Self> {
        let tools =
            tools_folder().ok_or("this user has no home folder. Set XDG_DATA_HOME to one".to_owned())?;
        let lock = fs::create_dir_all(&tools).and_then(|()| File::create(tools.join("lock")));
        let lock = lock.cannot("write in", &tools)?;
        if lock.try_lock().is_err() {
            output::status("Waiting", "for another `cargo warpsmith setup`");
            lock.lock().cannot("lock", &tools)?;
        }
        for item in tools.read_dir().cannot("read", &tools)?.flatten() {
            if item.file_name().to_string_lossy().starts_with(PREFIX) {
                let _ = fs::remove_dir_all(item.path());
            }
        }
        Ok(Self { tools, _lock: lock })
    }

    /// Each has a new name, because the installer of an interrupted run may still be writing to the old one.
    pub fn folder(&self) -> Result<TempDir> {
        tempfile::Builder::new().prefix(PREFIX).tempdir_in(&self.tools).cannot("write in", &self.tools)
    }

    /// Moves `whole`, which is in one of these folders, to `place`.
    pub fn commit(&self, whole: &Path, place: &Path) -> Result {
        // Whatever is there was not found to work.
        if place.symlink_metadata().is_ok() {
            fs::rename(place, self.folder()?.path().join("old")).cannot("replace", place)?;
        }
        place
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::rename(whole, place))
            .cannot("create", place)?;
        self.announce()
    }

    /// Makes the builds that lacked a tool look again.
    pub fn announce(&self) -> Result {
        fs::write(self.tools.join(TOOLS_STAMP), "\n").cannot("write in", &self.tools)
    }
}
