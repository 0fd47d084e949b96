//! The GPU of a Mac with Apple silicon.
//!
//! It runs two kinds of code. A `.metal` file is built into a [`Library`], and a Rust [`Kernel`] comes as source.
//!
//! All streams of a backend are one [`Queue`], in which Metal itself overlaps the batches that share no buffer. A queue
//! for each would have to wait for the others on the GPU, and macOS fails work that waits for some seconds.

mod bindings;
mod devices;
mod kernel;
mod launch;
mod library;
mod memory;
mod port;
mod queue;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

pub(crate) use devices::{best, devices, open};
pub(crate) use kernel::Kernel;
pub(crate) use library::{Entry, Library};
use memory::{Block, Memory};
use objc2::rc::{Retained, autoreleasepool};
use objc2::runtime::ProtocolObject;
use objc2_foundation::NSError;
use objc2_metal::MTLDevice;
use queue::{End, Queue};
use warpsmith_image::{Signature, Vendor, shaders};

use super::shaders::{Libraries, Source};
use super::{Code, Driver, Function, Handle, Op, OpenFile};
use crate::definition::Definition;
use crate::launch::{Geometry, MOST_THREADS_IN_A_BLOCK};
use crate::locks::lock;
use crate::{Device, Error, ErrorKind, Image, Module, Result};

type Object<P> = Retained<ProtocolObject<P>>;

/// What the size of a `threadgroup` argument must be a multiple of.
const THREADGROUP_ALIGN: usize = 16;

struct Metal {
    device: Device,
    raw: Object<dyn MTLDevice>,
    queue: Arc<Queue>,
    memory: Memory,
    libraries: Mutex<Vec<(&'static Image, Library)>>,
    shaders: Libraries<Kernel>,
    /// Why it runs no Rust kernels, as a clause.
    no_shaders: Option<String>,
    /// The buffers that any Rust kernel may reach, such as the mailbox's, each with the host's address.
    common: RwLock<Vec<(u64, Block)>>,
}

/// What the handle of an event points to. It may be another backend's.
struct Event {
    queue: Arc<Queue>,
    end: End,
}

/// # Safety
///
/// `record` made the handle, and it is not destroyed during `'a`.
unsafe fn event<'a>(handle: Handle) -> &'a Event {
    // SAFETY: passed on from the caller.
    unsafe { &*handle.0.cast() }
}

impl Metal {
    fn open(raw: Object<dyn MTLDevice>, device: Device) -> Result<Self> {
        let queue = autoreleasepool(|_| raw.newCommandQueue()).ok_or_else(|| missing("command queue"))?;
        let (queue, memory) = (Arc::new(Queue::new(queue)), Memory::new(raw.clone())?);
        Ok(Self {
            no_shaders: devices::why_no_shaders(&raw),
            device,
            raw,
            queue,
            memory,
            libraries: Mutex::default(),
            shaders: Libraries::new(devices::ability()),
            common: RwLock::default(),
        })
    }

    /// The images of Rust kernels, if this GPU can be given any.
    fn usable_shaders(&self) -> Result<&Libraries<Kernel>> {
        let refuse = |why| Err(Error::new(ErrorKind::NoImage, format!("on {}, {why}", self.device)));
        self.no_shaders.as_ref().map_or(Ok(&self.shaders), refuse)
    }

    fn shader(&self, file: &OpenFile, signature: &Signature, rust: Option<&Definition>) -> Result<Function> {
        self.shaders.function(&self.device, file, signature, rust, |source: Source| {
            let data = self.claim_data(source.data);
            let kernel = Arc::new(Kernel::new(source, data));
            let threads = self.raw.maxThreadsPerThreadgroup().width.min(MOST_THREADS_IN_A_BLOCK);
            Ok((kernel.clone(), Code::MetalShader(kernel), threads))
        })
    }
}

/// Whether the kernels of `module` are looked for among its shaders. Only the signature of a Rust kernel names a file.
fn is_rust(module: &Module) -> bool {
    library::image(module).is_err() && module.signatures().first().is_none_or(|first| !first.file.is_empty())
}

fn refusal(kind: ErrorKind, what: &str, error: &NSError) -> Error {
    Error::new(kind, format!("{what}: {}", error.localizedDescription()))
}

/// For the calls that fail without a reason.
fn missing(what: &str) -> Error {
    Error::new(ErrorKind::Driver, format!("Metal made no {what}"))
}

fn not_shared(what: &str) -> Error {
    let message =
        format!("on Metal, another library's {what} cannot be used. Copy the data through the host");
    Error::new(ErrorKind::InvalidArgument, message)
}

impl Driver for Metal {
    fn device(&self) -> &Device {
        &self.device
    }

    unsafe fn allocate(&self, _: Handle, bytes: usize, _: bool) -> Result<*mut u8> {
        self.memory.allocate(bytes)
    }

    /// A batch keeps the buffers that it uses.
    fn frees_in_order(&self) -> bool {
        true
    }

