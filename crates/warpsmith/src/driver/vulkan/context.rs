//! The loader, and a device that is opened through it.

use std::sync::OnceLock;

use ash::{Entry, Instance, StaticFn, vk};

use super::survey::Found;
use crate::{Error, ErrorKind, Result};

const LOADER: &str = if cfg!(windows) { "vulkan-1.dll" } else { "libvulkan.so.1" };

/// The one instance of the process, or why there is none. It is never destroyed.
pub fn instance() -> Result<&'static Instance, String> {
    static INSTANCE: OnceLock<Result<Instance, String>> = OnceLock::new();
    // SAFETY: the library is Vulkan's loader, whose one symbol has this type. It is never unloaded.
    let start = || unsafe {
        let library = libloading::Library::new(LOADER)
            .map_err(|_| format!("Vulkan's loader, {LOADER}, is not installed"))?;
        let find = *Box::leak(Box::new(library))
            .get("vkGetInstanceProcAddr")
            .map_err(|error| format!("{LOADER} is broken: {error}"))?;
        let application =
            vk::ApplicationInfo::default().engine_name(c"Warpsmith").api_version(vk::API_VERSION_1_3);
        let entry = Entry::from_static_fn(StaticFn { get_instance_proc_addr: find });
        entry
            .create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)
            .map_err(|status| match status {
                vk::Result::ERROR_INCOMPATIBLE_DRIVER => "no Vulkan driver is installed".into(),
                status => format!("Vulkan does not start: {status}"),
            })
    };
    INSTANCE.get_or_init(start).as_ref().map_err(Clone::clone)
}

/// Turns what a call of Vulkan's returns into an error that names the call.
pub trait Called<T> {
    fn of(self, call: &str) -> Result<T>;
}

impl<T> Called<T> for Result<T, vk::Result> {
    fn of(self, call: &str) -> Result<T> {
        self.map_err(|status| match status {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                Error::new(ErrorKind::OutOfMemory, format!("{call} found no memory"))
            }
            vk::Result::ERROR_DEVICE_LOST => Error::new(
                ErrorKind::DeviceLost,
                "the GPU gave up queued work. Look for a kernel that leaves its buffers, or that runs for seconds on a GPU \
                 with a display, and open a new backend",
            ),
            _ => Error::new(ErrorKind::Driver, format!("{call} failed: {status} ({})", status.as_raw())),
        })
    }
}

/// Everything that is made on the device keeps this alive.
pub struct Context {
    pub raw: ash::Device,
    pub found: Found,
}

impl Context {
    pub fn open(found: Found) -> Result<Self> {
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(found.queue_family)
            .queue_priorities(&[1.0])];
        let (mut wanted, names) =
            (found.wanted, Vec::from_iter(found.extensions.iter().map(|name| name.as_ptr())));
        let mut features = wanted.chain(&found.extensions);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .push_next(&mut features);
        // SAFETY: the survey has found the family, the extensions and the features on this device.
        let raw = unsafe { found.instance.create_device(found.raw, &info, None) }.of("vkCreateDevice")?;
        Ok(Self { raw, found })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: all that was made on it is gone.
        unsafe { self.raw.destroy_device(None) }
    }
}
