//! The reads and atomics that one element has had since its last plain write, when one stamp cannot stand for all.

use super::Action;
use super::order::Order;
use super::stamp::{Actions, Stamp};

#[derive(Clone, Default)]
pub(super) struct Crowd {
    /// The reads, and the writes.
    stamps: [Vec<Stamp>; 2],
    actions: Actions,
    /// The block that made them all, if one did.
    block: Option<usize>,
    /// How many the last pruning left.
    kept: usize,
}

/// Which of two accesses races with all that the other can still race with, if one does.
///
/// The running block made `new`.
#[inline(always)]
pub(super) fn stand_in(old: Stamp, new: Stamp, order: &Order) -> Option<Stamp> {
    if !old.has_action_of(new) {
        None
    } else if order.plainly_precedes(old, new.thread()) {
        Some(new)
    } else {
        (order.is_hidden(old) && !old.action().is_narrow()).then_some(old)
    }
}

impl Crowd {
    /// Empties the crowd, and keeps its memory.
    pub fn restart(&mut self, first: Stamp, order: &Order) {
        self.stamps.iter_mut().for_each(Vec::clear);
        self.stamps[usize::from(first.action().writes())].push(first);
        (self.actions, self.block, self.kept) = (first.action().bit(), Some(order.block_of(first)), 0);
    }

    /// An access that races with the running thread's `action` on `address`.
    #[inline]
    pub fn rival(&self, action: Action, address: usize, order: &Order) -> Option<Stamp> {
        if self.actions & action.rivals(self.block == Some(order.block.index)) == 0 {
            return None;
        }
        let candidates = self.stamps[usize::from(!action.writes())..].iter().rev().flatten();
        candidates.copied().find(|&stamp| races(stamp, action, address, order))
    }

    /// Adds an access of the running block.
    #[inline]
    pub fn add(&mut self, new: Stamp, order: &Order) {
        let stamps = &mut self.stamps[usize::from(new.action().writes())];
        if let Some(last) = stamps.last_mut()
            && let Some(stamp) = stand_in(*last, new, order)
        {
            *last = stamp;
            return;
        }
        stamps.push(new);
        self.actions |= new.action().bit();
        self.block = self.block.filter(|&block| block == order.block.index);
        if stamps.len() > 2 * self.kept + 64 {
            self.prune(order);
        }
    }

    /// Drops the accesses that others stand for. Returns the one that is left, if only one is.
    pub fn prune(&mut self, order: &Order) -> Option<Stamp> {
        for stamps in &mut self.stamps {
            let mut hidden: [Option<Stamp>; 2] = [None; 2];
            let slot = |stamp: &Stamp| {
                (!stamp.action().is_narrow()).then(|| usize::from(stamp.action() == Action::Read))
            };
            for stamp in stamps.iter().filter(|&&stamp| order.is_hidden(stamp)) {
                slot(stamp).map(|slot| hidden[slot].get_or_insert(*stamp));
            }
            stamps.retain(|stamp| slot(stamp).is_none_or(|slot| hidden[slot].is_none()));

            // Of one thread's accesses, the latest stands for the rest. So it does of a block's, while they are
            // block-wide.
            let group = |&stamp: &Stamp| {
                let thread = if order.is_block_wide(stamp) { 0 } else { stamp.thread() + 1 };
                (order.block_of(stamp) as u64) << 16 | (thread as u64) << 3 | stamp.action() as u64
            };
            stamps.sort_by_key(group);
            stamps.dedup_by(|later, kept| {
                let is_same = group(later) == group(kept);
                if is_same && order.clock_of(*later) >= order.clock_of(*kept) {
                    *kept = *later;
                }
                is_same
            });
            // At the end, where `add` looks.
            stamps.extend(hidden.into_iter().flatten());
        }
        self.kept = self.stamps[0].len().max(self.stamps[1].len());
        match self.stamps.each_ref().map(Vec::as_slice) {
            [[only], []] | [[], [only]] => Some(*only),
            _ => None,
        }
    }

    /// Whether every block in it has ended, so that pruning again would drop nothing.
    pub fn is_final(&self, order: &Order) -> bool {
        self.stamps.iter().flatten().all(|&stamp| order.has_ended(order.block_of(stamp)))
    }
}

/// Whether an earlier access to `address` races with the running thread's `action`.
#[inline(always)]
pub(super) fn races(earlier: Stamp, action: Action, address: usize, order: &Order) -> bool {
    earlier.action().bit() & action.rivals(order.is_in_block(earlier)) != 0
        && !order.precedes(earlier, address)
}
