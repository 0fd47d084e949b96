//! Brings each kernel into the form that the translation expects.

use super::Structured;
use crate::Result;
use crate::analysis::calls::Calls;
use crate::llvm::{Function, Linkage};
use crate::ops::Operation;
use crate::passes::rounds::FOR_UNIFORMITY;
use crate::passes::{formatting, inlining, panics, plain_accesses, waits};
use crate::unit::Unit;

/// Inlines all that a kernel calls but the report of a panic. Only within one function can a pointer be followed to its memory.
///
/// ```text
/// before:  fn kernel() { helper() }    fn helper() { a }
/// after:   fn kernel() { a }
/// ```
pub fn inline(unit: &mut Unit) -> Result {
    // A later pass adds the calls of the poll. Kernels that format are left out anyway.
    let is_kept = |function: Function| function.name() == waits::POLL || formats(&function);
    let kernels = Vec::from_iter(unit.entries().map(|(_, function)| function));
    let has_calls = unit
        .module
        .definitions()
        .any(|own| !kernels.contains(&own) && !is_kept(own) && own.name() != panics::REPORT);
    if !has_calls {
        return Ok(());
    }
    inlining::force_where(&unit.module, |own| own == own.block().terminator() && !is_kept(own.function()));
    unit.run_llvm("always-inline,globaldce,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg),globaldce")
}

/// The other parts of formatting only gather the arguments of a message.
fn formats(function: &Function) -> bool {
    let gathers =
        |name: String| ["core::fmt::rt::", "core::fmt::Arguments>::"].iter().any(|own| name.contains(own));
    formatting::is_part(function) && !gathers(function.demangled())
}

/// Drops the kernels whose calls could not all be inlined.
///
/// ```text
/// before:  fn a() { walk(n) }    fn walk(n) { .. walk(n - 1) .. }    fn b() { .. }
/// after:   fn b() { .. }
/// ```
pub fn leave_out(unit: &mut Unit) -> Result {
    let (module, calls, refusals) = (&unit.module, Calls::of(&unit.module), &Structured::of(unit).refusals);
    for kernel in std::mem::take(&mut unit.kernels) {
        let function = kernel.function_in(module);
        let graph = calls.below(&[function]);
        let prints =
            graph.functions.iter().any(|own| Operation::of(*own).is_some_and(|own| own.name == "reserve"));
        let is_call = |own: &Function| !own.is_declaration() && own.name() != panics::REPORT;
        let why = match () {
            () if prints => "it prints",
            () if graph.functions.iter().any(formats) => "it formats text",
            () if !graph.is_plain() => "it has a recursion or a call through a pointer",
            () if graph.functions[1..].iter().any(is_call) => "it is too long once all its calls are inlined",
            () => {
                unit.kernels.push(kernel);
                continue;
            }
        };
        function.set_linkage(Linkage::Internal);
        refusals.borrow_mut().push((kernel.signature.entry.to_string(), why.into()));
        unit.left_out.push(kernel.signature);
    }
    unit.run_neutral_llvm("globaldce")
}

/// Joins neighbouring accesses into wide ones, as a GPU's back end does, and gives each loop one way in.
///
/// ```text
/// before:  %a = load i32, ptr %p, align 8    %b = load i32, ptr (%p + 4)    switch %a ..
/// after:   %both = load <2 x i32>, ptr %p, align 8                          br (%a == 0) ..
/// ```
pub fn make_plain(unit: &mut Unit) -> Result {
    unit.module.strip_lines();
    plain_accesses::weaken(&unit.module);
    unit.run_llvm(&format!("globaldce,function(load-store-vectorizer,dce,{FOR_UNIFORMITY})"))
}
