//! The builder that a build script uses.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use warpsmith_image::{Format, Vendor, parse_archs};

use crate::interface::Interface;
use crate::pipeline::{self, Outcome};
use crate::plan::Plan;
use crate::prebuilt::Prebuilt;
use crate::prebuilt::receipt::Receipt;
use crate::source::CompilerOption;
use crate::targets::{BuiltIn, cpu, rust};
use crate::units::{Target, Unit, Units};
use crate::{ComputeTarget, Error, RustTarget, Source, bindings, cargo, modules};

/// The kernels of one package. Use one `Build` in a build script.
///
/// Paths start at the package's root. The order of the calls does not matter, except among flags, headers' folders
/// and targets.
///
/// ```no_run
/// warpsmith_build::Build::new()
///     .rust("src/kernels.rs")
///     .dir("native")
///     .include("native/include")
///     .define("TILE", 32)
///     .archs("sm_80 sm_90a")
///     .compile();
/// ```
#[derive(Default)]
pub struct Build {
    rust: Vec<Source>,
    dependencies: Vec<String>,
    cfgs: Vec<(String, bool)>,
    variables: Vec<(String, String)>,
    files: Vec<Source>,
    folders: Vec<Source>,
    options: Vec<CompilerOption>,
    targets: Vec<Box<dyn ComputeTarget + Sync>>,
    archs: String,
    prebuilt: Option<PathBuf>,
    strict: bool,
    line_info: bool,
    cpu_fallback: bool,
}

impl Build {
    /// A build with no kernels yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a module of this crate, with its submodules. It is compiled for the host and again for the GPU.
    ///
    /// The GPU build also gets what the module uses of the rest of the crate. For a crate root such as `src/main.rs`,
    /// this adds each inline module that has kernels.
    pub fn rust(&mut self, file: impl Into<Source>) -> &mut Self {
        self.rust.push(file.into());
        self
    }

    /// Lets Rust kernels use one of the package's `[dependencies]`: a `no_std` crate, or one that depends on Warpsmith.
    ///
    /// It is built at its locked version, with the features that this package asks of it, less those that need `std` or
    /// `alloc`. Of a crate that depends on Warpsmith, the GPU build gets the device code and leaves out the rest.
    pub fn device_dependency(&mut self, name: &str) -> &mut Self {
        self.dependencies.push(name.into());
        self
    }

    /// Declares `cfg(name)` for the crate and for its Rust kernels, and sets it if `is_set`.
    ///
    /// The name may come with a value, as in `level="3"`. Printing `cargo::rustc-cfg` reaches only the host's compile,
    /// and fails it if a kernel's module asks for that `cfg`.
    pub fn cfg(&mut self, name: &str, is_set: bool) -> &mut Self {
        self.cfgs.push((name.into(), is_set));
        self
    }

    /// Sets a variable that the crate and its Rust kernels can read with `env!`.
    ///
    /// Printing `cargo::rustc-env` reaches only the host's compile, and fails it if a kernel's module reads that variable.
    pub fn env(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.variables.push((name.into(), value.to_string()));
        self
    }

    /// Adds a file of CUDA C++, HIP, OpenCL C or Metal, or one for the [`target`](Self::target) that takes its extension.
    ///
    /// Its launchers go in a module named after its path: `native::ops` for `native/ops.cu`. Files that differ
    /// only in their extension share that module and its launchers.
    pub fn file(&mut self, file: impl Into<Source>) -> &mut Self {
        self.files.push(file.into());
        self
    }

    /// Adds every such file below `folder`. One that is also added by [`file`](Self::file) keeps its own settings.
    pub fn dir(&mut self, folder: impl Into<Source>) -> &mut Self {
        self.folders.push(folder.into());
        self
    }

    /// Adds a folder of headers, for every file that is not Rust.
    pub fn include(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.options.push(CompilerOption::Include(folder.as_ref().into()));
        self
    }

    /// Defines a macro, for every file that is not Rust.
    pub fn define(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.options.push(CompilerOption::Define(name.into(), value.to_string()));
        self
    }

    /// Passes one argument to the compiler of every file that is not Rust. With several languages, use
    /// [`flag_for`](Self::flag_for).
    pub fn flag(&mut self, flag: &str) -> &mut Self {
        self.options.push(CompilerOption::Flag(flag.into()));
        self
    }

    /// Passes one argument to the compiler of the files with this extension, such as `cu`.
    pub fn flag_for(&mut self, extension: &str, flag: &str) -> &mut Self {
        self.options.push(CompilerOption::flag_for(extension, flag));
        self
    }

    /// Adds a compiler. It replaces an earlier or a built-in one for the same extension.
    pub fn target(&mut self, target: impl ComputeTarget + Sync + 'static) -> &mut Self {
        self.targets.push(Box::new(target));
        self
    }

