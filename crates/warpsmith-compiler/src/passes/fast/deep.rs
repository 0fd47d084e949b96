//! Gives a kernel that streams through memory a *deep* entry, for launches with few threads.
//!
//! Such a launch leaves most of a GPU idle, and each thread waits for its own loads. It has registers to spare, so the deep
//! entry is a copy of the fast one whose loops have many more loads in flight.
//!
//! ```text
//! before:  fn kernel$fast() { for k in 0..n { sum += x[k * m + i] } }
//! after:   the same, and  fn kernel$fast$deep() { for 32 of k at a time { .. }  for the rest { .. } }
//! ```

use super::copies::{self, Wrapper};
use crate::Result;
use crate::analysis::addresses;
use crate::analysis::dominators::Dominators;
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

/// The block that leads back in each short inner loop that loads from a buffer, with the words that
/// a turn loads.
fn loops_of(kernel: Function<'_>) -> Vec<(Block<'_>, usize)> {
    let Some(flow) = Dominators::of(kernel) else { return Vec::new() };
    let found = flow.order.iter().filter(|header| flow.is_header(**header)).filter_map(|&header| {
        let inside = Vec::from_iter(flow.order.iter().filter(|block| flow.is_in_loop(**block, header)));
        let (all, [_, latch]) =
            (Vec::from_iter(inside.iter().flat_map(|block| block.instructions())), flow.ways_into(header)?);
        let is_straight = |block: &&Block| {
            **block == latch
                || block.successors().into_iter().filter(|next| !flow.ends_thread(*next)).count() == 1
        };
        let is_streamed = |own: &&Instruction| {
            own.opcode() == Opcode::Load
                && addresses::buffer_of(own.operands()[0]).is_some_and(Value::is_parameter)
        };
        let words: usize =
            all.iter().filter(is_streamed).map(|load| addresses::bytes_of(*load).div_ceil(4)).sum();
        let is_simple = inside.iter().all(is_straight)
            && all.len() <= MOST_INSTRUCTIONS[0]
            && !all.iter().any(|own| own.call_has("convergent"));
        (is_simple && words > 0 && is_counted(latch.terminator().condition()?, header))
            .then_some((latch, words))
    });
    found.collect()
}

/// Whether a loop's test compares a counter, and so does not wait for a load.
fn is_counted(test: Value, header: Block) -> bool {
    let is_counter = |side: Value| {
        let own = side.operands_of(Opcode::Add).map_or(side, |[from, _]| from);
        let steps = |phi: Instruction| {
            phi.operands()
                .iter()
                .any(|next| next.operands_of(Opcode::Add).is_some_and(|parts| parts.contains(&own)))
        };
        own.as_instruction().is_some_and(|phi| phi.is_phi() && phi.block() == header && steps(phi))
    };
    test.as_comparison().is_some_and(|(_, sides)| sides.into_iter().any(is_counter))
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
    for kernel in unit.kernels.iter_mut().filter(|kernel| kernel.fast.is_some()) {
        let function = kernel.function_in(&unit.module);
        kernel.wants_registers = loops_of(function).iter().any(|(latch, _)| takes_long_steps(*latch))
            && function.instructions().count() <= SMALL_KERNEL;
    }
    let (mut wrappers, mut added) = (Vec::new(), Vec::new());
    for (kernel, function) in
        unit.entries().filter(|_| unit.target.tuning().unrolls_streams && !unit.target.tuning().has_vectors)
    {
        let Some(mut fast) = kernel
            .fast
            .clone()
            .filter(|fast| fast.coarse_axis.is_none() && kernel.options.min_blocks == 0 && streams(function))
        else {
            continue;
        };
        fast.launch.demand_few_threads(kernel.signature.block, MOST_THREADS);
        fast.is_deep = true;
        let mut deep =
            Kernel { fast: Some(fast), ..Kernel::new(kernel.options.clone(), kernel.signature.clone()) };
        deep.signature.entry = format!("{}$deep", deep.signature.entry).into();
        wrappers.push(Wrapper::plain(function, &deep.signature.entry));
        added.push(deep);
    }
    unit.kernels.extend(added);
    copies::inline_into(unit, &wrappers)?;
    // They are unrolled once their checks are flat.
    let deep = unit.entries().filter(|(kernel, _)| kernel.fast.as_ref().is_some_and(|fast| fast.is_deep));
    deep.flat_map(|(_, function)| loops_of(function))
        .for_each(|(latch, _)| latch.terminator().keep_loop_rolled());
    Ok(())
}

/// Unrolls those loops, and then the loops over their remaining turns.
///
/// ```text
/// before:  for k in 0..n { .. }
/// after:   for 32 of k at a time { .. }   for 8 at a time { .. }   for the rest { .. }
/// ```
pub fn unroll(unit: &mut Unit) -> Result {
    for Kernel { signature, fast, wants_registers, .. } in &unit.kernels {
        let rooms = match fast {
            Some(fast) if fast.is_deep => WORDS,
            Some(_) if *wants_registers && unit.target.tuning().unrolls_streams => ORDINARY_WORDS,
            _ => continue,
        };
        for room in rooms {
            for (latch, words) in unit.module.function(&signature.entry).map_or(Vec::new(), loops_of) {
                latch.terminator().unroll_loop_by(1 << (room / words).clamp(1, MOST_TURNS).ilog2());
            }
            let passes =
                "loop-unroll<O3>,instcombine<no-verify-fixpoint>,simplifycfg,early-cse,loop-simplify";
            unit.target.machine().run_passes_on(&mut unit.module, &signature.entry, passes)?;
        }
    }
    Ok(())
}
