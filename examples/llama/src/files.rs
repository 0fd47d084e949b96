//! Finds a model's files, in a folder or on huggingface.co.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Result;
use crate::hub::Hub;

pub struct Files {
    name: String,
    /// `None` for a folder.
    hub: Option<Hub>,
}

impl Files {
    pub fn open(name: &str) -> Result<Self> {
        if Path::new(name).is_dir() {
            return Ok(Self { name: name.into(), hub: None });
        }
        let is_word = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if !name.split_once('/').is_some_and(|(owner, model)| is_word(owner) && is_word(model)) {
            return Err(format!(
                "`{name}` is no folder, and no name on huggingface.co, which has the form OWNER/MODEL"
            )
            .into());
        }
        Ok(Self { name: name.into(), hub: Some(Hub::from_environment(name)?) })
    }

    /// The path of `file`, which is downloaded if need be, or `None` if the model has no such file.
    pub fn find(&self, file: &str) -> Result<Option<PathBuf>> {
        match &self.hub {
            Some(hub) => hub.find(file),
            None => Ok(Some(Path::new(&self.name).join(file)).filter(|path| path.is_file())),
        }
    }

    /// The first of these `files` that the model has. One that is here already wins, so that it needs no connection.
    pub fn first_of(&self, files: [&str; 2]) -> Result<Option<PathBuf>> {
        match files.iter().find_map(|file| self.hub.as_ref()?.cached(file)) {
            Some(path) => Ok(Some(path)),
            None => files.iter().find_map(|file| self.find(file).transpose()).transpose(),
        }
    }

    pub fn get(&self, file: &str) -> Result<PathBuf> {
        let missing = || {
            format!(
                "`{}` has no {file}. Check the name: it must be a model in the format of transformers",
                self.name
            )
        };
        Ok(self.find(file)?.ok_or_else(missing)?)
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()).into())
}

pub fn read_json(path: &Path) -> Result<Value> {
    serde_json::from_str(&read_text(path)?).map_err(|error| damaged(path, error).into())
}

pub fn damaged(path: &Path, why: impl std::fmt::Display) -> String {
    let file = std::fs::canonicalize(path).unwrap_or(path.into());
    let target = if path.is_symlink() { format!(" and {}", file.display()) } else { String::new() };
    format!("{} is damaged: {why}. Delete it{target}, and download it again", path.display())
}
