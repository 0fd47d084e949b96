use warpsmith::device::prelude::*;

unsafe extern "C" {
    safe fn rand() -> i32;
}

#[kernel]
pub fn noise(out: Each<i32>) {
    for (_, out) in out {
        *out = rand();
    }
}
