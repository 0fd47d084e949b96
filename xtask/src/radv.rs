//! Has RADV, which is Mesa's Vulkan driver for AMD's GPUs, compile the shaders for a GPU that it only pretends to have.
//!
//! A driver often ends the process when it cannot compile a shader. So the driver runs in child processes, each of which prints a
//! shader's name before it starts on that shader.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;

use ash::{Entry, StaticFn, ext, khr, vk};
use warpsmith_image::shaders::{DIRECT_BYTES, Feature, Features, Shader, Shaders, WARP_SIZE, constant};

use crate::workspace::{Built, Workspace};
use crate::{Result, debian, parallel, vendor_tools};

/// The command of xtask's that runs [`compile_share`].
pub const CHILD: &str = "radv-child";
/// The chip of the Radeon RX 7900.
const FAMILY: &str = "navi31";
/// The width of the block that each shader is compiled for.
const THREADS: u32 = 128;
/// `cargo xtask test` skips larger shaders, because the driver takes from seconds to minutes for a large kernel on tiles.
const MOST_KIB_IN_TESTS: usize = 64;

// A child prints a line with one of the first three words for each shader. After `START` comes `COMPILED`, unless the child fails.
const START: &str = "start";
const LEFT_OUT: &str = "left-out";
const TOO_LARGE: &str = "too-large";
const COMPILED: &str = "compiled";

/// The step of `cargo xtask test`. It also proves that a damaged shader would fail it.
pub fn check(workspace: &Workspace, built: &Built) -> Result {
    check_images(workspace, &built.images(".vulkan.shaders"), MOST_KIB_IN_TESTS)
}

/// `cargo xtask radv KIB IMAGE..`.
pub fn run(most_kib: &OsStr, images: &[OsString]) -> Result {
    let images = images.iter().map(std::path::absolute).collect::<std::io::Result<Vec<_>>>()?;
    check_images(&Workspace::new()?, &images, number(most_kib)?)
}

fn check_images(workspace: &Workspace, images: &[PathBuf], most_kib: usize) -> Result {
    let driver = Driver::install(workspace, most_kib)?;
    let outcome = driver.compile(images, std::thread::available_parallelism()?.get())?;
    let Some(sample) = &outcome.sample else {
        return Err("RADV was given no shader that it can compile".into());
    };
    driver.must_refuse_a_damaged_copy(sample)?;
    let left_out: usize = outcome.left_out.values().sum();
    eprintln!(
        "RADV compiled {} shaders for {FAMILY}, and {left_out} were left out for a missing feature",
        outcome.compiled
    );
    if outcome.too_large > 0 {
        eprintln!("SKIPPED on RADV: {} shaders of more than {most_kib} KiB", outcome.too_large);
    }
    for (lacking, count) in outcome.left_out {
        eprintln!("SKIPPED on RADV: {count} shaders that need {lacking}");
    }
    Ok(())
}

#[derive(Default)]
struct Outcome {
    compiled: usize,
    too_large: usize,
    /// How many shaders need each thing that the device lacks.
    left_out: BTreeMap<String, usize>,
    /// An image of which a shader was compiled.
    sample: Option<PathBuf>,
}

struct Driver<'a> {
    workspace: &'a Workspace,
    manifest: PathBuf,
    library_path: OsString,
    /// The size of the largest shader that it is given.
    most_kib: usize,
}

