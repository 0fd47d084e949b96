//! Runs the threads of a block in *rounds*, which gives a kernel its meaning on a device that promises less than CUDA does.
//!
//! Such a device may run the lanes of a warp in step, so that a lane which waits in a loop keeps the others from running. It
//! may also demand that all threads reach every barrier, or have warps of another size.
//!
//! The kernel is cut at each barrier, at each warp operation, and between the turns of each loop that may wait. In a round,
//! every thread that can go on runs up to its next cut. Then all threads meet at the one barrier that is left, also those that
//! have ended, and learn through shared memory who goes on next.
//!
//! ```text
//! before:  a; sync_block(); b
//! after:   loop {
//!            if goes_on { match state { 0 => { a; state = 1; wait = Block }  1 => { b; wait = Ended } } }
//!            (is_over, goes_on) = meet(wait);  if is_over { return }
//!          }
//! ```

mod meeting;
pub mod pauses;

use meeting::{Meeting, Wait};

use super::{inlining, operations, unroll};
use crate::analysis::calls::Calls;
use crate::analysis::effects;
use crate::analysis::uniformity::{Threads, Uniformity};
use crate::llvm::{Block, Function, Instruction, Linkage, Module, Opcode, Predicate, Type, Value};
use crate::ops::Operation;
use crate::prelude::lanes;
use crate::unit::Unit;
use crate::{ErrorKind, Result};

/// While the kernel is taken apart, a call of this says what a thread waits for, with a word and a lane.
const ASK: &str = "warpsmith.round_ask";
/// A call of this then stands for the result of a warp operation.
const ANSWER: &str = "warpsmith.round_answer";

/// Brings a function into the form that the uniformity analysis takes.
pub const FOR_UNIFORMITY: &str = "lower-switch,unreachableblockelim,fix-irreducible,loop-simplify,lcssa";

/// For a device with barriers and warps like CUDA's, whose lanes run in step. Only a kernel in which a lane may wait in a loop
/// while others of its warp stand elsewhere needs rounds there.
pub fn for_lockstep(unit: &mut Unit) -> Result {
    let reaching = |module: &Module, is_wanted: &dyn Fn(Function, bool) -> bool| {
        let calls = Calls::of(module);
        let is_chosen = |entry: &String| {
            let kernel = module.function(entry).expect("a kernel is external");
            calls.below(&[kernel]).functions.iter().any(|own| is_wanted(*own, *own == kernel))
        };
        Vec::from_iter(
            unit.kernels.iter().map(|own| own.signature.entry.to_string()).map(|own| is_chosen(&own)),
        )
    };
    let waits = reaching(&unit.module, &|function, _| function.instructions().any(pauses::is_pause));
    if !waits.contains(&true) {
        return Ok(());
    }
    inlining::force_where(&unit.module, effects::meets);
    unit.target.machine().run_passes(&mut unit.module, "always-inline,globaldce")?;
    let meets_in_a_call = reaching(&unit.module, &|function, is_kernel| {
        !is_kernel && function.instructions().any(effects::meets)
    });
    let lanes = unit.target.warp_size();
    operations::lower_with(unit, |prelude| {
        prelude.add(lanes::DECLARATIONS);
        lanes::add_relative_shuffles(prelude, lanes);
    })?;
    operations::describe(unit)?;
    for index in (0..unit.kernels.len()).filter(|index| waits[*index]) {
        let kernel = unit.kernels[index].signature.clone();
        if meets_in_a_call[index] {
            return Err(ErrorKind::Refused.because(format!(
                "kernel `{}` may wait for another thread in a loop, and its threads wait or meet in a recursion or behind a \
                 function pointer. That could hang a GPU whose lanes run in step. Wait in a function that is called directly",
                kernel.name
            )));
        }
        unit.target.machine().run_passes_on(&mut unit.module, &kernel.entry, FOR_UNIFORMITY)?;
        let function = unit.kernels[index].function_in(&unit.module);
        let warp = Threads::warp(kernel.block, lanes).unwrap_or(Threads::AnyWarp);
        let waits_as_one = Uniformity::of(function, &warp).is_some_and(|known| {
            let mut pauses = function.instructions().filter(|own| pauses::is_pause(*own));
            pauses.all(|own| known.stop_at(own.block()).is_some_and(|stop| stop.deferred.is_empty()))
        });
        if !waits_as_one {
            cut(unit, &kernel.entry, kernel.block, Panic::EndsWarp)?;
            let remark =
                "Its threads run in rounds, because a lane may wait in a loop for another of its warp";
            unit.kernels[index].signature.remarks.push(remark.into());
        }
    }
    unit.module.remove(pauses::is_pause);
    finish(unit)
}

