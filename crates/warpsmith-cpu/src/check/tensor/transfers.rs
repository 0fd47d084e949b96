//! The copies and products that use a block's shared memory in the background, and the waits that end them.

use std::ops::Range;

use warpsmith_device::__private::Group;

use crate::check::Witness;
use crate::check::order::Order;
use crate::check::stamp::Stamp;
use crate::tensor::WARPGROUP;

/// Every transfer writes whole words, or reads whole rows.
const WORD: usize = 4;
const ROW: usize = 128;

/// A copy, a load, a store or a product.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub start: Witness,
    pub until: Until,
}

/// What a transfer lasts for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Until {
    /// The phase with this number, of the barrier with this key.
    Phase { key: u64, number: u64 },
    /// The group with this number, of the thread that started it.
    Group { kind: Group, number: u32 },
}

/// One thread's groups of one kind.
#[derive(Clone, Default)]
struct Groups {
    made: u32,
    latest: Option<Witness>,
    /// Each wait that has covered a further group, after the number of groups that were then complete.
    waits: Vec<(u32, Stamp)>,
}

#[derive(Clone, Default)]
struct Thread {
    /// By their kind.
    groups: [Groups; 3],
    /// Its calls of `publish_tiles`.
    publications: Vec<Stamp>,
}

/// Those of one block. Bytes are named by their offsets in its shared memory.
#[derive(Default)]
pub(super) struct Transfers {
    all: Vec<Transfer>,
    /// For each word, the place in `all` of the last transfer that has written it.
    writers: Vec<Option<u32>>,
    /// For each row, the places of those that have read it since.
    readers: Vec<Vec<u32>>,
    threads: Vec<Thread>,
}

impl Groups {
    fn complete(&self) -> u32 {
        self.waits.last().map_or(0, |wait| wait.0)
    }
}

impl Transfers {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    fn thread(&mut self, thread: usize) -> &mut Thread {
        if self.threads.len() <= thread {
            self.threads.resize(thread + 1, Thread::default());
        }
        &mut self.threads[thread]
    }

    /// The number of the group that a thread will make next.
    pub fn next_group(&mut self, thread: usize, kind: Group) -> u32 {
        self.thread(thread).groups[kind as usize].made
    }

    /// Makes a group, and returns its number.
    pub fn commit(&mut self, kind: Group, by: Witness) -> u32 {
        let groups = &mut self.thread(by.thread).groups[kind as usize];
        (groups.made, groups.latest) = (groups.made + 1, Some(by));
        groups.made - 1
    }

    /// A thread waits for all its groups of a kind but the latest `pending`.
    pub fn wait(&mut self, kind: Group, pending: usize, now: Stamp) {
        let groups = &mut self.thread(now.thread()).groups[kind as usize];
        let complete = (groups.made as usize).saturating_sub(pending) as u32;
        if complete > groups.complete() {
            groups.waits.push((complete, now));
        }
    }

    /// The first wait of `thread` that has covered one of its groups.
    pub fn wait_for(&self, thread: usize, kind: Group, number: u32) -> Option<Stamp> {
        let waits = &self.threads.get(thread)?.groups[kind as usize].waits;
        waits.get(waits.partition_point(|wait| wait.0 <= number)).map(|wait| wait.1)
    }

    pub fn publish(&mut self, now: Stamp) {
        self.thread(now.thread()).publications.push(now);
    }

    /// Whether the running thread knows of a `publish_tiles` that the thread of `write` has called after it.
    pub fn is_published(&self, write: Stamp, order: &Order) -> bool {
        let calls = self.threads.get(write.thread()).map_or(&[][..], |thread| &thread.publications);
        let first = calls.partition_point(|call| order.clock_of(*call) <= order.clock_of(write));
        calls.get(first).is_some_and(|call| order.precedes(*call, 0))
    }

