//! Ordinary kernels in safe Rust. Each has a peer with the same algorithm in peers/first.cu.
//!
//! nvcc fuses multiplies and adds unasked, so those that have any say `fma`.
#![forbid(unsafe_code)]

use core::array::from_fn;
use core::f32::consts::FRAC_1_SQRT_2;

use warpsmith::device::prelude::*;

/// One step of heat diffusion in a plane, whose edge stays as it is.
#[kernel(block = [32, 8], fma)]
pub fn stencil_2d(input: &[f32], output: Each2d<f32>) {
    let (width, height) = (output.width(), output.height());
    for ([x, y], output) in output {
        let i = y * width + x;
        *output = if x == 0 || y == 0 || x == width - 1 || y == height - 1 {
            input[i]
        } else {
            0.6 * input[i] + 0.1 * (input[i - 1] + input[i + 1] + input[i - width] + input[i + width])
        };
    }
}

/// The same in a cube of side `n`.
#[kernel(block = [32, 4, 2], fma)]
pub fn stencil_3d(input: &[f32], output: Global<f32>, n: u32) {
    let (at, n) = (global_idx(), n as usize);
    if at.x >= n || at.y >= n || at.z >= n {
        return;
    }
    let i = (at.z * n + at.y) * n + at.x;
    let mut value = input[i];
    if [at.x, at.y, at.z].iter().all(|&c| c > 0 && c < n - 1) {
        let around =
            input[i - 1] + input[i + 1] + input[i - n] + input[i + n] + input[i - n * n] + input[i + n * n];
        value = 0.4 * value + 0.1 * around;
    }
    output.set(i, value);
}

/// The pull of all bodies on each. A body is a position and a mass, and there are whole blocks of them.
#[kernel(block = 256, fma)]
pub fn n_body(bodies: &[f32], pulls: Global<f32>, tile: Shared<f32, 1024>) {
    let (bodies, tile, t) = (bodies.vectors::<4>(), tile.vectors::<4>(), thread_idx().x);
    let (own, mut pull) = (bodies.get(global_idx().x), [0.0; 4]);
    for block in 0..bodies.len() / 256 {
        tile.set(t, bodies.get(block * 256 + t));
        sync_block();
        for j in 0..256 {
            let other = tile.get(j);
            let d: [f32; 3] = from_fn(|axis| other[axis] - own[axis]);
            let near = (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01).rsqrt();
            let strength = other[3] * near * near * near;
            for axis in 0..3 {
                pull[axis] += d[axis] * strength;
            }
        }
        sync_block();
    }
    pulls.vectors::<4>().set(global_idx().x, pull);
}

/// A filter of 7 by 7 over an image that is 6 wider and higher than the output.
#[kernel(block = [32, 8], fma)]
pub fn convolution(image: &[f32], filter: &[f32], output: Each2d<f32>) {
    let (image, filter) = (image.matrix(output.height() + 6, output.width() + 6), filter.matrix(7, 7));
    for ([x, y], output) in output {
        let (window, mut sum) = (image.tile([y, x], [7, 7]), 0.0);
        for row in 0..7 {
            for column in 0..7 {
                sum += window.get(row, column) * filter.get(row, column);
            }
        }
        *output = sum;
    }
}

/// A matrix in compressed rows times a vector, with 8 lanes for each row.
#[kernel(block = 256, fma)]
pub fn sparse_product(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: Global<f32>) {
    let (row, lane) = (global_idx().x / 8, thread_idx().x % 8);
    let mut sum = 0.0;
    for i in (starts[row] as usize + lane..starts[row + 1] as usize).step_by(8) {
        sum += values[i] * x[columns[i] as usize];
    }
    for mask in [4, 2, 1] {
        sum += shuffle_xor(sum, mask);
    }
    if lane == 0 {
        y.set(row, sum);
    }
}

/// The prices of European calls.
#[kernel(block = 256, fma)]
pub fn black_scholes(
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    rate: f32,
    volatility: f32,
    calls: Each<f32>,
) {
    let normal = |d: f32| 0.5 * erfc(-d * FRAC_1_SQRT_2);
    for (i, call) in calls {
        let (spot, strike, years) = (spots[i], strikes[i], years[i]);
        let spread = volatility * years.sqrt();
        let d = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * years) / spread;
        *call = spot * normal(d) - strike * (-rate * years).exp() * normal(d - spread);
    }
}

