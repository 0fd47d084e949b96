//! Safe kernels on tiles: products of matrices on the tensor cores, with no threads, lanes or barriers in sight.
//!
//! The body of a `#[kernel(tiles)]` is written for a *team*, which is all the threads that work on one tile of the result.
//! It gets the result's tiles from an [`EachTile`], loads tiles of its inputs from a [`Left`] and a [`Right`], and multiplies
//! them into [`Sums`]. The manual's page on tiles has examples.
//!
//! Everything here works only inside such a kernel.

#[cfg_attr(warpsmith_gpu, path = "gpu/mod.rs")]
#[cfg_attr(not(warpsmith_gpu), path = "host/mod.rs")]
mod engine;

mod column;
mod factors;
mod input;
mod layout;
mod number;
mod order;
mod output;
mod plan;
mod sums;

pub use column::Column;
pub use factors::{LeftFactor, LeftTile, RightFactor, RightTile, Rounded, Row};
pub use input::{Left, Right};
pub use number::{Factor, HalfFactor, Stored};
pub use output::{EachTile, OutTile, Tiles};
pub use sums::{Sums, product};

/// What generated code and the runtime use.
pub(crate) mod private {
    pub use super::engine::run_tiles;
    pub(crate) use super::input::Input;
    pub use super::layout::{MOST_TENSOR_SIDE, TensorLayout, TileMap};
    pub use super::plan::{TileNeeds, TilePlans, TileRole, TileShape};
}
