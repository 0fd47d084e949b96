//! Compaction.

mod kernels;

use warpsmith::{Pod, Queue, Result, Slice};

use crate::arguments::check_len;
use crate::device::units::Units;
use crate::launch::run_select;

/// Copies the elements of `input` whose flag is not zero to the start of `output`, in their order, and sets the one
/// element of `count` to their number. The rest of `output` stays as it is.
///
/// To choose by a function of the element, call [`Grid::select`](crate::grid::Grid::select) in a kernel of your own.
///
/// # Errors
///
/// Unless each element has a flag, and `count` has one element. If `output` is too short for the chosen elements, the kernel
/// panics, which a GPU reports when you next wait for it.
pub fn select<T: Pod>(
    on: &impl Queue,
    input: &Slice<T>,
    flags: &Slice<u8>,
    output: &mut Slice<T>,
    count: &mut Slice<u64>,
) -> Result<()> {
    const { assert!(size_of::<T>() < 256 << 10, "`select` takes elements of less than 256 KiB") };
    check_len("select", "flags", flags.len(), input.len())?;
    check_len("select", "count", count.len(), 1)?;
    let units = Units::of(size_of::<T>(), &[input.as_ptr().address(), output.as_ptr().address()]);
    run_select(on, flags, kernels::TILE, kernels::SHARED_BYTES, |launch, grid| {
        kernels::select(on, launch, &input.cast()?, units, flags, &mut output.cast_mut()?, count, grid)
    })
}
