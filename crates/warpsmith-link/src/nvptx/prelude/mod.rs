//! Defines, in LLVM's own language, the `warpsmith.*` functions that the device library declares.
//!
//! Rust cannot name an address space or the scope of an atomic, and its way to reach intrinsics is unstable.

mod math;
mod memory;
mod sync;
mod thread;

const ATTRIBUTES: &str = "
attributes #0 = { alwaysinline nounwind }
; For assembly that only reads its operand, only writes it, or touches no memory.
attributes #1 = { nounwind willreturn nosync memory(argmem: read) }
attributes #2 = { nounwind willreturn nosync memory(argmem: write) }
attributes #3 = { nounwind willreturn nosync memory(none) }
";

struct Prelude(String);

impl Prelude {
    /// Defines `warpsmith.NAME`, to be inlined.
    fn define(&mut self, result: &str, name: String, parameters: &str, body: String) {
        self.0 += &format!("define {result} @warpsmith.{name}({parameters}) #0 {{\n{body}\n}}\n");
    }
}

/// The text of the prelude.
pub fn prelude() -> String {
    let mut prelude = Prelude(ATTRIBUTES.into());
    for add in [math::add, memory::add, sync::add, thread::add] {
        add(&mut prelude);
    }
    prelude.0
}
