//! Keeps a loop from waiting for ever on a thread that has panicked.
//!
//! A loop may be waiting if it synchronises with other threads, and its end depends on what they wrote. Such a loop gets a
//! cheap call that ends its thread after a panic. Loops with a fixed number of turns, like a GEMM's, get none.
//!
//! ```text
//! before:  while flag.load() == 0 {}
//! after:   while { poll(&mut turns); flag.load() == 0 } {}
//! ```

use std::collections::HashSet;

use super::{checks, formatting};
use crate::Result;
use crate::analysis::dominators::Dominators;
use crate::analysis::effects::Effects;
use crate::analysis::stretches::way_on;
use crate::analysis::{addresses, loops};
use crate::llvm::{Block, Function, Instruction, Linkage, Module, Opcode, Ordering, Type, Value};
use crate::ops::Operation;
use crate::unit::Unit;

pub const POLL: &str = "warpsmith.poll";

/// Makes linking bring the function in.
pub fn declare_poll(module: &Module) {
    module.declare(POLL, Type::void(), &[Type::pointer()]);
}

/// Tells each wait at an `mbarrier` whether its kernel can panic. If not, it takes a form that gets no poll.
pub fn answer_can_panic(unit: &mut Unit) -> Result {
    let Some(question) = unit.module.function("warpsmith.can_panic") else { return Ok(()) };
    // Every panic is a call, and so is any function that may hold one.
    let is_call = |i: Instruction| {
        i.opcode() == Opcode::Call && !i.is_assembly() && i.callee().is_none_or(|f| !f.is_declaration())
    };
    for call in question.calls() {
        let function = call.function();
        let is_kernel = unit.entries().any(|(_, entry)| entry == function);
        call.replace_uses_with(Value::i32((!is_kernel || function.instructions().any(is_call)).into()));
    }
    question.touch_no_memory();
    unit.run_llvm("function(sccp,simplifycfg)")
}

pub fn insert_polls(Unit { module, kernels, .. }: &mut Unit) -> Result {
    let Some(poll) = module.function(POLL) else { return Ok(()) };
    poll.set_linkage(Linkage::Internal);
    poll.add("alwaysinline");
    let effects = Effects::of(module);
    let synchronises = |instruction: &Instruction| effects.synchronises(*instruction);

    // A poll in the code that formats a panic's message would end the very thread that writes it. A team needs none,
    // because it contains its panics.
    let teams = Vec::from_iter(
        kernels.iter().filter(|own| own.signature.has_tiles()).map(|own| own.function_in(module)),
    );
    let may_wait =
        |f: &Function| effects.function_synchronises(*f) && !formatting::is_part(f) && !teams.contains(f);
    for function in module.definitions().filter(may_wait) {
        let (flow, mut counter) = (Dominators::of(function), None);
        for blocks in loops::outermost(&function.blocks()) {
            let sites: Vec<_> =
                blocks.iter().filter_map(|b| b.instructions().into_iter().find(synchronises)).collect();
            let from_others = |i: &Instruction| effects.sees_other_threads(*i);
            if sites.is_empty()
                || flow.as_ref().is_some_and(|flow| !ends_by(&blocks, flow, from_others, &HashSet::new()))
            {
                continue;
            }
            let counter = *counter.get_or_insert_with(|| {
                let first = function.first_instruction().expect("a definition has instructions");
                let counter = first.insert_alloca_before(Type::i32());
                first.insert_store_before(Value::i32(0), counter);
                counter
            });
            for site in sites {
                site.insert_call_before(poll, &[counter]);
            }
        }
    }
    module.verify()
}

/// Whether a value from a `source` in `blocks` can decide how long a thread stays in a loop there, other than by a panic.
/// The branches at the ends of the `excused` blocks do not count.
pub fn ends_by<'m>(
    blocks: &[Block<'m>],
    flow: &Dominators<'m>,
    source: impl Fn(&Instruction<'m>) -> bool,
    excused: &HashSet<Block<'m>>,
) -> bool {
    let (inside, all) = (
        HashSet::<_>::from_iter(blocks),
        Vec::from_iter(blocks.iter().flat_map(|block| block.instructions())),
    );
    let ways = |block: Block<'m>| {
        Vec::from_iter(block.successors().into_iter().filter(|next| !flow.ends_thread(*next)))
    };
    let (mut pending, mut seen, mut written) =
        (Vec::from_iter(all.iter().copied().filter(source)), HashSet::new(), HashSet::new());
    while let Some(instruction) = pending.pop() {
        let block = instruction.block();
        if !inside.contains(&block) || !seen.insert(instruction) {
            continue;
        } else if !flow.is_reached(block) || flow.ends_thread(block) {
            return true;
        }
        pending.extend(instruction.instructions_using());
        if instruction == block.terminator() && ways(block).len() > 1 && !excused.contains(&block) {
            // A branch whose ways meet again in the same turn decides only what happens on them.
            match way_on(flow, block, ways).as_deref() {
                Some([sides @ .., end]) if inside.contains(end) => {
                    pending.extend(sides.iter().flat_map(|side| side.instructions()));
                    pending.extend(end.instructions().into_iter().filter(|own| own.is_phi()));
                }
                _ => return true,
            }
        } else if let Some(to) = own_memory(instruction, Opcode::Store).filter(|to| written.insert(*to)) {
            let may_read = |own: &&Instruction<'m>| {
                own_memory(**own, Opcode::Load)
                    .is_some_and(|from| from.zip(to).is_none_or(|(from, to)| from == to))
            };
            pending.extend(all.iter().filter(may_read));
        }
    }
    false
}

/// Whether an instruction may load, or store, what no other thread writes. If so, it has the buffer where that is known.
fn own_memory(instruction: Instruction<'_>, access: Opcode) -> Option<Option<Value<'_>>> {
    match instruction.opcode() {
        Opcode::Call => (!checks::has_no_effect(instruction) && Operation::called_by(instruction).is_none())
            .then_some(None),
        opcode => (opcode == access && instruction.ordering() == Some(Ordering::NotAtomic))
            .then(|| addresses::pointer_of(instruction).and_then(addresses::buffer_of)),
    }
}
