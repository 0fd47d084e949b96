//! Judges the drivers and their devices.

use std::path::Path;

use indicatif::HumanBytes;
use warpsmith_build::tooling;
use warpsmith_image::{Arch, ArchRequest, CudaVersion, Gfx, PtxVersion, Sm};

use super::probe::{Device, Driver};
use super::project::Project;
use super::report::{Section, Status};
use crate::environment;
use crate::output::count;

pub fn check(drivers: &[Driver], projects: &[Project], section: &mut Section) {
    let is_good_gpu = |device: &Device| device.is_gpu && fault(device).is_none();
    let vendors = drivers.iter().filter(|driver| matches!(&*driver.name, "CUDA" | "HIP"));
    let has_vendors_gpu = vendors.flat_map(|driver| &driver.devices).any(is_good_gpu);
    for driver in drivers {
        // Programs turn to Vulkan only where a vendor's own driver has no GPU for them, and then take no software device.
        let is_spare = driver.name == "Vulkan"
            && (has_vendors_gpu
                || !driver.devices.is_empty() && driver.devices.iter().all(|own| !own.is_gpu));
        let worst = if is_spare { Status::Warning } else { Status::Problem };
        let (status, message) = judge(driver, projects);
        let check = section.add(status.min(worst), &driver.name, message);
        driver.library.iter().for_each(|library| check.at(Path::new(library)));
        check_toolkit(driver, projects, section);

        let has_good_one = driver.devices.iter().any(|device| fault(device).is_none());
        for device in &driver.devices {
            let Device { id, name, arch, memory_bytes, .. } = device;
            let is_plain = matches!(&**arch, "generic" | "vulkan");
            let arch = if is_plain { String::new() } else { format!(", {arch}") };
            let memory =
                memory_bytes.map(|bytes| format!(", {}", HumanBytes(bytes as u64))).unwrap_or_default();
            let (status, why) = match fault(device) {
                Some(why) => (if has_good_one { Status::Warning } else { worst }, Some(why)),
                None => match left_out(device, projects).filter(|_| !is_spare) {
                    Some(why) => (Status::Warning, Some(why)),
                    None => (Status::Ok, verdict(device)),
                },
            };
            section.add(
                status,
                id,
                format_args!("{name}{arch}{memory}{}", why.map(|why| format!(": {why}")).unwrap_or_default()),
            );
        }
    }
    match warpsmith::GpuBackend::open("cpu", &[]) {
        Ok(cpu) => section.add(Status::Ok, "cpu", cpu),
        Err(error) => section.add(Status::Problem, "cpu", error),
    };
    if let Some((device, origin)) = environment::variable("WARPSMITH_DEVICE") {
        section.add(Status::Note, "setting", format_args!("{origin} makes programs ask for `{device}`"));
    }
}

fn judge(driver: &Driver, projects: &[Project]) -> (Status, String) {
    let (version, floor) =
        (driver.version.map(|(major, minor)| CudaVersion(major, minor)), PtxVersion::FLOOR.oldest_driver());
    // A program starts OpenCL's drivers only if it has code for them.
    let is_started = driver.name != "OpenCL" || projects.iter().any(|project| project.has("cl"));
    let grave = if is_started { Status::Problem } else { Status::Warning };
    match (version, &driver.crash, &driver.unavailable) {
        (Some(version), ..) if version < floor => (
            Status::Problem,
            format!(
                "the driver is for CUDA {version}, and Warpsmith needs CUDA {floor} or later. \
                 Install NVIDIA's driver 450 or newer"
            ),
        ),
        (_, Some(how), _) => (
            grave,
            format!(
                "the driver {how}. Install it again, or remove it. Until then, set WARPSMITH_DEVICE to another device"
            ),
        ),
        (_, _, Some((why, has_gpu))) => {
            let fix = match &*driver.name {
                _ if driver.has_fix => "",
                "CUDA" if *has_gpu => {
                    "\nInstall NVIDIA's driver again, and restart. In a container, start it with `--gpus all`"
                }
                "CUDA" if driver.library.is_some() => "\nIf the machine has one, check CUDA_VISIBLE_DEVICES",
                "CUDA" => "\nFor an NVIDIA GPU, install NVIDIA's driver",
                "HIP" if driver.library.is_none() && !has_gpu => {
                    "\nFor an AMD GPU, install ROCm, or set ROCM_PATH to its folder"
                }
                "Vulkan" => {
                    "\nFor a GPU that neither CUDA nor HIP serves, install its Vulkan driver and Vulkan's loader"
                }
                _ => "",
            };
            (if *has_gpu { grave } else { Status::Note }, format!("{why}{fix}"))
        }
        (version, ..) => {
            let version =
                version.map(|version| format!(", with a driver for CUDA {version}")).unwrap_or_default();
            (Status::Ok, count(driver.devices.len(), "device") + &version)
        }
    }
}

