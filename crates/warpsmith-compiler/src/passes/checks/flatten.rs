//! Turns each branch to a report into one call, so that a loop with checks is a single block.
//!
//! ```text
//! before:  br %fails, label %fail, label %pass       fail: call @warpsmith.report(%id, %at, ..)
//! after:   call @warpsmith.check(%fails, %id, %at, ..)
//!          br false, label %fail, label %pass
//! ```

use std::collections::HashMap;

use super::is_report;
use crate::llvm::{Block, Function, Instruction, Value};

/// If `block` ends in a branch to a report, puts a call of `check` in the place of that.
pub fn branch_of<'m>(block: Block<'m>, check: Function<'m>) {
    let branch = block.terminator();
    let Some(condition) = branch.condition() else { return };
    for (side, next) in block.successors().into_iter().enumerate() {
        let Some(path) = path_to_report(next) else { continue };
        // What the way there computes is now computed here, until the last pass sinks it again.
        let mut copies = HashMap::new();
        let own = |copies: &HashMap<_, _>, value| *copies.get(&value).unwrap_or(&value);
        let operands = |copies: &HashMap<_, _>, user: Instruction<'m>| {
            Vec::from_iter(user.operands().into_iter().map(|value| own(copies, value)))
        };
        let mut arguments = Vec::new();
        for (from, to) in [block].iter().chain(&path).zip(&path) {
            for instruction in to.instructions() {
                if let Some(value) = instruction.incoming(*from) {
                    copies.insert(instruction.value(), own(&copies, value));
                } else if instruction.is_harmless() {
                    let copy = branch.insert_copy_before(instruction);
                    operands(&copies, instruction)
                        .into_iter()
                        .enumerate()
                        .for_each(|(index, value)| copy.set_operand(index, value));
                    copies.insert(instruction.value(), copy.value());
                } else if is_report(instruction) {
                    arguments = operands(&copies, instruction)
                        .into_iter()
                        .take(check.parameter_count() - 1)
                        .collect();
                }
            }
        }
        arguments.insert(0, branch.insert_outcome_before(condition, side == 0));
        branch.insert_call_before(check, &arguments);
        return branch.set_operand(0, Value::bool(side != 0));
    }
}

/// The blocks from `first` on, if they do nothing but report.
fn path_to_report(first: Block) -> Option<Vec<Block>> {
    let mut path = vec![first];
    loop {
        let block = path[path.len() - 1];
        let effect = block.instructions().into_iter().find(|i| !i.is_phi() && !i.is_harmless())?;
        match block.successors()[..] {
            _ if is_report(effect) => return Some(path),
            [next] if effect == block.terminator() && !path.contains(&next) => path.push(next),
            _ => return None,
        }
    }
}
