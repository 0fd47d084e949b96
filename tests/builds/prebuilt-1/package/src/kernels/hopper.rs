use warpsmith::device::prelude::*;
use warpsmith::device::tensor::*;

#[kernel(block = 32, min_arch = "sm_90a")]
pub fn prefetch(source: TensorMap<u32, 16>, target: TensorMapMut<u32, 16>) {
    source.prefetch();
    target.prefetch();
}
