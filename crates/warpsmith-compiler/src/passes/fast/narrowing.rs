//! Computes a fast entry's indices in 32 bits. A GPU takes two or more instructions for each operation on 64.
//!
//! An instruction is narrowed if its result fits 32 bits with a sign. The low bits of a sum, a product or a bit operation
//! depend only on the low bits of the operands. Any other instruction needs its operands to fit as well. Where they do, the
//! narrow one cannot overflow, which lets the back end move constants into the address. Failing that, it is enough for the same
//! values to fit 32 bits without a sign, as a counter between two loaded `u32`s does.
//!
//! ```text
//! before:  %i = add i64 %row, %x
//! after:   %narrow = add nsw i32 (trunc %row), (trunc %x)      %i = sext %narrow
//! ```

use std::collections::HashSet;

use super::{conversions, signed_sums, weight};
use crate::Result;
use crate::analysis::ranges::{Needs, Purpose, Ranges, Scope};
use crate::llvm::{Function, Instruction, Module, Opcode, Type, Value};
use crate::ops::PREFIX;
use crate::passes::operations;
use crate::unit::Unit;

const ORDERING: [&str; 5] = ["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax", "llvm.usub.sat"];

pub fn narrow(unit: &mut Unit) -> Result {
    unit.module.declare(&format!("{PREFIX}narrow"), Type::i32(), &[Type::i64()]);
    operations::describe(unit)?;
    super::analyse(
        unit,
        Purpose::Sizes,
        |_| true,
        |module, function, ranges, _| narrow_in(module, function, ranges),
    )
}

fn is_wide(value: Value) -> bool {
    value.ty() == Type::i64()
}

fn ordering_intrinsic(instruction: Instruction) -> Option<&'static str> {
    let name = instruction.callee()?.name();
    ORDERING.into_iter().find(|own| name.strip_suffix(".i64") == Some(own))
}

/// The 64-bit values that addresses, comparisons and floats are made from. Others, such as seeds, are left alone.
fn indices(function: Function<'_>) -> HashSet<Value<'_>> {
    use Opcode::*;
    let uses = function
        .instructions()
        .filter(|own| matches!(own.opcode(), Offset | Compare | UnsignedToFloat | SignedToFloat));
    let divisions = function.instructions().filter(|own| {
        matches!(own.opcode(), DivideUnsigned | RemainderUnsigned | DivideSigned | RemainderSigned)
    });
    let (mut pending, mut found) = (
        Vec::from_iter(uses.flat_map(Instruction::operands).chain(divisions.map(|own| *own))),
        HashSet::new(),
    );
    while let Some(value) = pending.pop() {
        if is_wide(value) && found.insert(value) {
            pending.extend(value.as_instruction().into_iter().flat_map(Instruction::operands));
        }
    }
    found
}

fn narrow_in<'m>(module: &'m Module, function: Function<'m>, ranges: &mut Ranges<'m, '_>) -> usize {
    let (flow, indices, mut plans) = (ranges.flow.clone(), indices(function), Vec::new());
    for &block in flow.order.iter().filter(|block| !flow.ends_thread(**block)) {
        for instruction in block.instructions() {
            let is_use = matches!(instruction.opcode(), Opcode::Compare | Opcode::UnsignedToFloat)
                && is_wide(instruction.operands()[0]);
            if (is_use || indices.contains(&instruction))
                && let Some((needs, form)) = ranges.ask(block, |ranges, scope| {
                    plan(instruction, ranges, scope)
                        .or_else(|| Some((plan_unsigned(instruction, ranges, scope)?, Form::Unsigned)))
                })
            {
                ranges.launch.demand(&needs);
                plans.push((instruction, form));
            }
        }
    }
    // A length that a check still reads is worth narrowing for that alone. So is a `usize` argument that multiplies loaded data.
    let is_argument =
        |own: &Instruction| own.opcode() == Opcode::ExtractValue && own.operands()[0].is_parameter();
    let parameters = (0..function.parameter_count()).map(|slot| function.parameter(slot));
    let mut inputs = Vec::new();
    for input in parameters
        .chain(function.instructions().filter(is_argument).map(|own| *own))
        .filter(|own| indices.contains(own))
    {
        let is_factor = |user: Instruction| {
            user.opcode() == Opcode::Multiply && plans.iter().all(|(own, _)| *own != user)
        };
        if (input.is_parameter() || input.instructions_using().any(is_factor))
            && let Some(needs) =
                ranges.small(input, Scope::EVERYWHERE).zip(ranges.not_negative(input, Scope::EVERYWHERE))
        {
            ranges.launch.demand(&needs.0.and(&needs.1));
            inputs.push(input);
        }
    }

    let casts = conversions::plan(function, ranges);
    let sums = signed_sums::plan(ranges, |test| plans.iter().all(|(own, _)| *own != test));

    sums.iter().for_each(|own| signed_sums::rewrite(own, &flow));
    casts.iter().for_each(|own| conversions::rewrite(module, own));
    plans.iter().for_each(|&(instruction, form)| rewrite(module, instruction, form));
    let narrow = module.function(&format!("{PREFIX}narrow")).expect("it is declared");
    for input in inputs {
        // An argument's field is taken out anew at the kernel's start.
        let first = function.first_instruction().expect("it has some");
        let whole = input.as_instruction().map_or(input, |own| *first.insert_copy_before(own));
        let call = first.insert_call_before(narrow, &[Value::i64(0)]).as_instruction().expect("it is a call");
        call.promise_below(1 << 31);
        input.replace_uses_with(first.insert_cast_before(Opcode::ZeroExtend, *call, Type::i64()));
        call.set_operand(0, whole);
    }
    let changed = plans
        .iter()
        .map(|(own, _)| own)
        .chain(casts.iter().map(|own| &own.user))
        .chain(sums.iter().map(|own| &own.test));
    changed.map(|own| weight(flow.depth(own.block()))).sum()
}

