//! A kernel that is loaded on a device.

use std::fmt;
use std::sync::Arc;

use warpsmith_cpu::CpuLaunch;
use warpsmith_device::__private::RawArg;
use warpsmith_image::{Arch, Image, Module, Param, ParamKind, Signature, Vendor};

use crate::definition::{Defined, Definition};
use crate::driver::{Function, Slots};
use crate::fast::{self, Fast};
use crate::launch::{Geometry, Line};
use crate::queue::Sealed;
use crate::{Arg, Error, ErrorKind, GpuBackend, Launch, Result, file};

/// The type that stands beside a typed launcher, under the same name.
///
/// `#[kernel]` and [`include_kernels!`](crate::include_kernels) implement it, and nothing else should. As a bound, it
/// lets generic code call a generic launcher: `where kernels::scale<T>: Kernel`.
///
/// ```
/// # use warpsmith::{GpuBackend, Kernel, Launch, Result};
/// /// The grid that just fills the device, such as `full_grid::<kernels::saxpy>(&gpu)`.
/// fn full_grid<K: Kernel>(gpu: &GpuBackend) -> Result<usize> {
///     Ok(K::load(gpu)?.occupancy(Launch::blocks(1).threads(256))? * gpu.device().multiprocessors)
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a listed instance of this kernel",
    note = "add the argument to its list in `#[kernel(for .. in [..])]`"
)]
pub trait Kernel: Defined {
    /// Loads the kernel now, and not at its first launch.
    ///
    /// # Errors
    ///
    /// If it has no code that the device can load.
    fn load(gpu: &GpuBackend) -> Result<KernelHandle> {
        Ok(KernelHandle { loaded: gpu.load(Self::source())?, owner: gpu.clone() })
    }
}

/// A kernel, loaded on one backend, for [`Queue::launch`](crate::Queue::launch) and for questions about it.
///
/// ```no_run
/// # use warpsmith::{Arg, GpuBackend, Launch};
/// # static MODULES: &[&warpsmith::Module] = &[];
/// # let gpu = GpuBackend::new(MODULES)?;
/// # let (x, mut y) = (gpu.zeros::<f32>(3)?, gpu.zeros::<f32>(3)?);
/// let saxpy = gpu.kernel("kernels", "saxpy")?;
/// let args = [Arg::value(&2.0f32), Arg::buffer(&x), Arg::buffer_mut(&mut y)];
/// // SAFETY: it is a safe Rust kernel.
/// unsafe { gpu.launch(&saxpy, Launch::over(3), &args) }?;
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Clone)]
pub struct KernelHandle {
    pub(crate) loaded: Arc<Loaded>,
    pub(crate) owner: GpuBackend,
}

impl KernelHandle {
    /// The kernel's path below its module.
    pub fn name(&self) -> &str {
        &self.loaded.signature.name
    }

