//! What can be known of a loop's turns before they run.
//!
//! A value is *foreseeable* if harmless arithmetic gives it from values that are fixed in the loop, and from `phi`s whose next
//! values are foreseeable too. Counters are, and so are most addresses and tests of them. Nothing that is loaded is.

use std::collections::HashSet;

use super::dominators::Dominators;
use super::ranges::as_junction;
use crate::llvm::{Block, Instruction, Opcode, Value};

/// A loop with one way in and one way back.
pub struct Loop<'m> {
    /// Its header is the first, and each comes before its successors.
    pub blocks: Vec<Block<'m>>,
    pub before: Block<'m>,
    pub latch: Block<'m>,
    /// The blocks that run in every turn which reaches the latch.
    spine: Vec<Block<'m>>,
    members: HashSet<Block<'m>>,
}

/// A condition, and the outcome that it must have for a turn to go on.
#[derive(Clone, Copy)]
pub struct Test<'m> {
    pub condition: Value<'m>,
    pub outcome: bool,
    /// Whether it is made at the turn's end.
    pub is_last: bool,
    /// Whether the other outcome leads to a panic.
    pub is_check: bool,
}

impl<'m> Loop<'m> {
    /// The loops of a function, each before those inside it.
    pub fn all(flow: &Dominators<'m>) -> Vec<Self> {
        let found = flow.order.iter().filter(|own| flow.is_header(**own)).filter_map(|&header| {
            let [before, latch] = flow.ways_into(header)?;
            let blocks =
                Vec::from_iter(flow.order.iter().copied().filter(|own| flow.is_in_loop(*own, header)));
            let spine = blocks.iter().copied().filter(|own| flow.dominates(*own, latch)).collect();
            Some(Self { members: blocks.iter().copied().collect(), blocks, before, latch, spine })
        });
        found.collect()
    }

    /// Those that hold no other.
    pub fn innermost(flow: &Dominators<'m>) -> Vec<Self> {
        let mut all = Self::all(flow);
        all.retain(|own| !own.blocks[1..].iter().any(|block| flow.is_header(*block)));
        all
    }

    pub fn holds(&self, block: Block<'m>) -> bool {
        self.members.contains(&block)
    }

    /// The instruction that gives a value, if that is in the loop.
    pub fn inside(&self, value: Value<'m>) -> Option<Instruction<'m>> {
        value.as_instruction().filter(|own| self.holds(own.block()))
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    pub fn phis(&self) -> Vec<Instruction<'m>> {
        self.blocks[0].instructions().into_iter().take_while(|own| own.is_phi()).collect()
    }

    pub fn is_foreseeable(&self, value: Value<'m>) -> bool {
        let (mut pending, mut seen) = (vec![value], HashSet::new());
        while let Some(value) = pending.pop() {
            match self.inside(value).filter(|own| seen.insert(*own)) {
                Some(phi) if phi.is_phi() && phi.block() == self.blocks[0] => {
                    pending.extend(phi.incoming(self.latch))
                }
                Some(own) if own.can_be_speculated() => pending.extend(own.operands()),
                Some(_) => return false,
                None => {}
            }
        }
        true
    }

    /// The tests that every turn must pass. A test with `&&` is taken apart.
    pub fn tests(&self, flow: &Dominators<'m>) -> Vec<Test<'m>> {
        let mut found = Vec::new();
        for &block in &self.spine {
            let (Some(condition), &[yes, no]) = (block.terminator().condition(), &block.successors()[..])
            else {
                continue;
            };
            let Some(exit) = [yes, no].into_iter().find(|next| !self.holds(*next)) else { continue };
            let (outcome, is_check, mut pending) = (exit == no, flow.ends_thread(exit), vec![condition]);
            while let Some(condition) = pending.pop() {
                match as_junction(condition).filter(|(_, is_and)| *is_and == outcome) {
                    Some((parts, _)) => pending.extend(parts),
                    None => found.push(Test { condition, outcome, is_last: block == self.latch, is_check }),
                }
            }
        }
        found
    }

    pub fn foreseeable_tests(&self, flow: &Dominators<'m>) -> Vec<Test<'m>> {
        self.tests(flow).into_iter().filter(|test| self.is_foreseeable(test.condition)).collect()
    }

    /// What an integer or an address gains in each turn, if that is a constant. Sums may wrap.
    ///
    /// A widened value has its operand's step only while that does not wrap. Such widenings are added to `widened`.
    pub fn step_of(&self, value: Value<'m>, widened: &mut Vec<Instruction<'m>>) -> Option<i64> {
        use Opcode::*;
        let Some(own) = self.inside(value) else { return Some(0) };
        let mut step = |value| self.step_of(value, widened);
        match (if own.is_disjoint_or() { Add } else { own.opcode() }, &own.operands()[..]) {
            (Phi, _) if own.block() == self.blocks[0] => distance(own.incoming(self.latch)?, value),
            (Add, &[a, b]) => step(a)?.checked_add(step(b)?),
            (Subtract, &[a, b]) => step(a)?.checked_sub(step(b)?),
            (Multiply, &[a, b]) => step(a)?.checked_mul(b.as_signed()?),
            (ShiftLeft, &[a, b]) => step(a)?.checked_mul(1 << b.as_number().filter(|by| *by < 31)?),
            (Truncate | PointerToInteger, &[a]) => step(a),
            (Offset, &[base, ..]) => {
                own.offset_terms().1.into_iter().try_fold(step(base)?, |sum, (index, size)| {
                    sum.checked_add(
                        step(Some(index).filter(|own| own.ty().is_integer_of(64))?)?.checked_mul(size)?,
                    )
                })
            }
            (ZeroExtend | SignExtend, &[a]) => step(a).inspect(|_| widened.push(own)),
            _ => None,
        }
    }
}

/// The constant by which `to` lies above `from`.
fn distance<'m>(to: Value<'m>, from: Value<'m>) -> Option<i64> {
    if to == from {
        return Some(0);
    }
    let own = to.as_instruction()?;
    let (earlier, more) = match (own.opcode(), &own.operands()[..]) {
        (Opcode::Add, &[earlier, more]) => (earlier, more.as_signed()?),
        (Opcode::Offset, &[earlier, ..]) => {
            (earlier, Some(own.offset_terms()).filter(|(_, rest)| rest.is_empty())?.0)
        }
        _ => return None,
    };
    distance(earlier, from)?.checked_add(more)
}
