//! Deals elements out: in long runs, which a CPU vectorises, or just as a GPU does.
//!
//! With runs, the first thread of a group of blocks gets all the elements of that group. For the other threads the
//! compiler sees an empty loop, and removes them if they do nothing else.

use std::ops::Range;

use super::Watch;
use super::state::State;
use crate::{global_dim, global_idx};

/// A thread's place in its launch: its elements, and whether the checker watches it.
#[derive(Clone, Copy)]
pub struct Place(pub(super) Deal, pub(super) Watch);

#[derive(Clone, Copy)]
pub(super) enum Deal {
    Nothing,
    Run { index: usize, runs: usize },
    AsGpu,
}

/// A thread's indices.
pub struct Share {
    next: usize,
    step: usize,
    end: usize,
}

/// A thread's positions in an image.
pub struct Share2d {
    next: [usize; 2],
    step: [usize; 2],
    end: [usize; 2],
    first_x: usize,
    left: usize,
}

impl Place {
    #[inline(always)]
    pub(crate) fn watch(self) -> Watch {
        self.1
    }

    #[inline(always)]
    pub(crate) fn share(self, len: usize) -> Share {
        if let Deal::AsGpu = self.0 {
            let (state, all) = (State::get(), global_dim());
            let threads: u32 = state.block_dim.get().iter().product();
            let next = state.block.get() * threads as usize + state.thread.get() as usize;
            return Share { next, step: all.x * all.y * all.z, end: len };
        }
        let Range { start, end } = self.run(len);
        Share { next: start, step: 1, end }
    }

    #[inline(always)]
    pub(crate) fn share_2d(self, width: usize, height: usize) -> Share2d {
        let end = [width, height];
        if let Deal::AsGpu = self.0 {
            let (at, all) = (global_idx(), global_dim());
            let left = if at.x < width { usize::MAX } else { 0 };
            return Share2d {
                next: [at.x, at.z * all.y + at.y],
                step: [all.x, all.z * all.y],
                end,
                first_x: at.x,
                left,
            };
        }
        let (run, divisor) = (self.run(width * height), width.max(1));
        Share2d {
            next: [run.start % divisor, run.start / divisor],
            step: [1, 1],
            end,
            first_x: 0,
            left: run.len(),
        }
    }

    #[inline(always)]
    fn run(self, len: usize) -> Range<usize> {
        let Deal::Run { index, runs } = self.0 else { return 0..0 };
        let run = len.div_ceil(runs);
        let start = (index * run).min(len);
        start..(start + run).min(len)
    }
}

impl Share {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<usize> {
        let index = self.next;
        if index >= self.end {
            return None;
        }
        // A launch has fewer than 2⁶² threads, so this never wraps.
        self.next = index.wrapping_add(self.step);
        Some(index)
    }
}

impl Share2d {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<[usize; 2]> {
        let ([x, y], [across, down]) = (self.next, self.step);
        self.left = self.left.checked_sub(1).filter(|_| y < self.end[1])?;
        self.next = if x + across < self.end[0] { [x + across, y] } else { [self.first_x, y + down] };
        Some([x, y])
    }
}

/// How many blocks share a run, as a power of two: enough for about 16,384 threads, while 256 runs remain
/// to keep the cores level. It does not depend on the machine, so sums of floats do not either.
pub(super) fn group_shift(blocks: usize, threads: usize) -> u32 {
    (16384 / threads).min(blocks / 256).max(1).ilog2()
}