/// What becomes of a thread that has reported a panic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Panic {
    /// The report ends its whole warp, and the device's barrier stops waiting for that.
    EndsWarp,
    /// The report returns, and the thread must go on meeting the others.
    Returns,
}

/// Puts the kernel of this name into rounds. All its barriers and warp operations are in its own function, and each of its
/// shuffles names a lane.
pub fn cut(unit: &mut Unit, name: &str, block: Option<[u32; 3]>, panic: Panic) -> Result {
    let machine = unit.target.machine();
    // LLVM would merge the markers of different pieces, which would then look like a loop that is not unrolled.
    unit.module.remove_from(name, |own| own.is_hint() || is_call_of(own, unroll::MARKER));
    machine.run_passes_on(&mut unit.module, name, "lower-switch,unreachableblockelim,reg2mem")?;
    let waits = split(&unit.module, name);
    unit.module.remove_from(name, effects::meets);
    // Whatever crosses a cut now lives in a variable, so the pieces can be entered in any order.
    machine.run_passes_on(&mut unit.module, name, "reg2mem")?;

    let threads = block.map_or(1024, |sides| sides.iter().product());
    let meeting = Meeting {
        name: format!("warpsmith.rounds.{name}"),
        threads,
        lanes: unit.target.warp_size() as u32,
        waits,
    };
    unit.module.link(Module::parse(&meeting.text())?)?;
    join(&unit.module, name, &meeting, panic);
    unit.module.remove_from(name, |own| is_call_of(own, ASK) || is_call_of(own, ANSWER));
    Ok(())
}

/// Inlines the meetings of all kernels that have been [`cut`].
pub fn finish(unit: &mut Unit) -> Result {
    operations::describe(unit)?;
    unit.run_neutral_llvm("always-inline")
}

fn is_call_of(instruction: Instruction, name: &str) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == name)
}

/// Ends a block at each cut, and returns the kinds of wait that the kernel has.
fn split(module: &Module, name: &str) -> Vec<Wait> {
    let (function, zero) = (module.function(name).expect("it is a kernel"), Value::i32(0));
    let (ask, answer) =
        (module.declare(ASK, Type::void(), &[Type::i32(); 3]), module.declare(ANSWER, Type::i64(), &[]));
    let mut waits = Vec::new();
    for call in Vec::from_iter(function.instructions().filter(|own| effects::meets(*own))) {
        let operands = call.operands();
        let (wait, word, lane) = match Operation::called_by(call).expect("threads meet in it").name {
            "pause" => (Wait::Nothing, zero, zero),
            "sync_block" => (Wait::Block, zero, zero),
            "sync_warp" => (Wait::Warp, zero, zero),
            "ballot" => {
                (Wait::Vote, call.insert_cast_before(Opcode::ZeroExtend, operands[0], Type::i32()), zero)
            }
            "match_word" => (Wait::Match, operands[0], zero),
            _ => (Wait::Shuffle, operands[0], operands[1]),
        };
        waits.push(wait);
        call.insert_call_before(ask, &[Value::i32(wait as u32), word, lane]);
        call.start_block();
        match wait {
            Wait::Vote | Wait::Match => call.replace_uses_with(call.insert_call_before(answer, &[])),
            Wait::Shuffle => {
                let wide = call.insert_call_before(answer, &[]);
                call.replace_uses_with(call.insert_cast_before(Opcode::Truncate, wide, Type::i32()));
            }
            _ => {}
        }
    }
    // The variables stay in the first block, which runs once.
    let start =
        function.instructions().find(|own| own.allocation().is_none()).expect("a block has a terminator");
    Vec::from_iter(function.instructions().filter(|own| own.allocation().is_some()))
        .into_iter()
        .for_each(|variable| variable.move_before(start));
    start.start_block();
    waits
}

