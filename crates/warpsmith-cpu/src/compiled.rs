//! Runs the code that Warpsmith's compiler has made for the CPU.
//!
//! That code has its own loops over a block's threads, so a block needs just one fiber, whose stack catches an overflow.
//! Whenever the code asks for something, the fiber waits, and the worker answers on its own stack.

use std::collections::VecDeque;
use std::num::NonZeroU64;
use std::ptr;

use warpsmith_image::cpu::{
    FRAME_ALIGN, MOST_BLOCKS, Offer, Open, Request, SHARED_PADDING, Variant, Worker, state,
};

use super::idle::Idleness;
use super::launch::{Fault, Job, Line};
use super::stack::{Fiber, Stacks, Step};
use super::state::{State, Wait};
use super::warp::Offered;
use super::{WARP_SIZE, panic};
use warpsmith_device::__private::{PanicRecord, Text, WarpOperation, finish_text, position};

const _: () = assert!(align_of::<Line>() == FRAME_ALIGN && SHARED_PADDING.is_multiple_of(size_of::<Line>()));

/// The variants of all the kernels of a module.
///
/// # Safety
///
/// Warpsmith's compiler made `open`.
pub unsafe fn variants_of(open: Open) -> &'static [Variant] {
    extern "C" fn current() -> *mut Worker {
        State::get().worker.get()
    }
    let mut count = 0;
    // SAFETY: the function gives a constant table of that many variants.
    unsafe { std::slice::from_raw_parts(open(current, &mut count), count) }
}

/// What the code reaches through its pointer to the worker.
#[repr(C)]
struct Desk {
    worker: Worker,
    request: (Request, usize),
}

/// # Safety
///
/// The running fiber's code calls this, with the worker of its desk.
unsafe extern "C" fn ask(worker: *mut Worker, request: Request, number: usize) -> *mut u8 {
    let yielder = State::get().yielder.get();
    // SAFETY: a desk starts with its worker, and in a kernel the state has the yielder of the running fiber.
    let answer = unsafe {
        (*worker.cast::<Desk>()).request = (request, number);
        (*yielder).suspend(Wait::Turn)
    };
    // Other blocks run while this one waits at the grid's barrier.
    State::get().yielder.set(yielder);
    ptr::with_exposed_provenance_mut(answer as usize)
}

/// What a desk points to.
#[expect(dead_code, reason = "the code uses it through pointers")]
struct Memory {
    states: Vec<u32>,
    offers: Vec<Offer>,
    frames: Vec<Line>,
    shared: Vec<Line>,
    record: Vec<PanicRecord>,
}

/// All that the code needs to run blocks one after another. A block that waits at the grid's barrier keeps its host.
struct Host {
    variant: &'static Variant,
    /// It comes from a `Box`. The code has a pointer to it too.
    desk: *mut Desk,
    _memory: Memory,
    /// The texts that are being written. Formatting one value may print another.
    texts: Vec<Vec<u8>>,
}

/// One worker's part of a launch.
struct Shift<'a> {
    job: &'a Job<'a>,
    stacks: Stacks,
    idleness: Idleness<'a>,
    /// The blocks that wait at the grid's barrier.
    aside: VecDeque<(Host, Fiber)>,
}

/// Runs blocks until none is left.
pub(super) fn work(job: &Job, variant: &'static Variant, stacks: Stacks) {
    let member = job.meeting.join();
    let mut shift = Shift { job, stacks, idleness: Idleness::new(&job.workers), aside: VecDeque::new() };
    // The code holds no lock while it formats, so a thread that overflows its stack can be ended anywhere.
    State::get().may_print.set(false);
    let mut outcome = shift.start_blocks(variant);
    while outcome.is_ok() && !job.has_failed() && !shift.aside.is_empty() {
        member.wait();
        outcome = shift.pass_grid_barrier();
    }
    // The other workers must know of a failure before this one leaves the meeting.
    outcome.unwrap_or_else(|fault| job.fail(fault));
    for (_, fiber) in shift.aside {
        // SAFETY: nothing outside a kernel's thread points into its stack.
        unsafe { fiber.abandon(&mut shift.stacks) };
    }
}

