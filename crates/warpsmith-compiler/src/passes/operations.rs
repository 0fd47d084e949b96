//! Tells LLVM the effect of each [operation](crate::ops), and later has the target put its own code in their place.
//!
//! ```text
//! at first:   declare i32 @warpsmith.thread_idx.x()
//! described:  declare range(i32 0, 1024) i32 @warpsmith.thread_idx.x() speculatable memory(none)
//! lowered:    each call is the target's own instruction
//! ```

use crate::Result;
use crate::llvm::{Linkage, Memory, Module, Value};
use crate::ops::{Effect, Operation, PREFIX};
use crate::prelude::Prelude;
use crate::unit::Unit;

pub fn describe(Unit { module, target, .. }: &mut Unit) -> Result {
    if let Some(question) = module.function("warpsmith.warp_size") {
        question.calls().for_each(|call| call.replace_uses_with(Value::i32(target.warp_size() as u32)));
        question.touch_no_memory();
    }
    for function in module.functions() {
        let Some(operation) = Operation::of(function) else { continue };
        let (memory, marks): (_, &[_]) = match operation.effect {
            Effect::Place => (Some(Memory::None), &["willreturn", "nosync", "speculatable"]),
            // These are defined for every operand, so they may move out of a loop that they were guarded in.
            Effect::Pure if ["usual", "narrow", "saturate"].contains(&operation.name) => {
                (Some(Memory::None), &["willreturn", "nosync", "speculatable"])
            }
            Effect::Pure => (Some(Memory::None), &["willreturn", "nosync"]),
            Effect::RacyLoad => (Some(Memory::ReadsArguments), &["willreturn", "nosync"]),
            Effect::RacyStore => (Some(Memory::WritesArguments), &["willreturn", "nosync"]),
            Effect::Atomic => (None, &["willreturn"]),
            Effect::Exchange => (Some(Memory::Hidden), &["convergent"]),
            Effect::Barrier => (None, &["convergent"]),
            Effect::End => (None, &["convergent", "noreturn"]),
        };
        memory.into_iter().for_each(|memory| function.set_memory(memory));
        marks.iter().chain(&["nounwind", "nocallback", "nofree"]).for_each(|mark| function.add(mark));
        operation.range(target.warp_size()).into_iter().for_each(|range| function.promise_result_in(range));
    }
    Ok(())
}

pub fn lower(unit: &mut Unit) -> Result {
    let target = unit.target;
    lower_with(unit, |prelude| target.define_operations(prelude))
}

/// Inlines the definitions that `define` writes.
pub fn lower_with(unit: &mut Unit, define: impl FnOnce(&mut Prelude)) -> Result {
    let used = unit.module.functions().into_iter().filter(|function| Operation::of(*function).is_some());
    let mut prelude = Prelude::of_only(used.map(|function| function.name()[PREFIX.len()..].into()).collect());
    define(&mut prelude);
    let definitions = Module::parse(&prelude.into_text())?;
    let names = Vec::from_iter(definitions.definitions().map(|function| function.name()));
    unit.module.link(definitions)?;
    names.iter().filter_map(|name| unit.module.function(name)).for_each(|f| f.set_linkage(Linkage::Internal));
    unit.run_llvm("always-inline")
}
