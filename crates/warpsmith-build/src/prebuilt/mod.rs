//! The folder in which a package carries its images, for machines that lack the compiler.
//!
//! It has a folder for each build of each module, with an [`Index`], the images and their descriptions.
//! docs/prebuilt-format.md has the format, which every later release must read.

mod files;
pub mod index;
mod places;
mod write;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use index::{Fact, Index, Kind};
use places::Places;
use warpsmith_image::{Arch, Format, Vendor, limits};
#[cfg(all(test, target_os = "linux"))]
pub use write::named_features;

use crate::artifact::Artifact;
use crate::error::IoContext;
use crate::pipeline::{self, Outcome};
use crate::plan::Plan;
use crate::targets::rust::Package;
use crate::units::Unit;
use crate::{cargo, names};

const VARIABLE: &str = "WARPSMITH_PREBUILD";
/// How many hexadecimal digits end the name of a build's folder.
const VARIANT_DIGITS: usize = 8;

pub struct Prebuilt<'a> {
    folder: PathBuf,
    package: &'a Package,
    workspace: Option<PathBuf>,
    /// What Rust kernels get from Cargo.toml besides their flags.
    dependencies: &'a [String],
    copy: Copy,
    /// Whether this build fills the folder.
    is_writing: bool,
    /// The folders of each module's builds.
    variants: HashMap<String, Vec<PathBuf>>,
    /// Before any source was read.
    start: SystemTime,
}

/// Which copy of the package this is.
#[derive(Clone, Copy, PartialEq)]
enum Copy {
    Authors,
    /// The one that `cargo package` builds to verify the archive.
    BeingPackaged,
    /// From a registry, from git, or vendored.
    Fetched,
}

impl Copy {
    fn current() -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let has = |file| here.join(file).exists();
        if has("Cargo.toml.orig") && here.parent().is_some_and(|folder| folder.ends_with("package")) {
            Self::BeingPackaged
        } else if has("Cargo.toml.orig")
            || has(".cargo-checksum.json")
            || here.ancestors().any(|folder| folder.join(".cargo-ok").exists())
        {
            Self::Fetched
        } else {
            Self::Authors
        }
    }
}

impl<'a> Prebuilt<'a> {
    pub fn open(folder: &Path, package: &'a Package, dependencies: &'a [String]) -> Result<Self, String> {
        let (folder, copy) = (names::tidy(folder), Copy::current());
        let is_writing =
            copy == Copy::Authors && cargo::switch(VARIABLE, false)? && cargo::env("DOCS_RS").is_none();
        let mut variants: HashMap<_, Vec<_>> = HashMap::new();
        for (module, build) in builds(&folder).filter(|(_, build)| build.join(index::FILE).exists()) {
            variants.entry(module).or_default().push(build);
        }
        variants.values_mut().for_each(|folders| folders.sort());
        cargo::watch(&folder);
        let workspace = if copy == Copy::Authors { package.workspace_folder()? } else { None };
        Ok(Self {
            folder,
            package,
            workspace,
            dependencies,
            copy,
            is_writing,
            variants,
            start: SystemTime::now(),
        })
    }

    /// Takes from the folder what has no compiler, compiles the rest, and fills the folder or checks it.
    pub fn build(&self, units: &[Unit], plan: &Plan, is_strict: bool) -> Result<Vec<Outcome>, String> {
        if self.is_writing {
            self.check_format(self.variants.values().flatten())?;
        }
        let given: Vec<_> = units.iter().map(|unit| self.stand_in(unit, plan)).collect();
        let is_compiled: Vec<_> = given.iter().map(Option::is_none).collect();
        let mut outcomes = pipeline::build(units, given, plan, self.is_writing);
        if self.is_writing
            && outcomes.iter().all(|outcome| outcome.failure.is_none() && outcome.interface().is_ok())
        {
            self.write(units, &outcomes, &is_compiled)?;
        }
        for ((unit, outcome), _) in units.iter().zip(&mut outcomes).zip(is_compiled).filter(|(_, is)| *is) {
            self.review(unit, outcome, is_strict);
        }
        Ok(outcomes)
    }

    /// What stands in for compiling `unit`, or `None` if it is to be compiled.
    fn stand_in(&self, unit: &Unit, plan: &Plan) -> Option<Outcome> {
        let has_compiler = unit.target.find_compiler().is_some();
        if has_compiler && cargo::env("DOCS_RS").is_none() {
            return None;
        }
        // A compiler that is installed later takes over.
        let why_missing = if has_compiler { None } else { Some(unit.target.why_missing()) };
        match (self.load(unit).and_then(|outcome| self.covering(outcome, unit, plan)), why_missing) {
            (Ok(outcome), why_missing) => {
                if let Some(why) = why_missing.filter(|_| self.is_writing) {
                    cargo::warn(&format!("{} keeps its prebuilt code, because {why}", unit.path.display()));
                }
                Some(outcome)
            }
            (Err(_), None) => None,
            (Err(_), _) if self.is_writing && !unit.is_for_another_system() => None,
            (Err(why), Some(why_missing)) => {
                let why = format!("{why}.\nIt cannot be compiled either: {why_missing}");
                Some(if plan.asks_for(unit.target.vendor()) || self.copy == Copy::BeingPackaged {
                    Outcome { failure: Some(why), ..Outcome::default() }
                } else if unit.is_for_another_system() {
                    if self.is_writing {
                        cargo::warn(&why);
                    }
                    Outcome { omitted: vec![why], ..Outcome::default() }
                } else {
                    Outcome { missing: vec![why], ..Outcome::default() }
                })
            }
        }
    }

