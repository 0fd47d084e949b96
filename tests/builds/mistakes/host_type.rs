use warpsmith::device::prelude::*;

#[kernel]
pub fn measure(out: Global<usize>) {
    out.set(0, size_of::<crate::host::Table>());
}
