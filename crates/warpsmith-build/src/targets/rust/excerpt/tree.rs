//! Reads a crate's modules, and splits them into items.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use warpsmith_image::limits::{self, MOST_DEPTH};

use super::syntax::{self, Import};
use super::tokens::{File, Span};
use crate::{cargo, names};

/// The places in [`Crate::modules`] and [`Crate::items`].
pub type ModuleId = usize;
pub type ItemId = usize;

pub const ROOT: ModuleId = 0;

/// A crate, less the items whose `cfg` never holds on the GPU.
#[derive(Default)]
pub struct Crate {
    pub modules: Vec<Module>,
    pub items: Vec<Item>,
    /// Each `macro_rules!`, by its name.
    pub macros: HashMap<String, Vec<ItemId>>,
}

pub struct Module {
    pub file: Arc<File>,
    /// Its tokens in that file.
    pub span: Span,
    /// Where the files of its submodules are.
    pub folder: PathBuf,
    /// The `mod` item in its parent.
    pub declaration: Option<ItemId>,
    pub items: Vec<ItemId>,
    /// The items that define each name. The globs are under `*`, and the calls of macros under `!`.
    pub names: HashMap<String, Vec<ItemId>>,
}

#[derive(Clone)]
pub struct Item {
    pub kind: Kind,
    pub name: String,
    pub module: ModuleId,
    pub span: Span,
    /// The token that tells its kind, such as `fn`.
    pub keyword: usize,
    /// Its visibility, such as `pub(crate)`.
    pub visibility: Span,
    /// The brace that opens its body.
    pub body: Option<usize>,
    /// Whether it has a `cfg` that depends on the build's settings.
    pub is_conditional: bool,
    /// The trait or the `impl` that it is a member of.
    pub owner: Option<ItemId>,
    pub members: Vec<ItemId>,
}

#[derive(Clone)]
pub enum Kind {
    /// With `cfg_attr(.., path = ..)`, one declaration has several files.
    Module(Vec<ModuleId>),
    /// One name of a `use`, or an `extern crate`.
    Import(Import),
    /// A struct, an enum or a union.
    Type,
    Alias,
    Trait,
    Impl,
    Function,
    /// A constant or a static.
    Value,
    Macro,
    /// What may define any items: the call of a macro, an `extern` block or a `const _`.
    Opaque,
}

impl Crate {
    /// A file that cannot be read counts as empty, and is left for rustc to report. Cargo is told to watch the others.
    pub fn read(root: &Path) -> Self {
        let mut tree = Self::default();
        tree.add_file(root, root.with_file_name(""), None);
        tree
    }

    pub fn file_of(&self, item: ItemId) -> &File {
        &self.modules[self.items[item].module].file
    }

    pub fn parent(&self, module: ModuleId) -> Option<ModuleId> {
        self.modules[module].declaration.map(|item| self.items[item].module)
    }

