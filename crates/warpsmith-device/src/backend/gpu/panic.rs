//! Reports a panic to the host and ends the thread.
//!
//! Ending the thread keeps the context alive, which a trap would not. The hardware stops waiting for
//! an ended thread at barriers and shuffles, and [`poll`] ends threads that wait for it in a loop.

use core::panic::{Location, PanicInfo};

use super::{block_idx, linked, thread_idx};
use crate::record::{PanicLink, PanicRecord, Text};

linked! {
    safe fn kernel_name() -> *const u8;
    safe fn exit() -> !;
    safe fn trap() -> !;
    safe fn fence_system();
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
fn report_at(location: &Location, message: &str, [a, b, c]: [usize; 3]) -> ! {
    // SAFETY: the name ends with a zero byte, and the message comes from a `str`.
    unsafe { report(kernel_name(), location, message.as_ptr(), message.len(), a, b, c) }
}

/// Takes everything in registers, so that no kernel needs a stack frame to call it.
#[unsafe(export_name = "warpsmith.report")]
#[inline(never)]
#[cold]
unsafe extern "C" fn report(
    kernel: *const u8,
    location: &Location,
    message: *const u8,
    message_len: usize,
    a: usize,
    b: usize,
    c: usize,
) -> ! {
    let link = link();
    if link.claim == 0 {
        // Another host than Warpsmith loaded this image, and a trap is all that it will notice.
        trap();
    }
    let (claim, record) = (link.claim as *mut u32, link.record as *mut PanicRecord);
    // SAFETY: the host keeps both addresses valid, and only the thread that wins the claim writes.
    unsafe {
        if take_claim(claim) == 0 {
            let mut kernel_len = 0;
            while kernel.add(kernel_len).read_volatile() != 0 {
                kernel_len += 1;
            }
            write(&raw mut (*record).kernel, kernel, kernel_len);
            write(&raw mut (*record).file, location.file().as_ptr(), location.file().len());
            write(&raw mut (*record).message, message, message_len);
            (*record).line = location.line();
            (*record).block = block_idx();
            (*record).thread = thread_idx();
            (*record).values = [a as u64, b as u64, c as u64];
            fence_system();
            (&raw mut (*record).ready).write_volatile(1);
            fence_system();
        }
    }
    exit()
}

/// # Safety
///
/// `text` can be written, and `len` bytes at `bytes` can be read.
#[inline(always)]
unsafe fn write(text: *mut Text, bytes: *const u8, len: usize) {
    // SAFETY: the caller vouches for both, and the loop stays within the capacity.
    unsafe {
        (*text).len = len as u32;
        let mut at = 0;
        // Two exits keep the loop rolled. Its registers count against every kernel that can panic.
        while at < Text::CAPACITY && at < (&raw const (*text).len).read_volatile() as usize {
            (&raw mut (*text).bytes).cast::<u8>().add(at).write_volatile(bytes.add(at).read());
            at += 1;
        }
    }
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