    /// Sets the architectures, such as `"sm_80 9.0a"`, `"75-real;90-virtual"`, `"native"` or `"all"`.
    ///
    /// The default is PTX for sm_70 and sm_80 and for what kernels say they need, and if `ptxas` is installed
    /// machine code for the GPUs of the build machine. A compiler that lacks one of those builds for its nearest.
    /// With a list, a missing compiler is an error.
    pub fn archs(&mut self, list: &str) -> &mut Self {
        self.archs = list.into();
        self
    }

    /// Names a folder of the package that holds its images, for machines that lack a compiler.
    ///
    /// `WARPSMITH_PREBUILD=1 cargo build` fills it. It is used only while it matches the sources, and
    /// `cargo package` fails if it does not.
    pub fn prebuilt(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.prebuilt = Some(folder.as_ref().into());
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

    /// Also builds each `.cu` file with the host's C++ compiler, so that its kernels run on the CPU driver.
    ///
    /// A file that cannot be built so, such as one with inline PTX, gets a warning with the reason, which a launch
    /// on the CPU gives too.
    pub fn cpu_fallback(&mut self, cpu_fallback: bool) -> &mut Self {
        self.cpu_fallback = cpu_fallback;
        self
    }

    /// Compiles and embeds the kernels.
    ///
    /// A mistake fails the build script, except that one in a Rust kernel fails the crate's own compile, like any
    /// other mistake in Rust, so that editors keep working.
    ///
    /// # Panics
    ///
    /// Outside a build script, where no Cargo hears of the failure.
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
    ///
    /// # Errors
    ///
    /// If a setting is wrong, a file does not compile, or a tool that was asked for is missing.
    pub fn try_compile(&self) -> Result<(), Error> {
        self.run(false).inspect_err(|_| cargo::rerun_always()).map_err(Error)
    }

    fn run(&self, embeds_failures: bool) -> Result<(), String> {
        static HAS_RUN: AtomicBool = AtomicBool::new(false);
        let out_dir = cargo::out_dir().ok_or("`Build` works only in a build script, build.rs")?;
        cargo::say("rustc-check-cfg", "cfg(warpsmith_gpu)");
        if self.prebuilt.is_some() { Receipt::Unfilled } else { Receipt::NoFolder }.leave()?;

        let (plan, is_strict) = (self.plan()?, cargo::switch("WARPSMITH_STRICT", self.strict)?);
        let package = rust::Package::current()?;
        let surroundings = rust::Surroundings::new(&package, &self.dependencies)?;
        let rust_targets =
            Vec::from_iter(rust::Gpu::all_for(&plan).map(|gpu| RustTarget::within(gpu, &surroundings)));
        let line_info = cargo::switch("WARPSMITH_LINE_INFO", self.line_info)?;
        let mut rust_flags = [package.flags()?, rust::settings::platform()?, self.share_settings()?].concat();
        if line_info {
            rust_flags.extend(rust::line_flags()?);
        }
        let built_in = BuiltIn::default();
        let units = self.units(&rust_targets, &rust_flags, &built_in.all())?.into_list(line_info);
        if let Some(arch) =
            plan.named().next()
            // A list may be set for a whole workspace, so one vendor that this package has is enough.
            && plan.archs().all(|arch| units.iter().all(|unit| !unit.serves(arch)))
            // And it means nothing to a package whose code has no architectures.
            && units.iter().any(|unit| matches!(unit.target.vendor(), Vendor::Nvidia | Vendor::Amd))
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
        let open = |folder| Prebuilt::open(folder, &package, surroundings.dependency_summaries());
        let mut outcomes = match self.prebuilt.as_deref().map(open).transpose()? {
            Some(prebuilt) => prebuilt.build(&units, &plan, is_strict)?,
            None => pipeline::build(&units, units.iter().map(|_| None).collect(), &plan, false),
        };
        rust::cpu_code::add(&rust_targets[0], &units, &mut outcomes)?;
        if self.cpu_fallback {
            cpu::add_libraries(&units, &mut outcomes);
        }
        let (mut interfaces, mut offers) = (vec![Interface::default(); units.len()], Vec::new());
        for files in modules::group(&units) {
            modules::require_signatures(&files, &units, &mut outcomes, self.prebuilt.is_some());
            for &file in &files {
                interfaces[file] = conclude(&units[file], &mut outcomes[file], is_strict, files.len() == 1);
            }
            offers.push((modules::interface(&files, &units, &interfaces)?, files));
        }
        bindings::write(
            &out_dir,
            &units,
            &outcomes,
            &interfaces,
            &offers,
            &package.aliases(),
            embeds_failures,
        )?;
        crate::cache::trim_if_grown();

        let returned = units.iter().zip(&outcomes).filter(|(unit, _)| !(embeds_failures && unit.is_rust()));
        let failures: Vec<_> =
            returned.filter_map(|(unit, outcome)| Some((unit, outcome.failure.as_ref()?))).collect();
        if !failures.is_empty() {
            return Err(summary(&failures));
        }
        HAS_RUN.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Gives the `cfg`s and the variables to the host's compile, and returns them as flags for the GPU's.
    fn share_settings(&self) -> Result<Vec<String>, String> {
        let mut flags = Vec::new();
        for (cfg, is_set) in &self.cfgs {
            cargo::say("rustc-check-cfg", &rust::settings::declaration(cfg));
            if *is_set {
                cargo::say("rustc-cfg", cfg);
                flags.push(format!("--cfg={cfg}"));
            }
        }
        for (name, value) in &self.variables {
            let setting = format!("{name}={value}");
            if name.is_empty()
                || name.contains('=')
                || setting.contains(['\n', '\r', '\0'])
                || setting.trim() != setting
            {
                return Err(format!(
                    "Cargo cannot pass on `.env({name:?}, {value:?})`. Use a name without `=`, and a value of one line \
                     that does not end in a space"
                ));
            }
            cargo::say("rustc-env", &setting);
            flags.push(format!("{}{setting}", rust::settings::VARIABLE));
        }
        Ok(flags)
    }

    fn plan(&self) -> Result<Plan, String> {
        let own = parse_archs(&self.archs, "Build::archs").map_err(|error| error.to_string())?;
        let list = cargo::env("WARPSMITH_ARCHS").unwrap_or_default();
        let mut requests =
            parse_archs(&list.to_string_lossy(), "WARPSMITH_ARCHS").map_err(|error| error.to_string())?;
        if requests.is_empty() {
            requests = own;
        }
        Ok(Plan::for_this_machine(&requests))
    }

    fn units<'a>(
        &'a self,
        rust_targets: &'a [RustTarget],
        rust_flags: &[String],
        built_in: &[Target<'a>],
    ) -> Result<Units<'a>, String> {
        let targets = built_in.iter().copied().chain(self.targets.iter().map(|target| &**target as Target));
        let mut units = Units::new(targets.collect(), &self.options);
        for target in rust_targets {
            self.rust.iter().try_for_each(|source| units.add_rust(source, target, rust_flags))?;
        }
        self.files.iter().try_for_each(|source| units.add_file(source))?;
        self.folders.iter().try_for_each(|source| units.add_folder(source))?;
        Ok(units)
    }
}

impl std::fmt::Debug for Build {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Build");
        fields.field("rust", &self.rust).field("files", &self.files).field("folders", &self.folders);
        fields.field("archs", &self.archs).finish_non_exhaustive()
    }
}

