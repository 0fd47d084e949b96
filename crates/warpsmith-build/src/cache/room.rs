//! Notices a full disk, on which nvcc and ptxas cut their files short and still report success.

use std::fs;
use std::path::Path;

/// More than the compilers free when they remove their temporary files, for all but large sources.
const MARGIN: usize = 256 << 10;

pub const FULL: &str = "Make room on that disk, or set WARPSMITH_CACHE to a folder on another";

/// Fails if a compiler that has just written to `folder` may have lacked room.
pub fn check(folder: &Path) -> Result<(), String> {
    let probe = folder.join("room");
    let outcome = fs::write(&probe, vec![1; MARGIN]);
    let _ = fs::remove_file(probe);
    outcome.map_err(|error| format!("cannot write in {}: {error}. {FULL}", folder.display()))
}
