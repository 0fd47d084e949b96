//! The vocabulary that Warpsmith's build and runtime share, and the choice of an image for a device.
//!
//! This crate is a part of Warpsmith, and no program should depend on it. Only what `warpsmith` and `warpsmith-build`
//! re-export is stable: the rest may change in any release.
#![forbid(unsafe_code)]

mod arch;
mod capability;
#[doc(hidden)]
pub mod cpu;
pub mod cubin;
mod elf;
#[doc(hidden)]
pub mod fast;
pub mod grid;
pub mod hsaco;
mod image;
#[doc(hidden)]
pub mod limits;
pub mod metal;
pub mod opencl;
mod options;
pub mod ptx;
mod select;
mod select_gfx;
#[doc(hidden)]
pub mod shaders;
mod signature;
mod teams;
mod version;

pub use arch::{Arch, ArchError, ArchRequest, Code, Gfx, Sm, Suffix, Vendor, parse_archs};
pub use capability::{Capabilities, Capability};
pub use image::{Format, Image, Module};
pub use options::KernelOptions;
pub use select::{CudaDevice, NoImage, select};
pub use select_gfx::select_gfx;
pub use signature::{Param, ParamKind, Part, Signature, Slot};
pub use teams::{TILE_ARCHS, Team, tile_path};
pub use version::{CudaVersion, PtxVersion};
