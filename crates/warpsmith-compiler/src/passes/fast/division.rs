//! Turns a division by a number that the whole launch shares into a product. A GPU has no instruction that divides.
//!
//! For `s = ceil(log2 d)` and `m = floor(2^32 * (2^s - d) / d) + 1`, the quotient of any 32-bit `x` is
//! `((x * m >> 32) + x) >> s` (Granlund and Montgomery, 1994). The launcher works out `m` and `s`. The sum fits 32 bits if
//! `x` is at most 2^31, which the absolute value of a number with a sign is.
//!
//! ```text
//! before:  x / d
//! after:   ((x * passed(0) >> 32) + x) >> passed(1)
//! ```

use super::weight;
use crate::Result;
use crate::analysis::ranges::{Purpose, Ranges, Reading};
use crate::llvm::{Function, Instruction, Module, Opcode, Predicate, Type, Value};
use crate::unit::Unit;

/// Gives the value of this place among those that the launcher passes.
const PASSED: &str = "warpsmith.passed";
/// A division takes about twenty instructions, and this takes three.
const SAVED: usize = 16;

pub fn multiply(unit: &mut Unit) -> Result {
    super::analyse(unit, Purpose::Sizes, |_| true, |module, _, ranges, _| multiply_in(module, ranges))
}

fn multiply_in<'m>(module: &'m Module, ranges: &mut Ranges<'m, '_>) -> usize {
    use Opcode::*;
    let (flow, mut plans) = (ranges.flow.clone(), Vec::new());
    for division in
        flow.order.iter().flat_map(|block| block.instructions()).filter(|own| own.ty() == Type::i32())
    {
        let is_signed = matches!(division.opcode(), DivideSigned | RemainderSigned);
        let (&[x, d], true) = (
            &division.operands()[..],
            is_signed || matches!(division.opcode(), DivideUnsigned | RemainderUnsigned),
        ) else {
            continue;
        };
        let scope = ranges.scope_of(division.block());
        if d.as_number().is_none()
            && let Some(divisor) = ranges.uniform(d, Reading::Signed, scope)
            && let Some(needs) = ranges.not_negative(d, scope)
            && let Some(places) = ranges.reciprocal(&divisor.value)
        {
            let small = ranges.not_negative(x, scope);
            ranges.launch.demand(&needs.and(&divisor.needs).and(&small.clone().unwrap_or_default()));
            plans.push((division, places, is_signed && small.is_none(), is_signed || small.is_some()));
        }
    }
    for &(division, places, has_sign, is_small) in &plans {
        let passed = module.declare(PASSED, Type::i32(), &[Type::i32()]);
        passed.touch_no_memory();
        let [multiplier, shift] =
            places.map(|place| division.insert_call_before(passed, &[Value::i32(place as u32)]));
        rewrite(division, [multiplier, shift], has_sign, is_small);
    }
    plans.iter().map(|(division, ..)| SAVED * weight(flow.depth(division.block()))).sum()
}

fn rewrite<'m>(old: Instruction<'m>, [multiplier, shift]: [Value<'m>; 2], has_sign: bool, is_small: bool) {
    use Opcode::*;
    let make = |opcode, a, b| old.insert_operation_before(opcode, a, b);
    let widen = |value| old.insert_cast_before(ZeroExtend, value, Type::i64());
    let cut = |value| old.insert_cast_before(Truncate, value, Type::i32());
    let (x, zero) = (old.operands()[0], Value::i32(0));
    let is_negative = has_sign.then(|| old.insert_comparison_before(Predicate::SignedBelow, x, zero));
    let with_sign = |value| {
        is_negative.map_or(value, |sign| old.insert_select_before(sign, make(Subtract, zero, value), value))
    };
    let size = with_sign(x);
    let high = make(ShiftRight, make(Multiply, widen(size), widen(multiplier)), Value::i64(32));
    let quotient = with_sign(match is_small {
        true => make(ShiftRight, make(Add, cut(high), size), shift),
        false => cut(make(ShiftRight, make(Add, high, widen(size)), widen(shift))),
    });
    old.replace_uses_with(match old.opcode() {
        DivideUnsigned | DivideSigned => quotient,
        _ => make(Subtract, x, make(Multiply, quotient, old.operands()[1])),
    });
}

/// Has a fast entry read those values from its parameters, of which `first` is the first that the launcher adds.
pub(super) fn take_passed(function: Function, first: usize) {
    for call in
        function.instructions().filter(|own| own.callee().is_some_and(|callee| callee.name() == PASSED))
    {
        let place = call.operands()[0].as_number().expect("it is a constant");
        call.replace_uses_with(function.parameter(first + place as usize));
    }
}
