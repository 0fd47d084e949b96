//! Safe kernels that would be unsound, or would bind a later release, if they compiled.

use warpsmith::device::prelude::*;
use warpsmith::device::{self, ReadOnly, View};

#[kernel]
pub fn add(x: &[u32], y: Each<u32>) {
    y.for_each(|(i, y)| *y += x[i]);
}

#[kernel]
pub unsafe fn raw(_: *mut u32) {}

mod for_ever {
    pub type Each<T> = warpsmith::device::Each<'static, T>;
}

mod wider {
    pub type Global<'a, T> = warpsmith::device::Global<'a, [T; 2]>;
}

#[kernel] // E0716
pub fn an_alias_that_hides_a_lifetime(_: for_ever::Each<u32>) {} // lifetime may not live long enough

#[kernel] // E0308
pub fn an_alias_that_hides_an_element(_: wider::Global<u32>) {}

#[derive(Parameter)]
pub struct Copying<'a> {
    pub from: &'a [u32],
    pub to: Each<'a, u32>,
}

#[kernel]
pub fn copy(_: Copying, _: Option<Global<u32>>) {}

type ForEver = Copying<'static>;

#[kernel] // E0716
pub fn a_struct_that_outlives_the_launch(_: ForEver) {}

#[kernel]
pub fn an_element_that_outlives_the_launch(mut y: Each<u32>) {
    let _: &'static mut u32 = y.next().unwrap().1; // lifetime may not live long enough
}

#[kernel]
pub fn the_same_elements_twice(y: Each<u32>) {
    y.clone(); // E0599
}

#[kernel]
pub fn a_write_to_a_slice(x: &[u32]) {
    x.view().set(0, 1); // E0599
}

#[kernel]
pub fn shared_memory_on_another_thread(tile: Shared<u32, 4>) {
    fn send(_: impl Send) {}
    send(tile); // E0277
}

#[kernel]
pub fn a_vector_on_two_threads(mut y: EachVector<u32, 4>) {
    fn share(_: impl Sync) {}
    share(y.next()); // E0277
}

#[kernel]
pub fn a_bool_from_a_lane_that_has_ended() {
    let _ = shuffle(true, 1); // E0277
}

#[kernel]
pub fn a_copy_from_a_variable(tile: Shared<u32, 4>) {
    device::tensor::copy_async(*tile, 0, [7u32].view(), 0); // E0133
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Own(u32);

impl device::Space for Own {} // E0277
impl device::Atomic for Own {} // E0277

impl SliceViews<Own> for [u8] { // E0277
    fn view(&self) -> View<'_, Own, ReadOnly> {
        unimplemented!()
    }
}

fn the_insides_of_an_atomic(value: impl device::Atomic) -> u64 {
    value.bits() // E0624
}

fn every_scope(scope: Scope) {
    let (Scope::Block | Scope::Device | Scope::System) = scope; // E0005
}
