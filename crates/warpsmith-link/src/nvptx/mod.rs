//! What is particular to NVIDIA's target.

mod prelude;

pub use prelude::prelude;
use warpsmith_image::ptx::{self, Outline};
use warpsmith_image::{Param, Signature, Sm, Suffix};

use crate::llvm::{Function, Machine, Module, Value};

const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// A back end for `arch` with the lowest PTX version that can name it.
///
/// If LLVM does not know a plain `arch`, the newest older one stands in: its PTX runs there too.
pub fn machine(arch: Sm) -> Result<Machine, String> {
    if let Some(version) = arch.lowest_ptx() {
        return Machine::new(TRIPLE, &arch.to_string(), &format!("+ptx{}{}", version.0, version.1));
    }
    // An LLVM that knows the processor picks the version itself. One that does not leaves its default.
    let machine = Machine::new(TRIPLE, &arch.to_string(), "")?;
    let empty = machine.emit_assembly(Module::parse(format!("target triple = \"{TRIPLE}\"").as_bytes())?)?;
    if Outline::parse(&empty).is_ok_and(|outline| outline.target == arch && outline.version.0 >= 9) {
        return Ok(machine);
    }
    let older = (70..arch.major * 10 + arch.minor).rev().map(|number| Sm::new(number / 10, number % 10));
    match older.into_iter().find(|sm| sm.lowest_ptx().is_some()) {
        Some(older) if arch.suffix == Suffix::Plain => self::machine(older),
        _ => Err(format!(
            "this Rust toolchain's LLVM does not know {arch}. Update Rust, or ask for {}",
            Sm::new(arch.major, arch.minor)
        )),
    }
}

/// A PTX identifier for the kernel at `path`.
pub fn entry_name(path: &str) -> String {
    let escape = |c: char| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' => c.to_string(),
        '>' => String::new(),
        _ if c.is_ascii() => "_".into(),
        _ => format!("_u{:x}", u32::from(c)),
    };
    let name: String = path.chars().map(escape).collect();
    // ptxas also reserves these two words.
    if ptx::is_identifier(&name) && !["function_name", "inlined_at"].contains(&&*name) {
        name
    } else {
        name + "_"
    }
}

/// Makes the driver refuse any other block shape, and tells the optimiser the shape.
///
/// Only index reads that were inlined into the kernel gain, so this runs again after more inlining.
pub fn require_block(kernel: Function, [x, y, z]: [u32; 3]) {
    kernel.set_text("nvvm.reqntid", &format!("{x},{y},{z}"));
    for call in kernel.instructions() {
        let Some(name) = call.callee().map(|callee| callee.name()) else { continue };
        let Some((register, axis)) =
            name.strip_prefix("llvm.nvvm.read.ptx.sreg.").and_then(|r| r.split_once('.'))
        else {
            continue;
        };
        let extent = match axis {
            "x" => x,
            "y" => y,
            _ => z,
        };
        match register {
            "ntid" => call.replace_uses_with(Value::i32(extent)),
            "tid" if extent == 1 => call.replace_uses_with(Value::i32(0)),
            "tid" => call.promise_below(extent),
            _ => {}
        }
    }
}

/// Makes ptxas use few enough registers for this many blocks to share a multiprocessor.
pub fn require_room_for(kernel: Function, blocks: &str) {
    kernel.set_text("nvvm.minctasm", blocks);
}

/// Stops ptxas from giving up speed to save registers, unless the kernel asks for room. That needs a declared block.
pub fn allow_registers(kernel: Function) {
    if kernel.has_text("nvvm.reqntid") && !kernel.has_text("nvvm.minctasm") {
        require_room_for(kernel, "1");
    }
}

/// Makes every launch run in clusters of this many blocks along x.
pub fn require_cluster(kernel: Function, blocks: &str) {
    kernel.set_text("nvvm.cluster_dim", &format!("{blocks},1,1"));
}

/// Turns the pointer at `slot` into the value `param` and its address, as `__grid_constant__` does in CUDA C++.
///
/// The copy engine reads a tensor map where the launch put it, and rustc would give each thread a copy.
pub fn pass_in_place(kernel: Function, slot: usize, param: &Param) {
    kernel.pass_by_value(slot, param.size, param.align);
    kernel.add_text_to_parameter(slot, "nvvm.grid_constant");
}

/// Aligns the shared memory of a module that may have tiles as those need, which makes their addresses constants.
///
/// Other modules are spared the gap that this can leave after a static variable.
pub fn align_for_tiles(module: &Module) {
    if module.function("warpsmith.shared_address").is_some() {
        let shared = module.globals().into_iter().filter(|global| global.name() == "warpsmith_shared");
        shared.for_each(|global| global.set_alignment(1024));
    }
}

/// Checks the finished PTX against what the host will pass.
pub fn check(ptx: &str, kernels: &[Signature]) -> Result<(), String> {
    let outline = Outline::parse(ptx).map_err(|why| format!("LLVM wrote unusable PTX: {why}"))?;
    if let Some(name) = outline.unresolved.first() {
        return Err(format!(
            "the kernels use an operation that needs `{name}`, which does not exist on the GPU"
        ));
    }
    for kernel in kernels {
        let entry = outline.entries.iter().find(|entry| entry.name == kernel.entry);
        if !entry.is_some_and(|entry| entry.slots.iter().map(|s| s.size).eq(kernel.slots().map(|s| s.size))) {
            return Err(format!("this is a bug in Warpsmith: the PTX has {entry:?} for\n{kernel}"));
        }
    }
    Ok(())
}
