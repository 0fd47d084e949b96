use warpsmith::device::prelude::*;
use warpsmith_kernels::block;
use warpsmith_kernels::grid::{Grid, THREADS};

/// The function `x * map[0] + map[1]` on bytes. The other elements are summed.
pub type Map<const N: usize> = [u8; N];

pub fn identity<const N: usize>() -> Map<N> {
    core::array::from_fn(|index| u8::from(index == 0))
}

pub fn then<const N: usize>(a: Map<N>, b: Map<N>) -> Map<N> {
    core::array::from_fn(|index| match index {
        0 => a[0].wrapping_mul(b[0]),
        1 => a[1].wrapping_mul(b[0]).wrapping_add(b[1]),
        _ => a[index].wrapping_add(b[index]),
    })
}

#[kernel(block = THREADS, for N in [3, 18])]
pub fn reduce<const N: usize>(input: &[Map<N>], results: Global<Map<N>>, grid: Grid) {
    grid.reduce(input, results, identity(), then);
}

#[kernel(block = THREADS, for N in [3, 18])]
pub fn scan<const N: usize>(input: &[Map<N>], output: Global<Map<N>>, grid: Grid) {
    grid.exclusive_scan(input, output, identity(), then);
}

#[kernel(block = THREADS)]
pub fn segments(input: &[Map<3>], offsets: &[u64], results: Global<Map<3>>, grid: Grid) {
    grid.segmented_reduce(input, offsets, results, identity(), then);
}

/// Keeps the first of each run of elements that start with the same two bits.
#[kernel(block = THREADS)]
pub fn unique(input: &[Map<6>], output: Global<Map<6>>, count: Global<u64>, grid: Grid) {
    grid.select(input, output, count, |index, own| index == 0 || own[0] >> 6 != input[index - 1][0] >> 6);
}

#[kernel(block = THREADS)]
pub fn sort(from: &[Map<20>], to: Global<Map<20>>, grid: Grid) {
    grid.sort_by_key(from, to, |item| item[7].cast_signed());
}

/// Writes rows of 96 threads' items: both scans, the total, the sorted items and the selected ones.
#[kernel(block = 96)]
pub fn in_one_block(
    input: &[[Map<3>; 5]],
    rows: Global<[Map<3>; 5]>,
    count: Global<u64>,
    tile: Shared<Map<3>, 480>,
    scratch: Shared<u32, { block::sort_scratch(96) }>,
) {
    let (thread, items, rows) = (thread_idx().x, input[thread_idx().x], rows.matrix(5, 96));
    rows.set(0, thread, block::exclusive_scan(items, identity(), &tile, then));
    rows.set(1, thread, block::inclusive_scan(items, identity(), &tile, then));
    rows.set(2, thread, [block::reduce(items, &tile, then); 5]);
    let key = |item: Map<3>| i16::from_le_bytes([item[1] / 64, item[2] & 0x81]);
    rows.set(3, thread, block::sort_by_key(items, &tile, &scratch, key));
    let kept = block::select(items, rows.row(4).cast(), &scratch, |item| item[2] < 100);
    if thread == 95 {
        count.set(0, kept as u64);
    }
}
