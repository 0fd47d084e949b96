//! Answers the question of which lanes are running, where it must be all of them.
//!
//! A reduction or a scan asks that first, and has a long second form for a warp that lacks some. A lane that has
//! panicked is not running, so the question stays wherever a call, or a check that only some lanes may fail, can come before it. A fast entry has lost most
//! of its checks by now.
//!
//! ```text
//! before:  if warp < rows { running = ballot(true) }        in a block of whole warps
//! after:   if warp < rows { running = all lanes }
//! ```

use crate::Result;
use crate::analysis::dominators::Dominators;
use crate::analysis::uniformity::{Threads, Uniformity};
use crate::llvm::{Instruction, Value};
use crate::ops::Operation;
use crate::unit::Unit;

fn asks(instruction: &Instruction) -> bool {
    Operation::called_by(*instruction).is_some_and(|own| own.name == "ballot")
        && instruction.operands()[0] == Value::bool(true)
}

pub fn answer(unit: &mut Unit) -> Result {
    let (lanes, machine) = (unit.target.warp_size(), unit.target.machine());
    for kernel in &unit.kernels {
        let Some(warp) = Threads::warp(kernel.signature.block, lanes) else { continue };
        if !kernel.function_in(&unit.module).instructions().any(|own| asks(&own)) {
            continue;
        }
        // A check that has been proved is still a branch on a constant.
        machine.run_passes_on(
            &mut unit.module,
            &kernel.signature.entry,
            "simplifycfg,lower-switch,loop-simplify,lcssa",
        )?;
        let function = kernel.function_in(&unit.module);
        let (Some(known), Some(flow)) = (Uniformity::of(function, &warp), Dominators::of(function)) else {
            continue;
        };
        let doubtful = known.after_an_end(&flow);
        let questions = Vec::from_iter(
            (known.order.blocks().filter(|(place, _)| known.stops[*place].is_whole()))
                .flat_map(|(_, block)| block.instructions())
                .filter(|own| asks(own) && !doubtful.contains(own)),
        );
        questions.iter().for_each(|own| own.replace_uses_with(Value::i64(u64::MAX >> (64 - lanes))));
        let answered = Vec::from_iter(questions.iter().map(|own| own.identity()));
        unit.module.remove_from(&kernel.signature.entry, |own| answered.contains(&own.identity()));
        machine.run_passes_on(&mut unit.module, &kernel.signature.entry, "sccp,simplifycfg,adce")?;
    }
    Ok(())
}
