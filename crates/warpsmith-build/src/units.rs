//! Turns the sources that a build script names into modules to build.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use warpsmith_image::{Arch, ArchRequest, Sm, Vendor, parse_archs};

use crate::error::IoContext;
use crate::language::Language;
use crate::names::{self, RustModule};
use crate::plan::{Goal, Plan};
use crate::source::{self, CompilerOption};
use crate::targets::rust::excerpt::roots;
use crate::targets::rust::{Surroundings, settings};
use crate::{ComputeTarget, RustTarget, Source, cargo};

pub type Target<'a> = &'a (dyn ComputeTarget + Sync);

/// A source file on its way to being a module, or one vendor's part of a module.
pub struct Unit<'a> {
    pub name: String,
    pub path: PathBuf,
    pub target: Target<'a>,
    pub flags: Vec<String>,
    pub min_arch: Option<Sm>,
    pub language: Language,
    /// What it may use besides its own module, if it is Rust.
    pub surroundings: Option<&'a Surroundings>,
}

impl Unit<'_> {
    pub fn is_cuda(&self) -> bool {
        self.language == Language::CudaCpp
    }

    pub fn is_rust(&self) -> bool {
        self.language == Language::Rust
    }

    /// Whether it can be built for `arch`. The shaders for Vulkan and Metal are made from what rustc compiles for NVIDIA.
    pub fn serves(&self, arch: Arch) -> bool {
        match arch.has_shaders() {
            true => self.is_rust() && self.target.vendor() == Vendor::Nvidia,
            false => self.target.vendor() == arch.vendor(),
        }
    }

    /// What the plan has for this file. A minimum names an NVIDIA architecture, so a file that has one gets no shaders.
    pub fn goals(&self, plan: &Plan) -> Vec<Goal> {
        let shaders =
            plan.shader_goals().into_iter().filter(|goal| self.serves(goal.arch) && self.min_arch.is_none());
        plan.goals(self.target.vendor(), self.min_arch).into_iter().chain(shaders).collect()
    }

    /// Whether the user named an architecture that it can be built for, so that its compiler must be there.
    pub fn is_asked_for(&self, plan: &Plan) -> bool {
        plan.is_explicit && plan.archs().any(|arch| self.serves(arch))
    }

    /// What stands for its source in the keys of the cache, if that is not the file's content.
    pub fn digest(&self) -> Result<Option<String>, String> {
        self.surroundings.map_or(Ok(None), |own| own.digest(&self.path, &self.flags))
    }

    /// The files of which its compile gets only parts, with those parts.
    pub fn excerpts(&self) -> Result<BTreeMap<PathBuf, String>, String> {
        self.surroundings.map_or(Ok(BTreeMap::new()), |own| own.excerpts(&self.path, &self.flags))
    }

    /// Whether the program is for a system that could not run this file's code, so that nothing needs it.
    pub fn is_for_another_system(&self) -> bool {
        self.target.vendor() == Vendor::Apple
            && cargo::unwatched_env("CARGO_CFG_TARGET_OS").is_none_or(|system| system != "macos")
    }
}

pub struct Units<'a> {
    /// Later ones take precedence.
    targets: Vec<Target<'a>>,
    options: &'a [CompilerOption],
    list: Vec<Unit<'a>>,
    by_name: HashMap<String, Vec<usize>>,
    /// The files that were added by name. They keep their own settings when a folder has them too.
    named: HashSet<PathBuf>,
}

impl<'a> Units<'a> {
    pub fn new(targets: Vec<Target<'a>>, options: &'a [CompilerOption]) -> Self {
        Self { targets, options, list: Vec::new(), by_name: HashMap::new(), named: HashSet::new() }
    }

