//! Cuts a function into *stretches*: runs of blocks that a thread enters at the first and leaves at the last, with no loop.
//!
//! The *spine* of a stretch is the blocks that such a thread cannot avoid. Work may move among them without running more often.
//!
//! ```text
//! a;  if c { b }  d;  loop { e }        the stretches are  a b d,  whose spine is  a d,  and  e
//! ```

use std::collections::HashSet;

use super::dominators::Dominators;
use crate::llvm::{Block, Function, Instruction};

/// A longer way round is not looked into, and the stretch ends before it.
const MOST_SIDE_BLOCKS: usize = 24;

pub struct Stretch<'m> {
    /// Each comes before its successors.
    pub blocks: Vec<Block<'m>>,
    spine: HashSet<Block<'m>>,
}

impl<'m> Stretch<'m> {
    /// Each block is on the spine of exactly one. Those in side blocks come before the one around them.
    pub fn all(function: Function<'m>) -> Vec<Self> {
        let alone = |block| Self { blocks: vec![block], spine: HashSet::from([block]) };
        let Some(flow) = Dominators::of(function) else {
            return function.blocks().into_iter().map(alone).collect();
        };
        let (mut all, mut taken) = (Vec::new(), HashSet::new());
        for &first in &flow.order {
            if taken.contains(&first) {
                continue;
            }
            let mut own = alone(first);
            while let Some(blocks) = way_on(&flow, own.blocks[own.blocks.len() - 1], Block::successors) {
                own.spine.extend(blocks.last());
                own.blocks.extend(blocks);
            }
            taken.extend(own.spine.iter().copied());
            all.push(own);
        }
        all.reverse();
        all
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    pub fn is_on_spine(&self, instruction: Instruction<'m>) -> bool {
        self.spine.contains(&instruction.block())
    }
}

/// The blocks after `top`, up to that in which all its ways meet.
pub fn way_on<'m>(
    flow: &Dominators<'m>,
    top: Block<'m>,
    successors: impl Fn(Block<'m>) -> Vec<Block<'m>>,
) -> Option<Vec<Block<'m>>> {
    let (mut blocks, mut open) = (Vec::new(), successors(top));
    while blocks.len() < MOST_SIDE_BLOCKS {
        let block = *open.iter().min_by_key(|own| flow.place_of(**own))?;
        let is_own = flow.predecessors(block).iter().all(|from| *from == top || blocks.contains(from));
        if !is_own || flow.is_header(block) {
            return None;
        }
        blocks.push(block);
        open.retain(|own| *own != block);
        if open.is_empty() {
            return Some(blocks);
        }
        open.extend(Some(successors(block)).filter(|all| !all.is_empty())?);
    }
    None
}
