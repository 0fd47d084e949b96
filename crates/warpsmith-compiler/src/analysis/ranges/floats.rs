//! Bounds an integer that is cast from a float, where that float was clamped to whole numbers first.
//!
//! ```text
//! x.clamp(0.0, (width - 1) as f32) as usize        is at most width - 1
//! ```
//!
//! A float holds each small whole number exactly. No way of rounding carries a value past a number that it can hold, so such a
//! bound lasts through sums, `floor` and the like, and the cast itself. A NaN is cast to 0, so 0 must lie within the bound too.

use warpsmith_image::fast::Operator;

use super::{Ranges, Reading, Scope, Term};
use crate::llvm::{Opcode, Value};

/// An `f32` holds every whole number up to twice this.
const EXACT: i64 = 1 << 23;
const MOST_LEVELS: usize = 8;

/// The float times a sign is at most this number, unless it is a NaN.
struct Limit {
    term: Term,
    may_be_nan: bool,
}

/// The name of the intrinsic that gives a float, without its type, and its arguments.
fn as_intrinsic(value: Value<'_>) -> Option<(String, Vec<Value<'_>>)> {
    let call = value.as_instruction()?;
    let name = call.callee()?.name();
    Some((name.strip_prefix("llvm.")?.split_once('.')?.0.into(), call.operands()))
}

impl<'m> Ranges<'m, '_> {
    /// The facts of `own`, which is the number that a saturating cast makes of `float`.
    pub(super) fn facts_of_cast(
        &mut self,
        own: &Term,
        float: Value<'m>,
        reading: Reading,
        scope: Scope,
    ) -> Vec<Term> {
        let signs: &[i64] = if reading == Reading::Signed { &[1, -1] } else { &[1] };
        let facts = signs.iter().filter_map(|&sign| {
            let limit = self.limit(float, sign, scope, MOST_LEVELS)?.term;
            let holds_zero = self.launch.not_negative(limit.value.clone());
            Some(limit.less(&own.clone().map(|own| own * &sign.into()), 0).needing(&holds_zero))
        });
        facts.collect()
    }

    fn limit(&mut self, float: Value<'m>, sign: i64, scope: Scope, levels: usize) -> Option<Limit> {
        let levels =
            levels.checked_sub(1).filter(|_| float.ty().float_bits() >= Some(32) && self.take_steps(1))?;
        let rounded_up = |value: Value, sign: i64| {
            let number = value.as_float().filter(|own| own.abs() < EXACT as f64)?;
            Some((number * sign as f64).ceil() as i64)
        };
        if let Some(number) = rounded_up(float, sign) {
            return Some(Limit { term: number.into(), may_be_nan: false });
        }
        let instruction = float.as_instruction()?;
        let found = match (instruction.opcode(), &instruction.operands()[..]) {
            (opcode @ (Opcode::UnsignedToFloat | Opcode::SignedToFloat), &[whole]) => {
                let reading =
                    if opcode == Opcode::SignedToFloat { Reading::Signed } else { Reading::Unsigned };
                Limit {
                    term: self.uniform(whole, reading, scope)?.map(|own| own * &sign.into()),
                    may_be_nan: false,
                }
            }
            (opcode @ (Opcode::FloatAdd | Opcode::FloatSubtract), &[a, b]) => {
                let more = rounded_up(b, if opcode == Opcode::FloatAdd { sign } else { -sign })?;
                let Limit { term, may_be_nan } = self.limit(a, sign, scope, levels)?;
                Limit { term: term.map(|own| own + more), may_be_nan }
            }
            (Opcode::Select, &[condition, a, b]) => {
                return self.limit_of_choice(condition, [a, b], sign, scope, levels);
            }
            _ => {
                let (name, arguments) = as_intrinsic(float)?;
                let mut of = |at: usize| self.limit(arguments[at], sign, scope, levels);
                return match (&*name, sign) {
                    ("floor" | "ceil" | "trunc" | "rint" | "roundeven", _) => of(0),
                    // These give the other operand if one is a quiet NaN.
                    ("minnum" | "minimumnum", 1) | ("maxnum" | "maximumnum", -1) => {
                        let limit = [1, 0].into_iter().find_map(|at| of(at).filter(|own| !own.may_be_nan))?;
                        Some(Limit { may_be_nan: true, ..limit })
                    }
                    ("minnum" | "minimumnum" | "maxnum" | "maximumnum", _) => {
                        let both = [of(0)?, of(1)?];
                        Some(self.greater(both))
                    }
                    _ => None,
                };
            }
        };
        let is_exact =
            [1, -1].map(|side| self.launch.not_negative(found.term.value.clone() * &side.into() + 2 * EXACT));
        Some(Limit { term: found.term.needing(&is_exact[0]).needing(&is_exact[1]), ..found })
    }

    /// `clamp` is made of choices such as `if x > high { high } else { x }`.
    fn limit_of_choice(
        &mut self,
        condition: Value<'m>,
        [a, b]: [Value<'m>; 2],
        sign: i64,
        scope: Scope,
        levels: usize,
    ) -> Option<Limit> {
        let first = self.limit(a, sign, scope, levels)?;
        let (beyond, mirrored) =
            if sign > 0 { (["ogt", "oge"], ["olt", "ole"]) } else { (["olt", "ole"], ["ogt", "oge"]) };
        let cuts_off = condition.as_float_comparison().is_some_and(|(name, sides)| {
            beyond.contains(&name) && sides == [b, a] || mirrored.contains(&name) && sides == [a, b]
        });
        if cuts_off && !first.may_be_nan {
            return Some(Limit { may_be_nan: true, ..first });
        }
        let second = self.limit(b, sign, scope, levels)?;
        Some(self.greater([first, second]))
    }

    fn greater(&mut self, [a, b]: [Limit; 2]) -> Limit {
        let term = a.term.join(&b.term, |a, b| self.launch.derive(Operator::Max, &a, b));
        Limit { term, may_be_nan: a.may_be_nan || b.may_be_nan }
    }
}
