//! Gives each integer its term.

use warpsmith_image::fast::{Operator, Polynomial};

use super::atoms::{Atom, Division, Divisor};
use super::conditions::Comparison;
use super::{Ranges, Reading, Scope, Term, bits_of, is_uniform};
use crate::llvm::{Instruction, Opcode, Predicate, Value};
use crate::ops::Operation;

/// The name of the intrinsic that is called, without its prefix and its types.
pub(super) fn intrinsic(instruction: Instruction) -> Option<String> {
    let name = instruction.callee()?.name();
    Some(name.strip_prefix("llvm.")?.rsplit_once(".i")?.0.into())
}

/// The value under any `freeze`. Only what a race has left is frozen where it matters, and each such `freeze` is its own value.
pub(super) fn thawed(value: Value<'_>) -> Value<'_> {
    let inner =
        value.as_instruction().filter(|own| own.opcode() == Opcode::Freeze).map(|own| own.operands()[0]);
    let is_racy = |inner: &Value| inner.as_instruction().is_some_and(|own| own.opcode() == Opcode::Load);
    inner.filter(|inner| !is_racy(inner) && !inner.is_undefined()).map_or(value, thawed)
}

/// The operation, the reading and the operands, if this is that field of an intrinsic that also tells of an overflow.
pub(super) fn as_checked(value: Value<'_>, field: u32) -> Option<(Opcode, Reading, [Value<'_>; 2])> {
    let part = value
        .as_instruction()
        .filter(|own| own.opcode() == Opcode::ExtractValue && own.field_path() == [field])?;
    let call = part.operands()[0].as_instruction()?;
    let name = intrinsic(call)?;
    let (sign, operation) = name.strip_suffix(".with.overflow")?.split_at(1);
    let opcode =
        [Opcode::Add, Opcode::Subtract, Opcode::Multiply].into_iter().find(|own| own.word() == operation)?;
    Some((
        opcode,
        if sign == "s" { Reading::Signed } else { Reading::Unsigned },
        [call.operands()[0], call.operands()[1]],
    ))
}

pub(super) fn combine(opcode: Opcode, a: Term, b: &Term) -> Term {
    a.join(b, |a, b| match opcode {
        Opcode::Subtract => a - b,
        Opcode::Multiply => a * b,
        _ => a + b,
    })
}

