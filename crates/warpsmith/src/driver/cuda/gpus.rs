//! Lists the NVIDIA GPUs without opening them.

use std::ffi::{CStr, c_int};
use std::fmt;

use warpsmith_image::{CudaDevice, CudaVersion, Sm};

use super::api::{self, Api, cu};
use crate::Result;

pub(crate) struct Gpu {
    pub ordinal: usize,
    pub device: CudaDevice,
    pub multiprocessors: u32,
    pub(super) api: &'static Api,
    pub(super) handle: c_int,
    /// The most that a block can opt in to.
    pub(super) shared_bytes: usize,
    name: String,
}

/// Why there is no GPU to use.
pub(crate) struct Unavailable {
    pub why: String,
    /// Whether the machine seems to have one all the same.
    pub has_gpu: bool,
}

/// At least one GPU, or why there is none.
pub(crate) fn gpus() -> Result<Vec<Gpu>, Unavailable> {
    let has_kernel_driver = || std::path::Path::new("/proc/driver/nvidia/gpus").exists();
    let api = Api::get().map_err(|why| Unavailable { why: why.into(), has_gpu: has_kernel_driver() })?;
    let no_device = || Unavailable { why: "the CUDA driver sees no GPU".into(), has_gpu: false };
    // SAFETY: the flags must be 0, and it may be called again.
    let gpus = match unsafe { (api.cuInit)(0) } {
        api::NO_DEVICE => return Err(no_device()),
        api::STUB_LIBRARY => {
            let why = format!(
                "{} is the toolkit's stub and not a driver. Take its folder off the library path",
                api::LIBRARY
            );
            return Err(Unavailable { why, has_gpu: has_kernel_driver() });
        }
        status => api.check(status, "cuInit").and_then(|()| list(api)),
    };
    match gpus {
        Ok(gpus) if gpus.is_empty() => Err(no_device()),
        Ok(gpus) => Ok(gpus),
        Err(error) => Err(Unavailable { why: error.to_string(), has_gpu: true }),
    }
}

fn list(api: &'static Api) -> Result<Vec<Gpu>> {
    const MULTIPROCESSORS: c_int = 16;
    const MAJOR: c_int = 75;
    const MINOR: c_int = 76;
    const SHARED_BYTES_OPT_IN: c_int = 97;

    let (mut count, mut version) = (0, 0);
    // SAFETY: each writes one integer.
    unsafe {
        cu!(api, cuDeviceGetCount(&mut count))?;
        cu!(api, cuDriverGetVersion(&mut version))?;
    }
    let driver = CudaVersion(version as u32 / 1000, version as u32 % 1000 / 10);
    let describe = |ordinal: c_int| {
        let (mut handle, mut name) = (0, [0u8; 256]);
        // SAFETY: the ordinal exists, and the name's last byte stays zero.
        unsafe {
            cu!(api, cuDeviceGet(&mut handle, ordinal))?;
            cu!(api, cuDeviceGetName(name.as_mut_ptr().cast(), 255, handle))?;
        }
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: it writes one integer.
            unsafe { cu!(api, cuDeviceGetAttribute(&mut value, which, handle)) }.map(|()| value as u32)
        };
        Ok(Gpu {
            ordinal: ordinal as usize,
            device: CudaDevice { capability: Sm::new(attribute(MAJOR)?, attribute(MINOR)?), driver },
            multiprocessors: attribute(MULTIPROCESSORS)?,
            api,
            handle,
            shared_bytes: attribute(SHARED_BYTES_OPT_IN)? as usize,
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        })
    };
    (0..count).map(describe).collect()
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (cuda:{}, {})", self.name, self.ordinal, self.device.capability)
    }
}
