//! Reports a panic to the host and ends the thread.
//!
//! Ending the thread keeps the context alive, which a trap would not. The hardware stops waiting for
//! an ended thread at barriers and shuffles, and [`poll`] ends threads that wait for it in a loop.

use core::panic::{Location, PanicInfo};

use super::{block_idx, linked, thread_idx};
use crate::record::{PanicLink, PanicRecord, Text};

linked! {
    safe fn kernel_id() -> u64;
    safe fn exit() -> !;
    safe fn trap() -> !;
    unsafe fn take_claim(claim: *mut u32) -> u32;
}

#[unsafe(export_name = "warpsmith_panic_link")]
static mut LINK: PanicLink = PanicLink { claim: 0, record: 0 };

#[inline(always)]
fn link() -> PanicLink {
    // SAFETY: only the host writes it, before any launch.
    unsafe { (&raw const LINK).read() }
}

#[panic_handler]
fn handle(info: &PanicInfo) -> ! {
    let message = info.message().as_str().unwrap_or("(a GPU does not format a message's arguments)");
    report_at(info.location().unwrap_or(Location::caller()), message, [0; 3])
}

/// The link stage puts this in the place of `core`'s own, which formats its numbers on the stack.
#[unsafe(export_name = "warpsmith.replaces.core::panicking::panic_bounds_check")]
#[track_caller]
fn panic_bounds_check(index: usize, len: usize) -> ! {
    crate::memory::out_of_bounds(index, len)
}

/// Panics at the caller's line. `values` fill the placeholders of `message`.
#[inline(always)]
#[track_caller]
pub(crate) fn fail(message: &'static str, values: [usize; 3]) -> ! {
    report_at(Location::caller(), message, values)
}

#[inline(always)]
fn report_at(location: &Location, message: &'static str, [a, b, c]: [usize; 3]) -> ! {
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
    let link = link();
    if link.claim == 0 {
        // Another host than Warpsmith loaded this image, and a trap is all that it will notice.
        trap();
    }
    // SAFETY: the host keeps both addresses valid, and only the thread that wins the claim writes.
    unsafe {
        if take_claim(link.claim as *mut u32) == 0 {
            (link.record as *mut PanicRecord).write(PanicRecord {
                ready: 1,
                line: at.line(),
                block: block_idx(),
                thread: thread_idx(),
                values: [a as u64, b as u64, c as u64],
                kernel,
                file: Text { address: at.file().as_ptr() as u64, len: at.file().len() as u64 },
                message: Text { address: message as u64, len: len.into() },
            });
        }
    }
    exit()
}

/// Ends this thread, within 1024 calls, if another has panicked.
///
/// The link stage calls it in every loop that may be waiting for another thread.
#[unsafe(export_name = "warpsmith.poll")]
extern "C" fn poll(calls: &mut u32) {
    *calls = calls.wrapping_add(1);
    if calls.is_multiple_of(1024) {
        let claim = link().claim as *const u32;
        // SAFETY: the host keeps the address valid if it has set one.
        if !claim.is_null() && unsafe { claim.read_volatile() } != 0 {
            exit();
        }
    }
}
