//! Receives what kernels print, and their panics, of which each affected thread must hear.

use std::collections::BTreeMap;
use std::io::Write;
use std::thread::{self, ThreadId};

use warpsmith_device::__private::{
    PANIC_LINK, PRINT_LINK, PanicRecord, PrintLog, Text, fill_in, finish_text,
};

use super::api::{Handle, cu};
use super::channel::Channel;
use super::context::Context;
use super::module;
use crate::{Error, KernelPanic, Result};

pub(super) struct Mailbox {
    panics: Channel<PanicRecord>,
    prints: Channel<PrintLog>,
    /// The names of the loaded kernels, by `Signature::id`.
    pub kernels: BTreeMap<u64, String>,
    /// The host threads that have launched since the last wait.
    launchers: Vec<ThreadId>,
    /// Panics that one thread's wait found while another had work in the queue. That work may be the one that
    /// panicked, and a later panic would not have been recorded, so the other thread gets the error too.
    owed: Vec<(ThreadId, Error)>,
}

impl Mailbox {
    pub const CLOSED: Self = Self {
        panics: Channel::CLOSED,
        prints: Channel::CLOSED,
        kernels: BTreeMap::new(),
        launchers: Vec::new(),
        owed: Vec::new(),
    };

    /// Tells a new module where to report, if its kernels can panic or print. The context is current.
    pub fn connect(&mut self, context: &Context, module: Handle) -> Result<()> {
        // SAFETY: each address is that of a `Link`.
        unsafe {
            module::link(context, module, PANIC_LINK)?
                .map_or(Ok(()), |address| self.panics.connect(context, address))?;
            module::link(context, module, PRINT_LINK)?
                .map_or(Ok(()), |address| self.prints.connect(context, address))
        }
    }

    /// # Safety
    ///
    /// The context is current, and no kernel runs now or later.
    pub unsafe fn close(&mut self, context: &Context) {
        // SAFETY: passed on from the caller.
        unsafe {
            if let Ok(Some(error)) = self.empty(context) {
                let _ = writeln!(std::io::stderr(), "warpsmith: nothing waited for this: {error}");
            }
            self.panics.close(context);
            self.prints.close(context);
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

    /// Prints what kernels printed, and returns the panic that this thread has yet to hear of, if any.
    ///
    /// # Safety
    ///
    /// The context is current, and its stream stays idle.
    pub unsafe fn collect(&mut self, context: &Context) -> Result<()> {
        let me = thread::current().id();
        // SAFETY: passed on from the caller.
        if let Some(error) = unsafe { self.empty(context) }? {
            self.note_launch();
            let is_owed = |id: &ThreadId| self.owed.iter().any(|(owed, _)| owed == id);
            let new: Vec<_> =
                self.launchers.iter().filter(|id| !is_owed(id)).map(|id| (*id, error.clone())).collect();
            self.owed.extend(new);
        }
        self.launchers.clear();
        self.owed.iter().position(|(id, _)| *id == me).map_or(Ok(()), |at| Err(self.owed.swap_remove(at).1))
    }

    /// # Safety
    ///
    /// As for `collect`.
    unsafe fn empty(&mut self, context: &Context) -> Result<Option<Error>> {
        // SAFETY: no kernel runs.
        let (log, record) = unsafe { (self.prints.contents(), self.panics.contents()) };
        let mut has_printed = false;
        if let Some(log) = log {
            // These macros, unlike the streams behind them, are captured in a test.
            log.drain(|text, is_error| {
                has_printed = true;
                if is_error { eprint!("{text}") } else { print!("{text}") }
            });
        }
        let panic = record.filter(|record| record.ready != 0).map(|record| {
            record.ready = 0;
            KernelPanic {
                kernel: self.kernels.get(&record.kernel).cloned().unwrap_or_default(),
                file: fetch(context, record.file),
                line: record.line,
                message: match record.formatted.get(..record.message.len as usize) {
                    _ if record.message.address != 0 => {
                        fill_in(&fetch(context, record.message), record.values)
                    }
                    Some(whole) => finish_text(whole),
                    None => finish_text(&record.formatted) + "…",
                },
                block: record.block.map(|n| n as usize),
                thread: record.thread.map(|n| n as usize),
            }
        });
        if has_printed {
            self.prints.reset_counter(context)?;
        }
        if panic.is_some() {
            self.panics.reset_counter(context)?;
        }
        Ok(panic.map(Error::from))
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
