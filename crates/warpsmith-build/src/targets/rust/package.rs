//! What the GPU build takes over from the package: its edition and its features.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use crate::cargo;
use crate::error::IoContext;

/// The flags that make rustc read the module as the host build does.
pub fn package_flags(line_info: bool) -> Result<Vec<String>, String> {
    let features =
        cargo::unwatched_env("CARGO_CFG_FEATURE").unwrap_or_default().to_string_lossy().into_owned();
    let features =
        features.split(',').filter(|name| !name.is_empty()).map(|name| format!("--cfg=feature={name:?}"));
    let root = std::env::current_dir().cannot("find", Path::new("the package"))?;
    let mut flags: Vec<_> = [format!("--edition={}", edition(&root)?)].into_iter().chain(features).collect();
    if line_info {
        // The lines name the package's folder. Saying so, which changes nothing, puts it in the cache key.
        flags.extend([
            "-Cdebuginfo=line-directives-only".into(),
            format!("-Zremap-cwd-prefix={}", root.display()),
        ]);
    }
    Ok(flags)
}

pub fn check_is_module(file: &Path) -> Result<(), String> {
    if file.ends_with("main.rs") || file.ends_with("lib.rs") {
        return Err(format!(
            "{} is a crate root. Move the kernels to a module of their own, such as src/kernels.rs, and name that",
            file.display()
        ));
    }
    Ok(())
}

/// Cargo does not tell a build script the edition, so this reads it from the manifests.
fn edition(root: &Path) -> Result<String, String> {
    let own = root.join("Cargo.toml");
    if lookup(&own, &["package", "edition", "workspace"])?.is_none() {
        return Ok(lookup(&own, &["package", "edition"])?.unwrap_or("2015".into()));
    }
    let named = lookup(&own, &["package", "workspace"])?.map(|folder| root.join(folder));
    let manifests =
        named.iter().map(|folder| &**folder).chain(root.ancestors()).map(|f| f.join("Cargo.toml"));
    for manifest in manifests.filter(|manifest| manifest.is_file()) {
        if let Some(edition) = lookup(&manifest, &["workspace", "package", "edition"])? {
            return Ok(edition);
        }
    }
    Err(format!("{} inherits its edition, but no workspace above it has one", own.display()))
}

/// The value at `keys`: its text if it is a string, and otherwise empty.
fn lookup(manifest: &Path, keys: &[&str]) -> Result<Option<String>, String> {
    let text = std::fs::read_to_string(manifest).cannot("read", manifest)?;
    let table =
        DeTable::parse(&text).map_err(|error| format!("cannot read {}: {error}", manifest.display()))?;
    let root = DeValue::Table(table.into_inner());
    let value = keys.iter().try_fold(&root, |value, key| Some(value.get(*key)?.get_ref()));
    Ok(value.map(|value| value.as_str().unwrap_or_default().into()))
}
