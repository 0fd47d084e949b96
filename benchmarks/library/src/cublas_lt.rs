//! cuBLASLt, opened at run time, for the products with epilogues and scales.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use libloading::Library;
use warpsmith::{Buffer, GpuBackend};

use crate::Result;
use crate::bench::time;
use crate::cublas::check;

type Handle = *mut c_void;

/// An algorithm, and then what the library says of it.
type Candidate = [u64; 12];

#[rustfmt::skip]
type Matmul = unsafe extern "C" fn(
    Handle, Handle, *const f32, u64, Handle, u64, Handle, *const f32, u64, Handle, u64, Handle,
    *const Candidate, u64, usize, Handle,
) -> c_int;

#[rustfmt::skip]
type Suggest = unsafe extern "C" fn(
    Handle, Handle, Handle, Handle, Handle, Handle, Handle, c_int, *mut Candidate, *mut c_int,
) -> c_int;

type Set = unsafe extern "C" fn(Handle, c_int, *const c_void, usize) -> c_int;

/// An attribute of a product, with its number in `cublasLtMatmulDescAttributes_t`.
pub enum Attribute {
    Number(c_int, u32),
    Address(c_int, u64),
}

/// The product of `a` and the transpose of `weights`, with a result in `bf16`.
pub struct Product {
    handle: Handle,
    description: Handle,
    layouts: [Handle; 3],
    algorithm: Candidate,
    matmul: Matmul,
    workspace: Buffer<u8>,
    _library: Library,
}

impl Product {
    /// It takes the fastest of the library's eight best suggestions. `element` is the factors' `cudaDataType`.
    ///
    /// # Safety
    ///
    /// As for [`queue`](Self::queue), and the attributes' addresses stay valid.
    pub unsafe fn new(
        gpu: &GpuBackend,
        element: c_int,
        [m, n, k]: [usize; 3],
        attributes: &[Attribute],
        trial: [u64; 3],
    ) -> Result<Self> {
        const COMPUTE_32F: c_int = 68;
        const BF16: c_int = 14;
        const TRANSPOSE_FIRST: Attribute = Attribute::Number(3, 1);
        const MOST_WORKSPACE: c_int = 1;
        // SAFETY: the library of this name is NVIDIA's, and the types are those of its header.
        unsafe {
            let library = Library::new("libcublasLt.so.13").or_else(|_| Library::new("libcublasLt.so.12"))?;
            let create = |name: &str| -> Result<Handle> {
                let mut own = null_mut();
                check(name, library.get::<unsafe extern "C" fn(*mut Handle) -> c_int>(name)?(&mut own))
                    .map(|()| own)
            };
            let (handle, preference) = (create("cublasLtCreate")?, create("cublasLtMatmulPreferenceCreate")?);
            let (workspace, mut description, mut layouts) =
                (gpu.zeros::<u8>(32 << 20)?, null_mut(), [null_mut(); 3]);
            let (prefer, bytes) =
                (library.get::<Set>("cublasLtMatmulPreferenceSetAttribute")?, workspace.len());
            check("a preference", prefer(preference, MOST_WORKSPACE, (&raw const bytes).cast(), 8))?;

            let describe = library.get::<unsafe extern "C" fn(*mut Handle, c_int, c_int) -> c_int>(
                "cublasLtMatmulDescCreate",
            )?;
            check("a description", describe(&mut description, COMPUTE_32F, 0))?;
            let set = library.get::<Set>("cublasLtMatmulDescSetAttribute")?;
            for attribute in attributes.iter().chain([&TRANSPOSE_FIRST]) {
                let status = match attribute {
                    Attribute::Number(name, value) => {
                        set(description, *name, std::ptr::from_ref(value).cast(), 4)
                    }
                    Attribute::Address(name, value) => {
                        set(description, *name, std::ptr::from_ref(value).cast(), 8)
                    }
                };
                check("an attribute", status)?;
            }
            // The library is column-major, so it gets the factors the other way round.
            let lay_out = library
                .get::<unsafe extern "C" fn(*mut Handle, c_int, usize, usize, usize) -> c_int>(
                    "cublasLtMatrixLayoutCreate",
                )?;
            for (layout, (ty, rows, columns)) in
                layouts.iter_mut().zip([(element, k, n), (element, k, m), (BF16, n, m)])
            {
                check("a layout", lay_out(layout, ty, rows, columns, rows))?;
            }
            let (mut candidates, mut count, [weights, a, c]) = ([[0; 12]; 8], 0, layouts);
            let suggest = library.get::<Suggest>("cublasLtMatmulAlgoGetHeuristic")?;
            let status = suggest(
                handle,
                description,
                weights,
                a,
                c,
                c,
                preference,
                8,
                candidates.as_mut_ptr(),
                &mut count,
            );
            check("cublasLtMatmulAlgoGetHeuristic", status)?;

            let matmul = *library.get("cublasLtMatmul")?;
            let mut this = Self {
                handle,
                description,
                layouts,
                algorithm: [0; 12],
                matmul,
                workspace,
                _library: library,
            };
            let mut best = (f64::INFINITY, this.algorithm);
            for candidate in candidates.into_iter().take(count as usize) {
                this.algorithm = candidate;
                let mut run =
                    |calls| time(gpu, 1, || (0..calls).try_for_each(|_| this.queue(trial)).and(wait(gpu)));
                let seconds = run(2).and_then(|_| run(20))?;
                best = if seconds < best.0 { (seconds, candidate) } else { best };
            }
            if count == 0 {
                Err("cuBLASLt has no algorithm for it".into())
            } else {
                Ok(Self { algorithm: best.1, ..this })
            }
        }
    }

    /// # Safety
    ///
    /// These are the addresses of `a`, `weights` and the result, which nothing else uses until [`wait`].
    pub unsafe fn queue(&mut self, [a, weights, c]: [u64; 3]) -> Result {
        let ([of_weights, of_a, of_c], bytes) = (self.layouts, self.workspace.len());
        let (stream, workspace) =
            (self.workspace.backend().default_stream().as_raw(), self.workspace.as_mut_ptr().address());
        // SAFETY: passed on from the caller.
        #[rustfmt::skip]
        let status = unsafe {
            (self.matmul)(
                self.handle, self.description, &1.0, weights, of_weights, a, of_a, &0.0, c, of_c, c, of_c,
                &self.algorithm, workspace, bytes, stream,
            )
        };
        check("cublasLtMatmul", status)
    }
}

/// Waits for all that any library has queued on the default stream.
pub fn wait(gpu: &GpuBackend) -> Result {
    Ok(gpu.default_stream().event()?.wait()?)
}
