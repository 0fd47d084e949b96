//! Defines, in LLVM's own language, the `warpsmith.*` functions that the device library declares.
//!
//! Rust cannot name an address space or the scope of an atomic, and its way to reach intrinsics is unstable. Here is
//! what reads the same for every target. The rest are [operations](crate::ops), which each target defines for itself.

pub mod atomics;
mod floats;
pub mod lanes;
pub mod memory;
pub mod stand_ins;

use std::collections::HashSet;

/// The address space of shared memory.
pub const SHARED: u32 = 3;

const ATTRIBUTES: &str = "
attributes #0 = { alwaysinline nounwind }
; For assembly that only reads its operand, only writes it, or touches no memory.
attributes #1 = { nounwind willreturn nosync memory(argmem: read) }
attributes #2 = { nounwind willreturn nosync memory(argmem: write) }
attributes #3 = { nounwind willreturn nosync memory(none) }
";

/// The operations that change an index, for a target whose back end needs no help with them.
pub const PLAIN_INDICES: &str = "
define i64 @warpsmith.conceal(i64 %index) #0 {
  ret i64 %index
}
define i32 @warpsmith.saturate(i64 %index) #0 {
  %least = call i64 @llvm.umin.i64(i64 %index, i64 4294967295)
  %narrow = trunc i64 %least to i32
  ret i32 %narrow
}
define i32 @warpsmith.narrow(i64 %index) #0 {
  %narrow = trunc i64 %index to i32
  ret i32 %narrow
}
";

/// The definitions that every target shares.
pub fn shared() -> String {
    let mut prelude = Prelude::whole();
    floats::add(&mut prelude);
    memory::add(&mut prelude);
    prelude.define("void", "deal".into(), "", "ret void".into());
    // The targets that read NVIDIA's module and are not NVIDIA's have other answers.
    prelude.define("i32", "takes_ptx".into(), "", "ret i32 1".into());
    prelude.define("i32", "is_cpu".into(), "", "ret i32 0".into());
    prelude.text
}

/// IR that is being written.
pub struct Prelude {
    text: String,
    only: Option<HashSet<String>>,
}

impl Prelude {
    /// A prelude that defines all that it is given.
    pub fn whole() -> Self {
        Self { text: ATTRIBUTES.into(), only: None }
    }

    /// A prelude that needs to define only these names. Writing and parsing all would take longer than a small module.
    pub fn of_only(names: HashSet<String>) -> Self {
        Self { text: ATTRIBUTES.into(), only: Some(names) }
    }

    pub fn needs(&self, name: &str) -> bool {
        self.only.as_ref().is_none_or(|names| names.contains(name))
    }

    /// Makes a name needed from now on, because another definition calls it.
    pub fn require(&mut self, name: String) {
        if let Some(names) = &mut self.only {
            names.insert(name);
        }
    }

    /// Defines `warpsmith.NAME`, to be inlined.
    pub fn define(&mut self, result: &str, name: String, parameters: &str, body: String) {
        if self.needs(&name) {
            self.text += &format!("define {result} @warpsmith.{name}({parameters}) #0 {{\n{body}\n}}\n");
        }
    }

    /// Adds definitions as they are. `#0` has a function inlined.
    pub fn add(&mut self, text: &str) {
        self.text += text;
    }

    pub fn into_text(self) -> String {
        self.text
    }
}

/// A `switch` on `%form`, which inlining resolves. Each case is a number and the code that it runs.
pub fn select_form(cases: &[(usize, String)]) -> String {
    let labels: String = cases.iter().map(|(form, _)| format!("i32 {form}, label %form{form} ")).collect();
    let blocks: String = cases.iter().map(|(form, code)| format!("form{form}:\n{code}\n")).collect();
    format!("switch i32 %form, label %never [{labels}]\n{blocks}never:\nunreachable")
}
