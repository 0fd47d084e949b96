//! The accesses that each element of a buffer or a shared array has had.
//!
//! The memory is divided into cells, of which every access covers a whole number. A cell is an element at first, and is split
//! when an access through a cast or a field covers only a part of it.
//!
//! A cell has two words: its last plain write, and the other accesses since then. The second is a stamp while
//! one can stand for them all, and otherwise names a [`Crowd`]. The words lie in two arrays of untouched pages, so
//! that a buffer which is only written, or only read, pays for one.

mod bulk;
mod mixed;

use std::alloc::{self, Layout};
use std::mem::take;

use super::blanks::Blanks;
use super::crowd::{Crowd, races, stand_in};
use super::order::Order;
use super::stamp::{Actions, Stamp};
use super::{Action, Memory};
use crate::launch::Fault;

pub(super) const NO_MEMORY: Fault = Fault::TooLarge("there is no memory for the record of its accesses");

/// Marks a word that holds the number of a crowd.
const CROWD: u64 = 1 << 63;

/// The most accesses that wait in a log: 2 MiB of them.
const MOST_LOGGED: usize = 1 << 17;

#[derive(Clone)]
pub(super) struct Shadow {
    /// Its place in `Check::memories`.
    pub number: usize,
    pub start: usize,
    pub bytes: usize,
    /// The bytes of an element, and those of a cell.
    element_size: usize,
    size: usize,
    /// The bytes of the first atomic, or 0.
    atomic_size: usize,
    /// Once there are atomics of several sizes, a record for each size. Two of different sizes race like plain accesses.
    by_size: Vec<Shadow>,
    /// Both are empty until the first access.
    writes: Vec<u64>,
    others: Vec<u64>,
    has_others: bool,
    /// All that any element has had. In shared memory, since the last barrier.
    actions: Actions,
    crowds: Vec<Crowd>,
    idle_crowds: Vec<usize>,
    /// In a buffer, the cells whose crowds may shrink when a block ends.
    crowded: Vec<usize>,
    /// In shared memory, accesses that conflict with none since the last barrier. They are entered only when one
    /// comes that may conflict, and usually the next barrier comes first.
    log: Vec<(Stamp, u32, u32)>,
    /// In shared memory, how many cells nothing has written.
    unwritten: usize,
    /// In a buffer, the bytes that nothing has written.
    pub blanks: Blanks,
    /// The first read of an element that nothing has written.
    pub unwritten_read: Option<(usize, Stamp)>,
}

/// Why an access stops the launch.
pub(super) enum Refusal {
    /// `index` is that of an element.
    Race {
        index: usize,
        earlier: Stamp,
    },
    NoMemory,
}

impl Shadow {
    pub fn new(number: usize, memory: &Memory, start: usize, blanks: Blanks) -> Self {
        Self {
            number,
            start,
            bytes: memory.size * memory.len,
            element_size: memory.size,
            size: memory.size,
            atomic_size: 0,
            by_size: Vec::new(),
            writes: Vec::new(),
            others: Vec::new(),
            has_others: false,
            actions: 0,
            crowds: Vec::new(),
            idle_crowds: Vec::new(),
            crowded: Vec::new(),
            log: Vec::new(),
            unwritten: memory.len,
            blanks,
            unwritten_read: None,
        }
    }

    #[inline(always)]
    pub fn holds(&self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.bytes
    }

    /// The first cell of these bytes and the number of cells, if they are whole ones.
    #[inline(always)]
    pub fn cells(&self, address: usize, bytes: usize) -> Option<(usize, usize)> {
        let (offset, size) = (address - self.start, self.size);
        // A division would take as long as the rest of a usual check.
        if size.is_power_of_two() {
            let shift = size.trailing_zeros();
            ((offset | bytes) & (size - 1) == 0).then_some((offset >> shift, bytes >> shift))
        } else {
            let count = if bytes == size { 1 } else { bytes / size };
            (offset.is_multiple_of(size) && count * size == bytes).then_some((offset / size, count))
        }
    }

    /// The element that holds a cell.
    #[inline(always)]
    pub fn element_of(&self, cell: usize) -> usize {
        if self.size == self.element_size { cell } else { cell * self.size / self.element_size }
    }

