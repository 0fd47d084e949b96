//! Spreads the blocks of a launch over the cores.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use warpsmith_image::cpu::Variant;

use super::block::Scheduler;
use super::check::Finding;
use super::crew::{self, Crew};
use super::foreign::{self, ForeignKernel};
use super::grid::Meeting;
use super::idle::Workers;
use super::stack::{Role, Stacks};
use super::state::State;
use super::tensor::MOST_IN_CLUSTER;
use super::{compiled, panic};
use warpsmith_device::__private::{MEMORY_ALIGN, Place, RawArg, position};

/// A kernel's body, as `#[kernel]` wraps it.
pub trait CpuKernel {
    /// The file and the line of its definition.
    const SITE: (&'static str, u32);
    /// Whether its own body calls a macro that prints. What it calls may still print.
    const PRINTS: bool;
    /// Whether it is not an `unsafe fn`.
    const IS_SAFE: bool;
    /// The number of blocks in a cluster.
    const CLUSTER: usize = 1;

    /// Runs one thread.
    ///
    /// # Safety
    ///
    /// `args` were validated against the signature, and this is that thread's only run.
    unsafe fn run_thread(args: &[RawArg], place: Place);
}

/// The loop over threads, compiled for one kernel so that its body is inlined.
#[derive(Clone, Copy)]
pub struct CpuEntry {
    pub(super) plain: unsafe fn(&Job),
    /// Runs one thread whose accesses the checker watches. It is a second copy of the kernel, so that the first
    /// pays nothing for the checker.
    pub(super) watched: unsafe fn(&[RawArg]),
    /// The kernel, if a C++ compiler built it.
    pub(super) foreign: Option<ForeignKernel>,
    /// The compiler's code, which then runs in place of the host's compile. It must suit the processor and the launch.
    pub compiled: Option<&'static Variant>,
    site: (&'static str, u32),
    /// Whether it reaches only the memory of its arguments.
    pub is_safe: bool,
    /// The number of blocks in a cluster, from 1 to 8.
    pub cluster: usize,
    /// Whether it may use Rust's standard output or standard error. A driver sets this unless it knows better.
    pub may_print: bool,
    /// True if its threads are known to need little stack.
    pub has_small_frames: bool,
}

/// A launch that has passed validation.
pub struct CpuLaunch<'a> {
    /// The kernel.
    pub entry: CpuEntry,
    /// Its arguments.
    pub args: &'a [RawArg],
    /// The blocks, at least one. Those along x are whole clusters.
    pub grid: [u32; 3],
    /// The threads of a block, at least one.
    pub block: [u32; 3],
    /// All the shared memory of a block.
    pub shared_bytes: usize,
}

/// What stopped a launch, and where.
pub struct CpuFailure {
    /// What happened.
    pub fault: Fault,
    /// The position of the block.
    pub block: [u32; 3],
    /// The position of the thread in the block.
    pub thread: [u32; 3],
}

/// What can stop a launch.
pub enum Fault {
    /// The thread panicked.
    #[expect(missing_docs, reason = "the names say it all")]
    Panic { message: String, file: String, line: u32 },
    /// The thread waits in a warp operation for a lane that waits at the block's barrier.
    Deadlock,
    /// The thread waits at a `Barrier`, for its warpgroup or for its cluster, and no thread is left to release it.
    Standstill,
    /// The thread waits at the grid's barrier in a kernel with clusters.
    GridOfClusters,
    /// There was no memory for the thread's stack.
    NoStack(std::io::Error),
    /// The thread waits at the grid's barrier, and there are stacks for only this many blocks to do so.
    GridTooLarge(usize),
    /// The checker found a bug.
    Found(Box<Finding>),
    /// The checker has stopped one of its own trial runs.
    Stopped,
    /// The launch is more than the checker can follow, for this reason.
    TooLarge(&'static str),
}

/// What the workers of a launch share.
pub(super) struct Job<'a> {
    pub launch: &'a CpuLaunch<'a>,
    pub threads: u32,
    pub blocks: usize,
    /// The stacks that each worker may need at one time.
    stacks: usize,
    most_workers: usize,
    pub workers: Workers,
    pub meeting: Meeting,
    /// Blocks start in order, as on a GPU, so that one may wait for an earlier one.
    next_block: AtomicUsize,
    failure: OnceLock<CpuFailure>,
}

// SAFETY: the pointers in the arguments are read-only values, or buffers that a kernel's parameter types
// make safe to use from many threads.
unsafe impl Sync for Job<'_> {}

impl CpuLaunch<'_> {
    /// The number of cores that a launch uses.
    pub fn workers() -> usize {
        rayon_core::current_num_threads()
    }

    /// How many blocks of that many threads can wait at the grid's barrier, if each thread needs a stack.
    pub fn most_resident_blocks(threads: usize) -> usize {
        (Stacks::most_for_grid() / threads).max(1)
    }

