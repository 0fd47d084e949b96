use warpsmith::device::prelude::*;

#[kernel]
pub fn count(out: Global<usize>) {
    out.set(0, crate::MODULES.len());
}
