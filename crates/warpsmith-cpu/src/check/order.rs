//! Which accesses happen before which.
//!
//! Each block has one clock, which ticks at every barrier and every release. Within a block, comparing a stamp
//! with the time of the last barrier answers most questions. Only a thread that acquires needs a vector clock,
//! with entries of the form "all that this block, warp or thread did before this time".

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::mem::take;
use std::ops::Range;

use super::Action;
use super::known::Known;
use super::stamp::{CLOCK_SHIFT, Stamp, TIME_BITS, scramble};
use crate::launch::Fault;

pub(super) struct Order {
    /// The running block.
    pub block: Clocks,
    /// The running thread.
    pub thread: u32,
    threads: usize,
    warp_shift: u32,
    block_shift: u32,
    /// By block, for those that have started.
    endings: Vec<Ending>,
    /// By address.
    published: HashMap<usize, Published, BuildHasherDefault<AddressHasher>>,
    publications: u64,
    /// Whether a clock has run out of bits.
    pub has_overflowed: bool,
}

/// The times of one block that has started and not ended.
#[derive(Default)]
pub(super) struct Clocks {
    pub index: usize,
    /// The block's part of a stamp.
    base: u64,
    clock: u32,
    barrier: u32,
    warp_barriers: Box<[u32; 32]>,
    /// What its threads knew at the last barrier.
    known: Known,
    /// By thread, and empty until one acquires or releases.
    threads: Vec<Thread>,
    /// By thread: the time at which it ended, or `NEVER`.
    ended_at: Vec<u32>,
    ending: Ending,
}

impl Clocks {
    /// Tells all the block's threads of what happened elsewhere.
    pub fn learn(&mut self, news: &Known) {
        self.known.join(news);
    }
}

const NEVER: u32 = u32::MAX;

/// The grid's barrier orders accesses as an element does that each block releases. No real element has this address.
const GRID_BARRIER: usize = 0;

/// What other blocks can ever learn of a block's accesses.
#[derive(Clone, Copy, Default)]
struct Ending {
    /// Those before this time, all or none: the last barrier before the first release.
    whole_before: u32,
    /// Nothing from this time on: the last release.
    hidden_from: u32,
}

#[derive(Clone, Default)]
struct Thread {
    known: Known,
    /// What an acquire fence would add, from this block and from all blocks.
    seen: [Known; 2],
    /// What the last release fence covers, of any scope and of the device's.
    fences: [Option<Past>; 2],
}

/// All that happened before a release.
#[derive(Clone)]
struct Past {
    known: Known,
    clock: u32,
    barrier: u32,
    warp_barrier: u32,
}

/// What a thread can acquire by reading an element.
#[derive(Default)]
struct Published {
    to_all: Known,
    to_block: Vec<(usize, Known)>,
    /// Names the last write, if a fence released any. Such a write comes after its fence and so is not in its own
    /// past, but it does precede a thread that has read it or a later one.
    version: u64,
}

/// The keys of a [`Known`].
fn block_key(block: usize) -> u64 {
    (block as u64) << 11
}

fn warp_key(block: usize, warp: usize) -> u64 {
    block_key(block) + 32 + warp as u64
}

fn thread_key(block: usize, thread: usize) -> u64 {
    block_key(block) + 1024 + thread as u64
}

/// That of the `Barrier` at `offset` in a block's shared memory.
pub(super) fn phase_key(block: usize, offset: u32) -> u64 {
    1 << 62 | (block as u64) << 32 | u64::from(offset)
}

fn version_key(address: usize) -> u64 {
    1 << 63 | address as u64
}

impl Order {
    pub fn new(blocks: usize, threads: u32, warp_size: u32) -> Result<Self, Fault> {
        let block_bits = (usize::BITS - (blocks - 1).leading_zeros()).max(TIME_BITS - 31);
        if block_bits > 30 {
            return Err(Fault::TooLarge("it has more than 2^30 blocks"));
        }
        Ok(Self {
            block: Clocks::default(),
            thread: 0,
            threads: threads as usize,
            warp_shift: warp_size.ilog2(),
            block_shift: 63 - block_bits,
            endings: Vec::new(),
            published: HashMap::default(),
            publications: 0,
            has_overflowed: false,
        })
    }

    /// Makes `block` the clocks of the next block.
    pub fn start_block(&mut self, block: &mut Clocks, is_watched: bool) {
        block.index = self.endings.len();
        block.base = (block.index as u64) << self.block_shift;
        (block.clock, block.barrier, block.known) = (1, 1, Known::default());
        block.ending = Ending { whole_before: 0, hidden_from: 0 };
        block.threads.clear();
        block.warp_barriers.fill(0);
        block.ended_at.clear();
        block.ended_at.resize(if is_watched { self.threads } else { 0 }, NEVER);
        self.endings.push(Ending { whole_before: 0, hidden_from: NEVER });
    }

    pub fn end_block(&mut self) {
        self.endings[self.block.index] = self.block.ending;
    }

