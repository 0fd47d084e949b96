//! What `inspect` says of kernels, as JSON and as text.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use warpsmith_build::{ComputeTarget, PtxasTarget, tooling};
use warpsmith_image::shaders::Feature;
use warpsmith_image::{Format, Image, Signature, Sm};

use super::finding::Found;
use super::gpu::Gpu;
use super::resources::{self, Measured, Resources};
use super::signature::{self, Declarations};
use crate::output::{self, BAD, FAINT, GOOD, STRONG, paint};
use crate::progress::Progress;

#[derive(Serialize)]
pub struct Report {
    gpu: Option<String>,
    modules: Vec<Module>,
}

#[derive(Serialize)]
struct Module {
    package: Option<String>,
    name: &'static str,
    skipped: &'static [&'static str],
    /// Why the named GPU gets nothing of a module in which no kernel is known.
    no_image: Option<String>,
    kernels: Vec<Kernel>,
}

#[derive(Serialize)]
struct Kernel {
    name: &'static str,
    signature: String,
    params: Vec<Param>,
    block: Option<[u32; 3]>,
    most_threads: Option<usize>,
    min_arch: Option<String>,
    images: Vec<Row>,
    /// What the compiler decided for it, and why.
    notes: Vec<String>,
    /// Why the named GPU gets none of them.
    no_image: Option<String>,
}

#[derive(Serialize)]
struct Param {
    name: &'static str,
    kind: String,
    size: usize,
    align: usize,
    #[serde(rename = "type")]
    ty: Option<&'static str>,
}

/// A kernel in one image.
#[derive(Serialize)]
struct Row {
    description: String,
    arch: String,
    format: &'static str,
    symbol: &'static str,
    /// Whether the named GPU gets it.
    chosen: bool,
    assembled_for: Option<String>,
    /// What a Vulkan or Metal device must have to run it.
    features: Vec<&'static str>,
    /// Why an image of shaders has no code for it.
    refusal: Option<String>,
    #[serde(flatten)]
    resources: Resources,
}

const NO_PTXAS: &str =
    "the registers and spills of PTX are unknown without ptxas. `cargo warpsmith setup --nvcc` installs it";

/// An image, by its address, and the GPU that would load it.
type Job = (usize, Option<Sm>);

pub fn format_name(format: Format) -> &'static str {
    match format {
        Format::Ptx(_) => "ptx",
        Format::Cubin(_) => "cubin",
        Format::Hsaco => "hsaco",
        Format::Library => "library",
        Format::SpirV => "spir-v",
        Format::OpenClC => "opencl-c",
        Format::Metallib => "metallib",
        Format::Shaders => "shaders",
        _ => "other",
    }
}

impl Report {
    pub fn new(modules: &[&Found], kernels: &[super::Kernel], gpu: Option<Gpu>) -> Self {
        let job = |kernel: &super::Kernel, image: &Image| {
            (std::ptr::from_ref(image).addr(), gpu.and_then(Gpu::sm).filter(|_| kernel.is_chosen(image)))
        };
        let jobs = kernels.iter().flat_map(|k| {
            k.images.iter().map(move |(image, _)| (job(k, image), (k.found.whole.name(), *image)))
        });
        let (measured, mut declarations) =
            (measure_all(&Vec::from_iter(BTreeMap::from_iter(jobs))), Declarations::default());
        let mut describe = |kernel: &super::Kernel| {
            let own @ Signature { name, params, block, most_threads, min_arch, file, .. } = kernel.signature;
            let root = kernel.found.root.as_deref().filter(|_| !file.is_empty());
            let declared = root.and_then(|root| declarations.of(root, own));
            let row = |&(image, signature)| {
                Row::new(image, signature, &measured[&job(kernel, image)], kernel.is_chosen(image))
            };
            let on_shaders = kernel.images.iter().filter_map(|(image, signature)| {
                Some(measured[&job(kernel, image)].shaders.get(&*signature.entry)?.notes(image.arch()))
            });
            Kernel {
                name,
                signature: format!(
                    "{name}{}",
                    declared.map_or_else(|| signature::from_layout(own), String::from)
                ),
                params: params.iter().map(Param::new).collect(),
                block: *block,
                most_threads: *most_threads,
                min_arch: min_arch.or(kernel.found.whole.min_arch()).map(|sm| sm.to_string()),
                images: kernel.images.iter().map(row).collect(),
                notes: notes(own, kernel.found).into_iter().chain(on_shaders.flatten()).collect(),
                no_image: kernel.choice.clone().and_then(Result::err),
            }
        };
        let module = |found: &&Found| Module {
            package: found.package.clone(),
            name: found.whole.name(),
            skipped: found.whole.skipped(),
            no_image: gpu
                .filter(|_| found.whole.signatures().is_empty())
                .and_then(|gpu| gpu.select(found.whole, None).err()),
            kernels: kernels
                .iter()
                .filter(|kernel| std::ptr::eq(kernel.found, *found))
                .map(&mut describe)
                .collect(),
        };
        Self { gpu: gpu.map(|gpu| gpu.to_string()), modules: modules.iter().map(module).collect() }
    }

