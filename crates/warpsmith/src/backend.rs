//! A device, opened.

use std::fmt;
use std::sync::Arc;

use warpsmith_image::Arch;

use crate::driver::{Choice, Driver};
use crate::engine::{Engine, Track};
use crate::fast::Fast;
use crate::kernel::{self, Loaded, Source};
use crate::queue::{Sealed, Target};
use crate::registry::Registry;
use crate::trace::span;
use crate::{
    Arg, Buffer, Device, ErrorKind, KernelHandle, Launch, Memory, Module, Pod, Queue, Result, check, choice,
};

/// A GPU, or the CPU in its place. Clones are the same backend, and any thread may use one.
///
/// It is a [`Queue`], whose work runs in order on its default stream. On a GPU a launch returns at once, so a kernel's
/// panic comes from the next call that waits for a result, such as [`synchronize`](Self::synchronize) or
/// [`to_vec`](crate::Slice::to_vec).
///
/// ```
/// # static MODULES: &[&warpsmith::Module] = &[];
/// let gpu = warpsmith::GpuBackend::new(MODULES)?;
/// println!("on {gpu}, because {}", gpu.reason());
/// let cpu = warpsmith::GpuBackend::open("cpu", MODULES)?;
/// assert!(!cpu.is_gpu());
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Clone)]
pub struct GpuBackend(Arc<Inner>);

struct Inner {
    kernels: Registry,
    track: Arc<Track>,
    engine: Arc<Engine>,
    reason: String,
    modules: Vec<&'static Module>,
}

impl GpuBackend {
    /// Opens the best GPU that can run all of `modules`, or else the CPU. [`reason`](Self::reason) says why.
    ///
    /// If `WARPSMITH_DEVICE` is set, this opens that device as [`open`](Self::open) does.
    ///
    /// # Errors
    ///
    /// If the device that `WARPSMITH_DEVICE` names is missing or cannot run `modules`.
    pub fn new(modules: &[&'static Module]) -> Result<Self> {
        let name = std::env::var_os("WARPSMITH_DEVICE").unwrap_or_default();
        let choice = match name.to_string_lossy().trim() {
            "" => choice::best(modules),
            name => choice::named(name, "WARPSMITH_DEVICE", modules)?,
        };
        Self::with(choice, modules)
    }

    /// Opens `cpu`, `cuda` (the best NVIDIA GPU), `cuda:N`, `hip` (the best AMD one), `hip:N`, `vulkan`, `vulkan:N`,
    /// `metal`, `opencl`, `opencl:N`, or `check` with any [options](check::Options). `cpu:host` runs the host's own compile of each Rust
    /// kernel, and `cpu:baseline`, `cpu:avx2` and `cpu:avx512` limit the instructions of the compiler's code.
    ///
    /// # Errors
    ///
    /// If that device is missing or cannot run `modules`. There is no fallback.
    pub fn open(device: &str, modules: &[&'static Module]) -> Result<Self> {
        Self::with(choice::named(device, "GpuBackend::open", modules)?, modules)
    }

    /// Opens the [checker](check), whatever `WARPSMITH_DEVICE` says.
    ///
    /// # Errors
    ///
    /// If the warp size is neither 32 nor 64.
    pub fn checked(options: check::Options, modules: &[&'static Module]) -> Result<Self> {
        Self::with(choice::checker(options, "GpuBackend::checked")?, modules)
    }

    fn with(Choice { driver, reason, .. }: Choice, modules: &[&'static Module]) -> Result<Self> {
        let (engine, kernels) = (Engine::new(driver), Registry::new());
        Ok(Self(Arc::new(Inner {
            kernels,
            track: engine.create_track()?,
            engine,
            reason,
            modules: modules.into(),
        })))
    }

    /// The device and its properties.
    pub fn device(&self) -> &Device {
        self.driver().device()
    }

    /// Why this device was chosen. For the CPU, that includes what kept each GPU from it.
    pub fn reason(&self) -> &str {
        &self.0.reason
    }

    /// Whether kernels run on a GPU, and not on the CPU.
    pub fn is_gpu(&self) -> bool {
        self.device().is_gpu()
    }

    /// A buffer with a copy of `elements`. It waits for the default stream.
    ///
    /// # Errors
    ///
    /// If the device has too little memory.
    pub fn upload<T: Pod>(&self, elements: &[T]) -> Result<Buffer<T>> {
        self.default_stream().upload(elements)
    }

    /// A buffer of `len` elements whose bytes are all zero.
    ///
    /// # Errors
    ///
    /// If the device has too little memory.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Queue::zeros(self, len)
    }

    /// Waits for the work of all its streams.
    ///
    /// # Errors
    ///
    /// Among others, if a kernel panicked.
    pub fn synchronize(&self) -> Result<()> {
        self.engine().wait_for_all().and_then(|()| self.engine().report())
    }

    /// How much memory it uses, and how much the device has left.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn memory(&self) -> Result<Memory> {
        let (used_bytes, free_bytes) = (self.engine().device_bytes(), self.driver().free_bytes()?);
        Ok(Memory {
            used_bytes,
            reserved_bytes: self.driver().pooled_bytes()?.unwrap_or(used_bytes),
            free_bytes,
        })
    }

    /// Waits for all streams, and gives back the memory that is kept for later buffers and copies.
    ///
    /// An allocation that would fail does this itself. Call it to make room for another process.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn trim_memory(&self) -> Result<()> {
        self.engine().trim()
    }

    /// Loads the kernels of the modules that this backend was opened with, so that no launch has to.
    ///
    /// Those that have no code for this device are left out, and fail when they are launched.
    ///
    /// # Errors
    ///
    /// If the driver cannot load one for another reason than its code.
    pub fn preload(&self) -> Result<()> {
        let mut all = self.0.modules.iter().flat_map(|module| Source::all_of(module));
        all.try_for_each(|(_, source)| match self.load(source) {
            Err(error) if error.kind() != ErrorKind::NoImage => Err(error),
            _ => Ok(()),
        })
    }

    /// Finds a kernel by name in the modules that this backend was opened with, and loads it.
    ///
    /// The name is its launcher's path below the module. For another language than Rust, its symbol serves too.
    ///
    /// # Errors
    ///
    /// If no kernel or more than one has that name, or it has no code that the device can load.
    pub fn kernel(&self, module: &str, function: &str) -> Result<KernelHandle> {
        Ok(KernelHandle {
            loaded: self.load(Source::find(&self.0.modules, module, function)?)?,
            owner: self.clone(),
        })
    }

    /// See [`Queue::launch`].
    ///
    /// # Errors
    ///
    /// As there.
    ///
    /// # Safety
    ///
    /// As there.
    pub unsafe fn launch(&self, kernel: &KernelHandle, launch: Launch, args: &[Arg]) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { Queue::launch(self, kernel, launch, args) }
    }

