//! Loads images, and finds kernels in them.

use std::ffi::{CStr, CString, c_int, c_void};

use warpsmith_device::__private::Link;
use warpsmith_image::{Image, Signature, ptx};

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
    const LINE_INFO: c_int = 13;
    // The driver wants PTX to end with a zero byte, and a cubin to be aligned.
    let mut copy = vec![0u64; image.bytes().len() / 8 + 1];
    bytemuck::cast_slice_mut(&mut copy)[..image.bytes().len()].copy_from_slice(image.bytes());

    let (mut module, mut log) = (Handle::NULL, vec![0u8; 16 << 10]);
    let has_lines = std::str::from_utf8(image.bytes()).is_ok_and(ptx::has_lines);
    let mut options = [ERROR_LOG, ERROR_LOG_SIZE, LINE_INFO];
    let number = std::ptr::without_provenance_mut::<c_void>;
    let mut values = [log.as_mut_ptr().cast(), number(log.len() - 1), number(has_lines.into())];
    // SAFETY: the image came from the build, and each option has its value.
    let loaded = unsafe {
        cu!(
            context.api,
            cuModuleLoadDataEx(
                &mut module,
                copy.as_ptr().cast(),
                3,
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

/// The address of the module's [`Link`] of this name, if it has one. The context is current.
pub(super) fn link(context: &Context, module: Handle, name: &CStr) -> Result<Option<u64>> {
    Ok(global(context, module, name)?
        .and_then(|(address, size)| (size == size_of::<Link>()).then_some(address)))
}

/// The address and size of the module's variable of this name, if it has one. The context is current.
pub(super) fn global(context: &Context, module: Handle, name: &CStr) -> Result<Option<(u64, usize)>> {
    const NOT_FOUND: c_int = 500;
    let (api, mut address, mut size) = (context.api, 0, 0);
    // SAFETY: the module is loaded, and each output is of the documented type.
    match unsafe { (api.cuModuleGetGlobal_v2)(&mut address, &mut size, module, name.as_ptr()) } {
        NOT_FOUND => Ok(None),
        status => api.check(status, "cuModuleGetGlobal_v2").map(|()| Some((address, size))),
    }
}

pub(super) fn c_name(symbol: &str) -> Result<CString> {
    CString::new(symbol).map_err(|_| Error::new(ErrorKind::NotFound, "its name has a zero byte"))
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
    const OWN_STACK_BYTES: c_int = 3;
    let (name, mut handle) = (c_name(&kernel.entry)?, Handle::NULL);
    // SAFETY: the module is loaded.
    unsafe { cu!(context.api, cuModuleGetFunction(&mut handle, module, name.as_ptr())) }?;
    let attribute = |which| {
        let mut value = 0;
        // SAFETY: it writes one integer.
        unsafe { cu!(context.api, cuFuncGetAttribute(&mut value, which, handle)) }.map(|()| value as usize)
    };
    if kernel.stack_bytes > 0 {
        reserve_stack(context, attribute(OWN_STACK_BYTES)?.saturating_add(kernel.stack_bytes))?;
    }
    let shared_bytes = shared_bytes.saturating_sub(attribute(STATIC_SHARED_BYTES)?);
    let limits = Limits { threads: attribute(MOST_THREADS)?, shared_bytes };
    Ok((Entry { handle, plain_shared_bytes: attribute(DYNAMIC_SHARED_BYTES)? }, limits))
}

/// Lets launches of `entry` use up to `bytes` of shared memory. The context is current.
pub(super) fn allow_shared_bytes(context: &Context, entry: &Entry, bytes: usize) -> Result<()> {
    // SAFETY: the function is loaded.
    unsafe { cu!(context.api, cuFuncSetAttribute(entry.handle, DYNAMIC_SHARED_BYTES, bytes as c_int)) }
}

/// Gives every thread of the context at least this much stack. The context is current.
fn reserve_stack(context: &Context, bytes: usize) -> Result<()> {
    const STACK_SIZE: c_int = 0;
    // The limit belongs to the context, which backends share, and one must not lower what another has just raised.
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let (_guard, mut current) = (ONE_AT_A_TIME.lock(), 0);
    // SAFETY: the first writes one size, and the second takes only numbers.
    unsafe {
        cu!(context.api, cuCtxGetLimit(&mut current, STACK_SIZE))?;
        if current < bytes {
            let refusal =
                |error: Error| error.during(format_args!("cannot give each thread {bytes} bytes of stack"));
            cu!(context.api, cuCtxSetLimit(STACK_SIZE, bytes)).map_err(refusal)?;
        }
    }
    Ok(())
}
