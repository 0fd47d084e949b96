//! CUB, from the shared library that the build script makes of peers/cub.cu.

use std::ffi::{c_int, c_void};

use libloading::Library;
use warpsmith::{Buffer, GpuBackend, Launch, Queue, Slice};

use crate::Result;
use crate::bench::Bench;

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libcub.so"));

type Function = unsafe extern "C" fn(u64, *mut usize, *const u64, c_int, *mut c_void) -> c_int;

/// One of CUB's algorithms for one length, with the scratch memory that it asks for.
pub struct Cub {
    function: Function,
    len: c_int,
    scratch: Buffer<u8>,
    gpu: GpuBackend,
}

impl Cub {
    pub fn new(bench: &mut Bench, name: &str, len: usize) -> Result<Self> {
        static OPENED: std::sync::OnceLock<Library> = std::sync::OnceLock::new();
        let library = match OPENED.get() {
            Some(library) => library,
            None => open(bench).map(|library| OPENED.get_or_init(|| library))?,
        };
        // SAFETY: every routine of the file has this type, and the library stays open.
        let function = *unsafe { library.get::<Function>(name) }?;
        let (gpu, len, mut bytes) = (bench.gpu.clone(), len.try_into()?, 0);
        // SAFETY: without scratch memory it only writes `bytes`.
        check(unsafe { function(0, &mut bytes, [0; 4].as_ptr(), len, std::ptr::null_mut()) })?;
        Ok(Self { function, len, scratch: gpu.allocate(bytes.max(1))?, gpu })
    }

    /// Queues it on the backend's own stream.
    ///
    /// # Safety
    ///
    /// `buffers` are the addresses that peers/cub.cu asks for, of buffers that fit the length. They are used on that
    /// stream alone, and are not dropped before it has been waited for.
    pub unsafe fn run(&self, buffers: &[u64]) -> Result {
        let (scratch, mut bytes) = (self.scratch.as_ptr().address(), self.scratch.len());
        let stream = self.gpu.default_stream().as_raw();
        // SAFETY: passed on from the caller.
        check(unsafe { (self.function)(scratch, &mut bytes, buffers.as_ptr(), self.len, stream) })
    }
}

pub fn address<T>(slice: &Slice<T>) -> u64 {
    slice.as_ptr().address()
}

/// Fails unless our result has the same bytes as CUB's. The GPU compares them, because they may be gigabytes.
pub fn check_equal(name: &str, ours: &Slice<u8>, theirs: &Slice<u8>) -> Result {
    let (gpu, len) = (ours.backend(), ours.len());
    let mut first = gpu.upload(&[u64::MAX])?;
    crate::kernels::first_difference(gpu, Launch::over(len.div_ceil(16)), ours, theirs, &mut first)?;
    match first.to_vec()?[0] {
        u64::MAX if len == theirs.len() => Ok(()),
        index => Err(format!("{name}: byte {index} differs from CUB's").into()),
    }
}

fn open(bench: &mut Bench) -> Result<Library> {
    if LIBRARY.is_empty() {
        return Err("a debug build has no CUB. Build with `--release`".into());
    }
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, LIBRARY)?;
    // SAFETY: it is this package's own library, which has this function.
    let (library, version) = unsafe {
        let library = Library::new(file.path())?;
        let version = library.get::<unsafe extern "C" fn() -> c_int>("version")?();
        (library, version)
    };
    bench.peers.push(format!("CUB {}.{}.{}", version / 100_000, version / 100 % 1000, version % 100));
    Ok(library)
}

fn check(status: c_int) -> Result {
    if status == 0 { Ok(()) } else { Err(format!("CUB failed with CUDA's error {status}").into()) }
}
