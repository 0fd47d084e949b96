//! Moves the checks of a short branch in a loop in front of that branch, together with its condition.
//!
//! The branch can then become predicated instructions, and its checks can join those of other turns.
//!
//! ```text
//! before:  if inside { check(i >= len);  sum += x[i] }
//! after:   check(inside && i >= len);  if inside { sum += x[i] }
//! ```
//!
//! A check moves under the rules of [`join`](super::join), and fails in exactly the same cases as before.

use std::collections::HashSet;

use super::is_check;
use super::join::{collect_inputs, may_be_skipped};
use crate::analysis::dominators::Dominators;
use crate::llvm::Function;

/// The most instructions of such a branch, and the most that come to run whether it is taken or not.
const MOST_INSTRUCTIONS: [usize; 2] = [40, 10];

pub fn within(function: Function) {
    let Some(flow) = Dominators::of(function) else { return };
    for &block in flow.order.iter().rev().filter(|own| flow.depth(**own) > 0) {
        let (&[from], &[next]) = (flow.predecessors(block), &block.successors()[..]) else { continue };
        let (branch, work) = (from.terminator(), block.instructions());
        let Some(condition) = branch.condition().filter(|_| from.successors().contains(&next)) else {
            continue;
        };
        let Some(last) = work.iter().rposition(|own| is_check(*own)) else { continue };
        let (among, mut tests, mut all) = (HashSet::from_iter(work.iter().copied()), Vec::new(), Vec::new());
        let can_move = work[..=last].iter().all(|&own| {
            match own.operands().first().and_then(|first| first.as_instruction()) {
                _ if !is_check(own) => may_be_skipped(own),
                fails => {
                    fails.into_iter().for_each(|fails| _ = collect_inputs(fails, &among, &mut tests));
                    collect_inputs(own, &among, &mut all)
                }
            }
        });
        if can_move && work.len() <= MOST_INSTRUCTIONS[0] && tests.len() <= MOST_INSTRUCTIONS[1] {
            let is_taken = branch.insert_outcome_before(condition, from.successors()[0] == block);
            all.into_iter().for_each(|input| input.move_before(branch));
            for check in work.into_iter().filter(|own| is_check(*own)) {
                check.set_operand(0, branch.insert_both_before(is_taken, check.operands()[0]));
                check.move_before(branch);
            }
        }
    }
}