impl<'a> Driver<'a> {
    /// The driver is Debian's, because conda-forge builds only Mesa's drivers for the CPU.
    fn install(workspace: &'a Workspace, most_kib: usize) -> Result<Self> {
        let tools = workspace.target.join("tools");
        let folder = tools.join("radv");
        debian::unpack(&folder, "mesa-vulkan-drivers")?;
        let libraries = folder.join(format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH));
        let manifest = folder.join("radv.json");
        let driver = serde_json::json!({
            "library_path": libraries.join("libvulkan_radeon.so"),
            "api_version": "1.3.0",
        });
        fs::write(
            &manifest,
            serde_json::json!({ "file_format_version": "1.0.0", "ICD": driver }).to_string(),
        )?;
        let library_path = std::env::join_paths([vendor_tools::lavapipe(&tools)?.loader, libraries])?;
        Ok(Self { workspace, manifest, library_path, most_kib })
    }

    /// Divides the distinct shaders of the images among this many children.
    fn compile(&self, images: &[PathBuf], children: usize) -> Result<Outcome> {
        let outcome = Mutex::new(Outcome::default());
        parallel::for_each(&Vec::from_iter(0..children), |share| {
            let mut command = self.workspace.command(std::env::current_exe()?);
            command
                .arg(CHILD)
                .args([*share, children, self.most_kib].map(|number| number.to_string()))
                .args(images)
                .env("VK_DRIVER_FILES", &self.manifest)
                .env("LD_LIBRARY_PATH", &self.library_path)
                .env("RADV_FORCE_FAMILY", FAMILY)
                .env("MESA_SHADER_CACHE_DISABLE", "true");
            let ran = command.stdin(Stdio::null()).output()?;
            let (mut outcome, mut current) = (outcome.lock().expect("no worker panics"), None);
            let lines = String::from_utf8_lossy(&ran.stdout);
            for line in lines.lines() {
                match line.split_once(' ').unwrap_or((line, "")) {
                    (START, name) => current = name.split_once(' '),
                    (COMPILED, _) => {
                        outcome.compiled += 1;
                        outcome.sample = current.take().map(|(_, image)| image.into());
                    }
                    (LEFT_OUT, lacking) => *outcome.left_out.entry(lacking.into()).or_default() += 1,
                    (TOO_LARGE, _) => outcome.too_large += 1,
                    _ => eprintln!("{line}"),
                }
            }
            let (status, messages) = (ran.status, String::from_utf8_lossy(&ran.stderr));
            match current {
                Some((entry, image)) => {
                    Err(format!("{} in {image} ({status}):\n{messages}", blame(entry)).into())
                }
                None if status.success() => Ok(()),
                None => Err(format!("the process for RADV failed ({status}):\n{messages}").into()),
            }
        })?;
        Ok(outcome.into_inner()?)
    }

    /// Gives the driver the image's shaders with an instruction that does not exist, and expects the failure to name one of them.
    fn must_refuse_a_damaged_copy(&self, image: &Path) -> Result {
        const RETURN: u32 = 1 << 16 | 253;
        const UNKNOWN: u32 = 1 << 16 | 0xfffe;
        const ENTRY: &str = "damaged";
        let bytes = fs::read(image)?;
        let mut shaders = parse(&bytes, image)?;
        for shader in &mut shaders.shaders {
            let damaged = words(&shader.code).map(|word| if word == RETURN { UNKNOWN } else { word });
            (shader.entry, shader.code) = (ENTRY.into(), damaged.flat_map(u32::to_le_bytes).collect());
        }
        let copy = self.workspace.target.join("damaged.vulkan.shaders");
        fs::write(&copy, shaders.to_bytes())?;
        let outcome = self.compile(std::slice::from_ref(&copy), 1);
        fs::remove_file(copy)?;
        match outcome {
            Err(error) if error.to_string().starts_with(&blame(ENTRY)) => Ok(()),
            Err(error) => Err(error),
            Ok(_) => Err("RADV accepted a damaged shader, so this check proves nothing".into()),
        }
    }
}

fn number(text: &OsStr) -> Result<usize> {
    Ok(text.to_string_lossy().parse().map_err(|_| format!("`{}` is not a number", text.display()))?)
}

fn blame(entry: &str) -> String {
    format!("RADV failed on `{entry}`")
}

fn parse<'a>(bytes: &'a [u8], image: &Path) -> Result<Shaders<'a>> {
    Ok(Shaders::parse(bytes).ok_or_else(|| format!("{} is damaged", image.display()))?)
}

fn words(code: &[u8]) -> impl Iterator<Item = u32> {
    code.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word))
}

