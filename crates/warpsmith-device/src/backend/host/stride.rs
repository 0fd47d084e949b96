//! Deals elements out to the threads in turn, just as a GPU does.

use super::Watch;
use crate::{global_dim, global_idx};

/// A thread's place in its launch.
#[derive(Clone, Copy)]
pub struct Place {
    /// The thread's number: it counts through each block, and through the blocks in their order.
    thread: usize,
    /// The number of threads in the launch.
    threads: usize,
    watch: Watch,
}

/// A thread's indices.
pub struct Stride {
    next: usize,
    step: usize,
    end: usize,
}

/// A thread's positions in an image.
pub struct Stride2d {
    next: [usize; 2],
    step: [usize; 2],
    end: [usize; 2],
    first_x: usize,
}

/// A thread's positions in a grid of three dimensions.
pub struct Stride3d {
    next: [usize; 3],
    step: [usize; 3],
    end: [usize; 3],
    first: [usize; 2],
}

impl Place {
    /// That of the thread with this number among `threads`. The checker sees its accesses if it `is_watched`.
    #[inline(always)]
    pub fn new(thread: usize, threads: usize, is_watched: bool) -> Self {
        Self { thread, threads, watch: Watch::new(is_watched) }
    }

    #[inline(always)]
    pub(crate) fn watch(self) -> Watch {
        self.watch
    }

    #[inline(always)]
    pub(crate) fn stride(self, len: usize) -> Stride {
        Stride { next: self.thread, step: self.threads, end: len }
    }

    #[inline(always)]
    pub(crate) fn stride_2d(self, width: usize, height: usize) -> Stride2d {
        let (at, all) = (global_idx(), global_dim());
        let (next, step) = ([at.x, at.z * all.y + at.y], [all.x, all.z * all.y]);
        Stride2d { next, step, end: [width, height], first_x: at.x }
    }

    #[inline(always)]
    pub(crate) fn stride_3d(self, end: [usize; 3]) -> Stride3d {
        let (at, all) = (global_idx(), global_dim());
        Stride3d { next: [at.x, at.y, at.z], step: [all.x, all.y, all.z], end, first: [at.x, at.y] }
    }
}

impl Stride {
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

impl Stride2d {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<[usize; 2]> {
        let ([x, y], [across, down], [width, height]) = (self.next, self.step, self.end);
        if x >= width || y >= height {
            return None;
        }
        self.next = if x + across < width { [x + across, y] } else { [self.first_x, y + down] };
        Some([x, y])
    }
}

impl Stride3d {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<[usize; 3]> {
        let ([x, y, z], [across, down, back], [width, height, depth]) = (self.next, self.step, self.end);
        if x >= width || y >= height || z >= depth {
            return None;
        }
        self.next = match self.first {
            _ if x + across < width => [x + across, y, z],
            [first_x, _] if y + down < height => [first_x, y + down, z],
            [first_x, first_y] => [first_x, first_y, z + back],
        };
        Some([x, y, z])
    }
}
