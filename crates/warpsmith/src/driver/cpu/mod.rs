//! The CPU as a device. Every operation is finished when it returns, so its streams are only names.

mod backing;
mod compiled;
mod library;
mod memory;
mod survey;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use warpsmith_cpu::{CpuFailure, CpuLaunch, Fault, Unwritten};
use warpsmith_device::__private::RawArg;
use warpsmith_image::cpu::{Level, Variant};
use warpsmith_image::{Arch, Capabilities, Format, Signature, Vendor, fast};

pub(crate) use self::compiled::{level_of_processor, suits};
pub(crate) use self::library::{Library, LibraryKernel};
use self::survey::Survey;
use super::check::Checked;
use super::{Code, Driver, Function, Handle, Needs, Op, OpenFile, check};
use crate::check::Options;
use crate::definition::Definition;
use crate::kernel::Loaded;
use crate::launch::{Geometry, Limits, MOST_THREADS_IN_A_BLOCK};
use crate::locks::lock;
use crate::{Device, Error, ErrorKind, Image, KernelPanic, Maker, Module, Result};

/// Those of the roomiest GPUs, Hopper and Blackwell.
const LIMITS: Limits = Limits { threads: MOST_THREADS_IN_A_BLOCK, shared_bytes: 227 << 10 };

/// Which code of a Rust kernel runs.
#[derive(Clone, Copy)]
pub(crate) enum Mode {
    /// The compiler's, where the program has it. It uses these instructions at most, or else all that the processor has.
    Compiled(Option<Level>),
    /// The host's compile.
    Host,
    /// The host's compile, under the checker.
    Checked(Options),
}

pub(crate) struct Cpu {
    device: Device,
    mode: Mode,
    /// It stays empty without the checker.
    unwritten: Unwritten,
    /// By the address of their module.
    libraries: Mutex<BTreeMap<usize, Arc<Library>>>,
    /// C++ kernels share variables that nobody borrows, so they run one at a time.
    turn: Mutex<()>,
}

/// The names of the levels in the name of a device.
pub(crate) const LEVELS: &[(&str, Level)] = match cfg!(target_arch = "x86_64") {
    true => &[("baseline", Level::Baseline), ("avx2", Level::Vectors), ("avx512", Level::WideVectors)],
    false => &[("baseline", Level::Baseline)],
};

pub(crate) fn device(mode: Mode) -> Device {
    let threads = CpuLaunch::workers();
    let counted = format!("{threads} thread{}", if threads == 1 { "" } else { "s" });
    let (id, detail, checker) = match mode {
        Mode::Checked(options) => (options.to_string(), options.to_string(), Some(options)),
        Mode::Host => ("cpu:host".into(), counted, None),
        Mode::Compiled(most) => match LEVELS.iter().find(|(_, level)| Some(*level) == most) {
            Some((name, _)) => (format!("cpu:{name}"), counted, None),
            None => ("cpu".into(), counted, None),
        },
    };
    Device {
        is_cpu: true,
        maker: Maker::Other,
        capabilities: Capabilities::ALL,
        id,
        name: "CPU".into(),
        detail,
        arch: Arch::Generic(Vendor::Cpu),
        multiprocessors: if checker.is_some() { 1 } else { threads },
        warp_size: checker.map_or(32, |options| options.warp_size),
        shared_bytes: LIMITS.shared_bytes,
        memory_bytes: memory::system("MemTotal:"),
        unusable: None,
    }
}

impl Cpu {
    pub fn new(mode: Mode) -> Self {
        Self {
            device: device(mode),
            mode,
            unwritten: Unwritten::default(),
            libraries: Mutex::default(),
            turn: Mutex::default(),
        }
    }

    fn is_checker(&self) -> bool {
        matches!(self.mode, Mode::Checked(_))
    }

    /// Loads a module's library on its first use. `None` if it has none.
    fn library(&self, module: &'static Module) -> Result<Option<(Arc<Library>, &'static Image)>> {
        let Some(image) = module.images().iter().find(|image| image.format() == Format::Library) else {
            return Ok(None);
        };
        let (mut libraries, key) = (lock(&self.libraries), std::ptr::from_ref(module).addr());
        if let Some(library) = libraries.get(&key) {
            return Ok(Some((library.clone(), image)));
        }
        // SAFETY: the build made this library from the program's own source.
        let library = unsafe { Library::load(image.bytes()) }
            .map_err(|e| e.during(format_args!("cannot load the CPU code of module `{}`", module.name())))?;
        libraries.insert(key, library.clone());
        Ok(Some((library, image)))
    }

