//! Decides which thread runs, and reports threads that do not meet.
//!
//! Without a seed, blocks run one after another and threads in order. With a seed, several blocks take turns, each
//! pass over a block has another order, and threads are interrupted after atomics. The last block always waits for the
//! others to end, so that a grid barrier made of atomics cannot be passed. A block at the real one is set aside, and once no
//! other can run, those blocks are admitted again under the same rules. The blocks of a cluster start together and take turns.
//!
//! When all the threads that run are waiting for ever, the launch has failed. Further blocks are then started only to
//! learn whether those threads were waiting for one of them.

mod clusters;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::{swap, take};
use std::ops::Range;

use super::block::{Block, Parked};
use super::order::Clocks;
use super::shadow::Shadow;
use super::stamp::{mix, scramble};
use super::tensor::Background;
use super::{Action, Bug, Check, Checker, Finding, Sharing};
use crate::block::Status;
use crate::launch::{Fault, Job, Line};
use crate::stack::{Fiber, Role, Stacks, Step};
use crate::state::{State, Wait};
use crate::warp::exchange;
use warpsmith_device::__private::{WarpOperation, position};

/// How many blocks a seed lets take turns.
const SHUFFLED_BLOCKS: usize = 4;
/// How many threads may have started and not ended. Each may need a stack.
const MOST_RESIDENT_THREADS: usize = 4096;

/// The same numbers for the same seed, and only zeros for the seed 0.
pub(super) struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(if seed == 0 { 0 } else { scramble(seed) | 1 })
    }

    #[inline(always)]
    pub fn below(&mut self, end: usize) -> usize {
        if self.0 == 0 {
            return 0;
        }
        self.0 = self.0.wrapping_add(mix(2));
        scramble(self.0) as usize % end
    }
}

/// Why a block has stopped running.
#[derive(PartialEq, Eq)]
enum Halt {
    /// A thread has given up its turn, or none can go on without the rest of the cluster.
    Paused,
    AtGridBarrier,
    Ended,
}

pub(super) struct Schedule<'a> {
    check: &'a Check<'a>,
    job: &'a Job<'a>,
    checker: &'a RefCell<Checker>,
    blocks: Vec<Block>,
    /// Ended blocks, whose memory the next ones take over.
    spares: Vec<Block>,
    next_block: usize,
    /// The blocks that wait at the grid's barrier.
    aside: Vec<Block>,
    /// Those that may go on from there, in their order.
    released: VecDeque<Block>,
    stacks: Stacks,
    /// Whether the threads share memory, or their steps are counted. If not, the plain entry runs them much faster.
    is_watched: bool,
    /// The first wait that did not end while only the usual blocks ran.
    stall: Option<Box<Finding>>,
}

impl<'a> Schedule<'a> {
    /// Stacks for all the threads of `job` that may run at once.
    pub fn reserve_stacks(job: &Job) -> Result<Stacks, Fault> {
        let threads = job.blocks.saturating_mul(job.threads as usize).min(MOST_RESIDENT_THREADS);
        let threads = threads.max(job.threads as usize * job.launch.entry.cluster);
        let stacks = Stacks::reserve(threads, job.launch.entry.has_small_frames, Role::Launcher);
        Ok(stacks.map_err(Fault::NoStack)?.expect("a launcher waits for its stacks"))
    }

    pub fn new(
        check: &'a Check<'a>,
        job: &'a Job<'a>,
        checker: &'a RefCell<Checker>,
        stacks: Stacks,
    ) -> Self {
        let is_shared = |sharing| check.of_kind(sharing).next().is_some();
        let is_watched =
            is_shared(Sharing::Block) || is_shared(Sharing::Launch) || checker.borrow().steps < u64::MAX;
        Self {
            check,
            job,
            checker,
            blocks: Vec::new(),
            spares: Vec::new(),
            next_block: 0,
            aside: Vec::new(),
            released: VecDeque::new(),
            stacks,
            is_watched,
            stall: None,
        }
    }

