use warpsmith::device::prelude::*;

#[derive(Parameter)]
pub struct Scratch<'a>(pub SharedSlice<'a, f32>);

#[kernel]
pub fn two_slices(_own: SharedSlice<u32>, _scratch: Scratch) {}

#[kernel(for N in [512])]
pub fn large_tile<const N: usize>(_tile: Shared<f32, { N * N }>) {}

#[derive(Clone, Copy, Pod)]
#[pod(for T in [f32, f64])]
#[repr(C)]
pub struct Weighted<T>(pub T, pub u32);

#[derive(Clone, Copy, Pod, Parameter)]
#[repr(C)]
pub struct Both(pub f32);

#[derive(Parameter)]
pub struct Flags(pub bool, pub bool);

#[kernel(for T in [f32, Flags])]
pub fn struct_for_a_value<T: 'static>(_value: T) {}
