//! Has the lanes of a warp meet again at the end of each turn of a loop.
//!
//! A loop with a `continue` has several edges back to its start. LLVM makes two nested loops of it, so a lane that leaves
//! the inner one waits until all others have left it too. With one edge back the loop stays one. A mark keeps LLVM from
//! taking that edge's block apart again.
//!
//! ```text
//! before:  top: ..  br %skip, label %top, label %rest      rest: ..  br label %top
//! after:   top: ..  br %skip, label %latch, label %rest    rest: ..  br label %latch    latch: mark();  br label %top
//! ```

use crate::Result;
use crate::analysis::dominators::Dominators;
use crate::llvm::{Instruction, Linkage, Machine, Module, Opcode, Type, Value};
use crate::unit::Unit;

const MARK: &str = "warpsmith.turn_ends";

fn is_mark(instruction: Instruction) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == MARK)
}

/// Makes one loop of the two that a `for` over a `filter` gives. Lanes would otherwise search for their next items apart.
///
/// ```text
/// before:  loop { item = loop { x = next();  if wanted(x) { break x } };  work(item) }
/// after:   loop { x = next();  if wanted(x) { work(x) } }
/// ```
pub fn merge_searches(unit: &mut Unit) -> Result {
    let mut changed = Vec::new();
    for (kernel, function) in unit.entries() {
        let Some(flow) = Dominators::of(function) else { continue };
        let nests = Vec::from_iter(flow.order.iter().filter_map(|&outer| {
            let [inner] = outer.successors()[..] else { return None };
            let only_jumps =
                outer.instructions().iter().all(|own| own.is_phi() || *own == outer.terminator());
            let goes_on = |phi: &Instruction| {
                phi.incoming(outer).and_then(Value::as_instruction).is_some_and(|own| own.block() == outer)
            };
            let is_nest = flow.is_header(outer) && flow.ways_into(inner).is_some() && only_jumps;
            (is_nest && inner.instructions().iter().any(goes_on)).then_some([outer, inner])
        }));
        for [outer, inner] in &nests {
            outer.pass_phis_through(*inner);
        }
        changed.extend((!nests.is_empty()).then(|| kernel.signature.entry.to_string()));
    }
    let merge = "simplifycfg<no-keep-loops;no-speculate-blocks>";
    changed.iter().try_for_each(|name| Machine::NEUTRAL.run_passes_on(&mut unit.module, name, merge))
}

pub fn merge_back_edges(unit: &mut Unit) -> Result {
    let mark = unit.module.declare(MARK, Type::void(), &[]);
    mark.touch_only_hidden_memory();
    for flow in unit.module.definitions().filter_map(Dominators::of) {
        for &header in &flow.order {
            let sources = Vec::from_iter(
                flow.predecessors(header).iter().copied().filter(|from| flow.is_in_loop(*from, header)),
            );
            if sources.len() > 1 {
                header.merge_edges_from(&sources).insert_call_before(mark, &[]);
            }
        }
    }
    unit.module.remove(|own| own.is_phi() && own.users().is_empty());
    Ok(())
}

/// Removes the marks of the blocks that hold more by now, since those stay anyway. The others become empty assembly, which the
/// back end keeps too.
///
/// ```text
/// before:  latch: mark();  %next = add %i, 1;  br ..
/// after:   latch: %next = add %i, 1;  br ..
/// ```
pub fn settle_marks(unit: &mut Unit) -> Result {
    let holds_only_marks = |mark: Instruction| {
        mark.block()
            .instructions()
            .into_iter()
            .all(|own| own.is_phi() || is_mark(own) || own.opcode() == Opcode::Jump)
    };
    unit.module.remove(|own| is_mark(own) && !holds_only_marks(own));
    let text = format!(
        "define void @{MARK}() alwaysinline {{\ncall void asm sideeffect \"\", \"\"() nounwind willreturn memory(inaccessiblemem: readwrite)\nret void\n}}"
    );
    unit.module.link(Module::parse(&text)?)?;
    unit.module.function(MARK).iter().for_each(|mark| mark.set_linkage(Linkage::Internal));
    Ok(())
}