    /// Checks and enters the running thread's access to `bytes` at `address`. Returns the element in which it starts.
    #[inline(always)]
    pub fn access<const SHARED: bool>(
        &mut self,
        (address, bytes): (usize, usize),
        (stamp, action, reads): (Stamp, Action, bool),
        order: &Order,
    ) -> Result<usize, Refusal> {
        if self.writes.is_empty() {
            self.allocate()?;
        }
        let (first, count) = match self.cells(address, bytes) {
            Some(cells) => cells,
            None => self.split_for(address, bytes, order)?,
        };
        let is_atomic = !matches!(action, Action::Read | Action::Write);
        if is_atomic && (bytes != self.atomic_size || !self.by_size.is_empty()) {
            self.compare_sizes(first..first + count, stamp, order)?;
        }
        if SHARED {
            if action != Action::Write
                && self.actions & action.rivals(true) == 0
                && self.log.len() < MOST_LOGGED
                && (self.unwritten == 0 || !self.writes[first..first + count].contains(&0))
            {
                self.actions |= action.bit();
                self.log.push((stamp, first as u32, count as u32));
                return Ok(self.element_of(first));
            }
            if !self.log.is_empty() {
                self.enter_log(order);
            }
        }
        for index in first..first + count {
            if SHARED && self.unwritten > 0 && self.writes[index] == 0 {
                if reads {
                    self.unwritten_read.get_or_insert((self.element_of(index), stamp));
                } else {
                    self.writes[index] = order.origin().0;
                    self.unwritten -= 1;
                }
            }
            if !SHARED && self.blanks.contains(self.element_of(index)) {
                self.access_blank(index, stamp, reads);
            }
            self.enter(index, stamp, action, order).map_err(|earlier| self.race(index, earlier))?;
        }
        self.actions |= action.bit();
        Ok(self.element_of(first))
    }

    fn race(&self, cell: usize, earlier: Stamp) -> Refusal {
        Refusal::Race { index: self.element_of(cell), earlier }
    }

    /// Notes an access to a cell whose element has unwritten bytes.
    fn access_blank(&mut self, cell: usize, stamp: Stamp, reads: bool) {
        let element = self.element_of(cell);
        let start = cell * self.size - element * self.element_size;
        if reads && self.blanks.has_any(element, start..start + self.size) {
            self.unwritten_read.get_or_insert((element, stamp));
        }
        if stamp.action().writes() {
            self.blanks.remove(element, start..start + self.size, self.element_size);
        }
    }

    /// One of the accesses in the `word` of a cell's other accesses that races with the running thread's `action`.
    #[inline(always)]
    fn rival(&self, cell: usize, word: u64, action: Action, order: &Order) -> Option<Stamp> {
        if word & CROWD != 0 {
            self.crowds[(word ^ CROWD) as usize].rival(action, self.start_of_atomics(cell), order)
        } else {
            (word != 0 && races(Stamp(word), action, self.start_of_atomics(cell), order))
                .then_some(Stamp(word))
        }
    }

    /// The usual read of shared memory, if this is one.
    #[inline(always)]
    pub fn try_to_log(&mut self, first: usize, count: usize, stamp: Stamp) -> bool {
        let is_usual = self.actions & Action::Read.rivals(true) == 0
            && self.log.len() < self.log.capacity()
            && (self.unwritten == 0 || count == 1 && self.writes.get(first).is_some_and(|&word| word != 0));
        if is_usual {
            self.log.push((stamp, first as u32, count as u32));
            self.actions |= Action::Read.bit();
        }
        is_usual
    }

    /// Whether a buffer has only been read, and this cell by a thread that any write will race with. Another
    /// read then changes nothing.
    #[inline(always)]
    pub fn has_lasting_read(&self, index: usize, order: &Order) -> bool {
        self.actions == Action::Read.bit()
            && self
                .others
                .get(index)
                .is_some_and(|&word| word.cast_signed() > 0 && order.is_hidden(Stamp(word)))
    }

    /// Enters a plain access to one cell, if its order is plain to see and it needs no crowd.
    #[inline(always)]
    pub fn try_alone<const SHARED: bool>(
        &mut self,
        index: usize,
        stamp: Stamp,
        action: Action,
        order: &Order,
    ) -> bool {
        let (Some(write), Some(other)) = (self.writes.get_mut(index), self.others.get_mut(index)) else {
            return false;
        };
        let is_clear = |word: u64| word == 0 || order.plainly_precedes(Stamp(word), stamp.thread());
        let word = if self.has_others { *other } else { 0 };
        let may_be_written = self.actions & Action::Write.bit() != 0;
        if word & CROWD != 0 || may_be_written && !is_clear(*write) || SHARED && !self.log.is_empty() {
            return false;
        }
        if action == Action::Write {
            if !is_clear(word) {
                return false;
            }
            if word != 0 {
                *other = 0;
            }
            self.unwritten -= usize::from(SHARED && *write == 0);
            *write = stamp.0;
        } else {
            let Some(both) = (if word == 0 { Some(stamp) } else { stand_in(Stamp(word), stamp, order) })
            else {
                return false;
            };
            (*other, self.has_others) = (both.0, true);
        }
        self.actions |= action.bit();
        true
    }

