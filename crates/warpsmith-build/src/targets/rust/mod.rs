//! Rust kernels, compiled by the user's own rustc and Warpsmith's compiler.

pub mod cpu_code;
pub mod dep_info;
mod dependencies;
pub mod diagnostics;
pub mod excerpt;
mod libraries;
pub mod manifest;
mod module;
mod package;
mod parts;
mod rustc;
pub mod settings;
mod surroundings;
mod toolchain;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use dependencies::Dependencies;
pub use diagnostics::host_fails_too;
use libraries::Libraries;
pub use package::{Package, line_flags};
pub use rustc::{Rustc, TESTED};
pub use surroundings::Surroundings;
pub use toolchain::Gpu;
use toolchain::Toolchain;
use warpsmith_compiler::{ErrorKind, Goal, Processor, SIGNATURES, join_ptx, name_locations};
use warpsmith_image::shaders::Shaders;
use warpsmith_image::{Arch, ArchRequest, Gfx, Signature, Vendor, parse_archs};

use crate::cache::{Cache, Inputs, Key};
use crate::error::IoContext;
use crate::interface::Interface;
use crate::{ComputeTarget, Error, PtxasTarget, Report};

const NVPTX: &str = Gpu::Nvptx.triple();
const AMDGPU: &str = Gpu::Amdgpu.triple();

/// Compiles a module of Rust kernels to PTX, to an AMD code object, or to shaders for Vulkan or Metal, with no vendor's SDK.
///
/// It runs the build's own rustc with `RUSTC_BOOTSTRAP=1`, set for that child process only, because rustc's GPU
/// targets are unstable. The extra flags go to rustc, and without an `--edition` among them it is 2024. The
/// default is the target for NVIDIA, which also takes the architectures `vulkan` and `metal`.
#[derive(Default)]
pub struct RustTarget {
    gpu: Gpu,
    is_alone: bool,
    toolchain: OnceLock<Result<Toolchain, String>>,
    libraries: OnceLock<Result<Libraries, String>>,
    surroundings: Arc<Surroundings>,
    dependencies: OnceLock<Result<Option<Dependencies>, String>>,
    ptxas: PtxasTarget,
    /// The architectures that LLVM has turned out not to know, each with the error.
    unknown: Mutex<Vec<(Arch, String)>>,
}

impl std::fmt::Debug for RustTarget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "RustTarget({})", self.gpu.triple())
    }
}

impl RustTarget {
    /// The target for one of rustc's GPU triples, `nvptx64-nvidia-cuda` and `amdgcn-amd-amdhsa`.
    ///
    /// # Errors
    ///
    /// For any other triple.
    pub fn new(triple: &str) -> Result<Self, Error> {
        match triple {
            NVPTX => Ok(Self::default()),
            AMDGPU => Ok(Self { gpu: Gpu::Amdgpu, ..Self::default() }),
            _ => Err(Error(format!(
                "`{triple}` is not a GPU. Rust kernels exist on two architectures, nvptx64 ({NVPTX}) and amdgpu \
                 ({AMDGPU}). `Build` adds the code for the CPU by itself"
            ))),
        }
    }

    /// The target for a file that no host compile reads.
    pub(crate) fn alone(gpu: Gpu, surroundings: &Arc<Surroundings>) -> Self {
        Self { is_alone: true, ..Self::within(gpu, surroundings) }
    }

    pub(crate) fn within(gpu: Gpu, surroundings: &Arc<Surroundings>) -> Self {
        Self { gpu, surroundings: surroundings.clone(), ..Self::default() }
    }

    pub(crate) fn surroundings(&self) -> &Surroundings {
        &self.surroundings
    }

    fn toolchain(&self) -> Result<&Toolchain, String> {
        self.toolchain.get_or_init(|| Toolchain::find(self.gpu, self.is_alone)).as_ref().map_err(Clone::clone)
    }

    fn parse_arch(&self, arch: &str) -> Result<Arch, String> {
        let requests = parse_archs(arch, "the architecture of a Rust kernel").map_err(|e| e.to_string())?;
        match (&requests[..], self.gpu) {
            (&[ArchRequest::One(Arch::Gfx(gfx), _)], Gpu::Amdgpu) if gfx.id < Gfx::FLOOR.id => {
                Err(format!("{gfx} is below the floor of {}. Ask for a newer architecture", Gfx::FLOOR))
            }
            (&[ArchRequest::One(arch, _)], _) if arch.vendor() == self.vendor() => Ok(arch),
            (&[ArchRequest::One(arch, _)], Gpu::Nvptx) if arch.has_shaders() => Ok(arch),
            (_, Gpu::Nvptx) => Err(format!("`{arch}` is not one architecture of {NVPTX}, such as sm_90")),
            (_, Gpu::Amdgpu) => Err(format!("`{arch}` is not one architecture of {AMDGPU}, such as gfx942")),
        }
    }

