//! The passes that only NVIDIA's target has.

use warpsmith_image::{Param, Part, tile_path};

use crate::llvm::{Function, Linkage, Module, Opcode, Type, Value};
use crate::passes::kernels;
use crate::unit::Unit;
use crate::{ErrorKind, Result};

/// Tells the back end what `#[kernel(..)]` asks of a launch.
///
/// ```text
/// before:  define void @k(ptr %map)      with min_blocks = 2, and a tensor map
/// after:   define void @k(ptr byval([128 x i8]) "nvvm.grid_constant" %map) "nvvm.minctasm"="2"
/// ```
pub fn describe_entries(unit: &mut Unit) -> Result {
    for kernel in &unit.kernels {
        let (function, options) = (kernels::unexported(&unit.module, kernel), &kernel.options);
        // The driver then refuses any other shape.
        if let Some([x, y, z]) = kernel.signature.block {
            function.set_text("nvvm.reqntid", &format!("{x},{y},{z}"));
        }
        if options.min_blocks > 0 {
            function.set_text("nvvm.minctasm", &options.min_blocks.to_string());
        }
        let mut cluster = options.cluster;
        let path = tile_path(|needed| unit.target.provides(needed));
        if let Some(team) = kernel.signature.teams.get(path) {
            function.set_text("nvvm.reqntid", &format!("{},1,1", team.threads));
            // Each thread then starts with its full share of the registers, which `setmaxnreg` counts on.
            function.set_text("nvvm.minctasm", "1");
            // Only Hopper's teams form clusters.
            cluster = if path == 0 { team.blocks } else { 1 };
        }
        if cluster > 1 {
            function.set_text("nvvm.cluster_dim", &format!("{cluster},1,1"));
        }
        // To rustc a large value is an address. That becomes the value itself, which threads read where the launch put it.
        for (index, param) in kernel.signature.params.iter().enumerate() {
            let slot = kernel.signature.params[..index].iter().flat_map(Param::slots).count();
            if options.tensor_maps.contains(&index) {
                // The copy engine takes its address, as with `__grid_constant__` in CUDA C++.
                function.pass_by_value(slot, param.size, param.align);
                function.add_text_to_parameter(slot, "nvvm.grid_constant");
            } else if param.parts() == [Part::Value] && function.parameter(slot).ty().is_pointer() {
                function.pass_by_value(slot, param.size, param.align.min(16));
            }
        }
    }
    Ok(())
}

/// Aligns the shared memory of a module that may have tiles as those need, which makes their addresses constants.
///
/// Other modules are spared the gap that this can leave after a static variable.
///
/// ```text
/// before:  @warpsmith_shared = .., align 128
/// after:   @warpsmith_shared = .., align 1024
/// ```
pub fn align_for_tiles(module: &Module) {
    if module.function("warpsmith.shared_address").is_some() {
        let shared = module.globals().into_iter().filter(|global| global.name() == "warpsmith_shared");
        shared.for_each(|global| global.set_alignment(1024));
    }
}

/// Tells the optimiser that 64-bit integers are not native, so that it stops widening counters to them. The GPU takes two
/// instructions for each. The back end restores its own layout.
///
/// ```text
/// before:  target datalayout = "..-n16:32:64"
/// after:   target datalayout = "..-n16:32"
/// ```
pub fn prefer_narrow_integers(unit: &mut Unit) -> Result {
    let layout = unit.module.data_layout();
    if !layout.contains("-n16:32:64") {
        let why = format!("Warpsmith does not know this LLVM's data layout, {layout}. Update Warpsmith");
        return Err(ErrorKind::Toolchain.because(why));
    }
    unit.module.set_data_layout(&layout.replace("-n16:32:64", "-n16:32"));
    Ok(())
}

/// ptxas tries to fit a kernel into 32 registers, which makes it issue the loads of an unrolled loop one at a time. Asking
/// for room for just one block lifts that limit. It needs a limit on the block, which a deep entry may set for
/// itself, since a launch with a larger block takes another entry.
///
/// ```text
/// before:  define void @k() "nvvm.reqntid"="256,1,1"      a deep entry
/// after:   define void @k() "nvvm.reqntid"="256,1,1" "nvvm.minctasm"="1"
/// ```
pub fn allow_registers(unit: &mut Unit) -> Result {
    for (kernel, function) in unit.entries() {
        let is_deep = kernel.fast.as_ref().is_some_and(|fast| fast.is_deep);
        if is_deep && kernel.signature.block.is_none() {
            function.set_text("nvvm.maxntid", "512");
        }
        if is_deep {
            function.set_text("nvvm.minctasm", "1");
        }
    }
    Ok(())
}

