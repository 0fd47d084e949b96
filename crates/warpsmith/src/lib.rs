//! GPU kernels as an ordinary part of a Rust crate.
//!
//! `warpsmith-build` compiles and embeds the kernels, [`include_kernels!`] brings them into the crate, and a
//! [`GpuBackend`] runs them: on the GPU that it finds, or else on the CPU. Kernels use [`device`].
//!
//! ```standalone_crate
//! use warpsmith::{GpuBackend, Launch};
//!
//! // In src/kernels.rs, which build.rs names.
//! mod kernels {
//!     use warpsmith::device::prelude::*;
//!
//!     #[kernel]
//!     pub fn saxpy(a: f32, x: &[f32], y: Each<f32>) {
//!         for (i, y) in y {
//!             *y += a * x[i];
//!         }
//!     }
//! }
//! # #[cfg(any())]
//! warpsmith::include_kernels!();
//! # static CPU_ONLY: warpsmith::Module = warpsmith::Module::new("kernels", "", &[], &[], None, false);
//! # const PUT_WARPSMITH_INCLUDE_KERNELS_AT_THE_CRATE_ROOT: &[&warpsmith::Module] = &[&CPU_ONLY];
//! # static MODULES: &[&warpsmith::Module] = &[&CPU_ONLY];
//!
//! fn main() -> warpsmith::Result<()> {
//!     let gpu = GpuBackend::new(MODULES)?;
//!     let (x, mut y) = (gpu.upload(&[1.0, 2.0, 3.0])?, gpu.upload(&[10.0; 3])?);
//!     kernels::saxpy(&gpu, Launch::over(3), 2.0, &x, &mut y)?;
//!     assert_eq!(y.to_vec()?, [12.0, 14.0, 16.0]);
//!     Ok(())
//! }
//! ```
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `half` | `f16` and `bf16`, which are the `half` crate's types, with packed pairs and the tensor cores' fragments |
//! | `opencl` | the OpenCL driver, which runs `.cl` files |
//! | `tracing` | spans for loads, launches, copies, allocations and waits |
//!
//! # Environment
//!
//! | Variable | Meaning |
//! |---|---|
//! | `WARPSMITH_DEVICE` | The device that [`GpuBackend::new`] opens, spelled as for [`GpuBackend::open`]. |
//! | `ROCM_PATH` | Where AMD's runtime is installed. |
//! | `OPENCL_DYLIB_PATH` | The OpenCL loader. |
//!
//! # Stability
//!
//! What these pages show keeps working in every later release. That leaves out hidden items, which serve generated code
//! and need not be sound in other hands, and the wording of messages: match on an [`ErrorKind`].
//!
//! A release may add an item, also to the kernels' prelude, a method to a type or a trait, and a variant or a field to
//! what is marked non-exhaustive. For that reason no trait here can be implemented by another crate, except
//! [`Pod`](trait@Pod). It is the trait of `bytemuck` 1, and `f16` and `bf16` are the types of `half` 2. No other
//! crate's types appear.
#![warn(unnameable_types, clippy::missing_errors_doc)]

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
mod fast;
mod file;
mod fill;
mod graph;
mod interop;
mod kernel;
mod launch;
mod locks;
mod passed;
mod pinned;
mod pointer;
mod queue;
mod registry;
mod scratch;
mod slice;
mod stream;
mod teams;
mod tensor;
mod tensor_map;
mod tiling;
mod trace;
mod variable;
mod view;

pub use arg::Arg;
pub use backend::GpuBackend;
pub use buffer::Buffer;
pub use completion::Completion;
pub use devices::{Device, Maker, Memory, UnavailableDriver, devices, unavailable_drivers};
pub use error::{Error, ErrorKind, KernelPanic, Result};
pub use event::Event;
pub use file::ModuleFile;
pub use graph::{Graph, Recorder};
pub use interop::Loan;
pub use kernel::{Kernel, KernelHandle};
pub use launch::{Launch, Shape};
pub use pinned::{Pinned, PinnedMut, PinnedRef};
pub use pointer::{Ptr, PtrMut, Void};
pub use queue::Queue;
pub use slice::Slice;
pub use stream::Stream;
pub use tensor::{Tensor, TensorMut};
pub use tensor_map::{TensorMap, TensorMapMut};
pub use variable::Variable;
pub use view::{SliceMut, SliceRef};
#[doc(inline)]
pub use warpsmith_device as device;
pub use warpsmith_device::{F8E4M3, F8E5M2, Pod};
pub use warpsmith_image::{Capability, Image, Module};

/// What a [`Module`], its images and a [`Device`] are described with.
///
/// ```
/// use warpsmith::image::{Arch, Sm};
///
/// # let gpu = warpsmith::GpuBackend::new(&[])?;
/// let has_copy_engine = matches!(gpu.device().arch, Arch::Sm(sm) if sm >= Sm::new(9, 0));
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub mod image {
    pub use warpsmith_image::{Arch, CudaVersion, Format, Gfx, PtxVersion, Sm, Suffix, Vendor};
}

/// Brings in what the build script made. Put it once at the root of each crate that has kernels.
///
/// It defines `pub static MODULES: &[&Module]`, for [`GpuBackend::new`], and a module of launchers for each file
/// in another language: `native::ops` for `native/ops.cu`. Its other names are private, and have `warpsmith` in them.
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

/// Links a module's CPU code and gives its functions. As a macro it also works in a crate that forbids `unsafe`.
#[doc(hidden)]
#[macro_export]
macro_rules! __link_cpu_code {
    ($library:literal, [$($function:literal),*]) => {{
        use $crate::__private::embed::cpu::{Variant, Worker};
        #[link(name = $library, kind = "static")]
        unsafe extern "C" {}
        &[$({
            unsafe extern "C" {
                #[link_name = $function]
                fn open(current: extern "C" fn() -> *mut Worker, count: &mut usize) -> *const Variant;
            }
            open
        }),*]
    }};
}

/// For generated code. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use std::sync::OnceLock;

    pub use warpsmith_cpu::{CpuEntry, CpuKernel};

    pub use crate::definition::{Defined, Definition, Flat, Home};
    pub use crate::devices::devices_of;
    pub use crate::driver::Unavailable;
    pub use crate::driver::shaders::known_answers::test_devices_afresh;
    pub use crate::kernel::Source;
    pub use crate::passed::{ArgList, Joined, OneBuffer, Passed, WritableMap, args_of};
    pub use crate::queue::launch;

    pub mod embed {
        pub use warpsmith_image::{Image, Module, cpu};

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
