//! Deals elements out so that the lanes of a warp touch neighbouring addresses.

use super::{block_dim, block_idx, grid_dim, linked, thread_idx};
use crate::{global_dim, global_idx};

/// A thread's place in its launch, which a GPU reads from registers.
#[derive(Clone, Copy)]
pub struct Place;

/// The indices from `next` on below `end`, in steps of the number of threads.
///
/// No sum overflows: a launch has fewer than 2⁶² threads, and a buffer fewer than 2⁶³ elements.
pub struct Share {
    next: usize,
    end: usize,
}

linked! {
    safe fn add_threads(index: usize) -> usize;
}

/// The same in rows and columns.
pub struct Share2d {
    next: [usize; 2],
    end: [usize; 2],
}

impl Place {
    #[inline(always)]
    pub(crate) fn share(self, len: usize) -> Share {
        Share { next: linear_index(), end: len }
    }

    #[inline(always)]
    pub(crate) fn share_2d(self, width: usize, height: usize) -> Share2d {
        let (at, all) = (global_idx(), global_dim());
        Share2d { next: [at.x, at.z * all.y + at.y], end: [width, if at.x < width { height } else { 0 }] }
    }
}

/// This thread's number in the launch.
#[inline(always)]
fn linear_index() -> usize {
    let ([tx, ty, tz], [width, height, depth]) = (thread_idx(), block_dim());
    let ([bx, by, bz], [columns, rows, layers]) = (block_idx(), grid_dim());
    // A short kernel's time is mostly its start, so the usual launch gets the short sum.
    if height | depth | rows | layers == 1 {
        return global_idx().x;
    }
    core::hint::cold_path();
    // A block's threads, and the product of the grid's y and z, fit in 32 bits.
    let thread = ((tz * height + ty) * width + tx) as usize;
    let block = (bz * rows + by) as usize * columns as usize + bx as usize;
    block * (width * height * depth) as usize + thread
}

impl Share {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<usize> {
        let index = self.next;
        if index >= self.end {
            return None;
        }
        self.next = add_threads(index);
        Some(index)
    }
}

impl Share2d {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<[usize; 2]> {
        let (position @ [x, y], all) = (self.next, global_dim());
        if y >= self.end[1] {
            return None;
        }
        self.next =
            if x + all.x < self.end[0] { [x + all.x, y] } else { [global_idx().x, y + all.z * all.y] };
        Some(position)
    }
}
