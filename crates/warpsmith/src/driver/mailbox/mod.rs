//! Receives what kernels print, and their panics.

mod channel;

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::Mutex;

use warpsmith_device::__private::{Link, PANIC_LINK, PRINT_LINK, PanicRecord, PrintLog, Text};
use warpsmith_image::Signature;

use self::channel::Channel;
use crate::locks::lock;
use crate::{Error, KernelPanic, Result};

/// What a mailbox needs of a GPU. It is the current one in every call.
pub(super) trait Port {
    /// Host memory that the device reaches.
    fn allocate_mapped(&self, bytes: usize) -> Result<*mut u8>;

    fn allocate_on_device(&self, bytes: usize) -> Result<u64>;

    /// # Safety
    ///
    /// They are from the methods above, or the second is 0. Nothing uses either any more.
    unsafe fn free(&self, mapped: *mut u8, on_device: u64);

    /// The address under which a kernel finds memory from the methods above.
    fn for_kernels(&self, address: u64) -> u64 {
        address
    }

    /// Copies between any two addresses, and waits.
    ///
    /// # Safety
    ///
    /// Both sides hold `bytes`.
    unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()>;
}

/// Host and device memory share one address space.
#[inline]
pub(crate) fn address<T>(pointer: *const T) -> u64 {
    pointer.expose_provenance() as u64
}

#[derive(Default)]
pub(super) struct Mailbox {
    panics: Channel<PanicRecord>,
    prints: Channel<PrintLog>,
    /// The names of the loaded kernels by `Signature::id`. It is also held while a module is connected.
    kernels: Mutex<BTreeMap<u64, String>>,
}

impl Mailbox {
    /// Tells a new module where to report, if its kernels can panic or print.
    ///
    /// # Safety
    ///
    /// `variable` gives the address and size of the module's variable of a name, if it has one.
    pub unsafe fn connect(
        &self,
        port: &impl Port,
        variable: impl Fn(&CStr) -> Result<Option<(u64, usize)>>,
    ) -> Result<()> {
        let link = |name| variable(name).map(|found| found.filter(|(_, size)| *size == size_of::<Link>()));
        let _one_at_a_time = lock(&self.kernels);
        // SAFETY: each address is that of a `Link`.
        unsafe {
            link(PANIC_LINK)?.map_or(Ok(()), |(address, _)| self.panics.connect(port, address))?;
            link(PRINT_LINK)?.map_or(Ok(()), |(address, _)| self.prints.connect(port, address))
        }
    }

    pub fn introduce(&self, kernel: &Signature) {
        lock(&self.kernels).insert(kernel.id(), kernel.name.to_string());
    }

    /// # Safety
    ///
    /// The GPU is current, and no kernel runs now or later.
    pub unsafe fn close(&self, port: &impl Port) {
        // SAFETY: passed on from the caller.
        unsafe {
            self.panics.close(port);
            self.prints.close(port);
        }
    }

    #[inline]
    pub fn has_news(&self) -> bool {
        // SAFETY: the memory lives until `close`. A device may be writing it, so the reads are volatile.
        unsafe {
            // A log starts with its overflow flag and the header of its first entry.
            self.panics.contents().is_some_and(|record| (&raw const (*record).ready).read_volatile() != 0)
                || self.prints.contents().is_some_and(|log| log.cast::<[u32; 2]>().read_volatile() != [0; 2])
        }
    }

    /// Hands what kernels printed to `print`, and returns their first panic. `constant` reads bytes of a loaded module.
    ///
    /// # Safety
    ///
    /// The GPU is current, no kernel runs, and no other thread looks at the mailbox.
    pub unsafe fn empty(
        &self,
        port: &impl Port,
        print: &mut dyn FnMut(&str, bool),
        constant: impl Fn(u64, usize) -> Result<Vec<u8>>,
    ) -> Result<Option<Error>> {
        let fetch = |text: Text| match constant(text.address, text.len.min(1 << 16) as usize) {
            Ok(bytes) => String::from_utf8_lossy(&bytes).into(),
            Err(error) => format!("(unreadable: {error})"),
        };
        // SAFETY: nothing else uses the memory now.
        let (log, record) =
            unsafe { (self.prints.contents().map(|log| &mut *log), self.panics.contents().map(|r| &mut *r)) };
        if let Some(log) = log {
            self.prints.reset_counter(port)?;
            log.drain(print);
        }
        let Some(record) = record.filter(|record| record.ready != 0) else { return Ok(None) };
        self.panics.reset_counter(port)?;
        record.ready = 0;
        // A block that does the work of several adds `1 + axis + 4 * block` to the id, for the block whose work it was doing.
        let nearest = lock(&self.kernels)
            .range(..=record.kernel)
            .next_back()
            .map(|(id, name)| (record.kernel - id, name.clone()));
        let (excess, kernel) = nearest.filter(|(excess, _)| *excess <= 1 << 33).unwrap_or_default();
        if let Some(turn) = excess.checked_sub(1) {
            record.block[(turn % 4).min(2) as usize] = (turn / 4) as u32;
        }
        let panic = KernelPanic {
            kernel,
            file: fetch(record.file),
            line: record.line,
            message: record.read_message(fetch),
            block: record.block.map(|n| n as usize),
            thread: record.thread.map(|n| n as usize),
        };
        Ok(Some(panic.into_error()))
    }
}
