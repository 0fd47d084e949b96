use warpsmith::device::prelude::*;

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: Each<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

#[kernel(block = 256)]
pub fn reverse_blocks(input: &[u32], output: Global<u32>, tile: Shared<u32, 256>) {
    let (t, i) = (thread_idx().x, global_idx().x);
    tile.set(t, input[i]);
    sync_block();
    output.set(i, tile.get(255 - t));
}