impl Shift<'_> {
    fn start_blocks(&mut self, variant: &'static Variant) -> Result<(), Fault> {
        let (job, grid) = (self.job, self.job.launch.grid);
        let mut host = Host::new(job, variant)?;
        while let Some(mut batch) = job.take_batch() {
            while !batch.is_empty() && !job.has_failed() {
                let first = position(batch.start, grid);
                let most = if variant.meets_grid { 1 } else { MOST_BLOCKS };
                let count = batch.len().min((grid[0] - first[0]) as usize).min(most);
                (host.worker().block, host.worker().end) = (first, first[0] + count as u32);
                let (run, desk) = (variant.run, host.desk);
                // SAFETY: the fiber ends or is abandoned before its host goes. `CpuLaunch::run` vouches for the arguments,
                // and the host has all the memory that the variant asks for.
                let fiber = unsafe { Fiber::new(&mut self.stacks, move || run(desk.cast())) };
                if let Some(fiber) = self.run(&mut host, fiber.map_err(Fault::NoStack)?)? {
                    self.aside.push_back((host, fiber));
                    job.make_room(&mut self.stacks)?;
                    host = Host::new(job, variant)?;
                }
                batch.start += count;
            }
            self.idleness.stop_waiting();
            job.workers.wake_after(batch.end - 1);
        }
        Ok(())
    }

    /// Runs each block that was set aside until it ends, or reaches the grid's barrier again.
    fn pass_grid_barrier(&mut self) -> Result<(), Fault> {
        for _ in 0..self.aside.len() {
            let Some((mut host, fiber)) = self.aside.pop_front_if(|_| !self.job.has_failed()) else { break };
            let waiting = self.run(&mut host, fiber)?;
            self.aside.extend(waiting.map(|fiber| (host, fiber)));
            self.idleness.stop_waiting();
        }
        Ok(())
    }

    /// Runs the blocks that the host's worker names. It gives the fiber back if that waits at the grid's barrier.
    fn run(&mut self, host: &mut Host, mut fiber: Fiber) -> Result<Option<Fiber>, Fault> {
        let (state, entry, mut answer) = (State::get(), &self.job.launch.entry, 0);
        state.worker.set(host.desk.cast());
        let outcome = loop {
            fiber = match fiber.resume(answer, &mut self.stacks) {
                Step::Returned => return Ok(None),
                Step::Overflowed => break Err(entry.stack_overflow()),
                Step::Waits(fiber, _) if host.request().0 == Request::AwaitGrid => return Ok(Some(fiber)),
                Step::Waits(fiber, _) => fiber,
            };
            // Printing can panic, and the code cannot be unwound.
            let outcome = panic::catch(entry, || host.serve(&mut self.idleness).map(|word| answer = word));
            if outcome.is_err() || self.job.has_failed() {
                // SAFETY: nothing outside a kernel's thread points into its stack.
                unsafe { fiber.abandon(&mut self.stacks) };
                break outcome.map(|()| None);
            }
        };
        state.block_idx.set(host.worker().block);
        state.thread.set(host.worker().thread);
        outcome
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // SAFETY: `new` made it from a `Box`, and the code that shares it never runs again.
        drop(unsafe { Box::from_raw(self.desk) });
    }
}

impl Host {
    fn new(job: &Job, variant: &'static Variant) -> Result<Self, Fault> {
        let (launch, [width, height, depth]) = (job.launch, job.launch.block);
        let gangs = match variant.is_warp {
            true => job.threads.div_ceil(variant.lanes),
            false => width.div_ceil(variant.lanes) * height * depth,
        };
        let waiting = if variant.waits { gangs as usize } else { 0 };
        let (mut states, mut offers) =
            (vec![0; waiting], vec![Offer::default(); if variant.lanes == 1 { waiting } else { 0 }]);
        let mut frames = Vec::<Line>::new();
        let lines = (waiting * variant.frame_bytes).div_ceil(size_of::<Line>());
        frames.try_reserve_exact(lines).map_err(|error| Fault::NoStack(error.into()))?;
        let mut shared =
            Line::zeroed(if variant.waits { launch.shared_bytes + 2 * SHARED_PADDING } else { 0 });
        // SAFETY: a record is plain numbers.
        let mut record: Vec<PanicRecord> = vec![unsafe { std::mem::zeroed() }];
        let worker = Worker {
            args: launch.args.as_ptr().cast(),
            shared: shared.as_mut_ptr().cast::<u8>().wrapping_add(SHARED_PADDING),
            shared_bytes: launch.shared_bytes,
            frames: frames.as_mut_ptr().cast(),
            states: states.as_mut_ptr(),
            offers: offers.as_mut_ptr(),
            record: record.as_mut_ptr().cast(),
            ask,
            last_poll: 0,
            grid: launch.grid,
            shape: launch.block,
            block: [0; 3],
            end: 0,
            gangs,
            thread: 0,
        };
        let desk = Box::into_raw(Box::new(Desk { worker, request: (Request::Release, 0) }));
        Ok(Self {
            variant,
            desk,
            _memory: Memory { states, offers, frames, shared, record },
            texts: Vec::new(),
        })
    }

