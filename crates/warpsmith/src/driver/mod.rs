//! What the layers above ask of a device. Drivers validate nothing, and know nothing of who uses which memory.

#[allow(dead_code, reason = "only some drivers use it")]
mod addresses;
mod chain;
mod check;
pub mod cpu;
pub mod cuda;
pub mod hip;
mod mailbox;
#[cfg_attr(not(target_os = "macos"), path = "metal_off.rs")]
pub mod metal;
#[cfg_attr(not(feature = "opencl"), path = "opencl_off.rs")]
pub mod opencl;
mod opening;
pub(crate) mod shaders;
mod slots;
pub mod vulkan;

use std::sync::Arc;
use std::time::Duration;

use warpsmith_cpu::CpuEntry;
use warpsmith_device::__private::RawArg;
use warpsmith_image::cpu::Variant;
use warpsmith_image::{Signature, Vendor};

pub use warpsmith_drivers::Handle;

pub(crate) use self::opening::Choice;
pub use self::opening::Unavailable;
pub(crate) use self::slots::Slots;
use crate::definition::Definition;
use crate::kernel::Loaded;
use crate::launch::{Geometry, Limits};
use crate::tiling::Tiling;
use crate::{Device, Error, Image, Module, Result};

/// A driver whose devices can be listed and asked for by name.
pub(crate) struct GpuDriver {
    pub id: &'static str,
    pub vendor: Vendor,
    /// Lists its devices without opening them, each with the reason if it cannot run the modules.
    pub devices: fn(&[&'static Module]) -> Result<Vec<Device>, Unavailable>,
    /// Opens the best device that can run the modules, of those that the text after the name's colon allows.
    pub open: fn(&str, &[&'static Module]) -> Result<Choice, Unavailable>,
}

pub(crate) const GPU_DRIVERS: [GpuDriver; 5] = [
    GpuDriver { id: "cuda", vendor: Vendor::Nvidia, devices: cuda::devices, open: cuda::open },
    GpuDriver { id: "hip", vendor: Vendor::Amd, devices: hip::devices, open: hip::open },
    GpuDriver { id: "vulkan", vendor: Vendor::Vulkan, devices: vulkan::devices, open: vulkan::open },
    GpuDriver { id: "metal", vendor: Vendor::Apple, devices: metal::devices, open: metal::open },
    GpuDriver { id: "opencl", vendor: Vendor::OpenCl, devices: opencl::devices, open: opencl::open },
];

pub(crate) fn has_code_for(vendor: Vendor, modules: &[&'static Module]) -> bool {
    modules.iter().flat_map(|module| module.images()).any(|image| image.arch().vendor() == vendor)
}

/// What a stream can do, and a graph hold. None is empty.
#[derive(Clone, Copy)]
pub(crate) enum Op<'a> {
    /// The shape and the arguments are validated against a kernel that this driver loaded.
    Launch { kernel: &'a Arc<Loaded>, geometry: Geometry, args: &'a [RawArg] },
    /// Either side may be the host's memory. They do not overlap.
    Copy { to: *mut u8, from: *const u8, bytes: usize },
    /// Repeats the low `width` bytes of `word`. The width is 1, 2 or 4, and `to` is aligned to it.
    Set { to: *mut u8, word: u32, width: usize, count: usize },
}

/// One device.
///
/// Every `unsafe` method requires that its handles and addresses are this driver's, and live.
pub(crate) trait Driver: Send + Sync {
    fn device(&self) -> &Device;

    /// At least one byte, aligned to `MEMORY_ALIGN`, for work that follows on `stream`. The bytes are initialised.
    unsafe fn allocate(&self, stream: Handle, bytes: usize, zeroed: bool) -> Result<*mut u8>;

    /// Whether `free` takes its place in a stream. If not, the memory must be idle.
    fn frees_in_order(&self) -> bool;

    /// The address and size are those of `allocate`.
    unsafe fn free(&self, stream: Handle, address: *mut u8, bytes: usize);

    /// Host memory that the device reaches at the same address, aligned like its own. It may be uninitialised.
    fn allocate_pinned(&self, bytes: usize) -> Result<*mut u8>;

    /// The memory is idle.
    unsafe fn free_pinned(&self, address: *mut u8, bytes: usize);

    /// The bytes that the device has free, if it can tell.
    fn free_bytes(&self) -> Result<Option<usize>>;

    /// The bytes that the pool holds, used or not, if there is one.
    fn pooled_bytes(&self) -> Result<Option<usize>>;

    /// Gives the pool's unused memory back.
    fn trim(&self) -> Result<()>;

    /// Fails if it can tell that `address` is not this device's.
    fn check_memory(&self, address: *mut u8) -> Result<()>;

    /// Fails if it can tell that `stream`, which is some library's live stream, is not this device's.
    unsafe fn check_stream(&self, stream: Handle) -> Result<()>;

    fn create_stream(&self) -> Result<Handle>;

    /// Its queued work still runs.
    unsafe fn destroy_stream(&self, stream: Handle);

    unsafe fn wait_for_stream(&self, stream: Handle) -> Result<()>;

    /// An event for all that `stream` has been given. It may be `spare`, which is untimed, and consumed in any case.
    unsafe fn record(&self, stream: Handle, spare: Option<Handle>, is_timed: bool) -> Result<Handle>;

    /// Waits that are queued for it still hold.
    unsafe fn destroy_event(&self, event: Handle);

    unsafe fn wait_for_event(&self, event: Handle) -> Result<()>;

    unsafe fn is_done(&self, event: Handle) -> Result<bool>;

    /// Holds back the later work of `stream` until `event`, which may be another device's of the same vendor.
    unsafe fn order(&self, stream: Handle, event: Handle) -> Result<()>;

    /// Both events are timed and done. It is zero if `end` came first.
    unsafe fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration>;

    /// Queues `op`. Nothing else writes its memory, or reads what it writes, until it has run.
    unsafe fn run(&self, stream: Handle, op: Op) -> Result<()>;

    /// A graph that runs `ops` in order, or `None` if the caller is to run them itself.
    unsafe fn create_graph(&self, _ops: &mut dyn Iterator<Item = Op>) -> Result<Option<Handle>> {
        Ok(None)
    }

    /// As for `run`, and no other thread uses the graph.
    unsafe fn replay(&self, _stream: Handle, _graph: Handle) -> Result<()> {
        unreachable!("this driver makes no graphs")
    }

    /// Its queued replays still run.
    unsafe fn destroy_graph(&self, _graph: Handle) {}

    /// Whether a kernel has printed or panicked. It costs no call to the device.
    fn has_news(&self) -> bool {
        false
    }

    /// Hands over each printed text with whether it is an error, and returns the first panic. No kernel runs meanwhile.
    unsafe fn take_news(&self, _print: &mut dyn FnMut(&str, bool)) -> Result<Option<Error>> {
        Ok(None)
    }

    /// `rust` is what the host knows about a Rust kernel.
    fn load(
        &self,
        module: &'static Module,
        kernel: &Signature,
        rust: Option<&'static Definition>,
    ) -> Result<Function>;

    /// The fast entries that its code for a kernel may have, as text.
    fn fast_entries(&self, _: &'static Module, kernel: &Signature) -> Vec<String> {
        kernel.fast_entries.clone()
    }

    /// The address and size of a module's variable. Every kernel of the module sees this one.
    fn variable(&self, module: &'static Module, symbol: &str) -> Result<(*mut u8, usize)>;

    /// Loads code of this device's kind that is not embedded. It can be trusted.
    unsafe fn open_file(&self, bytes: &[u8]) -> Result<OpenFile>;

    unsafe fn load_from(&self, file: &OpenFile, kernel: &Signature) -> Result<Function>;

    /// None of its kernels runs, now or later.
    unsafe fn close_file(&self, _file: &OpenFile) {}

    /// How many blocks of this shape a multiprocessor runs at once.
    unsafe fn occupancy(&self, function: &Function, geometry: Geometry) -> Result<usize>;

    /// Describes a matrix to the copy engine, if the device has one.
    fn encode_tensor_map(&self, _: &Tiling) -> Option<Result<[u8; 128]>> {
        None
    }
}

/// A kernel's code, loaded.
pub(crate) struct Function {
    code: Code,
    pub limits: Limits,
    pub needs: Needs,
    pub image: Option<&'static Image>,
}

impl Function {
    /// Whether it can run a block of this shape. A fast entry may have more registers, or on the CPU fewer variants.
    #[inline]
    pub fn can_run(&self, kernel: &Signature, geometry: Geometry) -> bool {
        match &self.code {
            Code::Cpu(_, variants) => variants.iter().any(|own| cpu::suits(own, kernel, geometry.block)),
            _ => geometry.block.iter().product::<u32>() as usize <= self.limits.threads,
        }
    }
}

/// What the device's compiler gave a kernel.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    pub registers: usize,
    pub shared_bytes: usize,
    pub local_bytes: usize,
}

enum Code {
    Cpu(CpuEntry, Vec<&'static Variant>),
    Library(cpu::LibraryKernel),
    Checked(check::Checked),
    Cuda(cuda::Entry),
    Hip(Handle),
    Vulkan(Arc<vulkan::Kernel>),
    #[cfg(feature = "opencl")]
    OpenCl(opencl::Entry),
    #[cfg(target_os = "macos")]
    Metal(metal::Entry),
    #[cfg(target_os = "macos")]
    MetalShader(Arc<metal::Kernel>),
}

/// The code of a file, loaded.
pub(crate) enum OpenFile {
    Library(Arc<cpu::Library>),
    Cuda(Handle),
    Hip(Handle),
    /// With its number among a driver's.
    Shaders(usize),
    #[cfg(feature = "opencl")]
    OpenCl(opencl::Built),
    #[cfg(target_os = "macos")]
    Metal(metal::Library),
}
