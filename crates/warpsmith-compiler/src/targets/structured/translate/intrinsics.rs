//! LLVM's own functions that only compute.

use super::super::build::Int;
use super::super::form::{Op, Ty, Val};
use super::Translator;
use super::arithmetic::Lane;
use super::values::{lanes, types};
use crate::llvm::{Predicate, Type, Value};

impl<'m> Translator<'_, 'm> {
    /// `name` follows `llvm.`, and may end in the types of the function's overload.
    pub(super) fn intrinsic(&self, name: &str, ty: Type, operands: &[Value<'m>]) -> Vec<Val> {
        let parts = Vec::from_iter(name.split('.'));
        let unknown = |ty| self.refuse(format!("it has LLVM's operation `{name}`"), ty);
        match parts[..] {
            [operation, "with", "overflow", ..] if !operands[0].ty().is_vector() => {
                let [x, y] = [0, 1].map(|place| self.int(operands[place].ty(), &self.get(operands[place])));
                let (result, overflows) = self.overflowing(operation, &x, &y);
                [self.leaves_of_int(operands[0].ty(), result), vec![overflows]].concat()
            }
            ["vector", "reduce", operation, ..] if operands.len() == 1 => {
                let (all, lane) = (self.get(operands[0]), lanes(operands[0].ty()).0);
                let combine = |x: Option<Vec<Val>>, y: &[Val]| {
                    self.on_numbers(
                        &[operation],
                        ty,
                        &[Lane { ty: lane, leaves: x? }, Lane { ty: lane, leaves: y.into() }],
                    )
                };
                let mut lanes = all.chunks(types(lane).len());
                let first = lanes.next().map(Vec::from);
                lanes.fold(first, combine).unwrap_or_else(|| unknown(ty))
            }
            _ if lanes(ty).0.scalar_bits().is_none() || operands.is_empty() => unknown(ty),
            _ => self.each_lane(ty, operands, |lane, all| {
                self.on_numbers(&parts, lane, all).unwrap_or_else(|| unknown(lane))
            }),
        }
    }

    fn on_numbers(&self, name: &[&str], ty: Type, operands: &[Lane]) -> Option<Vec<Val>> {
        let first = &operands[0];
        match name {
            ["expect" | "canonicalize" | "arithmetic", ..] => Some(first.leaves.clone()),
            ["is", "constant", ..] => Some(vec![false.into()]),
            _ if first.ty.float_bits().is_some() => {
                self.on_floats(name, ty, &Vec::from_iter(operands.iter().map(|own| own.leaves[0])))
            }
            _ => {
                first.ty.integer_bits()?;
                let all = Vec::from_iter(operands.iter().map(|own| self.int(own.ty, &own.leaves)));
                Some(self.leaves_of_int(ty, self.on_integers(name, ty.scalar_bits()?, &all)?))
            }
        }
    }

    fn on_floats(&self, name: &[&str], ty: Type, operands: &[Val]) -> Option<Vec<Val>> {
        let (b, x) = (self.b, operands[0]);
        let unary = |op| b.op(op, x.ty(), &[x]);
        Some(vec![match name[0] {
            "fabs" => b.abs(x),
            "copysign" => b.copy_sign(x, operands[1]),
            "fma" | "fmuladd" => b.mul_add(x, operands[1], operands[2]),
            "sqrt" => b.root(x),
            // Not every driver keeps the sign of a result that is zero.
            "floor" => b.copy_sign(unary(Op::Floor), x),
            "ceil" => b.copy_sign(unary(Op::Ceil), x),
            "trunc" => b.copy_sign(unary(Op::Trunc), x),
            "rint" | "nearbyint" | "roundeven" => b.copy_sign(unary(Op::RoundEven), x),
            "round" => b.round(x),
            own @ ("minnum" | "maxnum" | "minimumnum" | "maximumnum" | "minimum" | "maximum") => {
                b.extreme(x, operands[1], own.starts_with("max"), !own.ends_with("num"))
            }
            "is" => b.is_in_classes(x, operands[1].constant()?),
            own @ ("fptoui" | "fptosi") => {
                let width = ty.integer_bits().filter(|width| *width <= 64)?;
                return Some(self.leaves_of_int(ty, b.saturating_int_of_float(x, width, own == "fptosi")));
            }
            _ => return None,
        }])
    }

    fn on_integers(&self, name: &[&str], width: u32, operands: &[Int]) -> Option<Int> {
        let (b, x, y) = (self.b, &operands[0], &operands[operands.len().min(2) - 1]);
        let count = |word| b.resize(&Int::of(word), width);
        let first_if = |predicate| b.select_int(self.compare(predicate, x, y), x, y);
        Some(match *name {
            ["add"] => b.sum(x, y),
            ["mul"] => b.product(x, y),
            ["and"] => b.each_limb(Op::And, x, y),
            ["or"] => b.each_limb(Op::Or, x, y),
            ["xor"] => b.each_limb(Op::Xor, x, y),
            ["umin", ..] => first_if(Predicate::Below),
            ["umax", ..] => first_if(Predicate::Above),
            ["smin", ..] => first_if(Predicate::SignedBelow),
            ["smax", ..] => first_if(Predicate::SignedAbove),
            ["abs", ..] => b.negated_if(b.is_negative(x), x),
            ["ctpop", ..] => count(b.count_ones(x)),
            ["ctlz", ..] => count(b.leading_zeros(x)),
            ["cttz", ..] => count(b.trailing_zeros(x)),
            [own @ ("bswap" | "bitreverse"), ..] => b.reverse(x, own == "bswap"),
            // NVIDIA's driver refuses the difference of two comparisons.
            [own @ ("ucmp" | "scmp"), ..] => {
                let (below, zero) = (
                    if own == "ucmp" { Predicate::Below } else { Predicate::SignedBelow },
                    Int::constant(width, &[]),
                );
                let otherwise = b.select_int(b.are_equal(x, y), &zero, &zero.like(1));
                b.select_int(self.compare(below, x, y), &zero.all_ones(), &otherwise)
            }
            [own @ ("fshl" | "fshr"), ..] => {
                let distance = match width.is_power_of_two() {
                    true => b.and(b.low_word(&operands[2]), width - 1),
                    false => b.low_word(&b.divide(&operands[2], &x.like(width.into()))[1]),
                };
                let [(op, moved), (back, entering)] = match own {
                    "fshl" => [(Op::ShiftLeft, x), (Op::ShiftRight, y)],
                    _ => [(Op::ShiftRight, y), (Op::ShiftLeft, x)],
                };
                // Two shifts in a row make one by the whole width give zero.
                let entering = match b.subtract(width.into(), distance) {
                    rest @ Val::Constant(_, bits) if bits < width.into() => b.shift(back, entering, rest),
                    rest => b.shift(back, &b.shift(back, entering, 1.into()), b.subtract(rest, 1)),
                };
                b.each_limb(Op::Or, &b.shift(op, moved, distance), &entering)
            }
            [own @ ("uadd" | "usub" | "sadd" | "ssub"), "sat", ..] => {
                let (result, overflows) = self.overflowing(own, x, y);
                let limit = match own {
                    "uadd" => x.all_ones(),
                    "usub" => x.like(0),
                    _ => b.select_int(
                        b.is_negative(x),
                        &x.sign_bit(),
                        &b.each_limb(Op::Xor, &x.sign_bit(), &x.all_ones()),
                    ),
                };
                b.select_int(overflows, &limit, &result)
            }
            _ => return None,
        })
    }

    /// The wrapped result of an operation such as `sadd`, and whether it is not the exact one.
    fn overflowing(&self, operation: &str, x: &Int, y: &Int) -> (Int, Val) {
        let (b, is_signed) = (self.b, operation.starts_with('s'));
        let result = match &operation[1..] {
            "add" => b.sum(x, y),
            "sub" => b.difference(x, y),
            _ => {
                let widen = |own: &Int| {
                    if is_signed { b.resize_signed(own, 2 * x.width) } else { b.resize(own, 2 * x.width) }
                };
                let whole = b.product(&widen(x), &widen(y));
                let result = b.resize(&whole, x.width);
                let overflows = b.not(b.are_equal(&widen(&result), &whole));
                return (result, overflows);
            }
        };
        let overflows = match operation {
            "uadd" => b.is_below(&result, x),
            "usub" => b.is_below(x, y),
            // A sum is below its first term exactly if the second is negative, and a difference is above it then.
            "sadd" => b.op(Op::Xor, Ty::Bool, &[b.is_signed_below(&result, x), b.is_negative(y)]),
            _ => b.op(Op::Xor, Ty::Bool, &[b.is_signed_below(x, &result), b.is_negative(y)]),
        };
        (result, overflows)
    }
}
