//! What a shadow does when casts or fields give its memory accesses of several sizes.

use std::mem::take;
use std::ops::Range;

use super::{CROWD, Refusal, Shadow};
use crate::check::blanks::Blanks;
use crate::check::order::Order;
use crate::check::stamp::Stamp;
use crate::check::{Action, Memory, Sharing};

impl Shadow {
    /// Splits the cells so that these bytes are whole ones, and returns those as [`cells`](Self::cells) does.
    #[cold]
    pub(super) fn split_for(
        &mut self,
        address: usize,
        bytes: usize,
        order: &Order,
    ) -> Result<(usize, usize), Refusal> {
        let offset = address - self.start;
        let size = greatest_common_divisor(self.size, greatest_common_divisor(offset, bytes));
        self.enter_log(order);
        self.split(size)?;
        Ok((offset / size, bytes / size))
    }

    /// Makes cells of `size` bytes, each with the accesses of the cell that it was a part of.
    fn split(&mut self, size: usize) -> Result<(), Refusal> {
        let parts = self.size / size;
        let (writes, others, crowds) =
            (take(&mut self.writes), take(&mut self.others), take(&mut self.crowds));
        (self.size, self.unwritten) = (size, self.unwritten * parts);
        self.idle_crowds.clear();
        self.crowded.clear();
        self.allocate()?;
        let used = writes.into_iter().zip(others).enumerate().filter(|(_, words)| *words != (0, 0));
        for (whole, (write, other)) in used {
            for cell in whole * parts..(whole + 1) * parts {
                (self.writes[cell], self.others[cell]) = (write, other);
                if other & CROWD != 0 {
                    self.others[cell] = CROWD | self.crowds.len() as u64;
                    self.crowds.push(crowds[(other ^ CROWD) as usize].clone());
                    self.crowded.push(cell);
                }
            }
        }
        self.by_size.iter_mut().try_for_each(|record| record.split(size))
    }

    /// Checks an atomic on these cells against those of other sizes, and enters it in the record of its own size.
    #[inline(never)]
    pub(super) fn compare_sizes(
        &mut self,
        cells: Range<usize>,
        stamp: Stamp,
        order: &Order,
    ) -> Result<(), Refusal> {
        let bytes = cells.len() * self.size;
        if self.atomic_size == 0 {
            self.atomic_size = bytes;
            return Ok(());
        } else if self.by_size.is_empty() {
            // All atomics so far have had one size. The plain reads among them race with no more than they do here.
            self.enter_log(order);
            self.by_size.push(self.clone());
        }
        if self.by_size.iter().all(|record| record.atomic_size != bytes) {
            let memory =
                Memory { sharing: Sharing::Launch, place: 0, size: self.size, len: self.writes.len() };
            let mut record =
                Self { atomic_size: bytes, ..Self::new(0, &memory, self.start, Blanks::default()) };
            record.allocate()?;
            self.by_size.push(record);
        }
        let as_plain = if stamp.action().writes() { Action::Write } else { Action::Read };
        for cell in cells {
            let mut others = self.by_size.iter().filter(|record| record.atomic_size != bytes);
            if let Some(earlier) =
                others.find_map(|record| record.rival(cell, record.others[cell], as_plain, order))
            {
                return Err(self.race(cell, earlier));
            }
            for own in self.by_size.iter_mut().filter(|record| record.atomic_size == bytes) {
                own.add(cell, own.others[cell], stamp, order);
            }
        }
        Ok(())
    }

    /// Where the atomics that cover a cell start. Each is aligned to its size.
    #[inline(always)]
    pub(super) fn start_of_atomics(&self, cell: usize) -> usize {
        let record = self.by_size.iter().rfind(|record| record.others[cell] != 0).unwrap_or(self);
        (self.start + cell * self.size) & record.atomic_size.wrapping_neg()
    }
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
