//! The library that kernels call. Programs reach it as `warpsmith::device`.
//!
//! Every function means the same on a GPU and on the CPU, and panics outside a kernel.
//!
//! A kernel's source is compiled for the host and again for the GPU, where `cfg(warpsmith_gpu)` is set.
//!
//! The crate `warpsmith-device` is a part of Warpsmith, and no program should depend on it. Only what `warpsmith`
//! re-exports is stable: hidden items may change in any release.
#![no_std]
#![cfg_attr(warpsmith_gpu, feature(asm_experimental_arch, auto_traits, negative_impls, nonzero_internals))]

#[cfg(not(warpsmith_gpu))]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg_attr(warpsmith_gpu, path = "backend/gpu/mod.rs")]
#[cfg_attr(not(warpsmith_gpu), path = "backend/host/mod.rs")]
mod backend;
mod compiler;
mod debug;
mod each;
mod index;
mod layout;
mod limits;
mod math;
mod memory;
mod parameter;
mod report;
mod sync;
pub mod tensor;
pub mod tiles;
mod warp;
mod wgmma;

pub use compiler::unrolled;
pub use each::{Each, Each2d, Each3d, EachVector, Mapped, Partner, Vector, Zipped};
pub use index::*;
pub use math::*;
pub use memory::*;
pub use pod::Pod;
pub use sync::*;
pub use warp::*;
pub use warpsmith_macros::{Parameter, kernel};

/// The trait and our derive under one name. Only a glob import gives way if `bytemuck` has a derive of its own.
mod pod {
    pub use warpsmith_macros::Pod;

    pub use crate::backend::*;
}

/// What a file of kernels imports.
// Each item is named, so that a new one does not land in every user's scope by accident.
pub mod prelude {
    pub use crate::{
        Atomic, AtomicInteger, AtomicRef, Dim3, Each, Each2d, Each3d, EachVector, Element, Float, Global,
        GridBarrier, InGlobal, InShared, Lanes, Matrix, Ordering, Parameter, Pod, ReadOnly, Scope, Shared,
        SharedSlice, SliceViews, Space, Vector, View, Writable, block_dim, block_exclusive_scan, block_idx,
        block_inclusive_scan, block_reduce, erf, erfc, fast, fence, global_dim, global_idx, grid_dim,
        has_arch, kernel, lane_idx, ptx, shuffle, shuffle_down, shuffle_up, shuffle_xor, sync_block,
        sync_warp, thread_idx, unrolled, warp_all, warp_any, warp_ballot, warp_exclusive_scan,
        warp_inclusive_scan, warp_match, warp_reduce, warp_size,
    };
    #[cfg(any(warpsmith_gpu, feature = "half"))]
    pub use crate::{bf16, bf16x2, f16, f16x2};

    pub use crate::{F8E4M3, F8E5M2, Philox, Strided, Volume, erf_inv, gamma, ln_gamma, packed_dot};
}

/// The GPU build names this crate `warpsmith`, so that kernels use the same paths on both sides.
#[cfg(warpsmith_gpu)]
pub mod device {
    pub use crate::*;
}

/// For generated code and Warpsmith's own crates. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use warpsmith_macros::unchanged;

    pub use crate::backend::export::*;
    #[cfg(warpsmith_gpu)]
    pub use crate::compiler::takes_ptx;
    pub use crate::compiler::{ArchName, stands_for_assembly};
    pub use crate::layout::*;
    pub use crate::limits::*;
    pub use crate::parameter::*;
    pub use crate::report::*;
    pub use crate::tensor::Encoded as EncodedTensorMap;
    pub use crate::tiles::private::*;

    /// This crate's source, which `warpsmith-build` compiles for the GPU. It is embedded because a build script
    /// has no reliable way to find a dependency's folder.
    #[cfg(not(warpsmith_gpu))]
    pub static SOURCES: &[(&str, &str)] = warpsmith_macros::own_sources!();
}
