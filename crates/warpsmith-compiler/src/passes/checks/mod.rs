//! Makes bounds checks cheap.
//!
//! A branch for each check keeps a loop from being unrolled, and a load from starting before the one above it has
//! arrived. So each check becomes one instruction for a while. Loops are then unrolled, neighbouring checks are joined,
//! and the checks that remain become branches again.
//!
//! ```text
//! before:  if i >= len { report(i) }  a = x[i];  if i + 1 >= len { report(i + 1) }  b = x[i + 1];
//! after:   if i >= len || i + 1 >= len { report(the first of them) }  a = x[i];  b = x[i + 1];
//! ```

mod flatten;
mod join;
mod lift;
mod sink;

use super::panics::REPORT;
use crate::Result;
use crate::analysis::stretches::Stretch;
use crate::llvm::{Function, Instruction, Linkage, Module};
use crate::unit::Unit;

const CHECK: &str = "warpsmith.check";
const EITHER: &str = "warpsmith.either";
/// A back end makes better code for a kernel without calls, but each copy of the report has some forty instructions.
const MOST_INLINED: usize = 16;

const DEFINITIONS: &str = r#"
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
define void @warpsmith.check(i1 %fails, i64 %kernel, ptr %at, ptr %message, i32 %len, i64 %a, i64 %b, i64 %c) {
  br i1 %fails, label %report, label %pass
report:
  call void @warpsmith.report(i64 %kernel, ptr %at, ptr %message, i32 %len, i64 %a, i64 %b, i64 %c)
  unreachable
pass:
  ret void
}
"#;

pub fn flatten(Unit { module, target, .. }: &mut Unit) -> Result {
    let Some(report) = module.function(REPORT) else { return Ok(()) };
    report.set_linkage(Linkage::External);
    let either = target.tuning().either;
    let text =
        format!("{DEFINITIONS}define i1 @{EITHER}(i1 %earlier, i1 %later) {{\n{either}\nret i1 %any\n}}");
    module.link(Module::parse(&text)?)?;
    let check = linked(module, CHECK);
    for block in module.definitions().filter(|function| *function != check).flat_map(Function::blocks) {
        flatten::branch_of(block, check);
    }
    Ok(())
}

pub fn unroll(unit: &mut Unit) -> Result {
    if unit.module.function(CHECK).is_none() {
        return Ok(());
    }
    unit.run_llvm("function(simplifycfg,instcombine<no-verify-fixpoint>)")?;
    // A loop that can also end early then tests its counter only once in several turns.
    crate::llvm::set_options(&[c"-unroll-runtime-multi-exit=true"]);
    unit.run_llvm("function(loop-unroll<O3>,instcombine<no-verify-fixpoint>,simplifycfg,early-cse)")
}

pub fn lift(module: &Module) {
    module.definitions().for_each(lift::within);
}

pub fn join(module: &Module) {
    let Some(check) = module.function(CHECK) else { return };
    for stretch in module.definitions().flat_map(Stretch::all) {
        join::within(&stretch, check, linked(module, EITHER));
    }
}

pub fn restore(unit: &mut Unit) -> Result {
    if unit.module.function(CHECK).is_none() {
        return Ok(());
    }
    let [check, either, report] = [CHECK, EITHER, REPORT].map(|name| linked(&unit.module, name));
    [check, either].iter().for_each(|function| function.add("alwaysinline"));
    [check, either, report].iter().for_each(|function| function.set_linkage(Linkage::Internal));
    unit.run_llvm("always-inline,function(adce),globaldce")?;

    for function in unit.module.definitions() {
        sink::within(function);
        let reports: Vec<_> = function.instructions().filter(|i| is_report(*i)).collect();
        for call in reports.iter().filter(|_| reports.len() <= MOST_INLINED) {
            call.remove_from_call("noinline");
            call.add_to_call("alwaysinline");
        }
    }
    unit.run_llvm("always-inline,globaldce")
}

fn linked<'m>(module: &'m Module, name: &str) -> Function<'m> {
    module.function(name).expect("it is external, so no pass removes it")
}

fn is_report(instruction: Instruction) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == REPORT)
}

/// Whether this is a check in its flat form. Its first operand says whether it fails.
pub fn is_check(instruction: Instruction) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == CHECK)
}

/// Whether this is the `or` of the conditions of two joined checks.
pub fn is_either(instruction: Instruction) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == EITHER)
}

/// Whether it writes no memory, orders none, and goes on to the next instruction or block.
pub fn has_no_effect(instruction: Instruction) -> bool {
    use crate::llvm::Opcode::*;
    match instruction.opcode() {
        Call => {
            let is_inert = |name: String| {
                name == EITHER
                    || name == "llvm.fake.use"
                    || name.starts_with("llvm.assume")
                    || name.starts_with("llvm.experimental.noalias")
            };
            instruction.can_be_speculated()
                || instruction.callee().is_some_and(|callee| {
                    callee.touches_no_memory() && !callee.has("convergent") || is_inert(callee.name())
                })
        }
        Load => !instruction.is_ordered_access(),
        Store | Fence | CompareExchange | AtomicUpdate | Other => false,
        _ => true,
    }
}
