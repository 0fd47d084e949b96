//! Starts the loads of all the copies of a turn together, where a check of loaded data lies between them.
//!
//! A *stream* is a load from a slice whose element moves on by the same step in each turn. The test in front of the copies also
//! makes sure that all their elements lie in the slice, which nothing writes. So those loads are safe whether or not their
//! turns run, and they give what the turns would have read.
//!
//! ```text
//! before:  while k + 1 < end { a = keys[k];  check(a);  ..  b = keys[k + 1];  check(b);  ..  k += 2 }
//! after:   while k + 1 < end && k + 1 < keys.len() { (a, b) = (keys[k], keys[k + 1]);  check(a);  ..  check(b);  ..  k += 2 }
//! ```

use std::collections::HashMap;

use crate::analysis::addresses::bytes_of;
use crate::analysis::dominators::Dominators;
use crate::analysis::ranges::Launch;
use crate::analysis::turns::Loop;
use crate::llvm::{Instruction, Module, Opcode, Replica, Type, Value};
use crate::passes::fast::slices::{Element, Slices};
use crate::passes::foresight::Foresight;

/// The bytes of a step stay far from overflowing an index.
const MOST_STEP: i64 = 1 << 16;

pub struct Stream<'m> {
    load: Instruction<'m>,
    element: Element<'m>,
    /// In elements.
    step: i64,
}

/// The streams that gain from starting early, as far as `count` turns of them fit in that many registers.
pub fn find<'m>(
    turns: &Loop<'m>,
    flow: &Dominators<'m>,
    slices: &Slices<'m>,
    count: usize,
    mut words: usize,
) -> Vec<Stream<'m>> {
    let tests = turns.tests(flow);
    let staying = Vec::from_iter(tests.iter().filter(|test| !turns.is_foreseeable(test.condition)));
    // A back end moves a load down again if the loop may end before that is used.
    if staying.is_empty() || staying.iter().any(|test| !test.is_check) {
        return Vec::new();
    }
    let loads = turns.instructions().filter(|own| flow.dominates(own.block(), turns.latch));
    let streams = Vec::from_iter(loads).into_iter().filter_map(|load| {
        let (field, mut widened) = (slices.field(load)?, Vec::new());
        let bytes =
            turns.step_of(field.base, &mut widened).filter(|own| *own != 0 && own % field.size == 0)?;
        // The index has 32 bits, so it moves on evenly even where a number of that size wraps.
        let is_even = widened.iter().all(|own| own.operands()[0].ty() == Type::i32());
        if !is_even || bytes.abs() > MOST_STEP {
            return None;
        }
        words = words.checked_sub(count * bytes_of(load).div_ceil(4))?;
        Some(Stream { load, element: slices.element(load)?, step: bytes / field.size })
    });
    streams.collect()
}

/// Adds to the test in front of `count` turns, and returns the index of each stream in the first of those.
pub fn require<'m>(
    streams: &[Stream<'m>],
    foresight: &mut Foresight<'m, '_>,
    launch: &mut Launch,
    count: usize,
) -> Vec<Value<'m>> {
    // The fields of one element share an index, so that they can be loaded together.
    let mut firsts = HashMap::new();
    let first = |Stream { element, step, .. }: &Stream<'m>| {
        *firsts.entry(element.identity).or_insert_with(|| {
            launch.demand_length(element.place, [0, i32::MAX.into()]);
            foresight.require_below(element.index, element.len, step * (count as i64 - 1))
        })
    };
    streams.iter().map(first).collect()
}

/// Puts the loads of all the copies at the start of the first one.
pub fn start<'m>(
    module: &'m Module,
    streams: &[Stream<'m>],
    firsts: &[Value<'m>],
    copies: &[Replica<'m>],
    top: Instruction<'m>,
) {
    let mut loaded = Vec::new();
    for (Stream { load, element, step }, &first) in streams.iter().zip(firsts) {
        let index = top.insert_cast_before(Opcode::ZeroExtend, first, Type::i64());
        let start = top.insert_steps_before(element.start, index, element.size as u64);
        for (turn, copy) in (0..).zip(copies) {
            let address = top.insert_offset_before(
                start,
                Value::i64((turn * step * element.size + element.offset) as u64),
            );
            let early = top.insert_load_before(load.ty(), address);
            early.as_instruction().expect("it is a load").set_alignment(load.alignment());
            copy.value(**load).replace_uses_with(early);
            loaded.push(early);
        }
    }
    // LLVM would otherwise move each load down to its first use again.
    loaded.into_iter().for_each(|value| _ = top.insert_call_before(module.declare_fake_use(), &[value]));
}