    pub fn run(&mut self) -> Result<(), Fault> {
        let usual = if self.check.seed == 0 { 1 } else { SHUFFLED_BLOCKS };
        let cluster = self.job.launch.entry.cluster;
        loop {
            while (self.blocks.is_empty() || self.blocks.len() < usual && self.ready_blocks() > cluster)
                && self.admit()
            {}
            if self.blocks.is_empty() {
                if self.aside.is_empty() {
                    return Ok(());
                }
                self.open_grid_barrier();
                continue;
            }
            for last in (1..self.blocks.len()).rev() {
                let other = last - self.random(last + 1);
                self.blocks.swap(last, other);
            }
            let mut at = 0;
            while at < self.blocks.len() {
                if self.blocks[at].has_ended {
                    at += 1;
                    continue;
                }
                self.switch(at);
                let halt = self.run_block(at)?;
                self.switch(at);
                let index = self.blocks[at].index;
                if let Some(stall) =
                    self.stall.take_if(|stall| halt != Halt::Paused && stall.first.block == index)
                {
                    return Err(Finding { bug: Bug::WaitForLaterBlock, ..*stall }.into());
                }
                match halt {
                    Halt::Paused | Halt::Ended => at += 1,
                    Halt::AtGridBarrier => self.aside.push(self.blocks.remove(at)),
                }
            }
            self.settle_clusters()?;
            let waiting = self.blocks.iter().map(|block| block.parked_count).sum();
            let is_stalled = self.checker.borrow().progress.is_stalled(waiting);
            let is_helped = is_stalled && self.stall.is_some() && self.admit();
            if is_stalled && !is_helped && self.checker.borrow_mut().progress.is_hopeless() {
                match self.endless_loop() {
                    Fault::Found(stall) if stall.bug == Bug::EndlessLoop && self.admit() => {
                        self.stall = Some(stall)
                    }
                    fault => return Err(fault),
                }
            }
        }
    }

    fn random(&self, end: usize) -> usize {
        self.checker.borrow_mut().random.below(end)
    }

    /// How many blocks could start, or go on from the grid's barrier.
    fn ready_blocks(&self) -> usize {
        self.job.blocks - self.next_block + self.released.len()
    }

    fn open_grid_barrier(&mut self) {
        let news = self.checker.borrow_mut().order.open_grid_barrier();
        self.aside.sort_by_key(|block| block.index);
        self.aside.iter_mut().for_each(|block| block.clocks.learn(&news));
        self.released.extend(self.aside.drain(..));
    }

    /// Adds the next block with its cluster, if there is one and there is room.
    fn admit(&mut self) -> bool {
        let (threads, cluster) = (self.job.threads as usize, self.job.launch.entry.cluster);
        let is_full = (self.blocks.len() + cluster) * threads.max(16) > MOST_RESIDENT_THREADS;
        if self.ready_blocks() == 0 || is_full && !self.blocks.is_empty() {
            return false;
        }
        match self.released.pop_front() {
            Some(block) => self.blocks.push(block),
            None => (0..cluster).for_each(|_| self.start_block()),
        }
        true
    }

    fn start_block(&mut self) {
        let mut block = self.spares.pop().unwrap_or_else(|| {
            let shared = Line::zeroed(self.job.launch.shared_bytes);
            let arrays = self.check.arrays(shared.as_ptr().addr());
            let (parked, clocks) = (Vec::new(), Clocks::default());
            Block {
                index: 0,
                parked,
                parked_count: 0,
                has_started: false,
                has_ended: false,
                has_been_aside: false,
                has_paused: false,
                shared,
                clocks,
                arrays,
                background: Background::default(),
            }
        });
        (block.index, block.has_started, block.has_been_aside) = (self.next_block, false, false);
        (block.has_ended, block.background) = (false, Background::new(block.shared.as_ptr().addr()));
        self.next_block += 1;
        // SAFETY: the vector holds that many lines of plain bytes, and no thread uses them.
        unsafe { block.shared.as_mut_ptr().write_bytes(0, block.shared.len()) };
        block.arrays.iter_mut().for_each(Shadow::reset);
        self.checker.borrow_mut().order.start_block(&mut block.clocks, self.is_watched);
        self.blocks.push(block);
    }

    /// Makes a block the running one, or undoes that.
    fn switch(&mut self, at: usize) {
        if self.job.launch.entry.cluster > 1 {
            self.switch_neighbours(at);
        }
        let (block, checker, state) = (&mut self.blocks[at], &mut *self.checker.borrow_mut(), State::get());
        swap(&mut block.clocks, &mut checker.order.block);
        swap(&mut block.arrays, &mut checker.arrays);
        swap(&mut block.background, &mut checker.background);
        state.block.set(block.index);
        state.block_idx.set(position(block.index, self.job.launch.grid));
        state.shared.set(block.shared.as_mut_ptr().cast());
    }