/// A driver loads neither the PTX nor the cubins of a later major version than its own.
fn check_toolkit(driver: &Driver, projects: &[Project], section: &mut Section) {
    let Some((major, minor)) = driver.version.filter(|_| !driver.devices.is_empty()) else { return };
    let toolkits = projects
        .iter()
        .filter(|project| project.has("cu"))
        .filter_map(|p| tooling::cuda_version("nvcc", p.nvcc.as_deref()).ok());
    if let Some((path, toolkit)) = toolkits.into_iter().find(|(_, toolkit)| toolkit.0 > major) {
        let message = format!(
            "the driver, for CUDA {major}.{minor}, cannot load what the nvcc of CUDA {toolkit} makes. Update the driver, or \
             set NVCC to one of CUDA {major}"
        );
        section.add(Status::Problem, "CUDA", message).at(&path);
    }
}

/// Why no build could use it.
fn fault(device: &Device) -> Option<String> {
    let floor = match (Sm::parse(&device.arch), Gfx::parse(&device.arch)) {
        (Some(sm), _) if sm < Sm::FLOOR => Some(Arch::Sm(Sm::FLOOR)),
        (_, Some(gfx)) if gfx.id < Gfx::FLOOR.id => Some(Arch::Gfx(Gfx::FLOOR)),
        _ => None,
    };
    let too_old = floor.map(|floor| {
        format!("it is below the floor of {floor}, so kernels run on the CPU instead. Use a newer GPU")
    });
    too_old.or(device.unusable.clone())
}

/// What is said of a device that has been tested and has no fault.
fn verdict(device: &Device) -> Option<String> {
    let software = if device.is_gpu { "" } else { ". It is no GPU, so programs use it only by name" };
    device.has_passed.then(|| format!("it passes the test with known answers{software}"))
}

/// Why a list of architectures gives it no code.
fn left_out(device: &Device, projects: &[Project]) -> Option<String> {
    let lacking = |name| format!("the list of architectures has nothing that runs on it. Add {name}");
    let is_its_own = |arch: &Arch| device.id.starts_with(&arch.to_string());
    if let Some(arch) = [Arch::Vulkan, Arch::Metal].into_iter().find(is_its_own) {
        let serves = |request: &ArchRequest| match request {
            ArchRequest::One(own, _) => *own == arch,
            other => *other == ArchRequest::All,
        };
        let is_left_out = |project: &Project| {
            project.has("rs") && !project.archs.is_empty() && !project.archs.iter().any(serves)
        };
        return projects.iter().any(is_left_out).then(|| lacking(arch));
    }
    let (sm, gfx) = (Sm::parse(&device.arch), Gfx::parse(&device.arch));
    let name = sm.map(Arch::Sm).or(gfx.map(|gfx| Arch::Gfx(Gfx::new(gfx.id))))?;
    let is_served = |project: &Project| {
        let needs = tooling::needs_of_archs(&project.archs);
        let fits = |arch: &Arch, fits_sm: fn(Sm, Sm) -> bool| match *arch {
            Arch::Sm(own) => sm.is_some_and(|sm| fits_sm(own, sm)),
            Arch::Gfx(own) => gfx.is_some_and(|gfx| own.runs_on(gfx)),
            _ => false,
        };
        project.archs.is_empty()
            || project.archs.contains(&ArchRequest::Native)
            || needs.portable.iter().any(|arch| fits(arch, Sm::ptx_runs_on))
            || needs.assembled.iter().any(|arch| fits(arch, Sm::cubin_runs_on))
    };
    (!projects.iter().all(is_served)).then(|| lacking(name))
}

#[cfg(test)]
mod tests {
    use super::super::report::Report;
    use super::*;

    fn driver(name: &str, arch: &str, is_gpu: bool, unusable: Option<&str>) -> Driver {
        let mut driver = Driver::default();
        driver.name = name.into();
        driver.devices.push(Device {
            id: format!("{name}:0"),
            name: "Device".into(),
            arch: arch.into(),
            memory_bytes: None,
            is_gpu,
            unusable: unusable.map(String::from),
            has_passed: false,
        });
        driver
    }

    #[test]
    fn a_faulty_vulkan_device_is_a_problem_only_if_programs_would_use_it() {
        let counts = |drivers: &[Driver]| {
            let mut report = Report::default();
            check(drivers, &[], &mut report.section("devices"));
            [Status::Warning, Status::Problem].map(|status| report.count(status))
        };
        let faulty = |is_gpu| driver("Vulkan", "vulkan", is_gpu, Some("it is wrong"));
        assert_eq!(counts(&[faulty(true)]), [0, 1]);
        assert_eq!(counts(&[faulty(false)]), [1, 0]);
        assert_eq!(counts(&[driver("CUDA", "sm_90", true, None), faulty(true)]), [1, 0]);
    }
}
