//! Thread coarsening. A thread that does little spends much of its time starting, so each block of a short kernel's fast
//! entry can do the work of several. The launcher then starts fewer blocks for a large launch.
//!
//! ```text
//! before:  fn kernel$fast() { body(block_idx.x, grid_dim.x) }
//! after:   fn kernel$fast(blocks) { for block in (block_idx.x..blocks).step_by(grid_dim.x) { body(block, blocks) } }
//! ```
//!
//! Each turn runs the whole kernel anew, and sees the block and the grid that the launch asked for. So `Each` deals the same
//! elements to it, and it starts with fresh variables. What remains is that some threads run one after another. A GPU may
//! choose that order anyway, and only threads that cooperate could tell.
//!
//! A panic reads its block from the hardware. So a turn reports the kernel's id plus `1 + axis + 2 * block`.

use warpsmith_image::{KernelOptions, ParamKind, Signature};

use crate::Result;
use crate::analysis::effects::Effects;
use crate::analysis::loops;
use crate::llvm::{Block, Function, Instruction, Opcode, Value};
use crate::ops::{Operation, PREFIX};
use crate::passes::panics::{KERNEL_ID, REPORT};
use crate::unit::{Kernel, Unit};

/// Beyond this many instructions the start no longer shows, and what LLVM hoists out of the turns takes many registers.
const SHORT: usize = 1000;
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
        fast.remarks.push(match decision {
            Ok(axis) => {
                format!("A block of a large launch does the work of several along {}", ["x", "y"][axis])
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
    Err(match () {
        () if shares_memory || effects.function_synchronises(function) => {
            "its threads use barriers, warp operations, atomics or shared memory"
        }
        () if function.instructions().any(may_read_its_place) => {
            "it has a call that was not inlined, a formatted message, or assembly"
        }
        () if loops::outermost(&function.blocks()).iter().any(|blocks| !only_deals(blocks)) => {
            "it has a loop, so its threads' start costs little"
        }
        () if function.instructions().count() > SHORT => "it is long, so its threads' start costs little",
        () if signature.params.iter().any(|param| is_written(param.kind) && param.size >= WIDE_BYTES) => {
            "it writes elements of 16 bytes or more, so its threads' start costs little"
        }
        // The turns go along the outermost axis. Blocks that run at one time are then still neighbours in memory, and
        // all that depends on a thread's column alone moves out of the turns.
        () if has(ParamKind::RowsMut) => return Ok(1),
        () if is_laid_out_along(function, 2) => {
            "its grid has layers, which share the cache best in their own order"
        }
        () => return Ok(is_laid_out_along(function, 1).into()),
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

/// The body of a function that makes this call once in each turn. Its parameter `%blocks` is the grid that was asked for.
pub(super) fn turns(call: &str, axis: usize) -> String {
    let ((name, end), after) = ([("x", 1u32 << 31), ("y", 1 << 16)][axis], 1 + axis);
    format!(
        "start:
           %first = call i32 @{PREFIX}block_idx.{name}()
           %step = call i32 @{PREFIX}grid_dim.{name}()
           %id = call i64 @{KERNEL_ID}()
           %id.after = add i64 %id, {after}
           br label %turn
         turn:
           %block = phi i32 [%first, %start], [%next, %turn]
           %wide = zext nneg i32 %block to i64
           %spread = shl i64 %wide, 1
           %reported = add i64 %id.after, %spread
           %fits = icmp ult i32 %block, {end}
           call void @llvm.assume(i1 %fits)
           {call}
           %next = add nuw i32 %block, %step
           %goes_on = icmp ult i32 %next, %blocks
           br i1 %goes_on, label %turn, label %end
         end:
           ret void"
    )
}

/// Has the inlined kernel read the block of its turn, and the grid that was asked for.
pub(super) fn give_turns_their_places(function: Function, axis: usize) {
    let [start, turn, ..] = function.blocks()[..] else { unreachable!("the entry has a loop") };
    let [block, _, _, reported, ..] = turn.instructions()[..] else {
        unreachable!("the loop starts with those")
    };
    let blocks: Value = function.parameter(function.parameter_count() - 1);
    for instruction in function.instructions().filter(|instruction| instruction.block() != start) {
        match Operation::called_by(instruction).filter(|own| own.axis() == Some(axis)).map(|own| own.name) {
            Some("block_idx") => instruction.replace_uses_with(block.value()),
            Some("grid_dim") => instruction.replace_uses_with(blocks),
            _ if instruction.callee().is_some_and(|callee| callee.name() == REPORT) => {
                instruction.set_operand(0, reported.value())
            }
            _ => {}
        }
    }
}
