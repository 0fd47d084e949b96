//! Starts a fast entry's loads earlier within their block, so that several are in flight at once.
//!
//! A back end moves no load above a check, and none above a store unless it knows that the two lie apart. After unrolling,
//! each turn of a loop would therefore wait for its own loads. No load passes a barrier, a fence or an atomic.

use std::collections::{HashMap, HashSet};

use warpsmith_image::{ParamKind, Part, Signature};

use crate::Result;
use crate::analysis::addresses::{buffer_of, bytes_of};
use crate::analysis::ranges::{Launch, Needs, Purpose, Ranges};
use crate::llvm::{Block, Function, Instruction, Module, Opcode, Type, Value};
use crate::passes::checks;
use crate::unit::{Kernel, Unit};

/// The registers that the loads in front of one store or check may fill, in an ordinary entry and in a deep one.
const MOST_WORDS: [usize; 2] = [16, 64];
/// How far a load moves at most.
const MOST_INSTRUCTIONS: usize = 600;

/// The kernel's buffers by their addresses, each with its place among the parameters and its slot.
fn buffers<'m>(function: Function<'m>, kernel: &Signature) -> HashMap<Value<'m>, (usize, usize)> {
    let borrowed = kernel.parts().enumerate().filter(|(_, (place, part))| {
        *part == Part::Start
            && matches!(
                kernel.params[*place].kind,
                ParamKind::Slice | ParamKind::SliceMut | ParamKind::RowsMut
            )
    });
    borrowed.map(|(slot, (place, ..))| (function.parameter(slot), (place, slot))).collect()
}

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
    earlier: &[Instruction<'m>],
    has_room: impl Fn(Instruction<'m>) -> bool,
    mut step: impl FnMut(Instruction<'m>) -> Step,
) -> Option<(usize, Needs, Vec<Instruction<'m>>)> {
    let (mut inputs, mut moving, mut needs, mut best) =
        (HashSet::<_>::from_iter(load.operands()), Vec::new(), Needs::default(), None);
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
            Step::Gain(more) if has_room(own) => {
                needs = needs.and(&more);
                best = Some((place, needs.clone(), moving.len()));
            }
            _ => break,
        }
    }
    best.map(|(place, needs, count)| (place, needs, moving[..count].iter().rev().copied().collect()))
}

