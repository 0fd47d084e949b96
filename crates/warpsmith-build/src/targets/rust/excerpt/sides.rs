//! Tells host code from device code, by the names that it uses.
//!
//! Host code is code that names something which the GPU build lacks: most of `std`, the runtime, a crate that is no
//! device dependency, a kernel's launcher, or an item whose own head is host code.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use warpsmith_image::limits::MOST_DEPTH;

use super::mentions::{Mention, Role};
use super::resolve::{Part, Resolution, Resolver, Target};
use super::syntax::{self, is_among, is_capitalised};
use super::tree::{ItemId, Kind, ROOT};

/// The crates that the GPU build of a crate can name, besides `core`.
#[derive(Clone, Default)]
pub struct Crates(pub BTreeMap<String, Extern>);

#[derive(Clone)]
pub enum Extern {
    Warpsmith,
    /// A `no_std` crate, which is built whole.
    Plain,
    /// A crate that depends on Warpsmith, of which only the device code is built.
    Library(Arc<Mutex<Resolver>>),
}

/// Where a name exists. The order is that of preference, if a name has several meanings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Device,
    /// The GPU build has a function of that name, which cannot be called.
    Placeholder,
    Host,
}

/// In the GPU build `std` is another name for `core`. These are the modules that the two share, and what only `std`
/// has in them.
const SHARED_MODULES: &str = "any array borrow cell char clone cmp convert default error f32 f64 fmt hash hint i8 i16 \
    i32 i64 i128 isize iter marker mem num ops option pin primitive ptr result slice str u8 u16 u32 u64 u128 usize";
const NOT_SHARED: &str = "Cow DefaultHasher RandomState ToOwned format";

/// The names that need no import, on both sides and on the host alone.
const BUILT_IN: &str = "bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize AsMut AsRef Clone Copy \
    Debug Default DoubleEndedIterator Drop Eq Err ExactSizeIterator Extend Fn FnMut FnOnce From FromIterator Hash Into \
    IntoIterator Iterator None Ok Option Ord PartialEq PartialOrd Result Send Sized Some Sync TryFrom TryInto Unpin \
    align_of align_of_val drop size_of size_of_val assert assert_eq assert_ne cfg cfg_select column compile_error concat \
    debug_assert debug_assert_eq debug_assert_ne env eprint eprintln file format_args include include_bytes include_str \
    line matches module_path option_env panic print println stringify todo unimplemented unreachable write writeln \
    clippy diagnostic rustfmt";
pub const STD_PRELUDE: &str = "Box String ToOwned ToString Vec dbg format thread_local vec";
/// The methods that `std` adds to slices and strings.
pub const STD_METHODS: &str =
    "concat into_boxed_slice sort sort_by sort_by_cached_key sort_by_key to_owned to_string to_vec";

/// The attributes that rustc itself knows.
const ATTRIBUTES: &str = "allow cfg cold default deny deprecated derive doc expect forbid inline must_use non_exhaustive \
    repr track_caller unsafe warn";

/// One search for host code. What lies too deep for it is left for rustc to find.
#[derive(Default)]
struct Walk {
    seen: HashSet<ItemId>,
    depth: usize,
}

impl Crates {
    /// `names` are those under which the crate knows Warpsmith.
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self(names.into_iter().chain(["warpsmith"]).map(|name| (name.into(), Extern::Warpsmith)).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name) || matches!(name, "core" | "std" | "alloc")
    }

    /// The side of a path that starts with the name of a crate. `None` if a library has nothing of that name.
    fn side(&self, path: &[String]) -> Option<Side> {
        let is_on_device =
            match (&Vec::from_iter(path.iter().map(String::as_str))[..], self.0.get(path.first()?)) {
                (_, Some(Extern::Library(library))) => {
                    let library = library.lock().unwrap_or_else(PoisonError::into_inner);
                    let path = [&["crate".into()], &path[1..]].concat();
                    let mention = Mention { path, role: Role::Import, is_certain: true };
                    let found = library.resolve(ROOT, &mention);
                    return library.known_side(&found, Role::Import, &mut Walk::default());
                }
                ([_, "device", "prelude", name, ..], Some(Extern::Warpsmith)) if !is_in_prelude(name) => {
                    return None;
                }
                ([_, name, ..], Some(Extern::Warpsmith)) => is_among(name, "device Pod"),
                (_, Some(_)) | (["core", ..] | ["std"] | ["std", "sync", "atomic", ..], _) => true,
                (["std", module, rest @ ..], _) => {
                    is_among(module, SHARED_MODULES)
                        && !rest.first().is_some_and(|name| is_among(name, NOT_SHARED))
                }
                _ => false,
            };
        Some(if is_on_device { Side::Device } else { Side::Host })
    }
}

