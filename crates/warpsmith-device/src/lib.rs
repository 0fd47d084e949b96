//! The library that kernels call. Programs reach it as `warpsmith::device`.
//!
//! Every function means the same on a GPU and on the CPU, and panics outside a kernel.
#![cfg_attr(warpsmith_gpu, no_std)]

#[cfg_attr(warpsmith_gpu, path = "backend/gpu/mod.rs")]
#[cfg_attr(not(warpsmith_gpu), path = "backend/cpu/mod.rs")]
mod backend;
mod bind;
mod each;
mod float;
mod index;
mod memory;
mod record;
#[cfg(not(warpsmith_gpu))]
mod sources;
mod sync;
mod warp;

pub use backend::Pod;
pub use each::{Each, Each2d, EachVector, Vector};
pub use float::Float;
pub use index::{Dim3, block_dim, block_idx, global_dim, global_idx, grid_dim, thread_idx};
pub use memory::{
    Atomic, Element, Global, InGlobal, InShared, Lanes, Matrix, ReadOnly, Shared, SharedSlice, SliceViews,
    Space, View, Writable,
};
pub use sync::sync_block;
pub use warp::{lane_idx, shuffle, shuffle_down, shuffle_up, shuffle_xor, warp_size};
pub use warpsmith_macros::{Pod, kernel};

/// What a file of kernels imports.
pub mod prelude {
    pub use crate::{
        Dim3, Each, Each2d, EachVector, Float, Global, Pod, Shared, SharedSlice, SliceViews, block_dim,
        block_idx, global_dim, global_idx, grid_dim, kernel, lane_idx, shuffle, shuffle_down, shuffle_up,
        shuffle_xor, sync_block, thread_idx, warp_size,
    };
}

/// The GPU build names this crate `warpsmith`, so that kernels use the same paths on both sides.
#[cfg(warpsmith_gpu)]
pub mod device {
    pub use crate::*;
}

/// For generated code and Warpsmith's own crates. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::backend::export::*;
    pub use crate::bind::*;
    pub use crate::record::*;
    #[cfg(not(warpsmith_gpu))]
    pub use crate::sources::SOURCES;
}