/// Puts the pieces into the loop of rounds.
fn join(module: &Module, name: &str, meeting: &Meeting, panic: Panic) {
    let function = module.function(name).expect("it is a kernel");
    let (pieces, zero) = (function.blocks(), Value::i32(0));
    let [head, meet, done] = [(); 3].map(|()| function.add_block());
    let (entry, mut starts) = (pieces[0].terminator(), pieces[0].successors());
    let variable = |first| {
        let variable = pieces[0].instructions()[0].insert_alloca_before(Value::ty(first));
        entry.insert_store_before(first, variable);
        variable
    };
    let [state, wait, word, lane, round] = [zero; 5].map(variable);
    let [goes_on, answer] = [Value::bool(true), Value::i64(0)].map(variable);
    let [prepare, gather] = meeting.functions().map(|name| {
        let helper = module.function(&name).expect("it has been linked");
        helper.set_linkage(Linkage::Internal);
        helper
    });
    entry.insert_call_before(prepare, &[]);
    pieces[0].end_with_jump(head);

    for &piece in &pieces[1..] {
        let (instructions, end) = (piece.instructions(), piece.terminator());
        for call in instructions.iter().filter(|own| is_call_of(**own, ANSWER)) {
            call.replace_uses_with(call.insert_load_before(Type::i64(), answer));
        }
        if let Some(ask) = instructions.iter().find(|own| is_call_of(**own, ASK)) {
            let asked = ask.operands().into_iter().zip([wait, word, lane]);
            asked.for_each(|(value, variable)| end.insert_store_before(value, variable));
            end.insert_store_before(Value::i32(starts.len() as u32), state);
            starts.extend(piece.successors());
            piece.end_with_jump(meet);
        } else if end.opcode() == Opcode::Return
            || end.opcode() == Opcode::Unreachable && panic == Panic::Returns
        {
            for call in instructions.iter().filter(|own| own.call_has("noreturn")) {
                call.remove_from_call("noreturn");
                call.callee().iter().for_each(|callee| callee.remove("noreturn"));
            }
            end.insert_store_before(Value::i32(Wait::Ended as u32), wait);
            piece.end_with_jump(meet);
        }
    }

    let choice = search(function, head.terminator().insert_load_before(Type::i32(), state), &starts, 0);
    head.end_with_branch(head.terminator().insert_load_before(Type::integer(1), goes_on), [choice, meet]);
    let [wait, word, lane] =
        [wait, word, lane].map(|own| meet.terminator().insert_load_before(Type::i32(), own));
    let is_over = meet.terminator().insert_call_before(gather, &[wait, word, lane, round, goes_on, answer]);
    meet.end_with_branch(is_over, [done, head]);
}

/// The block that leads to the one of `starts` that `state` names, by halving. The first of them has the number `first`.
fn search<'m>(function: Function<'m>, state: Value<'m>, starts: &[Block<'m>], first: usize) -> Block<'m> {
    if let [only] = starts {
        return *only;
    }
    let (block, (lower, upper)) = (function.add_block(), starts.split_at(starts.len() / 2));
    let middle = first + lower.len();
    let is_lower =
        block.terminator().insert_comparison_before(Predicate::Below, state, Value::i32(middle as u32));
    block.end_with_branch(
        is_lower,
        [search(function, state, lower, first), search(function, state, upper, middle)],
    );
    block
}
