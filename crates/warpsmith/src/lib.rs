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

// Each driver is thin, unsafe and validates nothing. The engine above them keeps work in order and owns the lifetimes.
// The files beside this one do all the validation, the same for every driver.

mod arg;
mod backend;
mod buffer;
pub mod check;
mod choice;
mod completion;
mod definition;
mod devices;
pub mod dlpack;
mod driver;
mod engine;
mod error;
mod event;
mod file;
mod fill;
mod float8;
mod folding;
mod graph;
mod interop;
mod kernel;
mod launch;
mod locks;
mod pinned;
mod pointer;
mod queue;
mod registry;
mod scratch;
mod slice;
mod stream;
mod tensor_map;
mod trace;
mod variable;
mod view;

pub use arg::Arg;
pub use backend::GpuBackend;
pub use buffer::Buffer;
pub use choice::devices;
pub use completion::Completion;
pub use devices::{Device, Memory};
pub use error::{Error, ErrorKind, KernelPanic, Result};
pub use event::Event;
pub use file::ModuleFile;
pub use float8::{F8E4M3, F8E5M2};
pub use graph::{Graph, Recorder};
pub use interop::Loan;
pub use kernel::{Kernel, KernelHandle};
pub use launch::{Launch, Shape};
pub use pinned::{Pinned, PinnedMut, PinnedRef};
pub use pointer::{Ptr, PtrMut, Void};
pub use queue::Queue;
pub use slice::Slice;
pub use stream::Stream;
pub use tensor_map::{TensorMap, TensorMapMut};
pub use variable::Variable;
pub use view::{SliceMut, SliceRef};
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
/// It defines `pub static MODULES: &[&Module]`, for [`GpuBackend::new`], and a module of launchers for each file
/// in another language: `native::ops` for `native/ops.cu`.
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
    pub use crate::kernel::Source;
    pub use crate::queue::launch;

    pub mod embed {
        pub use warpsmith_image::{Image, Module};

        pub use crate::image::*;
    }

    /// What the launchers of other languages use.
    pub mod foreign {
        pub use std::convert::Into;

        pub use bytemuck::{Pod, Zeroable};
        #[cfg(feature = "half")]
        pub use warpsmith_device::{bf16, f16};

        #[cfg(not(feature = "half"))]
        pub use self::{TurnOnTheHalfFeatureOfWarpsmith as bf16, TurnOnTheHalfFeatureOfWarpsmith as f16};
        pub use super::{Defined, Source, launch};
        pub use crate::{Arg, F8E4M3, F8E5M2, Kernel, Launch, Ptr, PtrMut, Queue, Result, Variable, Void};

        // rustc checks thousands of calls to these faster than the two conversions.
        #[inline]
        pub fn ptr<'a, T: 'static>(pointer: impl Into<Ptr<'a, T>>) -> Arg<'a> {
            pointer.into().into()
        }

        #[inline]
        pub fn ptr_mut<'a, T: 'static>(pointer: impl Into<PtrMut<'a, T>>) -> Arg<'a> {
            pointer.into().into()
        }

        /// Without the feature, a file with half-precision kernels still builds, and using one names the fix.
        #[cfg(not(feature = "half"))]
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(transparent)]
        pub struct TurnOnTheHalfFeatureOfWarpsmith(u16);
    }
}
