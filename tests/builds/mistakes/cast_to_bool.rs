use warpsmith::device::prelude::*;

#[kernel]
pub fn count(flags: &[u8], counts: Global<u32>) {
    counts.set(0, flags.cast::<bool>().len() as u32);
}
