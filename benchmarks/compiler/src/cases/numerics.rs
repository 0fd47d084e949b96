//! Simulation, linear algebra, signal processing and neural networks.

use std::array::from_fn;
use std::f32::consts::PI;

use warpsmith::Launch;

use super::{Set, line, plane, set};
use crate::compare::{Before, Outcome, both, compare};
use crate::inputs::Run;
use crate::kernels::numerics::{algebra, grids, inference, particles, signals, training};
use crate::peers::numerics as peers;

pub const SET: Set = set![
    sph_density,
    angle_forces,
    kepler_positions,
    hodgkin_huxley,
    ising_sweep,
    euler_step,
    american_puts,
    render_volume,
    conjugate_update,
    invert_matrices,
    sampled_product,
    jacobi_eigenvalues,
    gram_schmidt,
    biquad_cascade,
    back_project,
    paged_attention,
    rotary_embedding,
    route_experts,
    quantise_activations,
    selective_scan,
    suppression_masks,
    lstm_cell,
    swiglu_backward,
    batch_norm_backward
];

/// The fields of `len` records, each field between its own bounds.
fn records<const N: usize>(run: &Run, len: usize, bounds: [(f64, f64); N]) -> Vec<f64> {
    let mut fields = run.draw(N * len, |random| f64::from(random.f32()));
    for (field, (low, high)) in fields.iter_mut().zip(bounds.iter().cycle()) {
        *field = low + (high - low) * *field;
    }
    fields
}

fn single(values: Vec<f64>) -> Vec<f32> {
    values.into_iter().map(|value| value as f32).collect()
}

fn sph_density(run: &Run) -> Outcome {
    let (side, radius) = (run.size(60usize, 3), 0.25);
    let (starts, n) = run.starts(side.pow(3), 4..13);
    let mut droplets = run.draw(n, |random| from_fn::<f32, 4, _>(|_| 0.99 * random.f32()));
    for (cell, ends) in starts.windows(2).enumerate() {
        for droplet in &mut droplets[ends[0] as usize..ends[1] as usize] {
            for (p, corner) in droplet.iter_mut().zip([cell % side, cell / side % side, cell / side / side]) {
                *p = (corner as f32 + *p) * radius;
            }
        }
    }
    let (droplets, starts) = (&run.upload(&droplets)?, &run.upload(&starts)?);
    both!(run, line(n, 128), out: [f32; n],
        particles::sph_density(&droplets.cast()?, starts, side as u32, radius, out),
        (droplets.as_ptr().cast(), starts, side as i32, radius, out, n as i32))
}

fn angle_forces(run: &Run) -> Outcome {
    let (n, period) = (run.size(4_000_003, 300), 50.0);
    // The atoms form a zigzag chain, so no angle is nearly straight.
    let mut positions = records(run, n + 2, [(0.0, 0.3); 3]);
    for (atom, position) in positions.chunks_mut(3).enumerate() {
        position[0] = (position[0] + atom as f64) % period;
        position[1] += (atom % 2) as f64;
    }
    let angles = Vec::from_iter((0..n as u32).map(|i| [i, i + 1, i + 2, i % 7]));
    let (angles, positions) = (&run.upload(&angles)?, &run.upload(&positions)?);
    let springs = &run.upload(&records(run, 7, [(20.0, 80.0), (1.7, 2.1)]))?;
    both!(
        run,
        line(n, 128),
        out = vec![0.0f64; positions.len()],
        particles::angle_forces(&angles.cast()?, &springs.cast()?, &positions.cast()?, period, out),
        (angles.as_ptr().cast(), springs.as_ptr().cast(), positions, period, out, n as i32)
    )
}

fn kepler_positions(run: &Run) -> Outcome {
    let n = run.size(4_000_003, 300);
    let bounds = [(0.5, 5.0), (0.0, 0.8), (0.0, 1.5), (0.0, 6.2), (0.0, 6.2), (0.0, 6.2)];
    let orbits = &run.upload(&records(run, n, bounds))?;
    both!(run, line(n, 128), out: [f64; 3 * n],
        particles::kepler_positions(&orbits.cast()?, 25.0, &mut out.cast_mut()?),
        (orbits.as_ptr().cast(), 25.0, out.as_mut_ptr().cast(), n as i32))
}

fn hodgkin_huxley(run: &Run) -> Outcome {
    let n = run.size(3_000_017, 300);
    // The neurons start near rest, and the launch ends before any of them fires.
    let neurons = single(records(run, n, [(-75.0, -55.0), (0.03, 0.1), (0.4, 0.7), (0.3, 0.4)]));
    let inputs = &run.between(n, 0.0, 10.0)?;
    both!(
        run,
        line(n, 256),
        out = neurons,
        particles::hodgkin_huxley(inputs, 0.01, 25, &mut out.cast_mut()?),
        (inputs, 0.01, 25, out.as_mut_ptr().cast(), n as i32)
    )
}

