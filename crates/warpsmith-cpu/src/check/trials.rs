//! Finds a launch's reads of buffers that nothing has written.
//!
//! The checker sees each access to a `Global`, so it only needs to know the [`Blanks`] there. A slice or an `Each` hands
//! out plain references, whose use it cannot see. So a launch that gets unwritten bytes in one of those is run several
//! times from the same start, each time with other values in those bytes. The checker's schedule is the same each time,
//! so a different outcome proves a read. More runs then find the element and the thread. The same runs tell which of
//! those bytes the kernel has written.

use std::ops::Range;

use super::blanks::Blanks;
use super::unwritten::{FILLER, Unwritten, is_all};
use super::{Action, Bug, Check, Finding, Memory, Sharing, Witness};
use crate::launch::{CpuFailure, CpuLaunch, Fault};
use warpsmith_device::__private::{MEMORY_ALIGN, RawArg};

/// A buffer of the launch.
struct Buffer<'a> {
    /// Its place in `Check::memories`.
    number: usize,
    memory: &'a Memory,
    /// The bytes that the kernel gets. They are in `copy` if there is one.
    start: *mut u8,
    /// Other launches may be reading a slice, so its unwritten bytes are varied in a copy.
    copy: Vec<u8>,
    /// What a writable buffer held before the first run, if there is to be another.
    saved: Vec<u8>,
    /// The unwritten bytes whose reads the checker cannot see.
    holes: Vec<Range<usize>>,
    /// The indices of a `Global`'s elements that are unwritten as a whole.
    blank: Vec<Range<usize>>,
}

/// The values that a run finds in the holes: zeros, except in the first `bytes` of all the buffers' holes.
#[derive(Clone, Copy)]
struct Paint {
    /// The value for each place in `Check::memories`.
    value: fn(usize) -> u8,
    bytes: usize,
}

const ZEROS: Paint = Paint { value: |_| 0, bytes: 0 };

/// The first makes a NaN and the largest unsigned integers. The second makes large positive numbers, which differ
/// between buffers so that a copy from one hole to another shows.
const VALUES: [fn(usize) -> u8; 2] = [|_| 0xff, |number| FILLER - (number % 32) as u8];

/// What a run with zeros in the holes has left.
struct Baseline {
    outcome: Result<(), CpuFailure>,
    /// Those of the writable buffers, and nothing for the others.
    contents: Vec<Vec<u8>>,
}

struct Trials<'a> {
    check: &'a Check<'a>,
    launch: &'a CpuLaunch<'a>,
    args: Vec<RawArg>,
    buffers: Vec<Buffer<'a>>,
    /// What the last run has left, for each place in `Check::memories`.
    blanks: Vec<Blanks>,
}

/// Checks a launch, and brings `unwritten` up to date.
///
/// # Safety
///
/// As for [`Check::run`].
pub(super) unsafe fn run(check: &Check, launch: &CpuLaunch, unwritten: &Unwritten) -> Result<(), CpuFailure> {
    let buffers = check.memories.iter().enumerate().filter(|(_, memory)| memory.sharing != Sharing::Block);
    // SAFETY: the caller vouches for the buffers.
    let buffers = buffers.map(|(number, memory)| unsafe { Buffer::new(number, memory, launch, unwritten) });
    let mut trials =
        Trials { check, launch, args: launch.args.to_vec(), buffers: buffers.collect(), blanks: Vec::new() };
    if !check.may_repeat {
        trials.buffers.iter_mut().for_each(|buffer| buffer.holes.clear());
    }
    let outcome = match trials.buffers.iter().any(|buffer| !buffer.holes.is_empty()) {
        true => trials.vary(),
        false => trials.run(ZEROS, u64::MAX),
    };
    for buffer in trials.buffers.iter().filter(|buffer| buffer.is_writable()) {
        let blank = joined(trials.blanks[buffer.number].bytes(buffer.memory.size));
        unwritten.remove(buffer.start, buffer.len());
        for hole in buffer.holes.iter().cloned().chain(blank) {
            // SAFETY: the bytes lie in a buffer that the launch borrows exclusively.
            unsafe { unwritten.add(buffer.start.add(hole.start), hole.len()) };
        }
    }
    outcome
}

