//! Finds where a panic may have taken some threads of a group and left others.

use std::collections::HashSet;

use super::{Goal, Stop, Uniformity};
use crate::analysis::dominators::Dominators;
use crate::llvm::{Block, Instruction, Opcode};

impl<'m> Uniformity<'m> {
    /// What is known at a block, unless it leads only to the end of its threads.
    pub fn stop_at(&self, block: Block<'m>) -> Option<&Stop> {
        if let Goal::Node(place) = self.order.goal_of(block) { Some(&self.stops[place]) } else { None }
    }

    /// The instructions that a thread can reach after it has passed a place at which another may have panicked.
    pub fn after_an_end(&self, flow: &Dominators<'m>) -> HashSet<Instruction<'m>> {
        let ends_all_or_none = |block: Block<'m>| {
            self.stop_at(block).is_some_and(Stop::is_whole)
                && block.terminator().condition().is_some_and(|own| self.shape(own).is_uniform())
        };
        // A function with a body may panic, and so may one that is called through a pointer.
        let may_end = |own: &Instruction| {
            own.opcode() == Opcode::Call
                && !own.is_assembly()
                && own.callee().is_none_or(|callee| !callee.is_declaration())
        };
        let (mut found, mut pending) = (HashSet::new(), Vec::<Block>::new());
        for &block in &flow.order {
            let rest = Vec::from_iter(block.instructions().into_iter().skip_while(|own| !may_end(own)));
            let is_check = block.successors().iter().any(|next| flow.ends_thread(*next));
            if !rest.is_empty() || is_check && !ends_all_or_none(block) {
                pending.extend(block.successors());
            }
            found.extend(rest);
        }
        let mut seen = HashSet::new();
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                found.extend(block.instructions());
                pending.extend(block.successors());
            }
        }
        found
    }
}
