//! Reduces each panic to one call that takes its arguments in registers.

use warpsmith_image::Signature;

use crate::llvm::{Instruction, Linkage, Module, Opcode, Type};
use crate::nvptx;

/// The device library's function that reports a panic and ends the thread.
pub const REPORT: &str = "warpsmith.report";
/// The variable through which the host tells a module where to report.
pub const LINK: &str = "warpsmith_panic_link";
const KERNEL_NAME: &str = "warpsmith.kernel_name";

/// Inlines all that lies between a failed check and the report.
///
/// `core` passes a panic's details through memory, which would cost the kernel a stack frame. Once inlined
/// they are plain values, and the formatting code is unused.
pub fn inline_paths(module: &Module) {
    if let Some(placeholder) = module.function(KERNEL_NAME) {
        // With `memory(none)`, whose value is 0, a call that nothing uses is removed.
        ["memory", "nounwind", "willreturn"].into_iter().for_each(|attribute| placeholder.add(attribute));
    }
    for function in module.definitions().filter(|f| f.has("noreturn") && f.name() != REPORT) {
        function.remove("noinline");
        function.add("alwaysinline");
        function.calls().for_each(|call| call.remove_from_call("noinline"));
    }
}

/// Tells each report which kernel is running.
///
/// A function that was not inlined may serve several kernels. It finds the name in shared memory, where
/// they leave it.
pub fn name_kernels(module: &Module, kernels: &[&Signature]) {
    if let Some(report) = module.function(REPORT) {
        report.set_linkage(Linkage::Internal);
    }
    let Some(placeholder) = module.function(KERNEL_NAME) else { return };
    let entries: Vec<_> = (kernels.iter())
        .filter_map(|kernel| Some((module.function(&kernel.entry)?, module.add_string(&kernel.name).value())))
        .collect();
    let mut variable = None;
    for call in placeholder.calls() {
        call.replace_uses_with(match entries.iter().find(|(entry, _)| *entry == call.function()) {
            Some((_, name)) => *name,
            None => {
                let variable =
                    variable.get_or_insert_with(|| module.add_variable(Type::pointer(), nvptx::SHARED));
                call.insert_load_before(Type::pointer(), variable.value())
            }
        });
    }
    let Some(variable) = variable else { return };
    for (entry, name) in entries {
        let is_real_call = |i: Instruction| match i.callee() {
            Some(callee) => !callee.is_declaration() && callee.name() != REPORT,
            None => i.opcode() == Opcode::Call && !i.is_assembly(),
        };
        if let Some(first) = entry.first_instruction().filter(|_| entry.instructions().any(is_real_call)) {
            first.insert_store_before(name, variable.value());
        }
    }
}
