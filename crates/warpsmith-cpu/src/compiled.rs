//! Runs the code that Warpsmith's compiler has made for the CPU.
//!
//! That code has its own loops over a block's threads, so a worker needs just one fiber, whose stack catches an overflow.
//! Whenever the code asks for something, the fiber waits, and the worker answers on its own stack.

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
    // SAFETY: a desk starts with its worker, and in a kernel the state has the yielder of the running fiber.
    let answer = unsafe {
        (*worker.cast::<Desk>()).request = (request, number);
        (*State::get().yielder.get()).suspend(Wait::Turn)
    };
    ptr::with_exposed_provenance_mut(answer as usize)
}

/// One worker's part of a launch.
struct Host<'a> {
    job: &'a Job<'a>,
    variant: &'static Variant,
    desk: *mut Desk,
    idleness: Idleness<'a>,
    /// The texts that are being written. Formatting one value may print another.
    texts: Vec<Vec<u8>>,
}

/// Runs blocks until none is left.
pub(super) fn work(job: &Job, variant: &'static Variant, mut stacks: Stacks) -> Result<(), Fault> {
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
    let mut shared = Line::zeroed(if variant.waits { launch.shared_bytes + 2 * SHARED_PADDING } else { 0 });
    // SAFETY: a record is plain numbers.
    let mut record: PanicRecord = unsafe { std::mem::zeroed() };
    let worker = Worker {
        args: launch.args.as_ptr().cast(),
        shared: shared.as_mut_ptr().cast::<u8>().wrapping_add(SHARED_PADDING),
        shared_bytes: launch.shared_bytes,
        frames: frames.as_mut_ptr().cast(),
        states: states.as_mut_ptr(),
        offers: offers.as_mut_ptr(),
        record: (&raw mut record).cast(),
        ask,
        last_poll: 0,
        grid: launch.grid,
        shape: launch.block,
        block: [0; 3],
        end: 0,
        gangs,
        thread: 0,
    };
    let desk = &mut Desk { worker, request: (Request::Release, 0) };
    let mut host = Host { job, variant, desk, idleness: Idleness::new(&job.workers), texts: Vec::new() };
    let state = State::get();
    state.worker.set(host.desk.cast());
    // The code holds no lock while it formats, so a thread that overflows its stack can be ended anywhere.
    state.may_print.set(false);
    while let Some(mut batch) = job.take_batch() {
        while !batch.is_empty() && !job.has_failed() {
            let first = position(batch.start, launch.grid);
            let count = batch.len().min((launch.grid[0] - first[0]) as usize).min(MOST_BLOCKS);
            (host.worker().block, host.worker().end) = (first, first[0] + count as u32);
            host.run(&mut stacks).inspect_err(|_| {
                state.block_idx.set(host.worker().block);
                state.thread.set(host.worker().thread);
            })?;
            batch.start += count;
        }
        host.idleness.stop_waiting();
        job.workers.wake_after(batch.end - 1);
    }
    Ok(())
}

impl Host<'_> {
    fn worker(&mut self) -> &mut Worker {
        // SAFETY: the desk outlives this, and the code that shares it runs only while this waits for its fiber.
        unsafe { &mut (*self.desk).worker }
    }

    /// Runs the blocks that the worker names.
    fn run(&mut self, stacks: &mut Stacks) -> Result<(), Fault> {
        let (run, desk) = (self.variant.run, self.desk);
        // SAFETY: the fiber ends or is abandoned below. `CpuLaunch::run` vouches for the arguments, and `work` has made
        // all the memory that the variant asks for.
        let mut fiber = unsafe { Fiber::new(stacks, move || run(desk.cast())) }.map_err(Fault::NoStack)?;
        let mut answer = 0;
        loop {
            fiber = match fiber.resume(answer, stacks) {
                Step::Returned => return Ok(()),
                Step::Overflowed => return Err(self.job.launch.entry.stack_overflow()),
                Step::Waits(fiber, _) => fiber,
            };
            // Printing can panic, and the code cannot be unwound.
            let outcome = panic::catch(&self.job.launch.entry, || self.serve().map(|word| answer = word));
            if outcome.is_err() || self.job.has_failed() {
                // SAFETY: nothing outside a kernel's thread points into its stack.
                unsafe { fiber.abandon(stacks) };
                return outcome;
            }
        }
    }

    fn serve(&mut self) -> Result<u64, Fault> {
        // SAFETY: as for the worker.
        match unsafe { (*self.desk).request } {
            (Request::Release, _) => self.release()?,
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
    fn release(&mut self) -> Result<(), Fault> {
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
                None => self.idleness.stop_waiting(),
                poll => self
                    .idleness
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
