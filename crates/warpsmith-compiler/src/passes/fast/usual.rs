//! Lets a fast entry count on the usual launch: one that is a line of threads, with a thread for each element of an `Each`.
//!
//! The device library passes its tests for those two through the operation `usual`. The fast entry needs them to hold, so
//! its loop over a thread's elements goes. Every other function makes the tests.
//!
//! ```text
//! before:  if usual.cover(threads >= len) { break }
//! after:   break in the fast entry, and elsewhere  if threads >= len { break }
//! ```

use std::collections::HashSet;

use crate::Result;
use crate::analysis::dominators::Dominators;
use crate::analysis::ranges::{Purpose, Ranges, Scope};
use crate::llvm::{Function, Instruction, Opcode, Type, Value};
use crate::ops::Operation;
use crate::unit::Unit;

/// The instructions that a thread spends on one such test, and on what it guards.
const SAVED: usize = 8;

fn is_test(instruction: Instruction) -> bool {
    Operation::called_by(instruction).is_some_and(|own| own.name == "usual")
}

pub fn assume(unit: &mut Unit) -> Result {
    super::analyse(unit, Purpose::Outline, |_| true, |_, function, ranges, _| assume_in(function, ranges))?;
    let tests = unit
        .module
        .functions()
        .into_iter()
        .filter(|own| Operation::of(*own).is_some_and(|own| own.name == "usual"));
    tests.flat_map(Function::calls).for_each(|test| test.replace_uses_with(test.operands()[0]));
    unit.module.remove(is_test);
    Ok(())
}

fn assume_in<'m>(function: Function<'m>, ranges: &mut Ranges<'m, '_>) -> usize {
    let (is_strided, mut changes) = (carries_values(&ranges.flow), Vec::new());
    for call in function.instructions() {
        let Some(operation) = Operation::called_by(call) else { continue };
        let operand = call.operands()[0];
        let needs = match (operation.name, &*operation.variant) {
            ("usual", "cover") if is_strided => None,
            ("usual", _) => ranges.always(operand, true, Scope::EVERYWHERE),
            // An index that fits needs no saturating.
            ("saturate", _) => ranges
                .small(operand, Scope::EVERYWHERE)
                .and_then(|needs| Some(needs.and(&ranges.not_negative(operand, Scope::EVERYWHERE)?))),
            _ => None,
        };
        changes.extend(needs.map(|needs| (call, needs)));
    }
    for (call, needs) in &changes {
        ranges.launch.demand(needs);
        call.replace_uses_with(match is_test(*call) {
            true => Value::bool(true),
            false => call.insert_cast_before(Opcode::Truncate, call.operands()[0], Type::i32()),
        });
    }
    SAVED * changes.len()
}

/// Whether a value goes on from one of a thread's elements to the next. Such a kernel is meant for a launch with few threads.
fn carries_values(flow: &Dominators) -> bool {
    let deals = |own: Instruction| {
        Operation::called_by(own).is_some_and(|own| ["conceal", "saturate"].contains(&own.name))
    };
    let dealing =
        Vec::from_iter(flow.order.iter().filter(|block| block.instructions().into_iter().any(deals)));
    let headers =
        flow.order.iter().filter(|header| dealing.iter().any(|block| flow.is_in_loop(**block, **header)));
    headers
        .flat_map(|header| header.instructions())
        .filter(|phi| phi.is_phi() && !phi.ty().is_integer_of(1))
        .any(|phi| {
            let is_inside = |own: &Instruction| flow.is_in_loop(own.block(), phi.block());
            // Each user comes with whether anything was computed on the way to it.
            let (mut pending, mut seen) = (vec![(phi, false)], HashSet::new());
            while let Some((instruction, is_new)) = pending.pop() {
                // What is loaded at a thread's index is no state.
                for user in instruction
                    .instructions_using()
                    .filter(is_inside)
                    .filter(|user| !deals(*user) && user.opcode() != Opcode::Load)
                {
                    if user == phi && is_new {
                        return true;
                    }
                    let next = (user, is_new || !user.is_phi() && user.opcode() != Opcode::Select);
                    pending.extend(seen.insert(next).then_some(next));
                }
            }
            false
        })
}
