//! What a typed launcher launches on.

use crate::definition::Defined;
use crate::{Arg, GpuBackend, Launch, Result};

/// The first argument of a typed launcher: a [`GpuBackend`], or a reference to one.
pub trait Queue: Sealed {}

pub trait Sealed {
    fn backend(&self) -> &GpuBackend;
}

impl Queue for GpuBackend {}
impl<Q: Queue + ?Sized> Queue for &Q {}

impl Sealed for GpuBackend {
    fn backend(&self) -> &GpuBackend {
        self
    }
}

impl<Q: Sealed + ?Sized> Sealed for &Q {
    fn backend(&self) -> &GpuBackend {
        Q::backend(self)
    }
}

/// The body of a typed launcher.
///
/// # Safety
///
/// If the kernel is an `unsafe fn` or in another language, its own contract holds.
#[inline]
pub unsafe fn launch<K: Defined>(on: &impl Queue, launch: Launch, args: &[Arg]) -> Result<()> {
    let backend = on.backend();
    let kernel = backend.load(K::source())?;
    // SAFETY: a safe Rust kernel is sound with any arguments that pass validation. The caller vouches for others.
    unsafe { backend.launch_loaded(&kernel, launch, args) }
}
