//! Decides which items of a crate the GPU build gets.
//!
//! An item is kept if kept code mentions it. An `impl` is never mentioned, so it is kept once its types are. Tokens do
//! not tell what type a method is called on, so a method is kept if kept code calls any method of that name.
//!
//! Leaving out a function could make a call reach another one of the same name, such as a trait's default. So a function
//! that is host code leaves something in its place, and the build fails if a kernel does call it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::mentions::{Mention, Mentions, Role};
use super::resolve::{Part, Resolution, Resolver, Target};
use super::syntax::is_capitalised;
use super::tree::{Crate, ItemId, Kind, ModuleId};

/// What the GPU build gets of an item.
#[derive(Clone, PartialEq)]
pub enum Fate {
    Kept,
    /// A function whose body is host code, for this cause. Warpsmith's compiler refuses a call of it.
    WithoutBody(String),
    /// A function whose head is host code. rustc refuses a call of it.
    Placeholder(String),
}

pub struct Reach<'a> {
    pub resolver: &'a Resolver,
    tree: &'a Crate,
    /// The module of kernels, which is kept whole. A library has none.
    pub whole: Option<ModuleId>,
    pub fates: BTreeMap<ItemId, Fate>,
    /// The other crates that kept code names.
    pub crates: BTreeSet<String>,
    /// The modules that keep more than imports.
    pub modules_with_code: BTreeSet<ModuleId>,
    members: HashSet<String>,
    /// The types and the trait of each `impl`, which every round asks for.
    subjects: HashMap<ItemId, BTreeSet<ItemId>>,
    /// Each item to keep, and whether that is so even if it is host code.
    pending: Vec<(ItemId, bool)>,
}

impl<'a> Reach<'a> {
    /// What the module of kernels names, directly or not. Without one, it is what the users of a library could name.
    /// [`complete`](Self::complete) adds the rest.
    pub fn new(resolver: &'a Resolver, whole: Option<ModuleId>) -> Self {
        let (tree, (fates, crates, modules_with_code, members, subjects, pending)) =
            (&*resolver.tree, Default::default());
        let mut reach =
            Self { resolver, tree, whole, fates, crates, modules_with_code, members, subjects, pending };
        let is_root = |&id: &ItemId| match (whole, &tree.items[id]) {
            (Some(whole), _) => reach.is_in_whole(id) || tree.modules[whole].declaration == Some(id),
            (None, item) => {
                item.owner.is_none()
                    && (reach.is_public(id) || matches!(item.kind, Kind::Macro | Kind::Opaque))
            }
        };
        reach.pending = (0..tree.items.len()).filter(is_root).map(|id| (id, false)).collect();
        reach.drain();
        reach
    }

    /// Adds what code uses without naming it: `impl`s, methods, and the traits that are in scope.
    pub fn complete(&mut self) {
        let is_open = |id: &ItemId| matches!(self.tree.items[*id].kind, Kind::Impl) && !self.is_in_whole(*id);
        self.subjects =
            (0..self.tree.items.len()).filter(is_open).map(|id| (id, self.subjects_of(id))).collect();
        loop {
            let before = self.fates.len();
            let implied =
                (0..self.tree.items.len()).filter(|id| !self.fates.contains_key(id) && self.is_implied(*id));
            let traits = self.modules_with_code.iter().flat_map(|&module| self.traits_in_scope(module));
            self.pending = implied.chain(traits).map(|id| (id, false)).collect();
            self.drain();
            if self.fates.len() == before {
                return;
            }
        }
    }

    pub fn is_in_whole(&self, id: ItemId) -> bool {
        self.whole.is_some_and(|whole| self.tree.is_within(self.tree.items[id].module, whole))
    }

    /// Whether anything is kept besides the module of kernels and the `mod` items that lead to it.
    pub fn goes_outside(&self) -> bool {
        let ancestors = self.whole.into_iter().flat_map(|whole| self.tree.ancestors(whole));
        let path = Vec::from_iter(ancestors.filter_map(|module| self.tree.modules[module].declaration));
        self.fates.keys().any(|id| !self.is_in_whole(*id) && !path.contains(id))
    }