    /// Runs a block until it ends or reaches the grid's barrier, until a pass in which a thread gave up its turn, or
    /// until it needs its cluster.
    fn run_block(&mut self, at: usize) -> Result<Halt, Fault> {
        let (threads, warp_size) = (self.job.threads as usize, self.check.warp_size as usize);
        // A thread's place in an order is its number with some bits flipped, which keeps warps together.
        let span = threads.next_power_of_two();
        if !std::mem::replace(&mut self.blocks[at].has_started, true) {
            self.start_threads(at, span)?;
        }
        State::get().next_thread.set(u32::MAX);
        while self.blocks[at].parked_count > 0 {
            let flips = self.random(span);
            for first in (0..span).step_by(warp_size).map(|first| (first ^ flips) & !(warp_size - 1)) {
                if first < threads {
                    self.run_warp(at, first..threads.min(first + warp_size), flips % warp_size)?;
                }
            }
            let block = &mut self.blocks[at];
            if take(&mut block.has_paused) {
                let paused = |parked: &&mut Parked| matches!(parked.status, Status::Waits(Wait::Turn));
                block
                    .parked
                    .iter_mut()
                    .flatten()
                    .filter(paused)
                    .for_each(|parked| parked.status = Status::Ready(0));
                return Ok(Halt::Paused);
            }
            if block.waits_in_tensor() {
                if !block.wake()? {
                    return Ok(Halt::Paused);
                }
            } else if block.parked_count > 0 && self.pass_barrier(at)? == Action::GridBarrier {
                self.reach_grid_barrier(at)?;
                return Ok(Halt::AtGridBarrier);
            }
        }
        let checker = &mut *self.checker.borrow_mut();
        checker.unwritten_read().map_or(Ok(()), Err)?;
        checker.order.end_block();
        self.blocks[at].has_ended = true;
        checker.progress.end_block(self.blocks[at].index);
        checker.buffers.iter_mut().for_each(|buffer| buffer.tidy(&checker.order));
        Ok(Halt::Ended)
    }

    fn reach_grid_barrier(&mut self, at: usize) -> Result<(), Fault> {
        if !std::mem::replace(&mut self.blocks[at].has_been_aside, true) {
            self.job.make_room(&mut self.stacks)?;
        }
        self.checker.borrow_mut().order.reach_grid_barrier();
        self.checker.borrow_mut().progress.advance();
        self.fault()
    }

