//! Hashes files, and remembers the hashes of inputs, which many jobs share.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use blake3::Hash;

use super::clock;

pub fn of_file(path: &Path) -> io::Result<Hash> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize())
}

/// Like [`of_file`], but reads a file only once while it stays the same.
pub fn of_input(path: &Path) -> io::Result<Hash> {
    static MEMO: Memo = Memo(Mutex::new(BTreeMap::new()));
    MEMO.hash(path, SystemTime::now(), of_file)
}

/// The keys are strings because those compare much faster than paths.
#[derive(Default)]
struct Memo(Mutex<BTreeMap<OsString, (Version, Hash)>>);

impl Memo {
    fn hash(
        &self,
        path: &Path,
        now: SystemTime,
        read: impl FnOnce(&Path) -> io::Result<Hash>,
    ) -> io::Result<Hash> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let metadata = path.metadata()?;
        let version = Version::of(&metadata);
        if let Some((old, hash)) = known().get(path.as_os_str())
            && *old == version
        {
            return Ok(*hash);
        }
        let hash = read(path)?;
        // A file that has only just changed can change again and keep its stamp.
        if clock::changed_before(&metadata, now - clock::TICK) {
            known().insert(path.into(), (version, hash));
        }
        Ok(hash)
    }
}

/// What differs once a file is written or replaced.
#[derive(PartialEq)]
struct Version {
    size: u64,
    modified: Option<SystemTime>,
    #[cfg(unix)]
    inode_and_change: (u64, u64, i64, i64),
}

impl Version {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            size: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode_and_change: (metadata.dev(), metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::Duration;

    use super::*;

    /// The hash, and whether the file was read for it, at `age` after the file's last change.
    fn look(memo: &Memo, path: &Path, age: Duration) -> (Hash, bool) {
        let (now, mut was_read) = (clock::change_time(&path.metadata().unwrap()).unwrap() + age, false);
        let hash = memo.hash(path, now, |path| {
            was_read = true;
            of_file(path)
        });
        (hash.unwrap(), was_read)
    }

    #[test]
    fn a_file_is_read_once_unless_it_has_only_just_changed() {
        let (memo, file) = (Memo::default(), tempfile::NamedTempFile::new().unwrap());
        let ages = [1, 2, 5000, 5001].map(Duration::from_millis);
        assert_eq!(ages.map(|age| look(&memo, file.path(), age).1), [true, true, true, false]);
    }

    #[test]
    #[cfg(unix)]
    fn an_edit_that_keeps_the_size_and_the_modification_time_is_noticed() {
        let (memo, file) = (Memo::default(), tempfile::NamedTempFile::new().unwrap());
        for text in ["one", "two"] {
            std::thread::sleep(clock::TICK);
            fs::write(&file, text).unwrap();
            file.as_file().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            assert_eq!(look(&memo, file.path(), Duration::from_secs(5)).0, blake3::hash(text.as_bytes()));
        }
    }
}
