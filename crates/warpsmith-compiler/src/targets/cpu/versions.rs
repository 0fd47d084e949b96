//! Gives a loop that runs one thread at a time a second version without the checks of its counters.
//!
//! One test before the loop chooses. The range analysis cannot remove such checks if the loop's bounds are loaded.
//!
//! ```text
//! before:  for k in start..end { check(k < x.len());  sum += x[k] }
//! after:   if end <= x.len() { for k in start..end { sum += x[k] } } else { the old loop }
//! ```

use super::plan::{self, Layout};
use crate::Result;
use crate::analysis::dominators::Dominators;
use crate::analysis::turns::{Loop, Test};
use crate::llvm::{Machine, Module, Opcode};
use crate::passes::foresight::Foresight;
use crate::unit::Unit;

/// A longer turn hardly feels its checks.
const MOST_INSTRUCTIONS: usize = 100;

pub fn add(unit: &mut Unit) -> Result {
    for kernel in unit.kernels.iter().filter(|own| own.fast.is_some()) {
        let function = kernel.function_in(&unit.module);
        let is_scalar =
            || plan::vectors(function, Layout::single(function, kernel.signature.block, false)).is_err();
        let Some(flow) = Dominators::of(function) else { continue };
        let mut loops = Loop::innermost(&flow);
        loops.retain(|turns| {
            turns.instructions().count() <= MOST_INSTRUCTIONS
                && !turns.instructions().any(|own| own.call_has("convergent"))
                && turns.foreseeable_tests(&flow).iter().any(|test| test.is_check)
        });
        if !loops.is_empty() && is_scalar() {
            loops.iter().for_each(|turns| _ = weaken_checks(&unit.module, turns, &flow));
            let tidy = "loop-mssa(simple-loop-unswitch<nontrivial>),sccp,instsimplify,unreachableblockelim,adce,loop-simplify,lcssa";
            Machine::NEUTRAL.run_passes_on(&mut unit.module, &kernel.signature.entry, tidy)?;
        }
    }
    Ok(())
}

/// Lets each such check pass at once if a test before the loop has. LLVM then makes a loop for each outcome of that test.
fn weaken_checks<'m>(module: &'m Module, turns: &Loop<'m>, flow: &Dominators<'m>) -> Option<()> {
    let (tests, place) = (turns.foreseeable_tests(flow), turns.before.terminator());
    let end = tests.iter().find(|test| test.is_last && !test.is_check)?;
    let checks = tests.iter().filter(|test| test.is_check);
    let (passed, conditions): (Vec<&Test>, Vec<_>) =
        checks.filter_map(|test| Some((test, Foresight::passes_until(module, turns, test, end)?))).unzip();
    let all_pass = conditions.into_iter().reduce(|a, b| place.insert_operation_before(Opcode::And, a, b))?;
    for test in passed {
        let branches = test
            .condition
            .instructions_using()
            .filter(|own| own.condition().is_some() && turns.holds(own.block()));
        let some_may_fail = place.insert_outcome_before(all_pass, false);
        for branch in branches {
            branch.set_operand(
                0,
                match test.outcome {
                    true => branch.insert_either_before(all_pass, test.condition),
                    false => branch.insert_both_before(some_may_fail, test.condition),
                },
            );
        }
    }
    Some(())
}
