//! The sums and extremes of many segments at once.

mod kernels;

use warpsmith::{Queue, Result, Slice};

use crate::arguments::check_offsets;
use crate::launch;
use crate::number::{Number, with_arithmetic};

/// Sets `results[s]` to the [`sum`](crate::sum) of `input[offsets[s]..offsets[s + 1]]`.
///
/// Segments may be empty, and need not cover all of `input`. The work is shared out evenly, whatever their lengths.
///
/// # Errors
///
/// Unless `offsets` has one element more than `results`. If an offset is less than the one before it or greater than the
/// length of `input`, the kernel panics, which a GPU reports when you next wait for it.
pub fn segmented_sum<T: Number>(
    on: &impl Queue,
    input: &Slice<T>,
    offsets: &Slice<u32>,
    results: &mut Slice<T>,
) -> Result<()> {
    check_offsets("segmented_sum", offsets.len(), results.len())?;
    with_arithmetic!(T, |A| {
        let (input, results) = (input.cast()?, &mut results.cast_mut()?);
        launch::segmented_reduce(on, &input, offsets, results, |launch, input, offsets, results, grid| {
            kernels::sums::<A>(on, launch, input, offsets, results, grid)
        })
    })
}

/// Sets `results[s]` to the [`min`](crate::min) of `input[offsets[s]..offsets[s + 1]]`.
///
/// # Errors
///
/// As for [`segmented_sum`].
pub fn segmented_min<T: Number>(
    on: &impl Queue,
    input: &Slice<T>,
    offsets: &Slice<u32>,
    results: &mut Slice<T>,
) -> Result<()> {
    check_offsets("segmented_min", offsets.len(), results.len())?;
    extremes(on, T::KIND.min_mask(), input, offsets, results)
}

/// Sets `results[s]` to the [`max`](crate::max) of `input[offsets[s]..offsets[s + 1]]`.
///
/// # Errors
///
/// As for [`segmented_sum`].
pub fn segmented_max<T: Number>(
    on: &impl Queue,
    input: &Slice<T>,
    offsets: &Slice<u32>,
    results: &mut Slice<T>,
) -> Result<()> {
    check_offsets("segmented_max", offsets.len(), results.len())?;
    extremes(on, T::KIND.max_mask(), input, offsets, results)
}

fn extremes<T: Number>(
    on: &impl Queue,
    mask: u32,
    input: &Slice<T>,
    offsets: &Slice<u32>,
    results: &mut Slice<T>,
) -> Result<()> {
    with_arithmetic!(T, |A| {
        let (input, results) = (input.cast()?, &mut results.cast_mut()?);
        launch::segmented_reduce(on, &input, offsets, results, |launch, input, offsets, results, grid| {
            kernels::extremes::<A>(on, launch, mask, input, offsets, results, grid)
        })
    })
}
