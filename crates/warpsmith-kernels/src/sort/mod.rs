//! Radix sorts.

mod kernels;

use kernels::{DIGITS, FEW_PAIRS_TILE, KEYS_TILE, PAIRS_TILE, Pass};
use warpsmith::{Launch, Queue, Result, Slice};

use crate::arguments::check_len;
use crate::histogram::count_digits;

/// A launch counts its keys in 30 bits, so a longer input goes in portions.
const PORTION: usize = 1 << 29;

/// Enough for the larger tile of pairs.
pub const PAIRS_SHARED_BYTES: usize = 99 << 10;

/// Sorts `keys` from the least. It borrows as much memory again from the backend's pool.
///
/// # Errors
///
/// If the pool cannot lend that. The keys are then as they were.
pub fn sort(on: &impl Queue, keys: &mut Slice<u32>) -> Result<()> {
    run(on, Path::Keys, PORTION, keys, &mut on.allocate(0)?)
}

/// Sorts `keys` from the least, and moves each of the `values` with its key. Those of equal keys keep their order.
///
/// It borrows as much memory again from the backend's pool.
///
/// # Errors
///
/// If the lengths differ, or the pool cannot lend that. Both are then as they were.
pub fn sort_pairs(on: &impl Queue, keys: &mut Slice<u32>, values: &mut Slice<u32>) -> Result<()> {
    check_len("sort_pairs", "values", values.len(), keys.len())?;
    let has_room = on.backend().device().shared_bytes >= PAIRS_SHARED_BYTES;
    run(on, if has_room { Path::Pairs } else { Path::FewPairs }, PORTION, keys, values)
}

#[derive(Clone, Copy, Debug)]
pub enum Path {
    Keys,
    Pairs,
    /// In smaller tiles, for a device with little shared memory.
    FewPairs,
}

pub fn run(
    on: &impl Queue,
    path: Path,
    portion: usize,
    keys: &mut Slice<u32>,
    values: &mut Slice<u32>,
) -> Result<()> {
    let (scatter, tile): (fn(_, _, &_, &_, &mut _, &mut _, _, &mut _, &mut _) -> _, _) = match path {
        Path::Keys => (kernels::scatter_keys, KEYS_TILE),
        Path::Pairs => (kernels::scatter_pairs, PAIRS_TILE),
        Path::FewPairs => (kernels::scatter_few_pairs, FEW_PAIRS_TILE),
    };
    let (len, portion) = (keys.len(), portion.next_multiple_of(tile));
    // All memory is taken before a key moves, so that a lack of it leaves them as they are.
    let (mut spare_keys, mut spare_values) = (on.allocate(len)?, on.allocate(values.len())?);
    let mut statuses = on.allocate(len.min(portion).div_ceil(tile) * DIGITS)?;
    let mut starts = on.zeros((len.div_ceil(portion) + 1) * 4 * DIGITS)?;
    count_digits(on, keys, &mut starts)?;
    kernels::find_starts(on, Launch::blocks(4), &mut starts)?;

    // An even number of passes ends where it began.
    let (mut from, mut to) = ((keys, values), (&mut *spare_keys, &mut *spare_values));
    for place in 0..4 {
        for (number, start) in (0..).zip((0..len).step_by(portion)) {
            on.fill(&mut statuses, 0)?;
            let launch = Launch::blocks((len - start).min(portion).div_ceil(tile));
            let pass = Pass { place, portion: number, start };
            scatter(on, launch, from.0, from.1, to.0, to.1, pass, &mut starts, &mut statuses)?;
        }
        (from, to) = (to, from);
    }
    Ok(())
}
