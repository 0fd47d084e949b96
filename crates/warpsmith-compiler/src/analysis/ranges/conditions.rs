//! Finds the comparisons that are known to hold at a place in the code.

use super::terms::thawed;
use crate::analysis::dominators::Dominators;
use crate::llvm::{Block, Opcode, Predicate, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Comparison<'m> {
    pub predicate: Predicate,
    pub a: Value<'m>,
    pub b: Value<'m>,
}

/// How deep a condition is taken apart.
const MOST_LEVELS: usize = 12;
/// The most comparisons that are taken from one condition.
const MOST_COMPARISONS: usize = 32;

impl<'m> Comparison<'m> {
    /// What holds if `condition` is a comparison of single numbers with this outcome.
    pub fn of(condition: Value<'m>, outcome: bool) -> Option<Self> {
        let (predicate, [a, b]) =
            thawed(condition).as_comparison().filter(|(_, [a, _])| a.ty().integer_bits() > Some(1))?;
        Some(Self { predicate: if outcome { predicate } else { predicate.inverse() }, a, b })
    }

    /// The same, with the operands swapped if it says that the first is the greater.
    pub fn rising(self) -> Self {
        use Predicate::*;
        match self.predicate {
            Above | AtLeast | SignedAbove | SignedAtLeast => {
                Self { predicate: self.predicate.swapped(), a: self.b, b: self.a }
            }
            _ => self,
        }
    }

    /// 1 if it is a rising comparison that excludes equality.
    pub fn gap(self) -> i64 {
        matches!(self.predicate, Predicate::Below | Predicate::SignedBelow).into()
    }

    /// The same for each operand of an `or`, if it says only that some high bits are clear.
    fn through_or(self) -> Option<[Self; 2]> {
        let parts = self.a.operands_of(Opcode::Or).filter(|_| !self.a.is_disjoint_or())?;
        let clears_bits = match (self.predicate, self.b.as_signed()?) {
            (Predicate::Below, limit) => limit.count_ones() == 1,
            (predicate, limit) => {
                [(Predicate::Equal, 0), (Predicate::SignedAbove, -1), (Predicate::SignedAtLeast, 0)]
                    .contains(&(predicate, limit))
            }
        };
        clears_bits.then(|| parts.map(|a| Self { a, ..self }))
    }
}

/// The two conditions of which this is the `and` or the `or`, and whether it is the `and`.
pub fn as_junction(condition: Value<'_>) -> Option<([Value<'_>; 2], bool)> {
    let instruction = thawed(condition).as_instruction()?;
    match (instruction.opcode(), &instruction.operands()[..]) {
        (Opcode::And, &[a, b]) => Some(([a, b], true)),
        (Opcode::Or, &[a, b]) => Some(([a, b], false)),
        (Opcode::Select, &[a, b, otherwise]) if otherwise.as_number() == Some(0) => Some(([a, b], true)),
        (Opcode::Select, &[a, then, b]) if then.as_number() == Some(1) => Some(([a, b], false)),
        _ => None,
    }
}

