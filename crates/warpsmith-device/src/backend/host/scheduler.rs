//! What the host's compile of a kernel needs from whoever runs its threads. `warpsmith-cpu` provides it.

use core::cell::Cell;
use core::panic::Location;
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

use super::Request;
use crate::memory::Operation;
use crate::{Ordering, Scope};

/// Runs the threads of kernels. Each method is about the kernel's thread that the calling thread of the host runs.
pub trait Scheduler: Sync {
    /// That thread, or `None` outside a kernel. The other methods are called only inside one.
    fn running(&self) -> Option<&'static Thread>;

    /// Waits for other threads, and returns the answer of a warp operation.
    fn meet(&self, meeting: Meeting, site: &'static Location<'static>) -> u64;

    /// Serves a building block of `tensor`, which may mean waiting. It panics at the kernel's line if it cannot.
    #[track_caller]
    fn answer(&self, request: Request) -> u32;

    /// Counts an atomic operation that the checker does not watch. One that changed nothing comes with a hash of what it saw.
    fn count_atomic(&self, poll: Option<u64>);

    /// Orders the thread's accesses.
    fn fence(&self, ordering: Ordering, scope: Scope);

    /// Tells the checker of a read that has happened.
    fn watch_read(&self, access: &Watched);

    /// Tells the checker of a write that has happened, and whether it has changed the memory.
    fn watch_write(&self, access: &Watched, has_changed: bool);

    /// Tells the checker of an atomic operation that has happened.
    fn watch_atomic(&self, access: &Watched, update: &Update);
}

static INSTALLED: AtomicPtr<&'static dyn Scheduler> = AtomicPtr::new(ptr::null_mut());

/// Makes this the process's scheduler.
///
/// # Safety
///
/// It gives each block shared memory of its own, which one thread of the host uses at a time.
#[inline]
pub unsafe fn install(scheduler: &'static &'static dyn Scheduler) {
    if INSTALLED.load(Acquire).is_null() {
        INSTALLED.store(ptr::from_ref(scheduler).cast_mut(), Release);
    }
}

#[inline(always)]
pub(super) fn installed() -> Option<&'static dyn Scheduler> {
    // SAFETY: the pointer is null, or was made from a reference that lasts for ever.
    unsafe { INSTALLED.load(Acquire).as_ref().copied() }
}

/// The scheduler, for a view. Only a running kernel has one.
#[inline(always)]
pub(super) fn of_view() -> &'static dyn Scheduler {
    installed().expect("a launch installs the scheduler")
}

/// Where a kernel's thread is.
#[expect(missing_docs, reason = "the names say it all")]
pub struct Thread {
    /// Its number in its block, counted along x, then y, then z.
    pub thread: Cell<u32>,
    pub block_idx: Cell<[u32; 3]>,
    pub block_dim: Cell<[u32; 3]>,
    pub grid_dim: Cell<[u32; 3]>,
    /// The start of its block's shared memory.
    pub shared: Cell<*mut u8>,
    pub warp_size: Cell<u32>,
}

impl Thread {
    /// Its position in its block.
    #[inline(always)]
    pub fn thread_idx(&self) -> [u32; 3] {
        position(self.thread.get() as usize, self.block_dim.get())
    }
}

/// The position of the `index`th item in a box of this extent.
#[inline(always)]
pub fn position(index: usize, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let (width, height) = (width as usize, height as usize);
    if index < width {
        return [index as u32, 0, 0];
    }
    let row = index / width;
    [index % width, row % height, row / height].map(|coordinate| coordinate as u32)
}

/// Whom a thread waits for.
#[derive(Clone, Copy)]
pub enum Meeting {
    /// Its block.
    Block,
    /// All the blocks of its launch.
    Grid,
    /// Its warp, to which it offers `word`. A shuffle reads the word of `lane`.
    #[expect(missing_docs, reason = "the variant's text says it")]
    Warp { operation: WarpOperation, word: u32, lane: u8 },
}

/// What the lanes of a warp meet for.
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum WarpOperation {
    Barrier,
    Shuffle,
    Ballot,
    Match,
}

/// An access through a view that the checker watches.
pub struct Watched {
    /// Where it starts.
    pub address: usize,
    /// The bytes of one element of the view, which a cast or a field makes differ from those of the memory.
    pub size: usize,
    /// How many of those it covers.
    pub count: usize,
    /// Whether that is shared memory.
    pub is_shared: bool,
    /// Its place in the source.
    pub site: &'static Location<'static>,
}

/// What an atomic operation did. The numbers are the bits of values.
#[expect(missing_docs, reason = "the names say it all")]
pub struct Update {
    pub operation: Operation,
    pub ordering: Ordering,
    pub scope: Scope,
    pub operand: u64,
    pub old: u64,
    /// `None` if it wrote nothing.
    pub new: Option<u64>,
}
