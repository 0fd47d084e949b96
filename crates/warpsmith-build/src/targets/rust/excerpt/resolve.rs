//! Follows a path through a crate's modules and imports, to what it may name.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::mentions::{Mention, Mentions, Role};
use super::sides::Crates;
use super::syntax::is_capitalised;
use super::tokens::Span;
use super::tree::{Crate, ItemId, Kind, ModuleId, ROOT};

#[derive(Clone, PartialEq)]
pub enum Target {
    Module(ModuleId),
    Item(ItemId),
    /// A path in another crate, or in a prelude.
    Outside(Vec<String>),
    /// What one of Warpsmith's macros defines in the host's compile alone.
    OnlyOnTheHost,
}

#[derive(Clone, Default)]
pub struct Resolution {
    /// Several, if they differ in their `cfg`s or their namespaces.
    pub targets: Vec<Target>,
    /// The imports and the `mod` items on the way.
    pub via: Vec<ItemId>,
    /// The paths that the name would have if it came through a glob of another crate.
    pub guesses: Vec<Vec<String>>,
    /// The calls of macros that may define the name.
    pub calls: Vec<ItemId>,
}

/// A function's body can be left out of the GPU build while its head stays. Any other item is all head.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Head,
    Body,
}

/// A crate, with all that has been worked out about it so far.
pub struct Resolver {
    pub tree: Arc<Crate>,
    pub crates: Crates,
    /// The parts in which rustc has found an error, each with that as its cause.
    pub refused: HashMap<(ItemId, Part), String>,
    mentions: RefCell<HashMap<(ItemId, Part), Arc<Mentions>>>,
    /// `None` while an import is being resolved, which ends cycles.
    imports: RefCell<HashMap<ItemId, Option<Arc<Resolution>>>>,
    paths: RefCell<HashMap<(ModuleId, Mention), Arc<Resolution>>>,
    /// Why each item is host code, as far as that has been asked.
    pub causes: RefCell<HashMap<ItemId, Option<String>>>,
}

impl Resolver {
    pub fn new(tree: Arc<Crate>, crates: Crates) -> Self {
        let (refused, mentions, imports, paths, causes) = Default::default();
        Self { tree, crates, refused, mentions, imports, paths, causes }
    }

    /// Where an item's head ends. The members of a trait or an `impl` are items of their own.
    pub fn head(&self, id: ItemId) -> Span {
        let (item, file) = (&self.tree.items[id], self.tree.file_of(id));
        let end = item.body.filter(|&body| match item.kind {
            Kind::Trait | Kind::Impl | Kind::Module(_) => true,
            // The compiler needs the body of a `const fn`, and that of a function which returns `impl Trait`.
            Kind::Function => {
                let mut result = file.siblings(item.keyword..body).skip_while(|&at| file.at(at) != "->");
                let result = result.next().unwrap_or(body)..body;
                !result.into_iter().any(|at| file.at(at) == "impl")
                    && !(item.visibility.end..item.keyword).any(|at| file.at(at) == "const")
            }
            _ => false,
        });
        item.span.start..end.unwrap_or(item.span.end)
    }

    /// What a part of an item mentions, with all that the crate's own macros would add there.
    pub fn mentions(&self, id: ItemId, part: Part) -> Arc<Mentions> {
        if let Some(known) = self.mentions.borrow().get(&(id, part)) {
            return known.clone();
        }
        let (item, file, head) = (&self.tree.items[id], self.tree.file_of(id), self.head(id));
        let mut signatures = Vec::from_iter(item.owner.map(|owner| self.head(owner)));
        let span = match (part, &item.kind) {
            (Part::Body, Kind::Function) => {
                signatures.push(head.clone());
                head.end..item.span.end
            }
            (Part::Body, _) | (_, Kind::Module(_) | Kind::Import(_) | Kind::Macro) => 0..0,
            (Part::Head, _) => head,
        };
        let mut found = Mentions::of(file, span, &signatures);
        let mut expanded = HashSet::new();
        while let Some(definition) = self.macros_in(&found, item.module).find(|own| !expanded.contains(own)) {
            expanded.insert(definition);
            let (file, own) = (self.tree.file_of(definition), &self.tree.items[definition]);
            let inner = Mentions::of(file, own.keyword + 3..own.span.end, &signatures);
            found.paths.extend(inner.paths);
            found.members.extend(inner.members);
            found.has_kernel |= inner.has_kernel;
        }
        self.mentions.borrow_mut().entry((id, part)).or_insert(Arc::new(found)).clone()
    }

