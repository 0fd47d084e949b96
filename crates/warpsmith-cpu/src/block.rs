//! Schedules the threads of a block that wait for each other.

use std::collections::VecDeque;
use std::mem::take;
use std::num::NonZeroU64;

use super::idle::Idleness;
use super::launch::{Fault, Job, Line};
use super::stack::{Fiber, Stacks, Step};
use super::state::{State, Wait};
use super::{WARP_SIZE, foreign, tensor, warp};
use warpsmith_device::__private::position;

/// A thread that has started and has not ended.
struct Parked {
    fiber: Fiber,
    status: Status,
}

#[derive(Clone, Copy)]
pub(super) enum Status {
    Waits(Wait),
    /// It can go on, with this answer.
    Ready(u64),
}

/// A block that waits at the grid's barrier, or while another block of its cluster runs.
struct Aside {
    block: usize,
    next_thread: u32,
    parked: Vec<Option<Parked>>,
    shared: Vec<Line>,
}

/// Why no thread of a block can go on.
#[derive(PartialEq, Eq)]
enum Halt {
    Ended,
    AtGridBarrier,
    /// It may need another block of its cluster.
    ForCluster,
}

pub(super) struct Scheduler<'a> {
    job: &'a Job<'a>,
    /// The running block's threads. It is empty until one waits.
    parked: Vec<Option<Parked>>,
    /// The running block's shared memory.
    shared: Vec<Line>,
    aside: VecDeque<Aside>,
    stacks: Stacks,
    idleness: Idleness<'a>,
}

/// Ends the threads that still wait when the launch has failed.
impl Drop for Scheduler<'_> {
    fn drop(&mut self) {
        loop {
            for Parked { fiber, .. } in self.parked.drain(..).flatten() {
                match self.job.launch.entry.foreign {
                    // SAFETY: the Rust frames of a foreign kernel's fiber own nothing, and its C++ frames end as on a
                    // GPU that traps, where no destructor runs either.
                    Some(_) => unsafe { fiber.abandon(&mut self.stacks) },
                    None => fiber.discard(&mut self.stacks),
                }
            }
            let Some(block) = self.aside.pop_front() else { return };
            self.take_up(block);
        }
    }
}

impl<'a> Scheduler<'a> {
    /// `stacks` are enough for one block.
    pub fn new(job: &'a Job<'a>, stacks: Stacks) -> Self {
        let (parked, shared, aside) = Default::default();
        let mut scheduler =
            Self { job, parked, shared, aside, stacks, idleness: Idleness::new(&job.workers) };
        scheduler.use_shared(Line::zeroed(job.launch.shared_bytes));
        scheduler
    }

    fn use_shared(&mut self, shared: Vec<Line>) {
        self.shared = shared;
        State::get().shared.set(self.shared.as_mut_ptr().cast());
    }

    /// Runs blocks from the current one on. It stops after the first in which a thread waits, when that has ended or has
    /// reached the grid's barrier. In a kernel with clusters it runs one cluster.
    pub fn run_blocks(&mut self) -> Result<(), Fault> {
        if self.job.launch.entry.cluster > 1 {
            return self.run_cluster();
        }
        self.start_fiber()?;
        if State::get().has_waited.get() && self.run_block()? == Halt::AtGridBarrier {
            self.job.make_room(&mut self.stacks)?;
            self.set_aside();
            self.use_shared(Line::zeroed(self.job.launch.shared_bytes));
        }
        Ok(())
    }