/// The compression function of SHA-256 on each 16 words, from a state of the first 8 `constants`.
#[kernel(block = 256)]
pub fn sha256(messages: &[u32], constants: &[u32], digests: Global<u32>) {
    let (i, constants) = (global_idx().x, &constants[..64]);
    let mut w = messages.vectors::<16>().get(i);
    let mut state: [u32; 8] = from_fn(|word| constants[word]);
    for round in unrolled(0..64) {
        if round >= 16 {
            let (x, y) = (w[(round + 1) % 16], w[(round + 14) % 16]);
            w[round % 16] = w[round % 16]
                .wrapping_add(x.rotate_right(7) ^ x.rotate_right(18) ^ (x >> 3))
                .wrapping_add(w[(round + 9) % 16])
                .wrapping_add(y.rotate_right(17) ^ y.rotate_right(19) ^ (y >> 10));
        }
        let [a, b, c, d, e, f, g, h] = state;
        let first = h
            .wrapping_add(e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25))
            .wrapping_add((e & f) ^ (!e & g))
            .wrapping_add(constants[round])
            .wrapping_add(w[round % 16]);
        let second = (a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22))
            .wrapping_add((a & b) ^ (a & c) ^ (b & c));
        state = [first.wrapping_add(second), a, b, c, d.wrapping_add(first), e, f, g];
    }
    digests.vectors::<8>().set(i, from_fn(|word| state[word].wrapping_add(constants[word])));
}

/// The steps that each point takes to leave the Mandelbrot set.
#[kernel(block = [32, 8])]
pub fn mandelbrot(scale: f32, most: u32, steps: Each2d<u32>) {
    for ([x, y], steps) in steps {
        let (cx, cy) = ((x as f32).mul_add(scale, -2.0), (y as f32).mul_add(scale, -1.25));
        let (mut zx, mut zy, mut step) = (0.0f32, 0.0f32, 0);
        while step < most && zx.mul_add(zx, zy * zy) <= 4.0 {
            (zx, zy) = (zx.mul_add(zx, zy.mul_add(-zy, cx)), (2.0 * zx).mul_add(zy, cy));
            step += 1;
        }
        *steps = step;
    }
}

/// The nearest centre to each point, in 16 dimensions.
#[kernel(block = 256, fma)]
pub fn k_means(points: &[f32], centres: &[f32], nearest: Each<u32>) {
    for (i, nearest) in nearest {
        let (point, centres) = (points.vectors::<16>().get(i), centres.vectors::<16>());
        let (mut least, mut best) = (f32::INFINITY, 0);
        for index in 0..centres.len() {
            let mut distance = 0.0;
            for (p, c) in point.into_iter().zip(centres.get(index)) {
                distance += (p - c) * (p - c);
            }
            if distance < least {
                (least, best) = (distance, index as u32);
            }
        }
        *nearest = best;
    }
}

/// Counts the random points, from Philox, that lie in a quarter circle.
#[kernel(block = 256)]
pub fn monte_carlo(draws: u32, hits: Each<u32>) {
    for (i, hits) in hits {
        let mut count = 0;
        for draw in 0..draws {
            let (mut c, mut key) = ([draw, i as u32, 0, 0], [1u32, 2u32]);
            for _ in 0..10 {
                let (p, q) = (u64::from(c[0]) * 0xd251_1f53, u64::from(c[2]) * 0xcd9e_8d57);
                c = [(q >> 32) as u32 ^ c[1] ^ key[0], q as u32, (p >> 32) as u32 ^ c[3] ^ key[1], p as u32];
                key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
            }
            let [a, b, c, d] = c.map(|word| (word >> 8) as f32 / 16_777_216.0);
            count += u32::from(a.mul_add(a, b * b) < 1.0) + u32::from(c.mul_add(c, d * d) < 1.0);
        }
        *hits = count;
    }
}

