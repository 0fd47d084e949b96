//! The 24 kernels that process geometry, images and data.

use std::array::from_fn;
use std::f32::consts::PI;
use std::iter::successors;

use benchmarks_common::data::Rng;
use warpsmith::Launch;

use super::{Set, line, plane, set};
use crate::compare::{Outcome, both};
use crate::inputs::Run;
use crate::kernels::processing::compression::Frame;
use crate::kernels::processing::geometry::{Bounds, Node, Vertex};
use crate::kernels::processing::tables::Slot;
use crate::kernels::processing::{coding, compression, geometry, tables, vision};
use crate::peers::processing as peers;

pub const SET: Set = set![
    colour_vertices,
    vertex_normals,
    skin_vertices,
    point_in_polygon,
    nearest_distances,
    hierarchy_overlaps,
    bilateral_filter,
    demosaic,
    equalise_tiles,
    integral_rows,
    fast_corners,
    cosine_blocks,
    hough_lines,
    probe_join,
    sketch_strings,
    select_rows,
    merge_columns,
    rolling_scores,
    count_occurrences,
    unpack_deltas,
    decompress_pages,
    packet_checksums,
    parity_shards,
    poly1305_tags
];

fn colour_vertices(run: &Run) -> Outcome {
    let n = run.size(3_000_017, 300);
    let (starts, edges) = &run.lists(n, 2..20)?;
    let (targets, priorities) = (&run.indices(*edges, n)?, &run.words(n)?);
    let colours = &run.random(n, |random| random.i32(-8..12).max(-1))?;
    both!(run, line(n, 256), out: [i32; n],
        geometry::colour_vertices(starts, targets, priorities, colours, out),
        (starts, targets, priorities, colours, out, n as i32))
}

fn vertex_normals(run: &Run) -> Outcome {
    let side: u32 = run.size(1800, 14);
    let corners = (0..side - 1).flat_map(|y| (0..side - 1).map(move |x| y * side + x));
    let faces =
        Vec::from_iter(corners.flat_map(|at| [at, at + 1, at + side, at + 1, at + side + 1, at + side]));
    let (n, len) = (faces.len() / 3, 3 * (side * side) as usize);
    let (positions, faces) = (&run.floats(len)?, &run.upload(&faces)?);
    both!(
        run,
        line(n, 256),
        out = vec![0.0f32; len],
        geometry::vertex_normals(&positions.cast()?, &faces.cast()?, out),
        (positions.as_ptr().cast(), faces, out, n as i32)
    )
}

fn skin_vertices(run: &Run) -> Outcome {
    let (n, count) = (run.size(8_000_003, 300), 100);
    let vertices = &run.random(n, |random| {
        let used = random.usize(1..=4);
        let weights: [f32; 4] = from_fn(|k| if k < used { 0.1 + random.f32() } else { 0.0 });
        let total: f32 = weights.iter().sum();
        Vertex {
            position: from_fn(|_| random.f32()),
            joints: from_fn(|_| random.u8(..count)),
            weights: weights.map(|weight| weight / total),
        }
    })?;
    let bones = &run.floats(12 * usize::from(count))?;
    both!(run, line(n, 256), out: [f32; 3 * n],
        geometry::skin_vertices(vertices, &bones.cast()?, &mut out.cast_mut()?),
        (vertices.as_ptr().cast(), bones.as_ptr().cast(), out.as_mut_ptr().cast(), n as i32))
}

fn point_in_polygon(run: &Run) -> Outcome {
    let (n, count) = run.size((4_000_037, 5000), (300, 7));
    let (starts, len) = run.starts(count, 8..64);
    // Each polygon is a star around the origin. Its test has nothing to fuse, so the sides round alike.
    let mut corners = run.draw(len, |random| [0.6 + 0.4 * random.f32(); 2]);
    for ends in starts.windows(2) {
        let ring = &mut corners[ends[0] as usize..ends[1] as usize];
        let last = ring.len() - 1;
        for (k, [x, y]) in ring.iter_mut().enumerate() {
            let (sin, cos) = (2.0 * PI * k as f32 / last as f32).sin_cos();
            (*x, *y) = (*x * cos, *y * sin);
        }
        ring[last] = ring[0];
    }
    let (starts, corners) = (&run.upload(&starts)?, &run.upload(&corners)?);
    let (points, candidates) = (&run.floats(2 * n)?, &run.indices(n, count)?);
    both!(run, line(n, 256), out: [u8; n],
        geometry::point_in_polygon(&points.cast()?, candidates, starts, corners, out),
        (points.as_ptr().cast(), candidates, starts, corners.as_ptr().cast(), out, n as i32))
}