    /// The IR of a module after the pass of this name, as text. `Ok(Err(..))` says that there is no such pass.
    pub(crate) fn ir_after(
        &self,
        pass: &str,
        source: &Path,
        arch: Arch,
        flags: &[String],
    ) -> Result<Result<String, String>, String> {
        let toolchain = self.toolchain()?;
        let names = warpsmith_compiler::pass_names(&processor(arch, toolchain));
        if !names.contains(&pass) {
            return Ok(Err(format!(
                "{arch} has no pass `{pass}`. Its passes are, in their order: {}",
                names.join(", ")
            )));
        }
        let mut text = String::new();
        // A result whose inputs are not given is not kept.
        Cache::get()?.get_or_create(&Key::new("ir"), |folder| {
            let output = folder.join("module.ll");
            self.build(toolchain, source, &output, arch, flags, &Goal::IrAfter(pass.into()))?;
            text = fs::read_to_string(&output).cannot("read", &output)?;
            Ok(None)
        })?;
        Ok(Ok(text))
    }

    /// The bitcode is cached and names no architecture, so one run of rustc serves them all.
    fn bitcode(
        &self,
        toolchain: &Toolchain,
        source: &Path,
        flags: &[String],
    ) -> Result<module::Bitcode, String> {
        let libraries =
            self.libraries.get_or_init(|| Libraries::build(toolchain)).as_ref().map_err(Clone::clone)?;
        let graph = self.surroundings.graph()?;
        let build = || graph.map(|graph| Dependencies::build(toolchain, libraries, graph)).transpose();
        let dependencies = self.dependencies.get_or_init(build).as_ref().map_err(Clone::clone)?.as_ref();
        let shared = self.surroundings.shared(source, flags)?;
        module::Compile { toolchain, libraries, dependencies, source, flags }.run(shared.as_deref())
    }

    fn build(
        &self,
        toolchain: &Toolchain,
        source: &Path,
        output: &Path,
        arch: Arch,
        extra_flags: &[String],
        goal: &Goal,
    ) -> Result<(), String> {
        let compile = |flags: &[String]| self.bitcode(toolchain, source, flags);
        let link = |bitcode: &module::Bitcode| {
            let processor = processor(arch, toolchain);
            match goal {
                Goal::Image => write_image(toolchain, bitcode, &processor, output),
                _ => parts::job(bitcode, &processor, goal.clone(), bitcode.file(), output.into())
                    .run(&toolchain.llvm),
            }
        };
        let bitcode = compile(extra_flags)?;
        if let Err(mut error) = link(&bitcode) {
            if let Some(errors) = bitcode.errors_behind(&error.message) {
                return Err(errors);
            }
            drop(bitcode);
            if error.kind == ErrorKind::UnknownProcessor {
                self.unknown
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .push((arch, error.message.clone()));
            } else if error.kind == ErrorKind::Refused {
                // With line information the same error says where. Only a failing build pays for that.
                let with_lines = compile(&[extra_flags, &[package::LINE_INFO.into()]].concat());
                error = with_lines.ok().and_then(|bitcode| link(&bitcode).err()).unwrap_or(error);
            }
            return Err(error.message);
        }
        match bitcode.entry.inputs.as_ref().and_then(Inputs::to_text) {
            Some(text) => fs::write(output.with_extension("inputs"), text).cannot("write beside", output),
            None => Ok(()),
        }
    }
}