    fn is_public(&self, id: ItemId) -> bool {
        self.tree.items[id].visibility.len() == 1
    }

    fn drain(&mut self) {
        while let Some((id, is_forced)) = self.pending.pop() {
            if !self.fates.contains_key(&id) {
                self.keep(id, is_forced || self.is_in_whole(id));
            }
        }
    }

    /// Host code that the module of kernels names is kept, so that rustc shows the line which the GPU cannot have.
    fn keep(&mut self, id: ItemId, is_forced: bool) {
        let (resolver, item) = (self.resolver, &self.tree.items[id]);
        let fate = match item.kind {
            _ if self.is_in_whole(id) => Fate::Kept,
            Kind::Function => (resolver.cause(id, Part::Head).map(Fate::Placeholder))
                .or_else(|| resolver.cause(id, Part::Body).map(Fate::WithoutBody))
                .unwrap_or(Fate::Kept),
            _ if is_forced || resolver.cause(id, Part::Head).is_none() => Fate::Kept,
            _ => return,
        };
        let parts: &[Part] = match fate {
            Fate::Kept => &[Part::Head, Part::Body],
            Fate::WithoutBody(_) => &[Part::Head],
            Fate::Placeholder(_) => &[],
        };
        self.fates.insert(id, fate);
        self.pending
            .extend(item.owner.or(self.tree.modules[item.module].declaration).map(|outer| (outer, false)));
        if let Some(found) = resolver.imported(id) {
            return self.keep_all(&found, is_forced, true);
        } else if !matches!(item.kind, Kind::Module(_) | Kind::Macro) && !parts.is_empty() {
            self.modules_with_code.insert(item.module);
        }
        for mentions in parts.iter().map(|&part| resolver.mentions(id, part)) {
            self.members.extend(mentions.members.iter().cloned());
            for mention in &mentions.paths {
                let found = resolver.resolve(item.module, mention);
                let is_an_item = mention.is_certain || mention.path.iter().any(|name| is_capitalised(name));
                self.keep_all(&found, is_forced && mention.is_certain, is_an_item);
            }
        }
        if matches!(item.kind, Kind::Trait)
            || matches!(item.kind, Kind::Impl) && resolver.trait_of(id).is_some()
        {
            let members = item.members.iter().filter(|&&member| !resolver.is_left_out_of_trait(member));
            self.pending.extend(members.map(|&member| (member, false)));
        }
    }

    fn keep_all(&mut self, found: &Resolution, is_forced: bool, with_calls: bool) {
        // A glob is on the way to every name that is not found, so one of a host crate is never forced.
        let via = found.via.iter().map(|&id| (id, is_forced && self.tree.items[id].name != "*"));
        self.pending.extend(via.chain(found.calls.iter().filter(|_| with_calls).map(|&id| (id, false))));
        for target in &found.targets {
            match target {
                Target::Item(id) => self.pending.push((*id, is_forced)),
                Target::Outside(path) => self.crates.extend(path.first().cloned()),
                Target::Module(_) | Target::OnlyOnTheHost => {}
            }
        }
    }

    /// Whether code that is kept may use this item without a path to it.
    fn is_implied(&self, id: ItemId) -> bool {
        let item = &self.tree.items[id];
        let is_kept = |id: &ItemId| self.fates.contains_key(id);
        match (item.owner, &item.kind) {
            (Some(owner), kind) => {
                let is_used = self.members.contains(&item.name)
                    || matches!(kind, Kind::Opaque)
                    || self.whole.is_none() && self.is_public(id);
                is_used
                    && matches!(self.tree.items[owner].kind, Kind::Impl)
                    && self.subjects[&owner].iter().all(is_kept)
                    && self.resolver.trait_of(owner).is_none()
                    && self.resolver.cause(owner, Part::Head).is_none()
            }
            (None, Kind::Impl) => {
                self.subjects[&id].iter().all(is_kept) && self.resolver.trait_of(id).is_some()
            }
            (None, Kind::Opaque) => {
                let mentions = self.resolver.mentions(id, Part::Head);
                self.types_in(item.module, mentions.paths.iter()).iter().any(is_kept)
            }
            _ => false,
        }
    }

