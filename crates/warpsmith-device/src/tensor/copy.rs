//! Copies from global to shared memory that pass through no register: `cp.async`.

use super::shared_address;
#[cfg(not(warpsmith_gpu))]
use crate::backend::{Group, Note, note, shared_base};
use crate::{Element, InShared, ReadOnly, View, has_arch};

/// Starts to copy `from[from_index]` to `to[to_index]`. Past the end of `from` it copies zeros.
///
/// The element has 4, 8 or 16 bytes, and is aligned to its size. It holds an unspecified value until this thread has
/// called [`commit_copies`] and [`wait_for_copies`], and for other threads until a barrier after that. Before sm_80 and on
/// the CPU the copy happens at once, but the checker still reports a missing wait.
///
/// # Panics
///
/// If `to_index` is out of bounds.
///
/// # Safety
///
/// `from` lies in a slice that is a parameter of the kernel, or in a `static`. The instruction cannot reach a thread's own
/// variables.
#[inline(always)]
#[track_caller]
pub unsafe fn copy_async<E: Element>(
    to: View<E, InShared>,
    to_index: usize,
    from: View<E, ReadOnly>,
    from_index: usize,
) {
    const {
        assert!(
            matches!(size_of::<E::Value>(), 4 | 8 | 16) && E::ALIGN == size_of::<E::Value>(),
            "`copy_async` moves 4, 8 or 16 bytes, aligned to their size. Use `.vectors::<N>()`"
        );
    }
    let exists = from_index < from.len();
    if !has_arch!("sm_80") {
        // SAFETY: zeros are a valid `Pod`.
        let value = if exists { from.get(from_index) } else { unsafe { core::mem::zeroed() } };
        to.set(to_index, value);
        on_host!({
            let start = (to.at(to_index).addr() - shared_base().addr()) as u32;
            note(Note::Copy(start..start + size_of::<E::Value>() as u32))
        });
        return;
    }
    let (to, from) = (shared_address(to.at(to_index)), from.start().wrapping_add(from_index));
    macro_rules! copy {
        ($form:literal, $bytes:literal) => {
            needs!(
                "sm_80",
                concat!($form, " [{}], [{}], ", $bytes, ", {};"),
                in(reg32) to, in(reg64) from, in(reg32) if exists { $bytes } else { 0u32 },
            )
        };
    }
    // SAFETY: the target is in bounds, and the source is read only if it is. Both are aligned, and the caller
    // vouches for the source's memory. A race on shared memory gives only a wrong number.
    unsafe {
        match const { size_of::<E::Value>() } {
            4 => copy!("cp.async.ca.shared.global", 4),
            8 => copy!("cp.async.ca.shared.global", 8),
            _ => copy!("cp.async.cg.shared.global", 16),
        }
    }
}

/// Makes one group of the copies that this thread has started since its last call. The group may be empty.
#[inline(always)]
#[cfg_attr(not(warpsmith_gpu), track_caller)]
pub fn commit_copies() {
    on_host!(note(Note::CommitCopies));
    if has_arch!("sm_80") {
        // SAFETY: it only counts.
        unsafe { needs!("sm_80", "cp.async.commit_group;") }
    }
}

/// Waits for this thread's groups of copies, but for the latest `PENDING`.
#[inline(always)]
#[cfg_attr(not(warpsmith_gpu), track_caller)]
pub fn wait_for_copies<const PENDING: usize>() {
    on_host!(note(Note::Await { kind: Group::Copies, pending: PENDING }));
    if has_arch!("sm_80") {
        // SAFETY: it only waits.
        unsafe { needs!("sm_80", "cp.async.wait_group {};", const PENDING) }
    }
}
