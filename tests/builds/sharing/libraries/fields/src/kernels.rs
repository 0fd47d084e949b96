use warpsmith::device::prelude::*;

#[kernel]
pub fn double(out: Each<u32>) {
    out.for_each(|(_, out)| *out = 2 * *out + crate::offset());
}
