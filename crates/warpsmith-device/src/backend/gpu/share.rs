//! Deals elements out so that the lanes of a warp touch neighbouring addresses.

use super::{block_dim, block_idx, grid_dim, thread_idx};
use crate::{global_dim, global_idx};

/// A thread's place in its launch, which a GPU reads from registers.
#[derive(Clone, Copy)]
pub struct Place;

/// The indices `next`, `next + step` and so on below `end`.
///
/// No sum overflows: a launch has fewer than 2⁶² threads, and a buffer fewer than 2⁶³ elements.
pub struct Share {
    next: usize,
    step: usize,
    end: usize,
}

/// The same in rows and columns.
pub struct Share2d {
    first_x: usize,
    x: Share,
    y: Share,
}

impl Place {
    #[inline(always)]
    pub(crate) fn share(self, len: usize) -> Share {
        let ([tx, ty, tz], [width, height, depth]) = (thread_idx(), block_dim());
        let ([bx, by, bz], [columns, rows, layers]) = (block_idx(), grid_dim());
        // A short kernel's time is mostly its start, so the usual launch gets the short sum.
        if height | depth | rows | layers == 1 {
            return Share { next: global_idx().x, step: global_dim().x, end: len };
        }
        core::hint::cold_path();
        // A block's threads, and the product of the grid's y and z, fit in 32 bits.
        let thread = ((tz * height + ty) * width + tx) as usize;
        let threads = (width * height * depth) as usize;
        let block = (bz * rows + by) as usize * columns as usize + bx as usize;
        let blocks = (layers * rows) as usize * columns as usize;
        Share { next: block * threads + thread, step: blocks * threads, end: len }
    }

    #[inline(always)]
    pub(crate) fn share_2d(self, width: usize, height: usize) -> Share2d {
        let (at, all) = (global_idx(), global_dim());
        let rows = if at.x < width { height } else { 0 };
        Share2d {
            first_x: at.x,
            x: Share { next: at.x, step: all.x, end: width },
            y: Share { next: at.z * all.y + at.y, step: all.z * all.y, end: rows },
        }
    }
}

impl Share {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<usize> {
        let index = self.next;
        if index >= self.end {
            return None;
        }
        self.next += self.step;
        Some(index)
    }
}

impl Share2d {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<[usize; 2]> {
        let position = [self.x.next, self.y.next];
        if self.y.next >= self.y.end {
            return None;
        }
        self.x.next += self.x.step;
        if self.x.next >= self.x.end {
            self.x.next = self.first_x;
            self.y.next += self.y.step;
        }
        Some(position)
    }
}
