//! Any device with a Vulkan driver, which is opened at run time.
//!
//! All streams of a backend are one [`Queue`], in which each command follows the one before. So no stream ever waits for another,
//! and memory can be used again as soon as it is freed.

mod commands;
mod context;
mod devices;
mod kernel;
mod memory;
mod pipelines;
mod queue;
mod survey;
mod timestamp;

use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use commands::Commands;
use context::Context;
pub(crate) use devices::{best, devices, open};
pub(crate) use kernel::Kernel;
use memory::{Memory, Side};
use pipelines::Pipelines;
use queue::Queue;
use survey::Found;
use timestamp::Timestamp;
use warpsmith_image::{Signature, opencl};

use super::mailbox::{Port, address};
use super::shaders::{Libraries, known_answers};
use super::{Code, Driver, Function, Handle, Op, OpenFile};
use crate::definition::Definition;
use crate::launch::Geometry;
use crate::{Device, Error, ErrorKind, Module, Result};

/// The host's ordinary memory is copied through pinned memory, this much at a time.
const STAGE_BYTES: usize = 8 << 20;

struct Vulkan {
    device: Device,
    context: Arc<Context>,
    memory: Arc<Memory>,
    queue: Arc<Queue>,
    submitter: Option<JoinHandle<()>>,
    pipelines: Arc<Pipelines>,
    libraries: Libraries<Kernel>,
}

/// What the handle of an event points to. It may be another backend's.
struct Event {
    queue: Arc<Queue>,
    batch: u64,
    time: Option<Arc<Timestamp>>,
}

/// # Safety
///
/// `record` made the handle, and it is not destroyed during `'a`.
unsafe fn event<'a>(handle: Handle) -> &'a Event {
    // SAFETY: passed on from the caller.
    unsafe { &*handle.0.cast() }
}

fn not_shared(what: &str) -> Error {
    Error::new(
        ErrorKind::InvalidArgument,
        format!("on Vulkan, another library's {what} cannot be used. Copy the data through the host"),
    )
}

impl Vulkan {
    /// The error is a clause.
    fn open(found: Found) -> Result<Self, String> {
        let (version, device, ability) = (found.version.clone(), found.device.clone(), found.ability);
        let start = || {
            let context = Arc::new(Context::open(found)?);
            let (memory, pipelines) =
                (Arc::new(Memory::new(context.clone())), Arc::new(Pipelines::new(context.clone())?));
            let (queue, submitter) = Queue::start(context.clone(), memory.clone())?;
            Ok(Self {
                device,
                context,
                memory,
                queue,
                submitter: Some(submitter),
                pipelines,
                libraries: Libraries::new(ability),
            })
        };
        let this = start().map_err(|error: Error| error.to_string())?;
        known_answers::check(&this, &version).map(|()| this)
    }

    /// Memory that nothing uses is given back first if the pool has to grow.
    fn allocate_on(&self, side: Side, bytes: usize) -> Result<*mut u8> {
        self.memory.allocate(side, bytes, Some(|unused| self.queue.keep(unused)))
    }

    /// # Safety
    ///
    /// As for an [`Op::Copy`]. One side is this driver's, and the other is the host's ordinary memory.
    unsafe fn copy_in_stages(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        let (stage, is_upload) =
            (self.allocate_on(Side::Host, bytes.min(STAGE_BYTES))?, self.memory.find(to).is_some());
        let outcome = (0..bytes).step_by(STAGE_BYTES).try_for_each(|done| {
            let (to, from, bytes) =
                (to.wrapping_add(done), from.wrapping_add(done), STAGE_BYTES.min(bytes - done));
            // SAFETY: the piece lies within both sides and within the stage, which is idle after each wait.
            unsafe {
                if is_upload {
                    stage.copy_from_nonoverlapping(from, bytes);
                }
                let op = if is_upload {
                    Op::Copy { to, from: stage, bytes }
                } else {
                    Op::Copy { to: stage, from, bytes }
                };
                self.queue.record(|commands| commands.add(op)).and_then(|batch| self.queue.wait(batch))?;
                if !is_upload {
                    to.copy_from_nonoverlapping(stage, bytes);
                }
            }
            Ok(())
        });
        self.memory.free(stage);
        outcome
    }

