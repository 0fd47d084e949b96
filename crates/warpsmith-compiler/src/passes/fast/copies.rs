//! Copies a kernel by inlining it into a new function. That keeps its source lines, and lets the copy have more parameters.

use super::coarsening;
use crate::Result;
use crate::llvm::{Function, Linkage, Module};
use crate::ops::PREFIX;
use crate::passes::operations;
use crate::passes::panics::KERNEL_ID;
use crate::unit::Unit;

/// A function that calls a kernel.
pub struct Wrapper {
    name: String,
    callee: String,
    /// The callee's declaration, and the wrapper's definition.
    text: String,
    /// Whether it takes the callee's place.
    replaces: bool,
}

impl Wrapper {
    pub fn plain(kernel: Function, name: &str) -> Self {
        Self::new(kernel, name, &[], |call| format!("{call}\nret void"))
    }

    /// One that takes the kernel's place and its name. It has a word for each value that is passed, and for a coarse axis.
    pub fn with_more(kernel: Function, passed: usize, coarse_axis: Option<usize>) -> Self {
        let more = Vec::from_iter(
            (0..passed)
                .map(|place| format!("i32 %passed{place}"))
                .chain(coarse_axis.map(|_| "i32 %blocks".into())),
        );
        let name = kernel.name();
        kernel.set_name(&format!("{name}.body"));
        let body = |call: &str| {
            coarse_axis.map_or(format!("{call}\nret void"), |axis| coarsening::turns(call, axis))
        };
        Self { replaces: true, ..Self::new(kernel, &name, &more, body) }
    }

    fn new(kernel: Function, name: &str, more: &[String], body: impl Fn(&str) -> String) -> Self {
        let (callee, own) = (kernel.name(), kernel.parameter_list());
        let (all, own) = ([&own, more].concat().join(", "), own.join(", "));
        // Inlining drops the lines of a function whose caller has none.
        let (scope, line) = match kernel.instructions().any(|own| own.line_in(|_| true).is_some()) {
            true => ("!dbg !SCOPE", ", !dbg !DILocation(line: 0, scope: !SCOPE)"),
            false => ("", ""),
        };
        let body = body(&format!("call void @\"{callee}\"({own}) alwaysinline{line}"));
        let text = format!(
            "declare void @\"{callee}\"({own})\ndefine void @\"{name}\"({all}) {scope} {{\n{body}\n}}\n"
        );
        Self { name: name.into(), callee, text, replaces: false }
    }
}

const LINES: &str = r#"!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!llvm.dbg.cu = !{!1}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: DebugDirectivesOnly)
!2 = !DIFile(filename: "warpsmith-device/entry", directory: "")
!3 = !DISubroutineType(types: !{})
"#;

/// Adds the wrappers, each with its callee inlined and with that one's attributes.
pub fn inline_into(unit: &mut Unit, wrappers: &[Wrapper]) -> Result {
    if wrappers.is_empty() {
        return Ok(());
    }
    let mut text = format!("declare i64 @{KERNEL_ID}()\n");
    for name in ["block_idx.x", "block_idx.y", "grid_dim.x", "grid_dim.y"] {
        text += &format!("declare i32 @{PREFIX}{name}()\n");
    }
    for (scope, wrapper) in (4..).zip(wrappers) {
        text += &wrapper.text.replace("!SCOPE", &format!("!{scope}"));
        if wrapper.text.contains("!SCOPE") {
            text += &format!(
                "!{scope} = distinct !DISubprogram(name: \"entry\", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !1)\n"
            );
        }
    }
    let lines = if text.contains("!DISubprogram") { LINES } else { "" };
    unit.module.link(Module::parse(&(text + lines))?)?;
    operations::describe(unit)?;
    unit.module.function(KERNEL_ID).iter().for_each(|placeholder| placeholder.touch_no_memory());

    fn pair<'m>(module: &'m Module, wrapper: &Wrapper) -> [Function<'m>; 2] {
        [&wrapper.name, &wrapper.callee].map(|name| module.function(name).expect("both are external"))
    }
    for [wrapper, callee] in wrappers.iter().map(|own| pair(&unit.module, own)) {
        wrapper.copy_attributes_of(callee);
        wrapper.set_convention(callee.convention());
        callee.make_callable();
        // Inlining would copy such a value to the stack.
        (0..callee.parameter_count()).for_each(|slot| callee.remove_from_parameter(slot, "byval"));
    }
    unit.run_neutral_llvm("always-inline")?;
    for own in wrappers {
        let [wrapper, callee] = pair(&unit.module, own);
        if own.replaces {
            callee.set_linkage(Linkage::Internal);
        } else {
            callee.copy_attributes_of(wrapper);
            callee.set_convention(wrapper.convention());
        }
    }
    Ok(())
}
