//! Turns the panics of a team's thread into returns, because a thread that ended alone would leave its team waiting.
//!
//! The device library marks each function that is to contain its panics, and names one that notes them for later.
//!
//! ```text
//! before:  fn contained() { if contain(note, ..) == 0 { ..; report(kernel, at, message, ..); unreachable } }
//! after:   fn contained() { ..; note(at, message, ..); return }
//! ```

use super::{calls, inline_into, makers_of, refuse_recursion};
use crate::Result;
use crate::llvm::{Instruction, Value};
use crate::passes::panics::REPORT;
use crate::unit::Unit;

pub fn contain(unit: &mut Unit) -> Result {
    let containers = makers_of(&unit.module, "contain");
    if containers.is_empty() {
        return Ok(());
    }
    refuse_recursion(&unit.module, &containers)?;
    inline_into(unit, &containers, |callee| containers.contains(callee))?;

    let is_report = |call: Instruction| call.callee().is_some_and(|callee| callee.name().starts_with(REPORT));
    for mark in calls(&unit.module, "contain") {
        let [noter, stand_in, len, ..] = mark.operands()[..] else { unreachable!("it has three arguments") };
        let noter = noter.as_function().expect("the device library names a function");
        for report in mark.function().instructions().filter(|call| is_report(*call)) {
            // Both kinds of report start with the kernel and the location, and end with the callee.
            match report.operands()[1..] {
                [at, _formatted, _] => {
                    let zero = Value::i64(0);
                    report.insert_call_before(noter, &[at, stand_in, len, zero, zero, zero])
                }
                ref plain => report.insert_call_before(noter, &plain[..6]),
            };
        }
        mark.replace_uses_with(Value::i32(0));
    }
    for name in &containers {
        unit.module.return_in_place_of(name, is_report);
        super::remove_requests(&mut unit.module, name, &["contain"]);
    }
    Ok(())
}
