//! Compaction in one pass. A block collects what is chosen of its tile in shared memory, and looks back for the number of
//! elements that earlier tiles have chosen. Neighbouring threads then write neighbouring elements.

use warpsmith::device::prelude::*;

use super::super::tiles::{fitting, read_tile, window, zeroed};
use super::super::warp::{count_in_block, lane};
use super::look_back::before_tile;
use super::portable::{is_cuda, scaled};
use super::{Algorithm, CLAIM_BYTES, Grid, THREADS, room};

const MOST_ITEMS: usize = 32;

#[inline(always)]
pub const fn items_of<T>(is_cuda: bool) -> usize {
    scaled(const { fitting::<T>(128, MOST_ITEMS) }, is_cuda)
}

/// The shared memory of a block that collects this many `T`.
pub const fn shared_bytes<T>(len: usize) -> usize {
    CLAIM_BYTES + room::<T>(len) + room::<u32>(THREADS / 32) + room::<u64>(1)
}

impl Grid<'_> {
    /// Copies the elements of `input` for which `keep(index, element)` is true to the start of `output`, in their order,
    /// and sets `count[0]` to their number. Launch the kernel with [`launch::select`](crate::launch::select).
    ///
    /// `keep` is called once for each element. The rest of `output` stays as it is.
    ///
    /// # Panics
    ///
    /// If `output` is too short for those elements.
    #[inline(always)]
    #[track_caller]
    pub fn select<T: Pod>(
        mut self,
        input: &[T],
        output: Global<T>,
        count: Global<u64>,
        keep: impl Fn(usize, T) -> bool,
    ) {
        let items = items_of::<T>(is_cuda());
        let tile_len = THREADS * items;
        self.check(Algorithm::Select, input, shared_bytes::<T>(tile_len));
        // Each warp collects from a run of the tile by itself.
        let (tile, lanes, run) = (self.claim_tile(), warp_size(), warp_size() * items);
        let (first, mut kept) = (thread_idx().x / lanes * run, 0);
        let (start, collected) = (tile * tile_len + first, self.take::<T>(tile_len).part(first, run));
        let own = window(input, start, run);
        let elements = read_tile::<T, 1, MOST_ITEMS>(own, items, [lane(), lanes], zeroed());
        for step in unrolled(0..items) {
            let (index, [element]) = (step * lanes + lane(), elements[step]);
            let is_kept = index < own.len() && keep(start + index, element);
            let votes = warp_ballot(is_kept);
            if is_kept {
                // The `min` changes nothing, and is cheaper than a check.
                let place = kept + (votes & ((1 << lane()) - 1)).count_ones();
                collected.set(place.min(run as u32 - 1) as usize, element);
            }
            kept += votes.count_ones();
        }

        let [before, total] =
            count_in_block(if lane() == lanes - 1 { kept } else { 0 }, self.take(THREADS / 32));
        let start = self.chosen_before(tile, total, count) + before as usize;
        let output = part_for_chosen(output, start, (kept as usize).min(run));
        for step in unrolled(0..items) {
            let index = step * lanes + lane();
            if index < output.len() {
                output.set(index, collected.get(index));
            }
        }
    }

    /// The number of elements that the tiles before this one have chosen. The last tile sets `count`. This is a barrier.
    #[inline(always)]
    pub(crate) fn chosen_before(&mut self, tile: usize, chosen: u32, count: Global<u64>) -> usize {
        let before = self.take::<u64>(1);
        if thread_idx().x < warp_size() {
            let earlier = before_tile(self, tile, u64::from(chosen), 0, &u64::wrapping_add);
            if thread_idx().x == 0 {
                before.set(0, earlier);
                if tile + 1 == self.tiles() {
                    count.set(0, earlier + u64::from(chosen));
                }
            }
        }
        sync_block();
        before.get(0) as usize
    }
}

/// [`part`](warpsmith::device::View::part), with a message for a caller whose output is too short.
#[inline(always)]
#[track_caller]
pub fn part_for_chosen<T: Pod>(output: Global<T>, start: usize, len: usize) -> Global<T> {
    assert!(
        len <= output.len() && start <= output.len() - len,
        "`output` is too short for the selected elements"
    );
    output.part(start, len)
}
