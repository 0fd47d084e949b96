//! Receives the panics of kernels, and sees that each thread that is affected hears of them.

use std::collections::BTreeMap;
use std::thread::{self, ThreadId};

use warpsmith_device::__private::{PanicLink, PanicRecord, Text, fill_in};

use super::api::cu;
use super::context::Context;
use crate::{Error, KernelPanic, Result};

/// The memory that a panicking GPU thread writes.
pub(super) struct Mailbox {
    pub link: PanicLink,
    record: *mut PanicRecord,
    /// The names of the loaded kernels, by `Signature::id`.
    pub kernels: BTreeMap<u64, String>,
    /// The host threads that have launched since the last wait.
    launchers: Vec<ThreadId>,
    /// Panics that one thread's wait found while another had work in the queue. That work may be the one that
    /// panicked, and a later panic would not have been recorded, so the other thread gets the error too.
    owed: Vec<(ThreadId, Error)>,
}

// SAFETY: the record is the driver's memory, which is not tied to a thread.
unsafe impl Send for Mailbox {}

impl Mailbox {
    pub const CLOSED: Self = Self {
        link: PanicLink { claim: 0, record: 0 },
        record: std::ptr::null_mut(),
        kernels: BTreeMap::new(),
        launchers: Vec::new(),
        owed: Vec::new(),
    };

    /// Allocates the memory, unless that is done. The context is current.
    pub fn open(&mut self, context: &Context) -> Result<()> {
        const DEVICE_MAP: u32 = 2;
        let api = context.api;
        // SAFETY: each call gets memory of the size that it is told, and `close` frees both.
        unsafe {
            if self.record.is_null() {
                let mut record = std::ptr::null_mut();
                cu!(api, cuMemHostAlloc(&mut record, size_of::<PanicRecord>(), DEVICE_MAP))?;
                self.record = record.cast();
                self.record.write_bytes(0, 1);
            }
            if self.link.claim == 0 {
                cu!(api, cuMemHostGetDevicePointer_v2(&mut self.link.record, self.record.cast(), 0))?;
                cu!(api, cuMemAlloc_v2(&mut self.link.claim, 4))?;
                cu!(api, cuMemsetD8Async(self.link.claim, 0, 4, context.stream))?;
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The context is current, and no kernel runs now or later.
    pub unsafe fn close(&mut self, context: &Context) {
        // SAFETY: `open` allocated what is not null.
        unsafe {
            if self.link.claim != 0 {
                (context.api.cuMemFree_v2)(self.link.claim);
            }
            if !self.record.is_null() {
                (context.api.cuMemFreeHost)(self.record.cast());
            }
        }
    }

    #[inline]
    pub fn note_launch(&mut self) {
        thread_local! {
            static ID: ThreadId = thread::current().id();
        }
        let id = ID.with(|id| *id);
        if !self.launchers.contains(&id) {
            self.launchers.push(id);
        }
    }

    /// Returns the panic that this thread has yet to hear of, if any. The context is current and its stream idle.
    pub fn collect(&mut self, context: &Context) -> Result<()> {
        let me = thread::current().id();
        if let Some(error) = self.take_record(context) {
            self.note_launch();
            let is_owed = |id: &ThreadId| self.owed.iter().any(|(owed, _)| owed == id);
            let new: Vec<_> =
                self.launchers.iter().filter(|id| !is_owed(id)).map(|id| (*id, error.clone())).collect();
            self.owed.extend(new);
            // SAFETY: `open` allocated those four bytes.
            unsafe { cu!(context.api, cuMemsetD8Async(self.link.claim, 0, 4, context.stream)) }?;
        }
        self.launchers.clear();
        self.owed.iter().position(|(id, _)| *id == me).map_or(Ok(()), |at| Err(self.owed.swap_remove(at).1))
    }

    /// The context is current and its stream idle.
    pub fn take_record(&mut self, context: &Context) -> Option<Error> {
        // SAFETY: the record is null or initialised, and nothing writes it now.
        let record = unsafe { self.record.as_mut() }.filter(|record| record.ready != 0)?;
        record.ready = 0;
        let panic = KernelPanic {
            kernel: self.kernels.get(&record.kernel).cloned().unwrap_or_default(),
            file: fetch(context, record.file),
            line: record.line,
            message: fill_in(&fetch(context, record.message), record.values),
            block: record.block.map(|n| n as usize),
            thread: record.thread.map(|n| n as usize),
        };
        Some(panic.into())
    }
}

fn fetch(context: &Context, text: Text) -> String {
    let mut bytes = vec![0; text.len.min(1 << 16) as usize];
    // SAFETY: the driver checks the device address, and `bytes` outlives the wait.
    let copied = unsafe {
        cu!(context.api, cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr(), text.address, bytes.len(), context.stream))
    };
    match copied.and_then(|()| context.wait()) {
        Ok(()) => String::from_utf8_lossy(&bytes).into(),
        Err(error) => format!("(unreadable: {error})"),
    }
}
