//! Keeps a panic from ending one thread while its team waits for it.
//!
//! A thread notes its panic, and reports it when the team's work is over. After a panic in an element's closure it goes on
//! with zeros. Any other panic comes at the same place in the whole team, which then goes straight to its end.

use core::panic::Location;

use super::team::{is_hopper, is_loader, team};
use crate::backend;

/// The arguments of a report. Only a thread that panics touches them, so they lie in its stack and cost no registers.
pub struct Note {
    at: *const Location<'static>,
    message: *const u8,
    len: u32,
    values: [usize; 3],
}

type Noter = extern "C" fn(&'static Location<'static>, *const u8, u32, usize, usize, usize);

unsafe extern "C" {
    /// In the calling function, the compiler turns each panic into a call of `noter` and a return. It then answers 0.
    ///
    /// Until then, the chance of an early return keeps LLVM from assuming anything about that function.
    #[link_name = "warpsmith.tiles.contain"]
    safe fn is_contained(noter: Noter, too_long: *const u8, len: u32) -> u32;
}

const FORMATTED: &str = "this panic's message has arguments, which a tile kernel cannot format on a GPU. \
    Run it with WARPSMITH_DEVICE=cpu to read the message";

/// Runs `work`, and tells whether it came to its end. It is either the team's whole body, or one thread's own.
#[inline(always)]
pub fn contain<const IS_BODY: bool>(work: impl FnOnce()) -> bool {
    #[inline(never)]
    fn contained<const IS_BODY: bool>(work: impl FnOnce(), is_done: &mut bool) {
        if is_contained(note::<IS_BODY>, FORMATTED.as_ptr(), FORMATTED.len() as u32) == 0 {
            work();
            *is_done = true;
        }
    }
    let mut is_done = false;
    contained::<IS_BODY>(work, &mut is_done);
    is_done
}

extern "C" fn note<const IS_BODY: bool>(
    at: &'static Location<'static>,
    message: *const u8,
    len: u32,
    a: usize,
    b: usize,
    c: usize,
) {
    // If a way with a running product met one without, ptxas would make every product of the kernel wait for the last.
    if IS_BODY && is_hopper() && !is_loader() {
        // SAFETY: it only waits, and the whole warpgroup panics here.
        unsafe { nvidia!("wgmma.wait_group.sync.aligned 0;") }
    }
    if !team().has_panicked.replace(true) {
        let note = team().note;
        // SAFETY: the note is a variable of this thread.
        unsafe {
            (&raw mut (*note).at).write_volatile(at);
            (&raw mut (*note).message).write_volatile(message);
            (&raw mut (*note).len).write_volatile(len);
            (&raw mut (*note).values[0]).write_volatile(a);
            (&raw mut (*note).values[1]).write_volatile(b);
            (&raw mut (*note).values[2]).write_volatile(c);
        }
    }
}

#[inline(always)]
pub fn report_noted() {
    if team().has_panicked.get() {
        // SAFETY: `note` has written it, with a location and a message that last for ever.
        unsafe {
            let Note { at, message, len, values } = team().note.read();
            backend::report_at(
                &*at,
                core::str::from_utf8_unchecked(core::slice::from_raw_parts(message, len as usize)),
                values,
            )
        }
    }
}
