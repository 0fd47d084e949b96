//! Checks the building blocks of `device::tensor`.
//!
//! A copy, a load, a store or a product is a *transfer*: it uses shared memory in the background. When one starts, it is
//! compared with the earlier accesses in the shadows. From then on it counts as under way for every thread, unless a wait
//! for it happens before what that thread does. So a missing wait is found on any schedule, whatever the data.

mod barriers;
mod transfers;

use std::ops::Range;

use warpsmith_device::__private::{Group, Note};

use self::barriers::Barrier;
use self::transfers::{Transfer, Transfers, Until};
use super::order::Order;
use super::shadow::Shadow;
use super::stamp::Stamp;
use super::{Action, Bug, Checker, Finding, Witness};
use crate::launch::Fault;
use crate::state::Site;

/// What goes on in a block's shared memory beside its threads' own accesses.
#[derive(Default)]
pub(super) struct Background {
    /// The address of that memory.
    base: usize,
    transfers: Transfers,
    barriers: Vec<Barrier>,
}

/// The records of one block of the running cluster.
struct Member<'a> {
    index: usize,
    arrays: &'a mut [Shadow],
    background: &'a mut Background,
    order: &'a mut Order,
}

impl Background {
    pub fn new(base: usize) -> Self {
        Self { base, ..Self::default() }
    }

    /// Whether the block has started no transfer.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.transfers.is_empty()
    }

    pub fn meet_cluster(&mut self) {
        self.barriers.iter_mut().for_each(Barrier::meet_cluster);
    }

    /// Fails if the block has ended without waiting for something that uses its memory.
    pub fn check_end(&self) -> Result<(), Fault> {
        match self.transfers.unfinished().or_else(|| self.barriers.iter().find_map(Barrier::unfinished)) {
            Some(first) => Err(Finding { bug: Bug::Unfinished, first, second: None, element: None }.into()),
            None => Ok(()),
        }
    }

    /// The element of one of the block's `arrays` that holds the byte at `offset`.
    pub fn element(&self, arrays: &[Shadow], offset: usize) -> Option<(usize, usize)> {
        let array = arrays.iter().find(|array| array.holds(self.base + offset))?;
        Some((array.number, array.element_at(self.base + offset)))
    }
}

impl Member<'_> {
    fn finding(&self, bug: Bug, first: Witness, second: Option<Witness>, offset: usize) -> Fault {
        Finding { bug, first, second, element: self.background.element(self.arrays, offset) }.into()
    }

    /// The place of a barrier in the block's list. It fails unless the set-up happens before this use.
    fn barrier(&self, offset: u32, user: Witness) -> Result<usize, Fault> {
        let is_usable = |barrier: &Barrier| barrier.offset == offset && barrier.is_ready(self.order);
        let place = self.background.barriers.iter().position(is_usable);
        place.ok_or_else(|| self.finding(Bug::EarlyBarrier, user, None, offset as usize))
    }

    /// Fails if an access of the running thread conflicts with a transfer that may be under way.
    fn check_transfers(&self, bytes: Range<usize>, writes: bool, own: Witness) -> Result<(), Fault> {
        match self.background.transfers.rival(bytes, writes, self.order) {
            Some((offset, earlier)) => Err(self.finding(Bug::Race, earlier.start, Some(own), offset)),
            None => Ok(()),
        }
    }
}

/// The methods that take a `rank` act on that block of the running cluster, and the others on the running block.
impl Checker {
    fn own_rank(&self) -> usize {
        self.order.block.index % self.neighbours.len()
    }

