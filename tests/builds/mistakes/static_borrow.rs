use warpsmith::device::prelude::*;

#[kernel]
pub fn keep(x: &'static [f32]) {
    let _ = x;
}