impl Trials<'_> {
    /// Runs the launch from its start for at most `steps`.
    fn run(&mut self, paint: Paint, steps: u64) -> Result<(), CpuFailure> {
        self.blanks = vec![Blanks::default(); self.check.memories.len()];
        let mut left = paint.bytes;
        for buffer in &mut self.buffers {
            buffer.reset((paint.value)(buffer.number), &mut left);
            self.blanks[buffer.number] = Blanks::new(&buffer.blank);
        }
        // SAFETY: these are the launch's own arguments, or copies of its slices.
        unsafe { self.check.run_once(&CpuLaunch { args: &self.args, ..*self.launch }, &self.blanks, steps) }
    }

    fn baseline(&mut self, steps: u64) -> Baseline {
        let outcome = self.run(ZEROS, steps);
        let content =
            |buffer: &Buffer| if buffer.is_writable() { buffer.bytes().to_vec() } else { Vec::new() };
        Baseline { outcome, contents: self.buffers.iter().map(content).collect() }
    }

    /// Whether a run with `paint` ends otherwise than `baseline`, which had as many steps.
    fn differs(&mut self, baseline: &Baseline, paint: Paint, steps: u64) -> bool {
        let place = |outcome: &Result<(), CpuFailure>| {
            outcome
                .as_ref()
                .err()
                .map(|failure| (std::mem::discriminant(&failure.fault), failure.block, failure.thread))
        };
        place(&self.run(paint, steps)) != place(&baseline.outcome)
            || (self.buffers.iter().zip(&baseline.contents)).any(|(buffer, base)| {
                buffer.is_writable() && buffer.differs(base, (paint.value)(buffer.number))
            })
    }

    /// Runs the launch with each paint, and leaves only the holes that it does not write.
    fn vary(&mut self) -> Result<(), CpuFailure> {
        for buffer in &mut self.buffers {
            buffer.prepare_to_repeat();
            self.args[buffer.memory.place].start = buffer.start;
        }
        let (baseline, mut written_with) = (self.baseline(u64::MAX), None);
        let outcome = 'trials: {
            // A bug stays a bug whatever the holes hold, but a panic may be due to them.
            if baseline.outcome.as_ref().is_err_and(|failure| !matches!(failure.fault, Fault::Panic { .. })) {
                break 'trials baseline.outcome;
            }
            for value in VALUES {
                if self.differs(&baseline, Paint { value, bytes: usize::MAX }, u64::MAX) {
                    break 'trials Err(self.find_read(&baseline, value));
                }
            }
            written_with = VALUES.last();
            baseline.outcome
        };
        for (buffer, base) in self.buffers.iter_mut().zip(&baseline.contents) {
            match written_with {
                Some(value) if buffer.is_writable() => {
                    buffer.keep_untouched_holes(base, value(buffer.number))
                }
                // After a bug it is not known what was written, and a second report for one cause would not help.
                _ => buffer.holes.clear(),
            }
        }
        outcome
    }

    /// The first unwritten element on which the launch depends, and the first thread whose results do.
    fn find_read(&mut self, baseline: &Baseline, value: fn(usize) -> u8) -> CpuFailure {
        let all = self.buffers.iter().flat_map(|buffer| &buffer.holes).map(|hole| hole.len() as u64).sum();
        let bytes =
            least(all, |bytes| self.differs(baseline, Paint { value, bytes: bytes as usize }, u64::MAX))
                as usize;
        let paint = Paint { value, bytes };
        let steps = least(1 << 40, |steps| {
            let baseline = self.baseline(steps);
            self.differs(&baseline, paint, steps)
        });
        let stop = self.run(paint, steps).err().or_else(|| self.run(ZEROS, steps).err());
        let (block, thread) = stop.map_or(([0; 3], [0; 3]), |failure| (failure.block, failure.thread));

        let holes = self
            .buffers
            .iter()
            .flat_map(|buffer| buffer.holes.iter().cloned().flatten().map(move |at| (buffer, at)));
        let element = holes.map(|(buffer, at)| (buffer.number, at / buffer.memory.size)).nth(bytes - 1);
        let number = |[x, y, z]: [u32; 3], [width, height, _]: [u32; 3]| {
            (z as usize * height as usize + y as usize) * width as usize + x as usize
        };
        let (in_grid, in_block) = (number(block, self.launch.grid), number(thread, self.launch.block));
        let first = Witness { block: in_grid, thread: in_block, action: Action::Read, site: None };
        CpuFailure {
            fault: Finding { bug: Bug::UnwrittenRead, first, second: None, element }.into(),
            block,
            thread,
        }
    }
}

