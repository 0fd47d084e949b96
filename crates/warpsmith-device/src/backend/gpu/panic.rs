//! Reports a panic to the host and ends the thread.
//!
//! Ending the thread keeps the context alive, which a trap would not. The hardware stops waiting for
//! an ended thread at barriers and shuffles, and [`poll`] ends threads that wait for it in a loop.
//!
//! On AMD a thread's end is its whole wave's. So a report has one way out, which the lanes that lose the claim reach only
//! after the winner has written.

use core::fmt::Write;
use core::panic::{Location, PanicInfo, PanicMessage};

use super::{block_idx, is_cpu, linked, thread_idx};
use crate::report::{Link, PanicRecord, Sink, Text};

linked! {
    safe fn kernel_id() -> u64;
    safe fn panic_record() -> *mut PanicRecord;
    safe fn exit() -> !;
    safe fn trap() -> !;
    unsafe fn take_claim(claim: *mut u32) -> u32;
}

#[unsafe(export_name = "warpsmith_link_panic")]
static mut LINK: Link = Link { counter: 0, memory: 0 };

#[inline(always)]
fn link() -> Link {
    // SAFETY: only the host writes it, before any launch.
    unsafe { (&raw const LINK).read() }
}

#[panic_handler]
fn handle(info: &PanicInfo) -> ! {
    let at = info.location().unwrap_or(Location::caller());
    match info.message().as_str() {
        Some(message) => report_at(at, message, [0; 3]),
        None => report_formatted(kernel_id(), at, &info.message()),
    }
}

// Warpsmith's compiler puts these in the place of `core`'s own, whose formatting would cost a kernel a stack frame.

#[unsafe(export_name = "warpsmith.replaces.core::panicking::panic_bounds_check")]
#[track_caller]
fn panic_bounds_check(index: usize, len: usize) -> ! {
    crate::memory::out_of_bounds(index, len)
}

#[unsafe(export_name = "warpsmith.replaces.core::slice::index::slice_index_fail")]
#[track_caller]
fn slice_index_fail(start: usize, end: usize, len: usize) -> ! {
    fail("the range from \0 to \0 does not lie in a slice of length \0", [start, end, len])
}

#[unsafe(export_name = "warpsmith.replaces.core::slice::copy_from_slice_impl::len_mismatch_fail")]
#[track_caller]
fn len_mismatch_fail(to: usize, from: usize) -> ! {
    fail("cannot copy a slice of length \0 to one of length \0", [from, to, 0])
}

#[unsafe(export_name = "warpsmith.replaces.core::option::expect_failed")]
#[track_caller]
fn expect_failed(message: &str) -> ! {
    report_at(Location::caller(), message, [0; 3])
}

#[unsafe(export_name = "warpsmith.clamp_failed")]
#[track_caller]
fn clamp_failed() -> ! {
    fail("`clamp` was given a min above its max, or NaN for either", [0; 3])
}

/// Panics at the caller's line. `values` fill the placeholders of `message`.
#[inline(always)]
#[track_caller]
pub(crate) fn fail(message: &'static str, values: [usize; 3]) -> ! {
    report_at(Location::caller(), message, values)
}

#[inline(always)]
pub(crate) fn report_at(location: &Location, message: &str, [a, b, c]: [usize; 3]) -> ! {
    report(kernel_id(), location, message.as_ptr(), message.len() as u32, a, b, c)
}

/// Takes everything in registers, so that no kernel needs a stack frame to call it.
#[unsafe(export_name = "warpsmith.report")]
#[inline(never)]
#[cold]
extern "C" fn report(
    kernel: u64,
    at: &Location,
    message: *const u8,
    len: u32,
    a: usize,
    b: usize,
    c: usize,
) -> ! {
    if let Some(record) = start_record(kernel, at) {
        // SAFETY: the record is this thread's.
        unsafe {
            (*record).values = [a as u64, b as u64, c as u64];
            (*record).message = Text { address: message as u64, len: len.into() };
        }
    }
    exit()
}

#[unsafe(export_name = "warpsmith.report_formatted")]
#[inline(never)]
#[cold]
extern "C" fn report_formatted(kernel: u64, at: &Location, message: &PanicMessage) -> ! {
    if let Some(record) = start_record(kernel, at) {
        // SAFETY: the record is this thread's.
        unsafe { write_message(record, message) };
    }
    exit()
}

/// On AMD it stays a call, because Warpsmith's compiler would give the way around its loops an end of its own.
///
/// # Safety
///
/// The record is this thread's.
#[cfg_attr(target_arch = "amdgpu", unsafe(export_name = "warpsmith.report_message"))]
#[cfg_attr(not(target_arch = "amdgpu"), inline(always))]
unsafe fn write_message(record: *mut PanicRecord, message: &PanicMessage) {
    // SAFETY: passed on from the caller.
    let mut sink = unsafe {
        (*record).message = Text { address: 0, len: 0 };
        let text = &raw mut (*record).formatted;
        Sink::new(text.cast(), size_of_val(&*text), &raw mut (*record).message.len)
    };
    let _ = write!(sink, "{message}");
}

/// Fills in all but the message, unless another thread has panicked before this one.
#[inline(always)]
fn start_record(kernel: u64, at: &Location) -> Option<*mut PanicRecord> {
    // Each worker of the CPU has a record of its own.
    let record = if is_cpu() != 0 { panic_record() } else { claim_record()? };
    // SAFETY: the record is this thread's.
    unsafe {
        ((*record).kernel, (*record).line) = (kernel, at.line());
        ((*record).block, (*record).thread) = (block_idx(), thread_idx());
        (*record).file = Text { address: at.file().as_ptr() as u64, len: at.file().len() as u64 };
    }
    Some(record)
}

#[inline(always)]
fn claim_record() -> Option<*mut PanicRecord> {
    let Link { counter, memory } = link();
    if counter == 0 {
        // Another host than Warpsmith loaded this image, and a trap is all that it will notice.
        trap();
    }
    let record = memory as *mut PanicRecord;
    // SAFETY: the host keeps both addresses valid.
    unsafe {
        // A kernel on another stream may end before the winner's, and the host must not take it for whole.
        (&raw mut (*record).ready).write_volatile(1);
        if take_claim(counter as *mut u32) != 0 {
            return if cfg!(target_arch = "amdgpu") { None } else { exit() };
        }
    }
    Some(record)
}

/// Ends this thread, within 1024 calls, if another has panicked.
///
/// Warpsmith's compiler calls it in every loop that may be waiting for another thread.
#[unsafe(export_name = "warpsmith.poll")]
extern "C" fn poll(calls: &mut u32) {
    *calls = calls.wrapping_add(1);
    if calls.is_multiple_of(1024) {
        let claim = link().counter as *const u32;
        // SAFETY: the host keeps the address valid if it has set one.
        if !claim.is_null() && unsafe { claim.read_volatile() } != 0 {
            // SAFETY: as above.
            unsafe { (&raw mut (*(link().memory as *mut PanicRecord)).ready).write_volatile(1) };
            exit();
        }
    }
}
