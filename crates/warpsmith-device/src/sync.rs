//! Waiting for other threads.

use crate::backend;

/// Waits until every thread of the block has called this or has ended.
///
/// What the block's threads wrote before the call, they all see after it. The threads need not
/// meet at the same call in the source.
#[inline(always)]
#[track_caller]
pub fn sync_block() {
    backend::sync_block();
}
