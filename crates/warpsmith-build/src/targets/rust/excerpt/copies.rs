//! Writes the text of a crate's files as the GPU build reads them.
//!
//! All that is not kept becomes blank, so the code that is kept stays at its own line and column. Errors, panics and
//! profilers then name the same places as on the host.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::reach::{Fate, Reach};
use super::sides::is_helper_attribute;
use super::syntax::{self, Import, KEYWORDS, is_among};
use super::tokens::{File, Span};
use super::tree::{Crate, ItemId, Kind, ModuleId, ROOT};
use crate::cache::Key;
use crate::names;

/// Ends the root of every crate that is built for the GPU.
pub const EXTERN_CRATES: &str = "#[macro_use] extern crate warpsmith; extern crate core as std;";

/// No type has this trait, so a function that demands it cannot be called.
const HOST_CODE: &str = "#[diagnostic::on_unimplemented(
    message = \"a kernel cannot call this function, because it is host code\",
    label = \"the GPU build has only its name\"
)]
pub trait HostCode {}";

/// Starts the comment that says why a function has become a placeholder.
const CAUSE: &str = "/* Left out: ";

/// Gives floats the methods that `std` gives them on the host.
const FLOAT: &str = "use ::warpsmith::device::Float as _;";

/// Some text of a copy.
struct Piece {
    text: String,
    /// Whether it has code, whose line and column get into the result.
    is_code: bool,
}

/// Those of one file, by their offsets and then in their order.
type Pieces = BTreeMap<(usize, usize), Piece>;

pub struct Copies<'a> {
    reach: &'a Reach<'a>,
    tree: &'a Crate,
    files: BTreeMap<PathBuf, (&'a File, Pieces)>,
    /// The files that rustc may read as they are.
    pub whole: BTreeSet<PathBuf>,
}

impl<'a> Copies<'a> {
    pub fn new(reach: &'a Reach<'a>) -> Self {
        let tree = &*reach.resolver.tree;
        let mut copies = Self { reach, tree, files: BTreeMap::new(), whole: BTreeSet::new() };
        copies.module(ROOT);
        let root = &tree.modules[ROOT];
        copies.put(ROOT, (root.span.end, 1), format!("{EXTERN_CRATES}\n{HOST_CODE}"), false);
        copies.files.retain(|path, _| !copies.whole.contains(path));
        copies
    }

    /// The text of each copy.
    pub fn texts(&self) -> BTreeMap<PathBuf, String> {
        let text_of = |file: &File, pieces: &Pieces| {
            let (mut text, mut line, mut read) = (String::new(), 0, 0);
            // The line of the source that the copy has reached can be ahead, after a piece of several lines.
            let mut written = 0;
            for (&(offset, _), piece) in pieces {
                line += file.text[read..offset].matches('\n').count();
                read = offset;
                let is_appended = offset == file.text.len();
                let breaks = if is_appended { 1 } else { line.saturating_sub(written) };
                text.extend(std::iter::repeat_n('\n', breaks));
                let column = text[text.rfind('\n').map_or(0, |at| at + 1)..].chars().count();
                text += &blank(&String::from_iter(start_of_line(file, offset).chars().skip(column)));
                text += &piece.text;
                written += breaks + piece.text.matches('\n').count();
            }
            text + "\n"
        };
        self.files.iter().map(|(path, (file, pieces))| (path.clone(), text_of(file, pieces))).collect()
    }

    /// A hash of all that decides what rustc makes of the copies. It stays the same if only imports, `mod` items and
    /// placeholders have moved.
    pub fn digest(&self) -> String {
        let mut key =
            Key::new("copies").with_all(self.whole.iter().map(|path| path.as_os_str().as_encoded_bytes()));
        for (path, (file, pieces)) in &self.files {
            key = key.with("").with(path.as_os_str().as_encoded_bytes());
            let (mut line, mut read) = (0, 0);
            for (&(offset, _), piece) in pieces {
                line += file.text[std::mem::replace(&mut read, offset)..offset].matches('\n').count();
                if piece.is_code {
                    key = key.with(line.to_le_bytes()).with(blank(start_of_line(file, offset)));
                }
                key = key.with(&piece.text);
            }
        }
        key.hex()
    }

    /// A hash of the pieces alone, whatever their order and their visibility, and whatever the root is called.
    pub fn meaning(&self) -> String {
        let mut all = BTreeSet::new();
        for (path, (_, pieces)) in &self.files {
            let path = Some(path).filter(|path| **path != self.tree.modules[ROOT].file.path);
            all.extend(pieces.values().map(|piece| format!("{path:?} {}", piece.text.replace("pub ", ""))));
        }
        Key::new("meaning").with_all(all).hex()
    }

    fn put(&mut self, module: ModuleId, (token, order): (usize, usize), text: String, is_code: bool) {
        let file = &*self.tree.modules[module].file;
        let pieces = &mut self.files.entry(file.path.clone()).or_insert((file, BTreeMap::new())).1;
        pieces.insert((file.offset(token), order), Piece { text, is_code });
    }

