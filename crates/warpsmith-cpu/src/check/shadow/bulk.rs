//! What a shadow does for a transfer of a whole tile, which may come from another block of the cluster.

use std::ops::Range;

use super::Shadow;
use crate::check::Action;
use crate::check::crowd::races;
use crate::check::order::Order;
use crate::check::stamp::Stamp;
use crate::launch::Fault;

impl Shadow {
    /// The element that holds the byte at `address`.
    pub fn element_at(&self, address: usize) -> usize {
        (address - self.start) / self.element_size
    }

    /// The cells that hold any of these bytes. There are none before the first access.
    fn cells_in(&self, addresses: Range<usize>) -> Range<usize> {
        let end = (addresses.end - self.start).div_ceil(self.size);
        (addresses.start - self.start) / self.size..end.min(self.writes.len())
    }

    /// The last plain writes of threads to these bytes, each after its element.
    pub fn writes_in(&self, addresses: Range<usize>, order: &Order) -> impl Iterator<Item = (usize, Stamp)> {
        let writes = self.cells_in(addresses).map(|cell| (cell, Stamp(self.writes[cell])));
        // The clock is 0 in a cell that nothing has written, and in an origin.
        writes
            .filter(|(_, write)| order.clock_of(*write) > 0)
            .map(|(cell, write)| (self.element_of(cell), write))
    }

    /// An access that races with a transfer which the running thread starts, after its element.
    pub fn rival_of_transfer(
        &self,
        addresses: Range<usize>,
        action: Action,
        order: &Order,
    ) -> Option<(usize, Stamp)> {
        let cells = self.cells_in(addresses.clone());
        let entered = cells.clone().filter_map(|cell| {
            Some((self.element_of(cell), self.rival(cell, self.others[cell], action, order)?))
        });
        let logged = self.log.iter().filter_map(|&(stamp, first, count)| {
            let common = cells.start.max(first as usize)..cells.end.min((first + count) as usize);
            (!common.is_empty() && races(stamp, action, 0, order))
                .then(|| (self.element_of(common.start), stamp))
        });
        let writes = self.writes_in(addresses, order).filter(|(_, write)| !order.precedes(*write, 0));
        writes.chain(entered).chain(logged).next()
    }

    /// Notes that a load has written these bytes. `origin` precedes every access of the memory's block.
    pub fn overwrite(&mut self, addresses: Range<usize>, origin: Stamp) -> Result<(), Fault> {
        if self.writes.is_empty() && self.allocate().is_err() {
            return Err(super::NO_MEMORY);
        }
        for cell in self.cells_in(addresses) {
            self.unwritten -= usize::from(self.writes[cell] == 0);
            self.writes[cell] = origin.0;
        }
        Ok(())
    }
}
