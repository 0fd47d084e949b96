//! Reads the metadata in the text of an LLVM module, as clang writes it for HIP, OpenCL C and Metal.

pub mod types;

use std::cell::OnceCell;
use std::collections::HashMap;

use warpsmith_image::limits::{Budget, is_size};

/// No kind of node has more.
const MOST_FIELDS: usize = 32;

/// Nodes refer to each other, so each look at one is paid for. Once the budget is spent, all are missing.
pub struct Metadata<'a> {
    /// Each node's text, and its items once they are needed, by its name, such as `!12` or `!air.kernel`.
    nodes: HashMap<&'a str, (&'a str, OnceCell<Vec<&'a str>>)>,
    budget: Budget,
}

/// A node such as `!DIBasicType(name: "int", size: 32)` or `!{i32 1, !7}`.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub id: &'a str,
    items: &'a [&'a str],
    all: &'a Metadata<'a>,
}

impl<'a> Metadata<'a> {
    pub fn new(module: &'a str) -> Self {
        let lines = module.lines().filter(|line| line.starts_with('!'));
        let nodes =
            lines.filter_map(|line| line.split_once(" = ")).map(|(id, text)| (id, (text, OnceCell::new())));
        Self { nodes: nodes.collect(), budget: Budget::for_input(module.len()) }
    }

    /// `None` for `null`.
    pub fn node(&'a self, id: &'a str) -> Option<Node<'a>> {
        self.budget.spend(1 + id.len() / 16)?;
        let (text, items) = self.nodes.get(id)?;
        Some(Node { id, items: items.get_or_init(|| split(text)), all: self })
    }

    /// Passes on what was read, unless nodes went missing on the way.
    pub fn conclude<T>(&self, read: T) -> Result<T, String> {
        match self.budget.is_spent() {
            true => Err("the compiler's description of the kernels' types leads in circles. Use another version of it".into()),
            false => Ok(read),
        }
    }
}

/// What stands between a node's brackets. Types and strings have commas of their own.
fn split(node: &str) -> Vec<&str> {
    let inside = node.split_once(['(', '{']).and_then(|(_, rest)| rest.trim_end().strip_suffix([')', '}']));
    // A quote within a string is written `\22`.
    let (mut is_quoted, mut depth) = (false, 0);
    let items = inside.unwrap_or_default().split(|c| {
        match c {
            '"' => is_quoted = !is_quoted,
            '(' | '{' if !is_quoted => depth += 1,
            ')' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        c == ',' && !is_quoted && depth == 0
    });
    items.map(str::trim).filter(|item| !item.is_empty()).collect()
}

/// The content of an item such as `!"text"`.
pub fn text(item: &str) -> Option<&str> {
    item.strip_prefix("!\"")?.strip_suffix('"')
}

/// The value of an item such as `i32 4`.
pub fn number(item: &str) -> Option<usize> {
    item.strip_prefix("i32 ")?.parse().ok().map(|number: u32| number as usize)
}

impl<'a> Node<'a> {
    /// Pays for a copy or a reading of `text`.
    pub fn paid(self, text: &str) -> bool {
        self.all.budget.spend(1 + text.len() / 4).is_some()
    }

    /// Each as it is written: `i32 4`, `!"text"`, `!12`, `size: 32`, or a function with its type.
    pub fn items(self) -> impl Iterator<Item = &'a str> {
        self.items.iter().copied().take_while(move |item| self.paid(item))
    }

    /// The nodes of a list.
    pub fn nodes(self) -> impl Iterator<Item = Option<Node<'a>>> {
        self.items().map(move |id| self.all.node(id))
    }

    /// Whether a list has the string `key`.
    pub fn has(self, key: &str) -> bool {
        self.place(key).is_some()
    }

    /// The item of a list that follows the string `key`.
    pub fn after(self, key: &str) -> Option<&'a str> {
        self.items.get(self.place(key)? + 1).copied().filter(|item| self.paid(item))
    }

    fn place(self, key: &str) -> Option<usize> {
        self.all.budget.spend(1 + self.items.len() / 8)?;
        self.items.iter().position(|item| text(item) == Some(key))
    }

    pub fn field(self, name: &str) -> Option<&'a str> {
        let mut fields = self.items.iter().take(MOST_FIELDS);
        let value = fields.find_map(|item| item.strip_prefix(name)?.strip_prefix(": "))?;
        self.paid(value).then(|| value.trim_matches('"'))
    }

    /// The node that a field names.
    pub fn link(self, name: &str) -> Option<Node<'a>> {
        self.all.node(self.field(name)?)
    }

    /// The nodes of the list that a field names.
    pub fn nodes_of(self, name: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.link(name).into_iter().flat_map(Node::nodes).flatten()
    }

    /// A size, an offset or an alignment, which LLVM gives in bits and leaves out when it is 0.
    pub fn bytes(self, name: &str) -> usize {
        self.field(name)
            .and_then(|bits| bits.parse::<usize>().ok())
            .map(|bits| bits / 8)
            .filter(is_size)
            .unwrap_or(0)
    }

    /// Such as `pointer_type`, or nothing for a number.
    pub fn tag(self) -> &'a str {
        self.field("tag").unwrap_or_default().trim_start_matches("DW_TAG_")
    }

    pub fn has_flag(self, flag: &str) -> bool {
        self.field("flags").is_some_and(|flags| flags.split(" | ").any(|own| own == flag))
    }

    /// The members of a struct, the values of an enum or the lengths of an array.
    pub fn elements(self) -> impl DoubleEndedIterator<Item = Node<'a>> {
        Vec::from_iter(self.nodes_of("elements")).into_iter()
    }
}
