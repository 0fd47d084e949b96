//! Links the library, and then leaves only the kernels visible, so that all that they do not use can go.
//!
//! ```text
//! before:  declare @core::slice::sort(..)
//!          define void @warpsmith.kernel.scale(ptr %x, i64 %len)
//!          define void @unused()
//! after:   define internal @core::slice::sort(..)
//!          define void @scale(ptr noalias nonnull readonly %x, i64 %len)
//! ```

use warpsmith_image::{ParamKind, Part, Signature};

use super::{kernels, pairing, panics, waits};
use crate::llvm::{Function, Linkage};
use crate::unit::Unit;
use crate::{ErrorKind, Result, error};

pub fn library(unit: &mut Unit) -> Result {
    waits::declare_poll(&unit.module);
    unit.module.link_lazily(&error::read(unit.library)?)?;
    // A device dependency's `#[inline(never)]` functions have come only now.
    pairing::refuse(unit)
}

pub fn export(unit: &mut Unit) -> Result {
    let module = &unit.module;
    for function in module.definitions() {
        // Later passes add calls of these two.
        let is_kept = [panics::REPORT, waits::POLL].contains(&&*function.name());
        function.set_linkage(if is_kept { Linkage::External } else { Linkage::Internal });
        // rustc compiled everything for the baseline. The target now decides.
        function.remove_text("target-cpu");
        function.remove_text("target-features");
    }
    for global in
        module.globals().into_iter().filter(|g| !g.is_declaration() && !g.name().starts_with("llvm."))
    {
        if global.name().starts_with(panics::LINKS) {
            global.set_linkage(Linkage::External);
            global.mark_set_by_host();
        } else if !global.is_local() {
            global.set_linkage(Linkage::Internal);
        }
    }

    for kernel in &unit.kernels {
        let Signature { entry, name, .. } = &kernel.signature;
        if let Some(namesake) = module.function(entry).filter(|function| !function.is_declaration()) {
            namesake.set_name(&format!("{entry}.function"));
        }
        let function = kernels::unexported(module, kernel);
        function.set_name(entry);
        function.set_linkage(Linkage::External);
        if function.name() != *entry || function.parameter_count() != kernel.signature.slots().count() {
            return Err(ErrorKind::Refused
                .because(format!("kernel `{name}` has the name of another symbol. Rename it")));
        }
        describe_buffers(function, &kernel.signature, !kernel.options.tensor_maps.is_empty());
    }
    unit.run_llvm("globaldce")
}

fn describe_buffers(function: Function, kernel: &Signature, takes_maps: bool) {
    for (slot, (place, part)) in kernel.parts().enumerate() {
        let param = &kernel.params[place];
        let attributes: &[_] = match (param.kind, part) {
            // The host's shared borrow keeps it unwritten, so its loads may move freely and use the read-only cache.
            (ParamKind::Slice, Part::Start) => &["nonnull", "noundef", "noalias", "readonly"],
            (ParamKind::SliceMut | ParamKind::RowsMut, Part::Start) => &["nonnull", "noundef"],
            // LLVM then reads a large value in place, and gives no thread a copy.
            (ParamKind::Value, _) if function.parameter(slot).ty().is_pointer() && !takes_maps => {
                function.promise_memory(slot, param.size, param.align.min(16));
                &["noalias", "readonly"]
            }
            _ => &[],
        };
        attributes.iter().for_each(|attribute| function.add_to_parameter(slot, attribute));
    }
}
