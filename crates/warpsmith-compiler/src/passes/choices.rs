//! Turns a small tree of branches that only choose values into `select`s, and keeps costly work out of `select`s.
//!
//! Lanes that take different arms of a `match` run one after another, and a jump through a table is slower still. If all the
//! arms are cheap and have no effect, running them all costs less.
//!
//! ```text
//! before:  br %less, label %a, label %b     a: %i.1 = add %i, 1     b: br %equal, ..     end: phi ..
//! after:   %i.1 = add %i, 1     ..     select %less, %i.1, (select %equal, ..)
//! ```

use std::collections::HashMap;

use crate::Result;
use crate::analysis::dominators::Dominators;
use crate::llvm::{Block, Instruction, Module, Opcode, Value};
use crate::unit::Unit;

/// The most instructions that are run in the place of each branch, and in all.
const MOST_INSTRUCTIONS: [usize; 2] = [6, 48];

/// Keeps LLVM from working out a square root before it is known to be wanted. That takes ten instructions on a GPU, and
/// many more for the negative number that the test was there to exclude.
///
/// ```text
/// before:  declare float @llvm.sqrt.f32(float) speculatable
/// after:   declare float @llvm.sqrt.f32(float)
/// ```
pub fn keep_roots_guarded(module: &Module) {
    ["llvm.sqrt.f32", "llvm.sqrt.f64"]
        .iter()
        .filter_map(|name| module.function(name))
        .for_each(|root| root.remove("speculatable"));
}

pub fn flatten(unit: &mut Unit) -> Result {
    let names = Vec::from_iter(unit.entries().map(|(kernel, _)| kernel.signature.entry.to_string()));
    for name in names {
        let has_switch = unit
            .module
            .function(&name)
            .is_some_and(|own| own.instructions().any(|own| own.opcode() == Opcode::Switch));
        if has_switch {
            unit.target.machine().run_passes_on(&mut unit.module, &name, "lower-switch")?;
        }
        let function = unit.module.function(&name).expect("a kernel is external");
        function.set_text("no-jump-tables", "true");
        let (Some(flow), mut taken) = (Dominators::of(function), Vec::new()) else { continue };
        for (place, &top) in flow.order.iter().enumerate() {
            if !taken.contains(&top)
                && let Some((inside, end)) = tree_below(top, &flow.order[place + 1..], &flow)
            {
                choose(top, &inside, end, &flow);
                taken.extend(inside);
            }
        }
        if has_switch || !taken.is_empty() {
            unit.target.machine().run_passes_on(
                &mut unit.module,
                &name,
                "simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg",
            )?;
        }
    }
    Ok(())
}

/// The blocks between a branch and the one in which all its ways meet, if there are more branches among them and all is cheap.
fn tree_below<'m>(
    top: Block<'m>,
    later: &[Block<'m>],
    flow: &Dominators<'m>,
) -> Option<(Vec<Block<'m>>, Block<'m>)> {
    top.terminator().condition()?;
    let (mut inside, mut open, mut cost, mut branches) = (Vec::new(), top.successors(), 0, 1);
    for &block in later.iter().take(MOST_INSTRUCTIONS[1]) {
        if !open.contains(&block) {
            continue;
        }
        let is_own = flow.predecessors(block).iter().all(|from| *from == top || inside.contains(from));
        open.retain(|own| *own != block);
        if open.is_empty() {
            let pays = branches > 1 && cost <= MOST_INSTRUCTIONS[1].min(MOST_INSTRUCTIONS[0] * branches);
            return (pays && is_own).then_some((inside, block));
        }
        let (work, last) = (block.instructions(), block.terminator());
        let is_cheap = |own: &Instruction| own.is_phi() || own.can_be_speculated() || *own == last;
        if !is_own || !work.iter().all(is_cheap) || !matches!(last.opcode(), Opcode::Branch | Opcode::Jump) {
            return None;
        }
        (cost, branches) = (cost + work.len() - 1, branches + usize::from(last.opcode() == Opcode::Branch));
        open.extend(block.successors());
        inside.push(block);
    }
    None
}

/// Moves the work to `top`, after which the branches lead through empty blocks and LLVM removes them.
fn choose<'m>(top: Block<'m>, inside: &[Block<'m>], end: Block<'m>, flow: &Dominators<'m>) {
    let (place, [no, yes]) = (top.terminator(), [false, true].map(Value::bool));
    // Whether each block would have run. A `select` does not pass on the poison of an arm that would not have.
    let mut runs = HashMap::from([(top, yes)]);
    for &block in inside.iter().chain([&end]) {
        let edge = |from: Block<'m>| match (from.terminator().condition(), &from.successors()[..]) {
            (Some(condition), &[then, otherwise]) if then != otherwise => {
                place.insert_both_before(runs[&from], place.insert_outcome_before(condition, then == block))
            }
            _ => runs[&from],
        };
        let edges = Vec::from_iter(flow.predecessors(block).iter().map(|&from| (from, edge(from))));
        for instruction in block.instructions() {
            if instruction.is_phi() {
                let mut ways = edges
                    .iter()
                    .filter_map(|(from, is_taken)| Some((*is_taken, instruction.incoming(*from)?)));
                let first = ways.next().expect("a block that is reached has a predecessor").1;
                instruction.replace_uses_with(ways.fold(first, |other, (is_taken, value)| {
                    place.insert_select_before(is_taken, value, other)
                }));
            } else if block != end && instruction != block.terminator() {
                instruction.move_before(place);
            }
        }
        runs.insert(
            block,
            edges
                .into_iter()
                .map(|(_, own)| own)
                .reduce(|a, b| place.insert_either_before(a, b))
                .unwrap_or(no),
        );
    }
    place.set_operand(0, yes);
}
