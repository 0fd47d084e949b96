//! Takes one file through the pipeline, with no build script and no host compile.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use warpsmith_image::{Arch, ArchRequest, Format, Vendor};

use super::needs_of_archs;
use crate::builder::conclude;
use crate::error::IoContext;
use crate::plan::Plan;
use crate::targets::rust::{self, Gpu, Package, Surroundings};
use crate::targets::{BuiltIn, RustTarget};
use crate::units::{Unit, Units};
use crate::{Source, bindings, cargo, pipeline};

/// The compile of one file.
pub struct Compile<'a> {
    /// The file, with its folders of headers and its macros.
    pub source: Source,
    /// The folder of its package, with that package's device dependencies.
    pub package: Option<(&'a Path, &'a [String])>,
    /// Further arguments of its compiler.
    pub flags: &'a [String],
    /// None means the default.
    pub archs: &'a [ArchRequest],
    /// Whether the list was made for this file, so that another vendor's architecture is a mistake.
    pub are_archs_its_own: bool,
    /// Whether the code names its source lines.
    pub line_info: bool,
}

/// What a [`Compile`] left.
pub struct Compiled {
    /// The images.
    pub images: Vec<Written>,
    /// What a build would have warned of.
    pub warnings: Vec<String>,
}

/// An image in a file. Its signatures are beside it.
pub struct Written {
    /// The file.
    pub path: PathBuf,
    /// What it is for.
    pub arch: Arch,
    /// The kind of code.
    pub format: Format,
    /// The names of its kernels.
    pub kernels: Vec<String>,
}

/// Why a [`Compile`] left nothing.
pub enum CompileError {
    /// The file, the options and the architectures do not go together.
    Request(String),
    /// The compiler is missing.
    Tool(String),
    /// The compiler or the disk refused.
    Failed(String),
}

