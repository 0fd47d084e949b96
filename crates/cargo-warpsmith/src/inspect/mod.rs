//! `inspect`: the kernels of a project, an image or a program.

mod code;
mod cubin;
mod finding;
mod gpu;
mod image_file;
mod report;
mod resources;
mod shaders;
mod signature;

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use finding::Found;
use gpu::Gpu;
pub use report::format_name;
use warpsmith_image::{Arch, ArchRequest, Image, Module, Signature, parse_archs};

use crate::failure::{Exit, IoContext, Result};
use crate::{cargo, compile, output};

/// Show each kernel's signature, architectures, registers, spills and shared memory
#[derive(clap::Args)]
pub struct Arguments {
    /// A project's folder, an image, or a built program or library. The default is the project here
    path: Option<PathBuf>,
    /// Only the kernels of this name, or else those whose path has it
    #[arg(short, long, value_name = "NAME")]
    kernel: Option<String>,
    /// Only the images of these architectures
    #[arg(long, value_name = "LIST", conflicts_with = "gpu")]
    arch: Option<String>,
    /// Say which image this GPU would get, such as sm_86, 9.0, gfx942 or H100
    #[arg(long, value_parser = gpu::parse)]
    gpu: Option<Arch>,
    /// That GPU's driver, as a CUDA version (12.4) or as NVIDIA numbers it (550.54). The default is the newest
    #[arg(long, value_name = "VERSION", requires = "gpu", value_parser = gpu::parse_driver)]
    driver: Option<warpsmith_image::CudaVersion>,
    /// Print the PTX
    #[arg(long, group = "form")]
    ptx: bool,
    /// Print NVIDIA's machine code
    #[arg(long, group = "form")]
    sass: bool,
    /// Print JSON
    #[arg(long, group = "form")]
    json: bool,
    /// How many assemblers run at once. The default is one for each core
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    project: cargo::Options,
}

/// A kernel that was asked for.
struct Kernel<'a> {
    found: &'a Found,
    signature: &'static Signature,
    /// Each image that holds it and was asked for, with the signature that it has there.
    images: Vec<(&'static Image, &'static Signature)>,
    /// What the named GPU gets.
    choice: Option<std::result::Result<&'static Image, String>>,
}

impl Arguments {
    /// A project's own configuration counts, so the command runs in its folder.
    pub fn enter_project(&mut self) -> Result {
        let Some(path) = self.path.take_if(|path| path.is_dir() || path.ends_with("Cargo.toml")) else {
            return Ok(());
        };
        let manifest = if path.is_dir() { path.join("Cargo.toml") } else { path.clone() };
        if !manifest.is_file() {
            let path = path.display();
            return Err(Exit::Usage.because(format!(
                "{path} is no project. Name a folder with a Cargo.toml, an image or a program"
            )));
        }
        let folder = std::path::absolute(&manifest).cannot("find", &path)?.with_file_name("");
        std::env::set_current_dir(folder).cannot("enter", &path)
    }
}

pub fn run(arguments: &Arguments) -> Result {
    let gpu = arguments.gpu.map(|arch| Gpu::new(arch, arguments.driver)).transpose()?;
    let archs = arguments.arch.as_deref().map(named_archs).transpose()?;
    let modules = match &arguments.path {
        Some(file) => finding::in_file(file)?,
        None => finding::in_project(&arguments.project)?,
    };
    let mut kernels = Vec::from_iter(modules.iter().flat_map(|found| kernels_of(found, gpu)));
    if let Some(name) = &arguments.kernel {
        keep_named(&mut kernels, name)?;
    }
    if let Some(archs) = archs {
        keep_archs(&mut kernels, &archs)?;
    }
    let is_whole = arguments.kernel.is_none() && arguments.arch.is_none();
    let modules = Vec::from_iter(
        modules.iter().filter(|found| is_whole || kernels.iter().any(|k| std::ptr::eq(k.found, *found))),
    );

    compile::use_jobs(arguments.jobs);
    if arguments.ptx || arguments.sass {
        return code::print(&kernels, gpu, arguments.sass, arguments.kernel.is_some());
    }
    let report = report::Report::new(&modules, &kernels, gpu);
    if arguments.json { output::print_json(&report) } else { output::print(&report.to_string()) }?;
    match (gpu, report.without_image()) {
        (Some(gpu), lacking @ 1..) => {
            Err(Exit::Finding.because(format!("{gpu} gets no image for {lacking} of these")))
        }
        _ => Ok(()),
    }
}

fn named_archs(list: &str) -> Result<Vec<Arch>> {
    let one = |request| match request {
        ArchRequest::One(arch, _) => Ok(arch),
        _ => Err(Exit::Usage.because("`--arch` takes names here, such as sm_90. Leave it out to see all")),
    };
    parse_archs(list, "--arch").map_err(|error| Exit::Usage.because(error))?.into_iter().map(one).collect()
}

fn kernels_of(found: &Found, gpu: Option<Gpu>) -> impl Iterator<Item = Kernel<'_>> {
    let by_name = |module: &'static Module| {
        HashMap::<&str, _>::from_iter(
            module.signatures().iter().map(|signature| (&*signature.name, signature)),
        )
    };
    let mut images = HashMap::<&str, Vec<_>>::new();
    for file in &found.files {
        let signatures = by_name(file);
        for image in file.images() {
            for signature in image.kernels().iter().filter_map(|name| signatures.get(name)) {
                images.entry(&signature.name).or_default().push((image, *signature));
            }
        }
    }
    found.whole.signatures().iter().map(move |signature| Kernel {
        found,
        signature,
        images: images.remove(&*signature.name).unwrap_or_default(),
        choice: gpu.map(|gpu| gpu.select(found.whole, Some(&signature.name))),
    })
}

impl Kernel<'_> {
    fn path(&self) -> String {
        format!("{}::{}", self.found.whole.name(), self.signature.name)
    }

    fn is_chosen(&self, image: &Image) -> bool {
        matches!(self.choice, Some(Ok(chosen)) if std::ptr::eq(chosen, image))
    }
}

fn keep_named(kernels: &mut Vec<Kernel>, name: &str) -> Result {
    let is_it =
        |kernel: &Kernel| [&*kernel.signature.name, &kernel.signature.entry, &kernel.path()].contains(&name);
    let has_exact = kernels.iter().any(is_it);
    let all = Vec::from_iter(kernels.iter().take(20).map(Kernel::path)).join(", ");
    let more = if kernels.len() > 20 { " and more" } else { "" };
    kernels.retain(|kernel| if has_exact { is_it(kernel) } else { kernel.path().contains(name) });
    match kernels[..] {
        [] => Err(Exit::Usage.because(format!("no kernel is named `{name}`. There are: {all}{more}"))),
        _ => Ok(()),
    }
}

fn keep_archs(kernels: &mut Vec<Kernel>, archs: &[Arch]) -> Result {
    let all = kernels.iter().flat_map(|kernel| &kernel.images).map(|(image, _)| image.arch().to_string());
    let all = Vec::from_iter(BTreeSet::from_iter(all)).join(", ");
    kernels.iter_mut().for_each(|kernel| kernel.images.retain(|(image, _)| archs.contains(&image.arch())));
    kernels.retain(|kernel| !kernel.images.is_empty());
    match kernels[..] {
        [] => Err(Exit::Usage.because(format!(
            "no image is for such an architecture, only for: {all}. `--gpu` says what a GPU would get"
        ))),
        _ => Ok(()),
    }
}
