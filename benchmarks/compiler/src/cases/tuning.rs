//! The half of the 32 kernels that may be studied.

use std::f32::consts::PI;

use warpsmith::Launch;

use super::{Set, line, plane, set};
use crate::compare::{Outcome, both};
use crate::inputs::Run;
use crate::kernels::tuning::{algebra, cryptography, graphs, images, learning, records, simulation};
use crate::peers::tuning as peers;

pub const SET: Set = set![
    lattice_boltzmann,
    boris_push,
    deposit_charge,
    cholesky_solve,
    fft,
    count_triangles,
    breadth_first,
    resize,
    nv12_to_rgba,
    ray_cast,
    max_pool,
    quantised_linear,
    parse_integers,
    edit_distance,
    chacha20,
    modular_power
];

fn lattice_boltzmann(run: &Run) -> Outcome {
    let (width, height) = run.size((3000, 1500), (37, 11));
    let (cells, w, h) = (&run.between(9 * width * height, 0.05, 0.15)?, width as u32, height as u32);
    both!(run, plane(width, height), out: [f32; cells.len()],
        simulation::lattice_boltzmann(cells, out, w, h, 1.7), (cells, out, w as i32, h as i32, 1.7))
}

fn boris_push(run: &Run) -> Outcome {
    let (n, side) = run.size((5_000_000, 60), (300, 5));
    let (particles, fields) = (&run.between(6 * n, 0.0, 1.0)?, &run.floats(6 * side * side * side)?);
    both!(run, line(n, 256), out: [f32; 6 * n],
        simulation::boris_push(&particles.cast()?, &fields.cast()?, side as u32, 0.2, &mut out.cast_mut()?),
        (particles.as_ptr().cast(), fields.as_ptr().cast(), side as i32, 0.2, out.as_mut_ptr().cast(), n as i32))
}

fn deposit_charge(run: &Run) -> Outcome {
    let (n, side) = run.size((10_000_000, 1000), (300, 9));
    let coordinates = || run.between(n, 0.0, side as f32 - 1.01);
    let (xs, ys, charges) = (&coordinates()?, &coordinates()?, &run.between(n, 0.5, 1.5)?);
    both!(
        run,
        line(n, 256),
        out = vec![0.0f32; side * side],
        simulation::deposit_charge(xs, ys, charges, out, side as u32),
        (xs, ys, charges, out, side as i32, n as i32)
    )
}

fn cholesky_solve(run: &Run) -> Outcome {
    let n = run.size(1_500_000, 150);
    // Only the lower half is read, and a heavy diagonal makes it positive definite.
    let mut matrices = run.draw(36 * n, |random| random.f32() * 0.4 - 0.2);
    matrices.chunks_mut(n).step_by(7).flatten().for_each(|diagonal| *diagonal += 1.5);
    let (matrices, rights) = (&run.upload(&matrices)?, &run.floats(6 * n)?);
    both!(run, line(n, 128), out: [f32; 6 * n],
        algebra::cholesky_solve(matrices, rights, out, n as u32), (matrices, rights, out, n as i32))
}

fn fft(run: &Run) -> Outcome {
    let count = run.size(30_000, 2);
    let twiddles = (0..256).map(|k| (-PI * k as f32 / 256.0).sin_cos()).flat_map(|(sin, cos)| [cos, sin]);
    let (signals, twiddles) = (&run.floats(count * 1024)?, &run.upload(&Vec::from_iter(twiddles))?);
    both!(run, Launch::blocks(count).threads(256), out: [f32; count * 1024],
        algebra::fft(signals, twiddles, out),
        (signals.as_ptr().cast(), twiddles.as_ptr().cast(), out.as_mut_ptr().cast()))
}

fn count_triangles(run: &Run) -> Outcome {
    let n = run.size(700_001, 300);
    let (starts, edges) = run.starts(n, 2..30);
    // As in a mesh, a vertex's neighbours have numbers near its own. Each is a random gap after the one before.
    let mut targets = run.draw(edges, |random| random.u32(1..8));
    for (vertex, ends) in starts.windows(2).enumerate() {
        let mut target = vertex.saturating_sub(32).min(n - 210) as u32;
        for gap in &mut targets[ends[0] as usize..ends[1] as usize] {
            target += *gap;
            *gap = target;
        }
    }
    let (starts, targets) = (&run.upload(&starts)?, &run.upload(&targets)?);
    both!(run, line(n, 128), out: [u32; n],
        graphs::count_triangles(starts, targets, out), (starts, targets, out, n as i32))
}

fn breadth_first(run: &Run) -> Outcome {
    let n = run.size(3_000_017, 300);
    let (starts, edges) = &run.lists(n, 0..24)?;
    let (targets, levels) = (&run.indices(*edges, n)?, &run.random(n, |random| random.i32(-8..4).max(-1))?);
    both!(run, line(n, 256), out: [i32; n],
        graphs::breadth_first(starts, targets, levels, 3, out), (starts, targets, levels, 3, out, n as i32))
}