    fn copy(&mut self, module: ModuleId, span: Span, is_code: bool) {
        let text = self.tree.modules[module].file.text_of(span.clone()).into();
        self.put(module, (span.start, 1), text, is_code);
    }

    /// A string that names a file may be the argument of `include_str!` or its kin, also through another macro.
    fn attach_files(&mut self, file: &File, span: Span) {
        let paths = span.filter_map(|at| file.string(at)).map(|path| file.path.with_file_name("").join(path));
        self.whole.extend(paths.filter(|path| path.is_file()).map(|path| names::tidy(&path)));
    }

    fn module(&mut self, id: ModuleId) {
        let (tree, reach) = (self.tree, self.reach);
        let module = &tree.modules[id];
        let file = &*module.file;
        if reach.whole == Some(id) {
            for inner in (0..tree.modules.len()).filter(|&inner| tree.is_within(inner, id)) {
                let inner_file = &tree.modules[inner].file;
                self.whole.extend((!tree.is_inline(inner)).then(|| inner_file.path.clone()));
                self.attach_files(inner_file, tree.modules[inner].span.clone());
            }
            if tree.is_inline(id) {
                self.copy(id, module.span.clone(), true);
            }
            return;
        }
        self.files.entry(file.path.clone()).or_insert((file, BTreeMap::new()));
        for attribute in syntax::attributes(file, module.span.start, "!").0 {
            if ["cfg", "macro_use", "recursion_limit"].contains(&file.at(attribute.start)) {
                self.copy(id, attribute.start - 3..attribute.end + 1, false);
            }
        }
        for items in module.items.chunk_by(|&a, &b| tree.items[a].span == tree.items[b].span) {
            match tree.items[items[0]].kind {
                Kind::Import(_) => self.imports(items),
                _ => self.item(items[0]),
            }
        }
        // A trait of that name is most likely the same methods from another crate, and two would be ambiguous.
        if reach.modules_with_code.contains(&id) && tree.named(id, "Float").is_empty() {
            self.put(id, (module.span.end, 0), FLOAT.into(), false);
        }
    }

    /// `items` are the names of one `use`.
    fn imports(&mut self, items: &[ItemId]) {
        let (item, file) = (&self.tree.items[items[0]], self.tree.file_of(items[0]));
        let spell = |id: &ItemId| match &self.tree.items[*id].kind {
            Kind::Import(import) if self.reach.fates.contains_key(id) => Some(spelling(import)),
            _ => None,
        };
        let kept = Vec::from_iter(items.iter().filter_map(spell));
        let start = file.text_of(item.span.start..item.keyword + 1);
        match file.at(item.keyword) {
            _ if kept.is_empty() => {}
            "use" => self.put(
                item.module,
                (item.span.start, 1),
                format!("{start} {{{}}};", kept.join(", ")),
                false,
            ),
            // The root gets these two in any case.
            _ if item.module == ROOT && ["std", "warpsmith"].contains(&&*item.name) => {}
            _ => self.copy(item.module, item.span.clone(), false),
        }
    }

    fn item(&mut self, id: ItemId) {
        let (tree, reach) = (self.tree, self.reach);
        let (item, file, head) = (&tree.items[id], tree.file_of(id), reach.resolver.head(id));
        let (module, start) = (item.module, (item.span.start, 1));
        match (reach.fates.get(&id), &item.kind, item.body) {
            (None, ..) => {}
            (Some(Fate::Placeholder(cause)), ..) => {
                self.put(module, start, self.placeholder(id, cause), false)
            }
            (Some(Fate::WithoutBody(cause)), ..) => {
                let symbol = format!("{}{}", warpsmith_compiler::HOST_CODE, in_words(&item.name, cause));
                let body = format!(
                    "{{ unsafe extern \"C\" {{ #[link_name = {symbol:?}] safe fn __host_code() -> !; }} __host_code() }}"
                );
                self.attach_files(file, head.clone());
                self.put(module, start, format!("{} {body}", file.text_of(head)), true);
            }
            (_, Kind::Module(modules), body) => {
                self.copy(module, item.span.start..body.map_or(item.span.end, |body| body + 1), false);
                let attributes = syntax::attributes(file, item.span.start, "#").0.into_iter();
                let docs = attributes.filter(|span| file.at(span.start) == "doc");
                docs.for_each(|span| self.attach_files(file, span));
                modules.iter().for_each(|&inner| self.module(inner));
                body.into_iter()
                    .for_each(|body| self.copy(module, file.inside(body).end..item.span.end, false));
            }
            (_, Kind::Trait | Kind::Impl, Some(body)) => {
                self.attach_files(file, head);
                self.copy(module, item.span.start..body + 1, false);
                item.members.iter().for_each(|&member| self.item(member));
                self.copy(module, file.inside(body).end..item.span.end, false);
            }
            (_, kind, _) => {
                self.attach_files(file, item.span.clone());
                let mut text = file.text_of(item.span.clone()).to_owned();
                let gaps = if matches!(kind, Kind::Type) { self.host_attributes(id) } else { Vec::new() };
                for gap in gaps.into_iter().rev() {
                    let (at, old) =
                        (file.offset(gap.start) - file.offset(item.span.start), file.text_of(gap));
                    text.replace_range(at..at + old.len(), &blank(old));
                }
                self.put(module, start, text, true);
            }
        }
    }