    /// Gives turns to the blocks of the cluster that starts with the current one. All keep their memory until the last ends.
    fn run_cluster(&mut self) -> Result<(), Fault> {
        let (state, job) = (State::get(), self.job);
        let own_memory = take(&mut self.shared);
        for rank in 0..job.launch.entry.cluster {
            let parked = Vec::from_iter((0..job.threads).map(|_| None));
            let mut shared = Line::zeroed(job.launch.shared_bytes);
            state.cluster_memory[rank].set(shared.as_mut_ptr().cast());
            self.aside.push_back(Aside { block: state.block.get() + rank, next_thread: 0, parked, shared });
        }
        let mut is_running = true;
        while is_running {
            is_running = false;
            for _ in 0..self.aside.len() {
                let Some(block) = self.aside.pop_front_if(|_| !job.has_failed()) else { return Ok(()) };
                self.take_up(block);
                match self.run_block()? {
                    Halt::Ended => {}
                    Halt::AtGridBarrier => return Err(Fault::GridOfClusters),
                    Halt::ForCluster => is_running = true,
                }
                self.set_aside();
            }
            if job.has_failed() {
                return Ok(());
            }
            if self.aside.iter_mut().all(|block| !wake(&mut block.parked, &block.shared)) {
                meet_cluster(
                    job,
                    self.aside.iter_mut().map(|block| (block.block, &mut block.parked)).collect(),
                )?;
            }
        }
        self.aside.clear();
        self.use_shared(own_memory);
        Ok(())
    }

    pub fn has_blocks_aside(&self) -> bool {
        !self.aside.is_empty()
    }

    /// Runs each block that was set aside until it ends, or reaches the grid's barrier again.
    pub fn pass_grid_barrier(&mut self) -> Result<(), Fault> {
        for _ in 0..self.aside.len() {
            let Some(block) = self.aside.pop_front_if(|_| !self.job.has_failed()) else { break };
            self.take_up(block);
            if self.run_block()? == Halt::AtGridBarrier {
                self.set_aside();
            }
        }
        Ok(())
    }

    fn set_aside(&mut self) {
        let (block, parked, shared) =
            (State::get().block.get(), take(&mut self.parked), take(&mut self.shared));
        self.aside.push_back(Aside { block, next_thread: self.job.threads, parked, shared });
    }

    fn take_up(&mut self, Aside { block, next_thread, parked, shared }: Aside) {
        let state = State::get();
        state.block.set(block);
        state.block_idx.set(position(block, self.job.launch.grid));
        state.next_thread.set(next_thread);
        state.has_waited.set(true);
        self.parked = parked;
        self.use_shared(shared);
    }

    fn run_block(&mut self) -> Result<Halt, Fault> {
        loop {
            for first in (0..self.job.threads).step_by(WARP_SIZE as usize) {
                self.run_warp(first as usize..(first + WARP_SIZE).min(self.job.threads) as usize)?;
            }
            let halt = self.release()?;
            if let Some(halt) = if self.job.has_failed() { Some(Halt::Ended) } else { halt } {
                self.idleness.stop_waiting();
                return Ok(halt);
            }
        }
    }

    /// Runs a warp for as long as it needs no other.
    fn run_warp(&mut self, lanes: std::ops::Range<usize>) -> Result<(), Fault> {
        while (State::get().next_thread.get() as usize) < lanes.end {
            self.start_fiber()?;
        }
        loop {
            for thread in lanes.clone() {
                if let Some(Parked { status: Status::Ready(word), .. }) = self.parked[thread] {
                    let Parked { fiber, .. } = self.parked[thread].take().expect("it was just seen");
                    self.resume(fiber, word)?;
                }
            }
            if self.job.has_failed() {
                return Ok(());
            }
            let threads = &mut self.parked[lanes.clone()];
            let has_woken = match self.job.launch.entry.foreign {
                None => warp::exchange(threads, |parked| &mut parked.status),
                Some(_) => foreign::exchange(threads, |parked| &mut parked.status),
            };
            if !has_woken {
                return Ok(());
            }
        }
    }

