//! Deals elements out so that the lanes of a warp touch neighbouring addresses.
//!
//! Many launches have a thread for each element. So a stride moves on only when it is asked again, and first tests for
//! that case, which makes the compiler give the first element code of its own with no loop around it.

use core::hint::{assert_unchecked, cold_path};

use super::{block_dim, block_idx, grid_dim, is_cpu, linked, thread_idx};
use crate::limits::MOST_SIDE;
use crate::{global_dim, global_idx};

/// A thread's place in its launch, which a GPU reads from registers.
#[derive(Clone, Copy)]
pub struct Place;

/// The indices from `at` on below `end`, in steps of the number of threads.
///
/// No sum overflows: a launch has fewer than 2⁶² threads, and a buffer fewer than 2⁶³ elements.
pub struct Stride {
    at: usize,
    end: usize,
    /// Whether `at` has been handed out.
    is_taken: bool,
}

// `deal` does nothing. By its calls Warpsmith's compiler finds the code that takes a thread's next element.
linked! {
    safe fn thread_number() -> usize;
    safe fn deal();
    safe fn conceal(index: usize) -> usize;
    safe fn saturate(index: usize) -> u32;
}

// Both give back their operand, which tests the launch. A fast entry may count on its being true.
unsafe extern "C" {
    #[link_name = "warpsmith.usual.shape"]
    safe fn is_usual_shape(holds: bool) -> bool;
    #[link_name = "warpsmith.usual.cover"]
    safe fn is_covered(holds: bool) -> bool;
}

/// The same in rows and columns.
pub struct Stride2d {
    at: [u32; 2],
    end: [u32; 2],
    is_taken: bool,
}

/// The same in three dimensions.
pub struct Stride3d {
    at: [u32; 3],
    end: [u32; 3],
    is_taken: bool,
}

impl Place {
    #[inline(always)]
    pub(crate) fn stride(self, len: usize) -> Stride {
        Stride { at: linear_index(), end: len, is_taken: false }
    }

    /// Neither side is above `MOST_SIDE`.
    #[inline(always)]
    pub(crate) fn stride_2d(self, width: usize, height: usize) -> Stride2d {
        let (at, all) = (global_idx(), global_dim());
        let row = if is_usual_shape(all.z == 1) { at.y } else { at.z * all.y + at.y };
        let at = [saturate(at.x), saturate(row)];
        Stride2d { at, end: [width as u32, height as u32], is_taken: false }
    }

    /// No side is above `MOST_SIDE`.
    #[inline(always)]
    pub(crate) fn stride_3d(self, [width, height, depth]: [usize; 3]) -> Stride3d {
        let at = global_idx();
        let at = [saturate(at.x), saturate(at.y), saturate(at.z)];
        Stride3d { at, end: [width as u32, height as u32, depth as u32], is_taken: false }
    }
}

/// This thread's number in the launch.
#[inline(always)]
fn linear_index() -> usize {
    if is_cpu() != 0 {
        return thread_number();
    }
    let ([tx, ty, tz], [width, height, depth]) = (thread_idx(), block_dim());
    let ([bx, by, bz], [columns, rows, layers]) = (block_idx(), grid_dim());
    // A short kernel's time is mostly its start, so the usual launch gets the short sum.
    if is_usual_shape(height | depth | rows | layers == 1) {
        return global_idx().x;
    }
    cold_path();
    // A block's threads, and the product of the grid's y and z, fit in 32 bits.
    let thread = ((tz * height + ty) * width + tx) as usize;
    let block = (bz * rows + by) as usize * columns as usize + bx as usize;
    block * (width * height * depth) as usize + thread
}

/// The number of threads in the launch.
#[inline(always)]
fn threads() -> usize {
    let ([width, height, depth], [columns, rows, layers]) = (block_dim(), grid_dim());
    (width * height * depth) as usize * columns as usize * (rows * layers) as usize
}

impl Stride {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<usize> {
        deal();
        if self.is_taken {
            if is_covered(global_dim().x >= self.end) {
                return None;
            }
            cold_path();
            // If LLVM saw a plain stride, it would set up a counter for each buffer before the first load.
            self.at = conceal(self.at + threads());
        }
        self.is_taken = self.at < self.end;
        self.is_taken.then_some(self.at)
    }
}

impl Stride2d {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<[usize; 2]> {
        deal();
        let ([width, height], all) = (self.end.map(|side| side as usize), global_dim());
        if self.is_taken {
            if is_covered((all.x >= width) & (all.y >= height)) {
                return None;
            }
            cold_path();
            let [x, y] = self.at.map(|at| at as usize);
            let [x, y] = if x + all.x < width { [x + all.x, y] } else { [global_idx().x, y + all.z * all.y] };
            self.at = [saturate(x), saturate(y)];
        }
        let [x, y] = self.at.map(|at| at as usize);
        self.is_taken = (x < width) & (y < height);
        if !self.is_taken {
            return None;
        }
        // SAFETY: they are below the sides, which have this limit.
        unsafe { assert_unchecked((x < MOST_SIDE) & (y < MOST_SIDE)) };
        Some([x, y])
    }
}

impl Stride3d {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<[usize; 3]> {
        deal();
        let ([width, height, depth], all) = (self.end.map(|side| side as usize), global_dim());
        if self.is_taken {
            if is_covered((all.x >= width) & (all.y >= height) & (all.z >= depth)) {
                return None;
            }
            cold_path();
            let ([x, y, z], first) = (self.at.map(|at| at as usize), global_idx());
            let [x, y, z] = match () {
                () if x + all.x < width => [x + all.x, y, z],
                () if y + all.y < height => [first.x, y + all.y, z],
                () => [first.x, first.y, z + all.z],
            };
            self.at = [saturate(x), saturate(y), saturate(z)];
        }
        let [x, y, z] = self.at.map(|at| at as usize);
        self.is_taken = (x < width) & (y < height) & (z < depth);
        if !self.is_taken {
            return None;
        }
        // SAFETY: they are below the sides, which have this limit.
        unsafe { assert_unchecked((x < MOST_SIDE) & (y < MOST_SIDE) & (z < MOST_SIDE)) };
        Some([x, y, z])
    }
}
