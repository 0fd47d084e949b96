pub mod hopper;
#[cfg(not(warpsmith_gpu))]
pub mod mistakes;
pub mod portable;
pub mod products;
