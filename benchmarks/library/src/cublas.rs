//! cuBLAS, opened at run time.

use std::ffi::{c_int, c_void};

use libloading::Library;
use warpsmith::Slice;

use crate::Result;

type Handle = *mut c_void;

#[rustfmt::skip]
type GemmEx = unsafe extern "C" fn(
    Handle, c_int, c_int, c_int, c_int, c_int,
    *const f32, u64, c_int, c_int, u64, c_int, c_int,
    *const f32, u64, c_int, c_int, c_int, c_int,
) -> c_int;

pub struct Cublas {
    pub version: String,
    handle: Handle,
    gemm: GemmEx,
    wait: unsafe extern "C" fn() -> c_int,
    _libraries: [Library; 2],
}

/// An element, with its number in `cudaDataType`.
pub trait DataType {
    const NUMBER: c_int;
}

impl DataType for f32 {
    const NUMBER: c_int = 0;
}

impl DataType for warpsmith::device::f16 {
    const NUMBER: c_int = 2;
}

impl DataType for warpsmith::device::bf16 {
    const NUMBER: c_int = 14;
}

pub fn check(call: &str, status: c_int) -> Result {
    if status == 0 { Ok(()) } else { Err(format!("{call} failed with status {status}").into()) }
}

impl Cublas {
    /// It works on the stream that Warpsmith uses, and with the 32 MiB of `workspace` that NVIDIA advises for Hopper.
    ///
    /// # Safety
    ///
    /// Nothing else uses `workspace` while this lives.
    pub unsafe fn open(workspace: &mut Slice<u8>) -> Result<Self> {
        // SAFETY: the libraries of these names are NVIDIA's, and the types are those of their headers.
        unsafe {
            let library = Library::new("libcublas.so.13").or_else(|_| Library::new("libcublas.so.12"));
            let library =
                library.map_err(|_| "cuBLAS cannot be opened. Add its folder to LD_LIBRARY_PATH")?;
            let driver = Library::new("libcuda.so.1")?;
            let create = library.get::<unsafe extern "C" fn(*mut Handle) -> c_int>("cublasCreate_v2")?;
            let ask =
                library.get::<unsafe extern "C" fn(Handle, *mut c_int) -> c_int>("cublasGetVersion_v2")?;
            let lend =
                library.get::<unsafe extern "C" fn(Handle, u64, usize) -> c_int>("cublasSetWorkspace_v2")?;
            let queue_on =
                library.get::<unsafe extern "C" fn(Handle, *mut c_void) -> c_int>("cublasSetStream_v2")?;
            let (mut handle, mut version, bytes) = (std::ptr::null_mut(), 0, workspace.len());
            check("cublasCreate", create(&mut handle))?;
            check("cublasGetVersion", ask(handle, &mut version))?;
            check("cublasSetStream", queue_on(handle, workspace.backend().default_stream().as_raw()))?;
            check("cublasSetWorkspace", lend(handle, workspace.as_mut_ptr().address(), bytes))?;
            Ok(Self {
                version: format!("cuBLAS {}.{}.{}", version / 10000, version / 100 % 100, version % 100),
                handle,
                gemm: *library.get("cublasGemmEx")?,
                wait: *driver.get("cuCtxSynchronize")?,
                _libraries: [library, driver],
            })
        }
    }

    /// Queues what `gemm` or `gemm_transposed` does, with sums in `f32` and without TF32.
    ///
    /// # Safety
    ///
    /// The lengths fit the sizes, and nothing else uses the buffers until [`Self::wait`].
    pub unsafe fn gemm<T: DataType>(
        &self,
        [a, b]: [&Slice<T>; 2],
        c: &mut Slice<T>,
        sizes: [usize; 3],
        is_transposed: bool,
    ) -> Result {
        const COMPUTE_32F: c_int = 68;
        const DEFAULT_ALGORITHM: c_int = -1;
        let ([m, n, k], ty) = (sizes.map(|size| size as c_int), T::NUMBER);
        let (a, b, c) = (a.as_ptr().address(), b.as_ptr().address(), c.as_mut_ptr().address());
        // SAFETY: passed on from the caller. cuBLAS is column-major, so it gets the factors the other way round.
        #[rustfmt::skip]
        let status = unsafe {
            (self.gemm)(
                self.handle, is_transposed.into(), 0, n, m, k,
                &1.0, b, ty, if is_transposed { k } else { n }, a, ty, k,
                &0.0, c, ty, n, COMPUTE_32F, DEFAULT_ALGORITHM,
            )
        };
        check("cublasGemmEx", status)
    }

    pub fn wait(&self) -> Result {
        // SAFETY: cuBLAS has made the context current on this thread.
        check("cuCtxSynchronize", unsafe { (self.wait)() })
    }
}
