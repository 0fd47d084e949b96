//! Camera pipelines and feature detection.

use warpsmith::device::prelude::*;

/// Smooths an image but keeps its edges. `space` and `range` are each `-1 / (2 * sigma^2)`.
#[kernel(block = [32, 8], fma)]
pub fn bilateral_filter(
    image: &[f32],
    height: i32,
    radius: i32,
    space: f32,
    range: f32,
    smooth: Each2d<f32>,
) {
    let width = smooth.width() as i32;
    for ([x, y], smooth) in smooth {
        let (x, y) = (x as i32, y as i32);
        let centre = image[(y * width + x) as usize];
        let (mut sum, mut total) = (0.0, 0.0);
        for dy in -radius..=radius {
            for dx in -radius..=radius {
                let (column, row) = ((x + dx).clamp(0, width - 1), (y + dy).clamp(0, height - 1));
                let value = image[(row * width + column) as usize];
                let change = value - centre;
                let weight = ((dx * dx + dy * dy) as f32 * space + change * change * range).exp();
                sum += weight * value;
                total += weight;
            }
        }
        *smooth = sum / total;
    }
}

/// The places before and after `at`, mirrored at the ends.
fn beside(at: usize, len: usize) -> (usize, usize) {
    (if at == 0 { 1 } else { at - 1 }, if at + 1 == len { at - 1 } else { at + 1 })
}

/// Interpolates an RGGB Bayer mosaic to RGB.
#[kernel(block = [32, 8])]
pub fn demosaic(raw: &[u8], height: u32, pixels: Each2d<[u8; 3]>) {
    let width = pixels.width();
    let at = |x: usize, y: usize| u32::from(raw[y * width + x]);
    for ([x, y], pixel) in pixels {
        let ((left, right), (up, down)) = (beside(x, width), beside(y, height as usize));
        let (own, across, along) = (at(x, y), at(left, y) + at(right, y), at(x, up) + at(x, down));
        let diagonal = || at(left, up) + at(right, up) + at(left, down) + at(right, down);
        let colour = match (x % 2, y % 2) {
            (0, 0) => [own, (across + along) / 4, diagonal() / 4],
            (1, 0) => [across / 2, own, along / 2],
            (0, 1) => [along / 2, own, across / 2],
            _ => [diagonal() / 4, (across + along) / 4, own],
        };
        *pixel = colour.map(|channel| channel as u8);
    }
}

/// The tone curve of each tile of 64 by 64 pixels, by histogram equalisation with a limit on contrast.
#[kernel(block = 256)]
pub fn equalise_tiles(
    image: &[u8],
    width: u32,
    height: u32,
    limit: u32,
    curves: Global<u8>,
    histogram: Shared<u32, 256>,
    scratch: Shared<u32, 8>,
) {
    const TILE: usize = 64;
    let (t, width, height) = (thread_idx().x, width as usize, height as usize);
    let (left, top) = (block_idx().x * TILE, block_idx().y * TILE);
    let (columns, rows) = (TILE.min(width - left), TILE.min(height - top));
    histogram.set(t, 0);
    sync_block();
    for i in (t..columns * rows).step_by(256) {
        let level = image[(top + i / columns) * width + left + i % columns];
        histogram.atomic_add(level.into(), 1);
    }
    sync_block();
    let count = histogram.get(t);
    let excess = block_reduce(count.saturating_sub(limit), &scratch, |a, b| a + b);
    let below = block_inclusive_scan(count.min(limit) + excess / 256, &scratch, |a, b| a + b);
    let tile = block_idx().y * grid_dim().x + block_idx().x;
    curves.set(tile * 256 + t, (below * 255 / (columns * rows) as u32) as u8);
}

