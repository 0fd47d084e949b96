use warpsmith::device::prelude::*;

#[kernel]
pub fn copy(from: &[u32], to: Each<u32>) {
    to.for_each(|(i, to)| *to = from[i]);
}
