//! Memory, from its allocation until the last queued work is done with it.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release as Publish};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Weak};

use warpsmith_device::__private::MEMORY_ALIGN;

use super::{Engine, Track, Work};
use crate::driver::Handle;
use crate::locks::shared;
use crate::trace::span;
use crate::{Error, ErrorKind, GpuBackend, Result};

/// Shared by a buffer and the graphs that have recorded it.
pub struct Allocation {
    pub(crate) gpu: GpuBackend,
    slot: usize,
    start: *mut u8,
    bytes: usize,
    kind: Kind,
    is_recorded: AtomicBool,
    /// How many guards let the host read, and write, pinned memory.
    host_guards: [AtomicUsize; 2],
    this: Weak<Self>,
}

pub(crate) enum Kind {
    Device,
    Pinned,
    /// Another library's, which uses it in the order of `home`.
    Foreign {
        home: Arc<Track>,
        is_read_only: bool,
        keep: Option<Keep>,
    },
}

/// Keeps foreign memory valid.
pub(crate) type Keep = Box<dyn Send + Sync>;

/// What is left to do once memory is idle.
pub(super) enum Release {
    Device(*mut u8, usize),
    Pinned(*mut u8, usize),
    Foreign(#[expect(dead_code, reason = "it is only dropped")] Keep),
}

/// Some bytes of an allocation.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    allocation: NonNull<Allocation>,
    pub(crate) start: *mut u8,
    pub(crate) bytes: usize,
    borrow: PhantomData<&'a Allocation>,
}

/// What an operation does with some bytes.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub(crate) extent: Extent<'a>,
    pub(crate) is_write: bool,
}

// SAFETY: these only carry addresses. Whatever goes through one does so by way of `Track::submit`, or of a wait.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}
// SAFETY: as above.
unsafe impl Send for Extent<'_> {}
// SAFETY: as above.
unsafe impl Sync for Extent<'_> {}
// SAFETY: as above.
unsafe impl Send for Release {}

const NOWHERE: *mut u8 = std::ptr::without_provenance_mut(MEMORY_ALIGN);

/// The bytes that the driver is asked for. A GPU makes an atomic of 8 or 16 bits on the aligned word of 4 bytes around it.
fn whole_words(bytes: usize) -> usize {
    bytes.next_multiple_of(4)
}

impl Allocation {
    /// Device memory, for the work that follows on `track`.
    pub(crate) fn on_device(
        gpu: &GpuBackend,
        track: &Track,
        bytes: usize,
        zeroed: bool,
    ) -> Result<Arc<Self>> {
        span!(TRACE, "allocate", bytes);
        let engine = gpu.engine();
        // SAFETY: the stream is this driver's.
        let start = engine.obtain(bytes, false, || unsafe {
            engine.driver.allocate(track.handle, whole_words(bytes), zeroed)
        })?;
        Ok(Self::new(gpu, start, bytes, Kind::Device, Some(track)))
    }

    /// Zeroed host memory that the device can reach.
    pub(crate) fn pinned(gpu: &GpuBackend, bytes: usize) -> Result<Arc<Self>> {
        span!(DEBUG, "allocate_pinned", bytes);
        let start = gpu.engine().obtain(bytes, true, || gpu.driver().allocate_pinned(whole_words(bytes)))?;
        // SAFETY: it is the host's, and new.
        unsafe { start.write_bytes(0, bytes) };
        Ok(Self::new(gpu, start, bytes, Kind::Pinned, None))
    }

    /// # Safety
    ///
    /// `kind` is foreign. The memory is the device's, and is valid and used by nobody else from the present end of its
    /// home stream on, until this is dropped and that stream has caught up.
    pub(crate) unsafe fn foreign(gpu: &GpuBackend, start: *mut u8, bytes: usize, kind: Kind) -> Arc<Self> {
        let Kind::Foreign { home, .. } = &kind else { unreachable!("it is foreign") };
        let home = home.clone();
        Self::new(gpu, if bytes == 0 { NOWHERE } else { start }, bytes, kind, Some(&home))
    }