fn nearest_distances(run: &Run) -> Outcome {
    let (n, count) = run.size((200_003, 4000), (150, 170));
    let (queries, points) = (&run.floats(3 * n)?, &run.floats(3 * count)?);
    both!(run, line(n, 128), out: [f32; 8 * n],
        geometry::nearest_distances(&queries.cast()?, &points.cast()?, out),
        (queries.as_ptr().cast(), points.as_ptr().cast(), out, n as i32, count as i32))
}

fn hierarchy_overlaps(run: &Run) -> Outcome {
    let (n, depth, size) = run.size((1_000_003, 18, 0.02), (150, 6, 0.3));
    // The unit cube is cut near the middle along each axis in turn.
    let leaf = |bounds| Node { bounds, left: -1, right: -1 };
    let mut nodes = vec![leaf(Bounds { low: [0.0; 3], high: [1.0; 3] })];
    for (i, cut) in run.draw((1 << depth) - 1, |random| 0.4 + 0.2 * random.f32()).into_iter().enumerate() {
        let (mut left, mut right, axis) = (nodes[i].bounds, nodes[i].bounds, (i + 1).ilog2() as usize % 3);
        left.high[axis] = left.low[axis] + cut * (left.high[axis] - left.low[axis]);
        right.low[axis] = left.high[axis];
        (nodes[i].left, nodes[i].right) = (nodes.len() as i32, nodes.len() as i32 + 1);
        nodes.extend([leaf(left), leaf(right)]);
    }
    let nodes = &run.upload(&nodes)?;
    let boxes = &run.random(n, |random| {
        let low = from_fn(|_| random.f32());
        Bounds { low, high: low.map(|low| low + size * random.f32()) }
    })?;
    both!(run, line(n, 128), out: [u32; n],
        geometry::hierarchy_overlaps(nodes, boxes, out),
        (nodes.as_ptr().cast(), boxes.as_ptr().cast(), out, n as i32))
}

fn bilateral_filter(run: &Run) -> Outcome {
    let (width, height) = run.size((3840, 2160), (37, 11));
    let (image, w, h) = (&run.between(width * height, 0.0, 1.0)?, width as i32, height as i32);
    both!(run, plane(width, height), out: [f32; width * height],
        vision::bilateral_filter(image, h, 3, -0.125, -12.5, (out, width)), (image, w, h, 3, -0.125, -12.5, out))
}

fn demosaic(run: &Run) -> Outcome {
    let (width, height) = run.size((8256, 5504), (38, 14));
    let raw = &run.bytes(width * height)?;
    both!(run, plane(width, height), out: [u8; 3 * width * height],
        vision::demosaic(raw, height as u32, (&mut out.cast_mut()?, width)),
        (raw, width as i32, height as i32, out.as_mut_ptr().cast()))
}

fn equalise_tiles(run: &Run) -> Outcome {
    let (width, height): (usize, usize) = run.size((10_000, 7000), (100, 70));
    let image = &run.random(width * height, |random| random.u8(40..120) + random.u8(..80))?;
    let (across, down) = (width.div_ceil(64), height.div_ceil(64));
    both!(run, Launch::blocks([across, down]).threads(256), out: [u8; 256 * across * down],
        vision::equalise_tiles(image, width as u32, height as u32, 40, out),
        (image, width as i32, height as i32, 40, out))
}

fn integral_rows(run: &Run) -> Outcome {
    let (width, height) = run.size((6000, 8001), (75, 7));
    let image = &run.bytes(width * height)?;
    both!(run, line(32 * height, 128), out: [u32; width * height],
        vision::integral_rows(image, width as u32, out), (image, width as i32, height as i32, out))
}

fn fast_corners(run: &Run) -> Outcome {
    let (width, height) = run.size((7680, 4320), (45, 19));
    let image = &run.bytes(width * height)?;
    both!(run, plane(width, height), out: [u32; width * height],
        vision::fast_corners(image, height as u32, 50, (out, width)),
        (image, width as i32, height as i32, 50, out))
}

