//! The launches of a radix sort, and their scratch memory.

use warpsmith::{Buffer, Launch, Pod, Queue, Result, Slice};

use super::preparation::find_starts;
use crate::device::grid::sort::{Pass, count_bytes, count_tile_len, items_of, tile_bytes};
use crate::device::grid::{Algorithm, COUNTER_WORDS, GridArgs, Plan, THREADS};
use crate::device::ranking::DIGITS;
use crate::launch::{for_tiles, plan_for};
use crate::tuning::is_cuda;

/// A launch counts its items in 30 bits, so a longer input goes in portions.
pub const PORTION: usize = 1 << 29;

/// The blocks of a pass.
#[derive(Clone, Copy)]
pub struct Tiling {
    pub threads: usize,
    /// The items of a block.
    pub len: usize,
    pub shared_bytes: usize,
}

/// The scratch memory has a row of starts for each place of each portion, and of one more. Then come the counter of claimed
/// tiles and a row of statuses for each tile of one portion.
pub struct Passes {
    /// What all launches have in common.
    plan: Plan,
    count_tile_len: usize,
    tiling: Tiling,
    portion: usize,
    pub scratch: Buffer<u64>,
}

impl Passes {
    /// Takes the memory for sorting `items` by keys of `places` bytes.
    pub fn new<T>(
        on: &impl Queue,
        items: &Slice<T>,
        places: usize,
        tiling: Tiling,
        portion: usize,
    ) -> Result<Self> {
        let (len, portion) = (items.len(), portion.next_multiple_of(tiling.len));
        let counter = (len.div_ceil(portion) + 1) * places * DIGITS;
        let statuses = len.min(portion).div_ceil(tiling.len) * DIGITS / 2;
        let pass = Pass { places: places as u32, ..Pass::default() };
        Ok(Self {
            plan: Plan { counter, pass, ..plan_for(Algorithm::Sort, items, 0) },
            count_tile_len: count_tile_len::<T>(),
            tiling,
            portion,
            scratch: on.allocate(counter + COUNTER_WORDS + statuses)?,
        })
    }

    /// Has `kernel` count the digits, and leaves the first portion's starts at the start of the scratch memory.
    pub fn count(
        &mut self,
        on: &impl Queue,
        kernel: impl FnOnce(Launch, GridArgs) -> Result<()>,
    ) -> Result<()> {
        // There are only as many blocks as the device holds at once, because each has a table to clear and add up.
        let Plan { len, pass, .. } = self.plan;
        let even = len.div_ceil(4 * on.backend().device().multiprocessors);
        let share = even.clamp(1, 1 << 31).next_multiple_of(self.count_tile_len);
        let (blocks, pass) = (len.div_ceil(share), Pass { place: pass.places, ..pass });
        on.fill(&mut self.scratch.slice_mut(..self.plan.counter), 0)?;
        let launch = Launch::blocks(blocks).threads(THREADS).shared_bytes(count_bytes(is_cuda(on)));
        let plan = Plan { blocks: blocks as u32, share, pass, ..self.plan };
        kernel(launch, GridArgs { plan, scratch: &mut self.scratch })?;
        find_starts(on, Launch::blocks(pass.places as usize), &mut self.scratch)
    }

    /// Has `kernel` move all items by the digit at `place`, in one launch for each portion.
    pub fn scatter(
        &mut self,
        on: &impl Queue,
        place: usize,
        mut kernel: impl FnMut(Launch, GridArgs) -> Result<()>,
    ) -> Result<()> {
        let (Plan { len, pass, counter, .. }, tiling) = (self.plan, self.tiling);
        for (number, start) in (0..len).step_by(self.portion).enumerate() {
            on.fill(&mut self.scratch.slice_mut(counter..), 0)?;
            let blocks = (len - start).min(self.portion).div_ceil(tiling.len);
            let row = (number * pass.places as usize + place) * DIGITS;
            let pass = Pass { place: place as u32, start, row, ..pass };
            for_tiles(on, Plan { blocks: blocks as u32, pass, ..self.plan }, |plan| {
                let launch = Launch::blocks(plan.blocks as usize).threads(tiling.threads);
                kernel(
                    launch.shared_bytes(tiling.shared_bytes),
                    GridArgs { plan, scratch: &mut self.scratch },
                )
            })?;
        }
        Ok(())
    }
}

impl Tiling {
    /// For a pass that moves items of type `T` and nothing else.
    pub fn of<T>(on: &impl Queue) -> Self {
        let len = THREADS * items_of::<T>(is_cuda(on));
        Self { threads: THREADS, len, shared_bytes: tile_bytes::<T>(THREADS, len) }
    }
}

/// Orders the `own` buffer and its `spare` as the first of this many passes reads and writes them.
///
/// The last pass must write `own`. So before an odd number of passes, this copies it to `spare`.
pub fn first_direction<'a, T: Pod>(
    on: &impl Queue,
    passes: usize,
    own: &'a mut Slice<T>,
    spare: &'a mut Slice<T>,
) -> Result<[&'a mut Slice<T>; 2]> {
    if passes.is_multiple_of(2) {
        return Ok([own, spare]);
    }
    on.copy(own, spare)?;
    Ok([spare, own])
}
