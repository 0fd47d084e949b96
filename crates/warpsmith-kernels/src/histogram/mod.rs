//! Counting bytes.

mod kernels;

use warpsmith::{Launch, Queue, Result, Slice};

use crate::arguments::check_len;

/// Sets each of the 256 `counts` to the number of `bytes` that equal its index.
///
/// # Errors
///
/// Unless `counts` has 256 elements.
pub fn histogram(on: &impl Queue, bytes: &Slice<u8>, counts: &mut Slice<u64>) -> Result<()> {
    check_len("histogram", "counts", counts.len(), 256)?;
    on.fill(counts, 0)?;
    // The bytes before the first whole vector go alone, so that they do not slow down the rest.
    let head = (bytes.as_ptr().address().wrapping_neg() as usize % 16).min(bytes.len());
    for part in [bytes.slice(..head), bytes.slice(head..)] {
        let (launch, share) = share_out(on, &part);
        kernels::count_bytes(on, launch, &part, share, counts)?;
    }
    Ok(())
}

/// Adds to `counts[256 * n + b]` how many `keys` have `b` as their `n`th byte from the least.
pub fn count_digits(on: &impl Queue, keys: &Slice<u32>, counts: &mut Slice<u64>) -> Result<()> {
    let (launch, share) = share_out(on, keys);
    kernels::count_digits(on, launch, keys, share, counts)
}

/// As many blocks as the device holds at once, because each has a table to clear and add up, and the elements of each.
fn share_out<T>(on: &impl Queue, input: &Slice<T>) -> (Launch, usize) {
    let even = input.len().div_ceil(2 * on.backend().device().multiprocessors);
    let share = even.clamp(1, 1 << 31).next_multiple_of(kernels::TILE / size_of::<T>());
    (Launch::blocks(input.len().div_ceil(share)), share)
}
