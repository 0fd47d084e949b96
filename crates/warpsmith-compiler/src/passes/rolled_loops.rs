//! Keeps LLVM from unrolling the loops that would lose by it.
//!
//! An unrolled loop is followed by a copy for the turns that are left over. Lanes whose numbers of turns differ go through the
//! two apart, and the whole warp waits for both. That is not worth it for a loop that holds another loop, or for one whose
//! length is loaded and which may end early.
//!
//! ```text
//! before:  for row in 0..n { while .. { .. } }
//! after:   the same, with a hint not to unroll the outer loop unless n is a constant
//! ```

use std::collections::HashSet;

use crate::analysis::dominators::Dominators;
use crate::llvm::{Block, Module, Opcode, Value};

pub fn mark(module: &Module) {
    for flow in module.definitions().filter_map(Dominators::of) {
        for &header in flow.order.iter().filter(|own| flow.is_header(**own)) {
            let [&latch] =
                Vec::from_iter(flow.predecessors(header).iter().filter(|own| flow.is_in_loop(**own, header)))
                    [..]
            else {
                continue;
            };
            let inside =
                Vec::from_iter(flow.order.iter().copied().filter(|own| flow.is_in_loop(*own, header)));
            let leaves = |block: &&Block| {
                block.successors().iter().any(|next| !inside.contains(next) && !flow.ends_thread(*next))
            };
            let is_ragged = || {
                inside.iter().filter(leaves).count() > 1
                    && latch.terminator().condition().is_some_and(is_loaded)
            };
            if inside.iter().any(|own| flow.depth(*own) > flow.depth(header)) || is_ragged() {
                latch.terminator().unroll_loop_only_if_counted();
            }
        }
    }
}

/// Whether a value is computed from one that was loaded.
fn is_loaded(value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        match value.as_instruction() {
            Some(own) if own.opcode() == Opcode::Load => return true,
            Some(own) if seen.insert(own) => pending.extend(own.operands()),
            _ => {}
        }
    }
    false
}