    /// Wakes the threads that gave up their turn, or else those at a barrier. It says so if the block is not to go on now.
    fn release(&mut self) -> Result<Option<Halt>, Fault> {
        let (mut any_at_grid, mut any_in_tensor, has_neighbours) =
            (false, false, self.job.launch.entry.cluster > 1);
        let (mut any, mut any_can_run, mut any_paused, mut in_warp) = (false, false, false, None);
        for (thread, parked) in self.parked.iter_mut().enumerate() {
            let Some(Parked { status, .. }) = parked else { continue };
            any = true;
            match status {
                Status::Waits(Wait::Barrier) => {}
                Status::Waits(Wait::Grid) => any_at_grid = true,
                Status::Waits(Wait::Warp { .. } | Wait::Lanes { .. } | Wait::Converge { .. }) => {
                    in_warp = in_warp.or(Some(thread))
                }
                Status::Waits(Wait::Phase { .. } | Wait::Warpgroup | Wait::Cluster { .. }) => {
                    any_in_tensor = true
                }
                Status::Waits(Wait::Turn) => (*status, any_paused) = (Status::Ready(0), true),
                Status::Ready(_) => any_can_run = true,
            }
        }
        any_can_run |= any_in_tensor && wake(&mut self.parked, &self.shared);
        if has_neighbours && (any_paused || any_in_tensor && !any_can_run) {
            return Ok(Some(Halt::ForCluster));
        } else if any_paused {
            self.note_pause();
        } else if any_in_tensor && !any_can_run {
            meet_cluster(self.job, vec![(State::get().block.get(), &mut self.parked)])?;
        } else if !any_can_run {
            if let Some(thread) = in_warp {
                State::get().thread.set(thread as u32);
                return Err(Fault::Deadlock);
            }
            self.parked.iter_mut().flatten().for_each(|parked| parked.status = Status::Ready(0));
            if any_at_grid {
                return Ok(Some(Halt::AtGridBarrier));
            }
        }
        Ok((!any).then_some(Halt::Ended))
    }

    /// Gives the core up if the threads that paused seem to wait for another block.
    fn note_pause(&mut self) {
        let state = State::get();
        match NonZeroU64::new(state.last_poll.take()) {
            None if self.job.launch.entry.foreign.is_none() => self.idleness.stop_waiting(),
            poll => self.idleness.note(state.block.get(), poll),
        }
    }

    fn start_fiber(&mut self) -> Result<(), Fault> {
        let job = self.job;
        // SAFETY: the entry is the one of this job. The fiber borrows only the job, and ends or is discarded before
        // this scheduler is gone.
        let fiber = unsafe { Fiber::new(&mut self.stacks, move || (job.launch.entry.plain)(job)) };
        self.resume(fiber.map_err(Fault::NoStack)?, 0)
    }

    #[inline(always)]
    fn resume(&mut self, fiber: Fiber, word: u64) -> Result<(), Fault> {
        match fiber.resume(word, &mut self.stacks) {
            Step::Returned => {}
            Step::Overflowed => return Err(self.job.launch.entry.stack_overflow()),
            Step::Waits(fiber, wait) => {
                let state = State::get();
                if !state.has_waited.replace(true) {
                    self.parked.resize_with(self.job.threads as usize, || None);
                }
                self.parked[state.thread.get() as usize] =
                    Some(Parked { fiber, status: Status::Waits(wait) });
            }
        }
        Ok(())
    }
}

/// See [`tensor::wake`].
#[expect(clippy::ptr_arg, reason = "a slice would be a borrow of memory that kernels write through pointers")]
fn wake(parked: &mut [Option<Parked>], shared: &Vec<Line>) -> bool {
    // SAFETY: the callers give the threads and the memory of one block.
    unsafe { tensor::wake(parked, shared.as_ptr().cast(), |parked| &mut parked.status) }
}

/// Lets the threads of a cluster's blocks go on if they all wait for the cluster. Otherwise they would wait for ever.
fn meet_cluster(job: &Job, blocks: Vec<(usize, &mut Vec<Option<Parked>>)>) -> Result<(), Fault> {
    for (block, threads) in blocks {
        for (thread, parked) in threads.iter_mut().enumerate() {
            let Some(Parked { status, .. }) = parked else { continue };
            if !matches!(status, Status::Waits(Wait::Cluster { .. })) {
                State::get().block_idx.set(position(block, job.launch.grid));
                State::get().thread.set(thread as u32);
                return Err(Fault::Standstill);
            }
            *status = Status::Ready(0);
        }
    }
    Ok(())
}