    /// Tells the package's author if the folder could not have stood in for a module that was compiled.
    fn review(&self, unit: &Unit, outcome: &mut Outcome, is_strict: bool) {
        if self.copy == Copy::Fetched || self.is_writing || outcome.failure.is_some() {
            return;
        }
        match self.load(unit) {
            Ok(_) => {}
            Err(why) if is_strict || self.copy == Copy::BeingPackaged => outcome.failure = Some(why),
            Err(why) => cargo::warn(&why),
        }
    }

    fn places(&self, unit: &Unit) -> Places<'_> {
        Places::new(unit, self.workspace.as_deref())
    }

    /// What the build script asked for, less what does not change the code's meaning.
    fn settings(&self, unit: &Unit, places: &Places) -> Vec<String> {
        let matters = |flag: &&String| match unit.is_rust {
            true => {
                flag.starts_with("--edition")
                    || flag.starts_with("--cfg") && !flag.starts_with("--cfg=feature=")
            }
            false => *flag != "-lineinfo",
        };
        let flags = unit.flags.iter().filter(matters).map(|flag| places.flag(flag));
        let dependencies = self.dependencies.iter().filter(|_| unit.is_rust).cloned();
        // This keeps the builds of one module's files apart.
        let language = match unit.is_rust {
            true => (unit.target.vendor() == Vendor::Amd).then_some("rs-amdgpu"),
            false => (!unit.is_cuda()).then(|| unit.target.source_extension()),
        };
        let others =
            [unit.min_arch.map(|sm| format!("min_arch {sm}")), language.map(|e| format!("language {e}"))];
        flags.chain(dependencies).chain(others.into_iter().flatten()).collect()
    }

    /// The error names the cause and the fix.
    fn load(&self, unit: &Unit) -> Result<Outcome, String> {
        let places = self.places(unit);
        let (settings, mut stale, mut other) = (self.settings(unit, &places), None, None);
        for folder in self.variants.get(&unit.name).into_iter().flatten() {
            let index = read_index(folder);
            if index.as_ref().is_ok_and(|index| !is_in_language_of(unit, index)) {
                continue;
            }
            if let Some(difference) = index.as_ref().ok().and_then(|index| self.difference(index, &settings))
            {
                other.get_or_insert(format!("its code was built with {difference}"));
                continue;
            }
            match index
                .and_then(|index| check_inputs(&index, &places).and_then(|()| read_images(folder, index)))
            {
                Ok(outcome) => return Ok(outcome),
                Err(why) => stale = Some(why),
            }
        }
        self.check_format(self.variants.get(&unit.name).into_iter().flatten())?;
        // A build with these settings that is out of date is the better explanation.
        Err(self.refusal(unit, stale.or(other).as_deref().unwrap_or("it has no code for this file")))
    }

    /// Refuses builds that a later release wrote. They are neither stale nor ours to replace.
    fn check_format<'p>(&self, builds: impl Iterator<Item = &'p PathBuf>) -> Result<(), String> {
        let formats =
            builds.filter_map(|build| index::format(&limits::read_text(&build.join(index::FILE)).ok()?));
        match formats.max().filter(|format| *format > index::VERSION) {
            Some(format) => Err(format!(
                "the prebuilt folder {} has format {format}, from a later release than this one, which reads up to \
                 format {}. Update Warpsmith: `cargo update warpsmith warpsmith-build`",
                self.folder.display(),
                index::VERSION
            )),
            None => Ok(()),
        }
    }

    /// What a stored build was made with, if this one has other features or settings.
    fn difference(&self, index: &Index, settings: &[String]) -> Option<String> {
        match index.features.iter().find(|(name, was_on)| self.package.has_feature(name) != *was_on) {
            Some((name, was_on)) => {
                Some(format!("the feature `{name}` {}", if *was_on { "on" } else { "off" }))
            }
            None => {
                (index.settings != settings).then(|| format!("{:?}, and not {settings:?}", index.settings))
            }
        }
    }

    fn refusal(&self, unit: &Unit, cause: &str) -> String {
        let fix = match self.copy {
            Copy::Authors => {
                format!("Run `{VARIABLE}=1 cargo build` where the compiler is, and commit the folder")
            }
            Copy::BeingPackaged => {
                format!("Run `{VARIABLE}=1 cargo build`, and have the package include the folder")
            }
            Copy::Fetched => "Install the compiler, or tell the package's authors".into(),
        };
        format!(
            "the prebuilt folder {} is stale for {}: {cause}. {fix}",
            self.folder.display(),
            unit.path.display()
        )
    }

    /// Refuses images that leave out an architecture which the user named.
    fn covering(&self, outcome: Outcome, unit: &Unit, plan: &Plan) -> Result<Outcome, String> {
        let serves = |image: &Artifact, arch| match (image.arch, image.format, arch) {
            (Arch::Sm(own), Format::Ptx(_), Arch::Sm(asked)) => own.ptx_runs_on(asked),
            (Arch::Sm(own), Format::Cubin(_), Arch::Sm(asked)) => own.cubin_runs_on(asked),
            (Arch::Gfx(own), _, Arch::Gfx(asked)) => own.runs_on(asked),
            _ => image.arch == arch,
        };
        let mut named =
            plan.goals(unit.target.vendor(), unit.min_arch).into_iter().filter(|goal| goal.is_named);
        match named.find(|goal| !outcome.images.iter().any(|image| serves(image, goal.arch))) {
            Some(goal) => Err(self.refusal(unit, &format!("it has no code that runs on {}", goal.arch))),
            None => Ok(outcome),
        }
    }
}

