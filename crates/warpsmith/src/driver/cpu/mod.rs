//! The CPU as a device. Every operation is finished when it returns.

mod backing;
mod library;

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use warpsmith_device::__private::{CpuEntry, CpuFailure, CpuLaunch, Fault, MEMORY_ALIGN, RawArg};
use warpsmith_image::Signature;

use self::library::Library;
pub(super) use self::library::LibraryKernel;
use super::{Code, Driver, Function};
use crate::launch::{Geometry, Limits, MOST_THREADS_IN_A_BLOCK};
use crate::{Error, ErrorKind, KernelPanic, Module, Result};

/// Those of the roomiest GPUs, Hopper and Blackwell.
const LIMITS: Limits = Limits { threads: MOST_THREADS_IN_A_BLOCK, shared_bytes: 227 << 10 };

pub(crate) struct Cpu {
    name: String,
    /// By the address of their module.
    libraries: Mutex<BTreeMap<usize, Arc<Library>>>,
    /// C++ kernels share variables that nobody borrows, so they run one at a time, as in a GPU's queue.
    turn: Mutex<()>,
}

impl Cpu {
    pub fn new() -> Self {
        let threads = CpuLaunch::workers();
        let name = format!("CPU ({threads} thread{})", if threads == 1 { "" } else { "s" });
        Self { name, libraries: Mutex::default(), turn: Mutex::default() }
    }

    /// Loads a module's library on its first use. `None` if it has none.
    fn library(&self, module: &'static Module) -> Result<Option<Arc<Library>>> {
        let mut libraries = self.libraries.lock().unwrap_or_else(PoisonError::into_inner);
        let key = std::ptr::from_ref(module).addr();
        if !libraries.contains_key(&key) {
            libraries.extend(Library::open(module)?.map(|library| (key, Arc::new(library))));
        }
        Ok(libraries.get(&key).cloned())
    }
}

/// Memory is aligned by hand, because only at a small alignment does the allocator hand out zero pages without
/// touching them. The byte before the aligned start says how far it was moved.
fn padded(bytes: usize) -> Layout {
    Layout::from_size_align(bytes + MEMORY_ALIGN, 1).expect("a buffer's size is checked")
}

impl Driver for Cpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_gpu(&self) -> bool {
        false
    }

    fn allocate(&self, bytes: usize, zeroed: bool) -> Result<*mut u8> {
        // SAFETY: the size is not zero.
        let start =
            unsafe { if zeroed { alloc::alloc_zeroed(padded(bytes)) } else { alloc::alloc(padded(bytes)) } };
        if start.is_null() {
            return Err(Error::new(
                ErrorKind::OutOfMemory,
                format!("cannot allocate {bytes} bytes on the CPU"),
            ));
        }
        let shift = MEMORY_ALIGN - start.addr() % MEMORY_ALIGN;
        // SAFETY: the shift is 1 to `MEMORY_ALIGN`, which the padding covers.
        unsafe {
            start.add(shift - 1).write(shift as u8);
            Ok(start.add(shift))
        }
    }

    unsafe fn free(&self, address: *mut u8, bytes: usize) {
        // SAFETY: this undoes `allocate`.
        unsafe { alloc::dealloc(address.sub(address.sub(1).read().into()), padded(bytes)) }
    }

    unsafe fn write(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both.
        unsafe { to.copy_from_nonoverlapping(from, bytes) };
        Ok(())
    }

    unsafe fn read(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both.
        unsafe { to.copy_from_nonoverlapping(from, bytes) };
        Ok(())
    }

    fn load(&self, module: &'static Module, kernel: &Signature, cpu: Option<CpuEntry>) -> Result<Function> {
        if let Some(entry) = cpu {
            return Ok(Function { code: Code::Cpu(entry), limits: LIMITS, image: None });
        }
        let found = self.library(module)?.and_then(|library| library.kernel(&kernel.entry));
        let found = found.ok_or_else(|| library::no_code(module, &format!("kernel `{}`", kernel.name)))?;
        Ok(Function { image: Some(found.image()), code: Code::Library(found), limits: LIMITS })
    }

    fn variable(&self, module: &'static Module, symbol: &str) -> Result<(*mut u8, usize)> {
        let found = self.library(module)?.and_then(|library| library.variable(symbol));
        found.ok_or_else(|| library::no_code(module, "this variable"))
    }

    fn hold_variables(&self) -> Option<MutexGuard<'_, ()>> {
        Some(self.turn.lock().unwrap_or_else(PoisonError::into_inner))
    }

    unsafe fn launch(
        &self,
        function: &Function,
        kernel: &Signature,
        geometry: Geometry,
        args: &[RawArg],
    ) -> Result<()> {
        let entry = match &function.code {
            Code::Cpu(entry) => *entry,
            // SAFETY: passed on from the caller.
            Code::Library(code) => return unsafe { code.launch(kernel, geometry, args, &self.turn) },
            _ => unreachable!("this driver loaded it"),
        };
        let Geometry { grid, block, shared_bytes } = geometry;
        // SAFETY: passed on from the caller.
        unsafe { CpuLaunch { entry, args, grid, block, shared_bytes }.run() }
            .map_err(|failure| explain(failure, kernel))
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

pub(super) fn explain(failure: CpuFailure, kernel: &Signature) -> Error {
    let [block, thread] = [failure.block, failure.thread].map(|position| position.map(|n| n as usize));
    let kernel = kernel.name.to_string();
    match failure.fault {
        Fault::Panic { message, file, line } => {
            KernelPanic { kernel, file, line, message, block, thread }.into()
        }
        Fault::Deadlock => Error::new(
            ErrorKind::Deadlock,
            format!(
                "kernel `{kernel}` would hang: thread {thread:?} of block {block:?} is in a warp operation, while \
                 another lane waits at `sync_block` or in another kind of operation. Every running lane must reach \
                 the same one. WARPSMITH_DEVICE=check names the lines"
            ),
        ),
        Fault::Found(_) => unreachable!("the checker explains its own findings"),
        Fault::TooLarge(why) => Error::new(
            ErrorKind::OutOfMemory,
            format!("the checker cannot follow this launch of `{kernel}`: {why}. Check a smaller one"),
        ),
        Fault::NoStack(error) => Error::new(
            ErrorKind::OutOfMemory,
            format!("no memory for the stacks of kernel `{kernel}`: {error}"),
        ),
    }
}