    fn function(
        &self,
        file: &OpenFile,
        signature: &Signature,
        rust: Option<&Definition>,
    ) -> Result<Function> {
        self.libraries.function(&self.device, file, signature, rust, |source| {
            let kernel = Arc::new(Kernel::new(self.pipelines.clone(), source));
            Ok((kernel.clone(), Code::Vulkan(kernel), self.context.found.most_threads))
        })
    }
}

impl Port for Vulkan {
    fn allocate_mapped(&self, bytes: usize) -> Result<*mut u8> {
        self.allocate_on(Side::Host, bytes)
    }

    fn allocate_on_device(&self, bytes: usize) -> Result<u64> {
        self.allocate_on(Side::Device, bytes).map(|start| address(start))
    }

    unsafe fn free(&self, mapped: *mut u8, on_device: u64) {
        [mapped, with_exposed_provenance_mut(on_device as usize)]
            .into_iter()
            .for_each(|start| self.memory.free(start));
    }

    fn for_kernels(&self, address: u64) -> u64 {
        self.memory.on_device(with_exposed_provenance_mut(address as usize))
    }

    unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        let [to, from] = [to, from].map(|own| with_exposed_provenance_mut(own as usize));
        // SAFETY: the caller vouches for both sides, which outlive the wait.
        unsafe { self.run(Handle::NULL, Op::Copy { to, from, bytes }) }.and(self.queue.finish())
    }
}

impl Driver for Vulkan {
    fn device(&self) -> &Device {
        &self.device
    }

    unsafe fn allocate(&self, stream: Handle, bytes: usize, zeroed: bool) -> Result<*mut u8> {
        let to = self.allocate_on(Side::Device, bytes)?;
        if zeroed {
            // SAFETY: the fill covers just the new memory.
            unsafe { self.run(stream, Op::Set { to, word: 0, width: 1, count: bytes }) }
                .inspect_err(|_| self.memory.free(to))?;
        }
        Ok(to)
    }

    fn frees_in_order(&self) -> bool {
        true
    }

    unsafe fn free(&self, _: Handle, start: *mut u8, _: usize) {
        self.memory.free(start);
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<*mut u8> {
        self.allocate_on(Side::Host, bytes)
    }

    unsafe fn free_pinned(&self, start: *mut u8, _: usize) {
        self.memory.free(start);
    }

    fn free_bytes(&self) -> Result<Option<usize>> {
        Ok(self.memory.free_bytes())
    }

    fn pooled_bytes(&self) -> Result<Option<usize>> {
        Ok(Some(self.memory.pooled_bytes()))
    }

    fn trim(&self) -> Result<()> {
        self.queue.keep(self.memory.take_unused());
        self.queue.finish()
    }

    fn check_memory(&self, _: *mut u8) -> Result<()> {
        Err(not_shared("memory"))
    }

    unsafe fn check_stream(&self, _: Handle) -> Result<()> {
        Err(not_shared("stream"))
    }

    fn create_stream(&self) -> Result<Handle> {
        Ok(Handle::NULL)
    }

    unsafe fn destroy_stream(&self, _: Handle) {}

    unsafe fn wait_for_stream(&self, _: Handle) -> Result<()> {
        self.queue.finish()
    }

    unsafe fn record(&self, _: Handle, spare: Option<Handle>, is_timed: bool) -> Result<Handle> {
        // SAFETY: passed on from the caller.
        spare.into_iter().for_each(|event| unsafe { self.destroy_event(event) });
        let time = is_timed.then(|| Timestamp::new(self.context.clone()).map(Arc::new)).transpose()?;
        let batch = match &time {
            Some(time) => self.queue.record(|commands| {
                commands.stamp(time.clone());
                Ok(())
            })?,
            None => self.queue.last_batch(),
        };
        Ok(Handle(Box::into_raw(Box::new(Event { queue: self.queue.clone(), batch, time })).cast()))
    }

    unsafe fn destroy_event(&self, handle: Handle) {
        // SAFETY: `record` made it, and this is its last use.
        drop(unsafe { Box::from_raw(handle.0.cast::<Event>()) });
    }

    unsafe fn wait_for_event(&self, handle: Handle) -> Result<()> {
        // SAFETY: passed on from the caller.
        let Event { queue, batch, .. } = unsafe { event(handle) };
        queue.wait(*batch)
    }

    unsafe fn is_done(&self, handle: Handle) -> Result<bool> {
        // SAFETY: passed on from the caller.
        let Event { queue, batch, .. } = unsafe { event(handle) };
        queue.is_over(*batch)
    }

    unsafe fn order(&self, _: Handle, handle: Handle) -> Result<()> {
        // SAFETY: passed on from the caller.
        let Event { queue, batch, .. } = unsafe { event(handle) };
        if Arc::ptr_eq(queue, &self.queue) { Ok(()) } else { queue.wait(*batch) }
    }

    unsafe fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration> {
        // SAFETY: passed on from the caller.
        let [start, end] =
            [start, end].map(|handle| unsafe { event(handle) }.time.as_ref().expect("it is timed"));
        end.since(start)
    }

    unsafe fn run(&self, _: Handle, op: Op) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe {
            match op {
                Op::Copy { to, from, bytes }
                    if self.memory.find(to).and(self.memory.find(from)).is_none() =>
                {
                    self.copy_in_stages(to, from, bytes)
                }
                _ => {
                    kernel::prepare(op)?;
                    self.queue.record(|commands| commands.add(op)).map(drop)
                }
            }
        }
    }