    /// Runs every thread, and returns when all have ended.
    ///
    /// # Safety
    ///
    /// The arguments and the shared memory fit the kernel's signature, and buffers are borrowed as it says.
    pub unsafe fn run(&self) -> Result<(), CpuFailure> {
        assert!(!State::get().is_in_kernel(), "a kernel cannot launch a kernel");
        let job = Job::new(self);
        job.share_out();
        job.failure.into_inner().map_or(Ok(()), Err)
    }
}

impl<'a> Job<'a> {
    pub fn new(launch: &'a CpuLaunch<'a>) -> Self {
        let (blocks, threads): (usize, u32) =
            (launch.grid.iter().map(|&n| n as usize).product(), launch.block.iter().product());
        let stacks =
            if launch.entry.compiled.is_some() { 1 } else { threads as usize * launch.entry.cluster };
        Self {
            launch,
            threads,
            blocks,
            stacks,
            most_workers: CpuLaunch::workers()
                .min(blocks / launch.entry.cluster)
                .min(Stacks::most_workers(stacks)),
            workers: Workers::default(),
            meeting: Meeting::default(),
            next_block: AtomicUsize::new(0),
            failure: OnceLock::new(),
        }
    }
}

/// The unit in which shared memory is allocated.
#[derive(Clone, Copy)]
#[repr(align(128))]
pub(super) struct Line(#[expect(dead_code, reason = "read through pointers")] [u8; MEMORY_ALIGN]);

impl Line {
    pub fn zeroed(bytes: usize) -> Vec<Self> {
        vec![Self([0; _]); bytes.div_ceil(MEMORY_ALIGN)]
    }
}

impl Job<'_> {
    fn share_out(&self) {
        panic::install_hook();
        let helpers = self.most_workers - 1;
        if helpers == 0 {
            return self.work(Role::Launcher, || ());
        }
        crew::run(helpers, self.launch.entry.may_print, &|crew, left| {
            self.recruit(crew, left, if left == helpers { Role::Launcher } else { Role::Helper });
        });
    }

    /// Works, after calling in `helpers` more. They call each other, because waking a thread takes longer than a
    /// small launch does, and none is woken once the blocks have run out.
    fn recruit(&self, crew: &Crew, helpers: usize, role: Role) {
        if self.next_block.load(Relaxed) < self.blocks && !State::get().is_in_kernel() {
            let teams = [helpers - helpers / 2, helpers / 2].into_iter().filter(|&team| team > 0);
            self.work(role, || teams.for_each(|team| crew.call(team - 1)));
        }
    }

    /// Runs blocks until none is left. `on_joining` is called first, once this worker has its stacks.
    fn work(&self, role: Role, on_joining: impl FnOnce()) {
        let state = State::get();
        state.begin(self.launch);
        let stacks = match Stacks::reserve(self.stacks, self.launch.entry.has_small_frames, role) {
            Ok(Some(stacks)) => stacks,
            Err(error) if role == Role::Launcher => return self.fail(Fault::NoStack(error)),
            Ok(None) | Err(_) => return,
        };
        on_joining();
        match self.launch.entry.compiled {
            Some(variant) => compiled::work(self, variant, stacks),
            None => self.work_on_fibers(stacks),
        }
        state.yielder.set(std::ptr::null());
    }

    fn work_on_fibers(&self, stacks: Stacks) {
        let state = State::get();
        state.end_block.set(0);
        state.block.set(0);

        let (member, mut scheduler) = (self.meeting.join(), Scheduler::new(self, stacks));
        let outcome = panic::catch(&self.launch.entry, || {
            while !self.has_failed() && self.start_next_block(state) {
                scheduler.run_blocks()?;
            }
            while !self.has_failed() && scheduler.has_blocks_aside() {
                member.wait();
                scheduler.pass_grid_barrier()?;
            }
            Ok(())
        });
        if let Err(fault) = outcome {
            self.fail(fault);
        }
        // Threads that still wait are unwound here, and their destructors are kernel code.
        drop(scheduler);
    }

    /// Reserves the stacks for one more block, in the place of one that now waits at the grid's barrier.
    pub fn make_room(&self, stacks: &mut Stacks) -> Result<(), Fault> {
        let most = CpuLaunch::most_resident_blocks(self.stacks);
        if self.launch.entry.cluster > 1 {
            return Err(Fault::GridOfClusters);
        } else if self.blocks > most {
            return Err(Fault::GridTooLarge(most));
        }
        stacks.widen(self.stacks);
        Ok(())
    }

    /// Stops the launch, and blames this worker's running thread unless another has failed first.
    pub fn fail(&self, fault: Fault) {
        let state = State::get();
        self.failure.get_or_init(|| CpuFailure {
            fault,
            block: state.block_idx.get(),
            thread: state.thread_idx(),
        });
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    /// Batches shrink towards the end, so that few are needed and the workers still finish together.
    pub fn take_batch(&self) -> Option<std::ops::Range<usize>> {
        let share = |start: usize| (self.blocks - start) / (4 * self.most_workers) + 1;
        let end = |start: usize| start + share(start).next_multiple_of(self.launch.entry.cluster);
        let take = |start| (start < self.blocks && !self.has_failed()).then(|| end(start));
        self.next_block.try_update(Relaxed, Relaxed, take).ok().map(|start| start..end(start))
    }

    /// Moves `state` to the start of this worker's next block, if there is one.
    #[inline(always)]
    pub fn start_next_block(&self, state: &State) -> bool {
        let mut block = state.block.get() + 1;
        if block >= state.end_block.get() {
            self.workers.wake_after(state.block.get());
            let Some(batch) = self.take_batch() else { return false };
            block = batch.start;
            state.end_block.set(batch.end);
        }
        state.block.set(block);
        state.block_idx.set(position(block, self.launch.grid));
        state.next_thread.set(0);
        state.has_waited.set(false);
        if self.launch.shared_bytes > 0 {
            // What an earlier block left there would make a wrong kernel's result depend on the schedule.
            // SAFETY: the scheduler has allocated that much, and the last block's threads have ended.
            unsafe { state.shared.get().write_bytes(0, self.launch.shared_bytes) };
        }
        true
    }
}

impl CpuEntry {
    /// The entry of `K`.
    pub const fn of<K: CpuKernel>() -> Self {
        const { assert!(matches!(K::CLUSTER, 1..=MOST_IN_CLUSTER), "a cluster has 1 to 8 blocks") };
        Self {
            plain: dispatch::<K>,
            watched: run_watched::<K>,
            foreign: None,
            compiled: None,
            site: K::SITE,
            is_safe: K::IS_SAFE,
            cluster: K::CLUSTER,
            may_print: K::PRINTS,
            has_small_frames: false,
        }
    }

    /// The entry of a kernel that a C++ compiler built. Each argument of its launches starts at the bytes of its
    /// parameter, also for a pointer, and its library has the shared memory. The checker cannot run it.
    pub const fn foreign(kernel: ForeignKernel) -> Self {
        let watched = |_: &[RawArg]| unreachable!("the checker leaves foreign kernels to the CPU driver");
        let (plain, site) = (foreign::run_threads, (panic::UNKNOWN_FILE, 0));
        Self {
            plain,
            watched,
            foreign: Some(kernel),
            compiled: None,
            site,
            is_safe: false,
            cluster: 1,
            may_print: false,
            has_small_frames: true,
        }
    }

    /// The panic of a thread that has run out of stack. Only the kernel's own line is known.
    #[cold]
    pub(super) fn stack_overflow(&self) -> Fault {
        let message = "the thread ran out of stack. Recurse less deeply, or keep less in local variables";
        Fault::Panic { message: message.into(), file: self.site.0.into(), line: self.site.1 }
    }
}

/// # Safety
///
/// As for [`CpuKernel::run_thread`], under the checker.
unsafe fn run_watched<K: CpuKernel>(args: &[RawArg]) {
    let state = State::get();
    let [in_block, blocks] = [&state.block_dim, &state.grid_dim]
        .map(|sides| sides.get().iter().map(|&n| n as usize).product::<usize>());
    let thread = state.block.get() * in_block + state.thread.get() as usize;
    // SAFETY: passed on from the caller.
    unsafe { K::run_thread(args, Place::new(thread, blocks * in_block, true)) }
}

/// Uses the vector and fused multiply-add instructions where the CPU has them. Results are the same.
unsafe fn dispatch<K: CpuKernel>(job: &Job) {
    #[cfg(all(target_arch = "x86_64", not(target_feature = "fma"), not(debug_assertions)))]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        unsafe fn wide<K: CpuKernel>(job: &Job) {
            // SAFETY: passed on from the caller.
            unsafe { run_threads::<K>(job) }
        }
        // SAFETY: the CPU has both features, and the rest is passed on from the caller.
        return unsafe { wide::<K>(job) };
    }
    // SAFETY: passed on from the caller.
    unsafe { run_threads::<K>(job) }
}

/// A fiber's body: runs the threads that have not started, and further blocks while no thread has waited.
///
/// # Safety
///
/// `job` is a launch of `K`.
#[inline(always)]
unsafe fn run_threads<K: CpuKernel>(job: &Job) {
    let (state, args, in_block) = (State::get(), job.launch.args, job.threads);
    let threads = job.blocks * in_block as usize;
    loop {
        let first = state.block.get() * in_block as usize;
        // The count stays in a register. Once a thread has waited, other fibers move it on, so it is read again.
        let mut next = state.next_thread.get();
        while next < in_block {
            state.thread.set(next);
            state.next_thread.set(next + 1);
            // SAFETY: `CpuLaunch::run` vouches for the arguments, and `next_thread` gives out each thread once.
            unsafe { K::run_thread(args, Place::new(first + next as usize, threads, false)) };
            next += 1;
            if state.has_waited.get() {
                std::hint::cold_path();
                next = state.next_thread.get();
            }
        }
        if state.has_waited.get() || !job.start_next_block(state) {
            return;
        }
    }
}
