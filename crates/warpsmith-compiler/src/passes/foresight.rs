//! Writes the test of whether a loop's next turns will all pass their foreseeable tests.
//!
//! In general it works out each of those turns in advance. A comparison of a counter with a fixed limit needs only one test
//! for them all.
//!
//! ```text
//! before:  i < len in each of 4 turns, with i += 2
//! after:   i < len.saturating_sub(6)
//! ```

use std::collections::HashMap;

use crate::analysis::turns::{Loop, Test};
use crate::llvm::{Instruction, Module, Opcode, Predicate, Type, Value};

pub struct Foresight<'m, 'l> {
    module: &'m Module,
    turns: &'l Loop<'m>,
    /// What is worked out comes before this branch, whose block leads into the loop.
    place: Instruction<'m>,
    /// The loop's values, each in some turn from now.
    known: HashMap<(Value<'m>, usize), Value<'m>>,
    /// What has to hold.
    conditions: Vec<Value<'m>>,
}

impl<'m, 'l> Foresight<'m, 'l> {
    pub fn new(module: &'m Module, turns: &'l Loop<'m>, place: Instruction<'m>) -> Self {
        Self { module, turns, place, known: HashMap::new(), conditions: Vec::new() }
    }

    /// Requires the tests to pass in `count` turns, but for those that end the last one.
    pub fn require_tests(&mut self, tests: &[Test<'m>], count: usize) {
        for test in tests {
            let count = count - usize::from(test.is_last);
            if count > 1 && self.require_of_counter(test, count as i64 - 1).is_some() {
                continue;
            }
            for turn in 0..count {
                let condition = self.value_in(test.condition, turn);
                self.conditions.push(self.place.insert_outcome_before(condition, test.outcome));
            }
        }
    }

    /// Requires an index of 32 bits to stay below a length while it moves on `by` that much. Returns its value in this turn.
    pub fn require_below(&mut self, index: Value<'m>, len: Value<'m>, by: i64) -> Value<'m> {
        let first = self.place.insert_freeze_before(self.value_in(index, 0));
        self.require(
            Predicate::Below,
            first,
            self.place.insert_cast_before(Opcode::Truncate, len, Type::i32()),
            by,
        );
        first
    }

    /// Whether all that was required holds.
    pub fn into_condition(self) -> Value<'m> {
        // A turn that would not have run can make poison. Any answer is right then, because the loop is left before it.
        let frozen = self.conditions.into_iter().map(|condition| self.place.insert_freeze_before(condition));
        frozen.fold(Value::bool(true), |all, next| self.place.insert_operation_before(Opcode::And, next, all))
    }

