//! Joins the checks of a block into one that comes before all their accesses. It reports the first of them that fails.
//!
//! ```text
//! before:  check(%a, i);  load;  check(%b, j);  load
//! after:   check(%a or %b, if %a { i } else { j });  load;  load
//! ```
//!
//! A later check may move up only past instructions that a panicking thread may leave out, and only if what it needs can
//! be computed there without harm. So no access runs that did not run before.

use std::collections::HashSet;

use super::progression::Progression;
use crate::llvm::{Block, Function, Instruction, Opcode, Value};

/// What each check would report stays in registers until the joined one has passed.
const MOST_JOINED: usize = 8;

/// Returns the checks that stay, each with the conditions of those that it stands for.
pub fn within<'m>(
    block: Block<'m>,
    check: Function<'m>,
    either: Function<'m>,
    lengths: &[Value<'m>],
) -> Vec<(Instruction<'m>, Vec<Value<'m>>)> {
    let mut joined: Vec<(Instruction, Vec<Value>)> = Vec::new();
    // Whether the last of them can take more, the instructions since it, and the progression that it stands for.
    let (mut is_open, mut below, mut progression) = (false, HashSet::new(), None::<Progression>);
    for instruction in block.instructions() {
        if instruction.callee() != Some(check) {
            below.insert(instruction);
            is_open &= may_be_skipped(instruction);
            continue;
        }
        let (later, mut needed) = (instruction.operands(), Vec::new());
        progression = progression.and_then(|progression| progression.followed_by(&later, lengths));
        let Some((target, failures)) = joined.last_mut().filter(|(_, failures)| {
            let has_room = progression.is_some() || failures.len() < MOST_JOINED;
            is_open && has_room && collect_inputs(instruction, &below, &mut needed)
        }) else {
            joined.push((instruction, vec![later[0]]));
            (is_open, below, progression) = (true, HashSet::new(), Progression::of(later, lengths));
            continue;
        };
        for input in needed {
            input.move_before(*target);
            below.remove(&input);
        }
        let earlier = target.operands();
        if let Some(progression) = &progression {
            progression.report_in(*target);
        } else {
            // If the earlier check fails, the later one's operands may be poison, which a `select` does not pass on.
            for index in (1..check.parameter_count()).filter(|&index| earlier[index] != later[index]) {
                target.set_operand(
                    index,
                    target.insert_select_before(earlier[0], earlier[index], later[index]),
                );
            }
        }
        target.set_operand(0, target.insert_call_before(either, &[earlier[0], later[0]]));
        instruction.set_operand(0, Value::bool(false));
        failures.push(later[0]);
    }
    joined
}

/// Whether a thread that is about to panic may leave this out. Its outputs are then partial in any case.
fn may_be_skipped(instruction: Instruction) -> bool {
    match instruction.opcode() {
        Opcode::Call => instruction.call_has("willreturn") && !instruction.call_has("convergent"),
        Opcode::AtomicUpdate | Opcode::CompareExchange => false,
        _ => true,
    }
}

/// Adds to `needed` those of `among` that `user` depends on, in an order in which they can run. Fails if one cannot move.
fn collect_inputs<'m>(
    user: Instruction<'m>,
    among: &HashSet<Instruction<'m>>,
    needed: &mut Vec<Instruction<'m>>,
) -> bool {
    for input in user.operands().into_iter().filter_map(Value::as_instruction) {
        if among.contains(&input) && !needed.contains(&input) {
            if !input.can_be_speculated() || !collect_inputs(input, among, needed) {
                return false;
            }
            needed.push(input);
        }
    }
    true
}
