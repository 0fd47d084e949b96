use warpsmith::device::prelude::*;

#[kernel]
pub fn poke(out: *mut f32) {
    unsafe { *out = 1.0 };
}