    /// Whether a test passes in all the turns that `end` allows, if both compare a value that counts up by 1 with a fixed one.
    pub fn passes_until(
        module: &'m Module,
        turns: &'l Loop<'m>,
        test: &Test<'m>,
        end: &Test<'m>,
    ) -> Option<Value<'m>> {
        let place = turns.before.terminator();
        let mut own = Self::new(module, turns, place);
        let counts_up = |&(predicate, moving, _): &(Predicate, Value<'m>, Value<'m>)| {
            let mut widened = Vec::new();
            matches!(predicate, Predicate::Unequal | Predicate::Below)
                && moving.ty() == Type::i64()
                && turns.step_of(moving, &mut widened) == Some(1)
                && widened.is_empty()
        };
        let sides = [own.sides_of(test).filter(counts_up)?, own.sides_of(end).filter(counts_up)?];
        // Each passes exactly this many times in a row.
        let [passes, more] =
            sides.map(|(predicate, moving, limit)| match (predicate, own.value_in(moving, 0)) {
                (Predicate::Unequal, first) => place.insert_operation_before(Opcode::Subtract, limit, first),
                (_, first) => place.insert_call_before(
                    module.declare("llvm.usub.sat.i64", Type::i64(), &[Type::i64(); 2]),
                    &[limit, first],
                ),
            });
        Some(place.insert_freeze_before(place.insert_comparison_before(Predicate::Above, passes, more)))
    }

    /// How a test compares a value of the loop with a fixed one, and those two.
    fn sides_of(&self, test: &Test<'m>) -> Option<(Predicate, Value<'m>, Value<'m>)> {
        let (predicate, [a, b]) = test.condition.as_comparison()?;
        let predicate = if test.outcome { predicate } else { predicate.inverse() };
        match [a, b].map(|side| self.turns.inside(side).is_some()) {
            [true, false] => Some((predicate, a, b)),
            [false, true] => Some((predicate.swapped(), b, a)),
            _ => None,
        }
    }

    fn value_in(&mut self, value: Value<'m>, turn: usize) -> Value<'m> {
        let Some(own) = self.turns.inside(value) else { return value };
        if let Some(known) = self.known.get(&(value, turn)) {
            return *known;
        }
        let result = match (own.incoming(self.place.block()), own.incoming(self.turns.latch)) {
            (Some(first), _) if turn == 0 => first,
            (_, Some(next)) => self.value_in(next, turn - 1),
            _ => {
                let operands =
                    Vec::from_iter(own.operands().into_iter().map(|operand| self.value_in(operand, turn)));
                let copy = self.place.insert_copy_before(own);
                operands.into_iter().enumerate().for_each(|(at, operand)| copy.set_operand(at, operand));
                *copy
            }
        };
        self.known.insert((value, turn), result);
        result
    }

    /// Requires a test to pass now and in `more` further turns, if it compares a value that has a constant step with a fixed one.
    fn require_of_counter(&mut self, test: &Test<'m>, more: i64) -> Option<()> {
        let (predicate, moving, limit) = self.sides_of(test).filter(|(own, ..)| *own != Predicate::Equal)?;
        // How far a value moves in those turns. That must be a small part of its type's range.
        let (turns, mut widened) = (self.turns, Vec::new());
        let travel = |value: Value<'m>, widened: &mut _| {
            let bits = value
                .ty()
                .integer_bits()
                .filter(|bits| (8..=64).contains(bits) && !value.ty().is_pointer())?;
            turns
                .step_of(value, widened)?
                .checked_mul(more)
                .filter(|own| *own != 0 && own.unsigned_abs() < 1 << (bits - 2))
        };
        let mut bounds = vec![(predicate, moving, limit, travel(moving, &mut widened)?)];
        for widening in widened {
            let narrow = widening.operands()[0];
            let (ones, by) = (narrow.ty().constant(-1), travel(narrow, &mut Vec::new())?);
            bounds.push(match widening.opcode() {
                Opcode::ZeroExtend => (Predicate::AtMost, narrow, ones, by),
                _ => (Predicate::SignedAtMost, narrow, narrow.ty().constant(greatest(narrow.ty())), by),
            });
        }
        for (predicate, moving, limit, by) in bounds {
            let first = self.value_in(moving, 0);
            self.require(predicate, first, limit, by);
        }
        Some(())
    }

    /// Requires that each number from `first` to `first + by` compares so with `limit`. For an order, none may wrap.
    fn require(&mut self, predicate: Predicate, first: Value<'m>, limit: Value<'m>, by: i64) {
        use Predicate::*;
        let (place, ty) = (self.place, first.ty());
        let compare = |predicate, a, b| place.insert_comparison_before(predicate, a, b);
        let flipped = |value| place.insert_operation_before(Opcode::Xor, value, ty.constant(-1));
        let (is_signed, is_strict) = (predicate.is_signed(), matches!(predicate, Below | SignedBelow));
        match predicate {
            // Flipping all bits reverses both orders.
            Above | AtLeast | SignedAbove | SignedAtLeast => {
                self.require(predicate.swapped(), flipped(first), flipped(limit), -by)
            }
            Unequal => {
                let [to, from] = if by > 0 { [limit, first] } else { [first, limit] };
                let gap = place.insert_operation_before(Opcode::Subtract, to, from);
                self.conditions.push(compare(Above, gap, ty.constant(by.abs())));
            }
            _ if by < 0 => {
                let (at_least, least) = if is_signed { (SignedAtLeast, !greatest(ty)) } else { (AtLeast, 0) };
                self.conditions.extend([
                    compare(predicate, first, limit),
                    compare(at_least, first, ty.constant(least - by)),
                ]);
            }
            _ => {
                let name = format!("llvm.{}sub.sat.{}", if is_signed { "s" } else { "u" }, ty.text());
                let less = ty.constant(by - i64::from(!is_strict));
                let end = place.insert_call_before(self.module.declare(&name, ty, &[ty; 2]), &[limit, less]);
                self.conditions.push(compare(if is_signed { SignedBelow } else { Below }, first, end));
            }
        }
    }
}

/// The greatest number of a type, read with a sign.
fn greatest(ty: Type) -> i64 {
    i64::MAX >> (64 - ty.integer_bits().expect("it is a type of integers"))
}
