//! Prefix sums.

mod kernels;

use warpsmith::{Kernel, Launch, Queue, Result, Slice};

use crate::arguments::check_len;
use crate::common::Arithmetic;
use crate::number::{Kind, Number};
use crate::tuning::{is_aligned, prefetch_distance};

macro_rules! scans {
    ($($(#[$doc:meta])* $name:ident: $is_inclusive:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// Integers wrap, and equal floats give equal bits.
        ///
        /// # Errors
        ///
        /// If the lengths differ.
        pub fn $name<T: Number>(on: &impl Queue, input: &Slice<T>, output: &mut Slice<T>) -> Result<()> {
            check_len(stringify!($name), "output", output.len(), input.len())?;
            match T::KIND {
                Kind::F32 => run::<f32, $is_inclusive>(on, &input.cast()?, &mut output.cast_mut()?),
                Kind::U32 | Kind::I32 => run::<u32, $is_inclusive>(on, &input.cast()?, &mut output.cast_mut()?),
            }
        }
    )*};
}

scans! {
    /// Sets each element of `output` to the sum of `input` up to and including its index.
    inclusive_scan: true;
    /// Sets each element of `output` to the sum of `input` before its index.
    exclusive_scan: false;
}

fn run<T: Arithmetic, const IS_INCLUSIVE: bool>(
    on: &impl Queue,
    input: &Slice<T>,
    output: &mut Slice<T>,
) -> Result<()>
where
    kernels::scan<T, IS_INCLUSIVE>: Kernel,
{
    let tiles = input.len().div_ceil(kernels::TILE);
    let mut statuses = on.zeros(tiles + tiles.div_ceil(32))?;
    let (is_aligned, ahead) = (is_aligned(output, 16).into(), prefetch_distance::<T>(on, 6));
    kernels::scan::<T, IS_INCLUSIVE>(
        on,
        Launch::blocks(tiles),
        input,
        output,
        is_aligned,
        ahead,
        &mut statuses,
    )
}
