use warpsmith::device::prelude::*;

#[kernel]
pub fn hoard(tile: Shared<f32, 65536>) {
    tile.set(0, 1.0);
}
