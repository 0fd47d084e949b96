//! The bytes of a `Global` that nothing has written, while a launch runs.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

/// Clones share the set, and an empty set takes no memory.
#[derive(Clone, Default)]
pub(super) struct Blanks {
    /// A bit for each element that has an unwritten byte.
    words: Rc<[Cell<u64>]>,
    /// Which bytes are written, for those of the elements that have had a part written through a cast or a field.
    started: Rc<RefCell<HashMap<usize, Vec<bool>>>>,
}

impl Blanks {
    /// The set of the elements in these runs of indices, which are in order.
    pub fn new(runs: &[Range<usize>]) -> Self {
        let words: Rc<[Cell<u64>]> =
            vec![Cell::new(0); runs.last().map_or(0, |run| run.end.div_ceil(64))].into();
        for index in runs.iter().cloned().flatten() {
            words[index / 64].update(|word| word | 1 << (index % 64));
        }
        Self { words, started: Rc::default() }
    }

    /// Whether the element has an unwritten byte.
    #[inline(always)]
    pub fn contains(&self, index: usize) -> bool {
        self.words.get(index / 64).is_some_and(|word| word.get() >> (index % 64) & 1 != 0)
    }

    /// Whether one of these `bytes` of an element in the set is unwritten.
    pub fn has_any(&self, index: usize, bytes: Range<usize>) -> bool {
        self.started.borrow().get(&index).is_none_or(|written| written[bytes].contains(&false))
    }

    /// Notes a write to these `bytes` of an element in the set, which has `size` bytes.
    pub fn remove(&self, index: usize, bytes: Range<usize>, size: usize) {
        if bytes.len() < size {
            let mut started = self.started.borrow_mut();
            let written = started.entry(index).or_insert_with(|| vec![false; size]);
            written[bytes].fill(true);
            if written.contains(&false) {
                return;
            }
            started.remove(&index);
        }
        self.words[index / 64].update(|word| word & !(1 << (index % 64)));
    }

    /// The unwritten bytes in order, as ranges of offsets. An element has `size` bytes.
    pub fn bytes(&self, size: usize) -> impl Iterator<Item = Range<usize>> {
        let used = self.words.iter().enumerate().filter(|(_, word)| word.get() != 0);
        let indices = used.flat_map(|(at, _)| at * 64..at * 64 + 64).filter(|&index| self.contains(index));
        indices.flat_map(move |index| {
            let step = if self.started.borrow().contains_key(&index) { 1 } else { size };
            let blank = (0..size).step_by(step).filter(move |&at| self.has_any(index, at..at + step));
            blank.map(move |at| index * size + at..index * size + at + step)
        })
    }
}