    /// Whether a wait for the transfer happens before what the running thread does now.
    fn has_ended(&self, Transfer { start, until }: Transfer, order: &Order) -> bool {
        let (kind, number) = match until {
            Until::Phase { key, number } => return order.known(key) > number,
            Until::Group { kind, number } => (kind, number),
        };
        // A product ends for its whole warpgroup at once, so any of those threads may have waited.
        let size = if kind == Group::Products { WARPGROUP } else { 1 };
        let mut waits = (start.thread / size * size..).take(size).map(|own| self.wait_for(own, kind, number));
        waits.any(|wait| wait.is_some_and(|wait| order.precedes(wait, 0)))
    }

    /// The transfers in a sequence of offsets and places, without immediate repeats.
    fn distinct(
        &self,
        places: impl Iterator<Item = (usize, u32)>,
    ) -> impl Iterator<Item = (usize, Transfer)> {
        let mut last = None;
        let places = places.filter(move |(_, place)| last.replace(*place) != Some(*place));
        places.map(|(offset, place)| (offset, self.all[place as usize]))
    }

    /// The transfers that have last written these bytes, each after the first of those bytes.
    pub fn writers(&self, bytes: Range<usize>) -> impl Iterator<Item = (usize, Transfer)> {
        let words = units(&bytes, WORD);
        self.distinct(
            words.filter_map(move |at| Some((bytes.start.max(at * WORD), (*self.writers.get(at)?)?))),
        )
    }

    /// A transfer that conflicts with the running thread's access and may still be under way, after a byte that both use.
    pub fn rival(&self, bytes: Range<usize>, writes: bool, order: &Order) -> Option<(usize, Transfer)> {
        let rows = if writes { units(&bytes, ROW) } else { 0..0 };
        let readers = rows.flat_map(|at| {
            self.readers.get(at).into_iter().flatten().map(move |place| (bytes.start.max(at * ROW), *place))
        });
        let mut rivals = self.distinct(readers).chain(self.writers(bytes.clone()));
        rivals.find(|(_, transfer)| !self.has_ended(*transfer, order))
    }

    fn add(&mut self, transfer: Transfer) -> u32 {
        let key = |own: &Transfer| (own.until, own.start.thread, own.start.site.map(std::ptr::from_ref));
        if self.all.last().map(key) != Some(key(&transfer)) {
            self.all.push(transfer);
        }
        self.all.len() as u32 - 1
    }

    pub fn add_writer(&mut self, bytes: Range<usize>, transfer: Transfer) {
        let (place, words) = (self.add(transfer), units(&bytes, WORD));
        self.writers.resize(self.writers.len().max(words.end), None);
        self.writers[words].fill(Some(place));
        self.readers.iter_mut().take(bytes.end / ROW).skip(bytes.start.div_ceil(ROW)).for_each(Vec::clear);
    }

    /// Notes a thread's own write, which comes after all transfers that have written there.
    pub fn forget_writers(&mut self, bytes: Range<usize>) {
        let words = units(&bytes, WORD);
        self.writers.iter_mut().take(words.end).skip(words.start).for_each(|writer| *writer = None);
    }

    pub fn add_reader(&mut self, bytes: Range<usize>, transfer: Transfer) {
        let (place, rows) = (self.add(transfer), units(&bytes, ROW));
        self.readers.resize(self.readers.len().max(rows.end), Vec::new());
        // A thread's groups of one kind end in order, so the latest stands for the others.
        let key = |own: &Transfer| (own.start.thread, own.start.action);
        for readers in &mut self.readers[rows] {
            readers.retain(|earlier| key(&self.all[*earlier as usize]) != key(&transfer));
            readers.push(place);
        }
    }

    /// A store or a product for which its thread has not waited.
    pub fn unfinished(&self) -> Option<Witness> {
        let kinds = [Group::Stores, Group::Products];
        let mut all = self.threads.iter().flat_map(|thread| kinds.map(|kind| &thread.groups[kind as usize]));
        all.find(|groups| groups.complete() < groups.made)?.latest
    }
}

/// The words or rows that hold any of these bytes.
fn units(bytes: &Range<usize>, size: usize) -> Range<usize> {
    bytes.start / size..bytes.end.div_ceil(size)
}