    /// Runs each thread until it ends or first waits. One fiber serves them as long as none does.
    fn start_threads(&mut self, at: usize, span: usize) -> Result<(), Fault> {
        let (job, checker, state) = (self.job, self.checker, State::get());
        let is_watched = self.is_watched;
        let (end, flips) =
            if is_watched { (span as u32, self.random(span) as u32) } else { (job.threads, 0) };
        state.next_thread.set(0);
        // It keeps the plain entry from going on to the next block.
        state.has_waited.set(true);
        while state.next_thread.get() < end {
            let body = move || {
                // SAFETY: the entries are those of this job, and `Check::run` vouches for its arguments.
                unsafe {
                    if is_watched {
                        run_watched(job, checker, end, flips)
                    } else {
                        (job.launch.entry.plain)(job)
                    }
                }
            };
            // SAFETY: the fiber borrows only the job and the checker, and ends or is discarded before this schedule is gone.
            let fiber = unsafe { Fiber::new(&mut self.stacks, body) };
            self.resume(at, fiber.map_err(Fault::NoStack)?, 0)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn resume(&mut self, at: usize, fiber: Fiber, word: u64) -> Result<(), Fault> {
        let (fiber, wait) = match fiber.resume(word, &mut self.stacks) {
            Step::Waits(fiber, wait) => (fiber, wait),
            Step::Returned if self.checker.borrow().steps == 0 => return Err(Fault::Stopped),
            Step::Returned => return Ok(()),
            Step::Overflowed => return Err(self.job.launch.entry.stack_overflow()),
        };
        let (block, state) = (&mut self.blocks[at], State::get());
        if block.parked.is_empty() {
            block.parked.resize_with(self.job.threads as usize, || None);
        }
        block.parked[state.thread.get() as usize] =
            Some(Parked { fiber, status: Status::Waits(wait), site: state.site.get() });
        block.parked_count += 1;
        if !self.checker.borrow_mut().take_step() {
            return Err(Fault::Stopped);
        }
        if let Wait::Turn = wait {
            block.has_paused = true;
            return self.fault();
        }
        Ok(())
    }

    fn fault(&self) -> Result<(), Fault> {
        let mut checker = self.checker.borrow_mut();
        if checker.order.has_overflowed {
            return Err(Fault::TooLarge(
                "a block has more barriers and releases than it can count in a grid of this size",
            ));
        }
        checker.fault.take().map_or(Ok(()), Err)
    }

    /// Runs a warp for as long as it needs no other.
    fn run_warp(&mut self, at: usize, lanes: Range<usize>, flips: usize) -> Result<(), Fault> {
        loop {
            for thread in (0..self.check.warp_size as usize).map(|lane| lanes.start + (lane ^ flips)) {
                let block = &mut self.blocks[at];
                if let Some(Some(Parked { status: Status::Ready(word), .. })) = block.parked.get(thread) {
                    let word = *word;
                    let Parked { fiber, .. } = block.parked[thread].take().expect("it was just seen");
                    block.parked_count -= 1;
                    self.resume(at, fiber, word)?;
                }
            }
            let Some(operation) = self.blocks[at].warp_operation(lanes.clone())? else { return Ok(()) };
            exchange(&mut self.blocks[at].parked[lanes.clone()], |parked| &mut parked.status);
            if operation == WarpOperation::Barrier {
                self.checker.borrow_mut().order.warp_barrier(lanes.clone());
                self.fault()?;
            }
        }
    }

    /// Every thread that has not ended waits at a barrier. Returns which kind that is.
    fn pass_barrier(&mut self, at: usize) -> Result<Action, Fault> {
        let block = &mut self.blocks[at];
        let first = block.parked.iter().position(Option::is_some).expect("a thread waits");
        if let Some(other) = block.stray(first, 0..block.parked.len()) {
            return Err(block.finding(Bug::Divergence, first, other));
        }
        let kind = block.witness(first).action;
        block.parked.iter_mut().flatten().for_each(|parked| parked.status = Status::Ready(0));
        self.order_block().map(|()| kind)
    }

    /// Puts all that the running block has done before all that it does next.
    fn order_block(&self) -> Result<(), Fault> {
        let mut checker = self.checker.borrow_mut();
        checker.unwritten_read().map_or(Ok(()), Err)?;
        checker.order.barrier();
        checker.arrays.iter_mut().for_each(Shadow::barrier);
        drop(checker);
        self.fault()
    }

    /// Names the first thread that spins, and one that waits for something else, or else any other that waits.
    fn endless_loop(&mut self) -> Fault {
        self.blocks.sort_by_key(|block| block.index);
        for at in 0..self.blocks.len() {
            self.switch(at);
            let unwritten = self.checker.borrow().unwritten_read();
            self.switch(at);
            if let Some(fault) = unwritten {
                return fault;
            }
        }
        let progress = &self.checker.borrow().progress;
        let waiting = self.blocks.iter().flat_map(|block| {
            block.parked.iter().enumerate().filter_map(move |(thread, parked)| {
                match parked.as_ref()?.status {
                    Status::Ready(_) => {
                        progress.last_sample(block.index, thread).map(|s| (s.witness, Some(s.element)))
                    }
                    Status::Waits(_) => Some((block.witness(thread), None)),
                }
            })
        });
        let waiting: Vec<_> = waiting.collect();
        let at = waiting.iter().position(|(_, element)| element.is_some()).unwrap_or(0);
        let (first, element) = waiting[at];
        let others = || waiting.iter().enumerate().filter(|&(other, _)| other != at).map(|(_, other)| other);
        let second =
            others().find(|other| (other.0.site, other.1) != (first.site, element)).or(others().next());
        Finding { bug: Bug::EndlessLoop, first, second: second.map(|second| second.0), element }.into()
    }
}

/// Ends the threads that still wait when the launch has failed.
impl Drop for Schedule<'_> {
    fn drop(&mut self) {
        let blocks = self.blocks.iter_mut().chain(&mut self.aside).chain(&mut self.released);
        for Parked { fiber, .. } in blocks.flat_map(|block| block.parked.drain(..)).flatten() {
            fiber.discard(&mut self.stacks);
        }
    }
}

/// A fiber's body: runs the threads of the running block that have not started.
///
/// # Safety
///
/// The launch is valid, and `checker` is its checker.
unsafe fn run_watched(job: &Job, checker: &RefCell<Checker>, end: u32, flips: u32) {
    let state = State::get();
    while state.next_thread.get() < end {
        let thread = state.next_thread.replace(state.next_thread.get() + 1) ^ flips;
        if thread < job.threads {
            state.thread.set(thread);
            // SAFETY: the caller vouches for the arguments, and `next_thread` gives out each thread once.
            unsafe { (job.launch.entry.watched)(job.launch.args) };
            let mut checker = checker.borrow_mut();
            checker.order.end_thread(thread);
            checker.progress.advance();
            if !checker.take_step() {
                return;
            }
        }
    }
}
