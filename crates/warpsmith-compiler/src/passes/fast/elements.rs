//! Starts the loads from an element of a slice early.
//!
//! C++ code usually copies a whole element into a variable. Rust code takes a reference, and reads each field where it is used.
//! LLVM leaves such a load behind any check or branch that comes before it, because it does not know that the load is safe
//! anywhere else. The passes here know the slice's bounds, so they can move the load.

use std::collections::{HashMap, HashSet};

use super::slices::{self, Field, Slices};
use crate::Result;
use crate::analysis::addresses::{Address, bytes_of};
use crate::analysis::dominators::Dominators;
use crate::analysis::turns::Loop;
use crate::llvm::{Instruction, Value};
use crate::unit::{Kernel, Unit};

/// The registers that the loads which leave one loop may fill.
const MOST_WORDS: usize = 24;
/// What one instruction can load.
const VECTOR_BYTES: i64 = 16;

/// Moves each load that gives the same in every turn in front of its loop. Its index is clamped, so it is safe there.
///
/// ```text
/// before:  for j in list { check(j);  sum += x[j] - own.x }
/// after:   a = x[min(index of own, len - 1)];  for j in list { check(j);  sum += x[j] - a }      for launches with len >= 1
/// ```
pub fn leave_loops(Unit { module, kernels, .. }: &mut Unit) -> Result {
    for Kernel { signature, fast, .. } in kernels {
        let Some((fast, function)) = fast.as_mut().zip(module.function(&signature.entry)) else { continue };
        let (Some(flow), slices) = (Dominators::of(function), Slices::of(function, signature)) else {
            continue;
        };
        for turns in Loop::all(&flow) {
            let loads = Vec::from_iter(turns.instructions().filter_map(|own| {
                let mut inputs = Vec::new();
                (slices.can_clamp(own) && is_fixed(own.operands()[0], &turns, &mut inputs))
                    .then_some((own, inputs))
            }));
            let places = HashSet::<_>::from_iter(
                loads.iter().map(|(load, _)| (Address::of(load.operands()[0]), bytes_of(*load))),
            );
            if places.iter().map(|(_, bytes)| bytes.div_ceil(4)).sum::<usize>() > MOST_WORDS {
                continue;
            }
            for (load, inputs) in loads {
                let moving = inputs.into_iter().filter(|own| turns.holds(own.block())).chain([load]);
                moving.for_each(|own| own.move_before(turns.before.terminator()));
                slices.clamp(module, &mut fast.launch, load);
            }
        }
    }
    Ok(())
}

/// Whether a value can be worked out before the loop. What must move for that is added to `inputs`, in its order.
fn is_fixed<'m>(value: Value<'m>, turns: &Loop<'m>, inputs: &mut Vec<Instruction<'m>>) -> bool {
    let Some(own) = turns.inside(value).filter(|own| !inputs.contains(own)) else { return true };
    let can_move =
        own.can_be_speculated() && own.operands().into_iter().all(|operand| is_fixed(operand, turns, inputs));
    inputs.push(own);
    can_move
}

/// Moves the load of a field up to that of a neighbouring field which always runs before it, so that one instruction loads both.
///
/// A slice holds whole elements. So where one field of an element can be read, all can.
///
/// ```text
/// before:  if node.low < x && x < node.high { .. }
/// after:   (low, high) = (node.low, node.high);  if low < x && x < high { .. }
/// ```
pub fn join_loads(unit: &mut Unit) -> Result {
    for (kernel, function) in unit.entries().filter(|(kernel, _)| kernel.fast.is_some()) {
        let (Some(flow), slices) = (Dominators::of(function), Slices::of(function, &kernel.signature)) else {
            continue;
        };
        let mut firsts = HashMap::<_, Vec<Instruction>>::new();
        for load in flow.order.iter().flat_map(|block| block.instructions()) {
            let Some(Field { base, element, offset, size }) = slices.field(load) else { continue };
            let part = if size <= 2 * VECTOR_BYTES { 0 } else { offset / VECTOR_BYTES };
            let earlier = firsts.entry((base, element, part)).or_default();
            match earlier.iter().find(|first| flow.dominates(first.block(), load.block())) {
                Some(&first) => slices::replace(
                    load,
                    first,
                    first.insert_offset_before(base, Value::i64((element * size + offset) as u64)),
                ),
                None => earlier.push(load),
            }
        }
    }
    unit.run_neutral_llvm("function(dce)")
}
