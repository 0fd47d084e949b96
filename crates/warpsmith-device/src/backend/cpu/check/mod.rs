//! The checker: runs a launch on one thread of the host, and looks for bugs that a GPU would hide.
//!
//! Each access to writable memory leaves a [`stamp`] in that memory's [`shadow`]. Two accesses race if they
//! conflict and [`order`] does not put the earlier one before the later. The [`schedule`] finds threads that do
//! not meet, and [`progress`] those that wait for ever.

mod block;
mod crowd;
mod finding;
mod hooks;
mod known;
mod order;
mod progress;
mod schedule;
mod shadow;
mod stamp;

use std::cell::RefCell;

pub use finding::{Action, Bug, Finding, Witness};
pub(super) use hooks::{atomic, fence, read, write};

use self::order::Order;
use self::progress::Progress;
use self::schedule::{Random, Schedule};
use self::shadow::Shadow;
use self::stamp::Sites;
use super::launch::{CpuFailure, CpuLaunch, Fault, Job};
use super::panic;
use super::state::State;

/// How to check a launch.
pub struct Check<'a> {
    /// Shuffles the schedule, unless it is 0.
    pub seed: u64,
    /// 32 or 64.
    pub warp_size: u32,
    /// How many fruitless polls make a loop endless.
    pub patience: u64,
    /// What the kernel's threads may share. It is empty if they can share nothing.
    pub memories: &'a [Memory],
}

/// A writable buffer, or an array in shared memory.
#[derive(Clone, Copy)]
pub struct Memory {
    /// Whether each block has its own.
    pub is_shared: bool,
    /// The address of a buffer, or the offset of an array.
    pub start: usize,
    /// The size of an element.
    pub size: usize,
    /// The number of elements.
    pub len: usize,
}

/// All that the checker knows about a launch. Nothing keeps it borrowed while it switches fibers.
pub(super) struct Checker {
    order: Order,
    sites: Sites,
    buffers: Vec<Shadow>,
    /// Those of the running block.
    arrays: Vec<Shadow>,
    progress: Progress,
    random: Random,
    fault: Option<Fault>,
}

impl Check<'_> {
    /// Like [`CpuLaunch::run`], but stops at the first bug.
    ///
    /// # Safety
    ///
    /// As for [`CpuLaunch::run`].
    pub unsafe fn run(&self, launch: &CpuLaunch) -> Result<(), CpuFailure> {
        assert!(!State::get().is_in_kernel(), "a kernel cannot launch a kernel");
        assert!(matches!(self.warp_size, 32 | 64), "a warp has 32 or 64 lanes");
        let job = Job::new(launch);
        if !std::thread::panicking() {
            return self.run_here(&job);
        }
        // A destructor launched this, and an unwinding thread cannot switch fibers.
        std::thread::scope(|scope| scope.spawn(|| self.run_here(&job)).join())
            .unwrap_or_else(|payload| std::panic::resume_unwind(payload))
    }

    fn run_here(&self, job: &Job) -> Result<(), CpuFailure> {
        panic::install_hook();
        let order = Order::new(job.blocks, job.threads, self.warp_size).map_err(|fault| CpuFailure {
            fault,
            block: [0; 3],
            thread: [0; 3],
        })?;
        let checker = RefCell::new(Checker {
            order,
            sites: Sites::new(),
            buffers: self.shadows(None),
            arrays: Vec::new(),
            progress: Progress::new(self.patience),
            random: Random::new(self.seed),
            fault: None,
        });
        let state = State::get();
        state.block_dim.set(job.launch.block);
        state.grid_dim.set(job.launch.grid);
        let plain_warp_size = state.warp_size.replace(self.warp_size);
        state.checker.set(&raw const checker);

        let mut schedule = Schedule::new(self, job, &checker);
        let outcome = panic::catch(|| schedule.run()).map_err(|fault| {
            // A value from unwritten memory may well be what made the kernel panic.
            let unwritten = matches!(fault, Fault::Panic { .. }).then(|| checker.borrow().unwritten_read());
            let fault = unwritten.flatten().unwrap_or(fault);
            CpuFailure { fault, block: state.block_idx.get(), thread: state.thread_idx() }
        });
        // Threads that still wait are unwound here, and their destructors are kernel code.
        drop(schedule);
        state.yielder.set(std::ptr::null());
        state.checker.set(std::ptr::null());
        state.warp_size.set(plain_warp_size);
        outcome
    }

    /// The shadows of the arrays in the shared memory at `shared`, or else of the buffers.
    fn shadows(&self, shared: Option<usize>) -> Vec<Shadow> {
        (self.memories.iter().enumerate())
            .filter(|(_, memory)| memory.is_shared == shared.is_some())
            .map(|(number, memory)| Shadow::new(number, memory, shared.unwrap_or(0)))
            .collect()
    }
}
