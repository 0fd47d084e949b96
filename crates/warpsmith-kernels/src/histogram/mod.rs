//! Counting bytes.

mod kernels;

use warpsmith::{Launch, Queue, Result, Slice};

use crate::arguments::check_len;
use crate::device::grid::portable::scaled;
use crate::tuning::is_cuda;

/// Sets each of the 256 `counts` to the number of `bytes` that equal its index.
///
/// # Errors
///
/// Unless `counts` has 256 elements.
pub fn histogram(on: &impl Queue, bytes: &Slice<u8>, counts: &mut Slice<u64>) -> Result<()> {
    check_len("histogram", "counts", counts.len(), 256)?;
    on.fill(counts, 0)?;
    // The bytes before the first whole vector go alone, so that the rest can be read as vectors.
    let head = (bytes.as_ptr().address().wrapping_neg() as usize % 16).min(bytes.len());
    for part in [bytes.slice(..head), bytes.slice(head..)] {
        // There are only as many blocks as the device holds at once, because each has a table to clear and add up.
        let even = part.len().div_ceil(2 * on.backend().device().multiprocessors);
        let share = even.clamp(1, 1 << 31).next_multiple_of(kernels::TILE);
        let table_bytes = size_of::<[u32; 256]>() * scaled(kernels::BANKS, is_cuda(on));
        let launch = Launch::blocks(part.len().div_ceil(share)).shared_bytes(table_bytes);
        kernels::count_bytes(on, launch, &part, share, counts)?;
    }
    Ok(())
}
