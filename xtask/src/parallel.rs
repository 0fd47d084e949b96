//! Spreads independent checks over the cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::Result;

/// Calls `check` for each item. A worker stops at its first error, and one of those errors is returned.
pub fn for_each<T: Sync>(items: &[T], check: impl Fn(&T) -> Result + Sync) -> Result {
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed)))
            .try_for_each(&check)
            .map_err(|error| error.to_string())
    };
    let cores = thread::available_parallelism()?.get();
    Ok(thread::scope(|scope| {
        let workers = Vec::from_iter((0..cores).map(|_| scope.spawn(work)));
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker does not panic"))
    })?)
}