    /// The embedded image that was chosen for the device. A Rust kernel on the CPU uses none.
    pub fn image(&self) -> Option<&'static Image> {
        self.loaded.function.image
    }

    /// The registers of each thread, or 0 on the CPU. Of a kernel's entries, the one with the most counts.
    pub fn registers(&self) -> usize {
        self.loaded.functions().map(|own| own.needs.registers).fold(0, usize::max)
    }

    /// The bytes of each thread's stack frame and spilled registers, or 0 on the CPU.
    pub fn local_bytes(&self) -> usize {
        self.loaded.functions().map(|own| own.needs.local_bytes).fold(0, usize::max)
    }

    /// The shared memory of each block, without what a launch adds. The CPU does not count that of CUDA C++.
    pub fn shared_bytes(&self) -> usize {
        self.loaded.signature.shared_bytes + self.loaded.function.needs.shared_bytes
    }

    /// The most threads that a block can have, by the device, the kernel's registers and what the kernel declares.
    pub fn max_threads(&self) -> usize {
        let Signature { block, most_threads, .. } = self.loaded.signature;
        let declared = block.map(|block| block.iter().product::<u32>() as usize).or(most_threads);
        self.loaded.function.limits.threads.min(declared.unwrap_or(usize::MAX))
    }

    /// How many blocks of `launch` one multiprocessor runs at once. On the CPU that is 1, and OpenCL promises no more.
    ///
    /// Times [`Device::multiprocessors`](crate::Device::multiprocessors), it is the grid that just fills the device.
    ///
    /// # Errors
    ///
    /// If the kernel cannot be launched with that shape.
    pub fn occupancy(&self, launch: Launch) -> Result<usize> {
        self.least_occupancy(launch, self.loaded.functions()).map(|(blocks, _)| blocks)
    }

    /// The most blocks with the shape and the shared memory of `launch` that are sure to run all at once. A kernel with a
    /// [`GridBarrier`](crate::device::GridBarrier) can always be launched with this many.
    ///
    /// # Errors
    ///
    /// If the kernel cannot be launched with that shape.
    pub fn max_blocks(&self, launch: Launch) -> Result<usize> {
        // They must fit whichever entry the launch takes.
        let entries = self.loaded.fast.iter().map(|fast| &fast.loaded.function);
        let (each, geometry) = self.least_occupancy(launch, entries.chain([&self.loaded.function]))?;
        let blocks = each * self.owner.device().multiprocessors;
        if self.owner.is_gpu() {
            return Ok(blocks);
        }
        // The CPU takes its blocks in turns. With several of them, the checker can find the races between blocks.
        let threads = geometry.block.iter().product::<u32>() as usize;
        Ok(blocks.max(4).min(CpuLaunch::most_resident_blocks(threads)))
    }

    fn least_occupancy<'a>(
        &self,
        launch: Launch,
        entries: impl Iterator<Item = &'a Function>,
    ) -> Result<(usize, Geometry)> {
        let Loaded { signature, function, .. } = &*self.loaded;
        let ask = |geometry| {
            let mut entries =
                entries.filter(|own| own.can_run(signature, geometry) || std::ptr::eq(*own, function));
            entries.try_fold((usize::MAX, geometry), |(least, _), own| {
                // SAFETY: this driver loaded it.
                Ok((least.min(unsafe { self.owner.driver().occupancy(own, geometry) }?), geometry))
            })
        };
        let blocks = launch.geometry(signature, function.limits).and_then(ask);
        blocks.map_err(|error| error.during(format_args!("cannot launch `{}`", signature.name)))
    }

    /// Why this launch would take the kernel's checked entry, or `None` if it would take the fast one. Nothing is launched.
    ///
    /// Both entries give the same results. The fast one has fewer bounds checks, because the launcher has made them.
    ///
    /// # Errors
    ///
    /// If the kernel cannot be launched with this shape and these arguments.
    pub fn why_checked(&self, launch: Launch, args: &[Arg]) -> Result<Option<String>> {
        // SAFETY: the arguments are validated.
        let ask = |geometry, raw: &[RawArg]| Ok(unsafe { fast::why_checked(&self.loaded, geometry, raw) });
        self.owner.target().validated(&self.loaded, launch, args, ask)
    }
}

impl fmt::Debug for KernelHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KernelHandle({} on {})", self.name(), self.owner)
    }
}

pub(crate) struct Loaded {
    pub signature: Signature,
    pub definition: Option<&'static Definition>,
    pub function: Function,
    pub slots: Slots,
    pub line: Line,
    pub fast: Vec<Fast>,
    /// Whether each parameter takes its argument as it is, once the compiler has checked its type.
    pub is_plain: bool,
    pub has_tiles: bool,
    /// Whether its code waits for the launch before it, and so may start early.
    pub overlaps: bool,
    /// The number of arguments that a launch takes.
    pub passed: usize,
    /// Keeps code that is not embedded loaded.
    #[expect(dead_code, reason = "it is only dropped")]
    pub file: Option<Arc<file::Code>>,
}

impl Loaded {
    pub fn new(signature: Signature, definition: Option<&'static Definition>, function: Function) -> Self {
        let passed = signature.params.iter().filter(|param| param.kind.takes_argument()).count();
        let is_special = |kind| {
            matches!(
                kind,
                ParamKind::SharedSlice
                    | ParamKind::RowsMut
                    | ParamKind::Opaque
                    | ParamKind::GridBarrier
                    | ParamKind::Layout
            )
        };
        let is_plain = !signature.params.iter().any(|param| is_special(param.kind));
        let (slots, line) = (Slots::new(&signature), Line::new(&signature, function.limits));
        let can_wait =
            |image: &Image| matches!(image.arch(), Arch::Sm(sm) if sm.provides(Signature::OVERLAPS_FROM));
        let overlaps =
            signature.overlaps && signature.grid_barrier().is_none() && function.image.is_some_and(can_wait);
        Self {
            slots,
            line,
            fast: Vec::new(),
            is_plain,
            overlaps,
            has_tiles: signature.has_tiles(),
            passed,
            signature,
            definition,
            function,
            file: None,
        }
    }

