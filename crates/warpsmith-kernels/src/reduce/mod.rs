//! Sums and extremes.

mod kernels;

use kernels::{Max, Min, Operation, Sum, TILE};
use warpsmith::{Kernel, Launch, Queue, Result, Slice};

use crate::arguments::check_len;
use crate::common::Arithmetic;
use crate::number::{Kind, Number};

/// Many more than a GPU holds at once, so that its multiprocessors finish together. It is the same on every device,
/// which makes a sum of floats the same.
const MOST_BLOCKS: usize = 4096;

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident: $operation:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        ///
        /// Unless `result` has one element.
        pub fn $name<T: Number>(on: &impl Queue, input: &Slice<T>, result: &mut Slice<T>) -> Result<()> {
            check_len(stringify!($name), "result", result.len(), 1)?;
            match T::KIND {
                Kind::F32 => run::<f32, $operation>(on, &input.cast()?, &mut result.cast_mut()?),
                Kind::U32 => run::<u32, $operation>(on, &input.cast()?, &mut result.cast_mut()?),
                Kind::I32 => run::<i32, $operation>(on, &input.cast()?, &mut result.cast_mut()?),
            }
        }
    )*};
}

reductions! {
    /// Sets the one element of `result` to the sum of `input`. Integers wrap, and equal floats give equal bits.
    sum: Sum;
    /// Sets the one element of `result` to the least of `input`.
    ///
    /// NaN is ignored. Without any number the result is the type's greatest value, which for `f32` is infinity.
    min: Min;
    /// Sets the one element of `result` to the greatest of `input`.
    ///
    /// NaN is ignored. Without any number the result is the type's least value, which for `f32` is minus infinity.
    max: Max;
}

fn run<T: Arithmetic, O: Operation>(on: &impl Queue, input: &Slice<T>, result: &mut Slice<T>) -> Result<()>
where
    kernels::reduce<T, O>: Kernel,
{
    if input.len() <= TILE {
        return kernels::reduce::<T, O>(on, Launch::blocks(1), input, TILE, result);
    }
    let share = input.len().div_ceil(MOST_BLOCKS).next_multiple_of(TILE);
    let mut parts = on.allocate(input.len().div_ceil(share))?;
    kernels::reduce::<T, O>(on, Launch::blocks(parts.len()), input, share, &mut parts)?;
    run::<T, O>(on, &parts, result)
}