    /// The crate's own types in the header of an `impl`, and its trait.
    fn subjects_of(&self, id: ItemId) -> BTreeSet<ItemId> {
        let (item, file) = (&self.tree.items[id], self.tree.file_of(id));
        let head = self.resolver.head(id);
        let header = Vec::from_iter(file.outside_angles(item.keyword + 1..head.end));
        let end = header.iter().copied().find(|&at| file.at(at) == "where").unwrap_or(head.end);
        let mentions = Mentions::of(file, header.first().map_or(end, |start| *start)..end, &[head]);
        self.types_in(item.module, mentions.paths.iter().filter(|mention| mention.is_certain))
    }

    /// The types and the traits of this crate that `mentions` name, also through aliases.
    fn types_in<'m>(
        &self,
        module: ModuleId,
        mentions: impl Iterator<Item = &'m Mention>,
    ) -> BTreeSet<ItemId> {
        let items = |module, mention| self.resolver.items_of(&self.resolver.resolve(module, &mention));
        let mut pending = Vec::from_iter(mentions.flat_map(|mention| items(module, mention.clone())));
        let mut found = BTreeSet::new();
        while let Some(id) = pending.pop() {
            let item = &self.tree.items[id];
            if found.insert(id) && matches!(item.kind, Kind::Alias) {
                let mentions = self.resolver.mentions(id, Part::Head);
                pending.extend(mentions.paths.iter().flat_map(|mention| items(item.module, mention.clone())));
            }
        }
        found.retain(|&id| matches!(self.tree.items[id].kind, Kind::Type | Kind::Trait | Kind::Opaque));
        found
    }

    /// The traits whose methods a module may call, with the imports that bring them into its scope.
    fn traits_in_scope(&self, module: ModuleId) -> Vec<ItemId> {
        let (mut found, mut seen, mut pending) =
            (Vec::new(), HashSet::new(), vec![(module, module, Vec::new())]);
        while let Some((module, from, globs)) = pending.pop() {
            if !seen.insert(module) {
                continue;
            }
            for &id in
                self.tree.modules[module].items.iter().filter(|&&id| self.resolver.is_visible(id, from))
            {
                let (imported, name) = (self.resolver.imported(id), &self.tree.items[id].name);
                let mut may_be_used = self.has_used_method(id);
                for target in imported.iter().flat_map(|found| &found.targets) {
                    match target {
                        Target::Module(inner) if name == "*" => {
                            pending.push((*inner, module, [&globs[..], &[id]].concat()));
                        }
                        Target::Module(_) | Target::OnlyOnTheHost => {}
                        Target::Item(inner) => may_be_used |= self.has_used_method(*inner),
                        Target::Outside(_) => {
                            may_be_used |= self.fates.contains_key(&id) || self.may_be_trait(id)
                        }
                    }
                }
                if may_be_used {
                    found.extend(globs.iter().chain([&id]));
                }
            }
        }
        found
    }

    fn has_used_method(&self, id: ItemId) -> bool {
        let item = &self.tree.items[id];
        matches!(item.kind, Kind::Trait)
            && item.members.iter().any(|&own| self.members.contains(&self.tree.items[own].name))
    }

    /// Whether an import from another crate may be there for the methods of a trait. It is not if its module uses it as a
    /// type. Such a type may need a feature that only the host has.
    fn may_be_trait(&self, id: ItemId) -> bool {
        let import = &self.tree.items[id];
        let uses_as_type = |id: ItemId| {
            let is_type = |mention: &Mention| mention.role == Role::Other && mention.path[0] == import.name;
            [Part::Head, Part::Body]
                .iter()
                .any(|&part| self.resolver.mentions(id, part).paths.iter().any(is_type))
        };
        let items = &self.tree.modules[import.module].items;
        let mut all = items.iter().chain(items.iter().flat_map(|&id| &self.tree.items[id].members));
        matches!(&*import.name, "*" | "_") || is_capitalised(&import.name) && !all.any(|&id| uses_as_type(id))
    }
}