fn ising_sweep(run: &Run) -> Outcome {
    let side = run.size(400usize, 10);
    let spins = run.draw(side.pow(3), |random| if random.u8(..) < 128 { 1 } else { u8::MAX });
    let chances = &run.upload(&from_fn::<f32, 4, _>(|k| (-0.88 * k as f32).exp()))?;
    both!(
        run,
        Launch::over([side / 2, side, side]).threads([32, 4, 2]),
        out = spins,
        grids::ising_sweep(&mut out.cast_mut()?, chances, side as u32, 1, 2024),
        (out.as_mut_ptr().cast(), chances, side as i32, 1, 2024)
    )
}

fn euler_step(run: &Run) -> Outcome {
    let n = run.size(3_000_017, 300);
    let cells = single(records(run, n, [(0.8, 1.2), (-0.5, 0.5), (-0.5, 0.5), (-0.5, 0.5), (2.0, 3.0)]));
    let mut faces = run.draw(4 * n, |random| {
        let [x, y, z] = from_fn(|_| random.f32() - 0.499);
        let length = (x * x + y * y + z * z).sqrt();
        let [x, y, z, area] = [x / length, y / length, z / length, 0.5 + random.f32()].map(f32::to_bits);
        [x, y, z, area, random.u32(..200)]
    });
    // As in a mesh, a cell's neighbours have numbers near its own. One face in 50 is a wall.
    for (i, [.., neighbour]) in faces.iter_mut().enumerate() {
        *neighbour =
            if *neighbour < 4 { u32::MAX } else { ((i / 4 + n + *neighbour as usize - 100) % n) as u32 };
    }
    let (cells, faces, volumes) = (&run.upload(&cells)?, &run.upload(&faces)?, &run.between(n, 0.5, 1.5)?);
    both!(run, line(n, 128), out: [f32; 5 * n],
        grids::euler_step(&cells.cast()?, &faces.cast()?, volumes, 0.05, &mut out.cast_mut()?),
        (cells.as_ptr().cast(), faces.as_ptr().cast(), volumes, 0.05, out.as_mut_ptr().cast(), n as i32))
}

fn american_puts(run: &Run) -> Outcome {
    let (n, steps) = run.size((12_000, 250), (5, 37));
    let puts = &run.upload(&records(run, n, [(80.0, 120.0), (80.0, 120.0), (0.25, 2.0), (0.15, 0.5)]))?;
    both!(run, Launch::blocks(n).threads(256), out: [f64; n],
        grids::american_puts(&puts.cast()?, 0.04, steps, out), (puts.as_ptr().cast(), 0.04, steps as i32, out))
}

fn render_volume(run: &Run) -> Outcome {
    let (width, height, side, samples) = run.size((1920, 1080, 256usize, 128), (37, 21, 11, 19));
    // The cloud is smooth, so that rounding in a sample's position hardly changes its value.
    let wave = Vec::from_iter((0..side).map(|i| (9.0 * i as f32 / side as f32).sin()));
    let voxel =
        |i: usize| 110.0 + 100.0 * wave[i % side] * wave[i / side % side] + 10.0 * wave[i / side / side];
    let voxels = &run.upload(&Vec::from_iter((0..side.pow(3)).map(|i| voxel(i) as u8)))?;
    both!(run, Launch::over([width, height]).threads([16, 16]), out: [f32; 4 * width * height],
        grids::render_volume(voxels, side as u32, samples, 16.0, (&mut out.cast_mut()?, width)),
        (voxels, side as i32, samples as i32, 16.0, out.as_mut_ptr().cast(), width as i32, height as i32))
}

fn conjugate_update(run: &Run) -> Outcome {
    let (n, blocks) = run.size((12_000_017, 2048), (1300, 2));
    let doubles = |len| run.draw(len, |random| f64::from(random.f32()) - 0.5);
    let (direction, product) = (&run.upload(&doubles(n))?, &run.upload(&doubles(n))?);
    // The output holds the solution and the residual, each padded to whole blocks, and then the norm.
    let (shape, padded) = (Launch::blocks(blocks).threads(256), n.next_multiple_of(256));
    compare(run, Before::Values(doubles(2 * padded + 1)), |side, out| {
        let (mut x, mut rest) = out.split_at_mut(padded);
        let (mut r, mut norm) = rest.split_at_mut(padded);
        let (x, r, norm) = (&mut x.slice_mut(..n), &mut r.slice_mut(..n), &mut norm);
        match side {
            0 => algebra::conjugate_update(run.gpu, shape, 0.3, direction, product, x, r, norm),
            // SAFETY: the peer reaches the elements that the Rust kernel does.
            _ => unsafe {
                peers::conjugate_update(run.gpu, shape, 0.3, direction, product, x, r, norm, n as i32)
            },
        }
    })
}

