//! Lets a kernel with `overlap` start while the launch before it is still running.
//!
//! Such a kernel first waits for that launch to end and for its writes to arrive, and then lets the next one start in turn.
//! So all that overlaps is the work of starting. A kernel on tiles has the same two instructions after setting up its barriers.
//!
//! ```text
//! before:  define void @k(ptr noalias readonly %x) { .. }
//! after:   define void @k(ptr noalias %x) { asm "griddepcontrol.wait; griddepcontrol.launch_dependents;" .. }
//! ```

use warpsmith_image::{Part, Signature};

use crate::Result;
use crate::llvm::{Linkage, Module, Type};
use crate::unit::Unit;

const WAIT: &str = "warpsmith.wait_for_launch";

pub fn wait_first(unit: &mut Unit) -> Result {
    let is_wanted = unit.target.provides(Signature::OVERLAPS_FROM)
        && unit.kernels.iter().any(|own| own.signature.overlaps);
    if !is_wanted {
        return Ok(());
    }
    for (kernel, function) in unit.entries().filter(|(kernel, _)| kernel.signature.overlaps) {
        // A load through the read-only cache counts as one of constant memory, which ptxas may move above the wait.
        let buffers = kernel.signature.parts().enumerate().filter(|(_, (_, part))| *part == Part::Start);
        buffers.for_each(|(slot, _)| function.remove_from_parameter(slot, "readonly"));
        if !kernel.signature.has_tiles() {
            let first = function.first_instruction().expect("a definition has instructions");
            first.insert_call_before(unit.module.declare(WAIT, Type::void(), &[]), &[]);
            // LLVM has worked out what the kernel did to memory without it.
            function.remove("memory");
        }
    }
    unit.module.link(Module::parse(&format!(
        "define void @{WAIT}() alwaysinline {{
           call void asm sideeffect \"griddepcontrol.wait; griddepcontrol.launch_dependents;\", \"~{{memory}}\"() nounwind
           ret void
         }}"
    ))?)?;
    unit.module.function(WAIT).iter().for_each(|own| own.set_linkage(Linkage::Internal));
    unit.run_neutral_llvm("always-inline,globaldce")
}
