//! The environment variables and the Cargo features of the published crates, from their sources.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;

/// Other tools' variables by which a user tells Warpsmith where something is.
const BORROWED: [&str; 15] = [
    "CONDA_PREFIX",
    "CUDA_HOME",
    "CUDA_PATH",
    "CUDA_ROOT",
    "CXX",
    "DEVELOPER_DIR",
    "DOCS_RS",
    "HIPCC",
    "HIP_PATH",
    "NVCC",
    "NVCC_CCBIN",
    "ROCM_PATH",
    "VIRTUAL_ENV",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
];

/// The variables whose names are whole string literals in the crates below `folder`, outside comments and tests.
pub fn variables(folder: &Path) -> Result<Vec<String>> {
    // A name that ends in `_` starts those by which a process of ours talks to its child.
    let is_own = |text: &str| {
        let name = text.strip_prefix("WARPSMITH_").filter(|name| !name.is_empty() && !name.ends_with('_'));
        name.is_some_and(|name| name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')))
    };
    let mut names = BTreeSet::new();
    for file in children(folder)?.iter().flat_map(|package| sources(&package.join("src"))) {
        let text = fs::read_to_string(file)?;
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
        let pieces =
            code.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| line.split('"'));
        names.extend(pieces.filter(|text| is_own(text) || BORROWED.contains(text)).map(String::from));
    }
    Ok(names.into_iter().collect())
}

/// Each feature of the packages below `folder`, as `package/feature`. An optional dependency can make one too.
pub fn features(folder: &Path) -> Result<Vec<String>> {
    let mut cargo = std::process::Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    let output = cargo.args(["metadata", "--format-version=1", "--no-deps"]).current_dir(folder).output()?;
    if !output.status.success() {
        return Err(format!("`cargo metadata` failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut lines = BTreeSet::new();
    // Only `publish = false` gives that field a value.
    for package in metadata["packages"].as_array().into_iter().flatten().filter(|p| p["publish"].is_null()) {
        let name = package["name"].as_str().unwrap_or_default();
        for (feature, enabled) in package["features"].as_object().into_iter().flatten() {
            lines.insert(format!("{name}/{feature}"));
            let defaults = enabled.as_array().into_iter().flatten().filter(|_| feature == "default");
            lines.extend(defaults.map(|on| format!("{name}/default has {on}")));
        }
    }
    Ok(lines.into_iter().collect())
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match children(path) {
        _ if path.file_stem().is_some_and(|name| name == "tests") => Vec::new(),
        Ok(children) => children.iter().flat_map(|child| sources(child)).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|end| end == "rs").then(|| path.into())),
    }
}

fn children(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    folder.read_dir()?.map(|item| Ok(item?.path())).collect()
}
