use warpsmith::device::prelude::*;

#[kernel]
pub fn clear(out: &mut [f32]) {
    out.fill(0.0);
}
