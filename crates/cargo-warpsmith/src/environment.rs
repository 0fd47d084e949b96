//! Gives this process the variables that Cargo would give a build script here.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use toml::{Table, Value};

use crate::failure::{IoContext, Result};

/// Cargo sets these for a build script alone, and some shells set them for other ends.
const OF_BUILD_SCRIPTS: [&str; 4] = ["HOST", "OPT_LEVEL", "OUT_DIR", "TARGET"];
/// Cargo itself refuses files that include each other.
const DEEPEST_INCLUDE: usize = 16;

/// What [`adopt`] changed, by name.
static CHANGES: OnceLock<BTreeMap<String, Change>> = OnceLock::new();

struct Change {
    before: Option<OsString>,
    setting: Option<Setting>,
}

#[derive(Clone)]
pub struct Setting {
    value: OsString,
    /// Whether it wins over the environment.
    pub is_forced: bool,
    pub file: PathBuf,
}

/// Takes over `[env]` and `build.rustc` from Cargo's configuration for the current folder.
///
/// # Safety
///
/// No other thread runs.
pub unsafe fn adopt() -> Result {
    let mut settings = BTreeMap::new();
    let outcome = files().iter().try_for_each(|file| read(file, 0, &mut settings));
    if let Some(value) = env::var_os("CARGO_BUILD_RUSTC") {
        settings
            .insert("RUSTC".into(), Setting { value, is_forced: false, file: "CARGO_BUILD_RUSTC".into() });
    }
    // The cache tells by this which folder an image's source lines name.
    let here = Setting {
        value: env::current_dir().unwrap_or_default().into(),
        is_forced: true,
        file: "Cargo".into(),
    };
    settings.insert("CARGO_MANIFEST_DIR".into(), here);
    settings.retain(|name, setting| setting.is_forced || env::var_os(name).is_none());
    let removed = OF_BUILD_SCRIPTS.map(|name| (name.to_owned(), None));
    let all = settings.into_iter().map(|(name, setting)| (name, Some(setting))).chain(removed);
    let changes = all.map(|(name, setting)| (name.clone(), Change { before: env::var_os(name), setting }));
    for (name, change) in CHANGES.get_or_init(|| changes.collect()) {
        // SAFETY: the caller vouches that nothing reads the environment meanwhile.
        unsafe {
            match &change.setting {
                Some(setting) => env::set_var(name, &setting.value),
                None => env::remove_var(name),
            }
        }
    }
    outcome
}

/// Where a variable's value comes from, unless that is the environment.
pub fn setting(name: &str) -> Option<&'static Setting> {
    CHANGES.get()?.get(name)?.setting.as_ref()
}

/// A variable that is set and not empty, with the words for its place in a message.
pub fn variable(name: &str) -> Option<(String, String)> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?.to_string_lossy().into();
    Some((
        value,
        setting(name).map_or(name.into(), |setting| format!("{name} of {}", setting.file.display())),
    ))
}

/// A program that gets the user's own environment, since `[env]` is not meant for Cargo or for installers.
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, Change { before, .. }) in CHANGES.get().into_iter().flatten() {
        match before {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command
}

/// The one that counts most comes last.
fn files() -> Vec<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let here = env::current_dir().unwrap_or_default();
    let mut folders = Vec::from_iter(here.ancestors().map(|folder| folder.join(".cargo")));
    folders.extend(home.filter(|home| !folders.contains(home)));
    let file = |folder: &PathBuf| {
        ["config", "config.toml"].map(|name| folder.join(name)).into_iter().find(|f| f.is_file())
    };
    folders.iter().rev().filter_map(file).collect()
}

pub fn read_toml(file: &Path) -> Result<Table> {
    let text = std::fs::read_to_string(file).cannot("read", file)?;
    Ok(text.parse().map_err(|error| format!("cannot read {}: {error}", file.display()))?)
}

fn read(file: &Path, depth: usize, settings: &mut BTreeMap<String, Setting>) -> Result {
    let (table, folder) = (read_toml(file)?, file.with_file_name(""));
    let is_set = |entry: &Value, key| entry.get(key).and_then(Value::as_bool) == Some(true);
    for entry in table.get("include").and_then(Value::as_array).into_iter().flatten() {
        let Some(other) = entry.get("path").unwrap_or(entry).as_str().map(|path| folder.join(path)) else {
            continue;
        };
        if depth < DEEPEST_INCLUDE && (other.exists() || !is_set(entry, "optional")) {
            read(&other, depth + 1, settings)?;
        }
    }
    let mut add = |name: &str, value: &str, is_relative, is_forced| {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            return Err(format!("{name:?} in {} cannot be a variable. Remove it", file.display()));
        }
        let value =
            if is_relative { folder.parent().unwrap_or(&folder).join(value).into() } else { value.into() };
        settings.insert(name.into(), Setting { value, is_forced, file: file.into() });
        Ok(())
    };
    for (name, entry) in table.get("env").and_then(Value::as_table).into_iter().flatten() {
        let no_text = || format!("{name} under [env] in {} is not text. Put it in quotes", file.display());
        let value = entry.get("value").unwrap_or(entry).as_str().ok_or_else(no_text)?;
        add(name, value, is_set(entry, "relative"), is_set(entry, "force"))?;
    }
    if let Some(rustc) = table.get("build").and_then(|build| build.get("rustc")?.as_str()) {
        add("RUSTC", rustc, rustc.contains(['/', '\\']), false)?;
    }
    Ok(())
}
