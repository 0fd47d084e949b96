//! Makes a `#[kernel(tiles)]` sound: the whole team must reach each operation on tiles together, whatever the body does.
//!
//! The device library wraps the body in one function, the team's *work*, and asks this compiler for help through calls of
//! `warpsmith.tiles.*`. The passes here inline all that the work calls, turn its panics into [returns](panics), and prove
//! the team's [agreement]. Only then may the work be inlined twice, once for the warps that load and once for those that
//! compute.
//!
//! ```text
//! before:  fn kernel() { if loads { work(1) } else { work(0) } }    fn work(role) { agree(top); if own(role) { .. } }
//! after:   fn kernel() { if loads { .. } else { .. } }
//! ```

mod agreement;
pub mod panics;

use std::collections::BTreeSet;

use super::{has_arch, lines, panics::REPORT};
use crate::analysis::calls::Calls;
use crate::llvm::{Function, Instruction, Machine, Module, Opcode, Type, Value};
use crate::ops::{Effect, Operation};
use crate::unit::Unit;
use crate::{Error, ErrorKind, Result};

const PREFIX: &str = "warpsmith.tiles.";

/// Keeps Rust's variables in registers, and settles the branches on the plan.
const TIDY: &str = "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg<no-speculate-blocks>";

/// The form that the uniformity analysis needs. It would take the result of a hint to LLVM for each thread's own.
const FOR_THE_ANALYSIS: &str = "lower-expect,lower-constant-intrinsics,lower-switch,loop-simplify,lcssa";

fn calls<'m>(module: &'m Module, name: &str) -> Vec<Instruction<'m>> {
    Vec::from_iter(module.function(&format!("{PREFIX}{name}")).into_iter().flat_map(Function::calls))
}

/// The name of the request that this instruction makes.
fn request_of(instruction: Instruction) -> Option<String> {
    Some(instruction.callee()?.name().strip_prefix(PREFIX)?.into())
}

/// The names of the functions that make this request.
fn makers_of(module: &Module, name: &str) -> BTreeSet<String> {
    calls(module, name).into_iter().map(|call| call.function().name()).collect()
}

fn is_used(module: &Module) -> bool {
    module.functions().iter().any(|function| function.name().starts_with(PREFIX))
}

/// Tells LLVM what the requests do, and removes the code for other architectures before any time is spent on it.
pub fn describe(unit: &mut Unit) -> Result {
    if !is_used(&unit.module) {
        return Ok(());
    }
    for function in unit.module.functions() {
        match function.name().strip_prefix(PREFIX) {
            Some("team" | "plan") => function.touch_no_memory(),
            // LLVM must neither merge nor copy these. It could mix a branch of the body with one on a thread's role.
            Some("own" | "agree" | "rejoin" | "same_rows" | "shuffle_xor") => {
                function.touch_only_hidden_memory();
                function.add("convergent");
            }
            _ => {}
        }
    }
    // These functions must keep their bounds until the proof is made, and rustc ignores `#[inline(never)]` for AMD.
    for call in ["start", "contain"].into_iter().flat_map(|name| calls(&unit.module, name)) {
        call.function().add("noinline");
    }
    has_arch::answer(unit)
}

/// Inlines into the functions of these names until they call only what `stays`. They do not recurse.
fn inline_into(unit: &mut Unit, names: &BTreeSet<String>, stays: impl Fn(&str) -> bool) -> Result {
    // Each round inlines one level of calls.
    for _ in 0..1000 {
        let is_inlined = |callee: Function| {
            !callee.is_declaration() && !callee.name().starts_with(REPORT) && !stays(&callee.name())
        };
        let all = names.iter().filter_map(|name| unit.module.function(name)).flat_map(Function::instructions);
        let pending = Vec::from_iter(all.filter(|call| call.callee().is_some_and(is_inlined)));
        if pending.is_empty() {
            return Ok(());
        }
        for call in pending {
            call.remove_from_call("noinline");
            call.add_to_call("alwaysinline");
        }
        unit.run_neutral_llvm("always-inline")?;
    }
    Err(ErrorKind::Bug.because("the calls in a kernel on tiles cannot be inlined"))
}

/// Refuses recursion below the work, which could never be inlined.
fn refuse_recursion(module: &Module, works: &BTreeSet<String>) -> Result {
    let (calls, roots) =
        (Calls::of(module), Vec::from_iter(works.iter().filter_map(|own| module.function(own))));
    let (graph, mut seen, mut pending) = (calls.below(&roots), roots.clone(), roots);
    while let Some(function) = pending.pop() {
        let callees = graph.direct_callees(function).into_iter();
        for callee in callees.filter(|callee| !callee.name().starts_with(REPORT)) {
            if !seen.contains(&callee) {
                seen.push(callee);
                pending.push(callee);
            }
        }
    }
    match graph.directly_recursive(&seen).first() {
        None => Ok(()),
        Some(function) => Err(ErrorKind::Refused.because(format!(
            "a kernel on tiles cannot use recursion. Write a loop{}",
            lines::nearest_callers(*function)
        ))),
    }
}