    /// With `line_info`, nvcc is told to name source lines. Rust's flags say that already.
    pub fn into_list(mut self, line_info: bool) -> Vec<Unit<'a>> {
        let wanting = self.list.iter_mut().filter(|unit| line_info && unit.is_cuda());
        wanting.for_each(|unit| unit.flags.push("-lineinfo".into()));
        self.list
    }

    pub fn add_rust(
        &mut self,
        source: &Source,
        target: &'a RustTarget,
        flags: &[String],
    ) -> Result<(), String> {
        let path = existing(&source.path)?;
        if !source.options.is_empty() || source.module.is_some() {
            return Err(format!(
                "{} is Rust, which takes no `include`, `define`, `flag` or `module`. Use `Build::cfg` or a feature",
                path.display()
            ));
        }
        let (min_arch, surroundings) = (min_arch(source)?, Some(target.surroundings()));
        let mut add = |name, flags| {
            self.add(Unit {
                name,
                path: path.clone(),
                target,
                flags,
                min_arch,
                language: Language::Rust,
                surroundings,
            })
        };
        let Some(inline) = roots::inline_modules(&path)? else {
            return add(RustModule::of(&path).segments.join("::"), flags.into());
        };
        inline.iter().try_for_each(|name| {
            add(name.clone(), [flags, &[format!("{}{name}", settings::INLINE)]].concat())
        })
    }

    pub fn add_file(&mut self, source: &Source) -> Result<(), String> {
        let path = existing(&source.path)?;
        self.named.insert(path.clone());
        let name = module(source)?.unwrap_or_else(|| names::foreign_module(&path, None));
        self.add_foreign(name, path, source)
    }

    /// Adds a file that belongs to no crate, so that its name cannot clash with a module of Rust.
    pub fn add_loose(&mut self, name: String, source: &Source) -> Result<(), String> {
        self.add_with_flags(name, existing(&source.path)?, source)
    }

    pub fn add_folder(&mut self, source: &Source) -> Result<(), String> {
        let (folder, module) = (names::tidy(&source.path), module(source)?);
        let listed = Path::new(".").join(&folder);
        cargo::watch(if folder.as_os_str().is_empty() { &listed } else { &folder });
        if !listed.exists() {
            let folder = folder.display();
            cargo::warn(&format!(
                "the kernel folder {folder} does not exist. Create it, or remove `.dir(..)`"
            ));
            return Ok(());
        }
        let mut files = Vec::new();
        self.scan(&listed, &mut HashSet::new(), &mut files)?;
        for path in files.iter().map(|path| names::tidy(path)) {
            let name = match &module {
                Some(module) => {
                    let below = Path::new("..").join(path.strip_prefix(&folder).unwrap_or(&path));
                    format!("{module}::{}", names::foreign_module(&below, Some(Path::new(".."))))
                }
                None => names::foreign_module(&path, Some(&folder)),
            };
            if !self.named.contains(&path) {
                self.add_foreign(name, path, source)?;
            }
        }
        Ok(())
    }

    fn add_foreign(&mut self, name: String, path: PathBuf, source: &Source) -> Result<(), String> {
        self.target_for(&path).ok_or_else(|| no_target(&path))?;
        let top = name.split("::").next().unwrap_or_default();
        let rust_files = [format!("src/{top}.rs"), format!("src/{top}/mod.rs")];
        if let Some(file) =
            rust_files.iter().find(|f| !["lib", "main"].contains(&top) && Path::new(f).is_file())
        {
            return Err(format!(
                "{} and {file} would both define the module `{top}`. Rename one, or name another module with \
                 `Source::new(..).module(..)`",
                path.display()
            ));
        }
        self.add_with_flags(name, path, source)
    }

    fn add_with_flags(&mut self, name: String, path: PathBuf, source: &Source) -> Result<(), String> {
        let target = self.target_for(&path).ok_or_else(|| no_target(&path))?;
        self.check_extensions(&source.options)?;
        let flags = source::flags(self.options, &source.options, target.source_extension())?;
        // A folder's minimum is for its CUDA C++.
        let min_arch = min_arch(source)?.filter(|_| target.vendor() != Vendor::Amd);
        self.add(Unit {
            name,
            path,
            target,
            flags,
            min_arch,
            language: Language::of_foreign(target.source_extension()),
            surroundings: None,
        })
    }

    /// A flag for a misspelt extension would be dropped in silence.
    fn check_extensions(&self, own: &[CompilerOption]) -> Result<(), String> {
        let known = || self.targets.iter().map(|target| target.source_extension());
        for option in self.options.iter().chain(own) {
            if let CompilerOption::FlagFor(extension, flag) = option
                && !known().any(|known| known.eq_ignore_ascii_case(extension))
            {
                let known = Vec::from_iter(BTreeSet::from_iter(known())).join(", ");
                return Err(format!(
                    "`.flag_for({extension:?}, {flag:?})` names no language. The extensions are {known}"
                ));
            }
        }
        Ok(())
    }

    fn add(&mut self, unit: Unit<'a>) -> Result<(), String> {
        // A module has one file for each vendor, or else one of Rust for them all.
        let clashes = |other: &&Unit| {
            other.is_rust() != unit.is_rust() || other.target.vendor() == unit.target.vendor()
        };
        let namesakes = self.by_name.entry(unit.name.clone()).or_default();
        let Some(other) = namesakes.iter().map(|&index| &self.list[index]).find(clashes) else {
            namesakes.push(self.list.len());
            self.list.push(unit);
            return Ok(());
        };
        let ([first, second], name) = ([&other.path, &unit.path].map(|path| path.display()), &unit.name);
        if other.path != unit.path {
            Err(format!("{first} and {second} would both be the module `{name}`. Rename one"))
        } else if (&other.flags, other.min_arch) != (&unit.flags, unit.min_arch) {
            Err(format!(
                "{first} is added twice, with different settings. Give one a `Source::module` of its own"
            ))
        } else {
            Ok(())
        }
    }

    fn target_for(&self, file: &Path) -> Option<Target<'a>> {
        let extension = file.extension()?;
        self.targets
            .iter()
            .rev()
            .copied()
            .find(|target| extension.eq_ignore_ascii_case(target.source_extension()))
    }

    fn scan(
        &self,
        folder: &Path,
        seen: &mut HashSet<PathBuf>,
        files: &mut Vec<PathBuf>,
    ) -> Result<(), String> {
        // Links can lead in a circle, and a target folder holds copies of whole packages.
        if !seen.insert(folder.canonicalize().cannot("read the kernel folder", folder)?)
            || folder.join("CACHEDIR.TAG").exists()
        {
            return Ok(());
        }
        let items = std::fs::read_dir(folder).and_then(|items| items.map(|item| Ok(item?.path())).collect());
        let mut paths: Vec<PathBuf> = items.cannot("read the kernel folder", folder)?;
        // Editors and file systems leave hidden files beside the real ones.
        paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
        paths.sort();
        for path in paths {
            if path.is_dir() {
                self.scan(&path, seen, files)?;
            } else if self.target_for(&path).is_some() {
                files.push(path);
            }
        }
        Ok(())
    }
}