    fn macros_in(&self, found: &Mentions, module: ModuleId) -> impl Iterator<Item = ItemId> + use<> {
        let calls = found.paths.iter().filter(|mention| mention.role == Role::Macro);
        let definitions = calls.flat_map(|call| self.items_of(&self.resolve(module, call)));
        let is_macro = |id: &ItemId| matches!(self.tree.items[*id].kind, Kind::Macro);
        Vec::from_iter(definitions.filter(is_macro)).into_iter()
    }

    pub fn items_of(&self, found: &Resolution) -> Vec<ItemId> {
        let item = |target: &Target| if let Target::Item(id) = target { Some(*id) } else { None };
        found.targets.iter().filter_map(item).collect()
    }

    pub fn resolve(&self, module: ModuleId, mention: &Mention) -> Arc<Resolution> {
        let key = (module, mention.clone());
        if let Some(known) = self.paths.borrow().get(&key) {
            return known.clone();
        }
        let found = Arc::new(self.follow(module, &mention.path, mention.role));
        self.paths.borrow_mut().insert(key, found.clone());
        found
    }

    /// What an import names. It is `None` within a cycle, and for any other item.
    pub fn imported(&self, id: ItemId) -> Option<Arc<Resolution>> {
        let Kind::Import(import) = &self.tree.items[id].kind else { return None };
        if let Some(known) = self.imports.borrow().get(&id) {
            return known.clone();
        }
        self.imports.borrow_mut().insert(id, None);
        let found = Some(Arc::new(self.follow(self.tree.items[id].module, &import.path, Role::Import)));
        self.imports.borrow_mut().insert(id, found.clone());
        found
    }

    fn follow(&self, module: ModuleId, path: &[String], role: Role) -> Resolution {
        let mut found = Resolution { targets: vec![Target::Module(module)], ..Resolution::default() };
        for (place, name) in path.iter().enumerate() {
            let wanted = if place + 1 == path.len() { Some(role) } else { None };
            found.guesses.iter_mut().for_each(|guess| guess.push(name.clone()));
            for target in std::mem::take(&mut found.targets) {
                match (target, &**name) {
                    (Target::Module(_), "") => found.targets.push(Target::Outside(Vec::new())),
                    (Target::Module(_), "crate") => found.targets.push(Target::Module(ROOT)),
                    (Target::Module(own), "self") => found.targets.push(Target::Module(own)),
                    (Target::Module(own), "super") => {
                        found.targets.extend(self.tree.parent(own).map(Target::Module))
                    }
                    (Target::Module(own), _) => {
                        let is_a_crate = place == 0 && self.crates.has(name);
                        let search = Search { name, wanted, through_globs: !is_a_crate, from: own };
                        let is_found = self.search(own, &search, &mut HashSet::new(), &mut found)
                            || matches!(wanted, Some(Role::Macro | Role::Import))
                                && self.find_macro(name, &mut found);
                        if !is_found && place == 0 {
                            found.targets.push(Target::Outside(vec![name.clone()]));
                        }
                    }
                    (Target::Outside(start), _) => {
                        found.targets.push(Target::Outside([start, vec![name.clone()]].concat()));
                    }
                    // The rest of the path names a member or a variant.
                    (item, _) => found.targets.push(item),
                }
            }
        }
        found
    }

    /// A `macro_rules!` is in scope by the order of the source, so any of that name may be the one.
    fn find_macro(&self, name: &str, found: &mut Resolution) -> bool {
        let definitions = self.tree.macros.get(name);
        found.targets.extend(definitions.into_iter().flatten().map(|&id| Target::Item(id)));
        definitions.is_some()
    }