    /// The module itself, and then each module that contains it.
    pub fn ancestors(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&module| self.parent(module))
    }

    pub fn is_within(&self, module: ModuleId, outer: ModuleId) -> bool {
        self.ancestors(module).any(|own| own == outer)
    }

    pub fn is_inline(&self, module: ModuleId) -> bool {
        self.modules[module].declaration.is_some_and(|item| self.items[item].body.is_some())
    }

    /// Its path below the crate root.
    pub fn path_of(&self, module: ModuleId) -> Vec<String> {
        let declarations = self.ancestors(module).filter_map(|own| self.modules[own].declaration);
        Vec::from_iter(declarations.map(|item| self.items[item].name.clone())).into_iter().rev().collect()
    }

    /// The items of a module that define `name`.
    pub fn named(&self, module: ModuleId, name: &str) -> &[ItemId] {
        self.modules[module].names.get(name).map_or(&[], Vec::as_slice)
    }

    fn add_file(&mut self, path: &Path, folder: PathBuf, declaration: Option<ItemId>) -> Option<ModuleId> {
        let (path, text) = (names::tidy(path), limits::read_text(path).ok());
        if text.is_some() {
            cargo::watch_source(&path);
        } else if declaration.is_some() {
            return None;
        }
        let file = Arc::new(File::new(path, &text.unwrap_or_default()));
        Some(self.add_module(&file, file.all(), folder, declaration))
    }

    fn add_module(
        &mut self,
        file: &Arc<File>,
        span: Span,
        folder: PathBuf,
        declaration: Option<ItemId>,
    ) -> ModuleId {
        let (module, names) = (self.modules.len(), HashMap::new());
        let (file, items) = (file.clone(), split(file, span.clone(), module));
        self.modules.push(Module { file: file.clone(), span, folder, declaration, items: Vec::new(), names });
        for item in items {
            let (id, names) = (self.items.len(), defined_names(&file, &item));
            self.items.push(item.clone());
            self.modules[module].items.push(id);
            names.into_iter().for_each(|name| self.modules[module].names.entry(name).or_default().push(id));
            match (item.kind, item.body) {
                (Kind::Macro, _) => self.macros.entry(item.name).or_default().push(id),
                (Kind::Module(_), _) if self.ancestors(module).count() < MOST_DEPTH => {
                    self.items[id].kind = Kind::Module(self.add_submodules(id));
                }
                (Kind::Impl | Kind::Trait, Some(body)) => {
                    for member in split(&file, file.inside(body), module) {
                        let number = self.items.len();
                        self.items[id].members.push(number);
                        self.items.push(Item { owner: Some(id), ..member });
                    }
                }
                _ => {}
            }
        }
        module
    }

    /// Follows rustc's rules for where the file of a `mod` is.
    fn add_submodules(&mut self, id: ItemId) -> Vec<ModuleId> {
        let item = self.items[id].clone();
        let (file, folder) =
            (self.modules[item.module].file.clone(), self.modules[item.module].folder.clone());
        let base = if self.is_inline(item.module) { folder.clone() } else { file.path.with_file_name("") };
        let attributes = syntax::attributes(&file, item.span.start, "#").0;
        let has_plain_path = attributes.iter().any(|span| file.at(span.start) == "path");
        let attributes = attributes.into_iter().flat_map(|span| syntax::unwrapped(&file, span));
        let paths = attributes.filter(|span| file.at(span.start) == "path");
        let paths = paths.filter_map(|span| file.string(span.start + 2));
        let paths = Vec::from_iter(paths.map(|path| base.join(path.replace(r"\\", r"\"))));
        let own_folder = folder.join(&item.name);
        if let Some(body) = item.body {
            let folder = paths.into_iter().next().unwrap_or(own_folder);
            return vec![self.add_module(&file, file.inside(body), folder, Some(id))];
        }
        let usual = [own_folder.with_added_extension("rs"), own_folder.join("mod.rs")];
        let usual = usual.into_iter().filter(|_| !has_plain_path).map(|path| (own_folder.clone(), path));
        let mut modules = Vec::new();
        for (folder, path) in paths.into_iter().map(|path| (path.with_file_name(""), path)).chain(usual) {
            let real = path.canonicalize().ok();
            let is_outer = |outer: ModuleId| self.modules[outer].file.path.canonicalize().ok() == real;
            if real.is_some() && !self.ancestors(item.module).any(is_outer) {
                modules.extend(self.add_file(&path, folder, Some(id)));
            }
        }
        modules
    }
}

/// The items in `span`, which is a module or the body of a trait or an `impl`.
fn split(file: &File, span: Span, module: ModuleId) -> Vec<Item> {
    let (inner_attributes, mut start) = syntax::attributes(file, span.start, "!");
    let mut items = Vec::new();
    while start < span.end && syntax::is_enabled(file, &inner_attributes) != Some(false) {
        let (attributes, at) = syntax::attributes(file, start, "#");
        let (item, is_enabled) =
            (item_at(file, start..span.end, at, module), syntax::is_enabled(file, &attributes));
        start = item.span.end;
        let item = Item { is_conditional: is_enabled.is_none(), ..item };
        match file.at(item.keyword) {
            _ if is_enabled == Some(false) => {}
            ";" => {}
            keyword @ ("use" | "crate") => {
                for mut import in syntax::imports(file, item.keyword + 1..item.span.end - 1) {
                    if keyword == "crate" && import.path[0] != "self" {
                        import.path.insert(0, String::new());
                    }
                    items.push(Item {
                        name: import.name.clone(),
                        kind: Kind::Import(import),
                        ..item.clone()
                    });
                }
            }
            _ => items.push(item),
        }
    }
    items
}

/// The first item of `span`. Its attributes end at `at`.
fn item_at(file: &File, span: Span, at: usize, module: ModuleId) -> Item {
    let mut keyword = match (file.at(at), file.at(at + 1)) {
        ("pub", "(") => file.after(at + 1),
        (first, _) => at + usize::from(first == "pub"),
    };
    let visibility = at..keyword;
    let is_qualifier = |at: usize| match file.at(at) {
        "unsafe" | "async" | "extern" => true,
        "default" | "safe" | "auto" => file.word(at + 1).is_some(),
        "const" => ["fn", "unsafe", "async", "extern"].contains(&file.at(at + 1)),
        _ => file.string(at).is_some(),
    };
    while is_qualifier(keyword) {
        keyword += 1;
    }
    let mut name = keyword + 1 + usize::from(file.at(keyword + 1) == "mut");
    let kind = match (file.at(keyword), file.at(keyword + 1)) {
        ("macro_rules", "!") => {
            name += 1;
            Kind::Macro
        }
        (_, "!") | ("const", "_") => Kind::Opaque,
        ("mod", _) => Kind::Module(Vec::new()),
        ("struct" | "enum" | "union", _) => Kind::Type,
        ("type", _) => Kind::Alias,
        ("trait", _) => Kind::Trait,
        ("impl", _) => Kind::Impl,
        ("fn", _) => Kind::Function,
        ("const" | "static", _) => Kind::Value,
        _ => Kind::Opaque,
    };
    let last = match file.at(keyword) {
        "use" | "const" | "static" | "type" => {
            file.siblings(keyword..span.end).find(|&at| file.at(at) == ";")
        }
        _ => file.outside_angles(keyword..span.end).find(|&at| matches!(file.at(at), ";" | "{")),
    };
    let has_name = !matches!(kind, Kind::Impl | Kind::Opaque);
    Item {
        kind,
        name: file.word(name).filter(|_| has_name).unwrap_or_default().into(),
        module,
        span: span.start..last.map_or(span.end, |last| file.after(last)),
        keyword,
        visibility,
        body: last.filter(|&last| file.at(last) == "{"),
        is_conditional: false,
        owner: None,
        members: Vec::new(),
    }
}

/// The call of a macro counts as defining the items that its arguments spell out, like `X` in `m! { struct X; }`.
fn defined_names(file: &File, item: &Item) -> Vec<String> {
    match item.kind {
        Kind::Impl => Vec::new(),
        Kind::Opaque if file.at(item.keyword) == "const" => Vec::new(),
        Kind::Opaque => {
            let is_defined = |&at: &usize| match file.before(at) {
                "const" => file.at(at + 1) == ":",
                before => {
                    ["struct", "enum", "union", "type", "trait", "fn", "static", "mod"].contains(&before)
                }
            };
            let names = item.span.clone().filter(is_defined).filter_map(|at| file.word(at));
            names.chain(["!"]).map(String::from).collect()
        }
        _ => vec![item.name.clone()],
    }
}