    fn member(&mut self, rank: usize) -> Member<'_> {
        let index = self.order.block.index - self.own_rank() + rank;
        let (arrays, background) = match &mut self.neighbours[rank] {
            _ if index == self.order.block.index => (&mut self.arrays, &mut self.background),
            (arrays, background) => (arrays, background),
        };
        Member { index, arrays, background, order: &mut self.order }
    }

    fn running(&self, action: Action, site: Site) -> Witness {
        Witness {
            block: self.order.block.index,
            thread: self.order.thread as usize,
            action,
            site: Some(site),
        }
    }

    /// A stamp that stands only for the running thread's time.
    fn now(&self) -> Stamp {
        self.order.stamp(self.order.thread, 0, Action::Read)
    }

    pub(crate) fn set_up(&mut self, offset: u32) -> Result<(), Fault> {
        let (now, barriers) = (self.now(), &mut self.background.barriers);
        let place = barriers.iter().position(|barrier| barrier.offset == offset).unwrap_or_else(|| {
            barriers.push(Barrier::new(self.order.block.index, offset));
            barriers.len() - 1
        });
        barriers[place].set_up(now);
        Ok(())
    }

    pub(crate) fn arrive(&mut self, rank: usize, offset: u32, site: Site) -> Result<(), Fault> {
        let own = self.running(Action::Arrival, site);
        let member = self.member(rank);
        let place = member.barrier(offset, own)?;
        member.background.barriers[place].arrive((member.index != own.block).then_some(own), member.order);
        Ok(())
    }

    pub(crate) fn end_phase(&mut self, rank: usize, offset: u32) -> Result<(), Fault> {
        let barriers = self.member(rank).background.barriers.iter_mut();
        barriers.filter(|barrier| barrier.offset == offset).for_each(Barrier::end_phase);
        Ok(())
    }

    pub(crate) fn start_to_wait(&mut self, offset: u32, site: Site) -> Result<(), Fault> {
        let own = self.running(Action::Phase, site);
        self.member(self.own_rank()).barrier(offset, own).map(drop)
    }

    pub(crate) fn end_wait(&mut self, offset: u32) -> Result<(), Fault> {
        let barriers = self.background.barriers.iter_mut().filter(|barrier| barrier.offset == offset);
        barriers.for_each(|barrier| barrier.end_wait(&mut self.order));
        Ok(())
    }

    pub(crate) fn load(
        &mut self,
        rank: usize,
        tile: Range<u32>,
        offset: u32,
        site: Site,
    ) -> Result<(), Fault> {
        let (start, tile) = (self.running(Action::Load, site), widen(tile));
        let place = self.member(rank).barrier(offset, start)?;
        self.check_start(rank, tile.clone(), start)?;
        let Member { index, arrays, background, order } = self.member(rank);
        let addresses = background.base + tile.start..background.base + tile.end;
        for array in arrays.iter_mut().filter(|array| array.holds(addresses.start)) {
            array.overwrite(addresses.clone(), order.origin_of(index))?;
        }
        let barrier = &mut background.barriers[place];
        barrier.count_load(start, order);
        let until = Until::Phase { key: barrier.key, number: barrier.phase };
        background.transfers.add_writer(tile, Transfer { start, until });
        Ok(())
    }

    /// Returns the number of the product among those of the running thread.
    pub(crate) fn multiply(&mut self, tiles: [Range<u32>; 2], site: Site) -> Result<u32, Fault> {
        let (start, kind) = (self.running(Action::Product, site), Group::Products);
        let number = self.background.transfers.commit(kind, start);
        // The lanes of a warp issue one instruction, so the first stands for them all.
        for tile in tiles.into_iter().filter(|tile| start.thread.is_multiple_of(32) && !tile.is_empty()) {
            self.start_reading(widen(tile), Transfer { start, until: Until::Group { kind, number } })?;
        }
        Ok(number)
    }

    pub(crate) fn note(&mut self, note: Note, site: Site) -> Result<(), Fault> {
        let thread = self.order.thread as usize;
        match note {
            Note::Copy(bytes) => {
                let (start, kind) = (self.running(Action::Copy, site), Group::Copies);
                let until = Until::Group { kind, number: self.background.transfers.next_group(thread, kind) };
                self.background.transfers.add_writer(widen(bytes), Transfer { start, until });
            }
            Note::CommitCopies => {
                self.background.transfers.commit(Group::Copies, self.running(Action::Copy, site));
            }
            Note::Store(tile) => {
                let (start, kind) = (self.running(Action::Store, site), Group::Stores);
                let until = Until::Group { kind, number: self.background.transfers.commit(kind, start) };
                self.start_reading(widen(tile), Transfer { start, until })?;
            }
            Note::Await { kind, pending } => self.background.transfers.wait(kind, pending, self.now()),
            Note::Publish => {
                self.order.tick();
                self.background.transfers.publish(self.now());
            }
            Note::ReadSums { product, .. }
                if self.background.transfers.wait_for(thread, Group::Products, product).is_some() => {}
            Note::ReadSums { started, .. } => return Err(self.early_sums(Bug::EarlySums, started, site)),
            Note::MovedSums { started } => return Err(self.early_sums(Bug::MovedSums, started, site)),
        }
        Ok(())
    }

    fn early_sums(&self, bug: Bug, started: Site, site: Site) -> Fault {
        let (first, second) =
            (self.running(Action::Product, started), Some(self.running(Action::Sums, site)));
        Finding { bug, first, second, element: None }.into()
    }

    /// Compares a thread's own access to shared memory with the transfers.
    #[inline(never)]
    pub(super) fn access_beside_transfers(
        &mut self,
        (address, bytes): (usize, usize),
        action: Action,
        site: Site,
    ) -> Result<(), Fault> {
        let (own, offset) = (self.running(action, site), address.wrapping_sub(self.background.base));
        // Only a destructor of a block that is being unwound can lie elsewhere.
        if self.arrays.iter().any(|array| array.holds(address)) {
            self.member(self.own_rank()).check_transfers(offset..offset + bytes, action.writes(), own)?;
            if action.writes() {
                self.background.transfers.forget_writers(offset..offset + bytes);
            }
        }
        Ok(())
    }

    /// Compares the start of a transfer with all that has used its tile.
    fn check_start(&mut self, rank: usize, tile: Range<usize>, start: Witness) -> Result<(), Fault> {
        let action = if start.action == Action::Load { Action::Write } else { Action::Read };
        let member = self.member(rank);
        member.check_transfers(tile.clone(), action.writes(), start)?;
        let addresses = member.background.base + tile.start..member.background.base + tile.end;
        let Some(array) = member.arrays.iter().find(|array| array.holds(addresses.start)) else {
            return Ok(());
        };
        let Some((index, earlier)) = array.rival_of_transfer(addresses, action, member.order) else {
            return Ok(());
        };
        let element = Some((array.number, index));
        Err(Finding { bug: Bug::Race, first: self.witness(earlier), second: Some(start), element }.into())
    }

    /// Starts a store or a product, which sees only what the tile's writers have published.
    fn start_reading(&mut self, tile: Range<usize>, transfer: Transfer) -> Result<(), Fault> {
        self.check_start(self.own_rank(), tile.clone(), transfer.start)?;
        let (Background { base, transfers, .. }, order) = (&self.background, &self.order);
        let copies = transfers.writers(tile.clone()).filter_map(|(offset, Transfer { start, until })| {
            let Until::Group { kind, number } = until else { return None };
            let landed = transfers.wait_for(start.thread, kind, number)?;
            (!transfers.is_published(landed, order))
                .then(|| (start, self.background.element(&self.arrays, offset)))
        });
        let writes = self.arrays.iter().filter(|array| array.holds(base + tile.start)).flat_map(|array| {
            let writes = array.writes_in(base + tile.start..base + tile.end, order);
            let hidden = writes.filter(|(_, write)| !transfers.is_published(*write, order));
            hidden.map(|(index, write)| (self.witness(write), Some((array.number, index))))
        });
        if let Some((first, element)) = copies.chain(writes).next() {
            return Err(
                Finding { bug: Bug::Unpublished, first, second: Some(transfer.start), element }.into()
            );
        }
        self.background.transfers.add_reader(tile, transfer);
        Ok(())
    }
}

fn widen(bytes: Range<u32>) -> Range<usize> {
    bytes.start as usize..bytes.end as usize
}
