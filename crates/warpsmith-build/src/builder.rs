//! The builder that a build script uses.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use warpsmith_image::{Arch, ArchRequest, Sm, parse_archs};

use crate::error::IoContext;
use crate::names::{self, RustModule};
use crate::pipeline::{self, Unit};
use crate::plan::Plan;
use crate::targets::rust;
use crate::{ComputeTarget, Error, PtxasTarget, RustTarget, Source, bindings, cargo, native};

/// The kernel languages that have no target in this release. Their files must not be passed over in silence.
const UNSUPPORTED: [&str; 4] = ["cu", "hip", "cl", "metal"];

/// The kernels of one package. Use one `Build` in a build script.
#[derive(Default)]
pub struct Build {
    rust: Vec<Source>,
    dependencies: Vec<String>,
    cfgs: Vec<(String, bool)>,
    files: Vec<Source>,
    folders: Vec<PathBuf>,
    targets: Vec<Box<dyn ComputeTarget + Sync>>,
    archs: String,
    strict: bool,
    line_info: bool,
}

impl Build {
    /// A build with no kernels yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a module of this crate, with its submodules. It is compiled for the host and again for the GPU.
    pub fn rust(&mut self, file: impl Into<Source>) -> &mut Self {
        self.rust.push(file.into());
        self
    }

    /// Lets Rust kernels use one of the package's `[dependencies]`, which must be `no_std`.
    ///
    /// It is built at its locked version, with the features that this package asks of it except `std` and `alloc`.
    pub fn device_dependency(&mut self, name: &str) -> &mut Self {
        self.dependencies.push(name.into());
        self
    }

    /// Declares `cfg(name)` for the crate and for its Rust kernels, and sets it if `is_set`.
    ///
    /// Printing `cargo::rustc-cfg` reaches only the host build.
    pub fn cfg(&mut self, name: &str, is_set: bool) -> &mut Self {
        self.cfgs.push((name.into(), is_set));
        self
    }

    /// Adds a file in another language, for the [`target`](Self::target) that takes its extension.
    pub fn file(&mut self, file: impl Into<Source>) -> &mut Self {
        self.files.push(file.into());
        self
    }

