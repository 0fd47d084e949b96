//! A reduction of each segment of the input, with the same work for every warp however long the segments are.
//!
//! Think of the elements in a row, with a mark after each segment. The mark of segment `s` is then at the position
//! `offsets[s + 1] + s`. Each warp takes an equal share of the positions, and writes the result for each mark in it. What
//! follows its last mark, it publishes for the warp that has the next one.

use core::array::from_fn;
use core::cmp::Ordering::{Equal, Greater, Less};
use core::ops::Range;

use warpsmith::device::prelude::*;

use super::super::tiles::{MOST_VECTORS, vectors_of, window};
use super::super::warp::{fold_few, lane, reduce_rows, reduce_vectors};
use super::look_back::{NOTHING_YET, OWN, Statuses};
use super::{Algorithm, CLAIM_BYTES, Grid, THREADS};

/// The positions that a block takes.
pub const BLOCK_SHARE: usize = 48 << 10;

/// A share that starts inside a segment starts at a multiple of this many elements, so that its loads are whole lines.
const CUT: usize = 32;

/// One lane reduces up to this many elements of a segment, and the whole warp reduces more.
const SHORT: usize = 32;

impl Grid<'_> {
    /// Sets `results[s]` to the elements of `input[offsets[s]..offsets[s + 1]]`, combined. An empty segment gives
    /// `identity`. Launch the kernel with [`launch::segmented_reduce`](crate::launch::segmented_reduce).
    ///
    /// The offsets are of an unsigned type, such as `u32` or `u64`.
    ///
    /// # Panics
    ///
    /// If an offset is less than the one before it, or greater than the length of `input`.
    #[inline(always)]
    #[track_caller]
    pub fn segmented_reduce<T: Pod, O: Pod + Into<u64>>(
        mut self,
        input: &[T],
        offsets: &[O],
        results: Global<T>,
        identity: T,
        combine: impl Fn(T, T) -> T,
    ) {
        self.check(Algorithm::SegmentedReduce, input, CLAIM_BYTES);
        let (segments, share_len) = (results.len(), BLOCK_SHARE / (THREADS / warp_size()));
        assert!(
            offsets.len().checked_sub(1) == Some(segments)
                && self.tiles() * BLOCK_SHARE >= input.len() + segments,
            "the grid was prepared for other segments. Pass on the offsets and results that `launch::segmented_reduce` gives"
        );
        let offset = |segment: usize| offsets[segment.min(segments)].into() as usize;
        // The shuffle tells a GPU's assembler that all lanes agree.
        let share =
            shuffle(((self.claim_tile() * THREADS + thread_idx().x) / warp_size()) as u32, 0) as usize;
        let from = share * share_len;
        // The marks of `first..last` are in this share, and segment `last` goes on in the next one. Both bounds are
        // searched for, so that every segment is checked by some warp even if the offsets do not rise.
        let mark = |segment: usize| offset(segment + 1).saturating_add(segment);
        let [first, last] = marks_before([from, from + share_len], [segments, input.len()], mark);
        let marks = last.wrapping_sub(first);
        assert!(marks <= share_len, "the offsets must not fall, or pass the end of the input");

        // Indices count from the share's start, and so have 32 bits.
        let (base, marks) = ((from - first) / CUT * CUT, marks as u32);
        let (elements, cut) =
            (window(input, base, share_len + CUT), ((from + share_len - last) / CUT * CUT - base) as u32);
        let (mut first_part, mut last_part, mut step) = (identity, identity, lane() as u32);
        for _ in 0..=marks / warp_size() as u32 {
            let (start, end) = (offset(first + step as usize), offset(first + step as usize + 1));
            assert!(
                start <= end && end <= input.len(),
                "the offsets must not fall, or pass the end of the input"
            );
            let [start, end] =
                [start, end].map(|index| index.saturating_sub(base).min(share_len + CUT) as u32);
            let own = match step.cmp(&marks) {
                Less => start..end,
                Equal => start.min(cut)..end.min(cut),
                Greater => 0..0,
            };
            let total = reduce_ranges(elements, own, identity, &combine);
            if step == marks {
                last_part = total;
            } else if step == 0 {
                first_part = total;
            } else if step < marks {
                results.set(first + step as usize, total);
            }
            step += warp_size() as u32;
        }

        let statuses = Statuses::new(self.statuses());
        statuses.publish(share, OWN, shuffle(last_part, marks as usize));
        if marks > 0 {
            let earlier_shares = offset(first).saturating_add(first) / share_len..share;
            let before = reduce_published(&statuses, earlier_shares, identity, &combine);
            if lane() == 0 {
                results.set(first, combine(before, first_part));
            }
        }
    }
}