impl Compile<'_> {
    /// Leaves the images in the folder `out`. It writes nothing unless every architecture compiles.
    pub fn run(&self, out: &Path) -> Result<Compiled, CompileError> {
        let plan = Plan::for_this_machine(self.archs);
        let switch = |name| cargo::switch(name, false).map_err(CompileError::Request);
        let (line_info, is_strict) =
            (switch("WARPSMITH_LINE_INFO")? || self.line_info, switch("WARPSMITH_STRICT")?);
        let (flags, surroundings) = self.of_package().map_err(CompileError::Request)?;
        let (built_in, rust) = (
            BuiltIn::default(),
            Vec::from_iter(Gpu::all_for(&plan).map(|gpu| RustTarget::alone(gpu, &surroundings))),
        );
        let mut units = self.units(&built_in, &rust, flags, line_info).map_err(CompileError::Request)?;
        let path = units[0].path.display().to_string();
        let has_archs = matches!(units[0].target.vendor(), Vendor::Nvidia | Vendor::Amd);
        let is_served = |arch: &Arch| units.iter().any(|unit| unit.serves(*arch));
        if let Some(arch) = plan.named().find(|arch| self.are_archs_its_own && has_archs && !is_served(arch))
        {
            return Err(CompileError::Request(format!(
                "{path} is for {} GPUs, and {arch} is none. Leave that out",
                units[0].target.vendor()
            )));
        }
        units.retain(|unit| !unit.goals(&plan).is_empty());
        if units.is_empty() {
            return Err(CompileError::Request(format!("the list has no architecture for {path}. Name one")));
        }
        let assemblers = units.iter().filter_map(|unit| unit.target.assembler());
        let assemblers = assemblers.filter(|_| !needs_of_archs(self.archs).real.is_empty());
        let mut tools = units.iter().map(|unit| unit.target).chain(assemblers);
        if let Some(tool) = tools.find(|tool| tool.find_compiler().is_none()) {
            return Err(CompileError::Tool(tool.why_missing()));
        }
        let images = build(&units, &plan, is_strict, out).map_err(CompileError::Failed)?;
        Ok(Compiled { images, warnings: plan.warnings.into_iter().chain(cargo::warnings()).collect() })
    }

    /// The IR of a Rust file after the compiler's pass of this name, for the first architecture.
    pub fn ir_after(&self, pass: &str) -> Result<String, CompileError> {
        let plan = Plan::for_this_machine(self.archs);
        let arch = plan.named().chain(plan.archs()).next().expect("a plan has an architecture");
        let gpu = if arch.vendor() == Vendor::Amd { Gpu::Amdgpu } else { Gpu::Nvptx };
        let (flags, surroundings) = self.of_package().map_err(CompileError::Request)?;
        let (built_in, rust) = (BuiltIn::default(), [RustTarget::alone(gpu, &surroundings)]);
        let unit = &self.units(&built_in, &rust, flags, self.line_info).map_err(CompileError::Request)?[0];
        if !unit.is_rust() {
            return Err(CompileError::Request(
                "only a Rust file passes through Warpsmith's own compiler".into(),
            ));
        } else if unit.target.find_compiler().is_none() {
            return Err(CompileError::Tool(unit.target.why_missing()));
        }
        unit.target.check_arch(&arch.to_string()).map_err(CompileError::Request)?;
        let printed = rust[0].ir_after(pass, &unit.path, arch, &unit.flags).map_err(CompileError::Failed)?;
        printed.map_err(CompileError::Request)
    }

    fn is_rust(&self) -> bool {
        self.source.path.extension().is_some_and(|extension| extension == "rs")
    }

    /// The flags of a Rust file, and what it may use besides itself. The command line's edition wins over the package's.
    fn of_package(&self) -> Result<(Vec<String>, Arc<Surroundings>), String> {
        let Some((folder, dependencies)) = self.package.filter(|_| self.is_rust()) else {
            return Ok((self.flags.into(), Arc::default()));
        };
        let package = Package::in_folder(folder)?;
        let is_edition = |flag: &String| flag.starts_with("--edition");
        let mut flags = package.flags()?;
        flags.retain(|flag| !(is_edition(flag) && self.flags.iter().any(is_edition)));
        Ok(([&flags, self.flags].concat(), Surroundings::new(&package, dependencies)?))
    }

    fn units<'a>(
        &self,
        built_in: &'a BuiltIn,
        rust: &'a [RustTarget],
        mut flags: Vec<String>,
        line_info: bool,
    ) -> Result<Vec<Unit<'a>>, String> {
        let mut units = Units::new(built_in.all().into(), &[]);
        if self.is_rust() {
            // A missing rustc is reported later, as a missing tool.
            flags.extend(rust::settings::platform().unwrap_or_default());
            if line_info {
                flags.extend(rust::line_flags()?);
            }
            rust.iter().try_for_each(|target| units.add_rust(&self.source, target, &flags))?;
        } else {
            // A loose file's images are named by its stem, whatever folder it is in.
            let name = crate::names::foreign_module(
                Path::new(self.source.path.file_name().unwrap_or_default()),
                None,
            );
            let source = self.flags.iter().fold(self.source.clone(), |source, flag| source.flag(flag));
            units.add_loose(name, &source)?;
        }
        Ok(units.into_list(line_info))
    }
}

fn build(units: &[Unit], plan: &Plan, is_strict: bool, out: &Path) -> Result<Vec<Written>, String> {
    let mut outcomes = pipeline::build(units, units.iter().map(|_| None).collect(), plan, false);
    let interfaces =
        units.iter().zip(&mut outcomes).map(|(unit, outcome)| conclude(unit, outcome, is_strict, true));
    let interfaces = Vec::from_iter(interfaces);
    crate::cache::trim_if_grown();
    outcomes.iter().find_map(|outcome| outcome.failure.clone()).map_or(Ok(()), Err)?;

    std::fs::create_dir_all(out).cannot("create", out)?;
    let mut written = Vec::new();
    for ((unit, outcome), interface) in units.iter().zip(&outcomes).zip(&interfaces) {
        for image in &outcome.images {
            let path = out.join(bindings::image_file(&unit.name, image));
            let held = bindings::write_image(&path, image, interface)?;
            let kernels = held.iter().map(|kernel| kernel.name.to_string()).collect();
            written.push(Written { path, arch: image.arch, format: image.format, kernels });
        }
    }
    Ok(written)
}