    #[inline(always)]
    pub fn end_thread(&mut self, thread: u32) {
        self.block.ended_at[thread as usize] = self.block.clock;
    }

    /// The stamp of an access that a thread of the running block makes now.
    #[inline(always)]
    pub fn stamp(&self, thread: u32, site: usize, action: Action) -> Stamp {
        Stamp::new(self.block.base | u64::from(self.block.clock) << CLOCK_SHIFT, thread, site, action)
    }

    /// A stamp that precedes every access of the running block.
    pub fn origin(&self) -> Stamp {
        self.origin_of(self.block.index)
    }

    /// The same for any block.
    pub fn origin_of(&self, block: usize) -> Stamp {
        Stamp::new((block as u64) << self.block_shift, 0, 0, Action::Write)
    }

    #[inline(always)]
    pub fn block_of(&self, stamp: Stamp) -> usize {
        (stamp.0 >> self.block_shift) as usize
    }

    #[inline(always)]
    pub fn clock_of(&self, stamp: Stamp) -> u32 {
        ((stamp.0 & ((1 << self.block_shift) - 1)) >> CLOCK_SHIFT) as u32
    }

    #[inline(always)]
    pub fn is_in_block(&self, stamp: Stamp) -> bool {
        self.block_of(stamp) == self.block.index
    }

    /// Whether the running block made the access, in `thread` or before the last barrier.
    #[inline(always)]
    pub fn plainly_precedes(&self, stamp: Stamp, thread: usize) -> bool {
        stamp.0.wrapping_sub(self.block.base) < u64::from(self.block.barrier) << CLOCK_SHIFT
            || stamp.thread() == thread && self.is_in_block(stamp)
    }

    /// Whether an access to `address` happens before what the running thread does now.
    #[inline(always)]
    pub fn precedes(&self, stamp: Stamp, address: usize) -> bool {
        self.plainly_precedes(stamp, self.thread as usize) || self.is_known(stamp, address)
    }

    fn is_known(&self, stamp: Stamp, address: usize) -> bool {
        let (block, thread, clock) = (self.block_of(stamp), stamp.thread(), self.clock_of(stamp));
        let warp = thread >> self.warp_shift;
        if self.is_in_block(stamp) && warp == self.warp() && clock < self.block.warp_barriers[warp] {
            return true;
        }
        let Some(own) = self.block.threads.get(self.thread as usize) else { return false };
        let known = |key| own.known.get(key).max(self.block.known.get(key));
        let keys = [block_key(block), thread_key(block, thread), warp_key(block, warp)];
        let has_seen_last =
            |element: &Published| element.version > 0 && known(version_key(address)) == element.version;
        keys.into_iter().any(|key| u64::from(clock) < known(key))
            || matches!(stamp.action(), Action::AtomicWrite | Action::BlockAtomicWrite)
                && self.published.get(&address).is_some_and(has_seen_last)
    }

    /// Whether the access will never precede another, because its thread or its block ended without telling anyone.
    #[inline(always)]
    pub fn is_hidden(&self, stamp: Stamp) -> bool {
        self.clock_of(stamp)
            >= match self.is_in_block(stamp) {
                true => self.block.ended_at[stamp.thread()],
                false => self.endings[self.block_of(stamp)].hidden_from,
            }
    }

    /// Whether every thread that learns of this access learns of all in its block that came before the same barrier.
    pub fn is_block_wide(&self, stamp: Stamp) -> bool {
        let ending =
            if self.is_in_block(stamp) { self.block.ending } else { self.endings[self.block_of(stamp)] };
        self.clock_of(stamp) < ending.whole_before
    }

    pub fn has_ended(&self, block: usize) -> bool {
        self.endings[block].hidden_from != NEVER
    }

    fn warp(&self) -> usize {
        (self.thread >> self.warp_shift) as usize
    }

    /// Sets all that the running block has done apart from all that it does next.
    pub fn tick(&mut self) -> u32 {
        if u64::from(self.block.clock + 1) >> (self.block_shift - CLOCK_SHIFT) == 0 {
            self.block.clock += 1;
        } else {
            self.has_overflowed = true;
        }
        self.block.clock
    }

    fn own(&mut self) -> &mut Thread {
        if self.block.threads.is_empty() {
            self.block.threads.resize(self.threads, Thread::default());
        }
        &mut self.block.threads[self.thread as usize]
    }

    pub fn barrier(&mut self) {
        self.block.barrier = self.tick();
        let block = &mut self.block;
        if block.ending.hidden_from == 0 {
            block.ending.whole_before = block.barrier;
        }
        for thread in &mut block.threads {
            block.known.join(&take(&mut thread.known));
        }
    }

    /// The running block has passed a barrier of its own, and tells the others all that came before.
    pub fn reach_grid_barrier(&mut self) {
        self.thread = 0;
        self.publish(GRID_BARRIER, false, true, true);
    }

