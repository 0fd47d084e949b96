//! Keeps the promise of `unrolled`: its loop is unrolled completely, or the build fails.
//!
//! The device library calls a marker with the number of each turn. Once the loop is gone, every such number is a constant.
//!
//! ```text
//! before:  for turn in 0..3 { unroll(turn); .. }
//! after:   unroll(0); ..; unroll(1); ..; unroll(2); ..
//! ```

use std::collections::HashMap;
use std::rc::Rc;

use crate::analysis::loops;
use crate::llvm::{Block, Function, Instruction, Module};
use crate::unit::Unit;
use crate::{ErrorKind, Result};

pub const MARKER: &str = "warpsmith.unroll";

/// The markers whose loop still exists.
fn pending(module: &Module) -> impl Iterator<Item = Instruction<'_>> {
    let calls = module.function(MARKER).into_iter().flat_map(|marker| marker.calls());
    calls.filter(|call| call.operands()[0].as_number().is_none())
}

/// Lets the marker stand in no optimisation's way, without being removed.
pub fn prepare(module: &Module) {
    if let Some(marker) = module.function(MARKER) {
        marker.touch_only_hidden_memory();
    }
}

/// The loops of each function that has been asked about.
#[derive(Default)]
struct Loops<'m>(HashMap<Function<'m>, HashMap<Block<'m>, Rc<[Block<'m>]>>>);

impl<'m> Loops<'m> {
    fn around(&mut self, block: Block<'m>) -> Option<Rc<[Block<'m>]>> {
        let function = block.terminator().function();
        self.0.entry(function).or_insert_with(|| loops::innermost(function)).get(&block).cloned()
    }
}

/// The headers of two nested loops that count the same turns, the outer one first. A `filter` or `flatten` makes those.
fn nest<'m>(call: Instruction<'m>, known: &mut Loops<'m>) -> Option<[Block<'m>; 2]> {
    let turn = call.operands()[0].as_instruction().filter(|own| own.is_phi())?;
    let inner = known.around(turn.block())?;
    let [(outer, start)] = Vec::from_iter(turn.all_incoming().filter(|(from, _)| !inner.contains(from)))[..]
    else {
        return None;
    };
    let only_jumps = outer.successors() == [turn.block()]
        && outer.instructions().iter().all(|own| own.is_phi() || *own == outer.terminator());
    let is_carried = start.as_instruction().is_some_and(|start| start.block() == outer);
    (only_jumps && is_carried && loops::entries(&inner) == [turn.block()]).then_some([outer, turn.block()])
}

pub fn request(unit: &mut Unit) -> Result {
    let nests = Vec::from_iter(pending(&unit.module).filter_map({
        let mut known = Loops::default();
        move |call| nest(call, &mut known)
    }));
    if !nests.is_empty() {
        nests.into_iter().for_each(|[outer, inner]| outer.pass_phis_through(inner));
        // Only as one loop has such a nest a constant number of turns. LLVM does not split a convergent loop again.
        unit.module.function(MARKER).iter().for_each(|marker| marker.add("convergent"));
        unit.run_neutral_llvm("function(simplifycfg<no-keep-loops;no-speculate-blocks>)")?;
    }
    let mut known = Loops::default();
    for call in pending(&unit.module) {
        if let Some(blocks) = known.around(call.block()) {
            let goes_back = blocks.iter().filter(|block| block.successors().contains(&blocks[0]));
            Instruction::unroll_loop(&goes_back.map(|block| block.terminator()).collect::<Vec<_>>());
        }
    }
    Ok(())
}

/// Checks that no marked loop is left, and lets the markers be removed.
pub fn confirm(Unit { module, .. }: &mut Unit) -> Result {
    if let Some(call) = pending(module).next() {
        let place = call.operands()[1]
            .as_location()
            .map_or("a kernel".into(), |(file, line)| format!("{file}:{line}"));
        return Err(ErrorKind::Refused.because(format!(
            "the `unrolled` loop at {place} cannot be unrolled, because its number of turns is not a constant, or is in the \
             thousands. Give it a constant bound, and `break` out early if need be"
        )));
    }
    module.function(MARKER).iter().for_each(|marker| marker.touch_no_memory());
    Ok(())
}
