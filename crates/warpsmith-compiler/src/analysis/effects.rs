//! What an instruction can do to other threads, with all that it calls.
//!
//! It reads the [operations](crate::ops), so it holds only until they are lowered.

use std::collections::HashSet;

use super::calls::Calls;
use crate::llvm::{Function, Instruction, Module, Opcode, Ordering, Type};
use crate::ops::{Effect, Operation};

/// Whether threads meet in this very instruction: at a barrier, or in a warp operation.
pub fn meets(instruction: Instruction) -> bool {
    Operation::called_by(instruction)
        .is_some_and(|own| matches!(own.effect, Effect::Barrier | Effect::Exchange))
}

pub struct Effects<'m> {
    synchronising: HashSet<Function<'m>>,
    /// The signatures of those of them that a pointer can lead to.
    synchronising_pointers: HashSet<Type>,
}

impl<'m> Effects<'m> {
    pub fn of(module: &'m Module) -> Self {
        let calls = Calls::of(module);
        let graph = calls.below(&Vec::from_iter(module.definitions()));
        let mut effects = Self { synchronising: HashSet::new(), synchronising_pointers: HashSet::new() };
        // Each group comes after all that it calls, and the functions of one group can all call one another.
        for group in graph.groups() {
            if group.iter().flat_map(|function| function.instructions()).any(|i| effects.synchronises(i)) {
                let targets = group.iter().filter(|function| graph.targets.contains(function));
                effects.synchronising_pointers.extend(targets.map(|function| function.signature()));
                effects.synchronising.extend(group);
            }
        }
        effects
    }

    pub fn function_synchronises(&self, function: Function<'m>) -> bool {
        self.synchronising.contains(&function)
    }

    /// Whether the thread can wait here for another, or learn what another has done: at a barrier, a warp operation, an
    /// atomic, or a call that may hold one. A call that never returns does not count.
    pub fn synchronises(&self, instruction: Instruction<'m>) -> bool {
        match instruction.opcode() {
            Opcode::AtomicUpdate | Opcode::CompareExchange => true,
            Opcode::Load => instruction.load_ordering() > Some(Ordering::Unordered),
            Opcode::Call if instruction.call_has("noreturn") => false,
            Opcode::Call => match (Operation::called_by(instruction), instruction.callee()) {
                (Some(operation), _) => {
                    matches!(operation.effect, Effect::Atomic | Effect::Exchange | Effect::Barrier)
                }
                (None, Some(callee)) if !callee.is_declaration() => self.function_synchronises(callee),
                _ => match instruction.indirect_signature() {
                    Some(signature) => self.synchronising_pointers.contains(&signature),
                    // The user's assembly may hold anything.
                    None => instruction.call_has("convergent"),
                },
            },
            _ => false,
        }
    }

    /// Whether its result can depend on what other threads do.
    pub fn sees_other_threads(&self, instruction: Instruction<'m>) -> bool {
        self.synchronises(instruction)
            || instruction.load_ordering() == Some(Ordering::Unordered)
            || instruction.is_assembly()
            || Operation::called_by(instruction).is_some_and(|operation| operation.effect == Effect::RacyLoad)
    }
}