/// Says what is missing from a file or makes that a failure, and returns what the file offers.
pub(crate) fn conclude(
    unit: &Unit,
    outcome: &mut Outcome,
    is_strict: bool,
    is_whole_module: bool,
) -> Interface {
    const STRICT: &str = "The build is strict, so nothing may be left out";
    let interface = outcome.interface().unwrap_or_else(|why| {
        outcome.failure.get_or_insert(why);
        Interface::default()
    });
    if let Some(reason) = outcome.missing.first().filter(|_| is_strict) {
        outcome.failure.get_or_insert(format!("{reason}\n{STRICT}"));
    } else if outcome.images.iter().all(|image| image.format == Format::Library) && outcome.failure.is_none()
    {
        let reasons = outcome.missing.iter().chain(outcome.omitted.iter().filter(|_| is_whole_module));
        reasons.for_each(|why| cargo::warn(&format!("{} gets no GPU code: {why}", unit.path.display())));
    } else {
        outcome.missing.iter().for_each(|reason| cargo::warn(reason));
    }
    let mut device = "GPU";
    match outcome.no_cpu_code.as_ref().filter(|_| outcome.misses_cpu_code && outcome.failure.is_none()) {
        Some(why) if is_strict => (device, outcome.failure) = ("CPU", Some(format!("{why}\n{STRICT}"))),
        Some(why) => cargo::warn(&format!("{} gets no CPU code: {why}", unit.path.display())),
        None => {}
    }
    let Some(failure) = &mut outcome.failure else { return interface };
    *failure = format!("{} does not build for the {device}:\n{failure}", unit.path.display());
    outcome.images.clear();
    cargo::rerun_always();
    if unit.is_rust() { Interface::default() } else { interface }
}

/// Gives each cause once, because a missing compiler or a broken header fails many files alike.
fn summary(failures: &[(&Unit, &String)]) -> String {
    let mut causes = HashSet::new();
    let (first, repeated): (Vec<_>, Vec<_>) =
        failures.iter().partition(|(_, failure)| causes.insert(failure.split_once('\n').unzip().1));
    let mut text = first.iter().map(|&&(_, failure)| failure.as_str()).collect::<Vec<_>>().join("\n\n");
    if let [(unit, _), others @ ..] = &repeated[..] {
        let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        text += &format!("\n\nThe same stops {}{others}", unit.path.display());
    }
    text
}
