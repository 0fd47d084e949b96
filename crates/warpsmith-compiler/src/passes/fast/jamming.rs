//! Adds the loop over a coarsened block's turns, and starts the loads of several turns together.
//!
//! A thread that loads a few bytes and then waits cannot keep the memory busy, however many threads there are. So the loop
//! holds up to four copies of the kernel, and their loads move in front of all of them.
//!
//! ```text
//! before:  fn kernel(block) { if i(block) < n { y[i] = f(x[i]) } }
//! after:   fn kernel(turns) { for 4 blocks at a time { a = x[i0] if i0 < n;  b = x[i1] if i1 < n;  ..
//!                                                      if i0 < n { y[i0] = f(a) }  if i1 < n { y[i1] = f(b) }  .. } }
//! ```
//!
//! The copies stand for different threads that do not wait for each other, so any order among them is right. Within its own
//! copy, a load passes nothing that could write its buffer. It runs under exactly the condition that led to it before.

use std::collections::{HashMap, HashSet};

use super::copies::{self, Wrapper};
use crate::Result;
use crate::analysis::addresses::{self, loads_from_buffer};
use crate::analysis::dominators::Dominators;
use crate::llvm::{Block, Function, Instruction, Opcode, Value};
use crate::ops::PREFIX;
use crate::passes::{checks, operations};
use crate::unit::Unit;

const MOST_COPIES: usize = 4;
/// The registers that the loads of all copies may fill.
const MOST_WORDS: usize = 32;
const MOST_INSTRUCTIONS: usize = 640;
/// A load whose address is loaded starts in a later round.
const ROUNDS: usize = 2;
/// The different conditions that the loads of one copy can have in a round.
const GROUPS: usize = 6;

pub fn add_turns(unit: &mut Unit) -> Result {
    let coarse = Vec::from_iter(unit.entries().filter_map(|(kernel, function)| {
        let (axis, copies) = (kernel.fast.as_ref()?.coarse_axis?, copies_of(function));
        let last = function.parameter_count() - 1;
        Some((function.name(), Wrapper::in_place_of(function, &[], |call| turns(call, last, axis, copies))))
    }));
    if coarse.is_empty() {
        return Ok(());
    }
    let (names, wrappers): (Vec<_>, Vec<_>) = coarse.into_iter().unzip();
    copies::inline_into(unit, &wrappers)?;
    operations::lower(unit)?;
    for name in &names {
        start_loads(unit.module.function(name).expect("a kernel is external"));
        let passes = "instsimplify,early-cse,simplifycfg<no-speculate-blocks>,loop-mssa(licm),adce";
        unit.target.machine().run_passes_on(&mut unit.module, name, passes)?;
    }
    unit.run_neutral_llvm("globaldce")
}

fn copies_of(kernel: Function) -> usize {
    let loaded: usize = kernel
        .instructions()
        .filter(loads_from_buffer)
        .map(|load| addresses::bytes_of(load).div_ceil(load.alignment().min(4) as usize))
        .sum();
    // What a check would report waits in registers too.
    let words = loaded
        + 3 * kernel
            .instructions()
            .filter(|own| checks::is_check(*own) && own.operands()[0].as_number().is_none())
            .count();
    let is_straight =
        Dominators::of(kernel).is_some_and(|flow| flow.order.iter().all(|block| flow.depth(*block) == 0));
    if loaded == 0 || !is_straight || kernel.instructions().any(|own| own.allocation().is_some()) {
        return 1;
    }
    1 << (MOST_WORDS / words)
        .min(MOST_INSTRUCTIONS / kernel.instructions().map(Instruction::cost).sum::<usize>())
        .clamp(1, MOST_COPIES)
        .ilog2()
}

/// The body of the new kernel. Its parameter `last` is the number of turns, and the one before it the grid that was asked for.
fn turns(call: &str, last: usize, axis: usize, copies: usize) -> String {
    let (axis, blocks, places) =
        (["x", "y", "z"][axis], last - 1, if copies > 1 { ROUNDS * copies * GROUPS } else { 0 });
    let tests = String::from_iter((0..copies).map(|at| {
        format!("%block{at} = add nuw i32 %block, {at}\n%runs{at} = icmp ult i32 %block{at}, %end\n")
    }));
    let groups = String::from_iter((0..places).map(|at| {
        format!("br i1 false, label %group{at}, label %loaded{at}\ngroup{at}:\nbr label %loaded{at}\nloaded{at}:\n")
    }));
    let calls = String::from_iter((0..copies).map(|at| {
        let (call, runs) = (call.replace(&format!("%a{last})"), &format!("%block{at})")), if at == 0 { "true".into() } else { format!("%runs{at}") });
        format!("br i1 {runs}, label %copy{at}, label %done{at}\ncopy{at}:\n{call}\nbr label %done{at}\ndone{at}:\n")
    }));
    format!(
        "start:
           %own = call i32 @{PREFIX}block_idx.{axis}()
           %first = mul nuw nsw i32 %own, %a{last}
           %beyond = add nuw i32 %first, %a{last}
           %end = call i32 @llvm.umin.i32(i32 %beyond, i32 %a{blocks})
           br label %turn
         turn:
           %block = phi i32 [%first, %start], [%next, %done{}]
           {tests}{groups}{calls}%next = add nuw i32 %block, {copies}
           %goes_on = icmp ult i32 %next, %end
           br i1 %goes_on, label %turn, label %finish
         finish:
           ret void",
        copies - 1
    )
}

