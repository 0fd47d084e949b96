//! Thread coarsening. A thread that does little spends much of its time starting, so each block of a short kernel's fast
//! entry can do the work of several. The launcher then starts fewer blocks for a large launch.
//!
//! ```text
//! before:  fn kernel$fast() { body(block_idx.x, grid_dim.x) }
//! after:   fn kernel$fast(blocks, block) { body(block, blocks) }
//! ```
//!
//! The pass `jam-turns` later adds the loop over the turns, and the launcher passes their number in the place of `block`.
//!
//! Each turn runs the whole kernel anew, and sees the block and the grid that the launch asked for. So `Each` deals the same
//! elements to it, and it starts with fresh variables. What remains is that some threads run one after another. A GPU may
//! choose that order anyway, and only threads that wait for each other could tell.
//!
//! A panic reads its block from the hardware. So a turn reports the kernel's id plus `1 + axis + 4 * block`.

use warpsmith_image::{KernelOptions, ParamKind, Signature};

use crate::Result;
use crate::analysis::effects::Effects;
use crate::analysis::loops;
use crate::llvm::{Block, Function, Instruction, Module, Opcode, Predicate, Type, Value};
use crate::ops::{Effect, Operation};
use crate::passes::panics::REPORT;
use crate::unit::{Kernel, Unit};

/// Beyond this many instructions the start no longer shows, and what LLVM hoists out of the turns takes many registers.
const SHORT: usize = 400;
/// A thread that writes this much at once keeps the memory busy as it is.
const WIDE_BYTES: usize = 16;

pub fn choose_axes(unit: &mut Unit) -> Result {
    for Kernel { signature, .. } in unit.kernels.iter().filter(|kernel| kernel.fast.is_some()) {
        unit.target.machine().run_passes_on(&mut unit.module, &signature.entry, super::TIDY)?;
    }
    if !unit.target.tuning().coarsens {
        return Ok(());
    }
    let effects = Effects::of(&unit.module);
    for Kernel { signature, options, fast, .. } in &mut unit.kernels {
        let Some((fast, function)) = fast.as_mut().zip(unit.module.function(&signature.entry)) else {
            continue;
        };
        let decision = decide(signature, options, function, &effects);
        fast.coarse_axis = decision.ok();
        fast.notes.remarks.push(match decision {
            Ok(axis) => {
                format!("A block of a large launch does the work of several along {}", ["x", "y", "z"][axis])
            }
            Err(why) => format!("Each block does only its own work, because {why}"),
        });
    }
    Ok(())
}

/// The axis of the turns, or why there are none.
fn decide<'m>(
    signature: &Signature,
    options: &KernelOptions,
    function: Function<'m>,
    effects: &Effects<'m>,
) -> std::result::Result<usize, &'static str> {
    let has = |kind| signature.params.iter().any(|param| param.kind == kind);
    let is_written = |kind| matches!(kind, ParamKind::SliceMut | ParamKind::RowsMut);
    let shares_memory = signature.shared_bytes > 0 || has(ParamKind::SharedSlice) || options.cluster > 1;
    let meets = |own| {
        Operation::called_by(own).is_some_and(|own| matches!(own.effect, Effect::Barrier | Effect::Exchange))
    };
    Err(match () {
        () if shares_memory || function.instructions().any(meets) => {
            "its threads use barriers, warp operations or shared memory"
        }
        // Only in a loop could a thread wait for another's atomic.
        () if effects.function_synchronises(function) && !loops::outermost(&function.blocks()).is_empty() => {
            "it has atomics in a loop"
        }
        () if function.instructions().any(may_read_its_place) => {
            "it has a call that was not inlined, a formatted message, or assembly"
        }
        () if loops::outermost(&function.blocks()).iter().any(|blocks| !only_deals(blocks)) => {
            "it has a loop, so its threads' start costs little"
        }
        () if function.instructions().map(Instruction::cost).sum::<usize>() > SHORT => {
            "it is long, so its threads' start costs little"
        }
        () if signature.params.iter().any(|param| is_written(param.kind) && param.size >= WIDE_BYTES) => {
            "it writes elements of 16 bytes or more, so its threads' start costs little"
        }
        // The turns go along the outermost axis, so all that depends on a thread's column alone moves out of them.
        () if has(ParamKind::RowsMut) => return Ok(1),
        () => return Ok((1..3).rfind(|&axis| is_laid_out_along(function, axis)).unwrap_or(0)),
    })
}

/// Whether the kernel asks for its block along the axis. One that also asks for the grid's size there flattens the grid.
fn is_laid_out_along(function: Function, axis: usize) -> bool {
    let reads = |name| {
        let mut operations = function.instructions().filter_map(Operation::called_by);
        operations.any(|own| own.name == name && own.axis() == Some(axis))
    };
    reads("block_idx") && !reads("grid_dim")
}

/// Whether this is a call in which the thread could learn its block from the hardware.
fn may_read_its_place(instruction: Instruction) -> bool {
    instruction.opcode() == Opcode::Call
        && instruction.callee().is_none_or(|callee| match callee.is_intrinsic() {
            true => callee.parameter_count() == 0,
            false => !callee.is_declaration() && callee.name() != REPORT,
        })
}

/// Whether this is the loop in which an `Each` moves on to a thread's next element, with no other loop in it.
fn only_deals(blocks: &[Block]) -> bool {
    let mut operations =
        blocks.iter().flat_map(|block| block.instructions()).filter_map(Operation::called_by);
    operations.any(|own| ["conceal", "saturate"].contains(&own.name))
        && loops::outermost(&blocks[1..]).is_empty()
}

/// Has the kernel read its block and the grid's size along the axis from its last two parameters.
pub(super) fn take_block(module: &Module, function: Function, axis: usize) {
    let [blocks, block] = [2, 1].map(|back| function.parameter(function.parameter_count() - back));
    let first = function.first_instruction().expect("a definition has instructions");
    let assume = module.declare("llvm.assume", Type::void(), &[Value::bool(true).ty()]);
    for number in [blocks, block] {
        let end = Value::i32(if axis == 0 { 1 << 31 } else { 1 << 16 });
        first.insert_call_before(assume, &[first.insert_comparison_before(Predicate::Below, number, end)]);
    }
    for own in function.instructions() {
        match Operation::called_by(own)
            .filter(|operation| operation.axis() == Some(axis))
            .map(|operation| operation.name)
        {
            Some("block_idx") => own.replace_uses_with(block),
            Some("grid_dim") => own.replace_uses_with(blocks),
            _ if own.callee().is_some_and(|callee| callee.name() == REPORT) => {
                let spread = own.insert_operation_before(
                    Opcode::ShiftLeft,
                    own.insert_cast_before(Opcode::ZeroExtend, block, Type::i64()),
                    Value::i64(2),
                );
                let excess = own.insert_operation_before(Opcode::Add, spread, Value::i64(1 + axis as u64));
                own.set_operand(0, own.insert_operation_before(Opcode::Add, own.operands()[0], excess));
            }
            _ => {}
        }
    }
}