    /// Adds what `module` has under a name, and says whether there was anything.
    fn search(
        &self,
        module: ModuleId,
        search: &Search,
        seen: &mut HashSet<ModuleId>,
        found: &mut Resolution,
    ) -> bool {
        if !seen.insert(module) {
            return false;
        }
        let (mut is_found, mut is_settled) = (false, false);
        for &id in self.tree.named(module, search.name).iter().filter(|&&id| self.is_visible(id, search.from))
        {
            let item = &self.tree.items[id];
            match (&item.kind, search.wanted) {
                (Kind::Import(_), _) => {
                    let Some(inner) = self.imported(id) else { continue };
                    found.via.push(id);
                    found.targets.extend(inner.targets.iter().cloned());
                    found.guesses.extend(inner.guesses.iter().cloned());
                    found.calls.extend(&inner.calls);
                }
                (Kind::Module(modules), None | Some(Role::Import)) => {
                    found.via.push(id);
                    found.targets.extend(modules.iter().map(|&own| Target::Module(own)));
                }
                (Kind::Macro, Some(Role::Macro | Role::Import)) => found.targets.push(Target::Item(id)),
                (Kind::Module(_) | Kind::Macro, _) | (_, Some(Role::Macro)) => continue,
                // `#[kernel]` defines a type too, but only on the host.
                (Kind::Function | Kind::Value, None) if !self.is_kernel(id) => continue,
                _ => found.targets.push(Target::Item(id)),
            }
            is_found = true;
            is_settled |= !item.is_conditional && !matches!(item.kind, Kind::Opaque);
        }
        if !is_found && self.is_made_for_the_host(module, search.name) {
            found.targets.push(Target::OnlyOnTheHost);
            return true;
        }
        // A definition hides the globs. A `use` takes every namespace though, so for it a glob may add another meaning.
        if is_settled && search.wanted != Some(Role::Import) || !search.through_globs {
            return is_found;
        }
        let is_own = is_found;
        if !is_own && search.wanted != Some(Role::Macro) {
            found.calls.extend(self.calls_that_may_define(module, search.name));
        }
        for &glob in self.tree.named(module, "*").iter().filter(|&&id| self.is_visible(id, search.from)) {
            for target in self.imported(glob).iter().flat_map(|inner| &inner.targets) {
                let leads = (found.guesses.len(), found.calls.len());
                let is_there = match target {
                    Target::Module(inner) => {
                        self.search(*inner, &Search { from: module, ..*search }, seen, found)
                    }
                    // A glob of an enum brings in its variants.
                    Target::Item(id) if self.has_word(*id, search.name) && is_capitalised(search.name) => {
                        found.targets.push(target.clone());
                        true
                    }
                    Target::Outside(start) if !is_own => {
                        found.guesses.push([&start[..], &[search.name.into()]].concat());
                        false
                    }
                    _ => false,
                };
                is_found |= is_there;
                if is_there || leads != (found.guesses.len(), found.calls.len()) {
                    found.via.push(glob);
                }
            }
        }
        is_found
    }

    /// `include_kernels!` defines `MODULES`, and `#[derive(Parameter)]` on `Fields` defines `FieldsArgs`.
    fn is_made_for_the_host(&self, module: ModuleId, name: &str) -> bool {
        let (maker, word) = match name.strip_suffix("Args") {
            Some(stem) => (stem, "Parameter"),
            None if name == "MODULES" => ("!", "include_kernels"),
            None => return false,
        };
        self.tree.named(module, maker).iter().any(|&id| self.has_word(id, word))
    }

    fn is_kernel(&self, id: ItemId) -> bool {
        let (item, file) = (&self.tree.items[id], self.tree.file_of(id));
        Mentions::of(file, item.span.start..item.visibility.start, &[]).has_kernel
    }

    /// A glob brings in private items only from a module that contains its own.
    pub fn is_visible(&self, id: ItemId, from: ModuleId) -> bool {
        let item = &self.tree.items[id];
        !item.visibility.is_empty()
            || matches!(item.kind, Kind::Opaque)
            || self.tree.is_within(from, item.module)
    }

    fn has_word(&self, id: ItemId, name: &str) -> bool {
        self.tree.items[id].span.clone().any(|at| self.tree.file_of(id).word(at) == Some(name))
    }

    /// Those that have the name in their arguments or in their macro, and each `include!`.
    fn calls_that_may_define(&self, module: ModuleId, name: &str) -> BTreeSet<ItemId> {
        let may_define = |id: &ItemId| {
            let (item, file) = (&self.tree.items[*id], self.tree.file_of(*id));
            let definitions = || self.tree.macros.get(file.at(item.keyword)).into_iter().flatten();
            file.at(item.keyword) == "include"
                || definitions().chain([id]).any(|&own| self.has_word(own, name))
        };
        self.tree.named(module, "!").iter().copied().filter(may_define).collect()
    }
}

#[derive(Clone, Copy)]
struct Search<'a> {
    name: &'a str,
    /// `None` for a name that more of the path follows.
    wanted: Option<Role>,
    through_globs: bool,
    /// The module that must be able to see it.
    from: ModuleId,
}