/// The folders that are named like a build, each with its module.
fn builds(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let build = |path: PathBuf| {
        let (module, variant) = path.file_name()?.to_str()?.rsplit_once('-')?;
        let is_hash = variant.len() == VARIANT_DIGITS && variant.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_hash && path.is_dir()).then(|| (module.replace('.', "::"), path.clone()))
    };
    folder.read_dir().into_iter().flatten().flatten().map(|item| item.path()).filter_map(build)
}

/// Whether a stored build is of the same language as `unit`, and not of another file of its module.
fn is_in_language_of(unit: &Unit, index: &Index) -> bool {
    Path::new(&index.source)
        .extension()
        .is_some_and(|e| e.eq_ignore_ascii_case(unit.target.source_extension()))
}

fn read_index(folder: &Path) -> Result<Index, String> {
    let path = folder.join(index::FILE);
    let text = limits::read_text(&path).cannot("read", &path)?;
    Index::parse(&text).map_err(|why| format!("{} is unusable, because {why}", path.display()))
}

fn check_inputs(index: &Index, places: &Places) -> Result<(), String> {
    for Fact { kind, name, hash } in index.facts.iter().filter(|fact| !fact.kind.is_stored()) {
        let path = places.path(name);
        let now = if *kind == Kind::Variable { hash_of_variable(name) } else { index::hash_of_file(&path) };
        match kind {
            Kind::Variable => {}
            _ if now != index::NONE => cargo::watch_source(&path),
            Kind::Input => {
                path.ancestors().find(|folder| folder.is_dir()).into_iter().for_each(cargo::watch_folder)
            }
            _ => {}
        }
        let change = match (&**hash, &*now) {
            _ if *hash == now => continue,
            (_, index::NONE) if *kind == Kind::Outside => continue,
            (_, index::NONE) => "is gone",
            (index::NONE, _) => "is new",
            _ => "has changed",
        };
        return Err(format!("{} {change}", path.display()));
    }
    Ok(())
}

fn hash_of_variable(name: &str) -> String {
    cargo::env(name).map_or(index::NONE.into(), |value| index::hash(value.as_encoded_bytes()))
}

fn read_images(folder: &Path, index: Index) -> Result<Outcome, String> {
    let stored = index.facts.iter().filter(|fact| fact.kind.is_stored());
    let hashes: HashMap<_, _> = stored.map(|fact| (&*fact.name, &*fact.hash)).collect();
    let read = |name: &str| {
        let path = folder.join(name);
        let bytes = limits::read(&path).cannot("read", &path)?;
        let has_its_hash = |bytes: &[u8]| hashes.get(name) == Some(&&*index::hash(bytes));
        let bytes = if has_its_hash(&bytes) { return Ok(bytes) } else { index::with_unix_lines(bytes) };
        if has_its_hash(&bytes) { Ok(bytes) } else { Err(format!("{} is damaged", path.display())) }
    };
    let mut outcome = Outcome { omitted: index.omitted.clone(), ..Outcome::default() };
    for Fact { kind, name, .. } in
        index.facts.iter().filter(|f| matches!(f.kind, Kind::Image | Kind::Launchers))
    {
        let description = read(&format!("{name}.txt"))?;
        let image = Artifact::from_description(&String::from_utf8_lossy(&description), read(name)?)?;
        if *kind == Kind::Image { outcome.images.push(image) } else { outcome.for_launchers = Some(image) }
    }
    Ok(outcome)
}
