//! Where `cargo warpsmith setup` puts tools, so that a build finds them with no variable set.
//!
//! A tool's folder is moved there when it is whole, so one that exists can be used.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::cargo;

/// The `library` folder, below a sysroot or a folder of [`rust_src`].
pub const LIBRARY: &str = "lib/rustlib/src/rust/library";
/// `setup` writes it after each installation.
pub const STAMP: &str = "changed";

/// `None` for a user without a home.
pub fn folder() -> Option<PathBuf> {
    let path = |name| cargo::unwatched_env(name).map(PathBuf::from);
    let in_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
    let users = [path("XDG_DATA_HOME"), path("LOCALAPPDATA"), path("HOME").map(|home| home.join(in_home))];
    Some(users.into_iter().flatten().find(|folder| folder.is_absolute())?.join("warpsmith/tools"))
}

/// The folder for the rust-src of a release such as `1.95.0`.
pub fn rust_src(release: &str) -> Option<PathBuf> {
    Some(folder()?.join(format!("rust-src-{release}")))
}

/// The root of the CUDA toolkit.
pub fn cuda() -> Option<PathBuf> {
    Some(folder()?.join("cuda"))
}

/// Has Cargo run the script again after `setup` has installed something.
pub fn watch() {
    let Some(folder) = folder().filter(|_| cargo::out_dir().is_some()) else { return };
    // To Cargo a file that is missing, or newer than the script's start, has changed.
    let (stamp, long_ago) = (folder.join(STAMP), SystemTime::UNIX_EPOCH + Duration::from_secs(1));
    let _ = fs::create_dir_all(&folder).and_then(|()| File::create_new(&stamp)?.set_modified(long_ago));
    if stamp.exists() {
        cargo::watch(&stamp);
    }
}
