//! Radix sorts.

mod kernels;
pub(crate) mod passes;
mod preparation;

use kernels::{PAIR_THREADS, most_pairs, scatter_few_pairs, scatter_keys, scatter_pairs};
use passes::{PORTION, Passes, Tiling, first_direction};
use preparation::{FILLED, count_digits, fill_runs, number, permute};
use warpsmith::{Kernel, Launch, Pod, Queue, Result, Slice};

use crate::arguments::check_len;
use crate::device::grid::sort::tile_bytes;
use crate::device::grid::{THREADS, room};
use crate::device::key::{Bits, Format, Key};
use crate::device::units::{Units, with_unsigned};
use crate::tuning::usable_shared_bytes;

/// Sorts `keys` from the least. [`Key`] gives the order of floats.
///
/// It borrows as much memory again from the backend's pool.
///
/// # Errors
///
/// If the pool cannot lend that. The keys are then as they were.
pub fn sort<K: Key>(on: &impl Queue, keys: &mut Slice<K>) -> Result<()> {
    Sorter::new(on, K::FORMAT).keys(size_of::<K>(), &mut keys.cast_mut()?)
}

/// Sorts `keys` from the least, and moves each of the `values` with its key. Those of equal keys keep their order.
///
/// It borrows as much memory again from the backend's pool. For values so large that it sorts their indices instead, it
/// borrows 8 more bytes for each, or 16 if there are more than 2³².
///
/// # Errors
///
/// If the lengths differ, or the pool cannot lend that. Both are then as they were.
pub fn sort_pairs<K: Key, V: Pod>(on: &impl Queue, keys: &mut Slice<K>, values: &mut Slice<V>) -> Result<()> {
    check_len("sort_pairs", "values", values.len(), keys.len())?;
    let sizes = [size_of::<K>(), size_of::<V>()];
    Sorter::new(on, K::FORMAT).pairs(sizes, &mut keys.cast_mut()?, &mut values.cast_mut()?)
}

/// What a sort depends on besides its buffers. Tests lower the limits, to reach with small inputs what large ones do.
pub struct Sorter<'a, Q> {
    on: &'a Q,
    format: Format,
    /// The most items of one launch.
    pub portion: usize,
    /// The most items whose indices have one word.
    pub most_narrow_indices: usize,
    /// The shared memory that a block of pairs may use.
    pub shared_bytes: usize,
}

impl<'a, Q: Queue> Sorter<'a, Q> {
    pub fn new(on: &'a Q, format: Format) -> Self {
        // Two blocks share a multiprocessor where each still gets a large tile. The driver keeps 1 KiB for the second.
        let all = usable_shared_bytes(on, PAIR_THREADS);
        let shared_bytes = if all >= 128 << 10 { (all - 1024) / 2 } else { all };
        Self { on, format, portion: PORTION, most_narrow_indices: 1 << 32, shared_bytes }
    }

    /// Sorts keys of `size` bytes.
    pub fn keys(&self, size: usize, keys: &mut Slice<u8>) -> Result<()> {
        match size {
            1 => self.count_and_fill(keys),
            2 => self.move_keys::<u16>(&mut keys.cast_mut()?),
            4 => self.move_keys::<u32>(&mut keys.cast_mut()?),
            8 => self.move_keys::<u64>(&mut keys.cast_mut()?),
            _ => self.move_keys::<u128>(&mut keys.cast_mut()?),
        }
    }

    /// Sorts keys and values of these sizes.
    pub fn pairs(
        &self,
        [key_size, size]: [usize; 2],
        keys: &mut Slice<u8>,
        values: &mut Slice<u8>,
    ) -> Result<()> {
        with_unsigned!(key_size, |B| {
            let keys = &mut keys.cast_mut::<B>()?;
            let units = units_of(size, values);
            // Sorting indices and then moving each value once costs about as much as moving 96 more bytes in the passes.
            let is_small = size <= 32 && size.saturating_sub(4) * key_size <= 96;
            if is_small && (units.count == 1 || units.size >= 4) && self.pair_tiling::<B>(size).len > 0 {
                self.move_pairs(keys, size, values)
            } else {
                self.move_indices(keys, size, values)
            }
        })
    }

    /// Equal keys have equal bits, so those of one byte can be written from their counts.
    fn count_and_fill(&self, keys: &mut Slice<u8>) -> Result<()> {
        let passes = self.count(keys, Tiling::of::<u8>(self.on))?;
        let head = keys.as_ptr().address().wrapping_neg() as usize % FILLED;
        let launch = Launch::over(keys.len().div_ceil(FILLED) + 1);
        fill_runs(self.on, launch, &passes.scratch.slice(..256), self.format.decoding(), head, keys)
    }

