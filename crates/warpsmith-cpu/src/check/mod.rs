//! The checker: runs a launch on one thread of the host, and looks for bugs that a GPU would hide.
//!
//! Each access to writable memory leaves a [`stamp`] in that memory's [`shadow`]. Two accesses race if they
//! conflict and [`order`] does not put the earlier one before the later. The [`schedule`] finds threads that do
//! not meet, and [`progress`] those that wait for ever. The [`trials`] find reads of buffers that nothing has written.
//! [`tensor`] follows the copies and products that run in the background.

mod blanks;
mod block;
mod crowd;
mod finding;
pub(crate) mod hooks;
mod known;
mod order;
mod progress;
mod schedule;
mod shadow;
mod stamp;
mod tensor;
mod trials;
mod unwritten;

use std::cell::RefCell;

pub use finding::{Action, Bug, Finding, Witness};

pub use unwritten::Unwritten;

use self::blanks::Blanks;
use self::order::Order;
use self::progress::Progress;
use self::schedule::{Random, Schedule};
use self::shadow::Shadow;
use self::stamp::Sites;
use self::tensor::Background;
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
    /// The kernel's buffers and its arrays in shared memory.
    pub memories: &'a [Memory],
    /// Whether the launch changes nothing but those buffers, so that it can be undone and run again.
    pub may_repeat: bool,
}

/// The threads that may write an element of a memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// None: it is a slice.
    ReadOnly,
    /// One: it is an `Each`.
    Thread,
    /// Those of one block: it is in shared memory.
    Block,
    /// All: it is a `Global`.
    Launch,
}

/// A buffer, or an array in shared memory.
#[derive(Clone, Copy)]
pub struct Memory {
    /// Who may write it.
    pub sharing: Sharing,
    /// The place of a buffer among the arguments, or the offset of an array.
    pub place: usize,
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
    background: Background,
    /// The same two for each other block of the running cluster, by its rank.
    neighbours: Vec<(Vec<Shadow>, Background)>,
    progress: Progress,
    random: Random,
    fault: Option<Fault>,
    /// How many more times a thread may start or go on.
    steps: u64,
}

impl Check<'_> {
    /// Like [`CpuLaunch::run`], but stops at the first bug. `unwritten` is kept up to date with what the launch writes.
    ///
    /// # Safety
    ///
    /// As for [`CpuLaunch::run`], and `memories` describes the launch's arguments.
    pub unsafe fn run(&self, launch: &CpuLaunch, unwritten: &Unwritten) -> Result<(), CpuFailure> {
        // SAFETY: passed on from the caller.
        unsafe { trials::run(self, launch, unwritten) }
    }

    /// Runs the launch for at most `steps`. `blanks` has an entry for each of `memories`.
    ///
    /// # Safety
    ///
    /// As for [`CpuLaunch::run`].
    unsafe fn run_once(&self, launch: &CpuLaunch, blanks: &[Blanks], steps: u64) -> Result<(), CpuFailure> {
        assert!(!State::get().is_in_kernel(), "a kernel cannot launch a kernel");
        assert!(matches!(self.warp_size, 32 | 64), "a warp has 32 or 64 lanes");
        let job = Job::new(launch);
        panic::install_hook();
        let at_start = |fault| CpuFailure { fault, block: [0; 3], thread: [0; 3] };
        let order = Order::new(job.blocks, job.threads, self.warp_size).map_err(at_start)?;
        let stacks = Schedule::reserve_stacks(&job).map_err(at_start)?;
        let checker = RefCell::new(Checker {
            order,
            sites: Sites::new(),
            buffers: (self.of_kind(Sharing::Launch))
                .map(|(number, memory)| {
                    Shadow::new(
                        number,
                        memory,
                        launch.args[memory.place].start.addr(),
                        blanks[number].clone(),
                    )
                })
                .collect(),
            arrays: Vec::new(),
            background: Background::default(),
            neighbours: (0..launch.entry.cluster).map(|_| Default::default()).collect(),
            progress: Progress::new(self.patience),
            random: Random::new(self.seed),
            fault: None,
            steps,
        });
        let state = State::get();
        state.begin(launch);
        let plain_warp_size = state.warp_size.replace(self.warp_size);
        state.checker.set(&raw const checker);

        let mut schedule = Schedule::new(self, &job, &checker, stacks);
        let outcome = panic::catch(&launch.entry, || schedule.run()).map_err(|fault| {
            // A value from unwritten memory may well be what made the kernel panic.
            // The checker is still borrowed if the stack overflowed inside it.
            let checker = checker.try_borrow().ok().filter(|_| matches!(fault, Fault::Panic { .. }));
            let fault = checker.and_then(|checker| checker.unwritten_read()).unwrap_or(fault);
            CpuFailure { fault, block: state.block_idx.get(), thread: state.thread_idx() }
        });
        // Threads that still wait are unwound here, and their destructors are kernel code.
        drop(schedule);
        state.yielder.set(std::ptr::null());
        state.checker.set(std::ptr::null());
        state.warp_size.set(plain_warp_size);
        outcome
    }

    /// The memories of one kind, with their numbers.
    fn of_kind(&self, sharing: Sharing) -> impl Iterator<Item = (usize, &Memory)> {
        self.memories.iter().enumerate().filter(move |(_, memory)| memory.sharing == sharing)
    }

    /// The shadows of the arrays in the shared memory at `shared`.
    fn arrays(&self, shared: usize) -> Vec<Shadow> {
        let shadow = |(number, memory): (_, &Memory)| {
            Shadow::new(number, memory, shared + memory.place, Blanks::default())
        };
        self.of_kind(Sharing::Block).map(shadow).collect()
    }
}

impl Checker {
    /// Counts the step that has just ended. False if it was the last one that the run may take.
    fn take_step(&mut self) -> bool {
        self.steps = self.steps.saturating_sub(1);
        self.steps > 0
    }
}