    /// Adds every file below `folder` that a [`target`](Self::target) takes.
    pub fn dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.folders.push(folder.as_ref().into());
        self
    }

    /// Adds a compiler.
    pub fn target(&mut self, target: impl ComputeTarget + Sync + 'static) -> &mut Self {
        self.targets.push(Box::new(target));
        self
    }

    /// Sets the architectures, such as `"sm_80 9.0a"`, `"75-real;90-virtual"`, `"native"` or `"all"`.
    ///
    /// The default is PTX for sm_70 and sm_80 and for what kernels say they need, and if `ptxas` is installed
    /// machine code for the GPUs of the build machine. With a list, a missing compiler is an error.
    pub fn archs(&mut self, list: &str) -> &mut Self {
        self.archs = list.into();
        self
    }

    /// Makes it an error, and not a warning, when a missing tool keeps an image from being built.
    pub fn strict(&mut self, strict: bool) -> &mut Self {
        self.strict = strict;
        self
    }

    /// Puts source lines in the GPU code, for compute-sanitizer and Nsight Compute. It stays optimised.
    pub fn line_info(&mut self, line_info: bool) -> &mut Self {
        self.line_info = line_info;
        self
    }

    /// Compiles and embeds the kernels.
    ///
    /// A mistake in the settings fails the build script. A mistake in a kernel fails the crate's own compile
    /// instead, like any other mistake, so that editors keep working.
    pub fn compile(&self) {
        if let Err(message) = self.run(true) {
            cargo::rerun_always();
            cargo::fail(&message);
            assert!(cargo::out_dir().is_some(), "{message}");
        }
    }

    /// Like [`compile`](Self::compile), but returns any error.
    ///
    /// If the script goes on after a compiler failed, that module is left without GPU code.
    pub fn try_compile(&self) -> Result<(), Error> {
        self.run(false).inspect_err(|_| cargo::rerun_always()).map_err(Error)
    }

    fn run(&self, embeds_failures: bool) -> Result<(), String> {
        static HAS_RUN: AtomicBool = AtomicBool::new(false);
        let out_dir = cargo::out_dir().ok_or("`Build` works only in a build script, build.rs")?;
        cargo::say("rustc-check-cfg", "cfg(warpsmith_gpu)");

        let (plan, is_strict) = (self.plan()?, cargo::switch("WARPSMITH_STRICT", self.strict)?);
        let package = rust::Package::current()?;
        let rust_target = RustTarget::with_dependencies(&package, &self.dependencies)?;
        let mut rust_flags = package.flags(cargo::switch("WARPSMITH_LINE_INFO", self.line_info)?)?;
        for (name, is_set) in &self.cfgs {
            cargo::say("rustc-check-cfg", &format!("cfg({name})"));
            rust_flags.push(format!("--check-cfg=cfg({name})"));
            if *is_set {
                cargo::say("rustc-cfg", name);
                rust_flags.push(format!("--cfg={name}"));
            }
        }
        let units = self.units(&rust_target, &rust_flags)?;
        if let Some(arch) =
            plan.archs().find(|arch| units.iter().all(|unit| unit.target.vendor() != arch.vendor()))
            && plan.is_explicit
            && !units.is_empty()
        {
            return Err(format!(
                "{arch} was asked for, but none of the kernels has a compiler for {}",
                arch.vendor()
            ));
        }
        if HAS_RUN.load(Ordering::Relaxed) {
            return Err("this build script compiles twice. Add all kernels to one `Build`".into());
        }

        plan.warnings.iter().for_each(|warning| cargo::warn(warning));
        let mut outcomes = pipeline::build(&units, &plan);
        for (unit, outcome) in units.iter().zip(&mut outcomes) {
            if let Some(reason) = outcome.missing.first().filter(|_| is_strict) {
                outcome
                    .failure
                    .get_or_insert(format!("{reason}\nThe build is strict, so nothing may be left out"));
            } else if outcome.images.is_empty() && outcome.failure.is_none() {
                let reasons = outcome.missing.iter().chain(&outcome.omitted);
                reasons
                    .for_each(|why| cargo::warn(&format!("{} gets no GPU code: {why}", unit.path.display())));
            } else {
                outcome.missing.iter().for_each(|reason| cargo::warn(reason));
            }
            if let Some(failure) = &mut outcome.failure {
                *failure = format!("{} does not build for the GPU:\n{failure}", unit.path.display());
                outcome.images.clear();
                cargo::rerun_always();
            }
        }
        bindings::write(&out_dir, &units, &outcomes, embeds_failures)?;
        crate::cache::trim_if_grown();

        let failures: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.failure.as_deref()).collect();
        if !embeds_failures && !failures.is_empty() {
            return Err(failures.join("\n\n"));
        }
        HAS_RUN.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn plan(&self) -> Result<Plan, String> {
        let own = parse_archs(&self.archs, "Build::archs").map_err(|error| error.to_string())?;
        let list = cargo::env("WARPSMITH_ARCHS").unwrap_or_default();
        let mut requests =
            parse_archs(&list.to_string_lossy(), "WARPSMITH_ARCHS").map_err(|error| error.to_string())?;
        if requests.is_empty() {
            requests = own;
        }
        // Starting the driver takes a moment, and by default serves only to choose what to assemble.
        let wants_native = requests.contains(&ArchRequest::Native)
            || requests.is_empty() && PtxasTarget::new().find_compiler().is_some();
        Ok(Plan::new(&requests, &if wants_native { native::gpus() } else { Vec::new() }))
    }

    fn units<'a>(
        &'a self,
        rust_target: &'a RustTarget,
        rust_flags: &'a [String],
    ) -> Result<Vec<Unit<'a>>, String> {
        let mut files = self.files.clone();
        for folder in &self.folders {
            cargo::watch(folder);
            if folder.exists() {
                self.scan(folder, &mut files)?;
            } else {
                cargo::warn(&format!(
                    "the kernel folder {} does not exist. Create it, or remove `.dir(..)`",
                    folder.display()
                ));
            }
        }

        let mut units: Vec<Unit> = Vec::new();
        let sources =
            self.rust.iter().map(|source| (source, true)).chain(files.iter().map(|source| (source, false)));
        for (source, is_rust) in sources {
            let path = names::tidy(&source.path);
            if !path.is_file() {
                return Err(format!(
                    "there is no file {}. Paths in build.rs start at the package's root",
                    path.display()
                ));
            }
            let (name, target, flags): (_, &(dyn ComputeTarget + Sync), _) = if is_rust {
                rust::check_is_module(&path)?;
                (RustModule::of(&path).segments.join("::"), rust_target, rust_flags)
            } else {
                (names::foreign_module(&path), self.target_for(&path).ok_or_else(|| no_target(&path))?, &[])
            };
            let unit = Unit { name, target, flags, min_arch: min_arch(source)?, path, is_rust };
            match units.iter().find(|other| other.name == unit.name) {
                None => units.push(unit),
                // A file that is named, and found in a folder too, keeps its own settings.
                Some(other) if other.path == unit.path => {}
                Some(other) => {
                    let [first, second] = [&other.path, &unit.path].map(|path| path.display());
                    return Err(format!(
                        "{first} and {second} would both be the module `{}`. Rename one",
                        unit.name
                    ));
                }
            }
        }
        Ok(units)
    }

    fn target_for(&self, file: &Path) -> Option<&(dyn ComputeTarget + Sync)> {
        let extension = file.extension()?;
        self.targets
            .iter()
            .rev()
            .map(|target| &**target)
            .find(|t| extension.eq_ignore_ascii_case(t.source_extension()))
    }

    fn scan(&self, folder: &Path, files: &mut Vec<Source>) -> Result<(), String> {
        let items = std::fs::read_dir(folder).and_then(|items| items.map(|item| Ok(item?.path())).collect());
        let mut paths: Vec<PathBuf> = items.cannot("read the kernel folder", folder)?;
        // Editors and file systems leave hidden files beside the real ones.
        paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
        paths.sort();
        for path in paths {
            let is_unsupported =
                path.extension().is_some_and(|e| UNSUPPORTED.iter().any(|u| e.eq_ignore_ascii_case(u)));
            if path.is_dir() {
                self.scan(&path, files)?;
            } else if is_unsupported || self.target_for(&path).is_some() {
                files.push(path.into());
            }
        }
        Ok(())
    }
}

fn no_target(file: &Path) -> String {
    let fix = match file.extension() {
        Some(extension) if extension == "rs" => "Add a Rust module with `.rust(..)`",
        _ => "Rust is the only built-in language: add a compiler for it with `.target(..)`",
    };
    format!("no target compiles {}. {fix}", file.display())
}

fn min_arch(source: &Source) -> Result<Option<Sm>, String> {
    let Some(text) = &source.min_arch else { return Ok(None) };
    let origin = format!("the `min_arch` of {}", source.path.display());
    match parse_archs(text, &origin).map_err(|error| error.to_string())?[..] {
        [ArchRequest::One(Arch::Sm(sm), _)] => Ok(Some(sm)),
        _ => Err(format!("`{text}` in {origin}: name one NVIDIA architecture, such as sm_80")),
    }
}
