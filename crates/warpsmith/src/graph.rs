//! Work that is recorded once and replayed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::mem::MaybeUninit;
use std::sync::Arc;

use warpsmith_device::__private::RawArg;
use warpsmith_image::ParamKind;

use crate::driver::{Handle, Op};
use crate::engine::{Access, Allocation, Work, of_another_backend};
use crate::kernel::Loaded;
use crate::launch::Geometry;
use crate::queue::{Sealed, Target};
use crate::trace::span;
use crate::{Error, ErrorKind, GpuBackend, Queue, Result};

/// A [`Queue`] that runs nothing, and makes a [`Graph`] of its work. [`GpuBackend::record`] makes one.
///
/// Each call is checked as it is recorded. One that fails adds nothing.
#[must_use = "nothing runs unless the graph is finished and replayed"]
pub struct Recorder {
    recording: RefCell<Recording>,
    pub(crate) gpu: GpuBackend,
}

/// Launches, copies and fills that [`Queue::replay`] queues in one call, at a fraction of their cost.
///
/// It keeps its buffers alive. They can be read and written between replays, which take their place in the order of
/// calls like any other work. Values and shapes are those that were recorded, so put what changes in a buffer.
///
/// ```
/// # use warpsmith::Queue;
/// # let gpu = warpsmith::GpuBackend::new(&[])?;
/// let (mut input, mut output) = (gpu.zeros::<u8>(2)?, gpu.zeros(2)?);
/// let recorder = gpu.record();
/// recorder.copy(&input, &mut output)?; // or any launcher
/// let graph = recorder.finish()?;
/// for step in 1..4 {
///     input.copy_from(&[step; 2])?;
///     gpu.replay(&graph)?;
///     assert_eq!(output.to_vec()?, [step; 2]);
/// }
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct Graph {
    /// Without one of the driver's, the steps are queued one by one.
    compiled: Option<Handle>,
    recording: Recording,
    gpu: GpuBackend,
}

#[derive(Default)]
struct Recording {
    steps: Vec<Step>,
    /// By `Access::place`.
    accesses: BTreeMap<(usize, usize, usize), (Access<'static>, Arc<Allocation>)>,
}

/// An operation that owns what it needs, but for the memory.
enum Step {
    Launch { kernel: Arc<Loaded>, geometry: Geometry, args: Vec<RawArg>, _values: Vec<Vec<MaybeUninit<u8>>> },
    Transfer(Op<'static>),
}

// SAFETY: its pointers lead to its own values, which are only read, and to memory that the recording keeps.
unsafe impl Send for Step {}
// SAFETY: as above.
unsafe impl Sync for Step {}

impl GpuBackend {
    /// Starts a graph.
    pub fn record(&self) -> Recorder {
        Recorder { recording: RefCell::default(), gpu: self.clone() }
    }
}

impl Recorder {
    /// The graph of all that was recorded, in that order.
    ///
    /// # Errors
    ///
    /// If the driver cannot make a graph of it.
    pub fn finish(self) -> Result<Graph> {
        let recording = self.recording.into_inner();
        span!(DEBUG, "create_graph", steps = recording.steps.len());
        let compiled = match recording.steps.is_empty() {
            true => None,
            // SAFETY: the recording keeps the kernels and the memory.
            false => unsafe { self.gpu.driver().create_graph(&mut recording.ops()) }
                .map_err(|error| error.during("cannot make the graph"))?,
        };
        Ok(Graph { compiled, recording, gpu: self.gpu })
    }

    /// # Safety
    ///
    /// As for [`Target::submit`].
    pub(crate) unsafe fn add<'a, 'b>(
        &self,
        accesses: impl Iterator<Item = Access<'a>> + Clone,
        ops: impl Iterator<Item = Op<'b>>,
    ) -> Result<()> {
        accesses.clone().try_for_each(Access::check)?;
        let mut recording = self.recording.borrow_mut();
        for access in accesses {
            // SAFETY: the allocation is stored beside it.
            let kept = || (unsafe { access.extent.detach() }.read(), access.extent.allocation().record());
            recording.accesses.entry(access.place()).or_insert_with(kept).0.is_write |= access.is_write;
        }
        // SAFETY: passed on from the caller.
        recording.steps.extend(ops.map(|op| unsafe { Step::new(op) }));
        Ok(())
    }
}

impl Graph {
    pub(crate) fn replay(&self, on: Target) -> Result<()> {
        if !self.gpu.is(on.gpu()) {
            return Err(of_another_backend("a graph", "Record it on this one"));
        }
        span!(TRACE, "replay", steps = self.recording.steps.len());
        let (accesses, ops) =
            (self.recording.accesses.values().map(|(access, _)| *access), self.recording.ops());
        let Target::Track(_, track) = on else {
            // SAFETY: it was valid when it was recorded, and the new graph will stand in for the borrows.
            return unsafe { on.submit(Work::Replay, accesses, ops) };
        };
        let _alone = self.gpu.engine().begin_replay();
        if accesses.clone().any(Access::is_held_by_host) {
            let message =
                "the host is using one of its pinned buffers. Drop what `read` or `write` returned first";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        // SAFETY: it was valid when it was recorded, and the lock stands in for the borrows.
        unsafe {
            match self.compiled {
                Some(graph) => {
                    track.submit(Work::Replay, accesses, |stream| self.gpu.driver().replay(stream, graph))
                }
                None => on.submit(Work::Replay, accesses, ops),
            }
        }
    }
}

impl Recording {
    fn ops(&self) -> impl Iterator<Item = Op<'_>> {
        self.steps.iter().map(|step| match step {
            Step::Launch { kernel, geometry, args, .. } => Op::Launch { kernel, geometry: *geometry, args },
            Step::Transfer(op) => *op,
        })
    }
}

impl Step {
    /// # Safety
    ///
    /// The operation is valid.
    unsafe fn new(op: Op) -> Self {
        match op {
            Op::Copy { to, from, bytes } => Self::Transfer(Op::Copy { to, from, bytes }),
            Op::Set { to, word, width, count } => Self::Transfer(Op::Set { to, word, width, count }),
            Op::Launch { kernel, geometry, args } => {
                let (mut args, mut values) = (args.to_vec(), Vec::new());
                for (arg, param) in args.iter_mut().zip(&*kernel.signature.params) {
                    if matches!(param.kind, ParamKind::Value | ParamKind::Opaque | ParamKind::Layout) {
                        // SAFETY: the argument has the parameter's size. It may have padding.
                        let mut value =
                            unsafe { std::slice::from_raw_parts(arg.start.cast(), param.size) }.to_vec();
                        arg.start = Vec::<MaybeUninit<u8>>::as_mut_ptr(&mut value).cast();
                        values.push(value);
                    }
                }
                Self::Launch { kernel: kernel.clone(), geometry, args, _values: values }
            }
        }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: it is this driver's, and this is its last use.
        self.compiled.iter().for_each(|graph| unsafe { self.gpu.driver().destroy_graph(*graph) });
    }
}

impl Queue for Recorder {}

impl Sealed for Recorder {
    fn target(&self) -> Target<'_> {
        Target::Recorder(self)
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recorder({} steps on {})", self.recording.borrow().steps.len(), self.gpu)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({} steps on {})", self.recording.steps.len(), self.gpu)
    }
}
