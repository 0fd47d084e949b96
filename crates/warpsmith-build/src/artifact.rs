//! An image with what is known about it, and the text form of that knowledge.
//!
//! docs/prebuilt-format.md has its lines.

use std::sync::Arc;

use warpsmith_image::hsaco::{self, CodeObject};
use warpsmith_image::ptx::{Entry, Outline};
use warpsmith_image::shaders::Shaders;
use warpsmith_image::{
    Arch, ArchRequest, CudaVersion, Format, PtxVersion, Sm, Vendor, cubin, opencl, parse_archs, shaders,
};

use crate::interface::Interface;
use crate::{ComputeTarget, Report};

/// An image, ready to embed.
pub struct Artifact {
    /// What it was really built for, which can be older than what was asked.
    pub arch: Arch,
    pub format: Format,
    pub extension: String,
    pub is_text: bool,
    pub bytes: Vec<u8>,
    /// That of a Rust module also has the kernels that this image lacks.
    pub interface: Arc<Interface>,
    /// The symbols of the kernels that it holds.
    pub symbols: Vec<String>,
}

/// What an artifact takes from its PTX.
#[derive(Clone, Debug)]
pub struct Header {
    target: Sm,
    version: PtxVersion,
    symbols: Vec<String>,
}

impl Header {
    pub fn of(outline: &Outline) -> Self {
        let symbols = outline.entries.iter().map(|entry| entry.name.to_owned()).collect();
        Self { target: outline.target, version: outline.version, symbols }
    }
}

impl Artifact {
    /// Looks into what `target` wrote, and refuses what no driver could load.
    pub fn inspect(
        target: &dyn ComputeTarget,
        bytes: Vec<u8>,
        mut arch: Arch,
        report: &mut Report,
    ) -> Result<Self, String> {
        let (extension, is_text) = match target.output_extension() {
            // A file of OpenCL C that can have no SPIR-V gets its source form instead.
            "spv" if bytes.starts_with(opencl::OPTIONS.as_bytes()) => (String::from("cl"), true),
            _ if arch.has_shaders() => (shaders::EXTENSION.into(), false),
            extension => (extension.into(), target.output_is_text()),
        };
        let text =
            std::str::from_utf8(&bytes).ok().filter(|text| !text.trim_end_matches('\0').contains('\0'));
        if text.is_none() && (is_text || extension == "ptx") {
            return Err(format!("the compiler's .{extension} output is not UTF-8 text"));
        }

        let (mut interface, mut symbols) = (Interface::default(), Vec::new());
        let format = match (&*extension, text) {
            ("ptx", Some(text)) => {
                let header = match report.header.take() {
                    Some(header) => header,
                    None => {
                        let outline = outline(text)?;
                        let kernels = outline.entries.iter().map(Entry::signature).collect();
                        report.interface.get_or_insert(Interface { kernels, ..Interface::default() });
                        Header::of(&outline)
                    }
                };
                interface = report.interface.take().unwrap_or_default();
                (arch, symbols) = (Arch::Sm(header.target), header.symbols);
                Format::Ptx(header.version)
            }
            (shaders::EXTENSION, _) => {
                let image = Shaders::parse(&bytes)
                    .ok_or("the compiler's shaders are not whole. Its disk may be full")?;
                (interface, symbols) = (
                    report.interface.take().unwrap_or_default(),
                    image.entries().map(String::from).collect(),
                );
                Format::Shaders
            }
            ("cubin", _) if !cubin::is_whole(&bytes) => {
                return Err("the compiler's cubin is not a whole ELF file. Its disk may be full".into());
            }
            ("cubin", _) => Format::Cubin(report.toolkit.unwrap_or(CudaVersion(11, 0))),
            ("hsaco", _) => {
                let code = code_object(&bytes)?;
                let kernels = code.kernels.iter().map(hsaco::Kernel::signature).collect();
                interface = report.interface.take().unwrap_or(Interface { kernels, ..Interface::default() });
                (arch, symbols) =
                    (Arch::Gfx(code.target), code.kernels.iter().map(|k| k.name.into()).collect());
                Format::Hsaco
            }
            ("spv", _) if opencl::spirv_kernels(&bytes).is_none() => {
                return Err("the compiler's SPIR-V is not a whole module".into());
            }
            ("spv", _) => Format::SpirV,
            ("cl", Some(_)) => Format::OpenClC,
            ("metallib", _) if warpsmith_image::metal::functions(&bytes).is_none() => {
                return Err("the compiler's output is not a whole Metal library".into());
            }
            ("metallib", _) => Format::Metallib,
            _ => Format::Other,
        };
        if let Some(reported) = report.interface.take() {
            symbols = reported.kernels.iter().map(|kernel| kernel.entry.to_string()).collect();
            interface = reported;
        }
        Ok(Self { arch, format, extension, is_text, bytes, interface: interface.into(), symbols })
    }