    fn move_keys<B: Bits>(&self, keys: &mut Slice<B>) -> Result<()>
    where
        count_digits<B>: Kernel,
        scatter_keys<B>: Kernel,
    {
        // All memory is taken before a key moves, so that a lack of it leaves them as they are.
        let (on, mut spare) = (self.on, self.on.allocate(keys.len())?);
        let mut passes = self.count(keys, Tiling::of::<B>(on))?;
        let [mut from, mut to] = first_direction(on, size_of::<B>(), keys, &mut spare)?;
        for place in 0..size_of::<B>() {
            passes.scatter(on, place, |launch, grid| {
                scatter_keys(on, launch, from, to, self.masks(place), grid)
            })?;
            (from, to) = (to, from);
        }
        Ok(())
    }

    /// Moves the values, of `size` bytes, in every pass.
    fn move_pairs<B: Bits>(&self, keys: &mut Slice<B>, size: usize, values: &mut Slice<u8>) -> Result<()>
    where
        count_digits<B>: Kernel,
        scatter_pairs<B>: Kernel,
    {
        let (on, tiling, units) = (self.on, self.pair_tiling::<B>(size), units_of(size, values));
        let items = (tiling.len / tiling.threads) as u32;
        let (mut spare_keys, mut spare_values) = (on.allocate(keys.len())?, on.allocate(values.len())?);
        let mut passes = self.count(keys, tiling)?;
        let mut keys = first_direction(on, size_of::<B>(), keys, &mut spare_keys)?;
        let mut values = first_direction(on, size_of::<B>(), values, &mut spare_values)?;
        for place in 0..size_of::<B>() {
            let ([keys_from, keys_to], [from, to]) = (&mut keys, &mut values);
            passes.scatter(on, place, |launch, grid| {
                if tiling.threads == THREADS {
                    let (keys_from, keys_to) = (&keys_from.cast()?, &mut keys_to.cast_mut()?);
                    return scatter_few_pairs(
                        on,
                        launch,
                        keys_from,
                        keys_to,
                        self.masks(place),
                        from,
                        to,
                        units,
                        items,
                        grid,
                    );
                }
                scatter_pairs(on, launch, keys_from, keys_to, self.masks(place), from, to, units, items, grid)
            })?;
            keys.reverse();
            values.reverse();
        }
        Ok(())
    }

    /// Sorts the indices of the values, and then moves each value once.
    fn move_indices<B: Bits>(&self, keys: &mut Slice<B>, size: usize, values: &mut Slice<u8>) -> Result<()>
    where
        count_digits<B>: Kernel,
        scatter_pairs<B>: Kernel,
    {
        let (on, len, units) = (self.on, keys.len(), units_of(size, values));
        let words = if len <= self.most_narrow_indices { 1 } else { 2 };
        let (mut indices, mut unsorted) = (on.allocate(len * words)?, on.allocate(values.len())?);
        number(on, Launch::over(len * words), words as u32, &mut indices)?;
        self.move_pairs(keys, 4 * words, &mut indices.cast_mut()?)?;
        on.copy(values, &mut unsorted)?;
        let share = (8 * THREADS as u32).div_ceil(units.count);
        permute(
            on,
            Launch::blocks(len.div_ceil(share as usize)),
            &unsorted,
            units,
            &indices,
            words as u32,
            share,
            values,
        )
    }

    fn count<B: Bits>(&self, keys: &Slice<B>, tiling: Tiling) -> Result<Passes>
    where
        count_digits<B>: Kernel,
    {
        let (on, mut passes) = (self.on, Passes::new(self.on, keys, size_of::<B>(), tiling, self.portion)?);
        passes.count(on, |launch, grid| count_digits(on, launch, keys, self.format.encoding(), grid))?;
        Ok(passes)
    }

    /// The flips of the keys that the pass at `place` reads, and of those that it writes.
    fn masks<B: Bits>(&self, place: usize) -> [[B; 2]; 2] {
        let only_if = |applies, masks| if applies { masks } else { [B::ZERO; 2] };
        [
            only_if(place == 0, self.format.encoding()),
            only_if(place + 1 == size_of::<B>(), self.format.decoding()),
        ]
    }

    /// The largest tile of pairs with values of `size` bytes that fits in the shared memory. It may be empty.
    fn pair_tiling<B>(&self, size: usize) -> Tiling {
        let tiling = |threads: usize, items| {
            let len = threads * items;
            let shared_bytes = tile_bytes::<B>(threads, len) + room::<u16>(len) + len * size + 16;
            Tiling { threads, len, shared_bytes }
        };
        let blocks = [PAIR_THREADS].into_iter().chain((size_of::<B>() == 16).then_some(THREADS));
        let mut tilings =
            blocks.flat_map(|threads| (1..=most_pairs::<B>()).rev().map(move |items| tiling(threads, items)));
        tilings.find(|tiling| tiling.shared_bytes <= self.shared_bytes).unwrap_or(tiling(THREADS, 0))
    }
}

/// The spare buffers are aligned for any unit.
fn units_of(size: usize, values: &Slice<u8>) -> Units {
    Units::of(size, &[values.as_ptr().address()])
}
