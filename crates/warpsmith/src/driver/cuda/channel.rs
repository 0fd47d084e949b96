//! Memory that kernels write and the host reads without a copy.

use warpsmith_device::__private::Link;

use super::api::cu;
use super::context::Context;
use crate::Result;

/// A `T` in mapped host memory, with a counter on the device. Zero bytes are a valid `T`, and so is what kernels write.
pub(super) struct Channel<T> {
    link: Link,
    memory: *mut T,
}

// SAFETY: it is the driver's memory, which is not tied to a thread.
unsafe impl<T> Send for Channel<T> {}

impl<T> Channel<T> {
    pub const CLOSED: Self = Self { link: Link { counter: 0, memory: 0 }, memory: std::ptr::null_mut() };

    /// Stores the channel's addresses in the `Link` at `address`, and allocates it on first use.
    ///
    /// # Safety
    ///
    /// The context is current, and `address` is that of a module's `Link`.
    pub unsafe fn connect(&mut self, context: &Context, address: u64) -> Result<()> {
        const DEVICE_MAP: u32 = 2;
        let api = context.api;
        // SAFETY: each call gets memory of the size that it is told, and `close` frees both.
        unsafe {
            if self.memory.is_null() {
                let mut memory = std::ptr::null_mut();
                cu!(api, cuMemHostAlloc(&mut memory, size_of::<T>(), DEVICE_MAP))?;
                self.memory = memory.cast();
                self.memory.write_bytes(0, 1);
            }
            if self.link.counter == 0 {
                cu!(api, cuMemHostGetDevicePointer_v2(&mut self.link.memory, self.memory.cast(), 0))?;
                cu!(api, cuMemAlloc_v2(&mut self.link.counter, 8))?;
                self.reset_counter(context)?;
            }
            let link = [self.link.counter, self.link.memory];
            context.write(address, link.as_ptr().cast(), size_of_val(&link))
        }
    }

    /// # Safety
    ///
    /// No kernel of this backend runs while the result lives.
    pub unsafe fn contents(&mut self) -> Option<&mut T> {
        // SAFETY: it is null or initialised, and nothing else writes it now.
        unsafe { self.memory.as_mut() }
    }

    /// The context is current, and the channel connected.
    pub fn reset_counter(&self, context: &Context) -> Result<()> {
        // SAFETY: `connect` allocated those eight bytes.
        unsafe { cu!(context.api, cuMemsetD8Async(self.link.counter, 0, 8, context.stream)) }
    }

    /// # Safety
    ///
    /// The context is current, and the channel is not used again.
    pub unsafe fn close(&mut self, context: &Context) {
        // SAFETY: `connect` allocated what is not null.
        unsafe {
            if self.link.counter != 0 {
                (context.api.cuMemFree_v2)(self.link.counter);
            }
            if !self.memory.is_null() {
                (context.api.cuMemFreeHost)(self.memory.cast());
            }
        }
    }
}
