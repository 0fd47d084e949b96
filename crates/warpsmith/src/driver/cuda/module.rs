//! Loads images, and finds kernels in them.

use std::ffi::{CStr, CString, c_int, c_void};

use warpsmith_device::__private::{PANIC_LINK, PanicLink};
use warpsmith_image::{Image, Signature};

use super::api::{Handle, cu};
use super::context::Context;
use crate::launch::Limits;
use crate::{Error, ErrorKind, Result};

const DYNAMIC_SHARED_BYTES: c_int = 8;

/// A kernel in a loaded module.
pub(crate) struct Entry {
    pub(super) handle: Handle,
    /// The most shared memory that a launch gets without opting in.
    pub(super) plain_shared_bytes: usize,
}

/// Loads `image`, which for PTX compiles it. The context is current.
pub(super) fn load(context: &Context, image: &Image) -> Result<Handle> {
    const ERROR_LOG: c_int = 5;
    const ERROR_LOG_SIZE: c_int = 6;
    // The driver wants PTX to end with a zero byte, and a cubin to be aligned.
    let mut copy = vec![0u64; image.bytes().len() / 8 + 1];
    bytemuck::cast_slice_mut(&mut copy)[..image.bytes().len()].copy_from_slice(image.bytes());

    let (mut module, mut log) = (Handle::NULL, vec![0u8; 16 << 10]);
    let mut options = [ERROR_LOG, ERROR_LOG_SIZE];
    let mut values = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut::<c_void>(log.len() - 1)];
    // SAFETY: the image came from the build, and each option has its value.
    let loaded = unsafe {
        cu!(
            context.api,
            cuModuleLoadDataEx(
                &mut module,
                copy.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr()
            )
        )
    };
    loaded.map(|()| module).map_err(|error| {
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        Error::new(error.kind(), format!("{error}\n{log}").trim_end())
    })
}

/// The address of the module's [`PanicLink`], if any of its kernels can panic. The context is current.
pub(super) fn panic_link(context: &Context, module: Handle) -> Result<Option<u64>> {
    const NOT_FOUND: c_int = 500;
    let (api, mut address, mut size) = (context.api, 0, 0);
    // SAFETY: the module is loaded, and each output is of the documented type.
    match unsafe { (api.cuModuleGetGlobal_v2)(&mut address, &mut size, module, PANIC_LINK.as_ptr()) } {
        NOT_FOUND => Ok(None),
        status => api
            .check(status, "cuModuleGetGlobal_v2")
            .map(|()| (size == size_of::<PanicLink>()).then_some(address)),
    }
}

/// Finds `kernel`, and its limits on a device that has `shared_bytes` for a block. The context is current.
pub(super) fn find(
    context: &Context,
    module: Handle,
    kernel: &Signature,
    shared_bytes: usize,
) -> Result<(Entry, Limits)> {
    const MOST_THREADS: c_int = 0;
    const STATIC_SHARED_BYTES: c_int = 1;
    let name = CString::new(&*kernel.entry)
        .map_err(|_| Error::new(ErrorKind::NotFound, "its name has a zero byte"))?;
    let mut handle = Handle::NULL;
    // SAFETY: the module is loaded.
    unsafe { cu!(context.api, cuModuleGetFunction(&mut handle, module, name.as_ptr())) }?;
    let attribute = |which| {
        let mut value = 0;
        // SAFETY: it writes one integer.
        unsafe { cu!(context.api, cuFuncGetAttribute(&mut value, which, handle)) }.map(|()| value as usize)
    };
    let shared_bytes = shared_bytes.saturating_sub(attribute(STATIC_SHARED_BYTES)?);
    let limits = Limits { threads: attribute(MOST_THREADS)?, shared_bytes };
    Ok((Entry { handle, plain_shared_bytes: attribute(DYNAMIC_SHARED_BYTES)? }, limits))
}

/// Lets launches of `entry` use up to `bytes` of shared memory. The context is current.
pub(super) fn allow_shared_bytes(context: &Context, entry: &Entry, bytes: usize) -> Result<()> {
    // SAFETY: the function is loaded.
    unsafe { cu!(context.api, cuFuncSetAttribute(entry.handle, DYNAMIC_SHARED_BYTES, bytes as c_int)) }
}
