//! Warp operations: each lane offers a word and waits, and the scheduler answers them all at once.

use warpsmith_device::__private::WarpOperation;

use super::block::Status;
use super::state::Wait;

/// The words that the running lanes of a warp have offered.
pub(super) struct Offered {
    words: [u32; 64],
    running: u64,
    ballot: u64,
}

impl Offered {
    pub const NONE: Self = Self { words: [0; 64], running: 0, ballot: 0 };

    #[inline]
    pub fn add(&mut self, lane: usize, word: u32) {
        self.words[lane] = word;
        self.running |= 1 << lane;
        self.ballot |= u64::from(word != 0) << lane;
    }

    /// What a lane gets that has offered `word`. A shuffle reads the lane `source`.
    #[inline]
    pub fn answer(&self, operation: WarpOperation, word: u32, source: usize) -> u64 {
        match operation {
            WarpOperation::Shuffle if self.running >> source & 1 != 0 => self.words[source].into(),
            WarpOperation::Shuffle | WarpOperation::Barrier => word.into(),
            WarpOperation::Ballot => self.ballot,
            WarpOperation::Match => {
                let words = self.words.iter().enumerate();
                words.fold(0, |mask, (lane, own)| mask | u64::from(*own == word) << lane) & self.running
            }
        }
    }
}

/// Completes a warp operation if every running lane is in one of the same kind. A lane that has ended is `None`.
#[inline]
pub(super) fn exchange<T>(warp: &mut [Option<T>], status_of: impl Fn(&mut T) -> &mut Status) -> bool {
    let (mut offered, mut common) = (Offered::NONE, None);
    for (lane, thread) in warp.iter_mut().enumerate() {
        let Some(thread) = thread else { continue };
        let Status::Waits(Wait::Warp { operation, word, .. }) = *status_of(thread) else { return false };
        if *common.get_or_insert(operation) != operation {
            return false;
        }
        offered.add(lane, word);
    }
    for status in warp.iter_mut().flatten().map(status_of) {
        let Status::Waits(Wait::Warp { operation, word, lane }) = *status else { continue };
        *status = Status::Ready(offered.answer(operation, word, lane.into()));
    }
    common.is_some()
}
