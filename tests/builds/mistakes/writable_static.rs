use warpsmith::device::prelude::*;

use core::sync::atomic::{AtomicU32, Ordering};

static CALLS: AtomicU32 = AtomicU32::new(0);

#[kernel]
pub fn count(out: Global<u32>) {
    out.set(0, CALLS.fetch_add(1, Ordering::Relaxed));
}
