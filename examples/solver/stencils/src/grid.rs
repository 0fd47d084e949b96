//! The shape of a grid, for kernels and for the host.

use warpsmith::device::prelude::*;
use warpsmith::{Buffer, GpuBackend, Launch, Result};

/// What lies beyond the grid's faces.
#[derive(Clone, Copy, Debug, PartialEq, Parameter)]
pub enum Boundary {
    /// A copy of the cell at the face, so that nothing flows across it.
    Closed,
    /// The cell at the opposite face.
    Periodic,
}

/// Cells in a box, stored with x as the fastest axis.
#[derive(Clone, Copy, Debug, Parameter)]
pub struct Grid {
    /// The number of cells along x, y and z.
    pub size: [usize; 3],
    pub boundary: Boundary,
}

impl Grid {
    /// The cells before and after `cell` along an axis.
    pub fn neighbours(self, cell: [usize; 3], axis: usize) -> [[usize; 3]; 2] {
        let (own, last) = (cell[axis], self.size[axis] - 1);
        let (before_first, after_last) = match self.boundary {
            Boundary::Closed => (0, last),
            Boundary::Periodic => (last, 0),
        };
        let (mut before, mut after) = (cell, cell);
        before[axis] = if own == 0 { before_first } else { own - 1 };
        after[axis] = if own == last { after_last } else { own + 1 };
        [before, after]
    }

    /// A launch with a thread for each cell.
    pub fn launch(self) -> Launch {
        Launch::over(self.size)
    }

    /// The value of `field` in each cell, in the order in which cells are stored.
    pub fn sample<T>(self, field: impl Fn([usize; 3]) -> T) -> Vec<T> {
        let [width, height, depth] = self.size;
        let cell = |index| [index % width, index / width % height, index / (width * height)];
        (0..width * height * depth).map(cell).map(field).collect()
    }

    /// The same in a buffer.
    pub fn upload<T: Pod>(self, gpu: &GpuBackend, field: impl Fn([usize; 3]) -> T) -> Result<Buffer<T>> {
        gpu.upload(&self.sample(field))
    }
}
