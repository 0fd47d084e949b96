//! Chooses the image that a device and its driver should load.

use std::fmt;

use crate::{Arch, CudaVersion, Format, Image, Module, Sm, Vendor};

/// What the choice of an image depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CudaDevice {
    /// The compute capability.
    pub capability: Sm,
    /// The newest CUDA version that the driver supports.
    pub driver: CudaVersion,
}

/// Why no image fits, with the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoImage(pub(crate) String);

/// Picks the best image of `module` for `device`, among those that hold `kernel` if one is named.
///
/// Machine code wins over PTX, because it loads a thousand times faster. Within a format the newest and
/// most specific architecture wins.
///
/// Each loaded image has variables of its own. So a module with variables uses one image for all its kernels,
/// that of the newest architecture.
pub fn select(module: &Module, kernel: Option<&str>, device: CudaDevice) -> Result<&'static Image, NoImage> {
    let module = module.for_vendor(Vendor::Nvidia);
    let best = best_holding(module, kernel, device)?;
    let (Some(kernel), true) = (kernel, module.has_variables) else { return Ok(best) };
    match best_holding(module, None, device)? {
        only if only.kernels().contains(&kernel) => Ok(only),
        only => Err(NoImage(format!(
            "kernel `{kernel}` of module `{}` is in {best}, but the module's variables are those of {only}, which \
             lacks it. Define the kernel for every architecture, or move it to another file",
            module.name()
        ))),
    }
}

fn best_holding(
    module: &Module,
    kernel: Option<&str>,
    device: CudaDevice,
) -> Result<&'static Image, NoImage> {
    let holds_kernel = |image: &&Image| kernel.is_none_or(|name| image.kernels().contains(&name));
    let is_for_gpus = |image: &&Image| !matches!(image.format(), Format::Library | Format::Shaders);
    let candidates = || module.images().iter().filter(is_for_gpus).filter(holds_kernel);
    let fitting = || candidates().filter_map(|image| Some((image, fit(image, device.capability)?)));

    let loadable = fitting().filter(|(_, fit)| fit.oldest_driver <= device.driver);
    if let Some((image, _)) =
        loadable.max_by_key(|(_, fit)| (fit.is_cubin && !module.has_variables, fit.sm, fit.is_cubin))
    {
        return Ok(image);
    }

    let (name, Sm { major, minor, .. }) = (module.name(), device.capability);
    let subject = match kernel {
        Some(kernel) => format!("kernel `{kernel}` of module `{name}`"),
        None => format!("module `{name}`"),
    };
    if let Some((image, fit)) = fitting().min_by_key(|(_, fit)| fit.oldest_driver) {
        let (needed, driver) = (fit.oldest_driver, device.driver);
        // nvcc writes its toolkit's own PTX version, and Warpsmith the lowest that names the architecture.
        let is_from_nvcc = module.signatures().iter().all(|signature| signature.file.is_empty());
        let fix = match is_from_nvcc {
            true if needed.0 == driver.0 => {
                format!("add {}-real to WARPSMITH_ARCHS and rebuild", device.capability)
            }
            true => format!("rebuild with a toolkit of CUDA {driver} or older"),
            false => "add sm_70 to WARPSMITH_ARCHS and rebuild".into(),
        };
        return Err(NoImage(format!(
            "{subject} has {image}, which needs a driver for CUDA {needed}, but this driver is for CUDA {driver}. \
             Update the driver, or {fix}"
        )));
    }
    let embedded = candidates().map(Image::to_string).collect::<Vec<_>>().join(", ");
    let is_unknown =
        kernel.is_some_and(|name| module.signatures().iter().all(|signature| signature.name != name));
    Err(NoImage(if embedded.is_empty() && is_unknown && !module.images().is_empty() {
        format!(
            "{subject} exists only in the host build. The GPU build has no `cfg(test)` and no `cfg(debug_assertions)`: move the kernel out of them"
        )
    } else if embedded.is_empty() {
        let why: String = module.skipped().iter().map(|reason| format!(": {reason}")).collect();
        format!("{subject} was built without GPU code{why}")
    } else if candidates().all(|image| image.arch().vendor() != Vendor::Nvidia) {
        let why: String = module.skipped().iter().map(|reason| format!(": {reason}")).collect();
        format!("{subject} has no code for NVIDIA GPUs, only {embedded}{why}")
    } else {
        let needs = module.signatures().iter().find(|s| Some(&*s.name) == kernel).and_then(|s| s.min_arch);
        let fix = match needs.or(module.min_arch()) {
            _ if device.capability < Sm::FLOOR => "This GPU is below the floor of sm_70".into(),
            Some(sm) if !sm.ptx_runs_on(device.capability) => format!("It needs {sm}"),
            _ => format!("Add {} to WARPSMITH_ARCHS and rebuild", device.capability),
        };
        format!("{subject} has no code for compute capability {major}.{minor}, only {embedded}. {fix}")
    }))
}

struct Fit {
    is_cubin: bool,
    sm: Sm,
    oldest_driver: CudaVersion,
}

fn fit(image: &Image, device: Sm) -> Option<Fit> {
    let Arch::Sm(sm) = image.arch() else { return None };
    match image.format() {
        Format::Ptx(version) if sm.ptx_runs_on(device) => {
            Some(Fit { is_cubin: false, sm, oldest_driver: version.oldest_driver() })
        }
        // A driver loads machine code from any toolkit of its own major version.
        Format::Cubin(CudaVersion(major, _)) if sm.cubin_runs_on(device) => {
            Some(Fit { is_cubin: true, sm, oldest_driver: CudaVersion(major, 0) })
        }
        _ => None,
    }
}

impl fmt::Display for NoImage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NoImage {}