/// Inlines all that the work calls, and tells the device library where the work keeps its team and its plan.
///
/// ```text
/// before:  fn work(plans) { start(%team, plans[0]); helper() }    fn helper() { use(team(), plan()) }
/// after:   fn work(plans) { use(%team, @PLANS[0]) }
/// ```
pub fn flatten(unit: &mut Unit) -> Result {
    let works = makers_of(&unit.module, "start");
    inline_into(unit, &works, |_| false)?;
    for name in &works {
        let work = unit.module.function(name).expect("it made a request");
        for index in 0..work.parameter_count() {
            let mut given = work.calls().map(|call| call.operands()[index]);
            let first = given.next().filter(|own| own.as_instruction().is_none() && !own.is_parameter());
            if let Some(constant) = first.filter(|first| given.all(|other| other == *first)) {
                work.parameter(index).replace_uses_with(constant);
            }
        }
        let asks = |wanted: &str| {
            Vec::from_iter(
                work.instructions().filter(|call| request_of(*call).is_some_and(|own| own == wanted)),
            )
        };
        let answers = asks("start")[0].operands();
        asks("team").iter().for_each(|call| call.replace_uses_with(answers[0]));
        asks("plan").iter().for_each(|call| call.replace_uses_with(answers[1]));
        remove_requests(&mut unit.module, name, &["start", "team", "plan"]);
        let tidy = [TIDY; 3].join(",");
        Machine::NEUTRAL.run_passes_on(&mut unit.module, name, &tidy)?;
        if clear_low_bits(unit.module.function(name).expect("it made a request")) {
            Machine::NEUTRAL.run_passes_on(&mut unit.module, name, &tidy)?;
        }
    }
    Ok(())
}

/// Answers each test of the low bits of a variable's address, and tells whether there was one.
///
/// A panic makes such a test on its message. On AMD the address is a cast, through which LLVM sees no alignment. All that the
/// message names would then stay in memory, and count as different in each thread.
fn clear_low_bits(work: Function) -> bool {
    let is_zero = |test: &Instruction| {
        let [address, mask] = test.operands()[..] else { return None };
        let variable = [Opcode::PointerToInteger, Opcode::SpaceCast].into_iter().try_fold(
            address,
            |value, opcode| {
                value.as_instruction().filter(|own| own.opcode() == opcode).map(|own| own.operands()[0])
            },
        )?;
        let variable = variable.as_instruction().filter(|own| own.opcode() == Opcode::Alloca)?;
        Some(mask.ty() == Type::i64() && mask.as_number()? < variable.alignment() as u64)
    };
    let tests = work.instructions().filter(|own| own.opcode() == Opcode::And && is_zero(own) == Some(true));
    let tests = Vec::from_iter(tests);
    tests.iter().for_each(|test| test.replace_uses_with(Value::i64(0)));
    !tests.is_empty()
}

fn remove_requests(module: &mut Module, function: &str, names: &[&str]) {
    module.remove_from(function, |call| request_of(call).is_some_and(|own| names.contains(&&*own)));
}

/// Proves that each team stays together, and then inlines its work into its kernel.
pub fn prove(unit: &mut Unit) -> Result {
    if !is_used(&unit.module) {
        return Ok(());
    }
    unit.run_neutral_llvm("globaldce")?;
    let teams = unit.entries().filter(|(kernel, _)| kernel.signature.has_tiles());
    let callees = teams.flat_map(|(_, entry)| entry.instructions().filter_map(Instruction::callee));
    let makers = makers_of(&unit.module, "own");
    let works = BTreeSet::from_iter(callees.map(|callee| callee.name()).filter(|own| makers.contains(own)));
    for name in &works {
        Machine::NEUTRAL.run_passes_on(&mut unit.module, name, FOR_THE_ANALYSIS)?;
        let work = unit.module.function(name).expect("it made a request");
        work.instructions().try_for_each(refuse_threads)?;
        agreement::prove(work)?;
        let shuffle = unit.module.declare("warpsmith.shuffle_xor", Type::i32(), &[Type::i32(); 2]);
        for call in work.instructions() {
            match request_of(call).as_deref() {
                Some("own") => call.replace_uses_with(call.operands()[0]),
                Some("shuffle_xor") => call.set_operand(2, shuffle.value()),
                _ => {}
            }
        }
        work.remove("noinline");
        work.add("alwaysinline");
        work.calls().for_each(|call| call.remove_from_call("noinline"));
        remove_requests(&mut unit.module, name, &["own", "agree", "rejoin", "same_rows"]);
    }
    let mut all = unit.module.definitions().flat_map(Function::instructions);
    if let Some(stray) = all.find(|call| request_of(*call).is_some()) {
        return Err(refusal(
            "sums and columns exist only in a kernel on tiles. Write `#[kernel(tiles)]`",
            stray,
        ));
    }
    drop(all);
    super::operations::describe(unit)?;
    unit.run_neutral_llvm("always-inline,globaldce")
}

/// A team's threads may do nothing that the library does not know of.
fn refuse_threads(instruction: Instruction) -> Result {
    let is_own = |own: &Operation| own.effect == Effect::Pure || own.name == "shared_memory";
    if let Some(Operation { name, .. }) = Operation::called_by(instruction).filter(|own| !is_own(own)) {
        let why = format!(
            "a kernel on tiles has no threads of its own, so it cannot ask for their places, synchronise them, use atomics \
             or print. This one uses `{name}`. Do that in an ordinary kernel"
        );
        return Err(refusal(&why, instruction));
    }
    let is_real = |callee: Function| !callee.is_declaration() && callee.name() != REPORT;
    if instruction.indirect_signature().is_some() || instruction.callee().is_some_and(is_real) {
        let why = "a kernel on tiles cannot call through a pointer or a `dyn` reference. Use a closure or a `match`";
        return Err(refusal(why, instruction));
    }
    Ok(())
}

fn refusal(why: &str, at: Instruction) -> Error {
    ErrorKind::Refused.because(format!("{why}{}", lines::place_of(at)))
}

fn location_of(value: Value) -> String {
    value.as_location().map_or("one place".into(), |(file, line)| format!("{file}:{line}"))
}
