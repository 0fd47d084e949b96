use warpsmith::device::prelude::*;

pub const OTHERS: u32 = 500_000;

#[kernel]
pub fn clear(out: Each<u32>) {
    out.for_each(|(_, out)| *out = 0);
}
