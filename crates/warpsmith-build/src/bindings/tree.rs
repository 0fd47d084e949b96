//! Collects generated items into nested modules.

use std::collections::BTreeMap;

/// Generated names follow C++ and not Rust, and a crate uses only some of the items.
const ALLOW: &str = "#[allow(dead_code, unused_imports, unused_qualifications, unused_lifetimes, single_use_lifetimes, \
    unreachable_pub, unsafe_code, missing_docs, missing_debug_implementations, missing_copy_implementations, \
    nonstandard_style, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction, rustdoc::all)]";

#[derive(Default)]
pub struct Tree {
    pub doc: Option<String>,
    pub items: String,
    children: BTreeMap<String, Tree>,
}

impl Tree {
    pub fn module(&mut self, path: &str) -> &mut Self {
        path.split("::").fold(self, |tree, name| tree.children.entry(name.into()).or_default())
    }

    pub fn has_child(&self, name: &str) -> bool {
        self.children.contains_key(name)
    }

    /// Each module calls the runtime `__w`, and the embedded modules `__modules`.
    pub fn write(&self, is_root: bool, text: &mut String) {
        for (name, child) in &self.children {
            let doc = child.doc.as_deref().unwrap_or("Launchers that Warpsmith generated.");
            let (allow, root) = if is_root { (ALLOW, "__warpsmith_modules") } else { ("", "__modules") };
            *text += &format!(
                "#[doc = {doc:?}]\n{allow}\npub mod r#{name} {{\nuse ::warpsmith::__private::foreign as __w;\n\
                 use super::{root} as __modules;\n"
            );
            *text += &child.items;
            child.write(false, text);
            *text += "}\n";
        }
    }
}

/// Splits `a::b::c` into `a::b` and `c`.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once("::").unwrap_or_default()
}

/// The way from the module `from` to the item `to`.
pub fn relative(from: &str, to: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (from.split("::").collect(), to.split("::").collect());
    let shared = from.iter().zip(&to[..to.len() - 1]).take_while(|(from, to)| from == to).count();
    let down: Vec<_> = to[shared..].iter().map(|name| format!("r#{name}")).collect();
    "super::".repeat(from.len() - shared) + &down.join("::")
}
