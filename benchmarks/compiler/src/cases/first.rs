//! The first sixteen kernels, which the compiler was tuned on before the others existed.

use std::array::from_fn;

use benchmarks_common::data::Rng;
use warpsmith::Launch;

use super::{Set, line, plane, set};
use crate::compare::{Outcome, both};
use crate::inputs::Run;
use crate::kernels::first as kernels;
use crate::peers::first as peers;

pub const SET: Set = set![
    stencil_2d,
    stencil_3d,
    convolution,
    life,
    mandelbrot,
    n_body,
    sparse_product,
    black_scholes,
    gelu,
    layer_norm,
    matmul,
    k_means,
    sha256,
    monte_carlo,
    binary_search,
    bitonic_sort
];

/// The width and height of an image with 512 MiB of floats.
const IMAGE: (usize, usize) = (16384, 8192);

fn stencil_2d(run: &Run) -> Outcome {
    let (width, height) = run.size(IMAGE, (70, 21));
    let x = &run.floats(width * height)?;
    both!(run, plane(width, height), out: [f32; width * height],
        kernels::stencil_2d(x, (out, width)), (x, out, width as i32, height as i32))
}

fn stencil_3d(run: &Run) -> Outcome {
    let n = run.size(512, 11);
    let x = &run.floats(n * n * n)?;
    both!(run, Launch::over([n; 3]).threads([32, 4, 2]), out: [f32; n * n * n],
        kernels::stencil_3d(x, out, n as u32), (x, out, n as i32))
}

fn convolution(run: &Run) -> Outcome {
    let (width, height) = run.size((IMAGE.0 - 6, IMAGE.1 - 6), (40, 11));
    let (x, filter) = (&run.floats((width + 6) * (height + 6))?, &run.floats(49)?);
    both!(run, plane(width, height), out: [f32; width * height],
        kernels::convolution(x, filter, (out, width)), (x, filter, out, width as i32, height as i32))
}

fn life(run: &Run) -> Outcome {
    let (width, height) = run.size(IMAGE, (70, 21));
    let cells = &run.random(width * height, |random| random.u8(0..2))?;
    both!(run, plane(width, height), out: [u8; width * height],
        kernels::life(cells, (out, width)), (cells, out, width as i32, height as i32))
}

fn mandelbrot(run: &Run) -> Outcome {
    let n = run.size(4096, 32);
    let scale = 2.5 / n as f32;
    both!(run, plane(n, n), out: [u32; n * n],
        kernels::mandelbrot(scale, 500, (out, n)), (scale, 500, out, n as i32, n as i32))
}

fn n_body(run: &Run) -> Outcome {
    let (n, mass) = run.size((1 << 16, 1e-4), (256, 1e-2));
    let body =
        |random: &mut Rng| from_fn::<_, 4, _>(|i| if i == 3 { mass } else { random.f32() * 2.0 - 1.0 });
    let bodies = &run.upload(run.draw(n, body).as_flattened())?;
    both!(run, line(n, 256), out: [f32; n * 4],
        kernels::n_body(bodies, out), (bodies.as_ptr().cast(), out.as_mut_ptr().cast(), n as i32))
}

fn sparse_product(run: &Run) -> Outcome {
    let rows = run.size(1 << 21, 64);
    let (starts, entries) = &run.lists(rows, 1..64)?;
    let (columns, values, x) = (&run.indices(*entries, rows)?, &run.floats(*entries)?, &run.floats(rows)?);
    both!(run, line(rows * 8, 256), out: [f32; rows],
        kernels::sparse_product(starts, columns, values, x, out), (starts, columns, values, x, out))
}

fn black_scholes(run: &Run) -> Outcome {
    let n = run.size(1 << 25, 300);
    let positive = || run.between(n, 0.5, 5.5);
    let (spots, strikes, years) = (&positive()?, &positive()?, &positive()?);
    both!(run, line(n, 256), out: [f32; n],
        kernels::black_scholes(spots, strikes, years, 0.02, 0.3, out),
        (spots, strikes, years, 0.02, 0.3, out, n as i32))
}

fn gelu(run: &Run) -> Outcome {
    let n = run.size(1 << 27, 300);
    let x = &run.floats(n)?;
    both!(run, line(n, 256), out: [f32; n], kernels::gelu(x, out), (x, out, n as i32))
}

fn layer_norm(run: &Run) -> Outcome {
    let rows = run.size(1 << 17, 8);
    let x = &run.floats(rows * 1024)?;
    both!(run, line(rows * 32, 256), out: [f32; rows * 1024],
        kernels::layer_norm(x, out, 1024), (x, out, 1024))
}

fn matmul(run: &Run) -> Outcome {
    let n = run.size(2048, 64);
    let x = &run.floats(n * n)?;
    both!(run, Launch::over([n; 2]).threads([32, 32]), out: [f32; n * n],
        kernels::matmul(x, x, out, n as u32), (x, x, out, n as i32))
}

fn k_means(run: &Run) -> Outcome {
    let n = run.size(1 << 23, 300);
    let (x, centres) = (&run.floats(n * 16)?, &run.floats(64 * 16)?);
    both!(run, line(n, 256), out: [u32; n],
        kernels::k_means(x, centres, out), (x.as_ptr().cast(), centres.as_ptr().cast(), 64, out, n as i32))
}

fn sha256(run: &Run) -> Outcome {
    let n = run.size(1 << 23, 256);
    let (words, constants) = (&run.words(n * 16)?, &run.words(64)?);
    both!(run, line(n, 256), out: [u32; n * 8],
        kernels::sha256(words, constants, out), (words.as_ptr().cast(), constants, out.as_mut_ptr().cast()))
}

fn monte_carlo(run: &Run) -> Outcome {
    let (n, draws) = run.size((1 << 20, 256), (300, 8));
    both!(run, line(n, 256), out: [u32; n], kernels::monte_carlo(draws, out), (draws, out, n as i32))
}

fn binary_search(run: &Run) -> Outcome {
    let (bits, n) = run.size((25, 1 << 24), (9, 300));
    let sorted = &run.upload(&Vec::from_iter((0..1u32 << bits).map(|index| index << (32 - bits))))?;
    let queries = &run.words(n)?;
    both!(run, line(n, 256), out: [u32; n],
        kernels::binary_search(sorted, queries, out), (sorted, 1 << bits, queries, out, n as i32))
}

fn bitonic_sort(run: &Run) -> Outcome {
    let runs = run.size(1 << 15, 2);
    let keys = &run.words(runs * 1024)?;
    both!(run, Launch::blocks(runs).threads(512), out: [u32; runs * 1024],
        kernels::bitonic_sort(keys, out), (keys, out))
}