    /// How many kernels, and modules without any, the named GPU cannot run.
    pub fn without_image(&self) -> usize {
        let kernels = self.modules.iter().flat_map(|module| &module.kernels).map(|kernel| &kernel.no_image);
        self.modules.iter().map(|module| &module.no_image).chain(kernels).flatten().count()
    }
}

fn notes(kernel: &Signature, module: &Found) -> Vec<String> {
    let needs = kernel.needs.iter().map(|need| format!("It needs {need}"));
    let on_gpu = kernel.remarks.iter().cloned();
    let on_cpu = module.notes.iter().filter(|(name, _)| *name == kernel.name).map(|(_, note)| note.clone());
    needs.chain(on_gpu).chain(on_cpu).collect()
}

/// What cannot be measured is unknown, with a warning.
fn measure_all(jobs: &[(Job, (&str, &'static Image))]) -> BTreeMap<Job, Measured> {
    let (ptxas, progress) = (PtxasTarget::new(), Progress::new("Assembling"));
    let results = tooling::in_parallel(jobs, |&((_, gpu), (module, image))| {
        if matches!(image.format(), Format::Ptx(_)) && ptxas.find_compiler().is_none() {
            return Err(NO_PTXAS.into());
        }
        let line = progress.line(format!("{module}, {image}"));
        let measured = resources::measure(image, gpu, &ptxas);
        line.finish_and_clear();
        measured.map_err(|why| format!("cannot measure {image} of `{module}`: {why}"))
    });
    BTreeSet::from_iter(results.iter().filter_map(|result| result.as_ref().err()))
        .into_iter()
        .for_each(output::warn);
    jobs.iter().zip(results).map(|((job, _), result)| (*job, result.unwrap_or_default())).collect()
}

impl Param {
    fn new(param: &'static warpsmith_image::Param) -> Self {
        let ty = Some(&*param.ty).filter(|ty| !ty.is_empty());
        Self {
            name: &param.name,
            kind: format!("{:?}", param.kind),
            size: param.size,
            align: param.align,
            ty,
        }
    }
}

impl Row {
    fn new(image: &Image, signature: &'static Signature, measured: &Measured, chosen: bool) -> Self {
        let mut resources = measured.kernels.get(&*signature.entry).copied().unwrap_or_default();
        let shader = measured.shaders.get(&*signature.entry);
        // The runtime passes a Rust kernel all its shared memory at the launch, so only a shader declares any.
        let of_rust = shader.map_or(0, |shader| shader.shared_bytes as u64);
        let declared = resources.shared_bytes.or((!signature.file.is_empty()).then_some(of_rust));
        resources.shared_bytes = declared.map(|bytes| bytes.saturating_add(signature.shared_bytes as u64));
        Self {
            description: image.to_string(),
            arch: image.arch().to_string(),
            format: format_name(image.format()),
            symbol: &signature.entry,
            chosen,
            assembled_for: measured.assembled_for.map(|sm| sm.to_string()),
            features: shader.iter().flat_map(|shader| shader.needs.iter()).map(Feature::word).collect(),
            refusal: shader.and_then(|shader| shader.refusal.clone()),
            resources,
        }
    }

    fn cells(&self) -> [String; 5] {
        let Resources {
            registers,
            spill_store_bytes,
            spill_load_bytes,
            spilled_registers,
            stack_bytes,
            shared_bytes,
        } = self.resources;
        let spills = match (spill_store_bytes.zip(spill_load_bytes), spilled_registers) {
            (Some((0, 0)), _) | (_, Some(0)) => Some("none".into()),
            (Some((stores, loads)), _) => Some(format!("{stores} B stored, {loads} B loaded")),
            (None, registers) => registers.map(|registers| output::count(registers as usize, "register")),
        };
        let other = self.assembled_for.as_ref().filter(|arch| **arch != self.arch);
        let [stack, shared] =
            [stack_bytes, shared_bytes].map(|bytes| bytes.map(|bytes| format!("{bytes} B")));
        let image = match other {
            Some(arch) => format!("{}, as {arch}", self.description),
            None if self.refusal.is_some() => format!("{}, refused", self.description),
            None => self.description.clone(),
        };
        [Some(image), registers.map(|count| count.to_string()), spills, stack, shared]
            .map(|cell| cell.unwrap_or("-".into()))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const TITLES: [&str; 5] = ["image", "registers", "spills", "stack", "shared"];
        let gpu = self.gpu.as_deref().unwrap_or_default();
        let refusal = |why: &String| format!("{} {why}", paint(BAD, format_args!("{gpu} gets no image:")));
        for (place, Module { package, name, skipped, no_image, kernels }) in self.modules.iter().enumerate() {
            let package = package.as_ref().map(|package| format!(" of {package}")).unwrap_or_default();
            writeln!(f, "{}module {}{package}", if place == 0 { "" } else { "\n" }, paint(STRONG, name))?;
            skipped.iter().try_for_each(|why| writeln!(f, "  left out: {why}"))?;
            no_image.iter().try_for_each(|why| writeln!(f, "  {}", refusal(why)))?;
            if kernels.is_empty() {
                writeln!(f, "  no kernel is known")?;
            }

            let rows = Vec::from_iter(kernels.iter().flat_map(|kernel| &kernel.images).map(Row::cells));
            let widths: [usize; 5] = std::array::from_fn(|at| {
                rows.iter().map(|row| row[at].len()).fold(TITLES[at].len(), usize::max)
            });
            let line = |[image, rest @ ..]: [&str; 5]| {
                let rest = rest.iter().zip(&widths[1..]).map(|(cell, width)| format!("  {cell:>width$}"));
                format!("    {image:0$}{1}", widths[0], String::from_iter(rest))
            };
            for kernel in kernels {
                writeln!(f, "\n  {}{}", paint(STRONG, &kernel.signature), kernel.requirements())?;
                if !kernel.images.is_empty() {
                    writeln!(f, "{}", paint(FAINT, line(TITLES)))?;
                }
                for row in &kernel.images {
                    let mark =
                        if row.chosen { paint(GOOD, format_args!("  <- {gpu}")) } else { String::new() };
                    writeln!(f, "{}{mark}", line(row.cells().each_ref().map(String::as_str)))?;
                }
                kernel.notes.iter().try_for_each(|note| writeln!(f, "    {note}."))?;
                kernel.no_image.iter().try_for_each(|why| writeln!(f, "    {}", refusal(why)))?;
            }
        }
        Ok(())
    }
}

impl Kernel {
    fn requirements(&self) -> String {
        let all = [
            self.block.map(|block| format!(", block {block:?}")),
            self.most_threads.map(|most| format!(", at most {most} threads")),
            self.min_arch.as_ref().map(|arch| format!(", needs {arch}")),
        ];
        all.into_iter().flatten().collect()
    }
}
