//! Moves arithmetic down to where it is needed, so that only a failing check works out what it reports.
//!
//! LLVM's own pass for this would also move the loads that were started early.

use crate::analysis::dominators::Dominators;
use crate::llvm::{Block, Function, Instruction, Opcode};

pub fn within<'m>(function: Function<'m>) {
    let Some(flow) = Dominators::of(function) else { return };
    for &block in flow.order.iter().rev() {
        // In a further loop it would run more often.
        let is_outside_loops = |other| flow.loops_around(other).all(|header| flow.is_in_loop(block, header));
        for instruction in block.instructions().into_iter().rev().filter(|own| own.can_be_speculated()) {
            // A back end folds a widening into an address only within one block.
            if matches!(instruction.opcode(), Opcode::SignExtend | Opcode::ZeroExtend) {
                let is_apart = |user: &Instruction<'m>| {
                    user.block() != block
                        && !user.is_phi()
                        && flow.is_reached(user.block())
                        && is_outside_loops(user.block())
                };
                for user in instruction.instructions_using().filter(is_apart) {
                    user.replace_operand([*instruction, *user.insert_copy_before(instruction)], |_| true);
                }
            }
            let places = instruction.instructions_using().flat_map(|user| places_of_use(instruction, user));
            let Some(lowest) =
                places.filter(|own| flow.is_reached(*own)).reduce(|a, b| flow.common_dominator(a, b))
            else {
                continue;
            };
            let mut above =
                std::iter::successors(Some(lowest), |own| flow.parent(*own)).take_while(|own| *own != block);
            if let Some(target) = above.find(|own| is_outside_loops(*own)) {
                instruction.move_before(
                    target.instructions().into_iter().find(|own| !own.is_phi()).expect("it has an end"),
                );
            }
        }
    }
}

/// A `phi` uses a value at the end of the block that it comes from.
fn places_of_use<'m>(value: Instruction<'m>, user: Instruction<'m>) -> Vec<Block<'m>> {
    match user.is_phi() {
        true => user.all_incoming().filter(|(_, own)| *own == *value).map(|(from, _)| from).collect(),
        false => vec![user.block()],
    }
}
