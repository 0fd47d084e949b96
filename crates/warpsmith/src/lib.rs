//! GPU kernels as an ordinary part of a Rust crate.
//!
//! `warpsmith-build` compiles and embeds the kernels, [`include_kernels!`] brings them into the crate, and a
//! [`GpuBackend`] runs them: on the GPU that it finds, or else on the CPU. Kernels use [`device`].
//!
//! ```
//! # static MODULES: &[&warpsmith::Module] = &[];
//! let gpu = warpsmith::GpuBackend::new(MODULES)?;
//! let buffer = gpu.upload(&[1.0f32, 2.0, 3.0])?;
//! assert_eq!(buffer.to_vec()?, [1.0, 2.0, 3.0]);
//! # Ok::<(), warpsmith::Error>(())
//! ```

// Each driver is thin, unsafe and validates nothing. The files beside this one do all the validation, the same
// for every driver, and own the lifetimes.

mod arg;
mod backend;
mod buffer;
pub mod check;
mod choice;
mod definition;
mod driver;
mod error;
mod kernel;
mod launch;
mod queue;
mod scratch;

pub use arg::Arg;
pub use backend::GpuBackend;
pub use buffer::Buffer;
pub use error::{Error, ErrorKind, KernelPanic, Result};
pub use kernel::{Kernel, KernelHandle};
pub use launch::{Launch, Shape};
pub use queue::Queue;
#[doc(inline)]
pub use warpsmith_device as device;
pub use warpsmith_device::Pod;
pub use warpsmith_image::{Image, Module};

/// What a [`Module`] and its images are described with.
pub mod image {
    pub use warpsmith_image::{Arch, CudaVersion, Format, Gfx, PtxVersion, Sm, Suffix, Vendor};
}

/// Brings in what the build script made. Put it once at the root of each crate that has kernels.
///
/// It defines `pub static MODULES: &[&Module]`, for [`GpuBackend::new`].
#[macro_export]
macro_rules! include_kernels {
    () => {
        ::core::include!(::core::concat!(
            ::core::env!(
                "OUT_DIR",
                "include_kernels! needs a build.rs that calls `warpsmith_build::Build::new().rust(..).compile()`"
            ),
            "/warpsmith/kernels.rs"
        ));
    };
}

/// For generated code. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use warpsmith_image::ParamKind;

    pub use crate::definition::{Defined, Definition, Home, HostParam};
    pub use crate::queue::launch;

    pub mod embed {
        pub use std::borrow::Cow::Borrowed;

        pub use warpsmith_image::{Image, Module, Param, ParamKind, Signature};

        pub use crate::image::*;
    }
}