fn resize(run: &Run) -> Outcome {
    let ((width, height), (columns, rows)) = run.size(((6000, 4000), (4500, 3000)), ((60, 20), (45, 15)));
    let (image, scale) = (&run.bytes(3 * width * height)?, width as f32 / columns as f32);
    both!(run, plane(columns, rows), out: [f32; 3 * columns * rows],
        images::resize(&image.cast()?, width as u32, height as u32, scale, (&mut out.cast_mut()?, columns)),
        (image, width as i32, height as i32, scale, out, columns as i32, rows as i32))
}

fn nv12_to_rgba(run: &Run) -> Outcome {
    let (width, height) = run.size((7680, 4320), (50, 14));
    let (luma, chroma) = (&run.bytes(width * height)?, &run.bytes(width * height / 2)?);
    both!(run, plane(width, height), out: [u32; width * height],
        images::nv12_to_rgba(luma, chroma, (out, width)), (luma, chroma, out, width as i32, height as i32))
}

fn ray_cast(run: &Run) -> Outcome {
    let (width, height, count) = run.size((1920, 1080, 200), (40, 22, 50));
    let ranges = [(-5.0, 10.0), (-3.0, 6.0), (6.0, 8.0), (0.1, 0.5)];
    let spheres = &run.random(count, |random| ranges.map(|(low, span)| low + span * random.f32()))?;
    let scale = 1.0 / width as f32;
    both!(run, Launch::over([width, height]).threads([16, 16]), out: [f32; width * height],
        images::ray_cast(&spheres.cast()?, scale, (out, width)),
        (spheres.as_ptr().cast(), count as i32, scale, out, width as i32, height as i32))
}

fn max_pool(run: &Run) -> Outcome {
    let (planes, side) = run.size((48 * 64, 112usize), (5, 15));
    let (x, n) = (&run.floats(planes * side * side)?, planes * side.div_ceil(2).pow(2));
    both!(run, line(n, 256), out: [f32; n],
        learning::max_pool(x, side as u32, out), (x, side as i32, out, n as i32))
}

fn quantised_linear(run: &Run) -> Outcome {
    let (rows, columns) = run.size((28_672, 8192), (7, 384));
    let (weights, scales) =
        (&run.words(rows * columns / 8)?, &run.between(rows * columns / 128, 0.002, 0.01)?);
    let x = &run.floats(columns)?;
    both!(run, line(rows * 32, 128), out: [f32; rows],
        learning::quantised_linear(weights, scales, x, out),
        (weights, scales, x, out, rows as i32, columns as i32))
}

fn parse_integers(run: &Run) -> Outcome {
    let n = run.size(8_000_003, 300);
    let (starts, len) = run.starts(n, 0..13);
    let mut text = run.draw(len, |random| if random.u8(..) == 0 { b'?' } else { random.u8(b'0'..=b'9') });
    for field in starts.windows(2).step_by(3).filter(|field| field[0] < field[1]) {
        text[field[0] as usize] = b'-';
    }
    let (text, starts) = (&run.upload(&text)?, &run.upload(&starts)?);
    both!(run, line(n, 256), out: [i64; n],
        records::parse_integers(text, starts, out), (text, starts, out, n as i32))
}

fn edit_distance(run: &Run) -> Outcome {
    let n = run.size(1_000_003, 150);
    let (starts, len) = &run.lists(n, 3..20)?;
    let (text, query) = (&run.random(*len, |random| random.u8(b'a'..=b'z'))?, &run.upload(b"accommodation")?);
    both!(run, line(n, 128), out: [u32; n],
        records::edit_distance(text, starts, query, out),
        (text, starts, query, query.len() as i32, out, n as i32))
}

fn chacha20(run: &Run) -> Outcome {
    let n = run.size(2_000_001, 300);
    let (key, plain) = (&run.words(8)?, &run.words(16 * n)?);
    both!(run, line(n, 256), out: [u32; 16 * n],
        cryptography::chacha20(key, plain, out),
        (key, plain.as_ptr().cast(), out.as_mut_ptr().cast(), n as i32))
}

fn modular_power(run: &Run) -> Outcome {
    let (n, modulus) = (run.size(2_000_000, 300), (1u64 << 63) - 25);
    // Each step of Newton's method doubles the bits that are right.
    let inverse = (0..6).fold(1u64, |x, _| x.wrapping_mul(modulus.wrapping_mul(x).wrapping_add(2)));
    let one = modulus.wrapping_neg() % modulus;
    let bases = &run.random(n, |random| random.u64(..modulus))?;
    let exponents = &run.random(n, |random| random.u64(..))?;
    both!(run, line(n, 256), out: [u64; n],
        cryptography::modular_power(bases, exponents, modulus, inverse, one, out),
        (bases, exponents, modulus, inverse, one, out, n as i32))
}
