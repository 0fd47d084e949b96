//! Waiting for other threads, and ordering memory between them.

mod collective;
mod grid;

pub use core::sync::atomic::Ordering;

pub use collective::*;
pub use grid::GridBarrier;

use crate::backend;

/// The threads that an atomic operation or a fence works with. A narrower scope is faster on a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// The threads of this block.
    Block,
    /// The threads of this device.
    Device,
    /// Those too of other devices and of the host.
    System,
}

/// Waits until every thread of the block has called this or has ended.
///
/// What the block's threads wrote before the call, they all see after it. The threads need not
/// meet at the same call in the source, but the checker reports it when they do not.
#[inline(always)]
#[track_caller]
pub fn sync_block() {
    backend::sync_block();
}

/// Orders this thread's accesses like [`core::sync::atomic::fence`], for the threads in `scope`.
///
/// A release fence works through the atomic writes that this thread makes after it, and an acquire fence
/// through the atomic reads that it made before.
///
/// # Panics
///
/// If `ordering` is `Relaxed`.
#[inline(always)]
#[track_caller]
pub fn fence(ordering: Ordering, scope: Scope) {
    if matches!(ordering, Ordering::Relaxed) {
        backend::fail("a fence cannot be `Relaxed`. Use `Acquire`, `Release`, `AcqRel` or `SeqCst`", [0; 3]);
    }
    backend::fence(ordering, scope);
}