fn invert_matrices(run: &Run) -> Outcome {
    let n = run.size(40_000, 3);
    // Each row has one heavy element off the diagonal, so a matrix is well conditioned and needs pivoting.
    let mut matrices = run.draw(256 * n, |random| random.f32() * 0.2 - 0.1);
    for (i, row) in matrices.chunks_mut(16).enumerate() {
        row[(5 * i + i / 16) % 16] += 2.0;
    }
    let matrices = &run.upload(&matrices)?;
    both!(run, Launch::blocks(n).threads([16, 16]), out: [f32; 256 * n],
        algebra::invert_matrices(matrices, out), (matrices, out))
}

fn sampled_product(run: &Run) -> Outcome {
    let (rows, rank) = run.size((200_003, 128), (21, 45));
    let (starts, entries) = &run.lists(rows, 0..32)?;
    let (columns, left, right) =
        (&run.indices(*entries, rows)?, &run.floats(rows * rank)?, &run.floats(rows * rank)?);
    both!(run, line(32 * rows, 256), out: [f32; *entries],
        algebra::sampled_product(starts, columns, left, right, rank as u32, out),
        (starts, columns, left, right, rank as i32, out, rows as i32))
}

fn jacobi_eigenvalues(run: &Run) -> Outcome {
    let n = run.size(3_000_017, 150);
    let matrices = &run.random(n, |random| {
        let any: [[f32; 4]; 4] = from_fn(|_| from_fn(|_| random.f32() - 0.5));
        from_fn::<f32, 16, _>(|k| any[k / 4][k % 4] + any[k % 4][k / 4])
    })?;
    both!(run, line(n, 128), out: [f32; 4 * n],
        algebra::jacobi_eigenvalues(&matrices.cast()?, 6, &mut out.cast_mut()?),
        (matrices.as_ptr().cast(), 6, out.as_mut_ptr().cast(), n as i32))
}

fn gram_schmidt(run: &Run) -> Outcome {
    let sets = run.size(200_001, 7);
    let vectors = &run.floats(256 * sets)?;
    both!(run, line(32 * sets, 128), out: [f32; 256 * sets],
        algebra::gram_schmidt(vectors, out), (vectors, out, sets as i32))
}

fn biquad_cascade(run: &Run) -> Outcome {
    let (channels, len) = run.size((100_000, 480), (150, 23));
    // Feedback of less than 1 in all keeps a filter stable.
    let bounds = [(0.5, 1.0), (-0.5, 0.5), (-0.5, 0.5), (-0.4, 0.4), (-0.3, 0.3)];
    let filters = &run.upload(&single(records(run, 4 * channels, bounds)))?;
    let input = &run.floats(channels * len)?;
    both!(run, line(channels, 128), out: [f32; channels * len],
        signals::biquad_cascade(&filters.cast()?, input, out),
        (filters.as_ptr().cast(), input, out, channels as i32, len as i32))
}

fn back_project(run: &Run) -> Outcome {
    // The detectors span the image's diagonal, so no ray is near their ends.
    let (side, angles, detectors) = run.size((1024, 720, 1460), (37, 13, 57));
    let directions =
        (0..angles).map(|k| (PI * k as f32 / angles as f32).sin_cos()).map(|(sin, cos)| [cos, sin]);
    let directions = &run.upload(&Vec::from_iter(directions))?;
    let sinogram = &run.between(angles * detectors, 0.0, 1.0)?;
    both!(run, plane(side, side), out: [f32; side * side],
        signals::back_project(sinogram, directions, detectors as u32, (out, side)),
        (sinogram, directions.as_ptr().cast(), angles as i32, detectors as i32, out, side as i32))
}

fn paged_attention(run: &Run) -> Outcome {
    let (sequences, heads, cached_heads, pool, longest) =
        run.size((64, 32, 8, 2500, 1024), (3, 4, 2, 9, 170));
    let (queries, cache) =
        (&run.between(sequences * heads * 128, -4.0, 4.0)?, pool * 16 * cached_heads * 128);
    let (keys, values, pages) =
        (&run.floats(cache)?, &run.floats(cache)?, &run.indices(sequences * 64, pool)?);
    let lengths = &run.random(sequences, |random| random.u32(longest / 4..=longest))?;
    both!(run, Launch::blocks([heads, sequences]).threads(128), out: [f32; queries.len()],
        inference::paged_attention(queries, keys, values, pages, lengths, cached_heads as u32, out),
        (queries, keys, values, pages, lengths, cached_heads as i32, out))
}

