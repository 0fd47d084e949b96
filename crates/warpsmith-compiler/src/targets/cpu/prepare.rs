//! Brings each kernel into the form from which its gangs are written.

use std::collections::{HashMap, HashSet};

use super::operations::SERVICES;
use crate::Result;
use crate::analysis::calls::Calls;
use crate::analysis::effects;
use crate::llvm::{Function, Instruction, Linkage, Opcode};
use crate::ops::{Effect, Operation};
use crate::passes::{formatting, inlining, panics, unroll};
use crate::unit::Unit;

/// The attribute of the functions that become gangs.
const KERNEL: &str = "warpsmith-kernel";

/// Asks for more inlining, and keeps LLVM from making vectors of one thread's values.
///
/// ```text
/// before:  define void @helper()
/// after:   define void @helper() inlinehint noimplicitfloat
/// ```
pub fn add_hints(unit: &mut Unit) -> Result {
    for function in unit.module.definitions() {
        function.add("noimplicitfloat");
        if !formatting::is_part(&function) {
            function.add("inlinehint");
        }
    }
    Ok(())
}

/// Inlines each function in which threads meet, because only a gang's own function can return in the middle.
///
/// ```text
/// before:  fn kernel() { helper() }    fn helper() { a; sync_block(); b }
/// after:   fn kernel() { a; sync_block(); b }
/// ```
pub fn inline(unit: &mut Unit) -> Result {
    unit.module.strip_lines();
    unit.module.remove(|instruction| instruction.callee().is_some_and(|f| f.name() == unroll::MARKER));
    inlining::force_where(&unit.module, effects::meets);
    unit.run_neutral_llvm("always-inline")?;

    for (_, function) in unit.entries() {
        function.set_text(KERNEL, "");
        function.make_callable();
    }
    unit.run_neutral_llvm(
        "globaldce,function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg,adce),globaldce",
    )
}

/// Drops the kernels that have no place in the object. The host's compile runs those.
///
/// ```text
/// before:  fn a() { asm("prmt.b32 ..") }    fn b() { .. }
/// after:   fn b() { .. }
/// ```
pub fn leave_out(unit: &mut Unit) -> Result {
    let (module, calls) = (&unit.module, Calls::of(&unit.module));
    let mut reasons = Vec::from_iter(unit.left_out.iter().map(|kernel| {
        let why = if kernel.has_tiles() { "it works on tiles" } else { "it has a `min_arch`" };
        (kernel.name.to_string(), why.into())
    }));
    let mut obstacles = HashMap::new();
    for kernel in std::mem::take(&mut unit.kernels) {
        let (signature, function) = (&kernel.signature, kernel.function_in(module));
        let mut reached = calls.below(&[function]).functions.into_iter();
        let reason = match kernel.options.tensor_maps.is_empty() {
            true => reached.find_map(|f| obstacles.entry(f).or_insert_with(|| obstacle(f)).clone()),
            false => Some("it takes a tensor map".into()),
        };
        let Some(reason) = reason else {
            unit.kernels.push(kernel);
            continue;
        };
        function.set_linkage(Linkage::Internal);
        if kernel.fast.is_none() {
            reasons.push((signature.name.to_string(), reason));
            unit.left_out.push(kernel.signature);
        }
    }
    unit.notes.extend(
        reasons.into_iter().map(|(name, why)| (name, format!("runs the host's compile, because {why}"))),
    );
    unit.run_neutral_llvm("globaldce")
}

/// What keeps a function from running on the CPU.
fn obstacle(function: Function) -> Option<String> {
    let name = function.name();
    if function.is_declaration() {
        let is_general = function.is_intrinsic() && !name.starts_with("llvm.nvvm.");
        let is_defined = is_general || Operation::of(function).is_some() || SERVICES.contains(&&*name);
        return (!is_defined).then(|| format!("it calls `{}`", function.demangled()));
    }
    let is_kernel = function.has_text(KERNEL);
    function.instructions().find_map(|instruction| match instruction.allocation() {
        Some([_, align]) if is_kernel && align > warpsmith_image::cpu::FRAME_ALIGN => {
            Some(format!("a variable is aligned to {align} bytes"))
        }
        _ if instruction.is_assembly() && !instruction.is_black_box() => {
            Some("it has inline assembly".into())
        }
        _ if !is_kernel && effects::meets(instruction) => {
            Some("its threads wait for each other in a recursion, or behind a function pointer".into())
        }
        _ => None,
    })
}

/// Leaves the kernels with few kinds of instruction, and with the loops and the names that the gangs' writer expects.
///
/// Each call and each rare instruction moves into a function of its own, which is inlined again afterwards. So the writer
/// needs to know nothing of attributes or orderings.
///
/// ```text
/// before:  switch %x ..        %y = call fastcc zeroext i8 @helper(ptr byval(..) %p)
/// after:   br (%x == 0) ..     %y = call i8 @warpsmith.outlined.0(ptr %p)
/// ```
pub fn make_plain(unit: &mut Unit) -> Result {
    let is_in_kernel = |instruction: Instruction| instruction.function().has_text(KERNEL);
    unit.module.remove(|instruction| instruction.is_hint() && is_in_kernel(instruction));
    unit.module.outline(|instruction| is_in_kernel(instruction) && is_rare(instruction));

    for (_, function) in unit.entries() {
        // The analysis skips the ways to a panic, and those too may ask for the thread's place.
        let is_place =
            |i: &Instruction| Operation::called_by(*i).is_some_and(|own| own.effect == Effect::Place);
        let places = HashSet::<_>::from_iter(function.instructions().filter(is_place));
        let first = function.instructions().find(|i| !places.contains(i)).expect("a block has a terminator");
        Vec::from_iter(function.instructions().filter(is_place))
            .iter()
            .for_each(|place| place.move_before(first));
    }
    // No name may need escapes, or be that of a routine which the back end calls.
    for symbol in unit.module.defined_symbols().filter(|symbol| symbol.is_local()) {
        let name =
            symbol.name().replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.', "_");
        let is_plain = name.starts_with("warpsmith.") || name.starts_with("_R");
        symbol.set_name(&if is_plain { name } else { format!("own.{name}") });
    }
    unit.run_neutral_llvm("function(adce,lower-switch,unreachableblockelim,loop-simplify,lcssa)")
}

fn is_rare(instruction: Instruction) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Call => instruction.callee().is_none_or(|callee| {
            !callee.is_intrinsic() && Operation::of(callee).is_none() && callee.name() != panics::REPORT
        }),
        Fence | CompareExchange | AtomicUpdate | ExtractElement | InsertElement | Shuffle | Other => true,
        _ => instruction.is_ordered_access(),
    }
}
