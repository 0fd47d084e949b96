//! Sums and extremes.

mod kernels;

use warpsmith::{Queue, Result, Slice};

use crate::arguments::check_len;
use crate::launch;
use crate::number::{Number, with_arithmetic};

/// Sets the one element of `result` to the sum of `input`. Integers wrap, and equal floats give equal bits.
///
/// # Errors
///
/// Unless `result` has one element.
pub fn sum<T: Number>(on: &impl Queue, input: &Slice<T>, result: &mut Slice<T>) -> Result<()> {
    check_len("sum", "result", result.len(), 1)?;
    with_arithmetic!(T, |A| {
        launch::reduce(on, &input.cast()?, &mut result.cast_mut()?, |launch, input, results, grid| {
            kernels::sum::<A>(on, launch, input, results, grid)
        })
    })
}

/// Sets the one element of `result` to the least of `input`.
///
/// NaN is ignored. Without any number the result is the type's greatest value, which for `f32` is infinity.
///
/// # Errors
///
/// Unless `result` has one element.
pub fn min<T: Number>(on: &impl Queue, input: &Slice<T>, result: &mut Slice<T>) -> Result<()> {
    check_len("min", "result", result.len(), 1)?;
    extreme(on, T::KIND.min_mask(), input, result)
}

/// Sets the one element of `result` to the greatest of `input`.
///
/// NaN is ignored. Without any number the result is the type's least value, which for `f32` is minus infinity.
///
/// # Errors
///
/// Unless `result` has one element.
pub fn max<T: Number>(on: &impl Queue, input: &Slice<T>, result: &mut Slice<T>) -> Result<()> {
    check_len("max", "result", result.len(), 1)?;
    extreme(on, T::KIND.max_mask(), input, result)
}

fn extreme<T: Number>(on: &impl Queue, mask: u32, input: &Slice<T>, result: &mut Slice<T>) -> Result<()> {
    with_arithmetic!(T, |A| {
        launch::reduce(on, &input.cast()?, &mut result.cast_mut()?, |launch, input, results, grid| {
            kernels::extreme::<A>(on, launch, mask, input, results, grid)
        })
    })
}
