//! Joins the checks of a [stretch](crate::analysis::stretches) into one that comes before all their accesses. It reports the first of them that fails.
//!
//! ```text
//! before:  check(%a, i);  load;  check(%b, j);  load
//! after:   check(%a or %b, if %a { i } else { j });  load;  load
//! ```
//!
//! A later check may move up only past instructions that a panicking thread may leave out, and only if what it needs can
//! be computed there without harm. So no access runs that did not run before.

use std::collections::HashSet;

use crate::analysis::stretches::Stretch;
use crate::llvm::{Function, Instruction, Opcode, Ordering, Value};

/// What each check would report stays in registers until the joined one has passed.
const MOST_JOINED: usize = 8;

pub fn within<'m>(stretch: &Stretch<'m>, check: Function<'m>, either: Function<'m>) {
    // The check that can take more, with the number that it stands for, and the instructions since it.
    let (mut open, mut below) = (None::<(Instruction, usize)>, HashSet::new());
    for instruction in Vec::from_iter(stretch.instructions()) {
        if instruction.callee() == Some(check) && instruction.operands()[0] == Value::bool(false) {
            continue;
        } else if instruction.callee() != Some(check) || !stretch.is_on_spine(instruction) {
            below.insert(instruction);
            open = open.filter(|_| may_be_skipped(instruction));
            continue;
        }
        let (later, mut needed) = (instruction.operands(), Vec::new());
        let Some((target, count)) = open
            .filter(|(_, count)| *count < MOST_JOINED && collect_inputs(instruction, &below, &mut needed))
        else {
            (open, below) = (Some((instruction, 1)), HashSet::new());
            continue;
        };
        for input in needed {
            input.move_before(target);
            below.remove(&input);
        }
        let earlier = target.operands();
        // If the earlier check fails, the later one's operands may be poison, which a `select` does not pass on.
        for index in (1..check.parameter_count()).filter(|&index| earlier[index] != later[index]) {
            target.set_operand(index, target.insert_select_before(earlier[0], earlier[index], later[index]));
        }
        target.set_operand(0, target.insert_call_before(either, &[earlier[0], later[0]]));
        instruction.set_operand(0, Value::bool(false));
        open = Some((target, count + 1));
    }
}

/// Whether a thread that is about to panic may leave this out. Its outputs are then partial in any case.
pub(super) fn may_be_skipped(instruction: Instruction) -> bool {
    match instruction.opcode() {
        Opcode::Call => instruction.call_has("willreturn") && !instruction.call_has("convergent"),
        // One that orders memory may release a lock.
        Opcode::AtomicUpdate => instruction.ordering() == Some(Ordering::Relaxed),
        Opcode::CompareExchange => false,
        _ => true,
    }
}

/// Adds to `needed` those of `among` that `user` depends on, in an order in which they can run. Fails if one cannot move.
pub(super) fn collect_inputs<'m>(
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
