//! The engine for GPUs.
//!
//! Each warp of a team has 16 rows of the sums. Where tiles are staged in shared memory, the body exists twice: the *loader's*
//! copy starts each load, and skips all work on sums. The other copy waits for each load, and computes. Warpsmith's compiler
//! proves that both take the same branches, so the loader can run ahead as far as there are free stages.
//!
//! The compiler makes that proof before it unrolls any loop, and a way to a panic would count as a branch. So nothing here
//! may be able to panic, and arrays are indexed without checks.

/// Assembly in code that only an NVIDIA GPU reaches. The caller writes the `unsafe` block.
macro_rules! nvidia {
    ($($assembly:tt)*) => {{
        #[cfg(target_arch = "nvptx64")]
        core::arch::asm!($($assembly)*);
        #[cfg(not(target_arch = "nvptx64"))]
        core::hint::unreachable_unchecked();
    }};
}

mod ampere;
mod fill;
mod hopper;
mod panics;
mod portable;
mod products;
mod ring;
mod stores;
mod team;
mod values;

pub(super) use products::{multiply, multiply_scaled, overlap};
pub(super) use ring::{Loaded, Ring, load};
pub(super) use stores::store;
pub use team::run_tiles;
pub(super) use team::{deal, expect_rows, join_team};
pub(super) use values::{Packed, RowValues, Values};
