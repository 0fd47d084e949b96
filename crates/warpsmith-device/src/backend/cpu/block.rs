//! Schedules the threads of a block that wait for each other.

use corosensei::{Coroutine, CoroutineResult};

use super::launch::{Fault, Job};
use super::stacks::{FiberStack, Stacks};
use super::state::{State, Wait};
use super::{WARP_SIZE, foreign, warp};

pub(super) type Fiber = Coroutine<u64, Wait, (), FiberStack>;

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

pub(super) struct Scheduler<'a> {
    job: &'a Job<'a>,
    /// By thread, and empty until a thread waits.
    parked: Vec<Option<Parked>>,
    stacks: Stacks,
}

/// Dropping a fiber that still waits unwinds it, which is not always possible.
impl Drop for Scheduler<'_> {
    fn drop(&mut self) {
        if self.job.launch.entry.foreign.is_some() {
            for Parked { mut fiber, .. } in self.parked.drain(..).flatten() {
                // SAFETY: the Rust frames of a foreign kernel's fiber own nothing, and its C++ frames end as on a
                // GPU that traps, where no destructor runs either.
                unsafe { fiber.force_reset() };
                self.stacks.put_back(fiber.into_stack());
            }
        } else if cfg!(panic = "abort") {
            // The program would abort before it learns of the deadlock.
            self.parked.drain(..).for_each(std::mem::forget);
        }
    }
}

impl<'a> Scheduler<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        Self { job, parked: Vec::new(), stacks: Stacks::default() }
    }

    /// Runs blocks from the current one on, up to the end of the first in which a thread waits.
    pub fn run_blocks(&mut self) -> Result<(), Fault> {
        self.start_fiber(1)?;
        if !State::get().has_waited.get() {
            return Ok(());
        }
        loop {
            for first in (0..self.job.threads).step_by(WARP_SIZE as usize) {
                self.run_warp(first as usize..(first + WARP_SIZE).min(self.job.threads) as usize)?;
            }
            if !self.release()? || self.job.has_failed() {
                return Ok(());
            }
        }
    }

    /// Runs a warp for as long as it needs no other.
    fn run_warp(&mut self, lanes: std::ops::Range<usize>) -> Result<(), Fault> {
        while (State::get().next_thread.get() as usize) < lanes.end {
            self.start_fiber(self.job.threads as usize - 1)?;
        }
        loop {
            for thread in lanes.clone() {
                if let Some(Parked { status: Status::Ready(word), .. }) = self.parked[thread] {
                    let Parked { fiber, .. } = self.parked[thread].take().expect("it was just seen");
                    self.resume(fiber, word);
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

    /// Wakes the threads that gave up their turn, or else those at the barrier. False if none is left.
    fn release(&mut self) -> Result<bool, Fault> {
        let (mut any, mut any_can_run, mut in_warp) = (false, false, None);
        for (thread, parked) in self.parked.iter_mut().enumerate() {
            let Some(Parked { status, .. }) = parked else { continue };
            any = true;
            match status {
                Status::Waits(Wait::Barrier) => {}
                Status::Waits(Wait::Warp { .. } | Wait::Lanes { .. } | Wait::Converge { .. }) => {
                    in_warp = in_warp.or(Some(thread))
                }
                Status::Waits(Wait::Turn) => (*status, any_can_run) = (Status::Ready(0), true),
                Status::Ready(_) => any_can_run = true,
            }
        }
        if !any_can_run {
            if let Some(thread) = in_warp {
                State::get().thread.set(thread as u32);
                return Err(Fault::Deadlock);
            }
            self.parked.iter_mut().flatten().for_each(|parked| parked.status = Status::Ready(0));
        }
        Ok(any)
    }

    fn start_fiber(&mut self, stacks_to_borrow: usize) -> Result<(), Fault> {
        let (job, stack) = (self.job, self.stacks.take(stacks_to_borrow).map_err(Fault::NoStack)?);
        let body = move |yielder: &_, _| {
            State::get().yielder.set(yielder);
            // SAFETY: the entry is the one of this job.
            unsafe { (job.launch.entry.plain)(job) }
        };
        // SAFETY: the fiber borrows only the job, and ends or is unwound before this scheduler is gone.
        self.resume(unsafe { Fiber::with_stack_unchecked(stack, body) }, 0);
        Ok(())
    }

    #[inline(always)]
    fn resume(&mut self, mut fiber: Fiber, word: u64) {
        match fiber.resume(word) {
            CoroutineResult::Return(()) => self.stacks.put_back(fiber.into_stack()),
            CoroutineResult::Yield(wait) => {
                let state = State::get();
                if !state.has_waited.replace(true) {
                    self.parked.resize_with(self.job.threads as usize, || None);
                }
                self.parked[state.thread.get() as usize] =
                    Some(Parked { fiber, status: Status::Waits(wait) });
            }
        }
    }
}