    /// For another form of the code of `other`.
    pub fn with_kernels_of(self, other: &Self) -> Self {
        Self { interface: other.interface.clone(), symbols: other.symbols.clone(), ..self }
    }

    /// Such as `sm_90.ptx`.
    pub fn file_name(&self) -> String {
        format!("{}.{}", self.arch, self.extension).replace(':', "_")
    }

    /// Everything but the bytes.
    pub fn description(&self) -> String {
        let format = match self.format {
            Format::Ptx(version) => format!("ptx:{version}"),
            Format::Cubin(toolkit) => format!("cubin:{toolkit}"),
            Format::Hsaco => "hsaco".into(),
            Format::SpirV => "spir-v".into(),
            Format::OpenClC => "opencl-c".into(),
            Format::Metallib => "metallib".into(),
            Format::Shaders => "shaders".into(),
            _ => "other".into(),
        };
        let arch = match self.arch {
            Arch::Generic(vendor) => vendor.to_string(),
            arch => arch.to_string(),
        };
        let encoding = if self.is_text { "text" } else { "binary" };
        let symbols: String = self.symbols.iter().flat_map(|symbol| [" ", symbol]).collect();
        format!("image {arch} {format} {} {encoding}\nholds{symbols}\n{}", self.extension, self.interface)
    }

    pub fn from_description(text: &str, bytes: Vec<u8>) -> Result<Self, String> {
        let mut parts = text.splitn(3, '\n');
        let [head, holds, rest] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let interface = Interface::parse(rest)?.into();
        let read = || {
            let ["image", arch, format, extension, encoding] =
                head.split(' ').take(6).collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let format = match format.split_once(':') {
                Some(("ptx", version)) => Format::Ptx(PtxVersion::parse(version)?),
                Some(("cubin", toolkit)) => Format::Cubin(CudaVersion::parse(toolkit)?),
                None if format == "hsaco" => Format::Hsaco,
                None if format == "spir-v" => Format::SpirV,
                None if format == "opencl-c" => Format::OpenClC,
                None if format == "metallib" => Format::Metallib,
                None if format == "shaders" => Format::Shaders,
                _ => (format == "other").then_some(Format::Other)?,
            };
            let symbols = holds.strip_prefix("holds")?.split(' ').skip(1).map(String::from).collect();
            let (arch, is_text) = (parse_arch(arch)?, encoding == "text");
            Some(Self { arch, format, extension: extension.into(), is_text, bytes, interface, symbols })
        };
        read().ok_or_else(|| format!("`{head:.200}` does not describe an image"))
    }
}

fn parse_arch(text: &str) -> Option<Arch> {
    let generic =
        [Vendor::OpenCl, Vendor::Apple, Vendor::Cpu].into_iter().find(|vendor| vendor.to_string() == text);
    generic.map(Arch::Generic).or_else(|| match parse_archs(text, "").ok()?[..] {
        [ArchRequest::One(arch, _)] => Some(arch),
        _ => None,
    })
}

/// Reads a code object, and refuses what no runtime could load.
pub fn code_object(bytes: &[u8]) -> Result<CodeObject<'_>, String> {
    let code = CodeObject::parse(bytes).ok_or(
        "the compiler's output is not a code object of version 4 or later. A bundle needs `--no-gpu-bundle-output`",
    )?;
    match code.undefined.first() {
        Some(name) => Err(format!(
            "the code object uses `{name}`, which it does not define, so no runtime could load it. Define it in this \
             file, or in one that it includes"
        )),
        None => Ok(code),
    }
}

/// Reads PTX, and refuses what no driver could load.
pub fn outline(ptx: &str) -> Result<Outline<'_>, String> {
    let outline = Outline::parse(ptx).map_err(|why| format!("the compiler's PTX is unusable: {why}"))?;
    match outline.unresolved.first() {
        Some(name) => Err(format!(
            "the PTX uses `{name}`, which it does not define, so no driver could load it. Define it in this file, \
 or in one that it includes"
        )),
        None => Ok(outline),
    }
}
