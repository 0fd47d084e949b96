//! A crate's public items, from rustdoc's JSON.
//!
//! `public-api` writes each one out. Here its lines are made to stand alone, and lose what changes without a user
//! noticing: the private modules in other crates' paths, and which methods of a trait an implementation overrides.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use public_api::PublicItem;
use public_api::tokens::Token;
use serde_json::Value;

use crate::Result;

/// Traits that the compiler implements and that no release promises.
const UNPROMISED: [&str; 6] =
    ["Freeze", "Unpin", "UnsafeUnpin", "UnwindSafe", "RefUnwindSafe", "StructuralPartialEq"];

/// A documented crate.
pub struct Crate {
    name: String,
    json: Value,
    items: Vec<PublicItem>,
}

impl Crate {
    /// Reads the file that rustdoc wrote, which has the crate's name.
    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let json: Value = serde_json::from_slice(&text)?;
        let api = public_api::Builder::from_rustdoc_json(path).omit_blanket_impls(true).build();
        let api = api.map_err(|error| {
            let (path, version) = (path.display(), &json["format_version"]);
            format!("cannot read {path}: {error}. Use the release of `public-api` for format {version}")
        })?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        Ok(Self { name, json, items: api.into_items().collect() })
    }

    /// A line for each promise.
    pub fn lines(&self) -> Vec<String> {
        self.lines_of(|_| true)
    }

    /// Those of the items that `users` re-export. It fails if one of those is hidden here, and so cannot be listed.
    pub fn lines_used_by(&self, users: &[&Self]) -> Result<Vec<String>> {
        let names = BTreeSet::from_iter(users.iter().flat_map(|user| user.reexports_from(&self.name)));
        let own = BTreeSet::from_iter(self.items.iter().filter_map(|item| self.name_of(item.id().0)));
        if let Some(name) = names.difference(&own).next() {
            return Err(
                format!("`{name}` is re-exported from a hidden part of {}. Move it", self.name).into()
            );
        }
        let parents = BTreeMap::from_iter(self.items.iter().map(|item| (item.id().0, item.parent_id())));
        Ok(self.lines_of(|item| {
            let mut family = std::iter::successors(Some(item.id().0), |id| Some((*parents.get(id)?)?.0));
            family.any(|id| self.is_type(id) && self.name_of(id).is_some_and(|name| names.contains(name)))
        }))
    }

    fn lines_of(&self, is_wanted: impl Fn(&PublicItem) -> bool) -> Vec<String> {
        let headers = self.items.iter().filter(|item| self.inner(item.id().0, "impl").is_object());
        let headers = BTreeMap::from_iter(headers.map(|item| (item.id().0, self.text(item))));
        let lines =
            self.items.iter().filter(|item| is_wanted(item)).filter_map(|item| self.line(item, &headers));
        // A type's members also follow it in the prelude, which comes first. They are kept beside its definition.
        let (mut lines, mut seen) = (Vec::from_iter(lines), BTreeSet::new());
        lines.reverse();
        lines.retain(|line| seen.insert(line.clone()));
        lines.reverse();
        lines
    }

    /// `headers` has the first line of each `impl`.
    fn line(&self, item: &PublicItem, headers: &BTreeMap<u32, String>) -> Option<String> {
        let (id, text) = (item.id().0, self.text(item));
        // What a prelude holds is listed in full where it is defined.
        if let Some((_, path)) = text.split_once("::prelude::") {
            let name = path.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
            return Some(format!("pub use {}::prelude::{name}", self.name));
        }
        if headers.contains_key(&id) {
            let name = self.inner(id, "impl")["trait"]["path"].as_str()?;
            return (!UNPROMISED.iter().any(|last| name.rsplit("::").next() == Some(last))).then_some(text);
        }
        let parent = item.parent_id()?.0;
        let has_body = self.inner(id, "function")["has_body"].as_bool();
        match headers.get(&parent) {
            Some(_) if self.inner(parent, "impl")["trait"].is_object() => {
                self.inner(id, "assoc_type").is_object().then_some(text)
            }
            Some(header) if header.contains(": ") => Some(format!("{text}  // in {header}")),
            _ if has_body == Some(false) => Some(format!("{text}  // required")),
            _ if let Some((origin, _)) = self.source_of(id) => Some(format!("{text}  // from {origin}")),
            _ => Some(text),
        }
    }

    fn text(&self, item: &PublicItem) -> String {
        let is_in_path = |token: &&Token| match token {
            Token::Symbol(symbol) => symbol == "::",
            other => matches!(other, Token::Identifier(_) | Token::Type(_)),
        };
        let shortened = |run: &[&Token]| {
            let text = String::from_iter(run.iter().map(|token| token.text()));
            match (text.split_once("::"), text.rsplit_once("::")) {
                (Some(("std" | "core" | "alloc", _)), Some((_, last))) => last.into(),
                (Some((first, _)), Some((_, last))) if ![&*self.name, ""].contains(&first) => {
                    format!("{first}::{last}")
                }
                _ => text,
            }
        };
        Vec::from_iter(item.tokens()).chunk_by(|a, b| is_in_path(a) && is_in_path(b)).map(shortened).collect()
    }

    /// The names of the items that this crate re-exports from `other`.
    fn reexports_from(&self, other: &str) -> impl Iterator<Item = &str> {
        let sources = self.items.iter().filter_map(|item| self.source_of(item.id().0));
        sources.filter(move |(origin, _)| *origin == other).map(|(_, name)| name)
    }

    /// For a re-export from another crate, that crate and the item's name in it.
    fn source_of(&self, id: u32) -> Option<(&str, &str)> {
        let path = self.json["paths"][self.inner(id, "use")["id"].to_string()]["path"].as_array()?;
        Some((path.first()?.as_str()?, path.last()?.as_str()?))
    }

    fn is_type(&self, id: u32) -> bool {
        ["struct", "enum", "trait", "type_alias"].iter().any(|kind| self.inner(id, kind).is_object())
    }

    fn name_of(&self, id: u32) -> Option<&str> {
        self.json["index"][id.to_string()]["name"].as_str()
    }

    /// Null unless the item is of this kind.
    fn inner(&self, id: u32, kind: &str) -> &Value {
        &self.json["index"][id.to_string()]["inner"][kind]
    }
}