    /// Whatever comes first on `track` counts as a write.
    fn new(gpu: &GpuBackend, start: *mut u8, bytes: usize, kind: Kind, track: Option<&Track>) -> Arc<Self> {
        let mut ledger = gpu.engine().ledger();
        ledger.device_bytes += if matches!(kind, Kind::Device) { bytes } else { 0 };
        let (slot, is_recorded, host_guards) =
            (ledger.open_record(), AtomicBool::new(false), Default::default());
        let allocation = Arc::new_cyclic(|this| Self {
            gpu: gpu.clone(),
            slot,
            start,
            bytes,
            kind,
            is_recorded,
            host_guards,
            this: this.clone(),
        });
        if let Some(track) = track {
            ledger.note(track.index, Work::Plain, [allocation.whole().write()].into_iter());
        }
        allocation
    }

    #[inline]
    pub(crate) fn whole(&self) -> Extent<'_> {
        Extent { allocation: self.into(), start: self.start, bytes: self.bytes, borrow: PhantomData }
    }

    #[inline]
    pub(crate) fn is_pinned(&self) -> bool {
        matches!(self.kind, Kind::Pinned)
    }

    pub(crate) fn is_read_only(&self) -> bool {
        matches!(self.kind, Kind::Foreign { is_read_only: true, .. })
    }

    /// A conflicting borrow lies between the graph's recording and any reader that this matters to.
    #[inline]
    pub(super) fn is_recorded(&self) -> bool {
        self.is_recorded.load(Relaxed)
    }

    /// Shares it with a graph.
    pub(crate) fn record(&self) -> Arc<Self> {
        self.is_recorded.store(true, Relaxed);
        self.this.upgrade().expect("it is borrowed")
    }

    /// Waits until the host may read or write pinned memory. Replays that conflict fail until `leave_host`.
    pub(crate) fn enter_host(&self, is_write: bool) -> Result<()> {
        let engine = self.gpu.engine();
        let no_replay = shared(&engine.replays);
        self.host_guards[usize::from(is_write)].fetch_add(1, Relaxed);
        drop(no_replay);
        engine
            .wait_for_memory(Access { extent: self.whole(), is_write })
            .inspect_err(|_| self.leave_host(is_write))
    }

    pub(crate) fn leave_host(&self, is_write: bool) {
        self.host_guards[usize::from(is_write)].fetch_sub(1, Publish);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let (engine, start, bytes) = (self.gpu.engine(), self.start, self.bytes);
        let mut ledger = engine.ledger();
        let (last_track, pending) = (ledger.home(self.slot), ledger.close_record(self.slot));
        let release = match &mut self.kind {
            Kind::Foreign { home, keep, .. } => {
                // It fails only on a lost device.
                let _ =
                    pending.iter().try_for_each(|last| ledger.timelines.follow(home.index, *last).map(drop));
                keep.take().map(Release::Foreign)
            }
            _ if bytes == 0 => None,
            Kind::Pinned => Some(Release::Pinned(start, bytes)),
            Kind::Device => {
                ledger.device_bytes -= bytes;
                // Waiting for several streams would hold one of them up.
                let stream = match pending[..] {
                    [] => last_track
                        .and_then(|track| ledger.timelines.stream(track))
                        .or(ledger.timelines.stream(0)),
                    [last] => ledger.timelines.stream(last.track),
                    _ => None,
                };
                match stream.filter(|_| engine.driver.frees_in_order()) {
                    // SAFETY: every use is done or on that stream, which stays open while the ledger is locked.
                    Some(stream) => return unsafe { engine.driver.free(stream, start, whole_words(bytes)) },
                    None => Some(Release::Device(start, bytes)),
                }
            }
        };
        if let Some(release) = release {
            let is_pinned = matches!(release, Release::Pinned(..));
            ledger.retire(pending, release);
            drop(ledger);
            engine.release_idle(is_pinned);
        }
    }
}

impl<'a> Extent<'a> {
    #[inline]
    pub(crate) fn allocation(self) -> &'a Allocation {
        // SAFETY: it is borrowed for that long.
        unsafe { self.allocation.as_ref() }
    }

    /// # Safety
    ///
    /// The allocation outlives every use of the result.
    #[inline]
    pub(crate) unsafe fn detach(self) -> Extent<'static> {
        Extent { allocation: self.allocation, start: self.start, bytes: self.bytes, borrow: PhantomData }
    }

    /// The caller keeps within this one. An empty part is aligned for every type.
    #[inline]
    pub(crate) fn part(self, offset: usize, bytes: usize) -> Self {
        Self { start: if bytes == 0 { NOWHERE } else { self.start.wrapping_add(offset) }, bytes, ..self }
    }

    #[inline]
    pub(crate) fn read(self) -> Access<'a> {
        Access { extent: self, is_write: false }
    }

    #[inline]
    pub(crate) fn write(self) -> Access<'a> {
        Access { extent: self, is_write: true }
    }
}