fn cosine_blocks(run: &Run) -> Outcome {
    let (width, height): (usize, usize) = run.size((7680, 4320), (29, 13));
    let basis: [f32; 64] = from_fn(|i| match (i / 8, i % 8) {
        (0, _) => 0.125f32.sqrt(),
        (u, k) => 0.5 * (((2 * k + 1) * u) as f32 * PI / 16.0).cos(),
    });
    let (image, basis, steps) =
        (&run.bytes(width * height)?, &run.upload(&basis)?, &run.between(64, 10.0, 99.0)?);
    let (across, down) = (width.div_ceil(8), height.div_ceil(8));
    both!(run, Launch::blocks([across, down]).threads([8, 8]), out: [f32; 64 * across * down],
        vision::cosine_blocks(image, width as u32, height as u32, basis, steps, out),
        (image, width as i32, height as i32, basis, steps, out))
}

fn hough_lines(run: &Run) -> Outcome {
    let (width, height, count) = run.size((3840, 2160, 180), (45, 19, 13));
    let edges = &run.random(width * height, |random| u8::from(random.u8(..) < 8))?;
    let angles = (0..count).map(|k| (PI * k as f32 / count as f32).sin_cos()).map(|(sin, cos)| [cos, sin]);
    let (angles, reach) =
        (&run.upload(&Vec::from_iter(angles))?, (width as f32).hypot(height as f32) as usize + 1);
    both!(
        run,
        plane(width, height),
        out = vec![0u32; count * (2 * reach + 1)],
        vision::hough_lines(edges, width as u32, height as u32, angles, reach as i32, out),
        (edges, width as i32, height as i32, angles.as_ptr().cast(), count as i32, reach as i32, out)
    )
}

fn probe_join(run: &Run) -> Outcome {
    let (n, slots): (usize, usize) = run.size((10_000_019, 1 << 21), (300, 64));
    // The table is half full, and holds half of the keys that are looked up.
    let mut table = vec![Slot { key: 0, row: -1 }; slots];
    for row in 0..slots / 2 {
        let key = 2 * row as u64;
        let mut at = tables::scramble(key) as usize % slots;
        while table[at].row >= 0 {
            at = (at + 1) % slots;
        }
        table[at] = Slot { key, row: row as i64 };
    }
    let (table, keys) = (&run.upload(&table)?, &run.random(n, |random| random.u64(..slots as u64))?);
    both!(run, line(n, 256), out: [i64; n],
        tables::probe_join(table, keys, out), (table.as_ptr().cast(), slots as u32 - 1, keys, out, n as i32))
}

fn sketch_strings(run: &Run) -> Outcome {
    let (n, blocks, precision) = run.size((8_000_003, 2048, 14), (700, 2, 6));
    let (starts, len) = &run.lists(n, 4..24)?;
    let text = &run.random(*len, |random| random.u8(b'a'..=b'z'))?;
    both!(
        run,
        Launch::blocks(blocks).threads(256),
        out = vec![0u32; 1 << precision],
        tables::sketch_strings(text, starts, precision, out),
        (text, starts, precision as i32, out, n as i32)
    )
}

fn select_rows(run: &Run) -> Outcome {
    let (n, from, until, most) = (run.size(40_000_003, 700), 500, 1800, 60.0);
    let (dates, prices) =
        (run.draw(n, |random| random.i32(0..2500)), run.draw(n, |random| 100.0 * random.f32()));
    let (mut offsets, mut total) = (Vec::new(), 0);
    for (dates, prices) in dates.chunks(256).zip(prices.chunks(256)) {
        offsets.push(total as u32);
        total += dates
            .iter()
            .zip(prices)
            .filter(|&(date, &price)| (from..until).contains(date) && price < most)
            .count();
    }
    let (dates, prices, offsets) = (&run.upload(&dates)?, &run.upload(&prices)?, &run.upload(&offsets)?);
    both!(run, line(n, 256), out: [u32; total],
        tables::select_rows(dates, prices, from, until, most, offsets, out),
        (dates, prices, from, until, most, offsets, out, n as i32))
}

fn merge_columns(run: &Run) -> Outcome {
    let (m, n): (usize, usize) = run.size((12_000_001, 10_000_002), (701, 602));
    let (a, b) = (&run.lists(m - 1, 0..50)?.0, &run.lists(n - 1, 0..60)?.0);
    both!(run, line((m + n).div_ceil(8), 128), out: [u32; m + n],
        tables::merge_columns(a, b, out), (a, m as i32, b, n as i32, out))
}

fn rolling_scores(run: &Run) -> Outcome {
    let n = run.size(16_000_003, 300);
    let samples = &run.floats(n)?;
    both!(run, line(n, 256), out: [f32; n], tables::rolling_scores(samples, 30, out), (samples, 30, out, n as i32))
}

