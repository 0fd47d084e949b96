//! Unrolls a fast entry's loops, so that the loads of several turns are in flight at once.
//!
//! LLVM unrolls only a loop whose number of turns it can work out, and it keeps every check. This pass looks ahead instead: if
//! the next few turns will all pass their [foreseeable](crate::analysis::turns) tests, it runs copies that lack those tests.
//! Otherwise the loop goes on as it was written, so it ends or panics in the same turn as before.
//!
//! ```text
//! before:  for k in start..end { check(k < x.len());  sum += x[k] }
//! after:   while k + 3 < end && k + 3 < x.len() { sum += x[k];  ..  sum += x[k + 3];  k += 4 }
//!          and then the old loop, from k on
//! ```

use super::deep;
use super::foresight::Foresight;
use crate::Result;
use crate::analysis::addresses;
use crate::analysis::dominators::Dominators;
use crate::analysis::turns::{Loop, Test};
use crate::analysis::uniformity::{Threads, Uniformity};
use crate::ops::{Effect, Operation};
use crate::llvm::{Block, Instruction, Module, Opcode, Replica, Value};
use crate::passes::unroll::MARKER;
use crate::unit::{Kernel, Unit};

/// The most turns that run as one, and the most instructions that they may have together.
const MOST_TURNS: usize = 4;
const MOST_INSTRUCTIONS: usize = 320;
/// Turns of this size run four times as many at once first, if no test stays in them.
const MOST_IN_TINY_TURNS: usize = 12;
/// A longer turn is not worth predicating.
const MOST_IN_LAST_TURNS: usize = 24;
/// The most instructions that a kernel gains.
const MOST_GROWTH: usize = 3000;

/// Only `phi`s then use a loop's values after it, and they are all that a copy has to add to.
const PREPARE: &str = "instcombine<no-verify-fixpoint>,simplifycfg,loop-simplify,lcssa";

const KNOBS: &str = "";
pub fn knob(name: &str, default: usize) -> usize {
    KNOBS.split(',').find_map(|own| own.strip_prefix(name)?.strip_prefix('=')).map_or(default, |own| own.parse().unwrap())
}

pub fn unroll(unit: &mut Unit) -> Result {
    for kernel in unit.kernels.iter().filter(|own| own.fast.is_some()) {
        unit.target.machine().run_passes_on(&mut unit.module, &kernel.signature.entry, PREPARE)?;
        let Some(flow) = Dominators::of(kernel.function_in(&unit.module)) else { continue };
        let mut room = MOST_GROWTH;
        let plans = Vec::from_iter(Loop::innermost(&flow).into_iter().map(|turns| {
            let size = turns.instructions().filter(|own| !own.is_phi()).count();
            let counts = counts_for(&turns, &flow, kernel, size);
            (!counts.is_empty() && stay_together(&turns, &flow, kernel, unit.target.warp_size())).then_some((turns, size, counts))
        }));
        for (mut turns, size, counts) in plans.into_iter().flatten() {
            let Some(left) = room.checked_sub(size * counts.iter().sum::<usize>()) else { continue };
            room = left;
            for &count in &counts {
                run_ahead(&unit.module, &mut turns, &flow, count, |_| true);
                turns.latch.terminator().keep_loop_rolled();
            }
            // Copies that keep their exits serve the last turns. A back end starts their loads together, unless a check remains.
            let checks = turns.blocks.iter().flat_map(|own| own.successors()).filter(|next| !turns.holds(*next) && flow.ends_thread(*next));
            if size <= MOST_IN_LAST_TURNS && counts.last() > Some(&2) && checks.count() <= foreseeable(&turns, &flow).iter().filter(|own| own.is_check).count() {
                run_ahead(&unit.module, &mut turns, &flow, MOST_TURNS - 1, |test| test.is_check);
            }
        }
    }
    unit.module.remove(|own| own.is_phi() && own.users().is_empty());
    Ok(())
}

fn foreseeable<'m>(turns: &Loop<'m>, flow: &Dominators<'m>) -> Vec<Test<'m>> {
    let mut tests = turns.tests(flow);
    tests.retain(|test| turns.is_foreseeable(test.condition));
    tests
}

