//! The half of the 32 kernels that is only timed.

use warpsmith::Launch;

use super::{Set, line, plane, set};
use crate::compare::{Outcome, both};
use crate::inputs::Run;
use crate::kernels::held_out::{algebra, cryptography, graphs, images, learning, records, simulation};
use crate::peers::held_out as peers;

pub const SET: Set = set![
    lennard_jones,
    runge_kutta,
    tridiagonal,
    vector_times_matrix,
    kronecker,
    relax_edges,
    random_walks,
    median_filter,
    stereo_match,
    cross_entropy,
    embedding_bag,
    adam,
    group_by,
    track_lengths,
    aes_counter,
    sha3_merkle
];

fn lennard_jones(run: &Run) -> Outcome {
    let side = run.size(90, 7);
    let n = side * side * side;
    // A jittered crystal. Coordinates are multiples of 1/64, so both sides find the same pairs within the cutoff.
    let mut atoms = run.draw(n, |random| [(); 3].map(|()| f32::from(random.u8(..8)) / 64.0));
    for (i, atom) in atoms.iter_mut().enumerate() {
        let cell = [i % side, i / side % side, i / (side * side)];
        atom.iter_mut().zip(cell).for_each(|(at, cell)| *at += 1.125 * cell as f32);
    }
    let near = (0..75).filter(|&k| k != 37).map(|k| k / 25 * side * side + k / 5 % 5 * side + k % 5);
    let centre = side * side + 2 * side + 2;
    let neighbours = near.flat_map(|offset| (0..n).map(move |i| ((i + n + offset - centre) % n) as u32));
    let (atoms, neighbours) = (&run.upload(&atoms)?, &run.upload(&Vec::from_iter(neighbours))?);
    let counts = &run.random(n, |random| random.u32(55..=74))?;
    both!(run, line(n, 128), out: [f32; 3 * n],
        simulation::lennard_jones(&atoms.cast()?, counts, neighbours, 2.5, &mut out.cast_mut()?),
        (atoms, counts, neighbours, 2.5, out.as_mut_ptr().cast(), n as i32))
}

fn runge_kutta(run: &Run) -> Outcome {
    let (n, steps) = run.size((2000, 2000), (70, 50));
    let starts = &run.random(n, |random| [(); 3].map(|()| 1.0 + 10.0 * random.f64()))?;
    both!(run, line(n, 64), out: [f64; 3 * n],
        simulation::runge_kutta(starts, steps, 5e-4, &mut out.cast_mut()?),
        (starts, steps as i32, 5e-4, out.as_mut_ptr().cast(), n as i32))
}

fn tridiagonal(run: &Run) -> Outcome {
    let (rows, n) = run.size((50, 250_000), (9, 150));
    let band = || run.floats(rows * n);
    let (below, above, rights, diagonal) = (&band()?, &band()?, &band()?, &run.between(rows * n, 2.5, 3.5)?);
    both!(run, line(n, 128), out: [f32; rows * n],
        algebra::tridiagonal(below, diagonal, above, rights, out, rows as u32, n as u32),
        (below, diagonal, above, rights, out, rows as i32, n as i32))
}

fn vector_times_matrix(run: &Run) -> Outcome {
    let (rows, columns) = run.size((3000, 10_000), (23, 70));
    let (x, matrix) = (&run.between(rows, -0.1, 0.1)?, &run.floats(rows * columns)?);
    both!(run, line(columns, 64), out: [f32; columns],
        algebra::vector_times_matrix(x, matrix, columns as u32, out),
        (x, matrix, rows as i32, columns as i32, out))
}

fn kronecker(run: &Run) -> Outcome {
    let (m, n) = run.size((100, 51), (5, 7));
    let (a, b, len) = (&run.floats(m * m)?, &run.floats(n * n)?, m * m * n * n);
    both!(run, line(len, 256), out: [f32; len],
        algebra::kronecker(a, b, m as u32, n as u32, out), (a, b, m as u32, n as u32, out))
}

fn relax_edges(run: &Run) -> Outcome {
    let (vertices, n) = run.size((2_000_000, 16_000_001), (100, 700));
    let edges =
        &run.random(n, |random| [random.u32(..vertices), random.u32(..vertices), random.u32(1..100)])?;
    let before =
        run.draw(vertices as usize, |random| if random.bool() { random.u32(..1000) } else { u32::MAX });
    let distances = &run.upload(&before)?;
    both!(
        run,
        line(n, 256),
        out = before,
        graphs::relax_edges(&edges.cast()?, distances, out),
        (edges.as_ptr().cast(), distances, out, n as i32)
    )
}

fn random_walks(run: &Run) -> Outcome {
    let n = run.size(500_009, 300);
    let (starts, edges) = &run.lists(n, 0..40)?;
    let targets = &run.indices(*edges, n)?;
    both!(run, line(n, 256), out: [u32; n],
        graphs::random_walks(starts, targets, 40, out), (starts, targets, 40, out, n as i32))
}

