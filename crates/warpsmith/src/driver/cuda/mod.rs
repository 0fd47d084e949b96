//! NVIDIA GPUs, through the CUDA driver.

mod api;
mod context;
mod cooperative;
mod gpus;
mod module;
mod ops;
mod pool;
mod tensor_map;

use std::ffi::{CStr, c_int};
use std::sync::Mutex;
use std::time::Duration;

use api::{Api, cu};
use context::{Context, address};
use gpus::Gpu;
pub(crate) use gpus::{devices, open};
pub(crate) use module::Entry;
use pool::Pool;
use warpsmith_drivers::cuda::sys::{self, *};
use warpsmith_image::grid::GridUse;
use warpsmith_image::{CudaDevice, Signature, select};

use super::mailbox::{Mailbox, Port};
use super::{Driver, Function, Handle, Op, OpenFile};
use crate::definition::Definition;
use crate::launch::Geometry;
use crate::locks::lock;
use crate::tiling::Tiling;
use crate::{Device, Error, ErrorKind, Image, Module, Result};

pub(crate) struct Cuda {
    device: Device,
    target: CudaDevice,
    modules: Mutex<Vec<(&'static Image, Handle)>>,
    grid_users: cooperative::GridUsers,
    mailbox: Mailbox,
    pool: Option<Pool>,
    context: Context,
}

impl Cuda {
    pub fn open(gpu: &Gpu) -> Result<Self> {
        let context = Context::open(gpu)?;
        let pool = context.enter().map(|_current| gpu.has_pools.then(|| Pool::create(&context)).flatten())?;
        let (device, target) = (gpu.device.clone(), gpu.target);
        let (modules, grid_users, mailbox) = Default::default();
        Ok(Self { device, target, modules, grid_users, mailbox, pool, context })
    }

    /// Does `work` with the context current.
    #[inline]
    fn with<R>(&self, work: impl FnOnce(&Api) -> Result<R>) -> Result<R> {
        let _current = self.context.enter()?;
        work(self.context.api)
    }

    /// For calls that free something. They fail only on a lost context, which the next call reports.
    fn release(&self, call: impl FnOnce(&Api) -> c_int) {
        let _ = self.with(|api| Ok(call(api)));
    }

    fn image(&self, module: &Module, kernel: Option<&str>) -> Result<&'static Image> {
        select(module, kernel, self.target).map_err(|why| Error::new(ErrorKind::NoImage, why.to_string()))
    }

    /// Loads an image once. The context is current.
    fn module(&self, image: &'static Image) -> Result<Handle> {
        let mut modules = lock(&self.modules);
        if let Some((_, handle)) = modules.iter().find(|(loaded, _)| std::ptr::eq(*loaded, image)) {
            return Ok(*handle);
        }
        // SAFETY: the image came from the build.
        unsafe { self.connected(image.bytes()) }.inspect(|handle| modules.push((image, *handle)))
    }

    /// # Safety
    ///
    /// As for [`module::load`].
    unsafe fn connected(&self, image: &[u8]) -> Result<Handle> {
        // SAFETY: passed on from the caller.
        let handle = unsafe { module::load(&self.context, image) }?;
        // SAFETY: nothing else has the module yet.
        let unload = |_: &Error| self.release(|api| unsafe { (api.cuModuleUnload)(handle) });
        let variable = |name: &CStr| module::global(&self.context, handle, name);
        // SAFETY: those are the module's variables.
        unsafe { self.mailbox.connect(&self.context, variable) }.inspect_err(unload)?;
        self.grid_users.add(handle, image);
        Ok(handle)
    }

    /// The context is current.
    fn function(&self, module: Handle, kernel: &Signature) -> Result<Function> {
        self.mailbox.introduce(kernel);
        let grid_use = kernel
            .grid_barrier()
            .map(|_| GridUse::Waits)
            .or_else(|| self.grid_users.get(module, &kernel.entry));
        module::find(&self.context, module, kernel, grid_use, self.device.shared_bytes)
    }

    fn foreign(&self, what: &str, whose: &str) -> Error {
        let message =
            format!("that {what} {whose}, and this backend is on {}. Open one on its device", self.device);
        Error::new(ErrorKind::InvalidArgument, message)
    }
}

impl Driver for Cuda {
    fn device(&self) -> &Device {
        &self.device
    }

    unsafe fn allocate(&self, stream: Handle, bytes: usize, zeroed: bool) -> Result<*mut u8> {
        // SAFETY: the stream is live, and the fill covers just the new memory.
        self.with(|api| unsafe {
            let mut start = 0;
            match &self.pool {
                Some(pool) => start = pool.allocate(&self.context, stream, bytes)?,
                None => cu!(api, cuMemAlloc_v2(&mut start, bytes))?,
            }
            let pointer = std::ptr::with_exposed_provenance_mut(start as usize);
            if zeroed {
                cu!(api, cuMemsetD8Async(start, 0, bytes, stream))
                    .inspect_err(|_| self.free(stream, pointer, bytes))?;
            }
            Ok(pointer)
        })
    }

