//! Adds up several sums over the threads of a block.

use warpsmith::device::prelude::*;

/// The lanes that add by shuffles: a warp, or half of a wide one.
const LANES: usize = 32;

/// The elements of shared memory that [`total`] needs for this many sums, in a block of any size.
pub const fn scratch_len(sums: usize) -> usize {
    sums * (1024 / LANES)
}

/// The sums that [`total`] has left in shared memory.
#[derive(Clone, Copy)]
pub struct Totals<'a, const N: usize>(View<'a, f32, InShared>);

impl<const N: usize> Totals<'_, N> {
    /// The whole of the sum at `index`, which is below `N`. Any thread may ask for any.
    #[inline(always)]
    pub fn get(self, index: usize) -> f32 {
        (0..block_dim().x / LANES).fold(0.0, |sum, warp| sum + self.0.get(warp * N + index))
    }
}

/// Adds each of the `parts` over the block's threads, which must all make this call. `N` is a power of two up to 32.
///
/// `scratch` has [`scratch_len`] elements. Another call needs other scratch memory, or a barrier after the last
/// [`Totals::get`].
#[inline(always)]
pub fn total<'a, const N: usize>(mut parts: [f32; N], scratch: View<'a, f32, InShared>) -> Totals<'a, N> {
    const { assert!(N.is_power_of_two() && N <= LANES, "the number of sums must be a power of two up to 32") };
    let (warp, lane) = (thread_idx().x / LANES, thread_idx().x % LANES);
    // In each step a lane hands half of its sums to another, so there are about `N` shuffles in all.
    for step in unrolled(0..5) {
        let (mask, half) = ((LANES / 2) >> step, (N / 2) >> step);
        if half == 0 {
            parts[0] += shuffle_xor(parts[0], mask);
        }
        for index in unrolled(0..N / 2) {
            if index < half {
                let (lower, upper) = (parts[index], parts[index + half]);
                let (kept, given) = if lane & mask == 0 { (lower, upper) } else { (upper, lower) };
                parts[index] = kept + shuffle_xor(given, mask);
            }
        }
    }
    if lane.is_multiple_of(LANES / N) {
        scratch.set(warp * N + lane / (LANES / N), parts[0]);
    }
    sync_block();
    Totals(scratch)
}