/// How many turns run as one, and then how many of those that are left over.
fn counts_for<'m>(turns: &Loop<'m>, flow: &Dominators<'m>, kernel: &Kernel, size: usize) -> Vec<usize> {
    let is_obstacle = |own: Instruction| {
        own.call_has("convergent") && Operation::called_by(own).is_none()
            || own.callee().is_some_and(|own| !own.is_declaration() || own.name() == MARKER)
    };
    let tests = foreseeable(turns, flow);
    if turns.latch.terminator().has_unrolling_hint()
        || turns.instructions().any(is_obstacle)
        || !tests.iter().any(|test| !test.is_check)
    {
        return Vec::new();
    } else if let Some(counts) = deep::counts_for(turns, flow, kernel) {
        return counts;
    }
    let is_local = |own| addresses::buffer_of(own).is_some_and(|start| start.as_instruction().is_some());
    let is_shared_load = |own: Instruction<'m>| match own.opcode() {
        Opcode::Load => !is_local(own.operands()[0]),
        _ => Operation::called_by(own).is_some_and(|own| own.effect == Effect::RacyLoad),
    };
    let exits = turns.blocks.iter().flat_map(|own| own.successors()).filter(|next| !turns.holds(*next));
    // LLVM does as well with a plain counter and no checks.
    let is_counted = |test: &Test<'m>| {
        test.condition.as_comparison().is_some_and(|(_, sides)| {
            let is_plain = |side: Value<'m>| {
                let from = side.operands_of(Opcode::Add).map_or(side, |[from, _]| from);
                turns.inside(from).is_none_or(|own| own.is_phi() && turns.step_of(side, &mut Vec::new()).is_some())
            };
            sides.into_iter().all(is_plain)
        })
    };
    let is_plain = exits.count() == 1 && turns.tests(flow).len() == 1 && is_counted(&tests[0])
        && turns.instructions().filter_map(Operation::called_by).all(|own| matches!(own.effect, Effect::Place | Effect::Pure));
    if is_plain || !turns.instructions().any(is_shared_load) {
        return Vec::new();
    }
    let count = (MOST_INSTRUCTIONS / size).min(MOST_TURNS);
    let is_tiny = size <= MOST_IN_TINY_TURNS && turns.tests(flow).len() == tests.len();
    is_tiny.then_some(4 * MOST_TURNS).into_iter().chain((count > 1).then(|| 1 << count.ilog2())).collect()
}

/// Whether the threads that meet in a loop would all take the same copy of each turn.
fn stay_together<'m>(turns: &Loop<'m>, flow: &Dominators<'m>, kernel: &Kernel, lanes: usize) -> bool {
    let effects = Vec::from_iter(turns.instructions().filter_map(Operation::called_by).map(|own| own.effect));
    let threads = match Threads::warp(kernel.signature.block, lanes) {
        _ if effects.contains(&Effect::Barrier) => Threads::Block,
        warp if effects.contains(&Effect::Exchange) => warp.unwrap_or(Threads::Block),
        _ => return true,
    };
    if knob("K_MEET", 1) == 0 { return false; }
    let function = turns.latch.terminator().function();
    let known = Uniformity::of(function, &threads).filter(|_| function.instructions().all(|own| own.opcode() != Opcode::Switch));
    known.is_some_and(|known| foreseeable(turns, flow).iter().all(|test| known.shape(test.condition).is_uniform()))
}

/// Puts a loop of `count` copies of a turn in front of the loop. They lack some of the foreseeable tests.
fn run_ahead<'m>(module: &'m Module, turns: &mut Loop<'m>, flow: &Dominators<'m>, count: usize, is_dropped: fn(&Test) -> bool) {
    let (header, stale) = (turns.blocks[0], turns.phis());
    let branch = header.fork_edges_from(&[turns.before]);
    let (guard, tests) = (branch.block(), Vec::from_iter(foreseeable(turns, flow).into_iter().filter(is_dropped)));
    branch.set_operand(0, Foresight::all_pass(module, turns, branch, &tests, count));

    let phis = Vec::from_iter(turns.phis().into_iter().filter(|own| !stale.contains(own)));
    let starts = Vec::from_iter(phis.iter().map(|phi| phi.incoming(guard).expect("the guard leads there")));
    let (mut values, mut from, mut back) = (starts.clone(), guard, guard);
    for turn in 1..=count {
        let passed = tests.iter().filter(|test| turn < count || !test.is_last);
        let given = phis.iter().map(|phi| **phi).zip(values).chain(stale.iter().map(|own| (**own, own.ty().undefined())));
        let copy = Replica::of(&turns.blocks, given.chain(passed.map(|test| (test.condition, Value::bool(test.outcome)))));
        from.redirect(back, copy.block(header));
        for &block in &turns.blocks {
            for phi in block.successors().into_iter().filter(|next| !turns.holds(*next)).flat_map(Block::instructions) {
                phi.incoming(block).into_iter().for_each(|value| phi.add_incoming(copy.block(block), copy.value(value)));
            }
        }
        values = phis.iter().map(|phi| copy.value(phi.incoming(turns.latch).expect("the latch leads there"))).collect();
        (from, back) = (copy.block(turns.latch), copy.block(header));
    }
    from.redirect(back, guard);
    from.terminator().keep_loop_rolled();
    for (start, value) in starts.into_iter().zip(values) {
        start.as_instruction().expect("it is one of the guard's `phi`s").add_incoming(from, value);
    }
    turns.before = guard;
}