/// The work of one child. Its arguments are its number, the number of children, the limit in KiB and the images.
pub fn compile_share(arguments: &[OsString]) -> Result {
    let [share, children, most_kib, images @ ..] = arguments else { return Err("too few arguments".into()) };
    let (share, children, most_kib) = (number(share)?, number(children)?, number(most_kib)?);
    let (device, mut seen) = (Device::open()?, HashSet::new());
    for image in images.iter().map(Path::new) {
        let bytes = fs::read(image)?;
        for shader in parse(&bytes, image)?.shaders {
            if !seen.insert(shader.code.to_vec()) || seen.len().checked_rem(children) != Some(share) {
                continue;
            }
            if let Some(lacking) = device.lacking(&shader) {
                println!("{LEFT_OUT} {lacking}");
            } else if shader.code.len().div_ceil(1024) > most_kib {
                println!("{TOO_LARGE}");
            } else {
                println!("{START} {} {}", shader.entry, image.display());
                device.compile(&shader)?;
                println!("{COMPILED}");
            }
        }
    }
    Ok(())
}

/// The pretended GPU, with all its features enabled. It lasts until the process ends.
struct Device {
    raw: ash::Device,
    layout: vk::PipelineLayout,
    features: Features,
    shared_bytes: usize,
}

impl Device {
    fn open() -> Result<Self> {
        // SAFETY: the library is Vulkan's loader, whose one symbol has this type. It is never unloaded.
        let (instance, listed) = unsafe {
            let loader = Box::leak(Box::new(libloading::Library::new("libvulkan.so.1")?));
            let entry = Entry::from_static_fn(StaticFn {
                get_instance_proc_addr: *loader.get("vkGetInstanceProcAddr")?,
            });
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance = entry
                .create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let listed = instance.enumerate_physical_devices()?;
            (instance, listed)
        };
        let physical = *listed.first().ok_or("RADV lists no device")?;
        // SAFETY: the instance has listed the device.
        let (properties, extensions) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.enumerate_device_extension_properties(physical)?,
            )
        };
        let name = properties.device_name_as_c_str()?.to_string_lossy();
        if !name.to_lowercase().contains(FAMILY) {
            return Err(format!("the driver's device is {name}, and not {FAMILY}").into());
        }
        let needed = [
            khr::workgroup_memory_explicit_layout::NAME,
            khr::shader_maximal_reconvergence::NAME,
            ext::shader_atomic_float::NAME,
        ];
        for name in needed {
            if !extensions.iter().any(|own| own.extension_name_as_c_str() == Ok(name)) {
                return Err(format!("this RADV is too old, since it lacks {name:?}").into());
            }
        }

        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut layout = vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR::default();
        let mut reconvergence = vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default();
        let mut atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
        let mut all = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut v11)
            .push_next(&mut v12)
            .push_next(&mut v13)
            .push_next(&mut layout)
            .push_next(&mut reconvergence)
            .push_next(&mut atomics);
        // SAFETY: the device knows each structure in the chain.
        unsafe { instance.get_physical_device_features2(physical, &mut all) };
        // The runtime does not ask for these checks of bounds, which change the compiled code.
        all.features.robust_buffer_access = vk::FALSE;
        let (core, names) = (all.features, needed.map(|name| name.as_ptr()));
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .push_next(&mut all);
        let ranges = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(DIRECT_BYTES as u32)];
        // SAFETY: the device has these extensions and features, and every device has a first family of queues.
        let (layout, raw) = unsafe {
            let raw = instance.create_device(physical, &info, None)?;
            let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
            (raw.create_pipeline_layout(&info, None)?, raw)
        };

        let features = [
            (Feature::F64, core.shader_float64),
            (Feature::WideAtomics, v12.shader_buffer_int64_atomics & v12.shader_shared_int64_atomics),
            (Feature::Ordering, v12.vulkan_memory_model),
            (Feature::Warps, v13.subgroup_size_control & v13.compute_full_subgroups),
            (
                Feature::AtomicF32,
                atomics.shader_buffer_float32_atomic_add & atomics.shader_shared_float32_atomic_add,
            ),
            (
                Feature::AtomicF64,
                atomics.shader_buffer_float64_atomic_add & atomics.shader_shared_float64_atomic_add,
            ),
        ];
        let features = features.into_iter().filter(|(_, has)| *has != 0).map(|(own, _)| own).collect();
        Ok(Self {
            raw,
            layout,
            features,
            shared_bytes: properties.limits.max_compute_shared_memory_size as usize,
        })
    }

    /// Why the runtime would not give this shader to the driver.
    fn lacking(&self, shader: &Shader) -> Option<&'static str> {
        let feature = shader.features.iter().find(|own| !self.features.contains(*own));
        let is_too_large = shader.shared_bytes > self.shared_bytes;
        feature.map(Feature::description).or(is_too_large.then_some("more shared memory than a block has"))
    }

    /// Makes a pipeline as the runtime does for a launch with 1 KiB of shared memory.
    fn compile(&self, shader: &Shader) -> Result {
        let code = with_float_rules(shader).ok_or("the shader has no entry point")?;
        let mut numbers = [THREADS, 1, 1, 0, 0, 0];
        numbers[constant::THREADS as usize] = THREADS;
        numbers[constant::SHARED_BYTES as usize] = (shader.shared_bytes + 1024).min(self.shared_bytes) as u32;
        let places = Vec::from_iter((0..numbers.len() as u32).map(|number| vk::SpecializationMapEntry {
            constant_id: number,
            offset: 4 * number,
            size: 4,
        }));
        let numbers = numbers.map(u32::to_ne_bytes);
        let constants = vk::SpecializationInfo::default().map_entries(&places).data(numbers.as_flattened());
        let mut lanes = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(WARP_SIZE);
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .name(c"run")
            .specialization_info(&constants);
        if shader.features.contains(Feature::Warps) {
            stage =
                stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS).push_next(&mut lanes);
        }
        // SAFETY: the device has the shader's features. Invalid code may crash the driver, which is what this process is there to show.
        unsafe {
            let module =
                self.raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
            let info =
                vk::ComputePipelineCreateInfo::default().stage(stage.module(module)).layout(self.layout);
            let pipelines = self.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            self.raw.destroy_pipeline(pipelines.map_err(|(_, status)| status)?[0], None);
            self.raw.destroy_shader_module(module, None);
        }
        Ok(())
    }
}