/// Moves each load of a block to the place that `find` gives, and then has `finish` see to it.
fn move_loads<'m, C>(
    block: Block<'m>,
    most_words: usize,
    context: &mut C,
    find: impl Fn(&mut C, Instruction<'m>, Instruction<'m>) -> Step,
    finish: impl Fn(&mut C, Instruction<'m>, &Needs),
) {
    let (mut words, mut earlier) = (HashMap::<Instruction<'m>, usize>::new(), Vec::new());
    for load in block.instructions() {
        let is_plain = load.opcode() == Opcode::Load && !load.is_ordered_access();
        let has_room = |own| words.get(&own).copied().unwrap_or(0) + bytes_of(load).div_ceil(4) <= most_words;
        let Some((place, needs, moving)) =
            is_plain.then(|| highest(load, &earlier, has_room, |own| find(context, load, own))).flatten()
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
        earlier = block.instructions().into_iter().take_while(|own| *own != target).chain(passed).collect();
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
        // A precondition can speak only of the kernel's own parameters.
        let params = signature.params[..signature.params.len() - fast.added_params()].to_vec();
        let own = Signature { params: params.into(), ..signature.clone() };
        let Some(mut ranges) = Ranges::of(function, &own, &mut fast.launch, Purpose::Distances) else {
            continue;
        };
        let buffer = |pointer| buffer_of(pointer).filter(|start| buffers.contains_key(start));
        for block in function
            .blocks()
            .into_iter()
            .filter(|own| own.instructions().iter().any(|own| own.opcode() == Opcode::Store))
        {
            move_loads(
                block,
                most_words,
                &mut ranges,
                |ranges, load, own| {
                    let from = load.operands()[0];
                    // The back end moves a load from a buffer that is only read.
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
pub fn pass_checks(Unit { module, kernels, .. }: &mut Unit) -> Result {
    for Kernel { signature, fast, .. } in kernels {
        let Some((fast, function)) = fast.as_mut().zip(module.function(&signature.entry)) else { continue };
        let mut slices = buffers(function, signature);
        slices.retain(|_, (place, _)| signature.params[*place].kind == ParamKind::Slice);
        let slice_of = |load: Instruction<'_>| {
            let (place, slot) = *slices.get(
                &buffer_of(load.operands()[0]).filter(|_| load.operands()[0].ty() == Type::pointer())?,
            )?;
            let param = &signature.params[place];
            (load.alignment() as usize <= param.align && param.size > 0).then_some((place, slot, param.size))
        };
        for block in function.blocks() {
            let (awaited, waiting) = awaited_loads(block);
            move_loads(
                block,
                MOST_WORDS[usize::from(fast.is_deep)],
                &mut fast.launch,
                |_, load, own| match () {
                    () if !awaited.contains(&load) || slice_of(load).is_none() => Step::Stop,
                    () if waiting.contains(&own) => Step::Gain(Needs::default()),
                    () if checks::is_check(own)
                        || checks::has_no_effect(own)
                        || own.opcode() == Opcode::Store =>
                    {
                        Step::Pass
                    }
                    () => Step::Stop,
                },
                |launch, load, _| {
                    clamp(module, launch, load, slice_of(load).expect("only such a load moves"))
                },
            );
        }
    }
    Ok(())
}

/// The loads of a block that its checks depend on, and those checks.
fn awaited_loads(block: Block<'_>) -> (HashSet<Instruction<'_>>, HashSet<Instruction<'_>>) {
    let (mut sources, mut awaited, mut waiting) =
        (HashMap::<Value, Vec<Instruction>>::new(), HashSet::new(), HashSet::new());
    for own in block.instructions().into_iter().filter(|own| !own.is_phi()) {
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

/// Puts a load that stays in its slice in the place of this one.
fn clamp<'m>(
    module: &'m Module,
    launch: &mut Launch,
    load: Instruction<'m>,
    (place, slot, size): (usize, usize, usize),
) {
    use Opcode::*;
    let (pointer, function, bytes) = (load.operands()[0], load.function(), bytes_of(load));
    let [start, len] = [slot, slot + 1].map(|slot| function.parameter(slot));
    let (make, cut) = (
        |opcode, a, b| load.insert_operation_before(opcode, a, b),
        |value| load.insert_cast_before(Truncate, value, Type::i32()),
    );
    let step = pointer.as_instruction().filter(|own| own.opcode() == Offset);
    let step = step.map(|own| (own.operands()[0], own.offset_terms()));
    let align = load.alignment() as usize;
    let units_to = |address| {
        let [from, to] =
            [start, address].map(|own| load.insert_cast_before(PointerToInteger, own, Type::i64()));
        cut(make(ShiftRight, make(Subtract, to, from), Value::i64(align.ilog2().into())))
    };
    // It counts in elements where it can, and else in the load's own alignment.
    let (index, unit) = match step {
        Some((base, (0, indices)))
            if base == start && bytes <= size && indices.len() == 1 && indices[0].1 == size as i64 =>
        {
            (cut(indices[0].0), size)
        }
        // The loads of an unrolled loop then share all but one addition.
        Some((base, (offset, indices))) if indices.is_empty() && offset % align as i64 == 0 => {
            (make(Add, units_to(base), Value::i32((offset / align as i64) as u32)), align)
        }
        _ => (units_to(pointer), align),
    };
    let (units, taken) = (size / unit, bytes.div_ceil(unit));
    launch.demand_length(place, [taken.div_ceil(units) as i64, i64::from(i32::MAX) / units as i64]);
    let last = make(Subtract, make(Multiply, cut(len), Value::i32(units as u32)), Value::i32(taken as u32));
    let least = module.declare("llvm.umin.i32", Type::i32(), &[Type::i32(); 2]);
    let index = load.insert_call_before(least, &[load.insert_freeze_before(index), last]);
    let offset =
        make(Multiply, load.insert_cast_before(ZeroExtend, index, Type::i64()), Value::i64(unit as u64));
    // A new load has none of the promises about the old one's result.
    let safe = load.insert_load_before(load.ty(), load.insert_offset_before(start, offset));
    safe.as_instruction().expect("it is a load").set_alignment(load.alignment());
    load.replace_uses_with(safe);
    load.set_operand(0, safe.as_instruction().expect("it is a load").operands()[0]);
}
