use warpsmith::device::prelude::*;

#[kernel]
pub fn collect(x: &[u32], out: Global<usize>) {
    let odd: Vec<_> = x.iter().filter(|x| *x % 2 == 1).collect();
    out.set(0, odd.len());
}
