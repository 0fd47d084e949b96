//! Finds the short loops that stream through a slice, reading one number a turn. Their speed is set by how many loads are in
//! flight, so they are unrolled 8 times, and the loop of the turns that are left over 4 times.
//!
//! LLVM alone would leave up to 7 turns to run one by one, and would not unroll a `while` loop with a long step at all.
//!
//! ```text
//! before:  while i < n { check(i >= len); sum += x[i]; i += 256 }
//! after:   while i < min(n, 2^63 + 2^32) { .. }      with a hint to unroll it 8 times
//! ```

use super::neighbours::{self, Neighbour};
use crate::llvm::{Block, Function, Instruction, Module, Opcode, Ordering, Predicate, Value};

/// How often to unroll such a loop, and then the loop of its remaining turns, which is all that a short row runs.
pub const TURNS: [u32; 2] = [8, 4];
/// A longer loop has enough arithmetic to hide its loads.
const MOST_INSTRUCTIONS: usize = 20;
/// A kernel of this size needs few registers even if the back end takes all that it likes. A larger one can take twice as many.
pub const SMALL_KERNEL: usize = 250;

/// Marks those loops for the next run of the unroller, and returns whether there are any.
pub fn mark<'m>(module: &'m Module, check: Function<'m>, lengths: &[Value<'m>], turns: u32) -> bool {
    let mut has_any = false;
    for block in module.definitions().flat_map(Function::blocks) {
        if streamed_index(block, check, lengths).is_some_and(|index| make_countable(block, index).is_some()) {
            block.terminator().unroll_loop_by(turns);
            has_any = true;
        }
    }
    has_any
}

/// Whether this is a small kernel with such a loop. A back end that saves registers there would issue the loads one at a
/// time, and not let them overlap.
pub fn wants_registers<'m>(kernel: Function<'m>, check: Function<'m>, lengths: &[Value<'m>]) -> bool {
    let streams = kernel.blocks().into_iter().any(|block| streamed_index(block, check, lengths).is_some());
    streams && kernel.instructions().count() <= SMALL_KERNEL
}

/// If `block` is such a loop, the index that it checks.
fn streamed_index<'m>(block: Block<'m>, check: Function<'m>, lengths: &[Value<'m>]) -> Option<Neighbour<'m>> {
    let all = block.instructions();
    let those = |opcode| all.iter().copied().filter(move |instruction| instruction.opcode() == opcode);
    let (checks, calls): (Vec<_>, Vec<_>) =
        those(Opcode::Call).partition(|call| call.callee() == Some(check));
    let is_simple = block.successors().contains(&block)
        && all.len() <= MOST_INSTRUCTIONS
        && matches!(Vec::from_iter(those(Opcode::Load))[..], [load] if is_of_a_word(load))
        && those(Opcode::AtomicUpdate).chain(those(Opcode::CompareExchange)).next().is_none()
        && calls.iter().all(|call| call.is_harmless());
    // A second check would come between the loads.
    let [only] = checks[..] else { return None };
    let index = neighbours::as_neighbour(only.operands()[0], lengths)?;
    (is_simple && step_of(index.base, block).is_some()).then_some(index)
}

fn is_of_a_word(load: Instruction) -> bool {
    let ty = load.ty();
    load.load_ordering() <= Some(Ordering::Unordered)
        && (ty.float_bits() == Some(32) || [8, 16, 32].iter().any(|bits| ty.is_integer_of(*bits)))
}

/// Lets LLVM work out the loop's number of turns, if that can be done. Each turn checks `index` against a length.
fn make_countable<'m>(block: Block<'m>, index: Neighbour<'m>) -> Option<()> {
    let test = block.terminator().condition()?.as_instruction()?;
    let changes = |value: &Value| value.as_instruction().is_some_and(|own| own.block() == block);
    let [counter] = Vec::from_iter(test.operands().into_iter().filter(changes))[..] else { return None };
    let (phi, step) = step_of(counter, block)?;
    if step.unsigned_abs() == 1 {
        return Some(());
    }
    // LLVM cannot count the turns if a longer step could wrap past the end. But the check keeps the index below 2⁶³, so the
    // loop runs the same turns if its end is cut down to a little above that, and then no step wraps.
    let [_, end] = test.as_below().filter(|[left, _]| {
        *left == counter && (phi, 0) == (index.base, index.offset) && step < 1 << 32 && step > 0
    })?;
    let beyond = Value::i64((1 << 63) + (1 << 32));
    test.set_operand(
        1,
        test.insert_select_before(
            test.insert_comparison_before(Predicate::AtLeast, end, beyond),
            beyond,
            end,
        ),
    );
    Some(())
}

/// If `value` is a counter of the loop, before or after its step: the `phi` and what each turn adds.
fn step_of<'m>(value: Value<'m>, block: Block<'m>) -> Option<(Value<'m>, i64)> {
    let phi = value.operands_of(Opcode::Add).map_or(value, |[from, _]| from);
    let next = phi.as_instruction().filter(|phi| phi.block() == block)?.incoming(block)?;
    let [from, step] = next.operands_of(Opcode::Add)?;
    (from == phi && [phi, next].contains(&value)).then_some((phi, step.as_signed()?))
}