/// The shader's words with the rules that the runtime adds on this GPU: signed zeros, infinities, NaNs and subnormal numbers are
/// kept, and results are rounded to the nearest even float.
fn with_float_rules(shader: &Shader) -> Option<Vec<u32>> {
    const HEADER_WORDS: usize = 5;
    const ENTRY_POINT: u32 = 15;
    const EXECUTION_MODE: u32 = 4 << 16 | 16;
    const CAPABILITY: u32 = 2 << 16 | 17;
    /// SPIR-V's capability and execution mode for each rule.
    const RULES: [(u32, u32); 3] = [(4466, 4461), (4467, 4462), (4464, 4459)];
    let mut words = Vec::from_iter(words(&shader.code));
    let after = |at: usize| Some(at + (*words.get(at)? as usize >> 16).max(1));
    let mut at = HEADER_WORDS;
    while words.get(at)? & 0xffff != ENTRY_POINT {
        at = after(at)?;
    }
    let (entry, end) = (*words.get(at + 2)?, after(at).filter(|end| *end <= words.len())?);
    let widths: &[u32] = if shader.features.contains(Feature::F64) { &[32, 64] } else { &[32] };
    let modes = widths.iter().flat_map(|width| RULES.map(|(_, mode)| [EXECUTION_MODE, entry, mode, *width]));
    words.splice(end..end, modes.flatten());
    words.splice(HEADER_WORDS..HEADER_WORDS, RULES.into_iter().flat_map(|(own, _)| [CAPABILITY, own]));
    Some(words)
}