    /// # Safety
    ///
    /// As for [`Op::Launch`].
    unsafe fn launch(&self, kernel: &Loaded, geometry: Geometry, args: &[RawArg]) -> Result<()> {
        let (signature, Geometry { grid, block, shared_bytes }) = (&kernel.signature, geometry);
        if let Code::Cpu(entry, _) | Code::Checked(Checked { entry, .. }) = &kernel.function.code
            && !(grid[0] as usize).is_multiple_of(entry.cluster)
        {
            let message = format!(
                "kernel `{}` runs in clusters of {} blocks, but the launch has {} along x. Launch whole clusters",
                signature.name, entry.cluster, grid[0]
            );
            return Err(Error::new(ErrorKind::InvalidLaunch, message));
        }
        // SAFETY: a variant suits the launch and the processor, and the rest is passed on from the caller.
        unsafe {
            match kernel.function.code {
                Code::Cpu(mut entry, ref variants) => {
                    entry.compiled = variants.iter().copied().find(|own| suits(own, signature, block));
                    (CpuLaunch { entry, args, grid, block, shared_bytes }.run())
                        .map_err(|failure| explain(failure, signature))
                }
                Code::Checked(ref code) => code.launch(signature, geometry, args, &self.unwritten),
                Code::Library(ref code) => {
                    let _turn = lock(&self.turn);
                    code.launch(signature, geometry, args)
                }
                _ => unreachable!("this driver loaded it"),
            }
        }
    }

    fn variants(&self, module: &'static Module, kernel: &Signature, is_fast: bool) -> Vec<&'static Variant> {
        let Mode::Compiled(most) = self.mode else { return Vec::new() };
        compiled::variants(module, kernel, is_fast, most.unwrap_or_else(level_of_processor))
    }

    fn load_rust(&self, definition: &'static Definition, kernel: &Signature) -> Code {
        let (module, mut entry) = (definition.home.module, definition.cpu);
        let variants = self.variants(module, kernel, kernel.entry.contains(fast::SUFFIX));
        if let Some(variant) = variants.first() {
            (entry.may_print, entry.has_small_frames) = (variant.prints, true);
            return Code::Cpu(entry, variants);
        }
        let Survey { prints, has_small_frames } = Survey::of(module, kernel);
        let may_repeat = entry.is_safe && !entry.may_print && prints != Some(true);
        entry.may_print |= prints != Some(false);
        entry.has_small_frames = has_small_frames;
        match self.mode {
            Mode::Checked(options) => Code::Checked(Checked { definition, entry, options, may_repeat }),
            _ => Code::Cpu(entry, Vec::new()),
        }
    }

    /// Tells the checker what an operation writes, but for the buffers of a Rust kernel, which it follows itself.
    fn note_writes(&self, op: Op) {
        match op {
            Op::Launch { kernel, args, .. } => check::note_pointers(&kernel.signature, args, &self.unwritten),
            Op::Copy { to, from, bytes } => self.unwritten.copy(to, from, bytes),
            Op::Set { to, width, count, .. } => self.unwritten.remove(to, width * count),
        }
    }
}

fn function(code: Code, image: Option<&'static Image>) -> Function {
    Function { code, limits: LIMITS, needs: Needs::default(), image }
}

impl Driver for Cpu {
    fn device(&self) -> &Device {
        &self.device
    }

    unsafe fn allocate(&self, _: Handle, bytes: usize, zeroed: bool) -> Result<*mut u8> {
        let start = memory::allocate(bytes)?;
        if self.is_checker() && !zeroed {
            // SAFETY: the memory is new.
            unsafe { self.unwritten.add(start, bytes) };
        }
        Ok(start)
    }

    fn frees_in_order(&self) -> bool {
        true
    }