    /// The code of its checked entry, and of the fast one that large launches take.
    fn functions(&self) -> impl Iterator<Item = &Function> {
        [&self.function].into_iter().chain(self.fast.last().map(|fast| &fast.loaded.function))
    }

    /// Refuses a launch of no threads if an `Each` has elements, because no thread would get them.
    pub fn check_empty_launch(&self, args: &[RawArg]) -> Result<()> {
        let is_dealt = |place: usize, param: &Param| match param.kind {
            ParamKind::SliceMut => self.definition.is_some_and(|own| !own.params()[place].is_global),
            kind => kind == ParamKind::RowsMut,
        };
        let mut params = self.signature.params.iter().enumerate();
        match params.find(|(place, param)| is_dealt(*place, param) && args[*place].len > 0) {
            None => Ok(()),
            Some((_, Param { name, .. })) => Err(Error::new(
                ErrorKind::InvalidLaunch,
                format!(
                    "it has no threads, so none would get the elements of `{name}`. Launch at least one block, as \
                     `Launch::over({name}.len())` does"
                ),
            )),
        }
    }
}

/// The file of `module` that `vendor`'s driver runs, and `kernel` as that file declares it.
pub(crate) fn in_file_of(
    vendor: Vendor,
    module: &'static Module,
    kernel: &Signature,
) -> Result<(&'static Module, &'static Signature)> {
    let file = module.for_vendor(vendor);
    file.signatures().iter().find(|own| own.name == kernel.name).map(|own| (file, own)).ok_or_else(|| {
        let why = match file.signatures() {
            [] if !file.skipped().is_empty() => file.skipped().join("; "),
            _ => "only the module's files in other languages define it".into(),
        };
        let message =
            format!("kernel `{}` of module `{}` has no {vendor} code: {why}", kernel.name, module.name());
        Error::new(ErrorKind::NoImage, message)
    })
}

/// Where a kernel's code comes from.
#[derive(Clone, Copy)]
pub enum Source {
    /// A Rust kernel.
    Rust(&'static Definition),
    /// A kernel in another language.
    Foreign(&'static Module, &'static Signature),
}

impl Source {
    /// The module's kernel at this place in its list.
    #[inline]
    pub fn foreign(module: &'static Module, index: usize) -> Self {
        Self::Foreign(module, &module.signatures()[index])
    }

    pub(crate) fn find(modules: &[&'static Module], module: &str, kernel: &str) -> Result<Self> {
        let not_found = |what: String, mut names: Vec<String>| {
            names.sort();
            names.dedup();
            Error::new(ErrorKind::NotFound, format!("there is no {what}. There are: {}", names.join(", ")))
        };
        // Libraries may use the same module name.
        let namesakes: Vec<_> =
            modules.iter().copied().filter(|candidate| candidate.name() == module).collect();
        if namesakes.is_empty() {
            return Err(not_found(
                format!("module `{module}`"),
                modules.iter().map(|m| m.name().into()).collect(),
            ));
        }
        let all = || namesakes.iter().flat_map(|module| Self::all_of(module));
        let is_it = |(name, source): &(String, Self)| {
            name == kernel || matches!(source, Self::Foreign(_, signature) if signature.entry == kernel)
        };
        match all().filter(is_it).collect::<Vec<_>>()[..] {
            [(_, source)] => Ok(source),
            [] => Err(not_found(
                format!("kernel `{kernel}` in module `{module}`"),
                all().map(|(name, _)| name).collect(),
            )),
            _ => Err(Error::new(
                ErrorKind::NotFound,
                format!(
                    "several crates have a kernel `{kernel}` in a module `{module}`. Use `Kernel::load` on the one you mean"
                ),
            )),
        }
    }

    pub(crate) fn all_of(module: &'static Module) -> Vec<(String, Self)> {
        let mut all: Vec<_> =
            Definition::all_of(module).into_iter().map(|d| (d.path(), Self::Rust(d))).collect();
        let is_foreign = |signature: &&Signature| all.iter().all(|(name, _)| *name != signature.name);
        let foreign: Vec<_> = module.signatures().iter().filter(is_foreign).collect();
        all.extend(
            foreign
                .into_iter()
                .map(|signature| (signature.name.to_string(), Self::Foreign(module, signature))),
        );
        all
    }

    /// Unique to the kernel, for as long as the program runs.
    #[inline]
    pub(crate) fn key(self) -> usize {
        match self {
            Self::Rust(definition) => std::ptr::from_ref(definition).addr(),
            Self::Foreign(_, signature) => std::ptr::from_ref(signature).addr(),
        }
    }
}
