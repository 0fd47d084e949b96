use warpsmith::device::prelude::*;

#[kernel]
pub fn copy(x: &[u32], out: Global<usize>) {
    out.set(0, x.to_vec().len());
}
