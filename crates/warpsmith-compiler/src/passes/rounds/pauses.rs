//! Marks the loops in which a thread may be waiting for another, so that it can be made to let the others run.
//!
//! A loop may be waiting if the result of an atomic decides how long it goes on. Two kinds are left alone. In one, each turn
//! passes the block's barrier, at which the others run anyway. The other kind repeats a `compare_exchange` with the value that it
//! has just seen. It goes round only when another thread has succeeded, so it waits for nobody.
//!
//! ```text
//! before:  while lock.compare_exchange(0, 1).is_err() {}
//! after:   while lock.compare_exchange(0, 1).is_err() { pause() }
//! ```

use std::collections::HashSet;

use crate::Result;
use crate::analysis::dominators::Dominators;
use crate::analysis::effects::Effects;
use crate::llvm::{Block, Function, Instruction, Opcode, Predicate, Type, Value};
use crate::ops::Operation;
use crate::passes::{formatting, operations, waits};
use crate::unit::Unit;

const PAUSE: &str = "warpsmith.pause";

pub fn is_pause(instruction: Instruction) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == PAUSE)
}

fn atomic_name(instruction: Instruction) -> Option<String> {
    Operation::called_by(instruction).filter(|own| own.name == "atomic").map(|own| own.variant)
}

pub fn mark(unit: &mut Unit) -> Result {
    let is_poll = |function: Function| function.name() == waits::POLL;
    let effects = Effects::of(&unit.module);
    let is_source = |own: &Instruction| {
        let is_call =
            own.opcode() == Opcode::Call && own.callee().is_none_or(|f| !f.is_declaration() && !is_poll(f));
        atomic_name(*own).is_some() || (is_call || own.is_ordered_access()) && effects.synchronises(*own)
    };
    let candidates = unit.module.definitions().filter(|own| !is_poll(*own) && !formatting::is_part(own));
    let candidates = Vec::from_iter(candidates.filter(|own| own.instructions().any(|own| is_source(&own))));
    let mut places = Vec::new();
    for function in candidates {
        match Dominators::of(function) {
            Some(flow) => {
                places.extend(waiting_latches(&flow, &is_source).into_iter().map(Block::terminator))
            }
            // Its loops have no single start, but each turn of one that waits passes such an instruction.
            None => places.extend(function.instructions().filter(is_source)),
        }
    }
    for place in places {
        place.insert_call_before(unit.module.declare(PAUSE, Type::void(), &[]), &[]);
    }
    unit.module.remove(|own| own.is_phi() && own.users().is_empty());
    operations::describe(unit)
}

/// A block on each way back to the start of a loop that may wait. They are new, so a thread that leaves the loop passes none.
fn waiting_latches<'m>(
    flow: &Dominators<'m>,
    is_source: &impl Fn(&Instruction<'m>) -> bool,
) -> Vec<Block<'m>> {
    let loops = Vec::from_iter(flow.order.iter().filter(|own| flow.is_header(**own)).map(|&header| {
        let blocks = Vec::from_iter(flow.order.iter().copied().filter(|own| flow.is_in_loop(*own, header)));
        let latches =
            Vec::from_iter(flow.predecessors(header).iter().copied().filter(|own| blocks.contains(own)));
        let is_passed = |block: &&Block<'m>| latches.iter().all(|latch| flow.dominates(**block, *latch));
        let in_each_turn = Vec::from_iter(blocks.iter().filter(is_passed).flat_map(|own| own.instructions()));
        (blocks, latches, in_each_turn)
    }));
    let retries = loops.iter().filter(|(blocks, _, in_each_turn)| only_retries(blocks, in_each_turn));
    let excused = HashSet::from_iter(retries.flat_map(|(blocks, ..)| blocks.iter().copied()));
    let is_barrier =
        |own: &Instruction| Operation::called_by(*own).is_some_and(|own| own.name == "sync_block");
    let waiting = Vec::from_iter(loops.iter().filter(|(blocks, _, in_each_turn)| {
        !in_each_turn.iter().any(is_barrier) && waits::ends_by(blocks, flow, is_source, &excused)
    }));
    waiting.into_iter().map(|(blocks, latches, _)| blocks[0].merge_edges_from(latches).block()).collect()
}

/// Whether the loop goes round only after a `compare_exchange` has failed that expected the value last seen at its address.
fn only_retries<'m>(blocks: &[Block<'m>], in_each_turn: &[Instruction<'m>]) -> bool {
    let is_inside =
        |value: Value<'m>| value.as_instruction().is_some_and(|own| blocks.contains(&own.block()));
    let is_atomic = |own: &Instruction, name| atomic_name(*own).is_some_and(|own| own.starts_with(name));
    let has_inner_loop = blocks
        .iter()
        .enumerate()
        .any(|(place, block)| block.successors().iter().any(|next| blocks[1..=place].contains(next)));
    let retries = |exchange: &Instruction<'m>| {
        let [address, _, expected] = exchange.operands()[..3] else { return false };
        let expected = without_casts(expected);
        let is_last_seen = expected.as_instruction().filter(|_| is_inside(expected)).is_some_and(|seen| {
            let mut from_inside = seen.all_incoming().filter(|(from, _)| blocks.contains(from));
            match seen.is_phi() && seen.block() == blocks[0] {
                true => from_inside.all(|(_, value)| without_casts(value) == exchange.value()),
                false => is_atomic(&seen, "load") && seen.operands()[0] == address,
            }
        });
        let leaves_on_success = |branch: &Instruction<'m>| {
            let Some((predicate, compared)) = branch.condition().and_then(Value::as_comparison) else {
                return false;
            };
            let on_success = branch.block().successors()[usize::from(predicate == Predicate::Unequal)];
            matches!(predicate, Predicate::Equal | Predicate::Unequal)
                && [exchange.value(), expected].iter().all(|own| compared.map(without_casts).contains(own))
                && !blocks.contains(&on_success)
        };
        is_last_seen && !is_inside(address) && in_each_turn.iter().any(leaves_on_success)
    };
    !has_inner_loop && in_each_turn.iter().filter(|own| is_atomic(own, "compare_exchange")).any(retries)
}

/// The value whose bits this one has, as far as an atomic looks at them.
fn without_casts(value: Value<'_>) -> Value<'_> {
    match value.operation() {
        Some((Opcode::BitCast | Opcode::Freeze | Opcode::Truncate | Opcode::ZeroExtend, operands)) => {
            without_casts(operands[0])
        }
        Some((Opcode::And, operands)) if matches!(operands[1].as_number(), Some(0xff | 0xffff)) => {
            without_casts(operands[0])
        }
        _ => value,
    }
}