impl<'m> Ranges<'m, '_> {
    /// A polynomial that equals the value, but for a multiple of 2^bits, wherever the facts of the scope hold.
    ///
    /// The operands are worked out anew in each scope, because LLVM moves arithmetic above the tests that guard it.
    pub fn term(&mut self, value: Value<'m>, scope: Scope) -> Term {
        let value = thawed(value);
        if let Some(number) = value.as_signed() {
            return number.into();
        } else if let Some(known) = self.known.terms.get(&(value, scope)) {
            return known.clone();
        }
        self.known.terms.insert((value, scope), Polynomial::lost().into());
        let term = self
            .take_steps(1)
            .then(|| self.argument(value).or_else(|| self.compute(value.as_instruction()?, scope)));
        let term =
            term.flatten().filter(|term| !term.value.is_lost()).unwrap_or_else(|| self.opaque(value, scope));
        self.known.terms.insert((value, scope), term.clone());
        term
    }

    fn compute(&mut self, instruction: Instruction<'m>, scope: Scope) -> Option<Term> {
        use Opcode::*;
        let (opcode, operands, bits) = (instruction.opcode(), instruction.operands(), bits_of(*instruction));
        let (&a, b) = (operands.first().filter(|_| (2..=64).contains(&bits))?, operands.get(1).copied());
        let is_generic = |pointer: Value| pointer.ty().text() == "ptr";
        match opcode {
            Or if instruction.is_disjoint_or() => {
                Some(combine(Add, self.term(a, scope), &self.term(b?, scope)))
            }
            Subtract if let Some(division) = as_remainder(a, b?) => {
                self.divide(division, Atom::Remainder, scope)
            }
            Add | Subtract | Multiply => Some(combine(opcode, self.term(a, scope), &self.term(b?, scope))),
            ShiftLeft => Some(combine(Multiply, self.term(a, scope), &self.power(b?, scope)?)),
            Truncate => Some(self.term(a, scope)),
            PointerToInteger if is_generic(a) => Some(self.term(a, scope)),
            Offset if is_generic(a) => {
                let (constant, indices) = instruction.offset_terms();
                indices.into_iter().try_fold(
                    self.term(a, scope).map(|base| base + constant),
                    |sum, (index, size)| {
                        let index = (bits_of(index) == 64).then(|| self.term(index, scope))?;
                        Some(sum.join(&index, |sum, index| Polynomial::from(size) * index + &sum))
                    },
                )
            }
            ZeroExtend if bits_of(a) == 1 => self.indicator(a, scope),
            SignExtend if bits_of(a) == 1 => Some(self.indicator(a, scope)?.map(|one| -one)),
            ZeroExtend => Some(self.read(a, Reading::Unsigned, scope)),
            SignExtend => Some(self.read(a, Reading::Signed, scope)),
            DivideUnsigned | DivideSigned | RemainderUnsigned | RemainderSigned | ShiftRight
            | ShiftRightSigned => self.division(opcode, a, b?, scope),
            And | Or | Xor => self.bitwise(opcode, a, b?, scope),
            Select => {
                let [then, otherwise] = [b?, operands[2]].map(|arm| self.term(arm, scope));
                let is_chosen = self.indicator(a, scope).filter(|own| is_uniform(&own.value))?;
                let chosen =
                    combine(Multiply, then.less(&otherwise, 0), &is_chosen).join(&otherwise, |a, b| a + b);
                is_uniform(&chosen.value).then_some(chosen)
            }
            Phi if operands.iter().all(|own| *own == a) => Some(self.term(a, scope)),
            Phi => self.counter(instruction, scope),
            ExtractValue => {
                let (opcode, _, [a, b]) = as_checked(*instruction, 0)?;
                Some(combine(opcode, self.term(a, scope), &self.term(b, scope)))
            }
            Call => self.call(instruction, scope),
            _ => None,
        }
    }

    fn call(&mut self, call: Instruction<'m>, scope: Scope) -> Option<Term> {
        let operands = call.operands();
        if let Some(operation) = Operation::called_by(call) {
            return match operation.name {
                "conceal" | "narrow" => Some(self.term(operands[0], scope)),
                "saturate" => {
                    let whole = self.fitted(operands[0], Reading::Unsigned, scope)?;
                    self.fit(whole, Reading::Signed, 32, scope)
                }
                _ => self.place(&operation),
            };
        }
        let (name, &[a, b, _]) = (intrinsic(call)?, &operands[..]) else { return None };
        let (reading, operator) = match &*name {
            "umin" => (Reading::Unsigned, Operator::Min),
            "smin" => (Reading::Signed, Operator::Min),
            "umax" | "usub.sat" | "uadd.sat" => (Reading::Unsigned, Operator::Max),
            "smax" | "abs" => (Reading::Signed, Operator::Max),
            _ => return None,
        };
        if name == "uadd.sat" {
            let sum = combine(Opcode::Add, self.read(a, reading, scope), &self.read(b, reading, scope));
            return self.fit(sum, reading, bits_of(a), scope);
        }
        let a = self.uniform(a, reading, scope)?;
        let b = if name == "abs" { a.clone().map(|own| -own) } else { self.uniform(b, reading, scope)? };
        let chosen = a.join(&b, |a, b| self.launch.derive(operator, &a, b));
        Some(if name == "usub.sat" { chosen.less(&b, 0) } else { chosen })
    }

    /// The value itself, if the host can work it out.
    pub fn uniform(&mut self, value: Value<'m>, reading: Reading, scope: Scope) -> Option<Term> {
        is_uniform(&self.term(value, scope).value).then(|| self.fitted(value, reading, scope))?
    }

    /// 2 to the power of `exponent`, which is that of a shift and so less than 64 wherever the result is used.
    pub(super) fn power(&mut self, exponent: Value<'m>, scope: Scope) -> Option<Term> {
        if let Some(number) = exponent.as_number() {
            return (number < 63).then(|| (1i64 << number).into());
        } else if let Some(own) = self.uniform(exponent, Reading::Unsigned, scope) {
            let is_small = self.launch.not_negative(-own.value.clone() + 30);
            let power = own.map(|own| self.launch.derive(Operator::Shift, &1.into(), &own));
            return Some(power.needing(&is_small)).filter(|_| self.launch.is_possible(&is_small));
        }
        self.term(exponent, scope);
        Some(self.atom(Atom::Power(exponent), [1, 1 << 63]).into())
    }

    fn division(&mut self, opcode: Opcode, a: Value<'m>, b: Value<'m>, scope: Scope) -> Option<Term> {
        use Opcode::*;
        let reading = if opcode == ShiftRightSigned { Reading::Signed } else { Reading::Unsigned };
        let divisor = if matches!(opcode, ShiftRight | ShiftRightSigned) {
            Divisor::Power(b)
        } else {
            Divisor::Value(b)
        };
        let result = if matches!(opcode, RemainderUnsigned | RemainderSigned) {
            Atom::Remainder
        } else {
            Atom::Quotient
        };
        // On numbers that are not negative, a division with a sign is one without.
        let mut needs = super::Needs::default();
        for operand in [a, b].into_iter().filter(|_| matches!(opcode, DivideSigned | RemainderSigned)) {
            needs = needs.and(&self.not_negative(operand, scope)?);
        }
        Some(self.divide(Division::new(a, reading, divisor), result, scope)?.needing(&needs))
    }

    fn bitwise(&mut self, opcode: Opcode, a: Value<'m>, b: Value<'m>, scope: Scope) -> Option<Term> {
        let by_power = |bits: u32| Division::new(a, Reading::Unsigned, Divisor::Number(1 << bits));
        let is_low_mask = |mask: i64| mask > 0 && mask < 1 << 62 && (mask + 1).count_ones() == 1;
        match (opcode, b.as_signed()) {
            (Opcode::Xor, Some(-1)) => return Some(self.term(a, scope).map(|own| -own + -1)),
            (Opcode::And, Some(mask @ (1 | 3 | 7 | 15)))
                if let Some(low) = self.low_bits_of_address(a, mask + 1, scope) =>
            {
                return Some(low);
            }
            // LLVM counts the elements between two pointers so, with a negative constant cut down to the mask.
            (Opcode::And, Some(mask)) if is_low_mask(mask) && mask > u32::MAX.into() => {
                let whole = self.term(a, scope);
                let constant = whole.value.split_at(1)[0].as_number()?;
                let near = whole.map(|own| own + if constant > mask / 2 { -(mask + 1) } else { 0 });
                if let Some(small) = self.fit(near, Reading::Unsigned, 32, scope) {
                    return Some(small);
                }
            }
            (Opcode::And, Some(mask)) if mask != 0 && mask != i64::MIN => {
                // A mask that reaches up to bit 30 keeps all of a small number's high bits.
                let (low, kept) = (mask.trailing_zeros(), mask | ((mask & -mask) - 1));
                let keeps_all = kept == -1 || is_low_mask(kept) && kept >= i32::MAX.into();
                let small =
                    keeps_all.then(|| self.not_negative(a, scope).zip(self.small(a, scope))).flatten();
                if let Some((is_positive, is_small)) = small.filter(|_| low < 31) {
                    let high = self.divide(by_power(low), Atom::Quotient, scope)?;
                    return Some(
                        high.map(|own| own * &(1 << low).into()).needing(&is_positive.and(&is_small)),
                    );
                } else if is_low_mask(mask) {
                    return self.divide(by_power(mask.count_ones()), Atom::Remainder, scope);
                }
            }
            (Opcode::Xor | Opcode::Or, Some(mask)) if is_low_mask(mask) => {
                let low = self.divide(by_power(mask.count_ones()), Atom::Remainder, scope)?;
                let times = Polynomial::from(if opcode == Opcode::Xor { 2 } else { 1 });
                let whole = self.term(a, scope).join(&low, |whole, low| whole + mask - &(times * low));
                // Only while the low bits are all that there is does this say more than the atom's own bounds.
                if self.term(a, scope).value == low.value {
                    return Some(whole);
                }
            }
            _ => {}
        }
        let (a, b) = (self.uniform(a, Reading::Signed, scope)?, self.uniform(b, Reading::Signed, scope)?);
        Some(a.join(&b, |a, b| match opcode {
            Opcode::And => self.launch.derive(Operator::And, &a, b),
            Opcode::Or => self.launch.derive(Operator::Or, &a, b),
            _ => self.launch.derive(Operator::Or, &a, b) - &self.launch.derive(Operator::And, &a, b),
        }))
    }

    /// 1 if the condition holds and else 0, where that has a better form than an atom of its own.
    fn indicator(&mut self, condition: Value<'m>, scope: Scope) -> Option<Term> {
        let Comparison { predicate, a, b } = Comparison::of(condition, true)?;
        let (x, y) = (self.term(a, scope), self.term(b, scope));
        if let Some(Atom::Remainder(division)) = x.value.as_symbol().and_then(|symbol| self.atom_of(symbol))
            && (predicate, b.as_number()) == (Predicate::Unequal, Some(0))
        {
            // That is how `div_ceil` and `step_by` round up.
            let whole = self.fitted(a, Reading::Unsigned, scope)?;
            let [up, down] =
                [Atom::Ceiling, Atom::Quotient].map(|result| self.divide(division, result, scope));
            return Some(up?.less(&down?, 0).needing(&whole.needs));
        } else if !is_uniform(&x.value) || !is_uniform(&y.value) {
            return None;
        }
        let margin = self.margin(Comparison { predicate, a, b }, scope)?;
        Some(margin.map(|own| {
            let positive = self.launch.derive(Operator::Max, &(own + 1), &0.into());
            self.launch.derive(Operator::Min, &positive, &1.into())
        }))
    }
}

/// The division whose remainder `a - b` is, if `b` is `a / d * d`.
fn as_remainder<'m>(a: Value<'m>, b: Value<'m>) -> Option<Division<'m>> {
    let [x, y] = b.operands_of(Opcode::Multiply)?.map(thawed);
    [(x, y), (y, x)].into_iter().find_map(|(quotient, factor)| {
        let [dividend, divisor] = quotient.operands_of(Opcode::DivideUnsigned)?.map(thawed);
        (dividend == thawed(a) && divisor == factor)
            .then(|| Division::new(a, Reading::Unsigned, Divisor::Value(divisor)))
    })
}
