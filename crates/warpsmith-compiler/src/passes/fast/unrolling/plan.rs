//! Decides which loops are unrolled, and how far.

use crate::analysis::addresses;
use crate::analysis::dominators::Dominators;
use crate::analysis::turns::{Loop, Test};
use crate::analysis::uniformity::{Threads, Uniformity};
use crate::llvm::{Instruction, Opcode, Value};
use crate::ops::{Effect, Operation};
use crate::passes::checks;
use crate::passes::fast::deep;
use crate::passes::unroll::MARKER;
use crate::unit::Kernel;

/// The most turns that run as one, and the most instructions that they may have together.
const MOST_TURNS: usize = 4;
const MOST_INSTRUCTIONS: usize = 320;
/// Turns of this size first run four times as many at once, if no test stays in them.
const MOST_IN_TINY_TURNS: usize = 12;
/// A longer turn gains little from further copies for the turns that are left over.
const MOST_IN_LAST_TURNS: usize = 24;
/// LLVM unrolls a loop completely if all its turns have about this many instructions.
const MOST_UNROLLED_BY_LLVM: u64 = 2400;
/// The most instructions that a kernel gains.
const MOST_GROWTH: usize = 3000;

/// The loops to unroll, each with a falling list of counts. With `[16, 4]` a loop runs 16 turns at a time for as long as it can,
/// then 4 at a time, and then single turns. A warp has `lanes` lanes.
pub fn for_kernel<'m>(kernel: &Kernel, flow: &Dominators<'m>, lanes: usize) -> Vec<(Loop<'m>, Vec<usize>)> {
    let mut room = MOST_GROWTH;
    let plans = Loop::innermost(flow).into_iter().filter_map(|turns| {
        let size = turns.instructions().map(Instruction::cost).sum();
        let counts = counts_for(&turns, flow, kernel, size)
            .filter(|all| !all.is_empty() && stay_together(&turns, flow, kernel, lanes))?;
        room = room.checked_sub(size * counts.iter().sum::<usize>())?;
        Some((turns, counts))
    });
    plans.collect()
}

fn counts_for<'m>(
    turns: &Loop<'m>,
    flow: &Dominators<'m>,
    kernel: &Kernel,
    size: usize,
) -> Option<Vec<usize>> {
    let is_obstacle = |own: Instruction| {
        own.call_has("convergent") && Operation::called_by(own).is_none()
            || own.callee().is_some_and(|own| !own.is_declaration() || own.name() == MARKER)
    };
    let all_tests = turns.tests(flow);
    let tests = Vec::from_iter(all_tests.iter().filter(|test| turns.is_foreseeable(test.condition)));
    if turns.latch.terminator().has_unrolling_hint()
        || turns.instructions().any(is_obstacle)
        || !turns.instructions().any(reads_buffer)
        || tests.iter().all(|test| test.is_check)
        || tests
            .iter()
            .filter_map(|test| most_turns(turns, test))
            .any(|most| most.saturating_mul(size as u64) <= MOST_UNROLLED_BY_LLVM)
    {
        return None;
    }
    let exits =
        turns.blocks.iter().flat_map(|own| own.successors()).filter(|next| !turns.holds(*next)).count();
    let loses_all_tests = all_tests.len() == tests.len() && exits <= tests.len();
    let counts: Vec<usize> = match deep::counts_for(turns, flow, kernel) {
        Some(counts) => counts,
        None if exits == 1 && suits_llvm(turns, &all_tests) => return None,
        None => {
            let first = (loses_all_tests && size <= MOST_IN_TINY_TURNS).then_some(4 * MOST_TURNS);
            first
                .into_iter()
                .chain([1 << (MOST_INSTRUCTIONS / size).min(MOST_TURNS).checked_ilog2()?])
                .collect()
        }
    };
    // Lanes that stride side by side have about the same number left over, and then wait for their loads only once. Lanes that
    // take different copies would write apart, which costs more than that saves.
    let only_reads = turns.instructions().all(checks::has_no_effect);
    let last = [3, 2].into_iter().filter(|count| {
        only_reads && size <= MOST_IN_LAST_TURNS && (*count == 2 || deep::takes_long_steps(turns))
    });
    let least = counts.iter().copied().min()?;
    Some(counts.into_iter().chain(last.filter(|count| *count < least)).filter(|count| *count > 1).collect())
}

/// Roughly how many turns pass a test. That is known if the test compares a counter with a constant, and the counter's first value
/// is a constant too.
fn most_turns<'m>(turns: &Loop<'m>, test: &Test<'m>) -> Option<u64> {
    let (_, [counter, limit]) = test.condition.as_comparison()?;
    let phi = counter.operands_of(Opcode::Add).map_or(counter, |[from, _]| from).as_instruction()?;
    let distance = limit.as_signed()?.abs_diff(phi.incoming(turns.before)?.as_signed()?);
    Some(distance.checked_div(turns.step_of(counter, &mut Vec::new())?.unsigned_abs())? + 1)
}

/// A loop that reads only local arrays is better unrolled completely.
fn reads_buffer(instruction: Instruction) -> bool {
    match instruction.opcode() {
        Opcode::Load => addresses::buffer_of(instruction.operands()[0])
            .is_none_or(|start| start.as_instruction().is_none()),
        _ => Operation::called_by(instruction).is_some_and(|own| own.effect == Effect::RacyLoad),
    }
}

/// Whether a loop's only test is of a counter with a step of 1, and it has no operation that LLVM would not copy.
fn suits_llvm<'m>(turns: &Loop<'m>, tests: &[Test<'m>]) -> bool {
    let is_plain = |side: Value<'m>| {
        let from = side.operands_of(Opcode::Add).map_or(side, |[from, _]| from);
        turns
            .inside(from)
            .is_none_or(|own| own.is_phi() && matches!(turns.step_of(side, &mut Vec::new()), Some(1 | -1)))
    };
    matches!(tests, [test] if test.condition.as_comparison().is_some_and(|(_, sides)| sides.into_iter().all(is_plain)))
        && turns
            .instructions()
            .filter_map(Operation::called_by)
            .all(|own| matches!(own.effect, Effect::Place | Effect::Pure))
}

/// Whether the threads that meet in a loop would all take the same copy of each turn.
fn stay_together<'m>(turns: &Loop<'m>, flow: &Dominators<'m>, kernel: &Kernel, lanes: usize) -> bool {
    let effects = Vec::from_iter(turns.instructions().filter_map(Operation::called_by).map(|own| own.effect));
    let threads = match (effects.contains(&Effect::Barrier), effects.contains(&Effect::Exchange)) {
        (false, false) => return true,
        (false, true) => Threads::warp(kernel.signature.block, lanes).unwrap_or(Threads::Block),
        (true, _) => Threads::Block,
    };
    let function = turns.latch.terminator().function();
    let has_switch = function.instructions().any(|own| own.opcode() == Opcode::Switch);
    let known = (!has_switch).then(|| Uniformity::of(function, &threads)).flatten();
    known.is_some_and(|known| {
        turns.foreseeable_tests(flow).iter().all(|test| known.shape(test.condition).is_uniform())
    })
}