    unsafe fn free(&self, _: Handle, address: *mut u8, bytes: usize) {
        if self.is_checker() {
            self.unwritten.remove(address, bytes);
        }
        // SAFETY: passed on from the caller.
        unsafe { memory::free(address, bytes) }
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<*mut u8> {
        memory::allocate(bytes)
    }

    unsafe fn free_pinned(&self, address: *mut u8, bytes: usize) {
        // SAFETY: passed on from the caller.
        unsafe { memory::free(address, bytes) }
    }

    fn free_bytes(&self) -> Result<Option<usize>> {
        Ok(memory::system("MemAvailable:"))
    }

    fn pooled_bytes(&self) -> Result<Option<usize>> {
        Ok(None)
    }

    fn trim(&self) -> Result<()> {
        Ok(())
    }

    fn check_memory(&self, _: *mut u8) -> Result<()> {
        Ok(())
    }

    unsafe fn check_stream(&self, stream: Handle) -> Result<()> {
        let message = "this backend runs on the CPU, whose only raw stream is null. Open it with \
                       `GpuBackend::open(\"cuda:N\", ..)` to share a GPU's stream";
        if stream == Handle::NULL { Ok(()) } else { Err(Error::new(ErrorKind::InvalidArgument, message)) }
    }

    fn create_stream(&self) -> Result<Handle> {
        Ok(Handle::NULL)
    }

    unsafe fn destroy_stream(&self, _: Handle) {}

    unsafe fn wait_for_stream(&self, _: Handle) -> Result<()> {
        Ok(())
    }

    /// An event is its time in nanoseconds.
    unsafe fn record(&self, _: Handle, _: Option<Handle>, _: bool) -> Result<Handle> {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        Ok(Handle(std::ptr::without_provenance_mut(START.elapsed().as_nanos() as usize)))
    }

    unsafe fn destroy_event(&self, _: Handle) {}

    unsafe fn wait_for_event(&self, _: Handle) -> Result<()> {
        Ok(())
    }

    unsafe fn is_done(&self, _: Handle) -> Result<bool> {
        Ok(true)
    }

    unsafe fn order(&self, _: Handle, _: Handle) -> Result<()> {
        Ok(())
    }

    unsafe fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration> {
        Ok(Duration::from_nanos(end.0.addr().saturating_sub(start.0.addr()) as u64))
    }

    unsafe fn run(&self, _: Handle, op: Op) -> Result<()> {
        if self.is_checker() {
            self.note_writes(op);
        }
        // SAFETY: the caller vouches for the memory, and each operation states the rest.
        unsafe {
            match op {
                Op::Launch { kernel, geometry, args } => return self.launch(kernel, geometry, args),
                Op::Copy { to, from, bytes } => to.copy_from_nonoverlapping(from, bytes),
                Op::Set { to, word, width: 1, count } => to.write_bytes(word as u8, count),
                Op::Set { to, word, width: 2, count } => {
                    std::slice::from_raw_parts_mut(to.cast(), count).fill(word as u16);
                }
                Op::Set { to, word, count, .. } => {
                    std::slice::from_raw_parts_mut(to.cast(), count).fill(word)
                }
            }
        }
        Ok(())
    }

    fn load(
        &self,
        module: &'static Module,
        kernel: &Signature,
        rust: Option<&'static Definition>,
    ) -> Result<Function> {
        if let Some(rust) = rust {
            return Ok(function(self.load_rust(rust, kernel), None));
        }
        (self.library(module)?)
            .and_then(|(library, image)| {
                Some(function(Code::Library(library.kernel(&kernel.entry)?), Some(image)))
            })
            .ok_or_else(|| library::no_code(module, &format!("kernel `{}`", kernel.name)))
    }

    /// The CPU's code has its own, and those in the signature are a GPU's.
    fn fast_entries(&self, module: &'static Module, kernel: &Signature) -> Vec<String> {
        self.variants(module, kernel, true).into_iter().take(1).filter_map(compiled::fast_entry_of).collect()
    }

    fn variable(&self, module: &'static Module, symbol: &str) -> Result<(*mut u8, usize)> {
        let found = self.library(module)?.and_then(|(library, _)| library.variable(symbol));
        found.ok_or_else(|| library::no_code(module, "this variable"))
    }

    unsafe fn open_file(&self, bytes: &[u8]) -> Result<OpenFile> {
        // SAFETY: passed on from the caller.
        unsafe { Library::load(bytes) }.map(OpenFile::Library)
    }

    unsafe fn load_from(&self, file: &OpenFile, kernel: &Signature) -> Result<Function> {
        let OpenFile::Library(library) = file else { unreachable!("this driver opened it") };
        let code = library.clone().kernel(&kernel.entry).map(Code::Library);
        let lacking =
            || Error::new(ErrorKind::NoImage, "the library lacks it. Copy both files from one build");
        Ok(function(code.ok_or_else(lacking)?, None))
    }

    /// A core runs one block at a time.
    unsafe fn occupancy(&self, _: &Function, _: Geometry) -> Result<usize> {
        Ok(1)
    }
}

pub(super) fn explain(failure: CpuFailure, kernel: &Signature) -> Error {
    let [block, thread] = [failure.block, failure.thread].map(|position| position.map(|n| n as usize));
    let kernel = kernel.name.to_string();
    match failure.fault {
        Fault::Panic { message, file, line } => {
            KernelPanic { kernel, file, line, message, block, thread }.into_error()
        }
        Fault::Deadlock => Error::new(
            ErrorKind::Deadlock,
            format!(
                "kernel `{kernel}` would hang: thread {thread:?} of block {block:?} is in a warp operation, while \
                 another lane waits at `sync_block` or in another kind of operation. Every running lane must reach \
                 the same one. WARPSMITH_DEVICE=check names the lines"
            ),
        ),
        Fault::Standstill => Error::new(
            ErrorKind::Deadlock,
            format!(
                "kernel `{kernel}` would hang: thread {thread:?} of block {block:?} waits, and so does every other \
                 thread of its cluster that has not ended. A barrier lacks arrivals or bytes, or a warpgroup lacks \
                 threads. WARPSMITH_DEVICE=check names the lines"
            ),
        ),
        Fault::GridOfClusters => Error::new(
            ErrorKind::InvalidLaunch,
            format!(
                "kernel `{kernel}` has both clusters and a `GridBarrier`, which the CPU cannot run together"
            ),
        ),
        Fault::GridTooLarge(most) => Error::new(
            ErrorKind::InvalidLaunch,
            format!(
                "kernel `{kernel}` synchronises its whole grid, so all its blocks must run at once, but the CPU has stacks for \
                 only {most} such blocks. Launch at most `KernelHandle::max_blocks`, and loop over the rest in the kernel"
            ),
        ),
        Fault::Found(_) | Fault::Stopped => unreachable!("the checker explains its own findings"),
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