fn count_occurrences(run: &Run) -> Outcome {
    let n = run.size(100_003, 11);
    let (starts, len) = &run.lists(n, 0..2000)?;
    let (text, pattern) = (&run.random(*len, |random| b"ACGT"[random.usize(..4)])?, &run.upload(b"GATTA")?);
    both!(run, line(32 * n, 256), out: [u32; n],
        tables::count_occurrences(text, starts, pattern, out),
        (text, starts, pattern, pattern.len() as i32, out, n as i32))
}

fn unpack_deltas(run: &Run) -> Outcome {
    let n: usize = run.size(40_000_003, 700);
    let count = n.div_ceil(256);
    // A frame takes 8 words for each of its bits.
    let (ends, bits) = run.starts(count, 1..18);
    let frames = ends.windows(2).zip(run.draw(count, |random| random.i32(-1_000_000..1_000_000)));
    let frames = frames.map(|(ends, base)| Frame { base, start: 8 * ends[0], bits: ends[1] - ends[0] });
    let (frames, words) = (&run.upload(&Vec::from_iter(frames))?, &run.words(8 * bits)?);
    both!(run, line(n, 256), out: [i32; n],
        compression::unpack_deltas(frames, words, out), (frames.as_ptr().cast(), words, out, n as i32))
}

/// Appends an LZ4 block of random literals and matches that decompresses to `size` bytes.
fn push_page(packed: &mut Vec<u8>, size: usize, random: &mut Rng) {
    let mut done = 0;
    loop {
        let is_last = size - done < 60;
        let (literals, extra) =
            if is_last { (size - done, 0) } else { (random.usize(1..20), random.usize(..24)) };
        packed.push((literals.min(15) << 4 | extra.min(15)) as u8);
        packed.extend(literals.checked_sub(15).map(|more| more as u8));
        packed.extend((0..literals).map(|_| random.u8(..)));
        if is_last {
            return;
        }
        packed.extend(random.u16(1..=(done + literals) as u16).to_le_bytes());
        packed.extend(extra.checked_sub(15).map(|more| more as u8));
        done += literals + extra + 4;
    }
}

fn decompress_pages(run: &Run) -> Outcome {
    let (n, size) = run.size((40_003, 1024), (70, 200));
    let (mut packed, mut starts, mut random) = (Vec::new(), vec![0], Rng::with_seed(1));
    for _ in 0..n {
        push_page(&mut packed, size, &mut random);
        starts.push(packed.len() as u32);
    }
    let (packed, starts) = (&run.upload(&packed)?, &run.upload(&starts)?);
    both!(run, line(n, 64), out: [u8; n * size],
        compression::decompress_pages(packed, starts, size as u32, out),
        (packed, starts, size as i32, out, n as i32))
}

fn packet_checksums(run: &Run) -> Outcome {
    let n = run.size(500_009, 300);
    let (starts, len) = &run.lists(n, 40..300)?;
    let bytes = &run.bytes(*len)?;
    both!(run, line(n, 256), out: [u32; n],
        coding::packet_checksums(bytes, starts, out), (bytes, starts, out, n as i32))
}

fn parity_shards(run: &Run) -> Outcome {
    let (len, shards) = (run.size(8_000_003, 300), 10);
    let double = |&power: &u8| Some(if power < 128 { power << 1 } else { power << 1 ^ 0x1d });
    let (powers, mut logs) = (Vec::from_iter(successors(Some(1), double).take(510)), [0u8; 256]);
    for log in 0..255 {
        logs[usize::from(powers[usize::from(log)])] = log;
    }
    let (logs, powers) = (&run.upload(&logs)?, &run.upload(&powers)?);
    let (data, factors) = (&run.bytes(shards * len)?, &run.bytes(4 * shards)?);
    both!(run, line(len, 256), out: [u8; 4 * len],
        coding::parity_shards(data, &factors.cast()?, logs, powers, len as u32, out),
        (data, factors, logs, powers, shards as i32, len as i32, out))
}

fn poly1305_tags(run: &Run) -> Outcome {
    let n = run.size(500_009, 150);
    let (starts, len) = &run.lists(n, 0..300)?;
    let (bytes, keys) = (&run.bytes(*len)?, &run.words(8 * n)?);
    both!(run, line(n, 128), out: [u32; 4 * n],
        coding::poly1305_tags(bytes, starts, &keys.cast()?, &mut out.cast_mut()?),
        (bytes, starts, keys, out, n as i32))
}