impl<'a> Buffer<'a> {
    /// # Safety
    ///
    /// `memory` describes an argument of `launch`, which borrows that buffer for as long as the result lives.
    unsafe fn new(number: usize, memory: &'a Memory, launch: &CpuLaunch, unwritten: &Unwritten) -> Self {
        let (start, size, none) = (launch.args[memory.place].start, memory.size, Vec::new);
        let mut buffer =
            Self { number, memory, start, copy: none(), saved: none(), holes: Vec::new(), blank: Vec::new() };
        for hole in unwritten.holes(buffer.bytes()) {
            let whole = hole.start.div_ceil(size)..hole.end / size;
            if memory.sharing != Sharing::Launch || whole.is_empty() {
                buffer.holes.push(hole);
                continue;
            }
            let ends = [hole.start..whole.start * size, whole.end * size..hole.end];
            buffer.holes.extend(ends.into_iter().filter(|end| !end.is_empty()));
            buffer.blank.push(whole);
        }
        buffer
    }

    fn is_writable(&self) -> bool {
        self.memory.sharing != Sharing::ReadOnly
    }

    fn len(&self) -> usize {
        self.memory.size * self.memory.len
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: the launch borrows the buffer, and no thread of it runs while this is borrowed.
        unsafe { std::slice::from_raw_parts(self.start, self.len()) }
    }

    fn prepare_to_repeat(&mut self) {
        if self.is_writable() {
            self.saved = self.bytes().to_vec();
        } else if !self.holes.is_empty() {
            // The copy is aligned like the slice.
            let mut copy = vec![0; self.len() + MEMORY_ALIGN];
            let shift = self.start.addr().wrapping_sub(copy.as_ptr().addr()) % MEMORY_ALIGN;
            copy[shift..][..self.len()].copy_from_slice(self.bytes());
            self.copy = copy;
            self.start = self.copy.as_mut_ptr().wrapping_add(shift);
        }
    }

    /// Readies it for a run, with `value` in as many bytes of its holes as are `left`, and zeros in all other unwritten
    /// bytes.
    fn reset(&mut self, value: u8, left: &mut usize) {
        if !self.is_writable() && self.copy.is_empty() {
            return;
        }
        // SAFETY: the bytes are a copy of ours, or the launch borrows them exclusively. No thread of it runs now.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.start, self.len()) };
        bytes[..self.saved.len()].copy_from_slice(&self.saved);
        for hole in &self.holes {
            let (painted, rest) = bytes[hole.clone()].split_at_mut(hole.len().min(*left));
            *left -= painted.len();
            painted.fill(value);
            rest.fill(0);
        }
        let size = self.memory.size;
        self.blank.iter().for_each(|run| bytes[run.start * size..run.end * size].fill(0));
    }

    /// Whether it differs from `base` in more than that bytes of its holes still have the `value` of their paint.
    fn differs(&self, base: &[u8], value: u8) -> bool {
        let (now, mut done) = (self.bytes(), 0);
        for hole in &self.holes {
            let [own, other] = [now, base].map(|bytes| &bytes[hole.clone()]);
            let is_alike = own == other
                || is_all(own, value) && is_all(other, 0)
                || own.iter().zip(other).all(|(&own, &other)| own == other || (own, other) == (value, 0));
            if !is_alike || now[done..hole.start] != base[done..hole.start] {
                return true;
            }
            done = hole.end;
        }
        now[done..] != base[done..]
    }

    /// Keeps the bytes of its holes that are zero in `base`, and still have the `value` of their paint here.
    fn keep_untouched_holes(&mut self, base: &[u8], value: u8) {
        let now = self.bytes();
        let holes = self.holes.iter().filter(|&hole| now[hole.clone()] != base[hole.clone()]).cloned();
        let untouched = holes.flatten().filter(|&at| (now[at], base[at]) == (value, 0));
        self.holes = joined(untouched.map(|at| at..at + 1)).collect();
    }
}

/// Joins ascending ranges wherever one ends at the start of the next.
fn joined(ranges: impl Iterator<Item = Range<usize>>) -> impl Iterator<Item = Range<usize>> {
    let mut ranges = ranges.peekable();
    std::iter::from_fn(move || {
        let mut run = ranges.next()?;
        while let Some(next) = ranges.next_if(|next| next.start == run.end) {
            run.end = next.end;
        }
        Some(run)
    })
}

/// The least number from 1 to `most` that passes `test`, as `most` is taken to do. A small answer takes few tests.
fn least(most: u64, mut test: impl FnMut(u64) -> bool) -> u64 {
    let (mut failing, mut passing) = (0, most);
    while passing - failing > 1 {
        let next = (2 * failing + 1).min(failing.midpoint(passing));
        *(if test(next) { &mut passing } else { &mut failing }) = next;
    }
    passing
}
