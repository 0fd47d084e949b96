//! The stages. Only exact arithmetic is used, so a GPU and the CPU give the same bytes.

use warpsmith::device::prelude::*;

/// The side of the square that one block blurs.
pub const TILE: usize = 16;
/// Binomial weights, which approach a Gaussian. They sum to 256.
pub const WEIGHTS: [u32; 9] = [1, 8, 28, 56, 70, 56, 28, 8, 1];
const RADIUS: usize = WEIGHTS.len() / 2;
/// A tile with its border.
const SPAN: usize = TILE + 2 * RADIUS;

/// Renders a Julia set.
#[kernel]
pub fn fractal(image: Each2d<[u8; 4]>) {
    let (width, height) = (image.width() as f32, image.height() as f32);
    for ([x, y], pixel) in image {
        let (mut re, mut im) =
            ((x as f32 - width / 2.0) * 3.2 / width, (y as f32 - height / 2.0) * 3.2 / width);
        let mut steps = 0u8;
        while steps < 255 && re * re + im * im < 4.0 {
            (re, im) = (re * re - im * im - 0.8, (2.0 * re).mul_add(im, 0.156));
            steps += 1;
        }
        *pixel = [steps, steps.saturating_mul(2), steps.saturating_mul(4), 255];
    }
}

/// The brightness of each pixel, on black where it is transparent.
#[kernel]
pub fn brightness(image: &[[u8; 4]], gray: EachVector<u8, 4>) {
    for gray in gray {
        gray.set(gray.read(image).map(|pixel| {
            let [red, green, blue, alpha] = pixel.map(u32::from);
            ((54 * red + 183 * green + 19 * blue) * alpha / (256 * 255)) as u8
        }));
    }
}

/// Blurs one tile a block: along the rows into shared memory, then down the columns. Edges repeat outwards.
#[kernel(block = [TILE, TILE])]
pub fn blur(
    input: &[u8],
    [width, height]: [usize; 2],
    output: Global<u8>,
    pixels: Shared<u8, { SPAN * SPAN }>,
    row_sums: Shared<u32, { SPAN * TILE }>,
) {
    let (input, output) = (input.matrix(height, width), output.matrix(height, width));
    let (pixels, row_sums) = (pixels.matrix(SPAN, SPAN), row_sums.matrix(SPAN, TILE));
    // Tiles are numbered along x alone, where the grid has room for any image.
    let (tile, across, t) = (block_idx().x, width.div_ceil(TILE), thread_idx());
    let (left, top) = (tile % across * TILE, tile / across * TILE);

    for y in (t.y..SPAN).step_by(TILE) {
        for x in (t.x..SPAN).step_by(TILE) {
            let nearest = |at: usize, len: usize| at.saturating_sub(RADIUS).min(len - 1);
            pixels.set(y, x, input.get(nearest(top + y, height), nearest(left + x, width)));
        }
    }
    sync_block();
    for y in (t.y..SPAN).step_by(TILE) {
        row_sums.set(y, t.x, weigh(|step| pixels.get(y, t.x + step).into()));
    }
    sync_block();
    if left + t.x < width && top + t.y < height {
        let sum = weigh(|step| row_sums.get(t.y + step, t.x));
        output.set(top + t.y, left + t.x, ((sum + (1 << 15)) >> 16) as u8);
    }
}

fn weigh(sample: impl Fn(usize) -> u32) -> u32 {
    WEIGHTS.iter().enumerate().map(|(step, weight)| weight * sample(step)).sum()
}

/// The length of the Sobel gradient.
#[kernel]
pub fn edges(input: &[u8], output: Each2d<u8>) {
    let input = input.matrix(output.height(), output.width());
    for ([x, y], edge) in output {
        let around = |at: usize, len: usize| [at.saturating_sub(1), at, (at + 1).min(len - 1)];
        let row = |y| around(x, input.columns()).map(|x| i32::from(input.get(y, x)));
        let [[a, b, c], [d, _, f], [g, h, i]] = around(y, input.rows()).map(row);
        let (across, down) = (c + 2 * f + i - a - 2 * d - g, g + 2 * h + i - a - 2 * b - c);
        *edge = ((across * across + down * down) as f32).sqrt() as u8;
    }
}

/// Counts each value in shared memory, then adds the block's counts to the image's.
#[kernel(block = 256)]
pub fn histogram(image: &[u8], counts: Global<u64>, own: Shared<u32, 256>) {
    let value = thread_idx().x;
    own.set(value, 0);
    sync_block();
    for i in (global_idx().x..image.len()).step_by(global_dim().x) {
        own.atomic_add(image[i].into(), 1);
    }
    sync_block();
    counts.atomic_add(value, own.get(value).into());
}

/// Maps each value to its rank among the pixels. The darkest stays black. Launch one block.
#[kernel(block = 256)]
pub fn levels(counts: &[u64], levels: Global<u8>, warp_totals: Shared<u64, 8>) {
    let value = thread_idx().x;
    let mut up_to_here = counts[value];
    for step in (0..warp_size().ilog2()).map(|power| 1 << power) {
        let below = shuffle_up(up_to_here, step);
        up_to_here += if lane_idx() >= step { below } else { 0 };
    }
    if lane_idx() == warp_size() - 1 {
        warp_totals.set(value / warp_size(), up_to_here);
    }
    sync_block();
    let before = |value: usize| (0..value / warp_size()).map(|warp| warp_totals.get(warp)).sum::<u64>();
    let darkest = counts.iter().copied().find(|&count| count > 0).unwrap_or(0);
    let rank = (before(value) + up_to_here).saturating_sub(darkest);
    levels.set(value, (rank * 255 / (before(256) - darkest).max(1)) as u8);
}

#[kernel]
pub fn apply_levels(levels: &[u8], image: EachVector<u8, 16>) {
    for pixels in image {
        pixels.set(pixels.get().map(|value| levels[usize::from(value)]));
    }
}
