//! The entry points of the CUDA driver, found at run time, and its error codes.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use libloading::Library;

use crate::{Error, ErrorKind, Result};

/// A context, stream, module or function.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(*mut c_void);

// SAFETY: the driver's handles are not tied to a thread, and its entry points are thread-safe.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub const NULL: Self = Self(std::ptr::null_mut());
}

pub const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

pub const OUT_OF_MEMORY: c_int = 2;
pub const STUB_LIBRARY: c_int = 34;
pub const NO_DEVICE: c_int = 100;

macro_rules! api {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[expect(non_snake_case, reason = "NVIDIA's own names")]
        pub struct Api {
            $(pub $name: unsafe extern "system" fn($($parameter),*) -> c_int,)*
        }

        /// # Safety
        ///
        /// `library` is the CUDA driver, and is never unloaded.
        unsafe fn find(library: &Library) -> Result<Api, String> {
            Ok(Api {$(
                // SAFETY: the type is the one in `cuda.h`, which never changes under a name.
                $name: *unsafe { library.get(stringify!($name)) }
                    .map_err(|_| format!("{LIBRARY} is not a working CUDA driver: it has no {}", stringify!($name)))?,
            )*})
        }
    };
}

api! {
    cuInit(c_uint);
    cuDriverGetVersion(*mut c_int);
    cuGetErrorName(c_int, *mut *const c_char);
    cuGetErrorString(c_int, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut c_char, c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuDevicePrimaryCtxRelease_v2(c_int);
    cuCtxGetCurrent(*mut Handle);
    cuCtxPushCurrent_v2(Handle);
    cuCtxPopCurrent_v2(*mut Handle);
    cuCtxGetLimit(*mut usize, c_int);
    cuCtxSetLimit(c_int, usize);
    cuStreamCreate(*mut Handle, c_uint);
    cuStreamSynchronize(Handle);
    cuStreamDestroy_v2(Handle);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemAlloc_v2(*mut u64, usize);
    cuMemFree_v2(u64);
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    cuMemHostGetDevicePointer_v2(*mut u64, *mut c_void, c_uint);
    cuMemFreeHost(*mut c_void);
    cuMemsetD8Async(u64, u8, usize, Handle);
    cuMemcpyHtoDAsync_v2(u64, *const u8, usize, Handle);
    cuMemcpyDtoHAsync_v2(*mut u8, u64, usize, Handle);
    cuModuleLoadDataEx(*mut Handle, *const u8, c_uint, *mut c_int, *mut *mut c_void);
    cuModuleUnload(Handle);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuModuleGetGlobal_v2(*mut u64, *mut usize, Handle, *const c_char);
    cuFuncGetAttribute(*mut c_int, c_int, Handle);
    cuFuncSetAttribute(Handle, c_int, c_int);
    cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *const u8, *mut *mut c_void);
}

/// Calls an entry point, in the caller's `unsafe` block, and turns its status into a `Result`.
macro_rules! cu {
    ($api:expr, $name:ident($($argument:expr),*)) => {
        $api.check(($api.$name)($($argument),*), stringify!($name))
    };
}
pub(super) use cu;

impl Api {
    /// Opens the driver on the first call.
    pub fn get() -> Result<&'static Self, &'static str> {
        static API: OnceLock<Result<Api, String>> = OnceLock::new();
        let open = || {
            // SAFETY: the library of this name is the driver. It starts threads, so it is never unloaded.
            unsafe {
                let library = Library::new(LIBRARY).map_err(|error| {
                    let cause =
                        std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
                    format!("the CUDA driver cannot be opened ({cause})")
                })?;
                find(Box::leak(Box::new(library)))
            }
        };
        API.get_or_init(open).as_ref().map_err(String::as_str)
    }

    #[inline]
    pub fn check(&self, status: c_int, call: &str) -> Result<()> {
        if status == 0 { Ok(()) } else { Err(self.error(status, call)) }
    }

    #[cold]
    fn error(&self, status: c_int, call: &str) -> Error {
        let [name, meaning] = [self.cuGetErrorName, self.cuGetErrorString].map(|describe| {
            let mut text = std::ptr::null();
            // SAFETY: on success the driver sets `text` to a static C string.
            unsafe {
                (describe(status, &mut text) == 0 && !text.is_null())
                    .then(|| CStr::from_ptr(text).to_string_lossy())
            }
        });
        let message = match (name, meaning) {
            (Some(name), Some(meaning)) => format!("{call} failed with {name}: {meaning}"),
            _ => format!("{call} failed with CUDA error {status}"),
        };
        match status {
            OUT_OF_MEMORY => Error::new(ErrorKind::OutOfMemory, message),
            // An uncorrectable ECC error, and the faults of a running kernel.
            214 | 700 | 702 | 710 | 714..=719 => Error::new(
                ErrorKind::DeviceLost,
                format!(
                    "{message}. The GPU's context is lost, and only a new process can use it again. If a safe kernel recurses, give it a larger `#[kernel(stack = ..)]`"
                ),
            ),
            _ => Error::new(ErrorKind::Driver, message),
        }
    }
}