pub fn as_negation(condition: Value<'_>) -> Option<Value<'_>> {
    thawed(condition)
        .operands_of(Opcode::Xor)
        .filter(|[_, ones]| ones.as_number() == Some(1))
        .map(|[inner, _]| inner)
}

/// The comparisons that hold whenever the condition has this outcome.
pub fn implied<'m>(flow: &Dominators<'m>, condition: Value<'m>, outcome: bool) -> Vec<Comparison<'m>> {
    let mut found = Vec::new();
    collect(flow, condition, outcome, MOST_LEVELS, &mut found);
    // What an inequality says depends on the other facts.
    found.sort_by_key(|own| own.predicate == Predicate::Unequal);
    found
}

fn collect<'m>(
    flow: &Dominators<'m>,
    condition: Value<'m>,
    outcome: bool,
    levels: usize,
    found: &mut Vec<Comparison<'m>>,
) {
    let Some(levels) = levels.checked_sub(1).filter(|_| found.len() < MOST_COMPARISONS) else { return };
    if let Some(comparison) = Comparison::of(condition, outcome) {
        let mut pending = vec![comparison];
        while let Some(own) = pending.pop().filter(|_| found.len() < MOST_COMPARISONS) {
            match own.through_or() {
                Some(parts) => pending.extend(parts),
                None => found.push(own),
            }
        }
    } else if let Some(inner) = as_negation(condition) {
        collect(flow, inner, !outcome, levels, found);
    } else if let Some((parts, _)) = as_junction(condition).filter(|(_, is_and)| *is_and == outcome) {
        parts.into_iter().for_each(|part| collect(flow, part, outcome, levels, found));
    } else if let Some(phi) =
        condition.as_instruction().filter(|own| own.is_phi() && !flow.is_header(own.block()))
    {
        let can_give_it = |(from, value): &(Block<'m>, Value<'m>)| {
            flow.is_reached(*from) && value.as_number() != Some((!outcome).into())
        };
        if let [(from, value)] = Vec::from_iter(phi.all_incoming().filter(can_give_it))[..] {
            found.extend(way(flow, from, phi.block(), levels));
            collect(flow, value, outcome, levels, found);
        }
    }
}

/// What the branch from one block to the next shows, unless it is a check.
fn on_edge<'m>(flow: &Dominators<'m>, from: Block<'m>, to: Block<'m>, levels: usize) -> Vec<Comparison<'m>> {
    let mut found = Vec::new();
    if let (Some(condition), &[yes, no]) = (from.terminator().condition(), &from.successors()[..])
        && yes != no
        && !flow.ends_thread(if to == yes { no } else { yes })
    {
        collect(flow, condition, to == yes, levels, &mut found);
    }
    found.sort_by_key(|own| own.predicate == Predicate::Unequal);
    found
}

/// What the check shows that a block comes straight after.
pub fn after_check<'m>(flow: &Dominators<'m>, block: Block<'m>) -> Vec<Comparison<'m>> {
    let [from] = *flow.predecessors(block) else { return Vec::new() };
    match (from.terminator().condition(), &from.successors()[..]) {
        (Some(condition), &[yes, no]) if flow.ends_thread(if block == yes { no } else { yes }) => {
            implied(flow, condition, block == yes)
        }
        _ => Vec::new(),
    }
}

/// What holds in a block besides what holds in its nearest dominator.
pub fn on_entry<'m>(flow: &Dominators<'m>, block: Block<'m>) -> Vec<Comparison<'m>> {
    entry(flow, block, MOST_LEVELS)
}

fn entry<'m>(flow: &Dominators<'m>, block: Block<'m>, levels: usize) -> Vec<Comparison<'m>> {
    match Vec::from_iter(flow.predecessors(block).iter().filter(|from| !flow.is_in_loop(**from, block)))[..] {
        [&from] => on_edge(flow, from, block, levels),
        _ => Vec::new(),
    }
}

/// The same if the block was entered from there. For an edge back to a header, it is what held in that turn.
pub fn on_the_way<'m>(flow: &Dominators<'m>, from: Block<'m>, to: Block<'m>) -> Vec<Comparison<'m>> {
    way(flow, from, to, MOST_LEVELS)
}

fn way<'m>(flow: &Dominators<'m>, from: Block<'m>, to: Block<'m>, levels: usize) -> Vec<Comparison<'m>> {
    let is_below = |block: &Block<'m>| *block != to && Some(*block) != flow.parent(to);
    let path =
        Vec::from_iter(std::iter::successors(Some(from), |block| flow.parent(*block)).take_while(is_below));
    let levels = levels.saturating_sub(2);
    path.into_iter()
        .rev()
        .flat_map(|block| entry(flow, block, levels))
        .chain(on_edge(flow, from, to, levels))
        .collect()
}
