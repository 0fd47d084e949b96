//! Computes each cell from itself and the six cells that share a face with it.

use warpsmith::device::prelude::*;

use crate::Grid;

/// What a rule gets to know about one cell.
pub struct Neighbourhood<T> {
    /// The cell's place in a buffer.
    pub index: usize,
    pub centre: T,
    /// The values before and after the cell, for each axis.
    pub around: [[T; 2]; 3],
}

/// Sets each cell of `output` to what `rule` makes of its neighbourhood in `input`.
pub fn apply<T: Pod, U>(grid: Grid, input: &[T], output: Each3d<U>, rule: impl Fn(Neighbourhood<T>) -> U) {
    let [width, height, depth] = grid.size;
    let input = input.volume(depth, height, width);
    let at = |[x, y, z]: [usize; 3]| input.get(z, y, x);
    for (cell @ [x, y, z], output) in output {
        let around = [0, 1, 2].map(|axis| grid.neighbours(cell, axis).map(at));
        *output = rule(Neighbourhood { index: (z * height + y) * width + x, centre: at(cell), around });
    }
}
