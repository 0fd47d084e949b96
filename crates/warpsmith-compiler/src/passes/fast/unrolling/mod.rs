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

mod plan;
mod streams;

use self::streams::Stream;
use super::loads::MOST_WORDS;
use super::slices::Slices;
use crate::Result;
use crate::analysis::dominators::Dominators;
use crate::analysis::ranges::Launch;
use crate::analysis::turns::Loop;
use crate::llvm::{Block, Module, Replica, Value};
use crate::passes::foresight::Foresight;
use crate::unit::Unit;

/// What is the same in every turn then lies outside its loop, so that tests compare with fixed values. Only `phi`s use a loop's values after it, and they are all that a copy has to add to.
const PREPARE: &str = "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),loop-simplify,lcssa";

pub fn unroll(unit: &mut Unit) -> Result {
    for kernel in unit.kernels.iter_mut().filter(|own| own.fast.is_some()) {
        unit.target.machine().run_passes_on(&mut unit.module, &kernel.signature.entry, PREPARE)?;
        let function = kernel.function_in(&unit.module);
        let (Some(flow), slices) = (Dominators::of(function), Slices::of(function, &kernel.signature)) else {
            continue;
        };
        for (mut turns, counts) in plan::for_kernel(kernel, &flow, unit.target.warp_size()) {
            let fast = kernel.fast.as_mut().expect("it is a fast entry");
            let streams =
                streams::find(&turns, &flow, &slices, counts[0], MOST_WORDS[usize::from(fast.is_deep)]);
            for count in counts {
                run_ahead(&unit.module, &mut turns, &flow, (&streams, &mut fast.launch), count);
            }
            turns.latch.terminator().keep_loop_rolled();
        }
        unit.module.remove_from(&kernel.signature.entry, |own| own.is_phi() && own.users().is_empty());
    }
    Ok(())
}

/// Puts a loop over `count` copies of a turn in front of the loop.
fn run_ahead<'m>(
    module: &'m Module,
    turns: &mut Loop<'m>,
    flow: &Dominators<'m>,
    (streams, launch): (&[Stream<'m>], &mut Launch),
    count: usize,
) {
    let (header, stale) = (turns.blocks[0], turns.phis());
    let branch = header.fork_edges_from(&[turns.before]);
    let (guard, tests) = (branch.block(), turns.foreseeable_tests(flow));
    let mut foresight = Foresight::new(module, turns, branch);
    foresight.require_tests(&tests, count);
    let firsts = streams::require(streams, &mut foresight, launch, count);
    branch.set_operand(0, foresight.into_condition());

    let phis = Vec::from_iter(turns.phis().into_iter().filter(|own| !stale.contains(own)));
    let starts = Vec::from_iter(phis.iter().map(|phi| phi.incoming(guard).expect("the guard leads there")));
    let (mut values, mut from, mut back, mut copies) = (starts.clone(), guard, guard, Vec::new());
    for turn in 1..=count {
        let passed = tests.iter().filter(|test| turn < count || !test.is_last);
        let given = phis
            .iter()
            .map(|phi| **phi)
            .zip(values)
            .chain(stale.iter().map(|own| (**own, own.ty().undefined())));
        let copy = Replica::of(
            &turns.blocks,
            given.chain(passed.map(|test| (test.condition, Value::bool(test.outcome)))),
        );
        from.redirect(back, copy.block(header));
        for &block in &turns.blocks {
            for phi in block
                .successors()
                .into_iter()
                .filter(|next| !turns.holds(*next))
                .flat_map(Block::instructions)
            {
                phi.incoming(block)
                    .into_iter()
                    .for_each(|value| phi.add_incoming(copy.block(block), copy.value(value)));
            }
        }
        values = phis
            .iter()
            .map(|phi| copy.value(phi.incoming(turns.latch).expect("the latch leads there")))
            .collect();
        (from, back) = (copy.block(turns.latch), copy.block(header));
        copies.push(copy);
    }
    from.redirect(back, guard);
    from.terminator().keep_loop_rolled();
    for (start, value) in starts.into_iter().zip(values) {
        start.as_instruction().expect("it is one of the guard's `phi`s").add_incoming(from, value);
    }
    streams::start(module, streams, &firsts, &copies, copies[0].block(header).instructions()[0]);
    turns.before = guard;
}
