//! Reductions and scans by whole warps. They keep the order of their operands.

use warpsmith::device::prelude::*;

use super::tiles::{MOST_VECTORS, has_vectors, read_elements, vectors_of};

/// This thread's lane, in a form whose range the compiler knows.
#[inline(always)]
pub fn lane() -> usize {
    thread_idx().x % warp_size()
}

/// The lanes before this one combined, and all of them. Unlike `warp_exclusive_scan` it counts on a whole warp, and
/// needs no registers for other cases.
#[inline(always)]
pub fn scan_lanes<T: Pod>(mut value: T, identity: T, combine: &impl Fn(T, T) -> T) -> [T; 2] {
    for delta in unrolled(0..warp_size().ilog2()).map(|step| 1 << step) {
        let earlier = shuffle_up(value, delta);
        value = if lane() >= delta { combine(earlier, value) } else { value };
    }
    let previous = shuffle_up(value, 1);
    [if lane() == 0 { identity } else { previous }, shuffle(value, warp_size() - 1)]
}

/// The `count` of the block's threads before this one, and that of all. It has one barrier, and `totals` has an element for
/// each warp, which must not be written again before the next.
#[inline(always)]
pub fn count_in_block(count: u32, totals: SharedSlice<u32>) -> [u32; 2] {
    let (warp, warps) = (thread_idx().x / warp_size(), block_dim().x / warp_size());
    let [before_lane, total] = scan_lanes(count, 0, &u32::wrapping_add);
    if lane() == 0 {
        totals.set(warp, total);
    }
    sync_block();
    let [before_warps, total] =
        scan_lanes(if lane() < warps { totals.get(lane()) } else { 0 }, 0, &u32::wrapping_add);
    [shuffle(before_warps, warp) + before_lane, total]
}

/// Combines what `map` makes of the elements of `vectors`, and gives the result to all lanes. It takes the first
/// [`vectors_of`] for each lane, or as many as there are.
///
/// The elements are grouped by their indices alone, so the alignment of `vectors` does not change a sum of floats.
#[inline(always)]
pub fn reduce_vectors<T: Pod>(
    vectors: &[[T; 4]],
    map: impl Fn(T) -> T,
    identity: T,
    combine: &impl Fn(T, T) -> T,
) -> T {
    let (steps, lanes, elements) = (const { vectors_of::<T>() }, warp_size(), vectors.as_flattened());
    let Some(last) = (vectors.len().min(steps * lanes) as u32).checked_sub(1) else { return identity };
    let mut own = [[identity; 4]; MOST_VECTORS];
    if has_vectors::<T, 4>(elements) {
        // A lane past the end reads the last vector, so that no load has to wait for a branch.
        let vectors = elements.vectors::<4>().part(0, last as usize + 1);
        for step in unrolled(0..steps) {
            own[step] = vectors.get(((step * lanes + lane()) as u32).min(last) as usize);
        }
    } else {
        own = read_elements(elements, steps, [lane(), lanes], identity);
    }
    let mut values = [identity; MOST_VECTORS];
    for step in unrolled(0..steps) {
        let [a, b, c, d] = own[step];
        let value = combine(combine(map(a), map(b)), combine(map(c), map(d)));
        values[step] = if step * lanes + lane() <= last as usize { value } else { identity };
    }
    reduce_rows(values, steps, combine)
}

/// Has one thread combine `total` with the first four elements of `input`, or those of them that exist.
#[inline(always)]
pub fn fold_few<T: Pod>(total: T, input: &[T], combine: &impl Fn(T, T) -> T) -> T {
    let Some(last) = input.len().min(4).checked_sub(1) else { return total };
    let values = [input[0], input[last.min(1)], input[last.min(2)], input[last]];
    unrolled(0..4)
        .fold(total, |total, index| if index <= last { combine(total, values[index]) } else { total })
}

/// Combines `rows` rows, one after the other, and gives the result to all. Each lane has one value of each row.
///
/// `rows` is a power of two. In each of the first rounds, two lanes share out their rows and combine one half each. So
/// eight rows take 12 shuffles and not 40. Combining in pairs also keeps the error of a sum of floats small.
#[inline(always)]
pub fn reduce_rows<T: Pod>(mut values: [T; MOST_VECTORS], rows: usize, combine: &impl Fn(T, T) -> T) -> T {
    let join = |kept: T, given: T, mask: usize| {
        let (other, is_first) = (shuffle_xor(given, mask), lane() & mask == 0);
        combine(if is_first { kept } else { other }, if is_first { other } else { kept })
    };
    for round in unrolled(0..rows.ilog2()) {
        for pair in unrolled(0..MOST_VECTORS / 2) {
            if pair < rows >> (round + 1) {
                let (even, odd) = (values[2 * pair], values[2 * pair + 1]);
                let (kept, given) = if lane() & 1 << round == 0 { (even, odd) } else { (odd, even) };
                values[pair] = join(kept, given, 1 << round);
            }
        }
    }
    // Each lane now has a part of row `lane % rows`. The parts of a row are joined first, and then the rows.
    let mut total = values[0];
    for round in unrolled(0..warp_size().ilog2()) {
        total = join(total, total, 1 << ((rows.ilog2() + round) % warp_size().ilog2()));
    }
    total
}
