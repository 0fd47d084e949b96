//! The checker: a device that runs kernels on the CPU and reports the bugs that a GPU would hide.
//!
//! `WARPSMITH_DEVICE=check cargo test` puts every [`GpuBackend::new`](crate::GpuBackend::new) on it, and
//! [`GpuBackend::checked`](crate::GpuBackend::checked) opens it from code. A launch stops at the first bug, with
//! an error that has a [`Report`].
//!
//! ```
//! # static MODULES: &[&warpsmith::Module] = &[];
//! use warpsmith::{GpuBackend, check::Options};
//!
//! let gpu = GpuBackend::checked(Options::new().seed(7).warp_size(64), MODULES)?;
//! let same = GpuBackend::open("check:seed=7,warp_size=64", MODULES)?;
//! assert_eq!(gpu.to_string(), same.to_string());
//! # Ok::<(), warpsmith::Error>(())
//! ```

mod options;
mod report;

pub use options::Options;
pub(crate) use report::explain;
pub use report::{Element, Location, Report, Thread};
pub use warpsmith_cpu::Action;
