//! Copies a kernel by inlining it into a new function. That keeps its source lines, and lets the copy have more parameters.

use crate::Result;
use crate::llvm::{Function, Linkage, Module};
use crate::ops::PREFIX;
use crate::passes::operations;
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

    /// One that takes the kernel's place and its name, and has that many more words as parameters.
    pub fn with_more(kernel: Function, words: usize) -> Self {
        let more = Vec::from_iter((0..words).map(|place| format!("i32 %more{place}")));
        Self::in_place_of(kernel, &more, |call| format!("{call}\nret void"))
    }

    /// `body` gets the text of a call that passes on the kernel's own parameters, from `%a0` on.
    pub fn in_place_of(kernel: Function, more: &[String], body: impl Fn(&str) -> String) -> Self {
        let name = kernel.name();
        kernel.set_name(&format!("{name}.body"));
        Self { replaces: true, ..Self::new(kernel, &name, more, body) }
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
    let mut text = String::new();
    for name in ["block_idx.x", "block_idx.y", "block_idx.z"] {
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
