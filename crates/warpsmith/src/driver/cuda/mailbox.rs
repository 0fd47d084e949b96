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
    /// The host threads that have launched since the last wait, and the buffers that their kernels may write.
    launchers: Vec<ThreadId>,
    outputs: Vec<usize>,
    failures: Vec<Failure>,
}

/// A panic that somebody may yet have to hear of.
///
/// Only the first panic between two waits is recorded, so it stands for all the work that was queued then.
struct Failure {
    error: Error,
    /// The threads that had work in the queue, and have not waited since.
    owed: Vec<ThreadId>,
    /// The buffers that may be partly written. Reading one fails once for each thread that has not been told.
    outputs: Vec<usize>,
    told: Vec<ThreadId>,
}

fn this_thread() -> ThreadId {
    thread_local! {
        static ID: ThreadId = thread::current().id();
    }
    ID.with(|id| *id)
}

impl Mailbox {
    pub const CLOSED: Self = Self {
        panics: Channel::CLOSED,
        prints: Channel::CLOSED,
        kernels: BTreeMap::new(),
        launchers: Vec::new(),
        outputs: Vec::new(),
        failures: Vec::new(),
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
    pub fn note_launch(&mut self, outputs: impl Iterator<Item = usize>) {
        let me = this_thread();
        if !self.launchers.contains(&me) {
            self.launchers.push(me);
        }
        for address in outputs {
            // A thread that knows of the panic and writes the buffer again has dealt with it.
            self.failures
                .iter_mut()
                .filter(|f| f.told.contains(&me))
                .for_each(|f| f.outputs.retain(|a| *a != address));
            if let Err(at) = self.outputs.binary_search(&address) {
                self.outputs.insert(at, address);
            }
        }
    }

    /// The buffer at `address` is freed or overwritten.
    pub fn forget(&mut self, address: usize) {
        let lists = self.failures.iter_mut().map(|failure| &mut failure.outputs).chain([&mut self.outputs]);
        lists.for_each(|outputs| outputs.retain(|output| *output != address));
    }

    /// Prints what kernels printed, and returns a panic that concerns this thread or the buffer that it has `read`.
    ///
    /// # Safety
    ///
    /// The context is current, and its stream stays idle.
    pub unsafe fn collect(&mut self, context: &Context, read: Option<usize>) -> Result<()> {
        let me = this_thread();
        // SAFETY: passed on from the caller.
        if let Some(error) = unsafe { self.empty(context) }? {
            self.note_launch(std::iter::empty());
            self.failures.push(Failure {
                error,
                owed: self.launchers.clone(),
                outputs: self.outputs.clone(),
                told: Vec::new(),
            });
        }
        self.launchers.clear();
        self.outputs.clear();

        let mut first = Ok(());
        for failure in self.failures.iter_mut().filter(|failure| !failure.told.contains(&me)) {
            if failure.owed.contains(&me) || read.is_some_and(|address| failure.outputs.contains(&address)) {
                failure.owed.retain(|id| *id != me);
                failure.told.push(me);
                first = first.and(Err(failure.error.clone()));
            }
        }
        self.failures.retain(|failure| !failure.owed.is_empty() || !failure.outputs.is_empty());
        first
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
