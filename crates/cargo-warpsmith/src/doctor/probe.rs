//! Starts each driver in a process of its own, since one may crash or hang, alone or beside another.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use warpsmith_build::tooling;
use warpsmith_image::{Arch, Format, Image, Module};

use crate::failure::{Exit, Result};
use crate::output;

/// The hidden subcommand.
pub const PROBE: &str = "probe-driver";
/// Starts each line of the child's, because drivers print too.
const MARK: &str = "warpsmith-probe ";
/// Waking eight GPUs can take a quarter of a minute.
const PATIENCE: Duration = Duration::from_secs(60);

/// Each id, with its name and a part of its library's name.
const DRIVERS: [(&str, &str, &str); 5] = [
    ("cuda", "CUDA", "libcuda.so"),
    ("hip", "HIP", "libamdhip64"),
    ("vulkan", "Vulkan", "libvulkan.so"),
    ("opencl", "OpenCL", "libOpenCL"),
    ("metal", "Metal", "/Metal"),
];

/// What is known of a driver so far.
#[derive(Default, Serialize, Deserialize)]
pub struct Driver {
    pub name: String,
    pub library: Option<String>,
    /// The newest CUDA that it supports.
    pub version: Option<(u32, u32)>,
    pub devices: Vec<Device>,
    /// Why it has none, and whether the machine seems to have a GPU all the same.
    pub unavailable: Option<(String, bool)>,
    /// Whether that reason names its own fix.
    pub has_fix: bool,
    has_answered: bool,
    /// How its process ended, if that was not in order.
    pub crash: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Device {
    pub id: String,
    pub name: String,
    pub arch: String,
    pub memory_bytes: Option<usize>,
    pub is_gpu: bool,
    pub unusable: Option<String>,
    /// Whether it has just passed the test with known answers.
    pub has_passed: bool,
}

/// The child's part.
pub fn probe(id: &str) -> Result {
    let (.., library) =
        DRIVERS.iter().find(|(known, ..)| *known == id).ok_or(Exit::Usage.because("no such driver"))?;
    let tell = |driver: &mut Driver| {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
        let mut files = maps.lines().filter_map(|line| Some(&line[line.find('/')?..]));
        driver.library = files.find(|file| file.contains(library)).map(String::from);
        output::print(&format!("\n{MARK}{}\n", serde_json::to_string(driver).expect("it is plain data")))
    };
    let version = (id == "cuda").then(tooling::cuda_driver_version).flatten();
    let mut driver = Driver { version: version.map(|version| (version.0, version.1)), ..Driver::default() };
    tell(&mut driver)?;
    let describe = |device: warpsmith::Device| Device {
        arch: device.arch.to_string(),
        is_gpu: device.is_gpu(),
        has_passed: false,
        id: device.id,
        name: device.name,
        memory_bytes: device.memory_bytes,
        unusable: device.unusable,
    };
    match warpsmith::__private::devices_of(id) {
        Ok(devices) => driver.devices = devices.into_iter().map(describe).collect(),
        Err(none) => (driver.unavailable, driver.has_fix) = (Some((none.why, none.has_gpu)), none.has_fix),
    }
    if matches!(id, "vulkan" | "metal") {
        // The test may end the process, and the devices are then known all the same.
        tell(&mut driver)?;
        driver.devices.iter_mut().filter(|device| device.unusable.is_none()).for_each(test);
    }
    driver.has_answered = true;
    tell(&mut driver)
}

/// Opening a device runs the test with known answers, whose verdict then replaces the one that programs remember.
fn test(device: &mut Device) {
    // With a module of Rust kernels, a Mac's GPU that cannot run the test is refused, and not opened untested.
    static IMAGES: [Image; 2] = [
        Image::new(Arch::Vulkan, Format::Shaders, &[], &[]),
        Image::new(Arch::Metal, Format::Shaders, &[], &[]),
    ];
    static MODULE: Module = Module::new("doctor", "", &IMAGES, &[], None, false);
    warpsmith::__private::test_devices_afresh();
    match warpsmith::GpuBackend::open(&device.id, &[&MODULE]) {
        Ok(_) => device.has_passed = true,
        Err(error) => {
            // The error starts with the request and the device, which the report names anyway.
            let error = error.to_string();
            let why = error.split_once(&device.name).and_then(|(_, rest)| rest.split_once("), "));
            device.unusable = Some(why.map_or(&*error, |(_, why)| why).into());
        }
    }
}

/// The drivers of this system, asked side by side.
pub fn all() -> Vec<Driver> {
    let ask = |&(id, name, _): &(&str, &str, &str)| {
        let mut command = Command::new(std::env::current_exe().unwrap_or("cargo-warpsmith".into()));
        let driver = ask(command.args([PROBE, id]), PATIENCE);
        let driver = driver.unwrap_or_else(|error| Driver {
            crash: Some(format!("could not be asked ({error})")),
            ..Driver::default()
        });
        Driver { name: name.into(), ..driver }
    };
    let is_possible =
        |(id, ..): &&(&str, &str, &str)| *id == "opencl" || (*id == "metal") == cfg!(target_os = "macos");
    std::thread::scope(|scope| {
        let asking =
            Vec::from_iter(DRIVERS.iter().filter(is_possible).map(|driver| scope.spawn(move || ask(driver))));
        asking.into_iter().map(|thread| thread.join().expect("it does not panic")).collect()
    })
}

fn ask(command: &mut Command, patience: Duration) -> std::io::Result<Driver> {
    // A pipe could fill up, or be kept open by a process that the driver starts.
    let mut file = tempfile::tempfile()?;
    let mut child =
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file.try_clone()?).spawn()?;
    let start = Instant::now();
    let crash = loop {
        match child.try_wait()? {
            Some(status) => {
                break (!status.success()).then(|| format!("ends the process that starts it ({status})"));
            }
            // A process that hangs in the kernel does not even end when it is killed, so nothing waits for it.
            None if start.elapsed() > patience => {
                child.kill()?;
                break Some(format!("gives no answer in {} s", patience.as_secs()));
            }
            None => std::thread::sleep(Duration::from_millis(10)),
        }
    };
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    let text = String::from_utf8_lossy(&bytes);
    let told = text.lines().rev().find_map(|line| serde_json::from_str(line.strip_prefix(MARK)?).ok());
    let last_words = text.lines().rfind(|line| !line.trim().is_empty() && !line.starts_with(MARK));
    let driver: Driver = told.unwrap_or_default();
    let crash = crash.or((!driver.has_answered).then(|| "ends the process that starts it".into()));
    let crash =
        crash.map(|how| last_words.map_or(how.clone(), |words| format!("{how}, after `{}`", words.trim())));
    Ok(Driver { crash, ..driver })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_driver_that_hangs_is_given_up() {
        let driver = ask(Command::new("sleep").arg("100"), Duration::ZERO).unwrap();
        assert_eq!(driver.crash.as_deref(), Some("gives no answer in 0 s"));
    }
}