fn existing(path: &Path) -> Result<PathBuf, String> {
    match names::tidy(path) {
        path if path.is_file() => Ok(path),
        path if path.is_dir() => {
            Err(format!("{} is a folder. Add its files with `.dir(..)`", path.display()))
        }
        path => {
            Err(format!("there is no file {}. Paths in build.rs start at the package's root", path.display()))
        }
    }
}

fn no_target(file: &Path) -> String {
    let fix = match file.extension() {
        Some(extension) if extension == "rs" => "Add a Rust module with `.rust(..)`",
        _ => "Rust, .cu, .hip, .cl and .metal are built in: add a compiler for it with `.target(..)`",
    };
    format!("no target compiles {}. {fix}", file.display())
}

fn module(source: &Source) -> Result<Option<String>, String> {
    match &source.module {
        Some(path) if path.split("::").any(|name| names::identifier(name) != name) => Err(format!(
            "`{path}`, the `module` of {}, is no path of Rust. Use one such as `gpu::ops`",
            source.path.display()
        )),
        module => Ok(module.clone()),
    }
}

fn min_arch(source: &Source) -> Result<Option<Sm>, String> {
    let Some(text) = &source.min_arch else { return Ok(None) };
    let origin = format!("the `min_arch` of {}", source.path.display());
    match parse_archs(text, &origin).map_err(|error| error.to_string())?[..] {
        [ArchRequest::One(Arch::Sm(sm), _)] => Ok(Some(sm)),
        _ => Err(format!("`{text}` in {origin}: name one NVIDIA architecture, such as sm_80")),
    }
}
