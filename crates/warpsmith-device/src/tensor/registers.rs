//! Moving registers between the warpgroups of a block: `setmaxnreg`. On the CPU it does nothing.

const fn checked(count: usize) -> usize {
    assert!(
        matches!(count, 24..=256) && count.is_multiple_of(8),
        "a thread has 24 to 256 registers, in steps of 8"
    );
    count
}

/// Leaves each thread of this warpgroup `COUNT` registers, and gives the rest to the block.
///
/// A warpgroup is four warps, of which the first is a multiple of four.
///
/// # Safety
///
/// The kernel declares `block` and `min_blocks`, which fix the registers that a thread starts with, and `COUNT` is no
/// more than the thread has. All 128 threads make this call together, and meet at a barrier before any other such call.
#[inline(always)]
#[track_caller]
pub unsafe fn release_registers<const COUNT: usize>() {
    on_host!(_ = const { checked(COUNT) });
    // SAFETY: passed on from the caller.
    unsafe { needs!("sm_90a", "setmaxnreg.dec.sync.aligned.u32 {};", const checked(COUNT)) }
}

/// Waits until other warpgroups have released enough for each thread of this one to have `COUNT` registers.
///
/// # Safety
///
/// As for [`release_registers`], but `COUNT` is no less than the thread has.
#[inline(always)]
#[track_caller]
pub unsafe fn claim_registers<const COUNT: usize>() {
    on_host!(_ = const { checked(COUNT) });
    // SAFETY: passed on from the caller.
    unsafe { needs!("sm_90a", "setmaxnreg.inc.sync.aligned.u32 {};", const checked(COUNT)) }
}