/// Writes the image, with its signatures beside it.
fn write_image(
    toolchain: &Toolchain,
    bitcode: &module::Bitcode,
    processor: &Processor,
    output: &Path,
) -> warpsmith_compiler::Result {
    let system = |message| warpsmith_compiler::Error { kind: ErrorKind::System, message };
    let folder = output.with_extension("parts");
    fs::create_dir_all(&folder).cannot("create", &folder).map_err(system)?;
    let parts = parts::compile(toolchain, bitcode, processor, &folder);
    fs::remove_dir_all(&folder).cannot("remove", &folder).map_err(system)?;
    let mut parts = parts?;
    let mut kernels = Signature::parse_list(&String::from_iter(parts.iter().map(|part| &*part.signatures)))
        .map_err(system)?;
    for remark in kernels.iter_mut().flat_map(|kernel| &mut kernel.remarks) {
        *remark = name_locations(remark, &parts[0].notes);
    }
    kernels.sort_by(|a, b| a.name.cmp(&b.name));
    let image = match parts.len() {
        1 => parts.remove(0).image,
        _ if matches!(processor, Processor::Vulkan | Processor::Metal) => {
            let all = parts.iter().map(|part| Shaders::parse(&part.image)).collect::<Option<Vec<_>>>();
            all.and_then(Shaders::join)
                .ok_or_else(|| system("the parts of its shaders do not fit together".into()))?
                .to_bytes()
        }
        _ => join_ptx(&Vec::from_iter(parts.iter().map(|part| String::from_utf8_lossy(&part.image).into())))
            .into(),
    };
    fs::write(output.with_extension(SIGNATURES), String::from_iter(kernels.iter().map(ToString::to_string)))
        .and_then(|()| fs::write(output, image))
        .cannot("write", output)
        .map_err(system)
}

fn processor(arch: Arch, toolchain: &Toolchain) -> Processor {
    match (arch, toolchain.linker.clone()) {
        (Arch::Sm(arch), _) => Processor::Nvptx(arch),
        (Arch::Gfx(arch), Some(linker)) => Processor::Amdgpu { arch, linker },
        (Arch::Vulkan, _) => Processor::Vulkan,
        (Arch::Metal, _) => Processor::Metal,
        _ => unreachable!("the architecture is of this toolchain's GPU"),
    }
}

impl ComputeTarget for RustTarget {
    fn source_extension(&self) -> &str {
        "rs"
    }

    fn output_extension(&self) -> &str {
        if self.gpu == Gpu::Nvptx { "ptx" } else { "hsaco" }
    }

    fn output_is_text(&self) -> bool {
        self.gpu == Gpu::Nvptx
    }

    fn find_compiler(&self) -> Option<PathBuf> {
        self.toolchain().ok().map(|toolchain| toolchain.rustc.clone())
    }

    fn compile(
        &self,
        source: &Path,
        output: &Path,
        arch: &str,
        extra_flags: &[String],
    ) -> Result<(), String> {
        let (arch, toolchain) = (self.parse_arch(arch)?, self.toolchain()?);
        self.build(toolchain, source, output, arch, extra_flags, &Goal::Image)
            .map_err(|why| why + &toolchain.note_if_untested())
    }

    fn vendor(&self) -> Vendor {
        if self.gpu == Gpu::Nvptx { Vendor::Nvidia } else { Vendor::Amd }
    }

    fn why_missing(&self) -> String {
        self.toolchain().err().unwrap_or_default()
    }

    fn check_arch(&self, arch: &str) -> Result<(), String> {
        let (arch, unknown) =
            (self.parse_arch(arch)?, self.unknown.lock().unwrap_or_else(PoisonError::into_inner));
        unknown.iter().find(|(own, _)| *own == arch).map_or(Ok(()), |(_, why)| Err(why.clone()))
    }

    fn identity(&self) -> Option<String> {
        let key = libraries::device_key(self.toolchain().ok()?);
        Some(self.surroundings.graph().ok()?.iter().fold(key, |key, graph| graph.add_to_key(key)).hex())
    }

    fn report(&self, output: &Path) -> Result<Report, String> {
        let path = output.with_extension(SIGNATURES);
        let kernels = Signature::parse_list(&fs::read_to_string(&path).cannot("read", &path)?)?;
        let inputs =
            fs::read_to_string(output.with_extension("inputs")).ok().as_deref().and_then(Inputs::from_text);
        let is_known = inputs.is_some();
        let Inputs { files, variables, unset_cfgs, .. } = inputs.unwrap_or_default();
        Ok(Report {
            dependencies: is_known.then_some(files),
            variables,
            unset_cfgs,
            interface: Some(Interface { kernels, ..Interface::default() }),
            ..Report::default()
        })
    }

    fn assembler(&self) -> Option<&(dyn ComputeTarget + Sync)> {
        (self.gpu == Gpu::Nvptx).then_some(&self.ptxas)
    }
}