    unsafe fn free(&self, _: Handle, start: *mut u8, _: usize) {
        self.memory.free(start);
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<*mut u8> {
        self.memory.allocate(bytes)
    }

    unsafe fn free_pinned(&self, start: *mut u8, _: usize) {
        self.memory.free(start);
    }

    fn free_bytes(&self) -> Result<Option<usize>> {
        Ok(Some(self.memory.free_bytes()))
    }

    fn pooled_bytes(&self) -> Result<Option<usize>> {
        Ok(None)
    }

    /// Freed buffers go with the last batch that uses them.
    fn trim(&self) -> Result<()> {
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

    unsafe fn destroy_stream(&self, _: Handle) {
        self.queue.flush();
    }

    unsafe fn wait_for_stream(&self, _: Handle) -> Result<()> {
        self.queue.finish()
    }

    unsafe fn record(&self, _: Handle, spare: Option<Handle>, is_timed: bool) -> Result<Handle> {
        // SAFETY: passed on from the caller.
        spare.into_iter().for_each(|event| unsafe { self.destroy_event(event) });
        if is_timed {
            // The last batch may have ended long ago.
            self.memory.touch(&self.queue)?;
        }
        Ok(Handle(
            Box::into_raw(Box::new(Event { queue: self.queue.clone(), end: self.queue.flush() })).cast(),
        ))
    }

    unsafe fn destroy_event(&self, handle: Handle) {
        // SAFETY: `record` made it, and this is its last use.
        drop(unsafe { Box::from_raw(handle.0.cast::<Event>()) });
    }

    unsafe fn wait_for_event(&self, handle: Handle) -> Result<()> {
        // SAFETY: passed on from the caller.
        let Event { queue, end } = unsafe { event(handle) };
        queue.wait(end)
    }

    unsafe fn is_done(&self, handle: Handle) -> Result<bool> {
        // SAFETY: passed on from the caller.
        let Event { queue, end } = unsafe { event(handle) };
        queue.poll().map(|_| end.get().is_some())
    }

    unsafe fn order(&self, _: Handle, handle: Handle) -> Result<()> {
        // SAFETY: passed on from the caller.
        let Event { queue, end } = unsafe { event(handle) };
        if Arc::ptr_eq(queue, &self.queue) { Ok(()) } else { queue.wait(end) }
    }

    unsafe fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration> {
        // SAFETY: passed on from the caller.
        let [start, end] =
            [start, end].map(|handle| *unsafe { event(handle) }.end.get().expect("it is done"));
        Ok(Duration::try_from_secs_f64(end - start).unwrap_or_default())
    }

    unsafe fn run(&self, _: Handle, op: Op) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe {
            match op {
                Op::Launch { kernel, geometry, args } => self
                    .launch(kernel, geometry, args)
                    .map_err(|error| error.during(format_args!("cannot launch `{}`", kernel.signature.name))),
                Op::Copy { to, from, bytes } => self.memory.copy(&self.queue, to, from, bytes),
                Op::Set { to, word, width, count } => self.memory.set(&self.queue, to, word, width, count),
            }
        }
    }

    fn has_news(&self) -> bool {
        self.shaders.has_news()
    }

    unsafe fn take_news(&self, _: &mut dyn FnMut(&str, bool)) -> Result<Option<Error>> {
        // SAFETY: passed on from the caller.
        unsafe { self.shaders.take_news(self) }
    }

    fn load(
        &self,
        module: &'static Module,
        kernel: &Signature,
        rust: Option<&'static Definition>,
    ) -> Result<Function> {
        if is_rust(module) {
            return self.shader(&self.usable_shaders()?.embedded(self, module)?, kernel, rust);
        }
        let (module, mut libraries) = (module.for_vendor(Vendor::Apple), lock(&self.libraries));
        let loaded = autoreleasepool(|_| {
            let image = library::image(module).map_err(|why| Error::new(ErrorKind::NoImage, why))?;
            let place = libraries.iter().position(|(known, _)| std::ptr::eq(*known, image));
            if place.is_none() {
                libraries.push((image, Library::new(&self.raw, image.bytes())?));
            }
            let (_, library) = &libraries[place.unwrap_or(libraries.len() - 1)];
            Ok(Function { image: Some(image), ..library.function(kernel)? })
        });
        loaded.map_err(|error: Error| {
            error.during(format_args!("cannot load `{}::{}`", module.name(), kernel.name))
        })
    }

    fn fast_entries(&self, module: &'static Module, kernel: &Signature) -> Vec<String> {
        self.shaders.fast_entries(&self.device, module, kernel)
    }

    fn variable(&self, _: &'static Module, _: &str) -> Result<(*mut u8, usize)> {
        Err(Error::new(
            ErrorKind::NoImage,
            "Metal gives the host no way to a module's variables. Pass a buffer",
        ))
    }

    unsafe fn open_file(&self, bytes: &[u8]) -> Result<OpenFile> {
        if shaders::is_image(bytes) {
            return self.usable_shaders()?.open(self, bytes, kernel::is_source);
        }
        Library::new(&self.raw, bytes).map(OpenFile::Metal)
    }

    unsafe fn load_from(&self, file: &OpenFile, kernel: &Signature) -> Result<Function> {
        let OpenFile::Metal(library) = file else { return self.shader(file, kernel, None) };
        autoreleasepool(|_| library.function(kernel))
    }

    unsafe fn close_file(&self, file: &OpenFile) {
        if let OpenFile::Shaders(_) = file {
            // SAFETY: passed on from the caller.
            unsafe { self.shaders.close(self, file) }
        }
    }

    /// Metal does not tell, and one block is sure.
    unsafe fn occupancy(&self, _: &Function, _: Geometry) -> Result<usize> {
        Ok(1)
    }
}
