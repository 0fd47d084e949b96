use warpsmith::device::prelude::*;

pub struct Underived<'a>(pub &'a [f32]);

#[derive(Clone, Copy)]
pub enum Boundary {
    Open,
    Wall,
}

#[kernel]
pub fn underived_struct(_fields: Underived) {}

#[kernel]
pub fn underived_enum(_boundary: Boundary) {}

#[kernel]
pub fn flags_in_a_buffer(_flags: &[bool]) {}

#[derive(Parameter)]
pub struct WithValue<'a>(pub &'a [f32], pub Boundary);

#[derive(Parameter)]
pub struct WithStruct<'a>(pub Underived<'a>);

#[derive(Parameter)]
pub struct Fields<'a>(pub &'a [f32]);

#[kernel]
pub fn optional_struct(_fields: Option<Fields>) {}

pub type Address = *const f32;

#[kernel]
pub unsafe fn alias_of_a_pointer(_x: Address) {}

#[derive(Parameter)]
pub struct Hidden(pub Forever);

pub type Forever = &'static [f32];
