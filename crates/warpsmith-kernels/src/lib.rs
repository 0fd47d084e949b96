//! Ready-made GPU routines, written in Rust against Warpsmith's public API.
//!
//! Each queues its work and returns without waiting for it. It takes any size, and runs on the CPU too. Besides the
//! errors that its page names, it has those of a launch, and may run out of memory for its scratch buffers.
//!
//! ```
//! let gpu = warpsmith::GpuBackend::new(warpsmith_kernels::MODULES)?;
//! let (mut keys, mut sums) = (gpu.upload(&[3u32, 1, 2])?, gpu.zeros(3)?);
//! warpsmith_kernels::sort(&gpu, &mut keys)?;
//! warpsmith_kernels::inclusive_scan(&gpu, &keys, &mut sums)?;
//! assert_eq!(sums.to_vec()?, [1, 3, 6]);
//! # Ok::<(), warpsmith::Error>(())
//! ```
//!
//! For a type or an operator of your own, write a small kernel around the algorithms that the routines are built on. Those
//! in [`grid`] use a whole launch, which [`launch`] prepares, and those in [`block`] use one block. Such a kernel needs
//! `.device_dependency("warpsmith-kernels")` in its package's build script.
#![warn(unnameable_types, clippy::missing_errors_doc)]

mod arguments;
mod attention;
mod device;
mod gemm;
mod histogram;
pub mod launch;
mod matmul;
mod number;
mod quantized;
mod reduce;
mod rows;
mod scan;
mod segmented;
mod select;
mod sort;
#[cfg(test)]
mod tests;
mod transpose;
mod tuning;
mod vector;

pub use attention::{AttentionElement, AttentionOptions, PagedCache, attention, decode_attention};
pub use device::key::Key;
pub use device::{block, dots, fused, grid};
pub use gemm::{GemmElement, gemm, gemm_transposed};
pub use histogram::histogram;
pub use matmul::{
    MatmulElement, MatmulOptions, QuantizedElement, ScaledOutput, Scales, matmul, matmul_quantized,
    matmul_scaled,
};
pub use number::Number;
pub use quantized::Quantized;
pub use reduce::{max, min, sum};
pub use rows::{RowElement, rms_norm, softmax};
pub use scan::{exclusive_scan, inclusive_scan};
pub use segmented::{segmented_max, segmented_min, segmented_sum};
pub use select::select;
pub use sort::{sort, sort_pairs};
pub use transpose::transpose;
pub use vector::{VectorElement, matvec, matvec_quantized, quantize};

warpsmith::include_kernels!();
