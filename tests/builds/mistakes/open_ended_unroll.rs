use warpsmith::device::prelude::*;

#[kernel]
pub fn fill(len: usize, out: Global<usize>) {
    for i in unrolled(0..len) {
        out.set(i, i);
    }
}
