use warpsmith::device::prelude::*;

#[kernel]
pub fn dot(a: &[[i16; 2]], b: &[[i16; 2]], sums: Each<i32>) {
    sums.for_each(|(i, sum)| *sum = packed_dot(a[i], b[i], 0));
}
