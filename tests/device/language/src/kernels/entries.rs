//! Kernels whose fast entries take several turns, start loads early, divide by a product or need an alignment.

use warpsmith::device::prelude::*;

#[kernel]
pub fn gather(table: &[u32], keys: &[u32], out: Each<u32>) {
    for (i, out) in out {
        if i % 7 != 3 {
            *out += table[keys[i] as usize];
        }
    }
}

/// The second load must see the store before it.
#[kernel]
pub fn write_then_read(offset: usize, pairs: Global<u32>) {
    let first = 2 * global_idx().x;
    if first + 1 < pairs.len() {
        pairs.set(first, pairs.get(first) + 1);
        pairs.set(first + 1, pairs.get(first + offset) * 3);
    }
}

/// Adds the neighbours along y and z, in a box of these sides.
#[kernel]
pub fn neighbours(sides: [u32; 3], x: &[u32], out: Global<u32>) {
    let ([width, height, depth], at) = (sides.map(|side| side as usize), global_idx());
    if at.x < width && at.y < height && at.z < depth {
        let i = (at.z * height + at.y) * width + at.x;
        let above = if at.y > 0 { x[i - width] } else { 0 };
        let behind = if at.z + 1 < depth { x[i + width * height] } else { 0 };
        out.set(i, x[i] + 2 * above + 3 * behind);
    }
}

/// The same in a plane.
#[kernel]
pub fn above(sides: [u32; 2], x: &[u32], out: Global<u32>) {
    let ([width, height], [column, row]) =
        (sides.map(|side| side as usize), [global_idx().x, global_idx().y]);
    if column < width && row < height {
        let i = row * width + column;
        out.set(i, x[i] + if row > 0 { 2 * x[i - width] } else { 0 });
    }
}

#[kernel]
pub fn count(keys: &[u32], bins: Global<u32>) {
    if let Some(&key) = keys.get(global_idx().x) {
        bins.atomic_add(key as usize, 1);
    }
}

/// Replaces each element with the sum of those down to it in its column.
#[kernel]
pub fn column_sums(rows: usize, width: usize, cells: Global<u32>) {
    let (column, mut sum) = (global_idx().x, 0);
    for row in (0..rows).filter(|_| column < width) {
        sum += cells.get(row * width + column);
        cells.set(row * width + column, sum);
    }
}

#[kernel]
pub fn column_hashes(rows: usize, width: usize, x: &[u32], out: Each<u32>) {
    for (column, out) in out {
        *out = (0..rows).fold(0u32, |hash, row| hash.wrapping_mul(31) ^ x[row * width + column]);
    }
}

#[kernel]
pub fn divide(by: i32, x: &[i32], out: Each<[i32; 4]>) {
    for (i, out) in out {
        let (x, word) = (x[i], x[i] as u32);
        *out = [x.wrapping_div(by), x.wrapping_rem(by), (word / by as u32) as i32, (word % by as u32) as i32];
    }
}

#[kernel]
pub fn add_fours(x: &[u32], out: Each<u32>) {
    for (i, out) in out {
        *out = x[4 * i] + x[4 * i + 1] + x[4 * i + 2] + x[4 * i + 3];
    }
}

/// A lane whose key is too large panics before its warp votes and sums.
#[kernel(block = 32)]
pub fn sum_looked_up(table: &[u32], keys: &[u32], out: Global<[u64; 2]>) {
    let value = table[keys[global_idx().x] as usize];
    out.set(global_idx().x, [warp_ballot(true), warp_reduce(value, |a, b| a + b).into()]);
}

/// Adds up the elements at these offsets from the thread's own.
#[kernel]
pub fn taps(x: &[u32], offsets: &[i32], count: usize, out: Each<u32>) {
    for (i, out) in out {
        *out = (0..count).map(|k| x[i.wrapping_add_signed(offsets[k] as isize)]).sum();
    }
}

/// The library compares arrays of this size through a routine, with a constant length.
#[kernel]
pub fn equal_arrays(x: &[[u64; 6]], wanted: [u64; 6], out: Each<u32>) {
    for (i, out) in out {
        *out = u32::from(x[i] == wanted);
    }
}

/// Each of its 25 indices takes the range analysis a long search.
#[kernel(block = [32, 8])]
pub fn box_sums(x: &[u32], width: i32, height: i32, out: Each2d<u32>) {
    for ([column, row], out) in out {
        let at = |dx: i32, dy: i32| {
            (row as i32 + dy).clamp(0, height - 1) * width + (column as i32 + dx).clamp(0, width - 1)
        };
        *out = (-2..=2)
            .flat_map(|dy| (-2..=2).map(move |dx| (dx, dy)))
            .map(|(dx, dy)| x[at(dx, dy) as usize])
            .sum();
    }
}
