//! What the phases of a block's `Barrier`s hand on from the threads that arrive to those that wait.

use crate::check::Witness;
use crate::check::known::Known;
use crate::check::order::{Order, phase_key};
use crate::check::stamp::Stamp;

/// The checker's record of one barrier.
pub(super) struct Barrier {
    /// Where it lies in shared memory.
    pub offset: u32,
    /// The entry of a [`Known`] that counts the phases of this barrier which are known to have ended.
    pub key: u64,
    /// Its set-up, until a meeting of the cluster has shown that to every thread.
    set_up: Option<Stamp>,
    /// The number of the current phase. A new set-up goes on counting.
    pub phase: u64,
    /// All that happens before the end of the current phase, and before that of the last one.
    gathered: Known,
    released: Known,
    /// The latest load, and the latest arrival from another block, while no thread has waited for their phase.
    load: Option<(u64, Witness)>,
    visit: Option<(u64, Witness)>,
}

impl Barrier {
    pub fn new(block: usize, offset: u32) -> Self {
        let (key, (gathered, released)) = (phase_key(block, offset), Default::default());
        Self { offset, key, set_up: None, phase: 0, gathered, released, load: None, visit: None }
    }

    pub fn set_up(&mut self, now: Stamp) {
        self.set_up = Some(now);
    }

    /// Whether its set-up happens before what the running thread does now.
    pub fn is_ready(&self, order: &Order) -> bool {
        self.set_up.is_none_or(|stamp| order.precedes(stamp, 0))
    }

    pub fn arrive(&mut self, visitor: Option<Witness>, order: &mut Order) {
        self.gathered.join(&order.release());
        self.visit = visitor.map(|visitor| (self.phase, visitor)).or(self.visit);
    }

    /// What came before a load also comes before its bytes land.
    pub fn count_load(&mut self, start: Witness, order: &mut Order) {
        self.gathered.join(&order.release());
        self.load = Some((self.phase, start));
    }

    pub fn end_phase(&mut self) {
        self.phase += 1;
        self.gathered.raise(self.key, self.phase);
        self.released = self.gathered.clone();
    }

    /// The running thread has waited for the last phase.
    pub fn end_wait(&mut self, order: &mut Order) {
        order.acquire(&self.released);
        for open in [&mut self.load, &mut self.visit] {
            open.take_if(|(phase, _)| *phase < self.phase);
        }
    }

    pub fn meet_cluster(&mut self) {
        (self.set_up, self.visit) = (None, None);
    }

    /// A load or an arrival that could still come after the end of the barrier's block.
    pub fn unfinished(&self) -> Option<Witness> {
        self.load.or(self.visit).map(|(_, start)| start)
    }
}
