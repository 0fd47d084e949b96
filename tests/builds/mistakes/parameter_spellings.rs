use warpsmith::device::prelude::*;

#[kernel]
pub fn optional_value(_limit: Option<f32>) {}

#[kernel]
pub fn optional_shared(_tile: Option<Shared<f32, 4>>) {}

#[kernel]
pub fn optional_for_ever(_bias: Option<&'static [f32]>) {}

#[kernel(for (A, B) in [(2, 3), (4, 1, 0)])]
pub fn long_tuple<const A: usize, const B: usize>() {}

#[kernel(for (A, B) in [(2, 3), (2, 3)])]
pub fn same_tuple<const A: usize, const B: usize>() {}

#[kernel(for (A, B) in [(2, 3)], for B in [4])]
pub fn listed_twice<const A: usize, const B: usize>() {}

#[kernel(for (A, C) in [(2, 3)])]
pub fn misspelled<const A: usize, const B: usize>() {}

#[derive(Parameter)]
pub enum WithFields {
    Open,
    Wall(f32),
}

#[derive(Parameter)]
pub enum Nothing {}

#[derive(Parameter)]
#[repr(align(8))]
pub enum Padded {
    Left,
    Right,
}

#[derive(Parameter)]
pub struct TwoLifetimes<'a, 'b>(&'a [f32], &'b [f32]);

#[derive(Parameter)]
pub struct ForEver(pub &'static [f32]);

#[derive(Parameter)]
pub struct Mutable<'a>(pub &'a mut [f32]);

#[derive(Parameter)]
pub struct Raw(pub *const f32);

#[derive(Clone, Copy, Pod)]
pub enum Plain {
    Left,
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Borrowing<'a>(pub &'a [f32]);

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Mixed<T>(pub T, pub u32);
