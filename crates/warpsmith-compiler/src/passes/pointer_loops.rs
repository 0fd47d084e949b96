//! Gives the loop of a slice's iterator a counter. Its test compares two addresses, which takes 64 bits and which LLVM does
//! not unroll.
//!
//! The pointer is `start + step * turn`, so it reaches the end exactly when `step * turn` is `end - start`. That is the slice's
//! length times the step, so the test becomes one of the turn and the length.
//!
//! ```text
//! before:  p += 4;  if p == end { break }
//! after:   p = start + 4 * turn;  turn += 1;  if 4 * turn == end - start { break }
//! ```

use crate::Result;
use crate::analysis::dominators::Dominators;
use crate::llvm::{Block, Instruction, Opcode, Predicate, Type, Value};
use crate::unit::Unit;

/// A loop over larger elements spends its time on those.
const MOST_STEP: u64 = 1 << 12;

pub fn count(unit: &mut Unit) -> Result {
    let mut changed = Vec::new();
    for function in unit.module.definitions() {
        let Some(flow) = Dominators::of(function) else { continue };
        if function
            .instructions()
            .filter(|own| flow.is_reached(own.block()))
            .filter_map(|test| rewrite(test, &flow))
            .count()
            > 0
        {
            changed.push(function.name());
        }
    }
    changed.iter().try_for_each(|name| {
        unit.target.machine().run_passes_on(&mut unit.module, name, "adce,instcombine<no-verify-fixpoint>")
    })
}

/// The `phi` and the bytes that it gains, if this is a pointer's value for the next turn.
fn as_next<'m>(pointer: Value<'m>, flow: &Dominators<'m>) -> Option<(Instruction<'m>, i64, [Block<'m>; 2])> {
    let next = pointer
        .as_instruction()
        .filter(|own| own.opcode() == Opcode::Offset && own.ty() == Type::pointer())?;
    let (phi, (step, indices)) = (next.operands()[0].as_instruction()?, next.offset_terms());
    let ways = flow.ways_into(phi.block())?;
    (phi.incoming(ways[1]) == Some(pointer)
        && indices.is_empty()
        && (1..=MOST_STEP).contains(&step.unsigned_abs()))
    .then_some((phi, step, ways))
}

fn rewrite<'m>(test: Instruction<'m>, flow: &Dominators<'m>) -> Option<()> {
    let (predicate @ (Predicate::Equal | Predicate::Unequal), [a, b]) = test.as_comparison()? else {
        return None;
    };
    let ((phi, step, [before, latch]), end) =
        [(a, b), (b, a)].into_iter().find_map(|(own, end)| Some((as_next(own, flow)?, end)))?;
    let header = phi.block();
    if end.as_instruction().is_some_and(|own| flow.is_in_loop(own.block(), header))
        || !flow.is_in_loop(test.block(), header)
    {
        return None;
    }
    let (outside, inside) =
        (before.terminator(), header.instructions().into_iter().find(|own| !own.is_phi())?);
    let mut ends = [phi.incoming(before)?, end]
        .map(|own| outside.insert_cast_before(Opcode::PointerToInteger, own, Type::i64()));
    if step < 0 {
        ends.reverse();
    }
    let distance = outside.insert_operation_before(Opcode::Subtract, ends[1], ends[0]);
    let turn = phi.insert_phi_before(Type::i64(), &[(before, Value::i64(0)), (latch, Value::i64(0))]);
    // With so short a step, a thread would have to run for months to reach an overflow.
    let next = inside.insert_operation_before(Opcode::Add, turn, Value::i64(1));
    next.as_instruction()?.promise_no_overflow();
    turn.as_instruction()?.set_operand(1, next);
    let [count, limit] = if step.unsigned_abs().is_power_of_two() {
        // LLVM cancels the steps only if the distance is a product, but it can tell that the distance's low bits are 0.
        let make = |opcode, number| outside.insert_operation_before(opcode, distance, Value::i64(number));
        let is_whole = outside.insert_comparison_before(
            Predicate::Equal,
            make(Opcode::And, step.unsigned_abs() - 1),
            Value::i64(0),
        );
        [
            next,
            outside.insert_select_before(
                is_whole,
                make(Opcode::ShiftRight, step.unsigned_abs().ilog2().into()),
                Value::i64(0),
            ),
        ]
    } else {
        let bytes = test.insert_operation_before(Opcode::Multiply, next, Value::i64(step.unsigned_abs()));
        bytes.as_instruction()?.promise_no_overflow();
        [bytes, distance]
    };
    test.replace_uses_with(test.insert_comparison_before(predicate, count, limit));
    let steps =
        inside.insert_operation_before(Opcode::Multiply, turn, Value::i64(step.signum().cast_unsigned()));
    phi.replace_uses_with(inside.insert_steps_before(phi.incoming(before)?, steps, step.unsigned_abs()));
    Some(())
}