    /// Fails with an earlier access that races with this one.
    #[inline(always)]
    fn enter(&mut self, index: usize, stamp: Stamp, action: Action, order: &Order) -> Result<(), Stamp> {
        if self.actions & Action::Write.bit() != 0 {
            let write = Stamp(self.writes[index]);
            if write.0 != 0 && !order.precedes(write, self.start + index * self.size) {
                return Err(write);
            }
        }
        let word = if self.has_others { self.others[index] } else { 0 };
        self.rival(index, word, action, order).map_or(Ok(()), Err)?;
        if action != Action::Write {
            self.add(index, word, stamp, order);
            return Ok(());
        }
        self.writes[index] = stamp.0;
        if word != 0 {
            self.others[index] = 0;
            if word & CROWD != 0 {
                self.idle_crowds.push((word ^ CROWD) as usize);
            }
        }
        Ok(())
    }

    /// Adds to the `word` of a cell's other accesses.
    #[inline(always)]
    fn add(&mut self, index: usize, word: u64, stamp: Stamp, order: &Order) {
        if word == 0 {
            (self.others[index], self.has_others) = (stamp.0, true);
        } else if word & CROWD != 0 {
            self.crowds[(word ^ CROWD) as usize].add(stamp, order);
        } else if let Some(both) = stand_in(Stamp(word), stamp, order) {
            self.others[index] = both.0;
        } else {
            self.start_crowd(index, stamp, order);
        }
    }

    fn start_crowd(&mut self, index: usize, second: Stamp, order: &Order) {
        let number = self.idle_crowds.pop().unwrap_or_else(|| {
            self.crowds.push(Crowd::default());
            self.crowds.len() - 1
        });
        self.crowds[number].restart(Stamp(self.others[index]), order);
        self.crowds[number].add(second, order);
        self.others[index] = CROWD | number as u64;
        self.crowded.push(index);
    }

    fn enter_log(&mut self, order: &Order) {
        let mut log = take(&mut self.log);
        for (stamp, first, count) in log.drain(..) {
            for index in first as usize..(first + count) as usize {
                self.add(index, self.others[index], stamp, order);
            }
        }
        self.log = log;
    }

    #[cold]
    fn allocate(&mut self) -> Result<(), Refusal> {
        let len = self.bytes / self.size;
        (self.writes, self.others) = zeros(len).zip(zeros(len)).ok_or(Refusal::NoMemory)?;
        Ok(())
    }

    /// In shared memory, a barrier puts every access before all later ones.
    #[inline]
    pub fn barrier(&mut self) {
        self.actions = 0;
        self.log.clear();
        self.by_size.iter_mut().for_each(Self::barrier);
        if take(&mut self.has_others) {
            self.others.fill(0);
            self.crowded.clear();
            self.idle_crowds.clear();
            self.idle_crowds.extend(0..self.crowds.len());
        }
    }

    /// Hands shared memory on to another block.
    pub fn reset(&mut self) {
        self.barrier();
        self.writes.fill(0);
        self.unwritten = self.bytes / self.size;
    }

    /// Shrinks a buffer's crowds, after a block has ended. Most become one stamp.
    pub fn tidy(&mut self, order: &Order) {
        self.by_size.iter_mut().for_each(|record| record.tidy(order));
        self.crowded.retain(|&index| {
            let word = self.others[index];
            if word & CROWD == 0 {
                return false;
            }
            let number = (word ^ CROWD) as usize;
            let Some(only) = self.crowds[number].prune(order) else {
                return !self.crowds[number].is_final(order);
            };
            self.others[index] = only.0;
            self.idle_crowds.push(number);
            false
        });
    }
}

/// Like `vec![0; len]`, but fails where that would abort.
fn zeros(len: usize) -> Option<Vec<u64>> {
    let layout = Layout::array::<u64>(len).ok().filter(|layout| layout.size() > 0)?;
    // SAFETY: the layout is not empty. It is that of a vector of this capacity, and zeros are valid elements.
    unsafe {
        let start = alloc::alloc_zeroed(layout).cast::<u64>();
        let mut words = (!start.is_null()).then(|| Vec::from_raw_parts(start, len, len))?;
        prefer_huge_pages(&mut words);
        Some(words)
    }
}

/// Page faults would take a quarter of a simple kernel's time. A very large buffer keeps small pages, in case
/// the kernel touches little of it.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(words: &mut [u64]) {
    use std::ffi::{c_int, c_void};

    unsafe extern "C" {
        fn madvise(start: *mut c_void, bytes: usize, advice: c_int) -> c_int;
    }
    const MADV_HUGEPAGE: c_int = 14;
    const PAGE: usize = 2 << 20;

    let (start, bytes) = (words.as_mut_ptr().cast::<c_void>(), size_of_val(words));
    let skipped = start.addr().wrapping_neg() % PAGE;
    if (2 * PAGE..=128 * PAGE).contains(&bytes) {
        // SAFETY: the range lies within `words`, and this advice changes no content.
        unsafe { madvise(start.byte_add(skipped), (bytes - skipped) / PAGE * PAGE, MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u64]) {}