fn start_loads(kernel: Function) {
    let Some(flow) = Dominators::of(kernel) else { return };
    // Inlining has kept the blocks of `turns` in their order, and has put each copy after the block that called it.
    let blocks = kernel.blocks();
    let count = blocks[1..]
        .chunks(2)
        .take_while(|pair| pair[0].terminator().condition() == Some(Value::bool(false)))
        .count();
    let (mut groups, mut copies, mut guard) =
        (blocks[1..].chunks(2).take(count), Vec::new(), blocks[1 + 2 * count]);
    for _ in 0..count / ROUNDS / GROUPS {
        let [entry, after] = guard.successors()[..] else { return };
        let inside = Vec::from_iter(flow.order.iter().copied().filter(|own| flow.dominates(entry, *own)));
        copies.push(Turn {
            runs: guard.terminator().condition().expect("it is a branch"),
            all: inside.iter().flat_map(|own| own.instructions()).collect(),
            inside,
        });
        guard = after;
    }
    for _ in 0..ROUNDS {
        for copy in &mut copies {
            let places = Vec::from_iter(groups.by_ref().take(GROUPS));
            copy.start(&flow, &places);
        }
    }
}

/// One copy of the kernel.
struct Turn<'m> {
    runs: Value<'m>,
    /// Its blocks, each before its successors.
    inside: Vec<Block<'m>>,
    /// Those of its instructions that have not moved to the front.
    all: HashSet<Instruction<'m>>,
}

impl<'m> Turn<'m> {
    /// Moves the loads that can start now. Each of `places` is a block that branches, and the one that it guards.
    fn start(&mut self, flow: &Dominators<'m>, places: &[&[Block<'m>]]) {
        let front = places[0][0].terminator();
        // The condition under which the end of each block is reached, if it can be worked out in front.
        let mut ends = HashMap::<Block<'m>, Option<Value<'m>>>::new();
        let (mut written, mut is_open, mut groups) =
            (HashSet::new(), true, Vec::<(Value<'m>, Vec<Instruction<'m>>)>::new());
        for block in self.inside.clone() {
            let mut ways = Vec::new();
            for from in flow.predecessors(block) {
                ways.push(match (ends.get(from), from.terminator().condition(), &from.successors()[..]) {
                    (None, ..) => Some(self.runs),
                    (Some(end), _, [_]) => *end,
                    (Some(&Some(end)), Some(condition), &[then, otherwise])
                        if then != otherwise && self.bring(condition, front) =>
                    {
                        Some(
                            front.insert_both_before(
                                end,
                                front.insert_outcome_before(condition, then == block),
                            ),
                        )
                    }
                    _ => None,
                });
            }
            let mut runs = ways.into_iter().reduce(|a, b| Some(front.insert_either_before(a?, b?))).flatten();
            for own in block.instructions() {
                if checks::is_check(own) {
                    let fails = own.operands()[0];
                    runs = runs.filter(|_| self.bring(fails, front)).map(|runs| {
                        front.insert_both_before(runs, front.insert_outcome_before(fails, false))
                    });
                } else if own.opcode() == Opcode::Store && !own.is_ordered_access() {
                    let buffer = addresses::buffer_of(own.operands()[1]);
                    (is_open, _) = (is_open && buffer.is_some(), written.insert(buffer));
                } else if !loads_from_buffer(&own) {
                    is_open &= checks::has_no_effect(own);
                } else if let Some(runs) = runs
                    && is_open
                    && !written.contains(&addresses::buffer_of(own.operands()[0]))
                    && self.bring(own.operands()[0], front)
                {
                    match groups.last_mut().filter(|(condition, _)| *condition == runs) {
                        Some((_, loads)) => loads.push(own),
                        None => groups.push((runs, vec![own])),
                    }
                }
            }
            ends.insert(block, runs);
        }
        for ((runs, loads), place) in groups.into_iter().zip(places) {
            let (test, guarded) = (place[0], place[1]);
            test.terminator().set_operand(0, runs);
            for load in loads {
                load.move_before(guarded.terminator());
                self.all.remove(&load);
                let unset = load.ty().undefined();
                let loaded = guarded.successors()[0].instructions()[0]
                    .insert_phi_before(load.ty(), &[(guarded, unset), (test, unset)]);
                load.replace_uses_with(loaded);
                loaded.as_instruction().expect("it is a phi").set_operand(0, *load);
            }
        }
    }

    /// Moves what a value is computed from to the front, if all of that is harmless. Returns whether the value is there now.
    fn bring(&mut self, value: Value<'m>, front: Instruction<'m>) -> bool {
        let Some(own) = value.as_instruction().filter(|own| self.all.contains(own)) else { return true };
        let can_move = (own.can_be_speculated() || checks::is_either(own))
            && own.operands().into_iter().all(|operand| self.bring(operand, front));
        if can_move {
            own.move_before(front);
            self.all.remove(&own);
        }
        can_move
    }
}