/// The number of `sorted` values below each query.
#[kernel(block = 256)]
pub fn binary_search(sorted: &[u32], queries: &[u32], places: Each<u32>) {
    for (i, place) in places {
        let (query, mut low, mut high) = (queries[i], 0, sorted.len());
        while low < high {
            let middle = (low + high) / 2;
            if sorted[middle] < query {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        *place = low as u32;
    }
}

/// The activation of that name, in its form with `tanh`.
#[kernel(block = 256, fma)]
pub fn gelu(input: &[f32], output: Each<f32>) {
    for (i, output) in output {
        let x = input[i];
        *output = 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044_715 * x * x * x)).tanh());
    }
}

/// The textbook product in tiles, for a side `n` that is a multiple of 32.
#[kernel(block = [32, 32], fma)]
pub fn matmul(
    a: &[f32],
    b: &[f32],
    c: Global<f32>,
    n: u32,
    a_tile: Shared<f32, 1024>,
    b_tile: Shared<f32, 1024>,
) {
    let (n, t, at) = (n as usize, thread_idx(), global_idx());
    let (a_tile, b_tile) = (a_tile.matrix(32, 32), b_tile.matrix(32, 32));
    let mut sum = 0.0;
    for step in 0..n / 32 {
        a_tile.set(t.y, t.x, a[at.y * n + step * 32 + t.x]);
        b_tile.set(t.y, t.x, b[(step * 32 + t.y) * n + at.x]);
        sync_block();
        for k in 0..32 {
            sum += a_tile.get(t.y, k) * b_tile.get(k, t.x);
        }
        sync_block();
    }
    c.set(at.y * n + at.x, sum);
}

/// Sorts each 1024 keys by a bitonic network.
#[kernel(block = 512)]
pub fn bitonic_sort(input: &[u32], output: Global<u32>, keys: Shared<u32, 1024>) {
    let (t, start) = (thread_idx().x, block_idx().x * 1024);
    keys.set(t, input[start + t]);
    keys.set(t + 512, input[start + t + 512]);
    for stage in 1..11 {
        for step in (0..stage).rev() {
            sync_block();
            let stride = 1 << step;
            let low = 2 * t - (t & (stride - 1));
            let (a, b) = (keys.get(low), keys.get(low + stride));
            if (a > b) == (low >> stage & 1 == 0) {
                keys.set(low, b);
                keys.set(low + stride, a);
            }
        }
    }
    sync_block();
    output.set(start + t, keys.get(t));
    output.set(start + t + 512, keys.get(t + 512));
}

/// Gives each row a mean of 0 and a variance of 1, with a warp for each row.
#[kernel(block = 256, fma)]
pub fn layer_norm(input: &[f32], output: Global<f32>, columns: u32) {
    let (row, lane, columns) = (global_idx().x / 32, thread_idx().x % 32, columns as usize);
    let (input, output) = (&input[row * columns..][..columns], output.part(row * columns, columns));
    let (mut sum, mut squares) = (0.0, 0.0);
    for i in (lane..columns).step_by(32) {
        sum += input[i];
        squares += input[i] * input[i];
    }
    for mask in [16, 8, 4, 2, 1] {
        sum += shuffle_xor(sum, mask);
        squares += shuffle_xor(squares, mask);
    }
    let mean = sum / columns as f32;
    let scale = (squares / columns as f32 - mean * mean + 1e-5).rsqrt();
    for i in (lane..columns).step_by(32) {
        output.set(i, (input[i] - mean) * scale);
    }
}

/// One generation of the game of life on a torus.
#[kernel(block = [32, 8])]
pub fn life(cells: &[u8], next: Each2d<u8>) {
    let (width, height) = (next.width(), next.height());
    let cells = cells.matrix(height, width);
    let around =
        |c: usize, n: usize| [if c == 0 { n - 1 } else { c - 1 }, c, if c == n - 1 { 0 } else { c + 1 }];
    for ([x, y], next) in next {
        let mut alive = 0;
        for row in around(y, height) {
            for column in around(x, width) {
                alive += u32::from(cells.get(row, column));
            }
        }
        *next = u8::from(alive == 3 || alive == 4 && cells.get(y, x) == 1);
    }
}