fn rotary_embedding(run: &Run) -> Outcome {
    let (tokens, heads, half) = run.size((12_000, 32, 64), (5, 13, 24));
    let frequencies = Vec::from_iter((0..half).map(|k| 10_000f32.powf(-(k as f32) / half as f32)));
    let (positions, frequencies) = (&run.indices(tokens, 8192)?, &run.upload(&frequencies)?);
    let x = run.draw(tokens * heads * 2 * half, |random| random.f32() - 0.5);
    both!(
        run,
        Launch::blocks(tokens).threads(256),
        out = x,
        inference::rotary_embedding(positions, frequencies, heads as u32, out),
        (positions, frequencies, heads as i32, half as i32, out)
    )
}

fn route_experts(run: &Run) -> Outcome {
    let (tokens, experts) = run.size((500_009, 64), (150, 11));
    let logits = &run.between(tokens * experts, -4.0, 4.0)?;
    both!(
        run,
        line(tokens, 128),
        out = vec![0.0f32; tokens * experts],
        inference::route_experts(logits, experts as u32, tokens as u32, out),
        (logits, experts as i32, tokens as i32, out)
    )
}

fn quantise_activations(run: &Run) -> Outcome {
    let n = run.size(1_500_007, 150);
    let x = &run.floats(32 * n)?;
    both!(run, line(n, 128), out: [u32; 9 * n],
        inference::quantise_activations(x, &mut out.cast_mut()?), (x, out.as_mut_ptr().cast(), n as i32))
}

fn selective_scan(run: &Run) -> Outcome {
    let (sequences, len, channels) = run.size((24, 256, 4096), (2, 9, 150));
    let tokens = sequences * len;
    let (x, deltas) = (&run.floats(tokens * channels)?, &run.between(tokens * channels, -4.0, 0.0)?);
    let decays = &run.between(16 * channels, -8.0, -0.5)?;
    let (b, c) = (&run.floats(16 * tokens)?, &run.floats(16 * tokens)?);
    both!(run, Launch::over([channels, sequences]).threads(128), out: [f32; tokens * channels],
        inference::selective_scan(x, deltas, decays, b, c, len as u32, channels as u32, out),
        (x, deltas, decays, b, c, len as i32, channels as i32, out))
}

fn suppression_masks(run: &Run) -> Outcome {
    let n = run.size(20_000usize, 150);
    // Corners at whole pixels make every area exact, so both sides round an overlap alike.
    let boxes = &run.random(n, |random| {
        let (x, y) = (random.u32(..400), random.u32(..400));
        [x, y, x + random.u32(40..250), y + random.u32(40..250)].map(|pixel| pixel as f32)
    })?;
    let words = n.div_ceil(64);
    both!(run, Launch::blocks([words, words]).threads(64), out: [u64; n * words],
        inference::suppression_masks(boxes, 0.45, out), (boxes.as_ptr().cast(), 0.45, out, n as i32))
}

fn lstm_cell(run: &Run) -> Outcome {
    let (rows, width) = run.size((8192, 1536), (7, 45));
    let (n, shape) = (rows * width, line(rows * width, 256));
    let (gates, bias) = (&run.between(4 * n, -3.0, 3.0)?, &run.floats(4 * width)?);
    // The output holds the cells, and then the hidden state.
    compare(run, Before::Values(run.draw(2 * n, |random| random.f32() - 0.5)), |side, out| {
        let (cells, hidden) = &mut out.split_at_mut(n);
        match side {
            0 => training::lstm_cell(run.gpu, shape, gates, bias, cells, hidden),
            // SAFETY: the peer reaches the elements that the Rust kernel does.
            _ => unsafe {
                peers::lstm_cell(run.gpu, shape, gates, bias, width as i32, cells, hidden, n as i32)
            },
        }
    })
}

fn swiglu_backward(run: &Run) -> Outcome {
    let (rows, width, blocks) = run.size((2048, 11_008, 4096), (13, 101, 2));
    let n = rows * width;
    let (input, upstream) = (&run.between(2 * n, -4.0, 4.0)?, &run.floats(n)?);
    both!(run, Launch::blocks(blocks).threads(256), out: [f32; 2 * n],
        training::swiglu_backward(input, upstream, width as u32, out), (input, upstream, width as i32, out, n as i32))
}

fn batch_norm_backward(run: &Run) -> Outcome {
    let (batch, count, area) = run.size((64, 512, 28 * 28), (3, 5, 17 * 17));
    let (x, upstream) = (&run.floats(batch * count * area)?, &run.floats(batch * count * area)?);
    let channels = &run.upload(&single(records(run, count, [(-0.1, 0.1), (1.5, 2.0), (0.5, 1.5)])))?;
    both!(run, Launch::blocks(count).threads(256), out: [f32; x.len()],
        training::batch_norm_backward(x, upstream, &channels.cast()?, batch as u32, area as u32, out),
        (x, upstream, channels.as_ptr().cast(), count as i32, batch as i32, area as i32, out))
}
