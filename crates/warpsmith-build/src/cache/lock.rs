//! Lock files that can be deleted while other builds open them.
//!
//! Deleting one naively lets two builds each lock a file of that name. On Unix a file is therefore deleted only
//! under its exclusive lock, and whoever gains a lock checks that the file still has its name. On Windows the
//! files are opened so that they cannot be deleted while anyone has them open.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::IoContext;

/// Guards the paths that differ from its file's only in the extension.
pub struct Lock {
    /// `None` only while this drops.
    file: Option<File>,
    path: PathBuf,
    /// An exclusive lock deletes its file on release.
    is_exclusive: bool,
}

impl Lock {
    pub fn shared(guarded: &Path) -> Result<Self, String> {
        Self::acquire(guarded, false, File::lock_shared).cannot("lock", guarded)
    }

    pub fn exclusive(guarded: &Path) -> Result<Self, String> {
        Self::acquire(guarded, true, File::lock).cannot("lock", guarded)
    }

    /// `None` if anyone has the lock.
    pub fn try_exclusive(guarded: &Path) -> Result<Option<Self>, String> {
        match Self::acquire(guarded, true, |file| Ok(file.try_lock()?)) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            result => result.map(Some).cannot("lock", guarded),
        }
    }

    /// Sets what [`Lock::last_use`] returns. A failure only makes the guarded path look older.
    pub fn record_use(&self) {
        let _ = self.file.as_ref().map(|file| file.set_modified(SystemTime::now()));
    }

    pub fn last_use(guarded: &Path) -> Option<SystemTime> {
        guarded.with_extension("lock").metadata().and_then(|metadata| metadata.modified()).ok()
    }

    fn acquire(guarded: &Path, is_exclusive: bool, lock: fn(&File) -> io::Result<()>) -> io::Result<Self> {
        let path = guarded.with_extension("lock");
        loop {
            let file = open(&path)?;
            lock(&file)?;
            if is_named(&file, &path)? {
                return Ok(Self { file: Some(file), path, is_exclusive });
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.is_exclusive && cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
        // Closing is not enough, because a child that is being started shares the descriptor for a moment.
        let _ = self.file.take().map(|file| file.unlock());
        if self.is_exclusive && cfg!(windows) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn options() -> fs::OpenOptions {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    options
}

#[cfg(not(windows))]
fn open(path: &Path) -> io::Result<File> {
    options().open(path)
}

#[cfg(windows)]
fn open(path: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ_AND_WRITE: u32 = 1 | 2;
    let open = || options().share_mode(SHARE_READ_AND_WRITE).open(path);
    // Opening fails while another build is in the middle of deleting the file.
    for _ in 0..100 {
        if let Ok(file) = open() {
            return Ok(file);
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    open()
}

#[cfg(unix)]
fn is_named(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        named => Ok(named?.ino() == file.metadata()?.ino()),
    }
}

#[cfg(not(unix))]
fn is_named(_: &File, _: &Path) -> io::Result<bool> {
    Ok(true)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::SeqCst;

    use super::*;

    #[test]
    fn a_lock_excludes_although_each_holder_deletes_its_file() {
        let (folder, is_held) = (tempfile::tempdir().unwrap(), AtomicBool::new(false));
        let contend = || {
            for _ in 0..300 {
                let _lock = Lock::exclusive(&folder.path().join("name")).unwrap();
                assert!(!is_held.swap(true, SeqCst));
                std::thread::sleep(std::time::Duration::from_micros(50));
                is_held.store(false, SeqCst);
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(contend))));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