/// The running sums along each row, which are the first pass of an integral image. A warp takes a row.
#[kernel(block = 128)]
pub fn integral_rows(image: &[u8], width: u32, sums: Global<u32>) {
    let (y, lane, width) = (global_idx().x / 32, lane_idx(), width as usize);
    let Some(row) = image.chunks_exact(width).nth(y) else { return };
    let mut carry = 0;
    for start in (0..width).step_by(32) {
        let x = start + lane;
        let sum = carry + warp_inclusive_scan(row.get(x).map_or(0, |&level| u32::from(level)), |a, b| a + b);
        if x < width {
            sums.set(y * width + x, sum);
        }
        carry = shuffle(sum, 31);
    }
}

#[rustfmt::skip]
const RING: [(isize, isize); 16] = [
    (0, -3), (1, -3), (2, -2), (3, -1), (3, 0), (3, 1), (2, 2), (1, 3),
    (0, 3), (-1, 3), (-2, 2), (-3, 1), (-3, 0), (-3, -1), (-2, -2), (-1, -3),
];

/// Whether a circle of 16 bits has 9 set in a row.
fn has_arc(bits: u32) -> bool {
    let twice = bits | bits << 16;
    (1..9).fold(twice, |run, shift| run & twice >> shift) != 0
}

/// The score of each FAST-9 corner, and 0 at other pixels.
#[kernel(block = [32, 8])]
pub fn fast_corners(image: &[u8], height: u32, threshold: i32, scores: Each2d<u32>) {
    let (width, height) = (scores.width(), height as usize);
    for ([x, y], score) in scores {
        if !(3..width - 3).contains(&x) || !(3..height - 3).contains(&y) {
            *score = 0;
            continue;
        }
        let centre = i32::from(image[y * width + x]);
        let (mut brighter, mut darker, mut contrast) = (0, 0, 0);
        for (k, &(dx, dy)) in RING.iter().enumerate() {
            let change =
                i32::from(image[y.wrapping_add_signed(dy) * width + x.wrapping_add_signed(dx)]) - centre;
            brighter |= u32::from(change > threshold) << k;
            darker |= u32::from(change < -threshold) << k;
            contrast += change.unsigned_abs();
        }
        *score = if has_arc(brighter) || has_arc(darker) { contrast } else { 0 };
    }
}

/// JPEG's cosine transform of each 8 by 8 pixels, divided by the quantiser's steps. Edge pixels are repeated.
#[kernel(block = [8, 8], fma)]
pub fn cosine_blocks(
    image: &[u8],
    width: u32,
    height: u32,
    basis: &[f32],
    steps: &[f32],
    coefficients: Global<f32>,
    pixels: Shared<f32, 64>,
    rows: Shared<f32, 64>,
) {
    let (u, v, width) = (thread_idx().x, thread_idx().y, width as usize);
    let (x, y) = (global_idx().x.min(width - 1), global_idx().y.min(height as usize - 1));
    pixels.set(v * 8 + u, f32::from(image[y * width + x]) - 128.0);
    sync_block();
    rows.set(v * 8 + u, (0..8).map(|k| basis[u * 8 + k] * pixels.get(v * 8 + k)).sum());
    sync_block();
    let sum: f32 = (0..8).map(|k| basis[v * 8 + k] * rows.get(k * 8 + u)).sum();
    let block = block_idx().y * grid_dim().x + block_idx().x;
    coefficients.set(block * 64 + v * 8 + u, sum / steps[v * 8 + u]);
}

/// Each edge pixel votes for a line at every angle. A row of votes has the distances from `-reach` to `reach`.
#[kernel(block = [32, 8])]
pub fn hough_lines(
    edges: &[u8],
    width: u32,
    height: u32,
    angles: &[[f32; 2]],
    reach: i32,
    votes: Global<u32>,
) {
    let (x, y) = (global_idx().x, global_idx().y);
    if x >= width as usize || y >= height as usize || edges[y * width as usize + x] == 0 {
        return;
    }
    let bins = 2 * reach as usize + 1;
    for (angle, &[cos, sin]) in angles.iter().enumerate() {
        // Both sides fuse by hand, so that they round to the same bin.
        let distance = (x as f32).mul_add(cos, y as f32 * sin).round() as i32;
        votes.atomic_add(angle * bins + (distance + reach) as usize, 1);
    }
}
