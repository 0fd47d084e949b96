//! What the compiler needs from a kind of device.

use std::any::Any;

use warpsmith_image::Sm;

use crate::Result;
use crate::llvm::{Machine, Module};
use crate::pipeline::{Pass, Phase};
use crate::prelude::Prelude;
use crate::unit::Kernel;

/// How a target's pipeline differs from the shared one.
#[derive(Clone, Copy)]
pub struct Passes {
    /// Each runs at the end of its phase.
    pub own: &'static [(Phase, Pass)],
    /// Lists of the names of passes that do not run.
    pub left_out: &'static [&'static [&'static str]],
}

/// A back end, set up for one processor.
pub trait Target: Any {
    /// LLVM's back end, which also gives LLVM's own passes their costs.
    fn machine(&self) -> &Machine;

    fn passes(&self) -> Passes;

    /// Whether the code may use the instructions of this architecture, as `has_arch!` and `min_arch` ask.
    fn provides(&self, needed: Sm) -> bool;

    fn warp_size(&self) -> usize;

    /// The largest value that a kernel takes as a parameter of the IR. It gets the address of a larger one, because each
    /// thread would copy that to its stack before it could index it.
    fn most_direct_bytes(&self) -> usize {
        64
    }

    /// Whether it compiles kernels on tiles. The CPU leaves those to the host's compile, in which a team is one thread.
    fn has_teams(&self) -> bool {
        true
    }

    fn tuning(&self) -> Tuning;

    /// How the symbols start that the [parts](crate::parts) of a module share, if the target's images can be joined.
    fn prefix_of_parts(&self) -> Option<&str>;

    /// Defines the [operations](crate::ops) in the target's own instructions.
    fn define_operations(&self, prelude: &mut Prelude);

    /// Makes the image, and checks it against what the host will pass.
    fn emit(&self, module: Module, kernels: &[Kernel]) -> Result<Vec<u8>>;
}

/// The choices of the shared passes that depend on the device.
#[derive(Clone, Copy)]
pub struct Tuning {
    /// Whether a short loop that streams through a slice is unrolled further than LLVM would.
    pub unrolls_streams: bool,
    /// Whether the blocks of short kernels may do the work of several.
    pub coarsens: bool,
    /// Whether a launch that fails a doubtful proof has a fast entry to fall back on.
    pub has_spare_entries: bool,
    /// Whether threads run in the lanes of a vector, which an `Each2d` allows only in a fast entry.
    pub has_vectors: bool,
    /// What the driver multiplies a signature's stack by. A function saves that many times the usual registers.
    pub stack_scale: usize,
    /// The IR that computes `%any` from `%earlier` and `%later`. It is true if `%earlier` is, even if `%later` is poison.
    pub either: &'static str,
}
