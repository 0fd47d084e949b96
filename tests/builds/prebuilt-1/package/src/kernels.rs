use warpsmith::device::prelude::*;

pub mod hopper;

const ON: bool = cfg!(all(twice, feature = "on", not(feature = "off"))) && option_env!("FORMAT_1").is_some();

#[kernel]
pub fn copy(from: &[u32], to: Each<u32>) {
    to.for_each(|(i, to)| *to = from[i] + if ON { numbers::STEP } else { 0 });
}

#[kernel(block = [2, 2], stack = 2048, for T in [u8, f64])]
pub fn paint<T: Pod>(color: [T; 3], image: Each2d<[T; 3]>, tile: Shared<T, 4>, more: SharedSlice<u32>) {
    tile.set(0, color[0]);
    more.set(0, 1);
    image.for_each(|(_, pixel)| *pixel = color);
}

#[kernel]
pub fn clear(image: Each2d<u32>) {
    for (_, pixel) in image {
        *pixel = 0;
    }
}

/// # Safety
///
/// Each pointer is to a number.
#[kernel]
pub unsafe fn show(from: *const u32, to: *mut u32) {
    println!("shown");
    // SAFETY: passed on from the caller.
    unsafe { *to = *from }
}