    /// Every block has reached the grid's barrier or has ended. Returns what those that go on then know.
    pub fn open_grid_barrier(&mut self) -> Known {
        self.published.remove(&GRID_BARRIER).unwrap_or_default().to_all
    }

    pub fn warp_barrier(&mut self, lanes: Range<usize>) {
        self.block.warp_barriers[lanes.start >> self.warp_shift] = self.tick();
        let Some(lanes) = self.block.threads.get_mut(lanes) else { return };
        let mut known = Known::default();
        lanes.iter().for_each(|lane| known.join(&lane.known));
        lanes.iter_mut().for_each(|lane| lane.known = known.clone());
    }

    /// The running thread's past. What it does next is not part of it.
    fn past(&mut self) -> Past {
        let clock = self.tick();
        self.block.ending.hidden_from = clock;
        let mut known = self.block.known.clone();
        known.join(&self.own().known);
        Past {
            known,
            clock,
            barrier: self.block.barrier,
            warp_barrier: self.block.warp_barriers[self.warp()],
        }
    }

    fn spell_out(&self, Past { mut known, clock, barrier, warp_barrier }: Past) -> Known {
        let block = self.block.index;
        known.raise(thread_key(block, self.thread as usize), clock.into());
        if barrier > 1 {
            known.raise(block_key(block), barrier.into());
        }
        if warp_barrier > barrier {
            known.raise(warp_key(block, self.warp()), warp_barrier.into());
        }
        known
    }

    /// All that happens before what the running thread does next, for another thread to [`acquire`](Self::acquire).
    pub fn release(&mut self) -> Known {
        let past = self.past();
        self.spell_out(past)
    }

    pub fn acquire(&mut self, news: &Known) {
        self.own().known.join(news);
    }

    /// The running thread's entry for `key`.
    pub fn known(&self, key: u64) -> u64 {
        let own = self.block.threads.get(self.thread as usize);
        own.map_or(0, |own| own.known.get(key)).max(self.block.known.get(key))
    }

    /// `is_wide` says whether the scope goes beyond the block, here and below.
    pub fn fence(&mut self, acquires: bool, releases: bool, is_wide: bool) {
        let reach = ..=usize::from(is_wide);
        if acquires {
            let Thread { known, seen, .. } = self.own();
            seen[reach].iter_mut().for_each(|seen| known.join(&take(seen)));
        }
        if releases {
            let past = self.past();
            self.own().fences[reach].fill(Some(past));
        }
    }

    /// Whether no element has anything to acquire, and the running block has made no fence.
    #[inline(always)]
    pub fn is_quiet(&self) -> bool {
        self.published.is_empty() && self.block.threads.is_empty()
    }

    /// The running thread reads `address` atomically.
    pub fn observe(&mut self, address: usize, acquires: bool, is_wide: bool) {
        let Some(element) = self.published.get(&address) else { return };
        let to_block = element.to_block.iter().find(|(block, _)| *block == self.block.index);
        let offers = [to_block.map(|(_, known)| known.clone()), is_wide.then(|| element.to_all.clone())];
        let version = element.version;
        let Thread { known, seen, .. } = self.own();
        for (offer, seen) in offers.iter().zip(seen).rev() {
            offer.iter().for_each(|offer| if acquires { known.join(offer) } else { seen.join(offer) });
        }
        known.raise(version_key(address), version);
    }

    /// The running thread writes `address` atomically. A store drops what earlier writes released, and an update
    /// passes it on.
    pub fn publish(&mut self, address: usize, is_store: bool, releases: bool, is_wide: bool) {
        let pasts = match (releases, self.block.threads.get(self.thread as usize)) {
            (true, _) => [Some(self.past()), None],
            (false, Some(own)) => own.fences.clone(),
            (false, None) => [None, None],
        };
        let is_fenced = !releases && pasts[0].is_some();
        let [to_block, fenced_to_all] = pasts.map(|past| past.map(|past| self.spell_out(past)));
        let to_all = if releases { &to_block } else { &fenced_to_all };
        let element = match to_block {
            Some(_) => self.published.entry(address).or_default(),
            None => match self.published.get_mut(&address) {
                Some(element) => element,
                None => return,
            },
        };
        if is_store {
            *element = Published::default();
        }
        if let Some(known) = to_all.as_ref().filter(|_| is_wide) {
            element.to_all.join(known);
        }
        if let Some(known) = to_block {
            element.to_block.retain(|&(block, _)| self.endings[block].hidden_from == NEVER);
            match element.to_block.iter_mut().find(|(block, _)| *block == self.block.index) {
                Some((_, earlier)) => earlier.join(&known),
                None => element.to_block.push((self.block.index, known)),
            }
        }
        if is_fenced || element.version > 0 {
            self.publications += 1;
            element.version = self.publications;
            if !is_store {
                let version = element.version;
                self.own().known.raise(version_key(address), version);
            }
        }
    }
}

#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_usize(byte.into()));
    }

    fn write_usize(&mut self, address: usize) {
        self.0 = scramble(self.0 ^ address as u64);
    }
}
