//! Gives a kernel that streams through memory a *deep* entry, for launches with few threads.
//!
//! Such a launch leaves most of a GPU idle, and each thread waits for its own loads. It has registers to spare, so the deep
//! entry is a copy of the fast one whose loops have many more loads in flight.
//!
//! ```text
//! before:  fn kernel$fast() { for k in 0..n { sum += x[k * m + i] } }
//! after:   the same, and  fn kernel$fast$deep() { for 32 of k at a time { .. }  for the rest { .. } }
//! ```

use super::copies;
use crate::Result;
use crate::analysis::addresses;
use crate::analysis::dominators::Dominators;
use crate::analysis::turns::Loop;
use crate::llvm::{Block, Function, Instruction, Opcode, Value};
use crate::ops::{Effect, Operation};
use crate::unit::{Kernel, Unit};

/// That is an eighth of what the largest GPUs hold, so each thread can have eight times its usual registers.
pub const MOST_THREADS: i64 = 1 << 15;
/// The registers that a loop's loads fill at once, and then those of the loop over its remaining turns.
const WORDS: [usize; 2] = [64, 8];
/// The same in an ordinary fast entry whose loops take long steps. LLVM alone leaves a `while` loop of that kind rolled.
const ORDINARY_WORDS: [usize; 2] = [8, 4];
const MOST_TURNS: usize = 32;
/// A kernel of this size needs few registers even if the back end takes all that it likes. A larger one can take twice as many.
const SMALL_KERNEL: usize = 250;
/// A longer loop has enough arithmetic to hide its loads, and a longer kernel would be slow to compile.
const MOST_INSTRUCTIONS: [usize; 2] = [60, 500];

/// The words that a turn loads from buffers, if the loop is short and straight, and its end does not depend on a load.
fn streamed_words<'m>(turns: &Loop<'m>, flow: &Dominators<'m>) -> Option<usize> {
    let is_straight = |block: &Block<'m>| {
        *block == turns.latch || block.successors().into_iter().filter(|next| !flow.ends_thread(*next)).count() == 1
    };
    let is_streamed = |own: &Instruction| {
        own.opcode() == Opcode::Load && addresses::buffer_of(own.operands()[0]).is_some_and(Value::is_parameter)
    };
    let words = turns.instructions().filter(is_streamed).map(|load| addresses::bytes_of(load).div_ceil(4)).sum();
    let is_simple = turns.blocks.iter().all(is_straight)
        && turns.instructions().count() <= MOST_INSTRUCTIONS[0]
        && !turns.instructions().any(|own| own.call_has("convergent"));
    (is_simple && words > 0 && turns.is_foreseeable(turns.latch.terminator().condition()?)).then_some(words)
}

/// The block that leads back in each such loop.
fn loops_of(kernel: Function<'_>) -> Vec<Block<'_>> {
    let Some(flow) = Dominators::of(kernel) else { return Vec::new() };
    let streams = Loop::innermost(&flow).into_iter().filter(|turns| streamed_words(turns, &flow).is_some());
    streams.map(|turns| turns.latch).collect()
}

/// Whether a counter's steps are so long that each turn reads a new line of the cache. The loads of such a loop are worth
/// more registers in an ordinary launch too.
fn takes_long_steps(latch: Block) -> bool {
    let phis = latch.successors().into_iter().flat_map(Block::instructions);
    phis.filter_map(|phi| Some((phi, phi.incoming(latch)?.operands_of(Opcode::Add)?)))
        .any(|(phi, [from, step])| from == *phi && step.as_signed() >= Some(32))
}

/// Whether a kernel gains from a deep entry.
pub(super) fn streams(kernel: Function) -> bool {
    // Blocks that may wait for each other must all fit the device, and a host sizes such a launch by the other entries.
    let may_wait = |own: Instruction| {
        own.is_ordered_access() || Operation::called_by(own).is_some_and(|own| own.effect == Effect::Atomic)
    };
    !kernel.instructions().any(may_wait)
        && kernel.instructions().count() <= MOST_INSTRUCTIONS[1]
        && !loops_of(kernel).is_empty()
}

pub fn add_entries(unit: &mut Unit) -> Result {
    if !unit.target.tuning().unrolls_streams {
        return Ok(());
    }
    for kernel in unit.kernels.iter_mut().filter(|kernel| kernel.fast.is_some()) {
        let function = kernel.function_in(&unit.module);
        kernel.wants_registers = loops_of(function).into_iter().any(takes_long_steps)
            && function.instructions().count() <= super::unrolling::knob("K_SMALL", SMALL_KERNEL);
    }
    let (mut wrappers, mut added) = (Vec::new(), Vec::new());
    for (kernel, function) in unit.entries() {
        let is_plain = kernel.fast.as_ref().is_some_and(|fast| fast.coarse_axis.is_none() && !fast.is_spare);
        if is_plain && kernel.options.min_blocks == 0 && streams(function) {
            let (wrapper, mut deep) = super::copy_of(kernel, function, "$deep");
            let fast = deep.fast.as_mut().expect("it is a copy");
            fast.launch.demand_few_threads(kernel.signature.block, MOST_THREADS);
            fast.is_deep = true;
            wrappers.push(wrapper);
            added.push(deep);
        }
    }
    unit.kernels.extend(added);
    copies::inline_into(unit, &wrappers)
}

/// How many turns of a loop run as one, and then how many of those that are left over, if it streams in such a kernel.
pub(super) fn counts_for<'m>(turns: &Loop<'m>, flow: &Dominators<'m>, kernel: &Kernel) -> Option<Vec<usize>> {
    let rooms = if kernel.fast.as_ref()?.is_deep { WORDS } else { Some(ORDINARY_WORDS).filter(|_| kernel.wants_registers)? };
    let words = streamed_words(turns, flow)?;
    let mut counts = Vec::from(rooms.map(|room| 1 << (room / words).clamp(1, MOST_TURNS).ilog2()));
    counts.dedup();
    counts.retain(|count| *count > 1);
    Some(counts)
}