/// Keeps the back end from dropping a choice between a square root and a NaN.
///
/// LLVM turns `if root.is_nan() { bits } else { root.to_bits() }` into the root alone when `bits` are those of any NaN,
/// which changes an integer. It does not know that NVIDIA's own intrinsic, the same instruction, is a root.
///
/// ```text
/// before:  call float @llvm.sqrt.f32(float %x)
/// after:   call float @llvm.nvvm.sqrt.rn.f(float %x)
/// ```
pub fn hide_square_roots(module: &Module) {
    for (general, own) in [("llvm.sqrt.f32", "llvm.nvvm.sqrt.rn.f"), ("llvm.sqrt.f64", "llvm.nvvm.sqrt.rn.d")]
    {
        module.function(general).iter().for_each(|function| function.set_name(own));
    }
}

/// Hides from the back end some operations that take one instruction, where it would choose many. It would test whether a count
/// of bits is odd with a dozen shifts, and work out the distance of two bytes in registers of 16 bits.
///
/// ```text
/// before:  call i32 @llvm.ctpop.i32(i32 %x)
/// after:   call i32 asm "popc.b32 $0, $1;"(i32 %x)
/// ```
pub fn keep_single_instructions(unit: &mut Unit) -> Result {
    for (intrinsic, bits, more, instruction) in
        [("ctpop", 32, "", "popc.b32"), ("ctpop", 64, "", "popc.b64"), ("abs", 32, ", i1 %unused", "abs.s32")]
    {
        let Some(general) = unit.module.function(&format!("llvm.{intrinsic}.i{bits}")) else { continue };
        let (name, register, widening) = (
            format!("warpsmith.{instruction}"),
            if bits == 32 { 'r' } else { 'l' },
            if bits == 32 { "bitcast" } else { "zext" },
        );
        general.set_name(&name);
        unit.module.link(Module::parse(&format!(
            "define i{bits} @{name}(i{bits} %x{more}) alwaysinline {{
               %result = call i32 asm \"{instruction} $0, $1;\", \"=r,{register}\"(i{bits} %x) nounwind willreturn memory(none)
               %whole = {widening} i32 %result to i{bits}
               ret i{bits} %whole
             }}"
        ))?)?;
        unit.module.function(&name).iter().for_each(|own| own.set_linkage(Linkage::Internal));
        unit.run_neutral_llvm("always-inline,globaldce")?;
    }
    Ok(())
}

/// Casts an `f32` to an integer in one instruction, which saturates as Rust does. The back end would add tests for both ends.
///
/// The instruction turns a NaN into 0 only for a result of 32 bits.
///
/// ```text
/// before:  call i8 @llvm.fptoui.sat.i8.f32(float %x)
/// after:   trunc (umin (call i32 @llvm.nvvm.f2ui.rz(float %x), 255))
/// ```
pub fn cast_natively(module: &Module) {
    for call in
        module.definitions().flat_map(Function::instructions).filter(|own| own.opcode() == Opcode::Call)
    {
        let (Some(cast), Some(bits @ (8 | 16 | 32 | 64))) = (call.as_cast(), call.ty().integer_bits()) else {
            continue;
        };
        let (x, ty) = (cast.operand, if bits == 64 { Type::i64() } else { Type::i32() });
        if x.ty().float_bits() != Some(32) {
            continue;
        }
        let ask = |name: &str, result, operands: &[_]| {
            call.insert_call_before(
                module.declare(name, result, &Vec::from_iter(operands.iter().map(|own: &Value| own.ty()))),
                operands,
            )
        };
        let name = format!(
            "llvm.nvvm.f2{}{}.rz",
            if cast.is_signed { "" } else { "u" },
            if bits == 64 { "ll" } else { "i" }
        );
        let whole = ask(&name, ty, &[x]);
        call.replace_uses_with(match (bits, cast.is_signed) {
            (64, _) => call.insert_select_before(
                ask("llvm.is.fpclass.f32", Value::bool(true).ty(), &[x, Value::i32(NANS)]),
                Value::i64(0),
                whole,
            ),
            (32, _) => whole,
            (_, false) => call.insert_cast_before(
                Opcode::Truncate,
                ask("llvm.umin.i32", ty, &[whole, ty.constant((1 << bits) - 1)]),
                call.ty(),
            ),
            (_, true) => {
                let below = ask("llvm.smin.i32", ty, &[whole, ty.constant((1 << (bits - 1)) - 1)]);
                call.insert_cast_before(
                    Opcode::Truncate,
                    ask("llvm.smax.i32", ty, &[below, ty.constant(-1 << (bits - 1))]),
                    call.ty(),
                )
            }
        });
    }
}

/// The classes of float that `llvm.is.fpclass` has for NaNs.
const NANS: u32 = 3;