fn is_in_prelude(name: &str) -> bool {
    let root = warpsmith_device::__private::SOURCES.iter().find(|(file, _)| *file == "lib.rs");
    let prelude = root.and_then(|(_, text)| text.split_once("pub mod prelude {")?.1.split_once("\n}"));
    prelude.is_none_or(|(list, _)| is_among(name, list))
}

impl Resolver {
    /// Why a part of an item is host code, such as "it uses `Vec`".
    pub fn cause(&self, id: ItemId, part: Part) -> Option<String> {
        if part == Part::Body {
            return self.cause_in(id, part, &mut Walk::default());
        }
        // Within a cycle an item counts as device code for the time being, so only this outermost answer is final.
        let cause = self.cause_of_head(id, &mut Walk::default());
        self.causes.borrow_mut().insert(id, cause.clone());
        cause
    }

    fn cause_of_head(&self, id: ItemId, walk: &mut Walk) -> Option<String> {
        if let Some(known) = self.causes.borrow().get(&id) {
            return known.clone();
        } else if walk.depth == MOST_DEPTH || !walk.seen.insert(id) {
            return None;
        }
        walk.depth += 1;
        let item = &self.tree.items[id];
        let cause = match &item.kind {
            _ if self.refused.contains_key(&(id, Part::Head)) => self.cause_in(id, Part::Head, walk),
            Kind::Import(import) => {
                let side = self.side(&*self.imported(id)?, Role::Import, walk);
                (side == Some(Side::Host)).then(|| format!("it imports `{}`", import.path.join("::")))
            }
            // An `impl` must have every member that its trait keeps.
            Kind::Impl if self.trait_of(id).is_some() => self.cause_in(id, Part::Head, walk).or_else(|| {
                let mut needed = item.members.iter().filter(|&&member| !self.is_left_out_of_trait(member));
                needed.find_map(|&member| self.cause_of_head(member, walk))
            }),
            _ => self.cause_in(id, Part::Head, walk),
        };
        walk.depth -= 1;
        if cause.is_some() {
            self.causes.borrow_mut().insert(id, cause.clone());
        }
        cause
    }

    fn cause_in(&self, id: ItemId, part: Part, walk: &mut Walk) -> Option<String> {
        let (mentions, module) = (self.mentions(id, part), self.tree.items[id].module);
        if let Some(cause) = self.refused.get(&(id, part)) {
            return Some(cause.clone());
        } else if mentions.has_kernel {
            return Some("it is a kernel".into());
        }
        let is_own = |name: &str| self.tree.items.iter().any(|item| item.name == name);
        let (item, file) = (&self.tree.items[id], self.tree.file_of(id));
        let is_called =
            |name: &str| item.span.clone().any(|at| file.at(at) == name && file.before(at) == ".");
        let is_of_std = |name: &&String| is_among(name, STD_METHODS) && is_called(name) && !is_own(name);
        let is_host = |mention: &&Mention| {
            let side = self.side(&self.resolve(module, mention), mention.role, walk);
            side.is_some_and(|side| side != Side::Device)
        };
        let path = mentions.paths.iter().filter(|mention| mention.is_certain).find(is_host);
        let name = path.map(|mention| mention.path.join("::"));
        name.or_else(|| mentions.members.iter().find(is_of_std).cloned())
            .map(|name| format!("it uses `{name}`"))
    }

    /// A path whose end is not in the source names what only the host's macros define, such as `crate::MODULES`.
    fn side(&self, found: &Resolution, role: Role, walk: &mut Walk) -> Option<Side> {
        self.known_side(found, role, walk).or(found.targets.is_empty().then_some(Side::Host))
    }

