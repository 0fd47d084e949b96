//! Memory that kernels write and the host reads without a copy.

use std::sync::OnceLock;

use warpsmith_device::__private::Link;

use super::{Port, address};
use crate::Result;

/// A `T` in mapped host memory, with a counter on the device. Zero bytes are a valid `T`, and so is what kernels write.
pub(super) struct Channel<T>(OnceLock<(Link, *mut T)>);

// SAFETY: it is the driver's memory, which is not tied to a thread, and every use of the pointer is `unsafe`.
unsafe impl<T> Send for Channel<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Channel<T> {}

impl<T> Default for Channel<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> Channel<T> {
    /// Stores the channel's addresses in the `Link` at `place`, and allocates it on first use.
    ///
    /// # Safety
    ///
    /// The GPU is current, `place` is that of a module's `Link`, and no other thread is in this call.
    pub unsafe fn connect(&self, port: &impl Port, place: u64) -> Result<()> {
        let link = match self.0.get() {
            Some((link, _)) => *link,
            None => {
                let opened = Self::open(port)?;
                self.0.get_or_init(|| opened).0
            }
        };
        let link = Link { counter: port.for_kernels(link.counter), memory: port.for_kernels(link.memory) };
        // SAFETY: both sides hold a `Link`.
        unsafe { port.copy(place, address(&link), size_of::<Link>()) }
    }

    fn open(port: &impl Port) -> Result<(Link, *mut T)> {
        let (memory, mut counter) = (port.allocate_mapped(size_of::<T>())?, 0);
        // SAFETY: each call gets memory of the size that it is told, and `close` frees both.
        unsafe {
            memory.write_bytes(0, size_of::<T>());
            let zeroed = port.allocate_on_device(8).and_then(|start| {
                counter = start;
                port.copy(counter, address(memory), 8)
            });
            zeroed.inspect_err(|_| port.free(memory, counter))?;
        }
        Ok((Link { counter, memory: address(memory) }, memory.cast()))
    }

    /// The memory, once a module is connected. Kernels write it at any time.
    #[inline]
    pub fn contents(&self) -> Option<*mut T> {
        self.0.get().map(|(_, memory)| *memory)
    }

    /// The GPU is current.
    pub fn reset_counter(&self, port: &impl Port) -> Result<()> {
        // SAFETY: `open` allocated those eight bytes.
        self.0.get().map_or(Ok(()), |(link, _)| unsafe { port.copy(link.counter, address(&0u64), 8) })
    }

    /// # Safety
    ///
    /// The GPU is current, and the channel is not used again.
    pub unsafe fn close(&self, port: &impl Port) {
        if let Some((link, memory)) = self.0.get() {
            // SAFETY: `open` allocated both.
            unsafe { port.free(memory.cast(), link.counter) }
        }
    }
}
