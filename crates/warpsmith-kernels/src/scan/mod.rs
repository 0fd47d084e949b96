//! Prefix sums.

mod kernels;

use warpsmith::{Queue, Result, Slice};

use crate::arguments::check_len;
use crate::launch;
use crate::number::{Number, with_arithmetic};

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
            with_arithmetic!(T, |A| {
                launch::scan(on, &input.cast()?, &mut output.cast_mut()?, |launch, input, output, grid| {
                    kernels::scan::<A>(on, launch, input, output, $is_inclusive, grid)
                })
            })
        }
    )*};
}

scans! {
    /// Sets each element of `output` to the sum of `input` up to and including its index.
    inclusive_scan: true;
    /// Sets each element of `output` to the sum of `input` before its index.
    exclusive_scan: false;
}
