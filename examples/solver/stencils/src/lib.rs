//! Building blocks for kernels that work on a grid in three dimensions. They know nothing of heat.

mod grid;
mod reduce;
mod stencil;

pub use grid::{Boundary, Grid};
pub use reduce::reduce_blocks;
pub use stencil::{Neighbourhood, apply};
