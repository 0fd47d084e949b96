//! NVIDIA's tensor cores, and the hardware that feeds them. The manual's page on tensor cores shows how the parts fit.
//!
//! [`copy_async`], [`Tile`] and `Fragment` work everywhere, and have instructions of their own from sm_80 on. The
//! rest needs a kernel with `min_arch = "sm_90a"`, which runs on Hopper, on the CPU and under the checker.
#![cfg_attr(
    not(warpsmith_gpu),
    allow(
        dead_code,
        unused_variables,
        unused_mut,
        unreachable_code,
        reason = "the CPU's build drops the assembly"
    ),
    allow(clippy::never_loop, clippy::while_immutable_condition, clippy::if_same_then_else)
)]

/// Assembly that exists only from `$arch` on, and a panic elsewhere. The caller writes the `unsafe` block.
macro_rules! needs {
    ($arch:literal, $($assembly:tt)*) => {
        if crate::has_arch!($arch) {
            crate::ptx!(($($assembly)*) else { unreachable!() })
        } else {
            let message = concat!(
                "this needs an NVIDIA GPU with ", $arch, ", and a kernel with `min_arch = \"", $arch, "\"`"
            );
            crate::backend::fail(message, [0; 3])
        }
    };
}

/// Ends a function in the host's compile, which has this in place of the assembly that follows.
macro_rules! on_host {
    ($($result:expr)?) => {
        #[cfg(not(warpsmith_gpu))]
        return $($result)?;
    };
}

mod barrier;
mod cluster;
mod copy;
#[cfg(any(warpsmith_gpu, feature = "half"))]
mod factor;
#[cfg(any(warpsmith_gpu, feature = "half"))]
mod fragment;
mod map;
mod named;
mod registers;
mod tile;
#[cfg(any(warpsmith_gpu, feature = "half"))]
mod warpgroup;

pub use barrier::{Barrier, Barriers};
pub use cluster::{cluster_rank, meet_cluster, sync_cluster};
pub use copy::{commit_copies, copy_async, wait_for_copies};
#[cfg(any(warpsmith_gpu, feature = "half"))]
pub use factor::{Factor, Multiplies, Sum};
#[cfg(any(warpsmith_gpu, feature = "half"))]
pub use fragment::{Fragment, Half, Sums};
#[doc(hidden)]
pub use map::Encoded;
pub use map::{TensorMap, TensorMapMut, wait_for_stores};
pub use named::NamedBarrier;
pub use registers::{claim_registers, release_registers};
pub use tile::{Tile, publish_tiles, tile_len};
#[cfg(any(warpsmith_gpu, feature = "half"))]
pub use warpgroup::Accumulator;

/// Where `pointer` lies in the block's shared memory, as instructions name it.
#[inline(always)]
fn shared_address<T>(pointer: *mut T) -> u32 {
    #[cfg(warpsmith_gpu)]
    return crate::backend::shared_address(pointer.cast());
    #[cfg(not(warpsmith_gpu))]
    0
}

/// The same for a view. LLVM folds this difference, but would cast a constant pointer at run time.
#[inline(always)]
fn address_of<T: crate::Pod>(memory: crate::SharedSlice<T>) -> u32 {
    let base = crate::backend::shared_base();
    shared_address(base) + (memory.start().addr() - base.addr()) as u32
}
