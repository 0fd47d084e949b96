//! Device functions, kernels and host code together.

mod device;
mod host;
pub mod kernels;

pub use device::*;
pub use host::{Settings, doubled, load};
pub use lanes::offset;

warpsmith::include_kernels!();
