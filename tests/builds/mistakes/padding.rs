use warpsmith::device::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Particle {
    pub kind: u8,
    pub mass: f32,
}
