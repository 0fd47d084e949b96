//! A GPU's primary context, with one stream.

use std::ffi::c_int;

use super::api::{Api, Handle, cu};
use super::gpus::Gpu;
use crate::Result;

/// The primary context is the one that other CUDA libraries in the process use too.
pub(super) struct Context {
    pub api: &'static Api,
    pub stream: Handle,
    handle: Handle,
    device: c_int,
}

/// Keeps the context current on this thread, and then leaves the thread as it was.
pub(super) struct Current<'a> {
    api: &'a Api,
    was_pushed: bool,
}

impl Context {
    pub fn open(gpu: &Gpu) -> Result<Self> {
        const NON_BLOCKING: u32 = 1;
        let (api, mut handle, mut stream) = (gpu.api, Handle::NULL, Handle::NULL);
        // SAFETY: the device exists, and `drop` releases the context.
        unsafe { cu!(api, cuDevicePrimaryCtxRetain(&mut handle, gpu.handle)) }?;
        let mut context = Self { api, stream, handle, device: gpu.handle };
        let current = context.enter()?;
        // SAFETY: a context is current, and `drop` destroys the stream.
        unsafe { cu!(api, cuStreamCreate(&mut stream, NON_BLOCKING)) }?;
        drop(current);
        context.stream = stream;
        Ok(context)
    }

    #[inline]
    pub fn enter(&self) -> Result<Current<'_>> {
        let mut current = Handle::NULL;
        // SAFETY: the context is retained, and the guard pops what is pushed.
        unsafe {
            cu!(self.api, cuCtxGetCurrent(&mut current))?;
            if current != self.handle {
                cu!(self.api, cuCtxPushCurrent_v2(self.handle))?;
            }
        }
        Ok(Current { api: self.api, was_pushed: current != self.handle })
    }

    /// Waits for the stream.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream is live, and knows its own context.
        unsafe { cu!(self.api, cuStreamSynchronize(self.stream)) }
    }

    /// Copies to the device, and waits: from pinned memory, which `from` might be, the driver copies later.
    ///
    /// # Safety
    ///
    /// The context is current, and both sides hold `bytes`.
    pub unsafe fn write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both, and `from` outlives the wait.
        unsafe { cu!(self.api, cuMemcpyHtoDAsync_v2(to, from, bytes, self.stream)) }?;
        self.wait()
    }
}

impl Drop for Current<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.was_pushed {
            // SAFETY: `enter` pushed on this thread.
            unsafe { (self.api.cuCtxPopCurrent_v2)(&mut { Handle::NULL }) };
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: nothing uses either any more. If the driver refuses, the context is lost anyway.
        unsafe {
            if let Some(_current) = self.enter().ok().filter(|_| self.stream != Handle::NULL) {
                (self.api.cuStreamDestroy_v2)(self.stream);
            }
            (self.api.cuDevicePrimaryCtxRelease_v2)(self.device);
        }
    }
}
