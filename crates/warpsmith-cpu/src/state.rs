//! What a worker knows about the GPU thread that it is running.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::panic::Location;
use std::ptr;

use corosensei::Yielder;
use warpsmith_device::__private::{Thread, WarpOperation};
use warpsmith_image::cpu::Worker;

use super::WARP_SIZE;
use super::check::Checker;
use super::launch::CpuLaunch;
use super::stack::Room;
use super::tensor::MOST_IN_CLUSTER;

/// A place in a kernel's source.
pub(super) type Site = &'static Location<'static>;

/// Why a thread gives up its worker.
#[derive(Clone, Copy)]
pub(super) enum Wait {
    /// It waits for the block.
    Barrier,
    /// It waits for all the blocks of the launch.
    Grid,
    /// It offers `word` to its warp and waits for the other lanes. A shuffle reads the word of `lane`.
    Warp { operation: WarpOperation, word: u32, lane: u8 },
    /// A foreign kernel's thread waits for the lanes of `mask` to be in the same kind of operation.
    Lanes { operation: u8, mask: u32 },
    /// A foreign kernel's thread waits for the rest of its warp to go as far as it can, for at most `rounds`.
    Converge { rounds: u8 },
    /// It waits for the end of a phase with this lowest bit, of the `Barrier` at this offset in shared memory.
    Phase { barrier: u32, parity: u8 },
    /// It has done its share of a product, and waits for the rest of its warpgroup.
    Warpgroup,
    /// It waits for all the blocks of its cluster.
    Cluster { orders_memory: bool },
    /// It may be spinning on an atomic, so others get a turn.
    Turn,
}

/// One per worker. All fields but the first mean something only while a kernel runs.
pub(super) struct State {
    /// The running fiber, or null outside a kernel.
    pub yielder: Cell<*const Yielder<u64, Wait>>,
    /// That of the running fiber's stack, or null.
    pub room: Cell<*const Room>,
    /// Whether a panic of this worker is not the kernel's, because a destructor launched it during an earlier panic.
    has_older_panic: Cell<bool>,
    /// Whether the kernel may use the standard output.
    pub may_print: Cell<bool>,
    /// Whether a thread has overflowed its stack, and was left running so that it can release what it holds.
    pub has_overflowed: Cell<bool>,
    /// What the device library reads. The state dereferences to it.
    running: Thread,
    /// The first thread of the block that has not started.
    pub next_thread: Cell<u32>,
    /// Whether a thread of this block has waited, so that others may be unfinished.
    pub has_waited: Cell<bool>,
    /// The running block, counted like `thread`.
    pub block: Cell<usize>,
    /// The end of the run of blocks that this worker has taken.
    pub end_block: Cell<usize>,
    /// The number of blocks in a cluster.
    pub cluster: Cell<usize>,
    /// If that is more than one, the shared memory of the running cluster's blocks by their ranks.
    pub cluster_memory: [Cell<*mut u8>; MOST_IN_CLUSTER],
    /// What the compiler's code knows of this worker, while such code runs.
    pub worker: Cell<*mut Worker>,
    /// The checker of this launch, or null.
    pub checker: Cell<*const RefCell<Checker>>,
    /// Where a thread last waited for its block or its warp.
    pub site: Cell<Site>,
    atomics: Cell<u32>,
    /// A hash of the address and the value of the last atomic that changed nothing, or 0.
    pub last_poll: Cell<u64>,
}

