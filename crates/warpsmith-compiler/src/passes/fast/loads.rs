//! Starts a fast entry's loads earlier within their [stretch](crate::analysis::stretches), so that several are in flight at once.
//!
//! A back end moves no load above a check, and none above a store unless it knows that the two lie apart. After unrolling,
//! each turn of a loop would therefore wait for its own loads. No load passes a barrier, a fence or an atomic.

use std::collections::{HashMap, HashSet};

use warpsmith_image::ParamKind;

use super::slices::{Slices, buffers};
use crate::Result;
use crate::analysis::addresses::{buffer_of, bytes_of};
use crate::analysis::ranges::{Needs, Purpose, Ranges};
use crate::analysis::stretches::Stretch;
use crate::llvm::{Instruction, Opcode, Value};
use crate::passes::checks;
use crate::unit::{Kernel, Unit};

/// The registers that the loads in front of one store or check may fill, in an ordinary entry and in a deep one.
pub(super) const MOST_WORDS: [usize; 2] = [16, 64];
/// How far a load moves at most.
const MOST_INSTRUCTIONS: usize = 600;

/// What a load may do about an earlier instruction.
enum Step {
    Stop,
    Pass,
    /// Passing it is a gain, and takes these needs.
    Gain(Needs),
}

/// The highest instruction that the load gains from passing, what that needs, and what must move with the load.
fn highest<'m>(
    load: Instruction<'m>,
    (stretch, earlier): (&Stretch<'m>, &[Instruction<'m>]),
    has_room: impl Fn(Instruction<'m>) -> bool,
    mut step: impl FnMut(Instruction<'m>) -> Step,
) -> Option<(usize, Needs, Vec<Instruction<'m>>)> {
    let (mut inputs, mut moving, mut needs, mut best) =
        (HashSet::<_>::from_iter(load.operands()), Vec::new(), Needs::default(), None);
    // What it gains in a side block takes it in front of the branch.
    let mut gains = false;
    for (place, &own) in earlier.iter().enumerate().rev().take(MOST_INSTRUCTIONS) {
        if inputs.contains(&own) {
            if !own.can_be_speculated() {
                break;
            }
            inputs.extend(own.operands());
            moving.push(own);
            continue;
        }
        match step(own) {
            Step::Pass => {}
            Step::Gain(more) if has_room(own) => (needs, gains) = (needs.and(&more), true),
            _ => break,
        }
        if gains && stretch.is_on_spine(own) {
            if !has_room(own) {
                break;
            }
            (best, gains) = (Some((place, needs.clone(), moving.len())), false);
        }
    }
    best.map(|(place, needs, count)| (place, needs, moving[..count].iter().rev().copied().collect()))
}

/// Moves each load of a spine to the place that `find` gives, and then has `finish` see to it.
fn move_loads<'m, C>(
    stretch: &Stretch<'m>,
    most_words: usize,
    context: &mut C,
    find: impl Fn(&mut C, Instruction<'m>, Instruction<'m>) -> Step,
    finish: impl Fn(&mut C, Instruction<'m>, &Needs),
) {
    let (mut words, mut earlier) = (HashMap::<Instruction<'m>, usize>::new(), Vec::new());
    for load in Vec::from_iter(stretch.instructions()) {
        let is_plain =
            load.opcode() == Opcode::Load && !load.is_ordered_access() && stretch.is_on_spine(load);
        let has_room = |own| words.get(&own).copied().unwrap_or(0) + bytes_of(load).div_ceil(4) <= most_words;
        let Some((place, needs, moving)) = is_plain
            .then(|| highest(load, (stretch, &earlier), has_room, |own| find(context, load, own)))
            .flatten()
        else {
            earlier.push(load);
            continue;
        };
        let target = earlier[place];
        *words.entry(target).or_default() += bytes_of(load).div_ceil(4);
        moving.iter().chain([&load]).for_each(|own| own.move_before(target));
        let passed = Vec::from_iter(earlier.drain(place..).filter(|own| !moving.contains(own)));
        finish(context, load, &needs);
        // `finish` may have added instructions.
        earlier = stretch.instructions().take_while(|own| *own != target).chain(passed).collect();
    }
}

/// Moves loads above stores to other elements. Two buffers of a launch never overlap if one of them is written, because the
/// host has lent that one exclusively. In one buffer, the precondition keeps the stride between the two from being 0.
///
/// ```text
/// before:  y[i] = a;  b = y[i + n]
/// after:   b = y[i + n];  y[i] = a          for launches with n >= 1
/// ```
pub fn pass_stores(Unit { module, kernels, .. }: &mut Unit) -> Result {
    for Kernel { signature, fast, .. } in kernels {
        let Some((fast, function)) = fast.as_mut().zip(module.function(&signature.entry)) else { continue };
        let (buffers, most_words) = (buffers(function, signature), MOST_WORDS[usize::from(fast.is_deep)]);
        let own = fast.own_signature(signature);
        let Some(mut ranges) = Ranges::of(function, &own, &mut fast.launch, Purpose::Outline) else {
            continue;
        };
        let buffer = |pointer| buffer_of(pointer).filter(|start| buffers.contains_key(start));
        for stretch in Stretch::all(function)
            .iter()
            .filter(|own| own.instructions().any(|own| own.opcode() == Opcode::Store))
        {
            move_loads(
                stretch,
                most_words,
                &mut ranges,
                |ranges, load, own| {
                    let from = load.operands()[0];
                    // The back end moves a load from a slice.
                    let Some(source) = buffer(from)
                        .filter(|start| signature.params[buffers[start].0].kind != ParamKind::Slice)
                    else {
                        return Step::Stop;
                    };
                    if own.opcode() != Opcode::Store || own.is_ordered_access() {
                        return if checks::has_no_effect(own) { Step::Pass } else { Step::Stop };
                    }
                    let to = own.operands()[1];
                    match buffer(to) {
                        Some(other) if other != source => Step::Gain(Needs::default()),
                        Some(_) => ranges
                            .apart((from, bytes_of(load)), (to, bytes_of(own)))
                            .map_or(Step::Stop, Step::Gain),
                        None if to.ty().is_shared_pointer() => Step::Pass,
                        None => Step::Stop,
                    }
                },
                |ranges, _, needs| ranges.launch.demand(needs),
            );
        }
    }
    Ok(())
}

/// Moves the loads that checks wait for above the earlier such checks, which can then all be joined.
///
/// The load's index is clamped to its slice, so it is safe whatever a check was there to exclude. If the checks pass, the
/// index was in the slice already, and the load gives what it gave before.
///
/// ```text
/// before:  a = next[i];  check(a);  check(i + 1);  b = next[i + 1];  check(b)
/// after:   a = next[i];  b = next[min(i + 1, len - 1)];  check(a);  check(i + 1);  check(b)      for launches with len >= 1
/// ```
pub fn pass_checks(Unit { module, kernels, target, .. }: &mut Unit) -> Result {
    for Kernel { signature, fast, .. } in kernels {
        let Some((fast, function)) = fast.as_mut().zip(module.function(&signature.entry)) else { continue };
        let slices = Slices::of(function, signature);
        for stretch in &Stretch::all(function) {
            let (awaited, waiting) = awaited_loads(stretch);
            move_loads(
                stretch,
                MOST_WORDS[usize::from(fast.is_deep)],
                &mut fast.launch,
                |_, load, own| match () {
                    () if !awaited.contains(&load) || !slices.can_clamp(load) => Step::Stop,
                    () if waiting.contains(&own) => Step::Gain(Needs::default()),
                    // Nothing writes the slice, so only the wait at a barrier is no place for its value.
                    () if !own.call_has("convergent") || own.is_assembly() => Step::Pass,
                    () => Step::Stop,
                },
                |launch, load, _| slices.clamp(module, launch, load),
            );
        }
        target.machine().run_passes_on(
            module,
            &signature.entry,
            "early-cse,instcombine<no-verify-fixpoint>,early-cse,adce",
        )?;
    }
    Ok(())
}

/// The loads of a stretch that its checks depend on, and those checks.
fn awaited_loads<'m>(stretch: &Stretch<'m>) -> (HashSet<Instruction<'m>>, HashSet<Instruction<'m>>) {
    let (mut sources, mut awaited, mut waiting) =
        (HashMap::<Value, Vec<Instruction>>::new(), HashSet::new(), HashSet::new());
    for own in stretch.instructions().filter(|own| !own.is_phi()) {
        let operands = if checks::is_check(own) { own.operands()[..1].to_vec() } else { own.operands() };
        let mut loads =
            Vec::from_iter(operands.iter().filter_map(|operand| sources.get(operand)).flatten().copied());
        // The latest few are enough, since the earlier ones were awaited by earlier checks.
        loads.drain(..loads.len().saturating_sub(8));
        if checks::is_check(own) && !loads.is_empty() {
            waiting.insert(own);
            awaited.extend(loads);
        } else {
            sources.insert(*own, if own.opcode() == Opcode::Load { vec![own] } else { loads });
        }
    }
    (awaited, waiting)
}
