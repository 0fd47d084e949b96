use warpsmith::device::prelude::*;

/// Sets each element to the combination of four threads' values.
pub fn combine_four<T: Pod>(input: &[T], out: Each<T>, combine: impl Fn(T, T) -> T) {
    let all = lanes::across_warp(input[thread_idx().x], combine);
    out.for_each(|(_, out)| *out = all);
}

pub fn shout(text: &str) -> usize {
    text.to_uppercase().len()
}

pub fn base() -> u32 {
    left::value()
}