thread_local! {
    static STATE: State = const {
        State {
            yielder: Cell::new(ptr::null()),
            room: Cell::new(ptr::null()),
            has_older_panic: Cell::new(false),
            may_print: Cell::new(false),
            has_overflowed: Cell::new(false),
            running: Thread {
                thread: Cell::new(0),
                block_idx: Cell::new([0; 3]),
                block_dim: Cell::new([1; 3]),
                grid_dim: Cell::new([1; 3]),
                shared: Cell::new(ptr::null_mut()),
                warp_size: Cell::new(WARP_SIZE),
            },
            next_thread: Cell::new(0),
            has_waited: Cell::new(false),
            block: Cell::new(0),
            end_block: Cell::new(0),
            cluster: Cell::new(1),
            cluster_memory: [const { Cell::new(ptr::null_mut()) }; _],
            worker: Cell::new(ptr::null_mut()),
            checker: Cell::new(ptr::null()),
            site: Cell::new(Location::caller()),
            atomics: Cell::new(0),
            last_poll: Cell::new(0),
        }
    };
}

impl Deref for State {
    type Target = Thread;

    #[inline(always)]
    fn deref(&self) -> &Thread {
        &self.running
    }
}

impl State {
    #[inline(always)]
    pub fn get() -> &'static Self {
        // SAFETY: the state has no destructor, so it lives as long as its thread, and the reference cannot
        // leave that thread because `State` is not `Sync`. Fibers never change threads.
        unsafe { &*STATE.with(ptr::from_ref) }
    }

    #[inline(always)]
    pub fn is_in_kernel(&self) -> bool {
        !self.yielder.get().is_null()
    }

    /// Readies this worker for a launch.
    pub fn begin(&self, launch: &CpuLaunch) {
        super::scheduler::install();
        self.grid_dim.set(launch.grid);
        self.block_dim.set(launch.block);
        self.cluster.set(launch.entry.cluster);
        self.may_print.set(launch.entry.may_print);
        self.has_overflowed.set(false);
        self.has_older_panic.set(std::thread::panicking());
    }

    /// Whether the running thread of the kernel is being unwound.
    #[inline(always)]
    pub fn is_unwinding(&self) -> bool {
        std::thread::panicking() && !self.has_older_panic.get()
    }

    /// Notes that the running thread of the kernel is about to be unwound.
    pub fn prepare_to_unwind(&self) {
        self.has_older_panic.set(false);
        // SAFETY: a room takes itself out of the state when it is dropped.
        unsafe { self.room.get().as_ref() }.inspect(|room| room.prepare_to_unwind());
    }

    /// Takes a room that is being dropped out of the state.
    pub fn forget_room(&self, room: &Room) {
        if ptr::eq(self.room.get(), room) {
            self.room.set(ptr::null());
        }
    }

    /// Suspends the running thread until the scheduler resumes it with a word.
    #[inline(always)]
    pub fn wait(&self, why: Wait) -> u64 {
        // A destructor may call a barrier, but the unwinder cannot serve two fibers at once.
        if self.is_unwinding() {
            return 0;
        }
        // SAFETY: callers are in a kernel, where this is the room of the fiber that they run on.
        let room = unsafe { &*self.room.get() };
        if room.has_grown() {
            room.before_waiting();
        }
        let resumed = Resumed { state: self, yielder: self.yielder.get(), thread: self.thread.get() };
        // SAFETY: callers are in a kernel, where this is the yielder of the fiber that they run on.
        unsafe { &*resumed.yielder }.suspend(why)
    }

    /// Counts an atomic operation, and now and then lets the thread run that this one may be waiting for.
    ///
    /// One that changed nothing is a poll, with a hash of what it saw. It counts for more, because a thread that waits
    /// makes those.
    #[inline(always)]
    pub fn count_atomic(&self, poll: Option<u64>) {
        let mut count = self.atomics.get() + 1;
        if let Some(poll) = poll {
            self.last_poll.set(poll);
            count += 63;
        }
        self.atomics.set(count);
        if count >= 4096 {
            self.atomics.set(0);
            self.wait(Wait::Turn);
        }
    }
}

/// Makes a thread the running one again, also when it wakes only to be unwound.
struct Resumed<'a> {
    state: &'a State,
    yielder: *const Yielder<u64, Wait>,
    thread: u32,
}

impl Drop for Resumed<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.state.yielder.set(self.yielder);
        self.state.thread.set(self.thread);
    }
}
