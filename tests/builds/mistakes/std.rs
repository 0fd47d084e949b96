use warpsmith::device::prelude::*;

#[kernel]
pub fn clock(out: Global<u32>) {
    out.set(0, std::process::id());
}
