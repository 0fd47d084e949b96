//! Reductions and scans over a warp.
//!
//! Both work on aligned groups of 2, 4, 8.. lanes, and join the two halves of a group in each step. That keeps
//! the lanes' order, and lets a step leave out a half that has no running lane. A whole warp takes a copy of the
//! code in which those tests are constants.

use super::{lane_idx, shuffle, shuffle_up, shuffle_xor, warp_ballot, warp_size};
use crate::Pod;

/// Combines the `value` of every running lane, in the lanes' order, and gives the result to all.
///
/// `combine` must be associative. Every running lane of the warp must take part. Values are grouped in the
/// same way on every device with the same warp size, so sums of floats have the same bits.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn warp_reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    match partial_warp() {
        None => reduce(value, None, combine),
        running => reduce(value, running, combine),
    }
}

/// Combines the `value` of the running lanes up to and including this one. See [`warp_reduce`] for the rules.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn warp_inclusive_scan<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    match partial_warp() {
        None => scan(value, None, combine),
        running => scan(value, running, combine),
    }
}

/// Combines the `value` of the running lanes before this one. The first gets `identity`. See [`warp_reduce`]
/// for the rules.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn warp_exclusive_scan<T: Pod>(value: T, identity: T, combine: impl Fn(T, T) -> T) -> T {
    let lane = lane_idx();
    let (before, is_first) = match partial_warp() {
        None => (shuffle_up(scan(value, None, combine), 1), lane == 0),
        running => {
            let previous = last_lane(running, 0, lane);
            (shuffle(scan(value, running, combine), previous.unwrap_or(lane)), previous.is_none())
        }
    };
    if is_first { identity } else { before }
}

/// The mask of the running lanes, unless all are.
#[inline(always)]
#[track_caller]
fn partial_warp() -> Option<u64> {
    let running = warp_ballot(true);
    if running == u64::MAX >> (64 - warp_size()) { None } else { Some(running) }
}

/// The last running one of the `count` lanes from `first`. A `count` is below 64, and 0 only in a partial warp.
#[inline(always)]
fn last_lane(running: Option<u64>, first: usize, count: usize) -> Option<usize> {
    let Some(running) = running else { return Some(first + count - 1) };
    Some(first + (running >> first & ((1 << count) - 1)).checked_ilog2()? as usize)
}

#[inline(always)]
#[track_caller]
fn reduce<T: Pod>(mut value: T, running: Option<u64>, combine: impl Fn(T, T) -> T) -> T {
    let (lane, mut half) = (lane_idx(), 1);
    while half < warp_size() {
        // Every running lane of the other half holds that half's total.
        let source = last_lane(running, (lane ^ half) & !(half - 1), half);
        let other = match running {
            None => shuffle_xor(value, half),
            Some(_) => shuffle(value, source.unwrap_or(lane)),
        };
        if source.is_some() {
            let is_lower = lane & half == 0;
            value = combine(if is_lower { value } else { other }, if is_lower { other } else { value });
        }
        half *= 2;
    }
    value
}

#[inline(always)]
#[track_caller]
fn scan<T: Pod>(mut value: T, running: Option<u64>, combine: impl Fn(T, T) -> T) -> T {
    let (lane, mut half) = (lane_idx(), 1);
    while half < warp_size() {
        // The last running lane of the lower half holds that half's total.
        let source = last_lane(running, lane & !(2 * half - 1), half);
        let lower = shuffle(value, source.unwrap_or(lane));
        if source.is_some() && lane & half != 0 {
            value = combine(lower, value);
        }
        half *= 2;
    }
    value
}