    fn frees_in_order(&self) -> bool {
        self.pool.is_some()
    }

    unsafe fn free(&self, stream: Handle, start: *mut u8, _: usize) {
        // SAFETY: passed on from the caller.
        self.release(|api| unsafe {
            match &self.pool {
                Some(pool) => pool.free(stream, address(start)),
                None => (api.cuMemFree_v2)(address(start)),
            }
        });
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<*mut u8> {
        self.with(|_| self.context.allocate_mapped(bytes))
    }

    unsafe fn free_pinned(&self, start: *mut u8, _: usize) {
        // SAFETY: passed on from the caller.
        self.release(|api| unsafe { (api.cuMemFreeHost)(start.cast()) });
    }

    fn free_bytes(&self) -> Result<Option<usize>> {
        let mut free = 0;
        // SAFETY: it writes two sizes.
        self.with(|api| unsafe { cu!(api, cuMemGetInfo_v2(&mut free, &mut 0)) })?;
        Ok(Some(free))
    }

    fn pooled_bytes(&self) -> Result<Option<usize>> {
        self.with(|_| Ok(self.pool.as_ref().and_then(Pool::bytes)))
    }

    fn trim(&self) -> Result<()> {
        self.with(|_| self.pool.as_ref().map_or(Ok(()), |pool| pool.trim(&self.context)))
    }

    fn check_memory(&self, start: *mut u8) -> Result<()> {
        let (which, mut device) = (CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 0);
        self.with(|api| {
            // SAFETY: the attribute is an integer, and the driver only looks the address up.
            match unsafe { (api.cuPointerGetAttribute)((&raw mut device).cast(), which, address(start)) } {
                0 if device == self.context.device => Ok(()),
                0 => Err(self.foreign("memory", &format!("is on cuda:{device}"))),
                CUDA_ERROR_INVALID_VALUE => Err(self.foreign("memory", "is no GPU's")),
                status => api::check(api, status, "cuPointerGetAttribute"),
            }
        })
    }

    unsafe fn check_stream(&self, stream: Handle) -> Result<()> {
        if stream.0.addr() == CU_STREAM_PER_THREAD {
            let message =
                "the per-thread stream is another one on each thread. Pass a stream that was created";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let (mut context, mut capture) = (Handle::NULL, 0);
        // SAFETY: the stream is live.
        self.with(|api| unsafe { cu!(api, cuStreamGetCtx(stream, &mut context)) })?;
        if context != self.context.handle {
            return Err(self.foreign("stream", "is of another context"));
        }
        // SAFETY: the stream is live.
        self.with(|api| unsafe { cu!(api, cuStreamIsCapturing(stream, &mut capture)) })?;
        let message = "that stream is being captured into a graph. Call Warpsmith outside the capture";
        if capture == CU_STREAM_CAPTURE_STATUS_NONE {
            Ok(())
        } else {
            Err(Error::new(ErrorKind::InvalidArgument, message))
        }
    }

    fn create_stream(&self) -> Result<Handle> {
        self.context.create_stream()
    }

    unsafe fn destroy_stream(&self, stream: Handle) {
        // SAFETY: passed on from the caller.
        self.release(|api| unsafe { (api.cuStreamDestroy_v2)(stream) });
    }

    unsafe fn wait_for_stream(&self, stream: Handle) -> Result<()> {
        // SAFETY: passed on from the caller.
        self.with(|api| unsafe { cu!(api, cuStreamSynchronize(stream)) })
    }

    unsafe fn record(&self, stream: Handle, spare: Option<Handle>, is_timed: bool) -> Result<Handle> {
        // SAFETY: passed on from the caller. Recording an event again does not change the waits queued for it.
        self.with(|api| unsafe {
            let mut event = spare.unwrap_or(Handle::NULL);
            if spare.is_none() {
                cu!(api, cuEventCreate(&mut event, if is_timed { 0 } else { CU_EVENT_DISABLE_TIMING }))?;
            }
            cu!(api, cuEventRecord(event, stream)).map(|()| event).inspect_err(|_| self.destroy_event(event))
        })
    }

    unsafe fn destroy_event(&self, event: Handle) {
        // SAFETY: passed on from the caller.
        self.release(|api| unsafe { (api.cuEventDestroy_v2)(event) });
    }

    unsafe fn wait_for_event(&self, event: Handle) -> Result<()> {
        // SAFETY: passed on from the caller.
        self.with(|api| unsafe { cu!(api, cuEventSynchronize(event)) })
    }

    unsafe fn is_done(&self, event: Handle) -> Result<bool> {
        // SAFETY: passed on from the caller.
        self.with(|api| match unsafe { (api.cuEventQuery)(event) } {
            CUDA_ERROR_NOT_READY => Ok(false),
            status => api::check(api, status, "cuEventQuery").map(|()| true),
        })
    }

    unsafe fn order(&self, stream: Handle, event: Handle) -> Result<()> {
        // SAFETY: passed on from the caller.
        self.with(|api| unsafe { cu!(api, cuStreamWaitEvent(stream, event, 0)) })
    }

    unsafe fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: passed on from the caller.
        self.with(|api| unsafe { cu!(api, cuEventElapsedTime(&mut milliseconds, start, end)) })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    unsafe fn run(&self, stream: Handle, op: Op) -> Result<()> {
        // SAFETY: passed on from the caller.
        self.with(|_| unsafe { ops::queue(&self.context, stream, op) })
    }

    unsafe fn create_graph(&self, ops: &mut dyn Iterator<Item = Op>) -> Result<Option<Handle>> {
        // SAFETY: passed on from the caller.
        self.with(|_| unsafe { ops::graph(&self.context, ops) }).map(Some)
    }

    unsafe fn replay(&self, stream: Handle, graph: Handle) -> Result<()> {
        // SAFETY: passed on from the caller.
        self.with(|api| unsafe { cu!(api, cuGraphLaunch(graph, stream)) })
    }

    unsafe fn destroy_graph(&self, graph: Handle) {
        // SAFETY: passed on from the caller.
        self.release(|api| unsafe { (api.cuGraphExecDestroy)(graph) });
    }

    fn has_news(&self) -> bool {
        self.mailbox.has_news()
    }

    unsafe fn take_news(&self, print: &mut dyn FnMut(&str, bool)) -> Result<Option<Error>> {
        // SAFETY: passed on from the caller.
        self.with(|_| unsafe {
            self.mailbox.empty(&self.context, print, |from, len| self.context.read(from, len))
        })
    }

    fn load(
        &self,
        module: &'static Module,
        kernel: &Signature,
        _: Option<&'static Definition>,
    ) -> Result<Function> {
        let image = self.image(module, Some(&kernel.name))?;
        let function = self.with(|_| self.function(self.module(image)?, kernel)).map_err(|error| {
            error.during(format_args!("cannot load `{}::{}` from {image}", module.name(), kernel.name))
        })?;
        Ok(Function { image: Some(image), ..function })
    }

    fn variable(&self, module: &'static Module, symbol: &str) -> Result<(*mut u8, usize)> {
        let image = self.image(module, None)?;
        match self.with(|_| module::global(&self.context, self.module(image)?, &module::c_name(symbol)?))? {
            Some((start, bytes)) => Ok((std::ptr::with_exposed_provenance_mut(start as usize), bytes)),
            None => Err(Error::new(ErrorKind::NoImage, format!("it is not in {image}, which this GPU uses"))),
        }
    }

    unsafe fn open_file(&self, bytes: &[u8]) -> Result<OpenFile> {
        // SAFETY: passed on from the caller.
        self.with(|_| unsafe { self.connected(bytes) }).map(OpenFile::Cuda)
    }

    unsafe fn load_from(&self, file: &OpenFile, kernel: &Signature) -> Result<Function> {
        let OpenFile::Cuda(module) = file else { unreachable!("this driver opened it") };
        self.with(|_| self.function(*module, kernel))
    }

    unsafe fn close_file(&self, file: &OpenFile) {
        let OpenFile::Cuda(module) = file else { unreachable!("this driver opened it") };
        self.grid_users.remove(*module);
        // SAFETY: passed on from the caller.
        self.release(|api| unsafe { (api.cuModuleUnload)(*module) });
    }

    unsafe fn occupancy(&self, function: &Function, geometry: Geometry) -> Result<usize> {
        self.with(|_| module::occupancy(&self.context, function, geometry))
    }

    fn encode_tensor_map(&self, tiling: &Tiling) -> Option<Result<[u8; 128]>> {
        (self.target.capability.major >= 9).then(|| tensor_map::encode(&self.context, tiling))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        let Ok(_current) = self.context.enter() else { return };
        // SAFETY: a backend waits for its streams before it drops its driver, and no kernel outlives it.
        unsafe {
            self.mailbox.close(&self.context);
            for (_, module) in lock(&self.modules).iter() {
                (self.context.api.cuModuleUnload)(*module);
            }
            self.pool.iter().for_each(|pool| pool.destroy());
        }
    }
}
