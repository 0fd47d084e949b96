//! Races on a part of an element, through casts and fields.

use warpsmith::device::prelude::*;

#[kernel(block = 128)]
pub fn whole_and_byte(data: Global<u32>, _flags: Global<u32>) {
    match global_idx().x {
        3 => data.set(5, 1),                 // [first]
        70 => _ = data.cast::<u8>().get(22), // [second]
        _ => {}
    }
}

#[kernel(block = 128)]
pub fn many_reads_and_a_byte(data: Global<u32>, _flags: Global<u32>, tile: Shared<u32, 4>) {
    if thread_idx().x < 4 {
        tile.set(thread_idx().x, 0);
    }
    sync_block();
    data.set(global_idx().x, tile.get(2)); // [first]
    if thread_idx().x == 70 {
        tile.cast::<u8>().set(11, 1); // [second]
    }
}

#[kernel(block = 128)]
pub fn overlapping_triples(data: Global<u32>, _flags: Global<u32>) {
    match global_idx().x {
        3 => data.part(0, 3).cast::<[u8; 3]>().set(1, [1; 3]), // [first]
        4 => data.cast::<u16>().set(3, 1),
        70 => data.cast::<u16>().set(2, 1), // [second]
        _ => {}
    }
}

#[kernel(block = 128)]
pub fn field_and_whole(data: Global<u32>, _flags: Global<u32>) {
    let pairs = data.cast::<[u32; 2]>();
    pairs.field(|[_, count]| count).atomic_add(4, 1); // [first]
    if global_idx().x == 1 {
        _ = pairs.get(4); // [second]
    }
}

/// Thread 0's second atomic must not hide its first.
#[kernel(block = 128)]
pub fn atomics_of_two_sizes(data: Global<u32>, _flags: Global<u32>) {
    if global_idx().x == 0 {
        data.atomic_add(2, 1); // [first]
    }
    data.cast::<u8>().atomic_add(9, 1); // [second]
}

#[kernel(block = 128)]
pub fn unwritten_half(data: Global<u32>, _flags: Global<u32>, tile: Shared<u32, 128>) {
    let (t, halves) = (thread_idx().x, tile.cast::<u16>());
    halves.set(2 * t, 1);
    if t != 9 {
        halves.set(2 * t + 1, 1);
    }
    data.set(global_idx().x, tile.get(t)); // [first]
}
