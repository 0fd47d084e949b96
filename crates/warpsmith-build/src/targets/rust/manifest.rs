//! Reads `Cargo.toml` and `Cargo.lock`, for what Cargo does not tell a build script.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};
use warpsmith_image::limits;

use crate::error::IoContext;

/// As much of a TOML value as matters here. It prints as inline TOML.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Text(String),
    Flag(bool),
    List(Vec<Value>),
    Table(BTreeMap<String, Value>),
}

pub struct Manifest {
    pub folder: PathBuf,
    pub content: Value,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = limits::read_text(path).cannot("read", path)?;
        let content =
            Value::parse(&text).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        Ok(Self { folder: path.with_file_name(""), content })
    }

    /// The manifest that has this package's `[workspace]`, which may be its own.
    pub fn workspace(&self) -> Result<Option<Self>, String> {
        let named = self.content.text(&["package", "workspace"]).map(|folder| self.folder.join(folder));
        let folders = named.iter().map(|folder| &**folder).chain(self.folder.ancestors());
        for path in folders.map(|folder| folder.join("Cargo.toml")).filter(|path| path.is_file()) {
            let manifest = Self::read(&path)?;
            if manifest.content.get(&["workspace"]).is_some() {
                return Ok(Some(manifest));
            }
        }
        Ok(None)
    }

    /// The dependency at `keys` as a table, whose `path` works from anywhere.
    pub fn dependency(&self, keys: &[&str]) -> Option<BTreeMap<String, Value>> {
        let mut table = match self.content.get(keys)? {
            Value::Table(table) => table.clone(),
            version => [("version".into(), version.clone())].into(),
        };
        if let Some(Value::Text(path)) = table.get_mut("path") {
            *path = self.folder.join(&*path).to_string_lossy().into();
        }
        Some(table)
    }
}

impl Value {
    pub fn parse(text: &str) -> Result<Self, toml::de::Error> {
        DeTable::parse(text).map(|table| Self::from(&DeValue::Table(table.into_inner())))
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter()
            .try_fold(self, |value, key| if let Self::Table(table) = value { table.get(*key) } else { None })
    }

    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        if let Self::Text(text) = self.get(keys)? { Some(text) } else { None }
    }

    pub fn list(&self, keys: &[&str]) -> &[Self] {
        if let Some(Self::List(items)) = self.get(keys) { items } else { &[] }
    }

    pub fn keys(&self, keys: &[&str]) -> Vec<&str> {
        if let Some(Self::Table(table)) = self.get(keys) {
            table.keys().map(String::as_str).collect()
        } else {
            Vec::new()
        }
    }
}

impl From<&DeValue<'_>> for Value {
    fn from(value: &DeValue) -> Self {
        match value {
            DeValue::Boolean(flag) => Self::Flag(*flag),
            DeValue::Array(items) => Self::List(items.iter().map(|item| item.get_ref().into()).collect()),
            DeValue::Table(table) => Self::Table(
                table.iter().map(|(k, v)| (k.get_ref().to_string(), v.get_ref().into())).collect(),
            ),
            other => Self::Text(other.as_str().unwrap_or_default().into()),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let join = |parts: Vec<String>| parts.join(", ");
        match self {
            Self::Text(text) => {
                let escape = |c: char| {
                    if c.is_control() || "\"\\".contains(c) {
                        format!("\\u{:04x}", u32::from(c))
                    } else {
                        c.into()
                    }
                };
                write!(f, "\"{}\"", text.chars().map(escape).collect::<String>())
            }
            Self::Flag(flag) => flag.fmt(f),
            Self::List(items) => write!(f, "[{}]", join(items.iter().map(Self::to_string).collect())),
            Self::Table(table) => {
                write!(
                    f,
                    "{{ {} }}",
                    join(table.iter().map(|(k, v)| format!("{} = {v}", Self::Text(k.clone()))).collect())
                )
            }
        }
    }
}
