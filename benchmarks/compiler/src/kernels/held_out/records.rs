//! Queries over tables.

use warpsmith::device::prelude::*;

/// The sum of the amounts in each of up to 1024 groups, over the rows whose day is from `first` to `last`.
#[kernel(block = 256)]
pub fn group_by(
    groups: &[u16],
    days: &[u16],
    amounts: &[u32],
    first: u16,
    last: u16,
    totals: Global<u64>,
    sums: Shared<u32, 1024>,
) {
    let own = (thread_idx().x..totals.len()).step_by(256);
    for group in own.clone() {
        sums.set(group, 0);
    }
    sync_block();
    let mut row = global_idx().x;
    while row < days.len() {
        if (first..=last).contains(&days[row]) {
            sums.atomic_add(usize::from(groups[row]), amounts[row]);
        }
        row += global_dim().x;
    }
    sync_block();
    for group in own {
        totals.atomic_add(group, u64::from(sums.get(group)));
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Fix {
    east: f32,
    north: f32,
}

/// The length of each track of positions.
#[kernel(block = 128, fma)]
pub fn track_lengths(fixes: &[Fix], starts: &[u32], lengths: Each<f32>) {
    for (track, length) in lengths {
        let legs = fixes[starts[track] as usize..starts[track + 1] as usize].windows(2);
        *length = legs.map(|leg| (leg[1].east - leg[0].east).hypot(leg[1].north - leg[0].north)).sum();
    }
}