impl Access<'_> {
    /// The allocation's place in the ledger, and the first address and the one past the last.
    #[inline]
    pub(crate) fn place(self) -> (usize, usize, usize) {
        let start = self.extent.start.addr();
        (self.extent.allocation().slot, start, start + self.extent.bytes)
    }

    pub(super) fn is_whole(self) -> bool {
        self.extent.bytes == self.extent.allocation().bytes
    }

    #[inline]
    pub(crate) fn check(self) -> Result<()> {
        if self.is_write && self.extent.allocation().is_read_only() {
            let message = "this buffer was imported as read-only. Copy it to one of your own to write it";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        Ok(())
    }

    /// Whether a guard gives the host a conflicting access. The caller holds `replays`.
    pub(crate) fn is_held_by_host(self) -> bool {
        let [reads, writes] =
            self.extent.allocation().host_guards.each_ref().map(|count| count.load(Acquire));
        writes > 0 || self.is_write && reads > 0
    }
}

impl Engine {
    /// Calls `allocate`, and again after giving back all that is unused.
    fn obtain(
        &self,
        bytes: usize,
        is_pinned: bool,
        allocate: impl Fn() -> Result<*mut u8>,
    ) -> Result<*mut u8> {
        if bytes == 0 {
            return Ok(NOWHERE);
        }
        self.release_idle(is_pinned);
        let (device, is_full) =
            (self.driver.device(), |error: &Error| error.kind() == ErrorKind::OutOfMemory);
        // A GPU's pool would take a long time to find this out.
        if is_pinned || !device.is_gpu() || device.memory_bytes.is_none_or(|total| bytes <= total) {
            match allocate().or_else(|error| {
                if is_full(&error) { self.trim().and_then(|()| allocate()) } else { Err(error) }
            }) {
                Err(error) if is_full(&error) => {}
                outcome => return outcome,
            }
        }
        let ours = self.ledger().device_bytes;
        let state = match (self.driver.free_bytes(), device.memory_bytes) {
            _ if is_pinned => "the host cannot pin that much memory".into(),
            (Ok(Some(free)), Some(total)) => {
                format!("{free} of its {total} are free, and buffers of this backend hold {ours}")
            }
            _ => format!("buffers of this backend hold {ours}"),
        };
        let message =
            format!("cannot allocate {bytes} bytes on {device}: {state}. Drop buffers, or use smaller ones");
        Err(Error::new(ErrorKind::OutOfMemory, message))
    }

    /// Waits for all work, and gives back the memory that nothing uses.
    pub(crate) fn trim(&self) -> Result<()> {
        self.wait_for_all()?;
        // What that wait has released is freed in a stream, and the pool must see that this has happened.
        self.wait_for_all()?;
        self.staging.clear();
        self.driver.trim()
    }

    pub(crate) fn device_bytes(&self) -> usize {
        self.ledger().device_bytes
    }

    pub(crate) fn release_idle(&self, may_wait: bool) {
        let mut ledger = self.ledger();
        let (idle, stream) = (ledger.take_idle(may_wait), ledger.timelines.stream(0));
        drop(ledger);
        // SAFETY: the work that used it is done.
        unsafe { self.release(idle, stream) }
    }

    /// # Safety
    ///
    /// The memory is idle, and `stream` is the backend's own, which is open for as long as it has buffers.
    pub(super) unsafe fn release(&self, idle: Vec<Release>, stream: Option<Handle>) {
        for release in idle {
            // SAFETY: passed on from the caller.
            unsafe {
                match release {
                    Release::Device(start, bytes) => {
                        self.driver.free(stream.unwrap_or(Handle::NULL), start, whole_words(bytes))
                    }
                    Release::Pinned(start, bytes) => self.driver.free_pinned(start, whole_words(bytes)),
                    Release::Foreign(_) => {}
                }
            }
        }
    }
}
