//! How a block learns what the tiles before its own amount to, from what their blocks publish in the same launch.
//!
//! Tiles form groups, with one for each lane of a warp. A block combines the earlier tiles of its own group, and then the
//! earlier groups. The values are grouped in the same way whichever block is first, so floats give the same bits each time.

use core::marker::PhantomData;

use warpsmith::device::Ordering::Relaxed;
use warpsmith::device::prelude::*;

use super::super::tiles::zeroed;
use super::super::warp::{lane, scan_lanes};
use super::Grid;
use super::portable::is_cuda;

/// The states of a status.
pub const NOTHING_YET: u32 = 0;
/// The value is that of the tile or the group alone.
pub const OWN: u32 = 1;
/// The value is that of everything up to the end of the group.
const WHOLE: u32 = 2;

/// Values that one block publishes and others poll.
///
/// Every 32 bits of a value share a word with a copy of the state. A reader takes a value only if all its words have the
/// same state, so no fence is needed. Off CUDA, each half of a word does the same for 16 bits.
pub struct Statuses<'a, T>(Global<'a, u64>, PhantomData<T>);

/// The words of one status.
pub const fn words_of<T>() -> usize {
    size_of::<T>().div_ceil(4)
}

/// The words that [`before_tile`] needs for this many tiles.
pub const fn words_for<T>(tiles: usize) -> usize {
    (tiles + tiles.div_ceil(32)) * words_of::<T>()
}

impl<'a, T: Pod> Statuses<'a, T> {
    /// `words` start as zeros.
    #[inline(always)]
    pub fn new(words: Global<'a, u64>) -> Self {
        Self(words, PhantomData)
    }

    /// Publishes the first lane's `value`. A status gets each state at most once.
    #[inline(always)]
    pub fn publish(&self, index: usize, state: u32, mut value: T) {
        if lane() == 0 {
            let words = self.0.part(index * words_of::<T>(), words_of::<T>());
            for word in unrolled(0..words_of::<T>()) {
                let (mut bits, part) = ([0; 4], part_of(&mut value, word));
                bits[..part.len()].copy_from_slice(part);
                store(words, word, state, u32::from_ne_bytes(bits));
            }
        }
    }

    /// The state, and a value that means nothing if that is `NOTHING_YET`.
    #[inline(always)]
    pub fn read(&self, index: usize) -> (u32, T) {
        let words = self.0.part(index * words_of::<T>(), words_of::<T>());
        let (mut state, mut value) = (u32::MAX, zeroed());
        for word in unrolled(0..words_of::<T>()) {
            let ([own_state, bits], part) = (load(words, word), part_of(&mut value, word));
            part.copy_from_slice(&bits.to_ne_bytes()[..part.len()]);
            state &= own_state;
        }
        (state, value)
    }
}

#[inline(always)]
fn store(words: Global<u64>, word: usize, state: u32, bits: u32) {
    if is_cuda() {
        return words.atomic(word).store(u64::from(state) << 32 | u64::from(bits), Relaxed);
    }
    for (half, bits) in unrolled([(0, bits & 0xffff), (1, bits >> 16)]) {
        words.cast::<u32>().atomic(2 * word + half).store(state << 16 | bits, Relaxed);
    }
}

/// The state and the bits of one word.
#[inline(always)]
fn load(words: Global<u64>, word: usize) -> [u32; 2] {
    if is_cuda() {
        let status = words.atomic(word).load(Relaxed);
        return [(status >> 32) as u32, status as u32];
    }
    let half = |half: usize| words.cast::<u32>().atomic(2 * word + half).load(Relaxed);
    let (low, high) = (half(0), half(1));
    [(low & high) >> 16, high << 16 | low & 0xffff]
}

/// The bytes of `value` that go into this word of its status.
#[inline(always)]
fn part_of<T: Pod>(value: &mut T, word: usize) -> &mut [u8] {
    // SAFETY: a `Pod` has no padding, and any bytes are a value of it.
    let bytes = unsafe { core::slice::from_raw_parts_mut(core::ptr::from_mut(value).cast(), size_of::<T>()) };
    &mut bytes[word * 4..size_of::<T>().min(word * 4 + 4)]
}

/// Publishes the `total` of this block's `tile`, and returns all tiles before it, combined. One whole warp calls this.
#[inline(always)]
pub fn before_tile<T: Pod>(
    grid: &Grid,
    tile: usize,
    total: T,
    identity: T,
    combine: &impl Fn(T, T) -> T,
) -> T {
    let (statuses, lanes, lane) = (Statuses::new(grid.statuses()), warp_size(), lane());
    // The statuses of the groups follow those of the tiles.
    let (group, place, groups) = (tile / lanes, tile % lanes, grid.tiles());
    // A lane with nothing to read has the identity. It loads all the same, so that no load has to wait for a branch.
    let read = |index: Option<usize>| {
        let status = statuses.read(index.unwrap_or(tile));
        if index.is_some() { status } else { (WHOLE, identity) }
    };

    statuses.publish(tile, OWN, total);
    let earlier_group = group.checked_sub(lane + 1).map(|earlier| groups + earlier);
    // Reading the groups already here hides the latency of that.
    let (before_tile, mut status) = loop {
        let ((state, value), status) =
            (read((lane < place).then_some(group * lanes + lane)), read(earlier_group));
        if warp_all(state != NOTHING_YET) {
            break (scan_lanes(value, identity, combine)[1], status);
        }
    };
    let (group_total, ends_group) = (combine(before_tile, total), place == lanes - 1);
    if ends_group {
        statuses.publish(groups + group, OWN, group_total);
    }
    let before_group = loop {
        let (state, value) = status;
        let nearest = warp_ballot(state == WHOLE).trailing_zeros();
        if nearest < warp_ballot(state == NOTHING_YET).trailing_zeros() {
            let whole = shuffle(value, nearest as usize);
            break (0..nearest)
                .rev()
                .fold(whole, |before, lane| combine(before, shuffle(value, lane as usize)));
        }
        status = read(earlier_group);
    };
    if ends_group {
        statuses.publish(groups + group, WHOLE, combine(before_group, group_total));
    }
    combine(before_group, before_tile)
}
