//! The inputs of a result that only the compiler can name.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Key;
use crate::cargo;

/// Files and environment variables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// Relative paths start at the package's root, so that checkouts share entries.
    pub files: Vec<PathBuf>,
    pub variables: Vec<String>,
}

impl Inputs {
    /// Extends `key` by what the inputs hold now.
    pub(super) fn current_key(&self, key: &Key) -> Key {
        let key = self
            .files
            .iter()
            .fold(key.clone(), |key, file| key.with(file.as_os_str().as_encoded_bytes()).with_file(file));
        self.variables
            .iter()
            .fold(key, |key, name| key.with(name).with(format!("{:?}", cargo::unwatched_env(name))))
    }

    /// Whether a file may have changed while a compiler that began at `start` was reading it.
    pub(super) fn changed_since(&self, start: SystemTime) -> bool {
        self.files.iter().any(|file| change_time(file).is_none_or(|time| time >= start))
    }

    /// One input a line, unless a name cannot be written so.
    pub fn to_text(&self) -> Option<String> {
        let files = self.files.iter().map(|file| Some(("file", file.to_str()?)));
        let lines = files.chain(self.variables.iter().map(|name| Some(("variable", name.as_str()))));
        lines
            .map(|line| {
                line.filter(|(_, name)| !name.contains('\n')).map(|(k, name)| format!("{k} {name}\n"))
            })
            .collect()
    }

    pub fn from_text(text: &str) -> Option<Self> {
        let mut inputs = Self::default();
        for line in text.split_terminator('\n') {
            match line.split_once(' ')? {
                ("file", path) => inputs.files.push(path.into()),
                ("variable", name) => inputs.variables.push(name.into()),
                _ => return None,
            }
        }
        Some(inputs)
    }
}

/// On Unix the time of the last change, which unlike the modification time cannot be set.
fn change_time(path: &Path) -> Option<SystemTime> {
    let metadata = path.metadata().ok()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since_1970 =
            std::time::Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec() as u32);
        Some(SystemTime::UNIX_EPOCH + since_1970)
    }
    #[cfg(not(unix))]
    metadata.modified().ok()
}