    unsafe fn create_graph(&self, ops: &mut dyn Iterator<Item = Op>) -> Result<Option<Handle>> {
        let mut graph = Commands::new(self.context.clone(), self.memory.clone(), true)?;
        graph.begin()?;
        for op in ops {
            // SAFETY: passed on from the caller. A graph's copies are between buffers.
            kernel::prepare(op).and_then(|()| unsafe { graph.add(op) })?;
        }
        graph.end()?;
        Ok(Some(Handle(Box::into_raw(Box::new(Arc::new(graph))).cast())))
    }

    unsafe fn replay(&self, _: Handle, graph: Handle) -> Result<()> {
        // SAFETY: the handle is the box of `create_graph`, and the rest is passed on from the caller.
        let replay = |commands: &mut Commands| unsafe {
            commands.replay((*graph.0.cast::<Arc<Commands>>()).clone());
            Ok(())
        };
        self.queue.record(replay).map(drop)
    }

    unsafe fn destroy_graph(&self, graph: Handle) {
        // SAFETY: the handle is the box of `create_graph`, and is not used again.
        drop(unsafe { Box::from_raw(graph.0.cast::<Arc<Commands>>()) });
    }

    fn has_news(&self) -> bool {
        self.libraries.has_news()
    }

    unsafe fn take_news(&self, _: &mut dyn FnMut(&str, bool)) -> Result<Option<Error>> {
        // SAFETY: passed on from the caller.
        unsafe { self.libraries.take_news(self) }
    }

    fn load(
        &self,
        module: &'static Module,
        kernel: &Signature,
        rust: Option<&'static Definition>,
    ) -> Result<Function> {
        self.function(&self.libraries.embedded(self, module)?, kernel, rust)
    }

    fn fast_entries(&self, module: &'static Module, kernel: &Signature) -> Vec<String> {
        self.libraries.fast_entries(&self.device, module, kernel)
    }

    fn variable(&self, _: &'static Module, _: &str) -> Result<(*mut u8, usize)> {
        Err(Error::new(
            ErrorKind::NoImage,
            "Vulkan runs only Rust kernels, which have no variables. Pass a buffer",
        ))
    }

    unsafe fn open_file(&self, bytes: &[u8]) -> Result<OpenFile> {
        self.libraries.open(self, bytes, opencl::is_spirv)
    }

    unsafe fn load_from(&self, file: &OpenFile, kernel: &Signature) -> Result<Function> {
        self.function(file, kernel, None)
    }

    unsafe fn close_file(&self, file: &OpenFile) {
        // SAFETY: passed on from the caller.
        unsafe { self.libraries.close(self, file) }
    }

    /// Vulkan does not tell, and one block is sure.
    unsafe fn occupancy(&self, _: &Function, _: Geometry) -> Result<usize> {
        Ok(1)
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        // If that fails the device is lost, and nothing runs on it either.
        let _ = self.queue.finish();
        self.queue.close();
        let _ = self.submitter.take().map(JoinHandle::join);
    }
}
