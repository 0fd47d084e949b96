//! The entry points of the CUDA driver.

pub mod sys;

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use libloading::Library;

use self::sys::*;
use crate::{Handle, cause};

pub const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

macro_rules! table {
    ($(#[$doc:meta])* $table:ident $([$($field:ident: $type:ty = $value:expr),*])? { $($name:ident($($parameter:ty),*);)* }) => {
        $(#[$doc])*
        #[expect(non_snake_case, reason = "NVIDIA's own names")]
        pub struct $table {
            $($(pub $field: $type,)*)?
            $(pub $name: unsafe extern "system" fn($($parameter),*) -> c_int,)*
        }

        impl $table {
            /// Fails with the name that is missing.
            ///
            /// # Safety
            ///
            /// `library` is the CUDA driver, and is never unloaded.
            unsafe fn find(library: &Library) -> Result<Self, &'static str> {
                // SAFETY: each type is the one in `cuda.h`, which never changes under a name.
                unsafe {
                    Ok(Self {
                        $($name: *library.get(stringify!($name)).map_err(|_| stringify!($name))?,)*
                        $($($field: $value(library).ok(),)*)?
                    })
                }
            }
        }
    };
}

table! {
    /// What every driver for CUDA 11.0 has.
    Api [pools: Option<PoolApi> = PoolApi::find, maps: Option<TensorMapApi> = TensorMapApi::find, overlap: Option<OverlapApi> = OverlapApi::find] {
        cuInit(c_uint);
        cuDriverGetVersion(*mut c_int);
        cuGetErrorName(c_int, *mut *const c_char);
        cuGetErrorString(c_int, *mut *const c_char);
        cuDeviceGetCount(*mut c_int);
        cuDeviceGet(*mut c_int, c_int);
        cuDeviceGetName(*mut c_char, c_int, c_int);
        cuDeviceGetAttribute(*mut c_int, c_int, c_int);
        cuDeviceTotalMem_v2(*mut usize, c_int);
        cuDevicePrimaryCtxRetain(*mut Handle, c_int);
        cuDevicePrimaryCtxRelease_v2(c_int);
        cuCtxGetCurrent(*mut Handle);
        cuCtxSetCurrent(Handle);
        cuCtxPushCurrent_v2(Handle);
        cuCtxPopCurrent_v2(*mut Handle);
        cuCtxGetLimit(*mut usize, c_int);
        cuCtxSetLimit(c_int, usize);
        cuStreamCreate(*mut Handle, c_uint);
        cuStreamGetCtx(Handle, *mut Handle);
        cuStreamIsCapturing(Handle, *mut c_int);
        cuStreamSynchronize(Handle);
        cuStreamWaitEvent(Handle, Handle, c_uint);
        cuStreamDestroy_v2(Handle);
        cuEventCreate(*mut Handle, c_uint);
        cuEventRecord(Handle, Handle);
        cuEventQuery(Handle);
        cuEventSynchronize(Handle);
        cuEventElapsedTime(*mut f32, Handle, Handle);
        cuEventDestroy_v2(Handle);
        cuMemGetInfo_v2(*mut usize, *mut usize);
        cuMemAlloc_v2(*mut u64, usize);
        cuMemFree_v2(u64);
        cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
        cuMemFreeHost(*mut c_void);
        cuPointerGetAttribute(*mut c_void, c_int, u64);
        cuMemsetD8Async(u64, u8, usize, Handle);
        cuMemsetD16Async(u64, u16, usize, Handle);
        cuMemsetD32Async(u64, c_uint, usize, Handle);
        cuMemcpyAsync(u64, u64, usize, Handle);
        cuModuleLoadDataEx(*mut Handle, *const u8, c_uint, *mut c_int, *mut *mut c_void);
        cuModuleUnload(Handle);
        cuModuleGetFunction(*mut Handle, Handle, *const c_char);
        cuModuleGetGlobal_v2(*mut u64, *mut usize, Handle, *const c_char);
        cuFuncGetAttribute(*mut c_int, c_int, Handle);
        cuFuncSetAttribute(Handle, c_int, c_int);
        cuOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, Handle, c_int, usize);
        cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *const u8, *mut *mut c_void);
        cuLaunchCooperativeKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *const u8);
        cuGraphCreate(*mut Handle, c_uint);
        cuGraphAddKernelNode(*mut Handle, Handle, *const Handle, usize, *const CUDA_KERNEL_NODE_PARAMS_v1);
        cuGraphKernelNodeSetAttribute(Handle, c_int, *const CUkernelNodeAttrValue);
        cuGraphAddMemcpyNode(*mut Handle, Handle, *const Handle, usize, *const CUDA_MEMCPY3D, Handle);
        cuGraphAddMemsetNode(*mut Handle, Handle, *const Handle, usize, *const CUDA_MEMSET_NODE_PARAMS, Handle);
        cuGraphInstantiate_v2(*mut Handle, Handle, *mut Handle, *mut c_char, usize);
        cuGraphDestroy(Handle);
        cuGraphLaunch(Handle, Handle);
        cuGraphExecDestroy(Handle);
    }
}

table! {
    /// What every driver has.
    VersionApi {
        cuDriverGetVersion(*mut c_int);
    }
}

table! {
    /// What came with CUDA 11.2.
    PoolApi {
        cuMemPoolCreate(*mut Handle, *const CUmemPoolProps);
        cuMemPoolSetAttribute(Handle, c_int, *mut c_void);
        cuMemPoolGetAttribute(Handle, c_int, *mut c_void);
        cuMemPoolTrimTo(Handle, usize);
        cuMemPoolDestroy(Handle);
        cuMemAllocFromPoolAsync(*mut u64, usize, Handle, Handle);
        cuMemFreeAsync(u64, Handle);
    }
}

table! {
    /// What came with CUDA 12.0.
    TensorMapApi {
        cuTensorMapEncodeTiled(*mut CUtensorMap, c_int, c_uint, u64, *const u64, *const u64, *const u32, *const u32, c_int, c_int, c_int, c_int);
    }
}

table! {
    /// What lets a launch start early, in a stream and in a graph. The second came with CUDA 12.3.
    OverlapApi {
        cuLaunchKernelEx(*const CUlaunchConfig, Handle, *mut *const u8, *mut *mut c_void);
        cuGraphAddDependencies_v2(Handle, *const Handle, *const Handle, *const CUgraphEdgeData, usize);
    }
}

impl Api {
    /// Opens the driver on the first call.
    pub fn get() -> Result<&'static Self, &'static str> {
        static API: OnceLock<Result<Api, String>> = OnceLock::new();
        let open = || {
            // SAFETY: it is the driver, and is never unloaded.
            unsafe { Self::find(library()?) }
                .map_err(|name| format!("{LIBRARY} is not a driver for CUDA 11 or later: it has no {name}"))
        };
        API.get_or_init(open).as_ref().map_err(String::as_str)
    }
}

fn library() -> Result<&'static Library, String> {
    // SAFETY: the library of this name is the driver. It starts threads, so it is never unloaded.
    match unsafe { Library::new(LIBRARY) } {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => Err(format!("the CUDA driver cannot be opened ({})", cause(&error))),
    }
}

/// The newest CUDA that the driver supports, such as 12040 for 12.4. A driver that is too old for [`Api`] tells that too.
pub fn version() -> Option<c_int> {
    let mut version = 0;
    // SAFETY: it is the driver. The call writes one integer, and needs no `cuInit`.
    let status = unsafe { (VersionApi::find(library().ok()?).ok()?.cuDriverGetVersion)(&mut version) };
    (status == 0 && version > 0).then_some(version)
}
