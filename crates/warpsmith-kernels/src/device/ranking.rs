//! The step of a radix sort that gives each key its place among those with the same digit. A digit is one byte.

use warpsmith::device::prelude::*;

/// The values of a digit.
pub const DIGITS: usize = 256;
/// The threads that rank keys together, with a row of counters of their own: a warp, or half of a wide one.
pub const TEAM: usize = 32;

/// The row of `counters` that belongs to this thread's team, which this sets to zero.
#[inline(always)]
pub fn cleared_row(counters: SharedSlice<u32>) -> SharedSlice<u32> {
    let row = counters.part(thread_idx().x / TEAM * DIGITS, DIGITS);
    for step in unrolled(0..DIGITS / TEAM) {
        row.set(step * TEAM + thread_idx().x % TEAM, 0);
    }
    sync_warp();
    row
}

/// Gives the lanes whose `key` ends in the same byte the next values of that byte's counter, in the lanes' order.
#[inline(always)]
pub fn take_place(counters: SharedSlice<u32>, key: u32) -> u32 {
    let (lane, first_lane) = (thread_idx().x % TEAM, lane_idx() / TEAM * TEAM);
    // `warp_match` takes a turn for each distinct value. Instead, for each half of the byte, lane `n` works out from four
    // votes which lanes have `n` there, and each lane then asks the one for its own value.
    let mut peers = u32::MAX;
    for low in unrolled([0, 4]) {
        let mut having = u32::MAX;
        for bit in unrolled(0..4) {
            let lacking = (warp_ballot(key & 1 << (low + bit) == 0) >> first_lane) as u32;
            having &= lacking ^ (lane as u32 >> bit & 1).wrapping_neg();
        }
        peers &= shuffle(having, first_lane + (key >> low) as usize % TEAM);
    }
    let place = counters.get(key as usize % DIGITS) + (peers & ((1 << lane) - 1)).count_ones();
    sync_warp();
    if peers >> lane == 1 {
        counters.set(key as usize % DIGITS, place + 1);
    }
    sync_warp();
    place
}
