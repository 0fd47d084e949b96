//! Gives a kernel that streams through memory a *deep* entry, for launches with few threads or long loops.
//!
//! A launch with few threads leaves most of a GPU idle, and each thread waits for its own loads. It has registers to spare, so
//! the deep entry is a copy of the fast one whose loops have many more loads in flight.
//!
//! ```text
//! before:  fn kernel$fast() { for k in 0..n { sum += x[k * m + i] } }
//! after:   the same, and  fn kernel$fast$deep() { for 32 of k at a time { .. }  for the rest { .. } }
//! ```

use super::copies;
use crate::Result;
use crate::analysis::addresses;
use crate::analysis::dominators::Dominators;
use crate::analysis::ranges::{Purpose, Ranges};
use crate::analysis::turns::Loop;
use crate::llvm::{Block, Function, Instruction};
use crate::ops::{Effect, Operation};
use crate::unit::{Kernel, Unit};

/// That is an eighth of what the largest GPUs hold, so each thread can have eight times its usual registers.
pub const MOST_THREADS: i64 = 1 << 15;
/// The registers that a loop's loads fill at once, and then those of the loop over its remaining turns.
const WORDS: [usize; 2] = [64, 8];
const MOST_TURNS: usize = 32;
/// A launch of any size gains from the deep entry if a loop with long steps has this many turns.
const LEAST_TURNS: i64 = 24;
/// A longer loop has enough arithmetic to hide its loads, and a longer kernel would be slow to compile.
const MOST_INSTRUCTIONS: [usize; 2] = [60, 500];

/// The words that a turn loads from buffers, if the loop is short and straight, and its end does not depend on a load.
fn streamed_words<'m>(turns: &Loop<'m>, flow: &Dominators<'m>) -> Option<usize> {
    let is_straight = |block: &Block<'m>| {
        *block == turns.latch
            || block.successors().into_iter().filter(|next| !flow.ends_thread(*next)).count() == 1
    };
    let words = turns
        .instructions()
        .filter(addresses::loads_from_buffer)
        .map(|load| addresses::bytes_of(load).div_ceil(4))
        .sum();
    let is_simple = turns.blocks.iter().all(is_straight)
        && turns.instructions().count() <= MOST_INSTRUCTIONS[0]
        && !turns.instructions().any(|own| own.call_has("convergent"));
    (is_simple && words > 0 && turns.is_foreseeable(turns.latch.terminator().condition()?)).then_some(words)
}

fn streaming_loops<'m>(flow: &Dominators<'m>) -> impl Iterator<Item = Loop<'m>> {
    Loop::innermost(flow).into_iter().filter(|turns| streamed_words(turns, flow).is_some())
}

/// Whether each turn reads a new line of the cache.
pub(super) fn takes_long_steps(turns: &Loop) -> bool {
    let steps = turns
        .instructions()
        .filter_map(addresses::pointer_of)
        .filter_map(|own| turns.step_of(own, &mut Vec::new()));
    steps.map(i64::unsigned_abs).max() >= Some(128)
}

/// Whether a kernel gains from a deep entry.
fn streams(kernel: Function) -> bool {
    // Blocks that may wait for each other must all fit the device, and a host sizes such a launch by the other entries.
    let may_wait = |own: Instruction| {
        own.is_ordered_access() || Operation::called_by(own).is_some_and(|own| own.effect == Effect::Atomic)
    };
    !kernel.instructions().any(may_wait)
        && kernel.instructions().count() <= MOST_INSTRUCTIONS[1]
        && Dominators::of(kernel).is_some_and(|flow| streaming_loops(&flow).next().is_some())
}

pub fn add_entries(unit: &mut Unit) -> Result {
    if !unit.target.tuning().unrolls_streams {
        return Ok(());
    }
    let (mut wrappers, mut added) = (Vec::new(), Vec::new());
    for (kernel, function) in unit.entries() {
        let is_plain = kernel.fast.as_ref().is_some_and(|fast| fast.coarse_axis.is_none() && !fast.is_spare);
        if is_plain && kernel.options.min_blocks == 0 && streams(function) {
            let (wrapper, mut deep) = super::copy_of(kernel, function, "$deep");
            let fast = deep.fast.as_mut().expect("it is a copy");
            let own = fast.own_signature(&kernel.signature);
            let flow = Dominators::of(function).expect("it streams");
            let long = Vec::from_iter(streaming_loops(&flow).filter(takes_long_steps));
            let ranges =
                (!long.is_empty()).then(|| Ranges::of(function, &own, &mut fast.launch, Purpose::Sizes));
            let many_turns = ranges
                .flatten()
                .and_then(|mut ranges| long.iter().find_map(|turns| ranges.last_turn(turns.blocks[0])));
            fast.serves_long_loops = many_turns.is_some();
            fast.launch.demand_few_threads(
                kernel.signature.block,
                MOST_THREADS,
                many_turns.map(|last| last + (1 - LEAST_TURNS)),
            );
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
    let words =
        streamed_words(turns, flow).filter(|_| kernel.fast.as_ref().is_some_and(|fast| fast.is_deep))?;
    let mut counts = Vec::from(WORDS.map(|room| 1 << (room / words).clamp(1, MOST_TURNS).ilog2()));
    counts.dedup();
    Some(counts)
}
