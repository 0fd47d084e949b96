//! Finds a program of the CUDA toolkit.

use std::path::{Path, PathBuf};

use crate::cargo;

/// The first folder of [`folders`] that has `program`.
pub fn find(program: &str) -> Option<PathBuf> {
    let file = Path::new(program).with_extension(std::env::consts::EXE_EXTENSION);
    folders().into_iter().map(|folder| folder.join(&file)).find(|path| path.is_file())
}

/// Lists the places tried, and has Cargo watch them, so that a later installation is noticed.
pub fn why_missing(program: &str) -> String {
    cargo::watch_env("PATH");
    let folders = folders();
    folders
        .iter()
        .filter(|folder| folder.is_absolute() && folder.is_dir())
        .for_each(|folder| cargo::watch(folder));
    let tried: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
    format!(
        "{program} is not in {}. Install the CUDA toolkit, or set CUDA_HOME to its folder",
        tried.join(", ")
    )
}

/// In order: beside `NVCC`, under `CUDA_HOME`, `CUDA_PATH` and `CUDA_ROOT`, on `PATH`, in the active conda
/// environment, and where the system's packages put it.
fn folders() -> Vec<PathBuf> {
    let bin_of = |name| cargo::env(name).map(|root| Path::new(&root).join("bin"));
    let mut folders =
        Vec::from_iter(cargo::env("NVCC").and_then(|nvcc| Some(Path::new(&nvcc).parent()?.to_owned())));
    folders.extend(["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"].into_iter().filter_map(bin_of));
    // An editor and a terminal often differ in these two, and would make each other rebuild.
    folders.extend(std::env::split_paths(&cargo::unwatched_env("PATH").unwrap_or_default()));
    folders.extend(cargo::unwatched_env("CONDA_PREFIX").map(|root| Path::new(&root).join("bin")));
    folders.extend(["/usr/local/cuda/bin", "/opt/cuda/bin"].map(PathBuf::from));
    folders.retain(|folder| !folder.as_os_str().is_empty());
    folders
}
