//! The barrier of a whole grid.
//!
//! A worker sets aside each block that reaches the barrier, and goes on with the next one. When no block is left to run, the
//! workers meet here. Each then takes its own blocks on to the next barrier, in their order. So a launch needs no more
//! workers than any other, and a block can still wait in a loop for an earlier one.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Where the workers of one launch wait for each other.
#[derive(Default)]
pub(super) struct Meeting {
    counts: Mutex<Counts>,
    bell: Condvar,
}

#[derive(Default)]
struct Counts {
    /// The workers that have joined and not left.
    members: usize,
    waiting: usize,
    /// The barriers that have been passed.
    passed: u64,
}

/// A worker's part in the meeting. It joins before it takes any block, so every unfinished block belongs to a member.
pub(super) struct Member<'a>(&'a Meeting);

impl Meeting {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn join(&self) -> Member<'_> {
        self.counts().members += 1;
        Member(self)
    }

    fn open_if_complete(&self, counts: &mut Counts) {
        if counts.waiting > 0 && counts.waiting == counts.members {
            (counts.waiting, counts.passed) = (0, counts.passed + 1);
            self.bell.notify_all();
        }
    }
}

impl Member<'_> {
    /// Waits until every other member waits too, or has left.
    pub fn wait(&self) {
        let mut counts = self.0.counts();
        let passed = counts.passed;
        counts.waiting += 1;
        self.0.open_if_complete(&mut counts);
        drop(self.0.bell.wait_while(counts, |counts| counts.passed == passed));
    }
}

impl Drop for Member<'_> {
    fn drop(&mut self) {
        let mut counts = self.0.counts();
        counts.members -= 1;
        self.0.open_if_complete(&mut counts);
    }
}