    /// `None` if nothing is known to have that name.
    fn known_side(&self, found: &Resolution, role: Role, walk: &mut Walk) -> Option<Side> {
        let mut side_of = |target: &Target| match target {
            Target::Module(_) => Some(Side::Device),
            Target::Item(id) if self.cause_of_head(*id, walk).is_none() => Some(Side::Device),
            Target::Item(id) if matches!(self.tree.items[*id].kind, Kind::Function) => {
                Some(Side::Placeholder)
            }
            Target::Item(_) | Target::OnlyOnTheHost => Some(Side::Host),
            Target::Outside(path) => match &**path.first()? {
                first if self.crates.has(first) && (path.len() > 1 || role == Role::Import) => {
                    self.crates.side(path).or(Some(Side::Host))
                }
                first if is_among(first, STD_PRELUDE) => Some(Side::Host),
                // The runtime has a `Result` of its own.
                "Result" if found.guesses.iter().any(|guess| guess[..] == ["warpsmith", "Result"]) => {
                    Some(Side::Host)
                }
                first if is_among(first, BUILT_IN) || path.len() == 1 && is_among(first, ATTRIBUTES) => {
                    Some(Side::Device)
                }
                _ if !found.calls.is_empty() && role != Role::Import => Some(Side::Device),
                first => {
                    let is_a_crate = !is_capitalised(first) && (path.len() > 1 || role == Role::Import);
                    // A glob such as `std::ops::*` is far less likely to bring in a module than a crate is to have that name.
                    let is_of_core =
                        |guess: &Vec<String>| guess.len() > path.len() + 1 && is_among(&guess[0], "core std");
                    let guesses = found
                        .guesses
                        .iter()
                        .filter(|guess| !(is_a_crate && path.len() > 1 && is_of_core(guess)));
                    let guessed = guesses.filter_map(|guess| self.crates.side(guess)).min();
                    guessed.or((is_a_crate || role == Role::Macro).then_some(Side::Host))
                }
            },
        };
        match &found.targets[..] {
            [] => {
                let calls = found.calls.iter().map(|&id| Target::Item(id));
                calls
                    .filter_map(|call| side_of(&call))
                    .chain(found.guesses.iter().filter_map(|guess| self.crates.side(guess)))
                    .min()
            }
            targets => targets.iter().filter_map(side_of).min(),
        }
    }

    /// The path of the trait in `impl Trait for Type`.
    pub fn trait_of(&self, id: ItemId) -> Option<Mention> {
        let (item, file) = (&self.tree.items[id], self.tree.file_of(id));
        let header =
            file.outside_angles(item.keyword + 1..item.body?).take_while(|&at| file.at(at) != "where");
        let header = Vec::from_iter(header);
        header.iter().find(|&&at| file.at(at) == "for")?;
        Some(Mention { path: syntax::path_at(file, header[0]).0, role: Role::Bound, is_certain: true })
    }

    /// Whether this member of an `impl` belongs to a trait of this crate which declares it with host code in its head.
    pub fn is_left_out_of_trait(&self, member: ItemId) -> bool {
        let item = &self.tree.items[member];
        let Some(path) = item.owner.and_then(|owner| self.trait_of(owner)) else { return false };
        let traits = self.items_of(&self.resolve(item.module, &path));
        let mut declared = traits.iter().flat_map(|&id| &self.tree.items[id].members);
        declared.any(|&own| self.tree.items[own].name == item.name && self.cause(own, Part::Head).is_some())
    }

    /// Whether only the host has this derive macro.
    pub fn is_host_derive(&self, id: ItemId, path: Vec<String>) -> bool {
        let mention = Mention { path, role: Role::Macro, is_certain: true };
        let found = self.resolve(self.tree.items[id].module, &mention);
        self.side(&found, Role::Macro, &mut Walk::default()) == Some(Side::Host)
    }
}

/// Whether an attribute may belong to a derive macro, like `#[serde(skip)]`.
pub fn is_helper_attribute(name: &str) -> bool {
    !is_among(name, ATTRIBUTES)
}
