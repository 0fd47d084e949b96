//! Compiled code as it is embedded in a program.

use std::fmt;
use std::sync::OnceLock;

use crate::{Arch, CudaVersion, PtxVersion, Signature, Sm, Vendor, cpu};

/// The kernels of one source file, or of one for each vendor, with an image for each architecture.
///
/// `include_kernels!` defines these and lists them in `MODULES`.
#[derive(Debug)]
pub struct Module {
    name: &'static str,
    /// As text, because rustc takes seconds over the same thousands of parameters as constants.
    signatures: &'static str,
    parsed: OnceLock<Vec<Signature>>,
    images: &'static [Image],
    skipped: &'static [&'static str],
    min_arch: Option<Sm>,
    pub(crate) has_variables: bool,
    /// If it has several files, each of them as a module of its own.
    files: &'static [(Vendor, &'static Module)],
    cpu_code: &'static [cpu::Open],
    no_cpu_code: Option<&'static str>,
}

/// One file of compiled code.
pub struct Image {
    arch: Arch,
    format: Format,
    bytes: &'static [u8],
    kernels: &'static [&'static str],
}

/// What kind of code an image holds, and what it asks of a driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// PTX of this version, which the driver compiles on loading.
    Ptx(PtxVersion),
    /// NVIDIA machine code from this toolkit.
    Cubin(CudaVersion),
    /// AMD machine code, in a code object.
    Hsaco,
    /// A shared library for the program's own platform, which the CPU driver loads.
    Library,
    /// SPIR-V, for OpenCL.
    SpirV,
    /// OpenCL C that needs no header, for drivers that take no SPIR-V.
    OpenClC,
    /// A Metal library, for macOS.
    Metallib,
    /// What Warpsmith's compiler makes for Vulkan or Metal: the SPIR-V or the source of each kernel, and their constants.
    Shaders,
    /// A format that no driver in this release loads.
    Other,
}

impl Module {
    /// Describes a module.
    ///
    /// Nothing checks the code against the signatures, so every launch that relies on them is `unsafe`.
    #[doc(hidden)]
    pub const fn new(
        name: &'static str,
        signatures: &'static str,
        images: &'static [Image],
        skipped: &'static [&'static str],
        min_arch: Option<Sm>,
        has_variables: bool,
    ) -> Self {
        Self {
            name,
            signatures,
            parsed: OnceLock::new(),
            images,
            skipped,
            min_arch,
            has_variables,
            files: &[],
            cpu_code: &[],
            no_cpu_code: None,
        }
    }

    #[doc(hidden)]
    #[must_use]
    pub const fn of_files(mut self, files: &'static [(Vendor, &'static Module)]) -> Self {
        self.files = files;
        self
    }

    #[doc(hidden)]
    #[must_use]
    pub const fn with_cpu_code(mut self, parts: &'static [cpu::Open]) -> Self {
        self.cpu_code = parts;
        self
    }

    #[doc(hidden)]
    #[must_use]
    pub const fn without_cpu_code(mut self, why: &'static str) -> Self {
        self.no_cpu_code = Some(why);
        self
    }

    /// Why the build made no CPU code for some or all of its kernels.
    #[doc(hidden)]
    pub fn why_no_cpu_code(&self) -> Option<&'static str> {
        self.no_cpu_code
    }

    /// The ways to the compiler's CPU code for its Rust kernels.
    #[doc(hidden)]
    pub fn cpu_code(&self) -> &'static [cpu::Open] {
        self.cpu_code
    }

    /// A copy of one of its images, for the module that it is a file of.
    #[doc(hidden)]
    pub const fn image(&self, index: usize) -> Image {
        Image { ..self.images[index] }
    }

    /// The file that `vendor`'s driver runs, with its own symbols and block shapes. Without one, it is the whole.
    #[doc(hidden)]
    pub fn for_vendor(&self, vendor: Vendor) -> &Self {
        // The CPU has no file of its own. The build makes its code from another, or says there why it has not.
        let is_for_cpu = |file: &Self| {
            !file.cpu_code.is_empty()
                || file.no_cpu_code.is_some()
                || file.images.iter().any(|image| image.format == Format::Library)
        };
        let is_it =
            |(own, file): &&(Vendor, &Self)| *own == vendor || vendor == Vendor::Cpu && is_for_cpu(file);
        self.files.iter().find(is_it).map_or(self, |(_, file)| file)
    }

    /// The module's path below the crate root, such as `kernels` or `gpu::blur`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The kernels, as the GPU compiler saw them.
    #[doc(hidden)]
    pub fn signatures(&self) -> &[Signature] {
        self.parsed.get_or_init(|| Signature::parse_list(self.signatures).expect("the build wrote them"))
    }

    /// The architecture below which the whole file is left out.
    pub fn min_arch(&self) -> Option<Sm> {
        self.min_arch
    }

    /// The embedded code.
    pub fn images(&self) -> &'static [Image] {
        self.images
    }

    /// What the build left out, each with its reason.
    pub fn skipped(&self) -> &'static [&'static str] {
        self.skipped
    }
}

impl Image {
    #[doc(hidden)]
    pub const fn new(
        arch: Arch,
        format: Format,
        bytes: &'static [u8],
        kernels: &'static [&'static str],
    ) -> Self {
        Self { arch, format, bytes, kernels }
    }

    /// The architecture that the code was built for.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// The kind of code.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The content of the file.
    pub fn bytes(&self) -> &'static [u8] {
        self.bytes
    }

    /// The names of the kernels in this image.
    pub fn kernels(&self) -> &'static [&'static str] {
        self.kernels
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.format {
            Format::Ptx(version) => write!(f, "{} PTX {version}", self.arch),
            Format::Cubin(toolkit) => write!(f, "{} cubin (CUDA {toolkit})", self.arch),
            Format::Hsaco => write!(f, "{} code object", self.arch),
            Format::Library => write!(f, "{} library", self.arch.vendor()),
            Format::SpirV => f.write_str("SPIR-V"),
            Format::OpenClC => f.write_str("OpenCL C"),
            Format::Metallib => f.write_str("Metal library"),
            Format::Shaders if self.arch == Arch::Metal => f.write_str("Metal shaders"),
            Format::Shaders => f.write_str("Vulkan shaders"),
            Format::Other => write!(f, "{} {} code", self.arch, self.arch.vendor()),
        }
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({self}, {} bytes)", self.bytes.len())
    }
}