type Question<'m> = fn(&mut Ranges<'m, '_>, Value<'m>, Scope) -> Option<Needs>;

/// What fits 32 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// The result does, with a sign.
    Signed,
    /// So do all the operands.
    Exact,
    /// The result does without a sign, and so do the operands where that matters.
    Unsigned,
}

fn plan_unsigned<'m>(
    instruction: Instruction<'m>,
    ranges: &mut Ranges<'m, '_>,
    scope: Scope,
) -> Option<Needs> {
    use Opcode::*;
    let operands = Vec::from_iter(instruction.operands().into_iter().filter(|own| is_wide(*own)));
    let fitting = match instruction.opcode() {
        Add | Subtract | Select | Phi => vec![*instruction],
        Compare if !instruction.as_comparison()?.0.is_signed() => operands,
        ShiftRight if operands[1].as_number()? < 32 => operands,
        Call if ordering_intrinsic(instruction)?.starts_with("llvm.u") => operands,
        _ => return None,
    };
    fitting
        .into_iter()
        .try_fold(Needs::default(), |needs, value| Some(needs.and(&ranges.fits_word(value, scope)?)))
}

/// What narrowing the instruction with a sign needs.
fn plan<'m>(
    instruction: Instruction<'m>,
    ranges: &mut Ranges<'m, '_>,
    scope: Scope,
) -> Option<(Needs, Form)> {
    use Opcode::*;
    let (opcode, operands) = (
        instruction.opcode(),
        Vec::from_iter(instruction.operands().into_iter().filter(|own| is_wide(*own))),
    );
    let mut all = |values: &[Value<'m>], ask: Question<'m>| {
        values.iter().try_fold(Needs::default(), |needs, value| Some(needs.and(&ask(ranges, *value, scope)?)))
    };
    let small: Question<'m> = |ranges, value, scope| ranges.small(value, scope);
    let not_negative: Question<'m> = |ranges, value, scope| ranges.not_negative(value, scope);
    let is_short_shift = operands.get(1).and_then(|by| by.as_number()).is_some_and(|by| by < 31);
    let without_sign: &[Value<'m>] = match opcode {
        ShiftLeft if !is_short_shift => return None,
        Add | Subtract | Multiply | ShiftLeft | And | Or | Xor | Select | Phi => {
            let needs = all(&[*instruction], small)?;
            let can_overflow = !matches!(opcode, And | Xor | Select | Phi);
            let exact = can_overflow.then(|| all(&operands, small)).flatten();
            return Some((
                needs.and(exact.as_ref().unwrap_or(&Needs::default())),
                if exact.is_some() { Form::Exact } else { Form::Signed },
            ));
        }
        // Widening with the sign keeps both kinds of order.
        Compare => &[],
        ShiftRightSigned if is_short_shift => &[],
        ShiftRight if is_short_shift => &operands[..1],
        DivideUnsigned | RemainderUnsigned | UnsignedToFloat => &operands,
        DivideSigned | RemainderSigned => &operands[1..],
        Call if ordering_intrinsic(instruction)? == "llvm.usub.sat" => &operands,
        Call => &[],
        _ => return None,
    };
    Some((all(&operands, small)?.and(&all(without_sign, not_negative)?), Form::Exact))
}

fn rewrite<'m>(module: &'m Module, old: Instruction<'m>, form: Form) {
    use Opcode::*;
    let cut = |at: Instruction<'m>, value| {
        if is_wide(value) { at.insert_cast_before(Truncate, value, Type::i32()) } else { value }
    };
    let (opcode, mut after) = (if old.is_disjoint_or() { Add } else { old.opcode() }, old);
    let operands = if old.is_phi() {
        Vec::new()
    } else {
        Vec::from_iter(old.operands().into_iter().map(|own| cut(old, own)))
    };
    let new = match (opcode, &operands[..]) {
        (Phi, _) => {
            after = old
                .block()
                .instructions()
                .into_iter()
                .find(|own| !own.is_phi())
                .expect("a block has a terminator");
            let mut incoming = Vec::<(_, Value)>::new();
            for (from, value) in old.all_incoming() {
                // Two edges from one block must bring the very same value.
                let earlier = incoming.iter().find(|(own, _)| *own == from).map(|(_, value)| *value);
                incoming.push((from, earlier.unwrap_or_else(|| cut(from.terminator(), value))));
            }
            old.insert_phi_before(Type::i32(), &incoming)
        }
        (Compare, &[a, b]) => {
            return old.replace_uses_with(old.insert_comparison_before(
                old.as_comparison().expect("it is one").0,
                a,
                b,
            ));
        }
        (UnsignedToFloat, &[a]) => {
            return old.replace_uses_with(old.insert_cast_before(SignedToFloat, a, old.ty()));
        }
        (Select, &[condition, a, b]) => old.insert_select_before(condition, a, b),
        (Call, &[a, b, _]) => {
            let name = format!("{}.i32", ordering_intrinsic(old).expect("only those are planned"));
            old.insert_call_before(module.declare(&name, Type::i32(), &[Type::i32(); 2]), &[a, b])
        }
        _ => old.insert_operation_before(opcode, operands[0], operands[1]),
    };
    if form == Form::Exact && matches!(opcode, Add | Subtract | Multiply | ShiftLeft) {
        new.as_instruction().into_iter().for_each(Instruction::promise_no_overflow);
    }
    old.replace_uses_with(after.insert_cast_before(
        if form == Form::Unsigned { ZeroExtend } else { SignExtend },
        new,
        Type::i64(),
    ));
}
