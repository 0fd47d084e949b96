//! A device, opened.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use warpsmith_device::__private::RawArg;

use crate::check;
use crate::choice::{self, Choice};
use crate::driver::Driver;
use crate::kernel::{Loaded, Source};
use crate::scratch::with_scratch;
use crate::{Arg, Buffer, Error, ErrorKind, KernelHandle, Launch, Module, Pod, Result, arg};

/// A GPU, or the CPU in its place. Clones are the same backend, and any thread may use one.
///
/// Work runs in the order in which it is queued. On a GPU a launch returns at once, so a kernel's panic comes from
/// the next call that waits: [`synchronize`](Self::synchronize) or [`Buffer::to_vec`].
#[derive(Clone)]
pub struct GpuBackend(Arc<Inner>);

struct Inner {
    driver: Box<dyn Driver>,
    reason: String,
    modules: Vec<&'static Module>,
    /// By [`Source::key`].
    kernels: RwLock<BTreeMap<usize, Arc<Loaded>>>,
    variables: Mutex<()>,
}

impl GpuBackend {
    /// Opens the best GPU that can run all of `modules`, or else the CPU. [`reason`](Self::reason) says why.
    ///
    /// If `WARPSMITH_DEVICE` is set, this opens that device as [`open`](Self::open) does.
    pub fn new(modules: &[&'static Module]) -> Result<Self> {
        let name = std::env::var_os("WARPSMITH_DEVICE").unwrap_or_default();
        let choice = match name.to_string_lossy().trim() {
            "" => choice::best(modules),
            name => choice::named(name, "WARPSMITH_DEVICE", modules)?,
        };
        Ok(Self::with(choice, modules))
    }

    /// Opens `cpu`, `cuda` (the best NVIDIA GPU), `cuda:N`, or `check` with any [options](check::Options).
    ///
    /// # Errors
    ///
    /// If that device is missing or cannot run `modules`. There is no fallback.
    pub fn open(device: &str, modules: &[&'static Module]) -> Result<Self> {
        Ok(Self::with(choice::named(device, "GpuBackend::open", modules)?, modules))
    }

    /// Opens the [checker](check), whatever `WARPSMITH_DEVICE` says.
    ///
    /// # Errors
    ///
    /// If the warp size is neither 32 nor 64.
    pub fn checked(options: check::Options, modules: &[&'static Module]) -> Result<Self> {
        Ok(Self::with(choice::checker(options, "GpuBackend::checked")?, modules))
    }

    fn with(Choice { driver, reason }: Choice, modules: &[&'static Module]) -> Self {
        Self(Arc::new(Inner {
            driver,
            reason,
            modules: modules.into(),
            kernels: RwLock::default(),
            variables: Mutex::default(),
        }))
    }

    /// Why this device was chosen. For the CPU, that includes what kept each GPU from it.
    pub fn reason(&self) -> &str {
        &self.0.reason
    }

    /// Whether kernels run on a GPU, and not on the CPU.
    pub fn is_gpu(&self) -> bool {
        self.driver().is_gpu()
    }

    /// A buffer with a copy of `elements`.
    pub fn upload<T: Pod>(&self, elements: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::new(self, elements.len(), false)?;
        buffer.copy_from(elements)?;
        Ok(buffer)
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::new(self, len, true)
    }

    /// Waits for all queued work.
    ///
    /// # Errors
    ///
    /// Among others, if a kernel panicked.
    pub fn synchronize(&self) -> Result<()> {
        self.driver().synchronize()
    }

    /// Finds a kernel by name in the modules that this backend was opened with, and loads it.
    ///
    /// The name is its launcher's path below the module. For another language than Rust, its symbol serves too.
    pub fn kernel(&self, module: &str, function: &str) -> Result<KernelHandle> {
        Ok(KernelHandle {
            loaded: self.load(Source::find(&self.0.modules, module, function)?)?,
            owner: self.clone(),
        })
    }

    /// Queues a kernel, after checking the arguments against its signature and the shape against the limits.
    ///
    /// # Safety
    ///
    /// A safe Rust kernel asks nothing more. Any other must stay within its buffers, and must not write one that
    /// is passed with [`Arg::buffer`].
    pub unsafe fn launch(&self, kernel: &KernelHandle, launch: Launch, args: &[Arg]) -> Result<()> {
        if !kernel.owner.is(self) {
            let message =
                format!("kernel `{}` was loaded on another `GpuBackend`. Load it on this one", kernel.name());
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        // SAFETY: passed on from the caller.
        unsafe { self.launch_loaded(&kernel.loaded, launch, args) }
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch), and this backend loaded the kernel.
    pub(crate) unsafe fn launch_loaded(&self, kernel: &Loaded, launch: Launch, args: &[Arg]) -> Result<()> {
        let Loaded { signature, function, .. } = kernel;
        let refusal = |error: Error| error.during(format_args!("cannot launch `{}`", signature.name));
        let unset = RawArg { start: std::ptr::null_mut(), len: 0, width: 0 };
        with_scratch(signature.params.len(), unset, |raw| {
            arg::bind(self, kernel, args, launch.own_shared_bytes(), raw).map_err(refusal)?;
            let geometry = launch.geometry(signature, function.limits).map_err(refusal)?;
            if geometry.grid.contains(&0) {
                return Ok(());
            }
            // SAFETY: the arguments and the shape are validated, and the caller vouches for the kernel's code.
            unsafe { self.driver().launch(function, signature, geometry, raw) }
        })
    }

    /// Loads a kernel on its first use.
    pub(crate) fn load(&self, source: Source) -> Result<Arc<Loaded>> {
        if let Some(kernel) = self.0.kernels.read().unwrap_or_else(PoisonError::into_inner).get(&source.key())
        {
            return Ok(kernel.clone());
        }
        let (function, signature, definition) = match source {
            Source::Rust(definition) => {
                let signature = definition.signature()?;
                (self.driver().load_rust(definition, &signature)?, signature, Some(definition))
            }
            Source::Foreign(module, signature) => {
                (self.driver().load(module, signature, None)?, signature.clone(), None)
            }
        };
        let mut kernels = self.0.kernels.write().unwrap_or_else(PoisonError::into_inner);
        Ok(kernels
            .entry(source.key())
            .or_insert(Arc::new(Loaded { signature, definition, function }))
            .clone())
    }

    /// A module's variables have no owner to borrow them from, so copies to and from them take turns.
    pub(crate) fn lock_variables(&self) -> (MutexGuard<'_, ()>, Option<MutexGuard<'_, ()>>) {
        (self.0.variables.lock().unwrap_or_else(PoisonError::into_inner), self.driver().hold_variables())
    }

    pub(crate) fn driver(&self) -> &dyn Driver {
        &*self.0.driver
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The device, such as `NVIDIA H100 (cuda:0, sm_90)` or `CPU (16 threads)`.
impl fmt::Display for GpuBackend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.driver().name())
    }
}

impl fmt::Debug for GpuBackend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GpuBackend({self})")
    }
}
