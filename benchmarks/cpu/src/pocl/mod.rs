//! The kernels with barriers or shuffles, beside their OpenCL C peers on PoCL.
//!
//! A peer has the same algorithm and block shape, with 32-bit indices and no bounds checks. Its short loops are marked
//! for unrolling, which PoCL does not do unasked around a barrier.

mod reductions;
mod sequences;
mod tiles;

use warpsmith::{Buffer, GpuBackend, Pod, Slice};

use crate::Result;
use crate::bench::{Bench, Times};
use crate::check::{Element, Tolerance, check};

type Case = fn(&Peers) -> Result<Times>;

pub const CASES: [(&str, Case); 10] = [
    ("stencil", tiles::stencil),
    ("matrix_product", tiles::matrix_product),
    ("transpose", tiles::transpose),
    ("tree_sum", reductions::tree_sum),
    ("shuffle_sum", reductions::shuffle_sum),
    ("histogram", reductions::histogram),
    ("softmax", reductions::softmax),
    ("scan", sequences::scan),
    ("bitonic_sort", sequences::bitonic_sort),
    ("wavefront", sequences::wavefront),
];

/// The two devices of this group.
pub struct Peers<'b> {
    bench: &'b Bench,
    pub peer: GpuBackend,
}

impl<'b> Peers<'b> {
    /// Opens the first OpenCL device that is the CPU, and has it compile the peers from source.
    /// Where there is none, the error says why.
    pub fn open(bench: &'b Bench) -> Result<Self> {
        // Listing all drivers would start lavapipe too, whose LLVM does not get on with PoCL's.
        let devices = warpsmith::__private::devices_of("opencl").map_err(|driver| driver.why)?;
        let device = devices.iter().find(|device| !device.is_gpu()).ok_or("every OpenCL device is a GPU")?;
        // The Rust kernels have no OpenCL code, so no modules are named here. Each peer's launcher brings its own.
        Ok(Self { bench, peer: GpuBackend::open(&format!("{},source", device.id), &[])? })
    }

    /// Times two launches and compares their outputs. Each gets its own device, its own copy of `inputs`, and an output
    /// of `len` elements that starts as zeros.
    fn compare<T: Pod, U: Element>(
        &self,
        inputs: &[Vec<T>],
        (len, tolerance): (usize, Tolerance),
        kernel: impl Fn(&GpuBackend, &[Buffer<T>], &mut Slice<U>) -> warpsmith::Result<()>,
        peer_launch: impl Fn(&GpuBackend, &[Buffer<T>], &mut Slice<U>) -> warpsmith::Result<()>,
    ) -> Result<Times> {
        let (ours, peer) = (&self.bench.ours, &self.peer);
        let upload = |to: &GpuBackend| {
            inputs.iter().map(|input| to.upload(input)).collect::<warpsmith::Result<Vec<_>>>()
        };
        let (our_inputs, mut our_output) = (upload(ours)?, ours.zeros(len)?);
        let (peer_inputs, mut peer_output) = (upload(peer)?, peer.zeros(len)?);
        let times = self.bench.time(
            || Ok(kernel(ours, &our_inputs, &mut our_output).and_then(|()| ours.synchronize())?),
            || Ok(peer_launch(peer, &peer_inputs, &mut peer_output).and_then(|()| peer.synchronize())?),
        )?;
        check(&our_output.to_vec()?, &peer_output.to_vec()?, tolerance)?;
        Ok(times)
    }
}