    fn worker(&mut self) -> &mut Worker {
        // SAFETY: this owns the desk, and the code that shares it runs only while this waits for its fiber.
        unsafe { &mut (*self.desk).worker }
    }

    fn request(&self) -> (Request, usize) {
        // SAFETY: as for the worker.
        unsafe { (*self.desk).request }
    }

    fn serve(&mut self, idleness: &mut Idleness) -> Result<u64, Fault> {
        match self.request() {
            (Request::Release, _) => self.release(idleness)?,
            (Request::AwaitGrid, _) => unreachable!("its block is set aside"),
            (Request::Panic, _) => return Err(self.panic()),
            (Request::OpenText, bytes) => {
                return Ok(self.texts.push_mut(vec![0; bytes]).as_mut_ptr().expose_provenance() as u64);
            }
            (Request::PrintText, stream) => match finish_text(&self.texts.pop().unwrap_or_default()) {
                text if stream == 1 => eprint!("{text}"),
                text => print!("{text}"),
            },
        }
        Ok(0)
    }

    fn panic(&mut self) -> Fault {
        // SAFETY: the code has filled in the record. Each text is a `str`, at most on the stack of the waiting fiber.
        let (record, read) = unsafe {
            let read = |text: Text| {
                let bytes = std::slice::from_raw_parts(
                    ptr::with_exposed_provenance(text.address as usize),
                    text.len as usize,
                );
                String::from_utf8_lossy(bytes).into_owned()
            };
            (&*self.worker().record.cast::<PanicRecord>(), read)
        };
        Fault::Panic { message: record.read_message(read), file: read(record.file), line: record.line }
    }

    /// Completes the warp operations that all their lanes have reached, and wakes the gangs that gave up their turn.
    fn release(&mut self, idleness: &mut Idleness) -> Result<(), Fault> {
        let Worker { states, offers, gangs, block: [x, y, z], grid: [width, height, _], .. } = *self.worker();
        // SAFETY: gangs that wait have a state each, and those of one thread an offer each.
        let (states, offers) = unsafe {
            let offered = if self.variant.lanes == 1 { gangs as usize } else { 0 };
            (
                std::slice::from_raw_parts_mut(states, gangs as usize),
                std::slice::from_raw_parts_mut(offers, offered),
            )
        };
        let warps = states.chunks_mut(WARP_SIZE as usize).zip(offers.chunks_mut(WARP_SIZE as usize));
        let has_woken = warps.fold(false, |any, (states, offers)| exchange(states, offers) | any);
        if states.iter().any(|own| own & state::PAUSED != 0) {
            states.iter_mut().for_each(|own| *own &= !state::PAUSED);
            match NonZeroU64::new(std::mem::take(&mut self.worker().last_poll)) {
                None => idleness.stop_waiting(),
                poll => idleness
                    .note((z as usize * height as usize + y as usize) * width as usize + x as usize, poll),
            }
        } else if !has_woken {
            let stuck = states.iter().position(|own| own & (state::ENDED | state::BARRIER) == 0);
            self.worker().thread = stuck.unwrap_or(0) as u32;
            return Err(Fault::Deadlock);
        }
        Ok(())
    }
}

/// Completes a warp operation if every running lane is in one of the same kind.
fn exchange(states: &mut [u32], offers: &mut [Offer]) -> bool {
    let wait = states.iter().fold(0, |all, own| all | own) & state::ANY & !state::ENDED;
    let operation = match wait {
        state::WARP_BARRIER => WarpOperation::Barrier,
        state::SHUFFLE => WarpOperation::Shuffle,
        state::BALLOT => WarpOperation::Ballot,
        state::MATCH => WarpOperation::Match,
        _ => return false,
    };
    let mut offered = Offered::NONE;
    for lane in (0..states.len()).filter(|&lane| states[lane] & state::ENDED == 0) {
        offered.add(lane, offers[lane].word);
    }
    offers.iter_mut().for_each(|own| own.answer = offered.answer(operation, own.word, own.lane as usize));
    states.iter_mut().for_each(|own| *own &= !wait);
    true
}
