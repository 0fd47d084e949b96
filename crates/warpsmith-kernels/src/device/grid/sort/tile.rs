//! One block's part of a pass. It orders a tile by one digit in shared memory. For each value of that digit it learns from
//! earlier blocks how many such items they have, and so where its own go.

use core::array::from_fn;

use warpsmith::device::Ordering::Relaxed;
use warpsmith::device::prelude::*;
use warpsmith::device::{InGlobal, Matrix};

use super::super::super::ranking::{DIGITS, TEAM, cleared_row, take_place};
use super::super::super::tiles::{read_tile, window, zeroed};
use super::super::super::warp::count_in_block;
use super::super::{CLAIM_BYTES, Grid, room};

/// The most items that a thread holds.
pub const MOST_ITEMS: usize = 32;

/// A status is zero, or one of these flags with a count: that of the tile alone, or of all tiles up to it.
const OWN_COUNT: u32 = 1 << 30;
const WHOLE_COUNT: u32 = 1 << 31;
const COUNT: u32 = OWN_COUNT - 1;

/// The shared memory of a block of `threads` with a tile of `len` items.
pub const fn tile_bytes<T>(threads: usize, len: usize) -> usize {
    let counters = room::<u32>(threads / TEAM * DIGITS) + room::<u32>(threads / TEAM);
    CLAIM_BYTES + counters + room::<usize>(DIGITS) + room::<T>(len)
}

/// A block's tile, with its shared memory. Each team has a run of neighbouring items, which its threads hold in turn.
pub struct Tile<'a, T: Pod> {
    pub grid: Grid<'a>,
    number: u32,
    /// The index of its first item in the input.
    pub start: usize,
    /// Its items. Only the input's last tile has fewer than there are `slots`, and is filled up with copies of its last.
    pub len: usize,
    /// The items of each thread, and a constant that is at least that.
    items: [usize; 2],
    /// The items, in the order of their digits.
    slots: SharedSlice<'a, T>,
    /// For each team and digit, first the number of such items, and then the slot of the next one.
    counters: SharedSlice<'a, u32>,
    /// For each digit, what turns a slot into an index in the output.
    shifts: SharedSlice<'a, usize>,
    warps: SharedSlice<'a, u32>,
}

/// A tile whose items are in shared memory, in the order of their digits.
pub struct Ordered<'a, T: Pod> {
    slots: SharedSlice<'a, T>,
    shifts: SharedSlice<'a, usize>,
    /// The bits of a key below its digit.
    shift: u32,
    pub len: u32,
    /// The slot from which the copies lie that fill up the last tile.
    gap: u32,
}

impl<'a> Grid<'a> {
    /// Claims a tile of `input`. Each thread gets `items[0]`, and `items[1]` is a constant bound of that.
    #[inline(always)]
    pub(crate) fn claim_items<T: Pod>(mut self, input: &[T], items: [usize; 2]) -> Tile<'a, T> {
        let (teams, full) = (block_dim().x / TEAM, block_dim().x * items[0]);
        assert!(
            self.shared.len() >= tile_bytes::<T>(block_dim().x, full),
            "the launch has too little shared memory"
        );
        let number = self.claim_tile();
        let (start, counters, warps) =
            (self.plan.pass.start + number * full, self.take(teams * DIGITS), self.take(teams));
        let (len, shifts, slots) = (window(input, start, full).len(), self.take(DIGITS), self.take(full));
        Tile { grid: self, number: number as u32, start, len, items, slots, counters, shifts, warps }
    }
}

impl<'a, T: Pod> Tile<'a, T> {
    /// Reads this thread's items.
    #[inline(always)]
    pub fn read(&self, input: &[T]) -> [T; MOST_ITEMS] {
        let (tile, run) = (window(input, self.start, self.len), TEAM * self.items[0]);
        let filler = tile.last().filter(|_| self.len < self.slots.len()).copied().unwrap_or(zeroed());
        let run = window(tile, thread_idx().x / TEAM * run, run);
        let own = read_tile::<T, 1, MOST_ITEMS>(run, self.items[1], [thread_idx().x % TEAM, TEAM], filler);
        let mut flat = [filler; MOST_ITEMS];
        unrolled(0..self.items[1]).for_each(|step| flat[step] = own[step][0]);
        flat
    }

    /// Gives `visit` each of the thread's `own` items, with its index in the tile.
    #[inline(always)]
    fn for_each(&self, own: &[T; MOST_ITEMS], mut visit: impl FnMut(T, usize)) {
        let first = thread_idx().x / TEAM * TEAM * self.items[0] + thread_idx().x % TEAM;
        // A number of items that is not a constant goes through a shuffle. If the compiler knew it for the same in each call,
        // it would carry the outcome of every test from one call to the next.
        let ([items, most], hidden) = (self.items, shuffle(self.items[0] as u32, 0) as usize);
        let items = if items == most { most } else { hidden };
        for step in unrolled(0..most) {
            if step < items {
                visit(own[step], first + step * TEAM);
            }
        }
    }

    /// Orders the threads' `own` items by the low byte of `digit(item, shift)`.
    ///
    /// `placed` gets each item's slot and its index in the tile. `finish` is called before the last barrier.
    #[inline(always)]
    pub fn order(
        &self,
        own: &[T; MOST_ITEMS],
        digit: impl Fn(T, u32) -> u32,
        placed: impl Fn(usize, usize),
        finish: impl FnOnce(),
    ) -> Ordered<'a, T> {
        let (thread, pass, row) = (thread_idx().x, self.grid.plan.pass, cleared_row(self.counters));
        let statuses = self.grid.statuses().cast::<u32>().matrix(self.number as usize + 1, DIGITS);
        let shift = pass.place % 16 * 8;
        self.for_each(own, |item, _| _ = row.atomic_add(digit(item, shift) as usize % DIGITS, 1));
        sync_block();
        let [first, count] = self.turn_counts_into_slots(statuses);
        sync_block();

