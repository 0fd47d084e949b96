//! What a machine has to run kernels on.

use std::fmt;

use warpsmith_image::{Arch, Capabilities, Capability, Signature, Vendor};

use crate::definition::Definition;
use crate::driver::{GPU_DRIVERS, GpuDriver, cpu};
use crate::{Error, ErrorKind, Module};

/// A GPU or the CPU. [`devices`] lists them, and [`GpuBackend::device`](crate::GpuBackend::device) is
/// a backend's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Device {
    /// What [`GpuBackend::open`](crate::GpuBackend::open) and `WARPSMITH_DEVICE` take, such as `cuda:1` or `cpu`.
    pub id: String,
    /// Such as `NVIDIA H100 80GB HBM3`.
    pub name: String,
    /// Who made it, whichever driver runs it.
    pub maker: Maker,
    /// Its architecture. The vendor of that names the driver's programming interface.
    pub arch: Arch,
    /// A GPU's multiprocessors, or the threads that the CPU uses.
    pub multiprocessors: usize,
    /// The lanes of a warp.
    pub warp_size: usize,
    /// The most shared memory that a block can have.
    pub shared_bytes: usize,
    /// All its memory, if that is known.
    pub memory_bytes: Option<usize>,
    /// Why it cannot run the modules that it was listed for, with the fix. A backend's own device has `None`.
    pub unusable: Option<String>,
    pub(crate) detail: String,
    pub(crate) is_cpu: bool,
    pub(crate) capabilities: Capabilities,
}

/// The company that made a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Maker {
    /// NVIDIA.
    Nvidia,
    /// AMD.
    Amd,
    /// Intel.
    Intel,
    /// Apple.
    Apple,
    /// Another, or one that the driver does not tell, as for the CPU.
    Other,
}

/// A driver that offers no device: it is not installed, does not start, or sees none. [`unavailable_drivers`] lists them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnavailableDriver {
    /// What the ids of its devices would start with, such as `cuda`.
    pub id: String,
    /// Whose devices those would be.
    pub vendor: Vendor,
    /// What is wrong, with the fix.
    pub reason: String,
}

/// How much memory a backend uses. [`GpuBackend::memory`](crate::GpuBackend::memory) tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// The bytes of its buffers, with those that only a graph keeps. Pinned and borrowed ones do not count.
    pub used_bytes: usize,
    /// What it has taken from the device: its buffers, and what its pool keeps for later ones.
    pub reserved_bytes: usize,
    /// What the device has left for everybody, if that is known.
    pub free_bytes: Option<usize>,
}

/// Every GPU, and then the CPU, each with the reason if it cannot run `modules`. It opens none of them.
///
/// [`unavailable_drivers`] says why a driver adds none.
///
/// ```
/// # static MODULES: &[&warpsmith::Module] = &[];
/// for device in warpsmith::devices(MODULES) {
///     match &device.unusable {
///         Some(why) => println!("{device}: {why}"),
///         None => println!("{}", warpsmith::GpuBackend::open(&device.id, MODULES)?),
///     }
/// }
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[must_use]
pub fn devices(modules: &[&'static Module]) -> Vec<Device> {
    let gpus = GPU_DRIVERS.iter().flat_map(|driver| (driver.devices)(modules).unwrap_or_default());
    gpus.chain([cpu::device(cpu::Mode::Compiled(None))]).collect()
}

/// The drivers that add nothing to [`devices`], each with the reason.
///
/// One that this program lacks, such as Metal's on Linux, is listed only if `modules` have code for it.
///
/// ```
/// # static MODULES: &[&warpsmith::Module] = &[];
/// for driver in warpsmith::unavailable_drivers(MODULES) {
///     println!("{}: {}", driver.id, driver.reason);
/// }
/// ```
#[must_use]
pub fn unavailable_drivers(modules: &[&'static Module]) -> Vec<UnavailableDriver> {
    let unavailable = |&GpuDriver { id, vendor, devices, .. }| {
        Some(UnavailableDriver { id: id.into(), vendor, reason: devices(modules).err()?.why })
    };
    GPU_DRIVERS.iter().filter_map(unavailable).collect()
}

/// The devices of one driver, which leaves the others unstarted.
///
/// # Errors
///
/// Why there are none.
pub fn devices_of(driver: &str) -> Result<Vec<Device>, crate::driver::Unavailable> {
    let driver = GPU_DRIVERS.iter().find(|known| known.id == driver);
    driver.map_or(Ok(Vec::new()), |driver| (driver.devices)(&[]))
}

impl Device {
    /// Whether it is a GPU, and not the CPU, which may be an OpenCL device too.
    pub fn is_gpu(&self) -> bool {
        !self.is_cpu
    }

    /// Whether its kernels can use this. The compiler finds what a Rust kernel needs, and a device that lacks any of it
    /// refuses that kernel.
    ///
    /// ```
    /// let cpu = warpsmith::GpuBackend::open("cpu", &[])?;
    /// assert!(cpu.device().has(warpsmith::Capability::F64));
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(capability)
    }

    pub(crate) fn check_needs(&self, kernel: &Signature, rust: Option<&Definition>) -> crate::Result<()> {
        let Some(lacking) = kernel.needs.iter().find(|need| !self.has(*need)) else { return Ok(()) };
        Err(self.refusal(kernel, rust, &format!("it needs {lacking}")))
    }

    /// The error for a kernel that does what this device cannot.
    pub(crate) fn refusal(
        &self,
        Signature { name, file, .. }: &Signature,
        rust: Option<&Definition>,
        why: &str,
    ) -> Error {
        let place = rust.map_or_else(|| format!("in {file}"), |own| format!("at {file}:{}", own.line));
        let message = format!(
            "kernel `{name}` {place} cannot run on {self}, because {why}. Do without, or use another device"
        );
        Error::new(ErrorKind::NoImage, message)
    }
}

/// Such as `NVIDIA H100 (cuda:0, sm_90)` or `CPU (16 threads)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} ({})", self.name, self.detail))
    }
}

/// Such as `no AMD GPU (hip): the HIP runtime sees no GPU`.
impl fmt::Display for UnavailableDriver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no {} GPU ({}): {}", self.vendor, self.id, self.reason)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_refuses_a_kernel_for_what_it_lacks() {
        let device =
            Device { capabilities: [Capability::F64].into_iter().collect(), ..cpu::device(cpu::Mode::Host) };
        let check = |needs: &str| {
            let text = format!("kernel sum sum 0 0 0 0 0 -\nneeds {needs}\nfile src/k.rs");
            device
                .check_needs(&Signature::parse_list(&text).unwrap()[0], None)
                .map_err(|error| error.to_string())
        };
        assert_eq!(check("f64"), Ok(()));
        let refusal = check("f64 wide-atomics").unwrap_err();
        assert!(refusal.starts_with("kernel `sum` in src/k.rs cannot run on CPU"), "{refusal}");
        assert!(refusal.contains("because it needs atomics of 64 bits"), "{refusal}");
    }
}
