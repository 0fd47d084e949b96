//! Orders the blocks of a function, and finds which of them lie on every path to which.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Block, Function, Opcode, Value};

/// The blocks that can be reached. One *dominates* another if every path to that other leads through it.
pub struct Dominators<'m> {
    /// Each comes before its successors, but for the edges that lead back to a loop's header.
    pub order: Vec<Block<'m>>,
    places: HashMap<Block<'m>, usize>,
    predecessors: Vec<Vec<Block<'m>>>,
    /// The place of each block's nearest dominator.
    parents: Vec<usize>,
    /// The places of the headers of the loops around each block, the outermost first.
    headers: Vec<Vec<usize>>,
    ends_thread: Vec<bool>,
}

impl<'m> Dominators<'m> {
    /// `None` if a loop has several entries.
    pub fn of(function: Function<'m>) -> Option<Self> {
        let (mut order, mut seen, mut stack) =
            (Vec::new(), HashSet::new(), vec![(function.blocks()[0], false)]);
        while let Some((block, is_done)) = stack.pop() {
            if is_done {
                order.push(block);
            } else if seen.insert(block) {
                stack.push((block, true));
                stack.extend(block.successors().into_iter().map(|next| (next, false)));
            }
        }
        order.reverse();
        let (places, count) = (HashMap::<_, _>::from_iter(order.iter().copied().zip(0..)), order.len());
        let mut predecessors = vec![Vec::new(); count];
        for &block in &order {
            block.successors().iter().for_each(|next| predecessors[places[next]].push(block));
        }
        let (parents, headers, ends_thread) = (vec![0; count], vec![Vec::new(); count], vec![false; count]);
        let mut all = Self { order, places, predecessors, parents, headers, ends_thread };
        // If every loop has one entry, the edges that lead back add no new way to any block.
        for place in 1..count {
            let earlier =
                all.predecessors[place].iter().map(|from| all.places[from]).filter(|&from| from < place);
            all.parents[place] = earlier.reduce(|a, b| all.meet(a, b))?;
        }
        (0..count).try_for_each(|place| all.mark_loop(place))?;
        for place in (0..count).rev() {
            let block = all.order[place];
            all.ends_thread[place] = block.terminator().opcode() != Opcode::Return
                && block.successors().iter().all(|next| all.ends_thread[all.places[next]]);
        }
        Some(all)
    }

    fn meet(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = (self.parents[a.max(b)], a.min(b));
        }
        a
    }

    /// Finds the loop that starts at `header`, if any does. It fails if the loop can be entered elsewhere.
    fn mark_loop(&mut self, header: usize) -> Option<()> {
        let sources = self.predecessors[header].iter().map(|from| self.places[from]);
        let mut pending = Vec::from_iter(sources.filter(|&from| from >= header));
        if !pending.is_empty() {
            self.headers[header].push(header);
        }
        while let Some(place) = pending.pop() {
            if place < header {
                return None;
            } else if self.headers[place].last() != Some(&header) {
                self.headers[place].push(header);
                pending.extend(self.predecessors[place].iter().map(|from| self.places[from]));
            }
        }
        Some(())
    }

    pub fn is_reached(&self, block: Block<'m>) -> bool {
        self.places.contains_key(&block)
    }

    /// Its place in `order`.
    pub fn place_of(&self, block: Block<'m>) -> usize {
        self.places[&block]
    }

    /// One for each edge.
    pub fn predecessors(&self, block: Block<'m>) -> &[Block<'m>] {
        &self.predecessors[self.places[&block]]
    }

    /// The nearest other block that dominates this one.
    pub fn parent(&self, block: Block<'m>) -> Option<Block<'m>> {
        Some(self.places[&block]).filter(|&place| place > 0).map(|place| self.order[self.parents[place]])
    }

    pub fn is_in_loop(&self, block: Block<'m>, header: Block<'m>) -> bool {
        self.places.get(&block).is_some_and(|&place| self.headers[place].contains(&self.places[&header]))
    }

    pub fn is_header(&self, block: Block<'m>) -> bool {
        self.is_in_loop(block, block)
    }

    /// The last block that every path to either of these leads through.
    pub fn common_dominator(&self, a: Block<'m>, b: Block<'m>) -> Block<'m> {
        self.order[self.meet(self.places[&a], self.places[&b])]
    }

    pub fn dominates(&self, other: Block<'m>, block: Block<'m>) -> bool {
        self.common_dominator(other, block) == other
    }

    /// Puts `new` in the place of `old` in `top`, and in every block that only `top` leads to.
    pub fn replace_below(&self, top: Block<'m>, [old, new]: [Value<'m>; 2]) {
        let is_below = |block| self.is_reached(block) && self.dominates(top, block);
        old.instructions_using().for_each(|user| user.replace_operand([old, new], is_below));
    }

    /// Their headers.
    pub fn loops_around(&self, block: Block<'m>) -> impl Iterator<Item = Block<'m>> {
        self.headers[self.places[&block]].iter().map(|&place| self.order[place])
    }

    /// The number of loops around a block.
    pub fn depth(&self, block: Block<'m>) -> usize {
        self.headers[self.places[&block]].len()
    }

    /// The one block that enters a loop and the one that leads back, if there is just one of each.
    pub fn ways_into(&self, header: Block<'m>) -> Option<[Block<'m>; 2]> {
        let [first, second] = self.predecessors(header).try_into().ok()?;
        (!self.is_in_loop(first, header) && self.is_in_loop(second, header)).then_some([first, second])
    }

    /// Whether every path from here ends the thread without returning, as a panic does.
    pub fn ends_thread(&self, block: Block<'m>) -> bool {
        self.ends_thread[self.places[&block]]
    }
}