        // If the compiler knew this for the same shift, it would keep every digit in a register since the counting.
        let shift = shuffle(shift, 0) % 128;
        let (last_slot, mut gap) = (self.slots.len() as u32 - 1, 0);
        self.for_each(own, |item, index| {
            // The `min` changes nothing, and is cheaper than a check.
            let slot = take_place(row, digit(item, shift)).min(last_slot) as usize;
            self.slots.set(slot, item);
            placed(slot, index);
            gap = slot;
        });
        // The last thread's last item is the last of the copies, if there are any.
        if thread + 1 == block_dim().x {
            self.warps.set(0, (gap + 1 + self.len).wrapping_sub(self.slots.len()) as u32);
        }
        if thread < DIGITS {
            let (starts, row) = (self.grid.scratch, pass.row + thread);
            let start = starts.get(row) + u64::from(count_before(statuses, self.number, count));
            self.shifts.set(thread, (start as usize).wrapping_sub(first as usize));
            if self.number as usize + 1 == self.grid.tiles() {
                starts.set(row + pass.places as usize * DIGITS, start + u64::from(count));
            }
        }
        finish();
        sync_block();
        Ordered {
            slots: self.slots,
            shifts: self.shifts,
            shift,
            len: self.len as u32,
            gap: self.warps.get(0),
        }
    }

    /// Each of the first threads looks after one digit. It publishes the tile's count of that, and returns the digit's first
    /// slot and the count.
    #[inline(always)]
    fn turn_counts_into_slots(&self, statuses: Matrix<u32, InGlobal>) -> [u32; 2] {
        let (digit, counters, mut count) =
            (thread_idx().x, self.counters.matrix(block_dim().x / TEAM, DIGITS), 0);
        if digit < DIGITS {
            count = (0..counters.rows()).map(|team| counters.get(team, digit)).sum();
            statuses.row(self.number as usize).atomic(digit).store(OWN_COUNT | count, Relaxed);
        }
        let [first, _] = count_in_block(count, self.warps);
        if digit < DIGITS {
            let mut next = first;
            for team in 0..counters.rows() {
                let own = counters.get(team, digit);
                counters.set(team, digit, next);
                next += own;
            }
        }
        [first, count]
    }
}

impl<T: Pod> Ordered<'_, T> {
    /// The slot of the tile's item number `rank` in the new order, the item, and its index in the output.
    #[inline(always)]
    pub fn get(&self, rank: u32, digit: impl Fn(T, u32) -> u32) -> (usize, T, usize) {
        let copies = self.slots.len() as u32 - self.len;
        let slot =
            if rank < self.gap { rank } else { rank + copies }.min(self.slots.len() as u32 - 1) as usize;
        let (to, item) = self.fetch(slot, digit);
        (slot, item, to)
    }

    #[inline(always)]
    fn fetch(&self, slot: usize, digit: impl Fn(T, u32) -> u32) -> (usize, T) {
        let item = self.slots.get(slot);
        (self.shifts.get(digit(item, self.shift) as usize % DIGITS).wrapping_add(slot), item)
    }

    /// Has the block call `visit` with what [`get`](Self::get) returns for each item.
    #[inline(always)]
    pub fn for_each(&self, digit: impl Fn(T, u32) -> u32, visit: impl Fn((usize, T, usize))) {
        let mut rank = thread_idx().x as u32;
        while rank < self.len {
            visit(self.get(rank, &digit));
            rank += block_dim().x as u32;
        }
    }

    /// Writes the items to their places in `output`. The tile's size must be a constant.
    #[inline(always)]
    pub fn write(&self, output: Global<T>, digit: impl Fn(T, u32) -> u32) {
        if (self.len as usize) < self.slots.len() {
            return self.for_each(digit, |(_, item, to)| output.set(to, item));
        }
        let (threads, items) = (block_dim().x, self.slots.len() / block_dim().x);
        for batch in unrolled(0..MOST_ITEMS / 4) {
            let fetch =
                |step: usize| (step < items).then(|| self.fetch(step * threads + thread_idx().x, &digit));
            let four: [_; 4] = from_fn(|index| fetch(batch * 4 + index));
            #[expect(clippy::manual_flatten, reason = "a plain loop is sure to keep the four in registers")]
            for fetched in unrolled(four) {
                if let Some((to, item)) = fetched {
                    output.set(to, item);
                }
            }
        }
    }
}

/// The number of items with this thread's digit in the portion's tiles before `tile`. It publishes that with the tile's
/// own `count`.
#[inline(always)]
fn count_before(statuses: Matrix<u32, InGlobal>, tile: u32, count: u32) -> u32 {
    let (mut tiles, mut before) = (tile, 0);
    let status = |earlier: u32| statuses.row(earlier.min(tile) as usize).atomic(thread_idx().x % DIGITS);
    'search: while tiles > 0 {
        // Reading several at once hides the latency of all but one.
        let batch: [u32; 4] = from_fn(|back| status(tiles.saturating_sub(back as u32 + 1)).load(Relaxed));
        for status in unrolled(batch) {
            if status == 0 {
                continue 'search;
            }
            before += status & COUNT;
            tiles -= 1;
            if status & WHOLE_COUNT != 0 || tiles == 0 {
                break 'search;
            }
        }
    }
    status(tile).store(WHOLE_COUNT | (before + count), Relaxed);
    before
}