/// For each of the `positions`, the number of segments whose `mark` is before it. The input has `len` elements.
///
/// In each round every lane probes one segment. The two searches take their rounds together, so that their loads overlap.
#[inline(always)]
fn marks_before(
    positions: [usize; 2],
    [segments, len]: [usize; 2],
    mark: impl Fn(usize) -> usize,
) -> [usize; 2] {
    // How many of the lanes' probes, which are `stride` apart from `lows` on, come before the positions.
    let round = |lows: [usize; 2], stride: usize| {
        let probes = lows.map(|low| low + (lane() + 1) * stride - 1);
        let marks = probes.map(&mark);
        from_fn::<_, 2, _>(|side| {
            warp_ballot(probes[side] < segments && marks[side] < positions[side]).trailing_ones() as usize
        })
    };

    // Segments of equal length need only one round, around the place where their answer would be.
    let density = segments as f32 / (len + segments) as f32;
    let guesses =
        positions.map(|position| ((position as f32 * density) as usize).saturating_sub(warp_size() / 2));
    let passed = round(guesses, 1);
    let is_found: [_; 2] =
        from_fn(|side| passed[side] < warp_size() && (passed[side] > 0 || guesses[side] == 0));

    // An answer is from `low` to `low + span`.
    let (mut lows, mut span) = ([0; 2], if is_found[0] && is_found[1] { 0 } else { segments });
    while span > 0 {
        let stride = span.div_ceil(warp_size());
        let passed = round(lows, stride);
        (lows, span) = (from_fn(|side| lows[side] + passed[side] * stride), stride - 1);
    }
    from_fn(|side| if is_found[side] { guesses[side] + passed[side] } else { lows[side] })
}

/// Combines the elements in each lane's `own` range of `input`.
#[inline(always)]
fn reduce_ranges<T: Pod>(input: &[T], own: Range<u32>, identity: T, combine: &impl Fn(T, T) -> T) -> T {
    let part = |start: u32, end: u32| window(input, start as usize, end.saturating_sub(start) as usize);
    // The warp takes the whole vectors of a long range, and leaves its two ends to the lane.
    let is_long = own.len() > SHORT;
    let [start, end] = if is_long { [own.start.next_multiple_of(4), own.end / 4 * 4] } else { [own.end; 2] };
    let (mut total, mut next) = (identity, own.start);
    while next < start {
        (total, next) = (fold_few(total, part(next, start), combine), next + 4);
    }
    let mut waiting = warp_ballot(is_long);
    while waiting != 0 {
        let owner = waiting.trailing_zeros() as usize;
        let (mut next, end, mut middle) = (shuffle(start, owner), shuffle(end, owner), identity);
        while next < end {
            middle = combine(
                middle,
                reduce_vectors(part(next, end).as_chunks().0, |value| value, identity, combine),
            );
            next += (const { vectors_of::<T>() } * warp_size() * 4) as u32;
        }
        if lane() == owner {
            total = combine(total, middle);
        }
        waiting &= waiting - 1;
    }
    fold_few(total, part(end, own.end), combine)
}

/// Waits for the values that these `shares` publish, and combines them.
#[inline(always)]
fn reduce_published<T: Pod>(
    statuses: &Statuses<T>,
    mut shares: Range<usize>,
    identity: T,
    combine: &impl Fn(T, T) -> T,
) -> T {
    const ROWS: usize = 2;
    let mut total = identity;
    while !shares.is_empty() {
        let (mut values, mut states) = ([identity; MOST_VECTORS], OWN);
        for row in unrolled(0..ROWS) {
            let share = shares.start + row * warp_size() + lane();
            let (state, value) = if share < shares.end { statuses.read(share) } else { (OWN, identity) };
            (values[row], states) = (value, states & state);
        }
        if warp_all(states != NOTHING_YET) {
            total = combine(total, reduce_rows(values, ROWS, combine));
            shares.start += ROWS * warp_size();
        }
    }
    total
}