    /// The derives of a type that only the host has, such as `Serialize`, and then their attributes too.
    fn host_attributes(&self, id: ItemId) -> Vec<Span> {
        let (item, file) = (&self.tree.items[id], self.tree.file_of(id));
        let starts = item.span.clone().filter(|&at| file.at(at) == "#" && file.at(at + 1) == "[");
        let (mut gaps, mut helpers) = (Vec::new(), Vec::new());
        for start in starts {
            for attribute in syntax::unwrapped(file, file.inside(start + 1)) {
                if file.at(attribute.start) == "derive" {
                    let derives = file.list(file.inside(attribute.start + 1)).into_iter();
                    let is_host = |span: &Span| {
                        self.reach.resolver.is_host_derive(id, syntax::path_at(file, span.start).0)
                    };
                    gaps.extend(
                        derives
                            .filter(is_host)
                            .map(|span| span.start..span.end + usize::from(file.at(span.end) == ",")),
                    );
                } else if is_helper_attribute(file.at(attribute.start)) {
                    let is_whole = attribute.start == start + 2;
                    let with_comma =
                        attribute.start..attribute.end + usize::from(file.at(attribute.end) == ",");
                    helpers.push(if is_whole { start..attribute.end + 1 } else { with_comma });
                }
            }
        }
        if !gaps.is_empty() {
            gaps.extend(helpers);
        }
        gaps.sort_by_key(|gap| gap.start);
        gaps
    }

    /// A function with the same name, receiver and number of parameters, which nothing can call.
    fn placeholder(&self, id: ItemId, cause: &str) -> String {
        let (item, file) = (&self.tree.items[id], self.tree.file_of(id));
        let attributes = syntax::attributes(file, item.span.start, "#").0.into_iter();
        let cfgs = attributes.filter(|span| file.at(span.start) == "cfg");
        let cfgs = String::from_iter(cfgs.map(|span| format!("#[{}] ", file.text_of(span))));
        let list = file.outside_angles(item.keyword..item.span.end).find(|&at| file.at(at) == "(");
        let tokens = Vec::from_iter(
            file.outside_angles(list.map_or(0..0, |at| file.inside(at))).map(|at| file.at(at)),
        );
        let parameter = |tokens: &[&str]| match tokens {
            ["&", .., "mut", "self"] => "&mut self",
            ["&", .., "self"] => "&self",
            ["self", ..] | ["mut", "self", ..] => "self",
            _ => "_: impl Sized",
        };
        let parameters =
            Vec::from_iter(tokens.split(|token| *token == ",").filter(|own| !own.is_empty()).map(parameter));
        // The second bound lets a trait with this method still be used as `dyn Trait`.
        let is_in_trait = item.owner.is_some_and(|owner| matches!(self.tree.items[owner].kind, Kind::Trait));
        format!(
            "{cfgs}{} fn r#{}({}) -> ! where for<'a> &'a (): crate::HostCode, {}{{ loop {{}} }} {CAUSE}{}*/",
            file.text_of(item.visibility.clone()),
            item.name,
            parameters.join(", "),
            if is_in_trait { "Self: Sized " } else { "" },
            in_words(&item.name, cause),
        )
    }
}

fn in_words(function: &str, cause: &str) -> String {
    format!("`{function}` is host code, because {cause}")
}

/// Why a function is host code, if this line of a copy has its placeholder.
pub fn cause_in_placeholder(line: &str) -> Option<&str> {
    Some(line.split_once(CAUSE)?.1.split_once("*/")?.0)
}

/// An import as it stands in a `use`.
pub fn spelling(import: &Import) -> String {
    let raw = |name: &String| match &**name {
        "_" => name.clone(),
        _ if is_among(name, KEYWORDS) => format!("r#{name}"),
        _ => name.clone(),
    };
    let path = Vec::from_iter(import.path.iter().map(raw)).join("::");
    match import.path.last() {
        _ if import.is_glob() => path + "::*",
        Some(last) if *last == import.name => path,
        _ => format!("{path} as {}", raw(&import.name)),
    }
}

fn start_of_line(file: &File, offset: usize) -> &str {
    &file.text[file.text[..offset].rfind('\n').map_or(0, |at| at + 1)..offset]
}

/// Spaces that take as many lines and columns as `text`.
fn blank(text: &str) -> String {
    text.chars().map(|letter| if letter.is_whitespace() { letter } else { ' ' }).collect()
}
