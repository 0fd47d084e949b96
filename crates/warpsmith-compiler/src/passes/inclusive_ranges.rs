//! Makes the loop over an inclusive range a counted one.
//!
//! Such a range does not step past its end, so that it cannot overflow. The step is then a choice, and LLVM finds no number
//! of turns. But the loop goes on only if the choice was to step. So what matters only in that event is computed anew with
//! the loop's own test taken as given: the values for the next turn, and the rest of the test.
//!
//! ```text
//! before:  next = i + (i < end);   if i >= end || next > end { break }   i = next
//! after:   next = i + 1;           if i >= end || next > end { break }   i = next
//! ```

use crate::Result;
use crate::analysis::dominators::Dominators;
use crate::analysis::ranges::{Comparison, as_junction};
use crate::llvm::{Block, Instruction, Value};
use crate::unit::Unit;

/// How far the test may lie below a value.
const MOST_LEVELS: usize = 5;

pub fn count(unit: &mut Unit) -> Result {
    let mut changed = Vec::new();
    for function in unit.module.definitions() {
        let Some(flow) = Dominators::of(function) else { continue };
        let loops = flow.order.iter().filter_map(|&header| Some((header, flow.ways_into(header)?[1])));
        if loops.filter_map(|(header, latch)| simplify(header, latch)).count() > 0 {
            changed.push(function.name());
        }
    }
    // A loop whose number of turns has become a constant is unrolled, and its arrays may then reach registers.
    let passes = "instcombine<no-verify-fixpoint>,simplifycfg,loop(indvars,loop-unroll-full),sroa,gvn,instcombine<no-verify-fixpoint>,\
        simplifycfg,loop(indvars,loop-unroll-full),sroa";
    changed.iter().try_for_each(|name| unit.target.machine().run_passes_on(&mut unit.module, name, passes))
}

fn simplify<'m>(header: Block<'m>, latch: Block<'m>) -> Option<()> {
    let branch = latch.terminator();
    let (condition, goes_on) = (branch.condition()?, latch.successors()[0] == header);
    let (first, second) = match as_junction(condition) {
        Some(([first, second], is_and)) if is_and == goes_on => (first, Some(second)),
        _ => (condition, None),
    };
    let (given, mut has_changed) = (Comparison::of(first, goes_on)?, None);
    for phi in header.instructions() {
        let Some((place, (_, next))) = phi.all_incoming().enumerate().find(|(_, (from, _))| *from == latch)
        else {
            break;
        };
        if let Some(simpler) = assuming(next, given, branch, MOST_LEVELS) {
            phi.set_operand(place, simpler);
            has_changed = Some(());
        }
    }
    if let Some(simpler) = second.and_then(|second| assuming(second, given, branch, MOST_LEVELS)) {
        // A `select` does not pass on poison from the side that it does not take.
        let [yes, no] = if goes_on { [simpler, Value::bool(false)] } else { [Value::bool(true), simpler] };
        branch.set_operand(0, branch.insert_select_before(first, yes, no));
    }
    has_changed
}

/// A value before `place` that equals this one whenever the comparison holds, if the comparison makes it simpler.
fn assuming<'m>(
    value: Value<'m>,
    given: Comparison<'m>,
    place: Instruction<'m>,
    levels: usize,
) -> Option<Value<'m>> {
    if let Some(outcome) = [true, false]
        .into_iter()
        .find(|&own| Comparison::of(value, own).is_some_and(|own| own.rising() == given.rising()))
    {
        return Some(Value::bool(outcome));
    }
    let instruction = value.as_instruction().filter(|own| levels > 0 && own.is_harmless())?;
    let operands =
        Vec::from_iter(instruction.operands().into_iter().map(|own| assuming(own, given, place, levels - 1)));
    operands.iter().any(Option::is_some).then(|| {
        let copy = place.insert_copy_before(instruction);
        operands
            .iter()
            .enumerate()
            .for_each(|(index, own)| own.iter().for_each(|own| copy.set_operand(index, *own)));
        *copy
    })
}