    #[inline]
    pub(crate) fn kernels(&self) -> &Registry {
        &self.0.kernels
    }

    /// Loads a kernel on its first use.
    pub(crate) fn load(&self, source: Source) -> Result<Arc<Loaded>> {
        if let Some(kernel) = self.0.kernels.get(source.key()) {
            return Ok(kernel);
        }
        let (module, signature, rust) = match source {
            Source::Rust(definition) => {
                (definition.home.module, definition.signature(self.device().arch.vendor())?, Some(definition))
            }
            Source::Foreign(module, signature) => {
                let (file, own) = kernel::in_file_of(self.device().arch.vendor(), module, signature)?;
                (file, own.clone(), None)
            }
        };
        span!(DEBUG, "load", module = module.name(), kernel = &*signature.name);
        // A shader says itself what it needs.
        let is_own = |arch: Arch| arch.vendor() == self.device().arch.vendor() && !arch.has_shaders();
        if module.images().iter().any(|image| is_own(image.arch())) {
            self.device().check_needs(&signature, rust)?;
        }
        let function = self.driver().load(module, &signature, rust)?;
        let checked = Loaded::new(signature, rust, function);
        Ok(self.0.kernels.add(source.key(), Loaded { fast: Fast::load(self, module, &checked)?, ..checked }))
    }

    #[inline]
    pub(crate) fn engine(&self) -> &Arc<Engine> {
        &self.0.engine
    }

    #[inline]
    pub(crate) fn driver(&self) -> &dyn Driver {
        &*self.0.engine.driver
    }

    pub(crate) fn track(&self) -> &Arc<Track> {
        &self.0.track
    }

    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.engine.finish();
    }
}

impl Queue for GpuBackend {}

impl Sealed for GpuBackend {
    #[inline]
    fn target(&self) -> Target<'_> {
        Target::Track(self, &self.0.track)
    }
}

/// The device, such as `NVIDIA H100 (cuda:0, sm_90)` or `CPU (16 threads)`.
impl fmt::Display for GpuBackend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.device().fmt(f)
    }
}

impl fmt::Debug for GpuBackend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GpuBackend({self})")
    }
}
