//! The files in which one run of a program leaves what it has learned of a device for later runs.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

/// A number that stands for `value` in this build of the program, at least.
pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The path of a file in the folder `devices` of Warpsmith's cache, or `None` if there can be no such folder.
pub fn path(kind: &str, key: impl Hash) -> Option<PathBuf> {
    let path_in = |name| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let in_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let users =
        [path_in("XDG_CACHE_HOME"), path_in("LOCALAPPDATA"), path_in("HOME").map(|home| home.join(in_home))];
    let users = users
        .into_iter()
        .flatten()
        .find(|folder| folder.is_absolute())
        .map(|folder| folder.join("warpsmith"));
    let (folder, mut builder) =
        (path_in("WARPSMITH_CACHE").or(users)?.join("devices"), std::fs::DirBuilder::new());
    // The build refuses a cache that others can write.
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&folder).ok()?;
    Some(folder.join(format!("{:016x}.{kind}", fingerprint(key))))
}
