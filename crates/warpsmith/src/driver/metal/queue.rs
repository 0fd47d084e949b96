//! The one command queue of a backend, and how far it has got.
//!
//! Work is gathered in batches, because a command buffer costs far more than a dispatch. Within a batch the dispatches
//! run in turn. Between batches Metal orders those that share a buffer, and lets the others overlap. So a batch counts
//! as over only when all before it are.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use objc2::rc::autoreleasepool;
use objc2::runtime::ProtocolObject;
use objc2_metal::{
    MTLCommandBuffer, MTLCommandBufferStatus, MTLCommandEncoder, MTLCommandQueue, MTLComputeCommandEncoder,
    MTLResourceUsage,
};

use super::memory::Block;
use super::{Object, missing};
use crate::locks::lock;
use crate::{Error, ErrorKind, Result};

const MOST_DISPATCHES: usize = 32;

pub(super) type Encoder = ProtocolObject<dyn MTLComputeCommandEncoder>;

/// Set once a batch is over, to the time in seconds at which the GPU had done it and all before it.
pub(super) type End = Arc<OnceLock<f64>>;

pub(super) struct Queue {
    raw: Object<dyn MTLCommandQueue>,
    /// It is locked before `running`.
    open: Mutex<Option<Open>>,
    running: Mutex<Running>,
}

struct Open {
    commands: Object<dyn MTLCommandBuffer>,
    encoder: Object<dyn MTLComputeCommandEncoder>,
    dispatches: usize,
    kept: Vec<Block>,
}

struct Batch {
    commands: Object<dyn MTLCommandBuffer>,
    end: End,
    /// The buffers that its kernels reach by address. Metal keeps only those alive that are bound.
    _kept: Vec<Block>,
}

#[derive(Default)]
struct Running {
    batches: VecDeque<Batch>,
    /// That of the last batch that was started.
    last: Option<End>,
    latest_time: f64,
    /// The first batch's that failed. What it should have written is unknown, so nothing after it counts.
    failure: Option<Error>,
}

// SAFETY: any thread may encode, if only one does at a time, which `open` sees to. Any may ask about a command buffer
// that is committed, or wait for it.
unsafe impl Send for Queue {}
// SAFETY: as above.
unsafe impl Sync for Queue {}

impl Queue {
    pub fn new(raw: Object<dyn MTLCommandQueue>) -> Self {
        Self { raw, open: Mutex::default(), running: Mutex::default() }
    }

    /// Calls `dispatch`, which sets all that its kernel reads, because the encoder keeps what earlier ones set.
    pub fn encode(&self, dispatch: impl FnOnce(&Encoder) -> Result<()>) -> Result<()> {
        self.encode_reaching(Vec::new(), dispatch)
    }

    /// Like [`encode`](Self::encode), for a kernel that reaches `buffers` by address. Metal must be told of them, so that it
    /// keeps them on the GPU and orders the batches that share one.
    pub fn encode_reaching(
        &self,
        buffers: Vec<Block>,
        dispatch: impl FnOnce(&Encoder) -> Result<()>,
    ) -> Result<()> {
        autoreleasepool(|_| {
            let mut open = lock(&self.open);
            let is_idle = self.poll()?;
            let batch = match &mut *open {
                Some(batch) => batch,
                None => {
                    // This waits while the queue is full.
                    let commands = self.raw.commandBuffer().ok_or_else(|| missing("command buffer"))?;
                    let encoder = commands.computeCommandEncoder().ok_or_else(|| missing("encoder"))?;
                    open.insert(Open { commands, encoder, dispatches: 0, kept: Vec::new() })
                }
            };
            for buffer in buffers {
                let usage = MTLResourceUsage::Read | MTLResourceUsage::Write;
                batch.encoder.useResource_usage(ProtocolObject::from_ref(&*buffer.0), usage);
                batch.kept.push(buffer);
            }
            dispatch(&batch.encoder)?;
            batch.dispatches += 1;
            if is_idle || batch.dispatches == MOST_DISPATCHES {
                self.start(&mut open);
            }
            Ok(())
        })
    }

    fn start(&self, open: &mut Option<Open>) {
        let Some(Open { commands, encoder, kept, .. }) = open.take() else { return };
        encoder.endEncoding();
        commands.commit();
        let (mut running, end) = (lock(&self.running), End::default());
        running.last = Some(end.clone());
        running.batches.push_back(Batch { commands, end, _kept: kept });
    }

    /// Starts all that is encoded, and returns its end.
    pub fn flush(&self) -> End {
        let mut open = lock(&self.open);
        autoreleasepool(|_| self.start(&mut open));
        lock(&self.running).last.clone().unwrap_or_else(|| Arc::new(0.0.into()))
    }

    /// Takes note of the batches that are over, and returns whether all are.
    pub fn poll(&self) -> Result<bool> {
        let running = &mut *lock(&self.running);
        autoreleasepool(|_| {
            while let (None, Some(Batch { commands, end, .. })) = (&running.failure, running.batches.front())
            {
                match commands.status() {
                    MTLCommandBufferStatus::Completed => {
                        running.latest_time = running.latest_time.max(commands.GPUEndTime());
                        let _ = end.set(running.latest_time);
                        running.batches.pop_front();
                    }
                    MTLCommandBufferStatus::Error => running.failure = Some(failure(commands)),
                    _ => break,
                }
            }
        });
        running.failure.clone().map_or(Ok(running.batches.is_empty()), Err)
    }

    /// `end` is this queue's.
    pub fn wait(&self, end: &End) -> Result<()> {
        loop {
            self.poll()?;
            let running = lock(&self.running);
            let Some(first) = running.batches.front().filter(|_| end.get().is_none()) else {
                return Ok(());
            };
            let first = first.commands.clone();
            drop(running);
            autoreleasepool(|_| first.waitUntilCompleted());
        }
    }

    pub fn finish(&self) -> Result<()> {
        self.wait(&self.flush())
    }
}

fn failure(commands: &ProtocolObject<dyn MTLCommandBuffer>) -> Error {
    let why = commands
        .error()
        .map_or("no reason is given".into(), |error| error.localizedDescription().to_string());
    let message = format!(
        "the GPU gave up queued work: {why}. Look for a kernel that leaves its buffers or runs for seconds, and open a \
         new backend"
    );
    Error::new(ErrorKind::DeviceLost, message)
}

impl Drop for Queue {
    /// Metal ends the process if an encoder is released while it is open. A batch's buffers must last until it is over, even after
    /// an earlier batch has failed.
    fn drop(&mut self) {
        self.flush();
        autoreleasepool(|_| {
            lock(&self.running).batches.drain(..).for_each(|batch| batch.commands.waitUntilCompleted())
        });
    }
}
