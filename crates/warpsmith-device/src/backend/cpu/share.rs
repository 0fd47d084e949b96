//! Deals elements out in long runs, which a CPU vectorises.
//!
//! The first thread of a group of blocks gets all the elements of that group. For the other threads the
//! compiler sees an empty loop, and removes them if they do nothing else.

use std::ops::Range;

use super::Watch;

/// A thread's place in its launch: the run that it takes, if any, and whether the checker watches it.
#[derive(Clone, Copy)]
pub struct Place(pub(super) Option<Run>, pub(super) Watch);

#[derive(Clone, Copy)]
pub(super) struct Run {
    pub index: usize,
    pub runs: usize,
}

/// A thread's indices.
pub type Share = Range<usize>;

/// A thread's positions in an image.
pub struct Share2d {
    next: [usize; 2],
    width: usize,
    left: usize,
}

impl Place {
    #[inline(always)]
    pub(crate) fn watch(self) -> Watch {
        self.1
    }

    #[inline(always)]
    pub(crate) fn share(self, len: usize) -> Share {
        let Some(Run { index, runs }) = self.0 else { return 0..0 };
        let run = len.div_ceil(runs);
        let start = (index * run).min(len);
        start..(start + run).min(len)
    }

    #[inline(always)]
    pub(crate) fn share_2d(self, width: usize, height: usize) -> Share2d {
        let (run, divisor) = (self.share(width * height), width.max(1));
        Share2d { next: [run.start % divisor, run.start / divisor], width, left: run.len() }
    }
}

impl Share2d {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<[usize; 2]> {
        self.left = self.left.checked_sub(1)?;
        let [x, y] = self.next;
        self.next = if x + 1 < self.width { [x + 1, y] } else { [0, y + 1] };
        Some([x, y])
    }
}

/// How many blocks share a run, as a power of two: enough for about 16,384 threads, while 256 runs remain
/// to keep the cores level. It does not depend on the machine, so sums of floats do not either.
pub(super) fn group_shift(blocks: usize, threads: usize) -> u32 {
    (16384 / threads).min(blocks / 256).max(1).ilog2()
}
