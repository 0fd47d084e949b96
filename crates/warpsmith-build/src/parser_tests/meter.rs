//! Measures one run of a parser, in ways that other work on the machine does not disturb.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::mpsc;
use std::time::Duration;

/// That of the main thread on Windows, which is the smallest that a build has.
const STACK_BYTES: usize = 1 << 20;
/// A run that takes longer than this on the clock counts as a hang.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// On the processor.
    pub time: Duration,
    /// The most bytes that were allocated at once.
    pub memory: usize,
    pub is_accepted: bool,
}

impl Cost {
    /// Of one run on this thread.
    pub fn of(run: fn(&[u8]) -> bool, input: &[u8]) -> Self {
        BYTES.set((0, 0));
        let start = thread_time();
        let is_accepted = run(input);
        Self { time: thread_time() - start, memory: BYTES.get().1.unsigned_abs(), is_accepted }
    }

    pub fn assert_modest(self, input_bytes: usize, what: &str) {
        assert!(self.memory <= (64 << 20) + 256 * input_bytes, "{what} takes {} bytes", self.memory);
    }
}

/// Runs on a thread with a small stack, and fails if that panics or hangs.
pub fn measure(run: fn(&[u8]) -> bool, input: &[u8], what: &str) -> Cost {
    let ((sender, receiver), input) = (mpsc::channel(), input.to_vec());
    let thread = std::thread::Builder::new().name(what.into()).stack_size(STACK_BYTES);
    thread.spawn(move || sender.send(Cost::of(run, &input))).unwrap();
    receiver.recv_timeout(PATIENCE).unwrap_or_else(|why| panic!("{what} did not finish: {why:?}"))
}

fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a whole `timespec`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) }, 0);
    Duration::new(time.tv_sec.unsigned_abs(), time.tv_nsec as u32)
}

thread_local! {
    /// What this thread has allocated, and the most that this has been.
    static BYTES: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

fn count(change: isize) {
    let (now, most) = BYTES.get();
    BYTES.set((now + change, most.max(now + change)));
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed());
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-layout.size().cast_signed());
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size.cast_signed() - layout.size().cast_signed());
        // SAFETY: passed on from the caller.
        unsafe { System.realloc(pointer, layout, size) }
    }
}