fn median_filter(run: &Run) -> Outcome {
    let (width, height) = run.size((6000, 4000), (45, 13));
    let image = &run.bytes(width * height)?;
    both!(run, plane(width, height), out: [u8; width * height],
        images::median_filter(image, (out, width)), (image, out, width as i32, height as i32))
}

fn stereo_match(run: &Run) -> Outcome {
    let (width, height, most) = run.size((1238, 371, 63), (35, 9, 7));
    let image = || run.bytes((width + 4) * (height + 4));
    let (left, right) = (&image()?, &image()?);
    both!(run, plane(width, height), out: [u8; width * height],
        images::stereo_match(left, right, most, (out, width)),
        (left, right, most as i32, out, width as i32, height as i32))
}

fn cross_entropy(run: &Run) -> Outcome {
    let (rows, classes) = run.size((1024, 50_257), (3, 700));
    let (logits, labels) = (&run.between(rows * classes, -8.0, 8.0)?, &run.indices(rows, classes)?);
    both!(run, Launch::blocks(rows).threads(256), out: [f32; rows],
        learning::cross_entropy(logits, labels, classes as u32, out), (logits, labels, classes as i32, out))
}

fn embedding_bag(run: &Run) -> Outcome {
    let (entries, width, bags) = run.size((300_000, 96, 50_001), (50, 40, 11));
    let (starts, len) = &run.lists(bags, 0..40)?;
    let (table, rows) = (&run.floats(entries * width)?, &run.indices(*len, entries)?);
    both!(run, plane(width, bags), out: [f32; width * bags],
        learning::embedding_bag(table, starts, rows, (out, width)),
        (table, starts, rows, out, width as i32, bags as i32))
}

fn adam(run: &Run) -> Outcome {
    let (n, blocks) = run.size((11_689_512, 2048), (1300, 2));
    let (rate, decay, betas, corrections) = (0.1, 0.05, [0.9, 0.99], [1.5, 10.0]);
    let ours = learning::Settings { rate, decay, betas, corrections };
    let theirs = peers::Settings { rate, decay, betas, corrections };
    let gradients = &run.floats(n)?;
    both!(
        run,
        Launch::blocks(blocks).threads(256),
        out = run.draw(3 * n, |random| 0.1 + random.f32()),
        learning::adam(ours, gradients, out),
        (theirs, gradients, out, n as i32)
    )
}

fn group_by(run: &Run) -> Outcome {
    let (n, blocks) = run.size((30_000_001, 1024), (3000, 2));
    let (groups, days) =
        (&run.random(n, |random| random.u16(..700))?, &run.random(n, |random| random.u16(..365))?);
    let amounts = &run.indices(n, 10_000)?;
    both!(
        run,
        Launch::blocks(blocks).threads(256),
        out = vec![0u64; 700],
        records::group_by(groups, days, amounts, 90, 272, out),
        (groups, days, amounts, 90, 272, out, 700, n as i32)
    )
}

fn track_lengths(run: &Run) -> Outcome {
    let (n, lengths) = run.size((5000, 500..3000), (150, 0..20));
    let (starts, len) = &run.lists(n, lengths)?;
    let fixes = &run.floats(2 * len)?;
    both!(run, line(n, 128), out: [f32; n],
        records::track_lengths(&fixes.cast()?, starts, out), (fixes.as_ptr().cast(), starts, out, n as i32))
}

fn aes_counter(run: &Run) -> Outcome {
    let n = run.size(6_000_001, 300);
    let (table, keys) = (&run.upload(&aes_round_table())?, &run.words(44)?);
    both!(run, line(n, 256), out: [u32; 4 * n],
        cryptography::aes_counter(table, keys, out), (table, keys, out.as_mut_ptr().cast(), n as i32))
}

fn sha3_merkle(run: &Run) -> Outcome {
    let n = run.size(1_000_000, 150);
    let children = &run.random(8 * n, |random| random.u64(..))?;
    both!(run, line(n, 128), out: [u64; 4 * n],
        cryptography::sha3_merkle(&children.cast()?, &mut out.cast_mut()?), (children, out, n as i32))
}

/// Each byte's substitute, times the first column of the mixing matrix.
fn aes_round_table() -> [u32; 256] {
    let double = |x: u8| x << 1 ^ if x >= 128 { 0x1b } else { 0 };
    // The powers of 3 are all the bytes but 0, and power `255 - k` is the inverse of power `k`.
    let powers = Vec::from_iter(std::iter::successors(Some(1), |&x| Some(x ^ double(x))).take(256));
    std::array::from_fn(|byte| {
        let inverse = powers.iter().position(|&x| usize::from(x) == byte).map_or(0, |k| powers[255 - k]);
        let s = (0..5).fold(0x63, |sum, bits| sum ^ inverse.rotate_left(bits));
        u32::from_be_bytes([double(s), s, s, double(s) ^ s])
    })
}
