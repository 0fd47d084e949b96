//! Safe programs that would be unsound, or would bind a later release, if they compiled.

use warpsmith::image::{Gfx, Suffix};
use warpsmith::*;

use crate::kernels::{CopyingArgs, add, copy, raw};

fn one_buffer_as_input_and_output(gpu: &GpuBackend, mut x: Buffer<u32>) -> Result<()> {
    add(gpu, Launch::over(1), &x, &mut x) // E0502
}

fn one_buffer_in_two_fields(gpu: &GpuBackend, mut x: Buffer<u32>) -> Result<()> {
    copy(gpu, Launch::over(1), CopyingArgs { from: &x, to: &mut x }, None) // E0502
}

fn one_buffer_in_a_field_and_beside_it(gpu: &GpuBackend, x: &Buffer<u32>, mut y: Buffer<u32>) -> Result<()> {
    copy(gpu, Launch::over(1), CopyingArgs { from: x, to: &mut y }, Some(&mut y)) // E0499
}

fn a_copy_onto_itself(gpu: &GpuBackend, mut x: Buffer<u32>) -> Result<()> {
    gpu.copy(&x.slice(..2), &mut x.slice_mut(1..3)) // E0502
}

fn a_write_through_a_shared_view(gpu: &GpuBackend, x: &Buffer<u32>) -> Result<()> {
    gpu.fill(&mut *x.slice(..), 0) // E0596
}

fn a_view_that_outlives_its_buffer(x: Buffer<u32>) -> SliceRef<'static, u32> {
    x.slice(..) // E0515
}

fn a_pointer_that_outlives_its_buffer(x: Buffer<u32>) -> Arg<'static> {
    x.as_ptr().cast::<u8>().into() // E0515
}

fn a_short_view_swapped_into_a_buffer(x: &mut Buffer<u32>, view: &mut SliceMut<u32>) {
    std::mem::swap::<Slice<u32>>(x, view); // E0277
}

fn a_second_writable_view(view: SliceMut<u32>) -> SliceMut<u32> {
    SliceMut::clone(&view) // E0277
}

fn the_host_reads_what_a_copy_writes(gpu: &GpuBackend, x: &Buffer<u32>, mut host: Pinned<u32>) -> Result<u32> {
    let elements = host.read()?;
    gpu.copy(x, &mut host)?; // E0502
    Ok(elements[0])
}

fn elements_that_outlive_their_guard(host: &Pinned<u32>) -> &[u32] {
    &host.read().unwrap() // E0515
}

fn a_write_during_a_loan(gpu: &GpuBackend, mut x: Buffer<u32>) -> Result<()> {
    let _loan = gpu.lend(&x)?;
    gpu.fill(&mut x, 0) // E0502
}

fn a_read_beside_a_writable_map(mut x: Buffer<u32>) -> Result<()> {
    let map = TensorMapMut::<_, 8>::new(&mut x, [8, 32], 32)?;
    x.to_vec()?; // E0502
    Ok(drop(map))
}

fn bytes_as_bools(x: &Buffer<u8>) {
    x.cast::<bool>(); // E0277
}

fn references_in_a_buffer(gpu: &GpuBackend) {
    gpu.zeros::<&'static u8>(1); // E0277
}

fn a_recorder_on_two_threads(recorder: &Recorder) {
    std::thread::scope(|scope| drop(scope.spawn(|| recorder.zeros::<u8>(1)))); // E0277
}

fn unchecked_launches(gpu: &GpuBackend, kernel: &KernelHandle, x: &mut Buffer<u32>) {
    gpu.launch(kernel, Launch::over(1), &[]); // E0133
    raw(gpu, Launch::over(1), x); // E0133
}

struct Own;

impl Queue for Own {} // E0277
impl Shape for Own {} // E0277
impl Kernel for Own {} // E0277

fn the_insides_of_a_queue(on: &impl Queue) {
    on.target(); // E0624
}

fn the_insides_of_a_shape(shape: impl Shape) {
    shape.extent(); // E0624
}

fn the_insides_of_an_element<T: dlpack::Element>() -> u8 {
    T::CODE // E0624
}

fn every_suffix(suffix: Suffix) {
    let (Suffix::Plain | Suffix::Family | Suffix::Exact) = suffix; // E0005
}

fn every_field() -> Gfx {
    Gfx { id: 0x942, sramecc: None, xnack: None } // E0639
}
