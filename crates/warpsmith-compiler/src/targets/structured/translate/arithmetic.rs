//! The instructions that only compute.

use super::super::build::Int;
use super::super::form::{Op, Ty, Val};
use super::Translator;
use super::values::{lanes, member, types};
use crate::llvm::{Opcode, Predicate, Type, Value};

/// One lane of an operand.
pub struct Lane {
    pub ty: Type,
    pub leaves: Vec<Val>,
}

impl<'m> Translator<'_, 'm> {
    /// The leaves of an instruction or of a constant expression.
    pub(super) fn compute(&self, value: Value<'m>, opcode: Opcode, operands: &[Value<'m>]) -> Vec<Val> {
        let (b, ty, first) = (self.b, value.ty(), operands[0]);
        let instruction = || value.as_instruction().expect("no constant has this opcode");
        let as_own = |pointer| self.pointer_as(pointer, self.pointers.reach(value));
        match opcode {
            Opcode::SpaceCast | Opcode::Freeze | Opcode::BitCast if ty.is_pointer() => vec![as_own(first)],
            Opcode::Select if ty.is_pointer() => {
                vec![b.select(self.get(first)[0], as_own(operands[1]), as_own(operands[2]))]
            }
            Opcode::Offset if ty.is_pointer() => {
                let (start, (constant, terms)) = (as_own(first), self.layout.offset_terms(value));
                let step = |address: Val, (index, size): (Value<'m>, i64)| {
                    let index = b.resize_signed(&self.int(index.ty(), &self.get(index)), start.ty().bits());
                    b.add(address, b.multiply(index.limbs[0], start.ty().of(size.cast_unsigned())))
                };
                vec![b.add(terms.into_iter().fold(start, step), start.ty().of(constant.cast_unsigned()))]
            }
            Opcode::Compare if first.ty().is_pointer() => {
                let (predicate, _) = value.as_comparison().expect("it is one");
                let [x, y] = [first, operands[1]].map(|own| self.pointers.reach(own).tag());
                // Offsets can be a little below zero.
                let number = |own| {
                    if x.is_some() && x == y { b.xor(self.get(own)[0], 1 << 31) } else { self.wide(own)[0] }
                };
                vec![self.compare(predicate, &Int::of(number(first)), &Int::of(number(operands[1])))]
            }
            Opcode::Freeze | Opcode::SpaceCast => self.get(first),
            Opcode::BitCast => self.unpack(ty, &self.pack(first.ty(), &self.get(first))),
            Opcode::ExtractValue => self.out_of_wide(
                value,
                self.get(first)[member(first.ty(), &instruction().field_path()).1].into(),
            ),
            Opcode::InsertValue => {
                let mut whole = self.get(first);
                whole.splice(member(ty, &instruction().field_path()).1, self.wide(operands[1]));
                whole
            }
            Opcode::ExtractElement => {
                let (whole, index) = (self.get(first), self.index(operands[1]));
                let lanes = (0..).zip(whole.chunks(types(ty).len()));
                let chosen = lanes
                    .fold(whole[..types(ty).len()].to_vec(), |other, (place, own): (u32, _)| {
                        self.select_all(b.equal(index, place), own, &other)
                    });
                self.out_of_wide(value, chosen)
            }
            Opcode::InsertElement => {
                let (new, index) = (self.wide(operands[1]), self.index(operands[2]));
                let lane = |(place, own): (u32, &[Val])| self.select_all(b.equal(index, place), &new, own);
                (0..).zip(self.get(first).chunks(new.len())).flat_map(lane).collect()
            }
            Opcode::Shuffle => {
                let (both, (lane, count)) = ([self.get(first), self.get(operands[1])].concat(), lanes(ty));
                let size = types(lane).len();
                (0..count)
                    .flat_map(|place| &both[size * instruction().shuffled(place).unwrap_or(0)..][..size])
                    .copied()
                    .collect()
            }
            Opcode::Select if !first.ty().is_vector() => {
                self.select_all(self.get(first)[0], &self.get(operands[1]), &self.get(operands[2]))
            }
            Opcode::FloatAdd | Opcode::FloatSubtract
                if let Some(fused) = self.fused(value, opcode, operands) =>
            {
                vec![fused]
            }
            _ => self.out_of_wide(
                value,
                self.each_lane(ty, operands, |lane, all| self.in_one_lane(value, opcode, lane, all)),
            ),
        }
    }

    fn index(&self, value: Value<'m>) -> Val {
        self.b.low_word(&self.int(value.ty(), &self.get(value)))
    }

    fn select_all(&self, condition: Val, then: &[Val], otherwise: &[Val]) -> Vec<Val> {
        then.iter()
            .zip(otherwise)
            .map(|(then, otherwise)| self.b.select(condition, *then, *otherwise))
            .collect()
    }

    /// A sum with a product as one multiply-add, if the kernel allows that.
    fn fused(&self, sum: Value<'m>, opcode: Opcode, operands: &[Value<'m>]) -> Option<Val> {
        let may_fuse = |own: Value| {
            own.as_instruction().is_some_and(|own| own.may_fuse()) && own.ty().float_bits().is_some()
        };
        let product = |own: &Value<'m>| {
            own.operands_of(Opcode::FloatMultiply).filter(|_| may_fuse(*own) && may_fuse(sum))
        };
        let (place, [x, y]) =
            operands.iter().enumerate().find_map(|(place, own)| Some((place, product(own)?)))?;
        let signed =
            |own, place| if opcode == Opcode::FloatSubtract && place == 1 { self.b.negate(own) } else { own };
        let [x, y, term] = [x, y, operands[1 - place]].map(|own| self.get(own)[0]);
        Some(self.b.mul_add(signed(x, place), y, signed(term, 1 - place)))
    }

    /// Gives `work` the type of a lane of the result, and that lane of each operand. An operand that is no vector serves all lanes.
    pub(super) fn each_lane(
        &self,
        ty: Type,
        operands: &[Value<'m>],
        work: impl Fn(Type, &[Lane]) -> Vec<Val>,
    ) -> Vec<Val> {
        let (all, (result, count)) =
            (Vec::from_iter(operands.iter().map(|own| (lanes(own.ty()), self.wide(*own)))), lanes(ty));
        let one = |place: usize| {
            let lane = |((ty, count), leaves): &((Type, usize), Vec<Val>)| {
                let size = leaves.len() / count;
                Lane { ty: *ty, leaves: leaves[place % count * size..][..size].into() }
            };
            work(result, &Vec::from_iter(all.iter().map(lane)))
        };
        (0..count).flat_map(one).collect()
    }

    fn in_one_lane(&self, value: Value<'m>, opcode: Opcode, ty: Type, operands: &[Lane]) -> Vec<Val> {
        let (b, x, y) = (self.b, operands[0].leaves[0], operands[operands.len() - 1].leaves[0]);
        let int = |place: usize| self.int(operands[place].ty, &operands[place].leaves);
        let (width, own) = (ty.scalar_bits().unwrap_or(0), types(ty).first().copied().unwrap_or(Ty::Bool));
        let bitwise = |op| {
            if own == Ty::Bool {
                vec![b.op(op, own, &[x, y])]
            } else {
                b.each_limb(op, &int(0), &int(1)).limbs
            }
        };
        let shift = |op| b.shift(op, &int(0), b.low_word(&int(1)));
        let has_floats = x.ty().is_float();
        let result = match opcode {
            Opcode::And => return bitwise(Op::And),
            Opcode::Or => return bitwise(Op::Or),
            Opcode::Xor => return bitwise(Op::Xor),
            Opcode::Select => return self.select_all(x, &operands[1].leaves, &operands[2].leaves),
            Opcode::Compare => {
                return vec![self.compare(value.as_comparison().expect("it is one").0, &int(0), &int(1))];
            }
            Opcode::FloatCompare if has_floats => {
                return vec![b.compare_floats(value.as_float_comparison().expect("it is one").0, x, y)];
            }
            Opcode::FloatNegate if has_floats => return vec![b.negate(x)],
            Opcode::FloatAdd if has_floats => return vec![b.add(x, y)],
            Opcode::FloatSubtract if has_floats => return vec![b.subtract(x, y)],
            Opcode::FloatMultiply if has_floats => return vec![b.multiply(x, y)],
            Opcode::FloatDivide if has_floats => return vec![b.quotient(x, y)],
            Opcode::FloatTruncate | Opcode::FloatExtend if has_floats && own.is_float() => {
                return vec![b.convert(x, own)];
            }
            Opcode::UnsignedToFloat | Opcode::SignedToFloat
                if own.is_float() && operands[0].leaves.len() == 1 =>
            {
                return vec![b.float_of_int(&int(0), own, opcode == Opcode::SignedToFloat)];
            }
            Opcode::FloatToUnsigned | Opcode::FloatToSigned if has_floats && width <= 64 => {
                b.int_of_float(x, width, opcode == Opcode::FloatToSigned)
            }
            Opcode::Add => b.sum(&int(0), &int(1)),
            Opcode::Subtract => b.difference(&int(0), &int(1)),
            Opcode::Multiply => b.product(&int(0), &int(1)),
            Opcode::DivideUnsigned | Opcode::RemainderUnsigned => {
                b.divide(&int(0), &int(1))[usize::from(opcode == Opcode::RemainderUnsigned)].clone()
            }
            Opcode::DivideSigned | Opcode::RemainderSigned => {
                b.divide_signed(&int(0), &int(1))[usize::from(opcode == Opcode::RemainderSigned)].clone()
            }
            Opcode::ShiftLeft => shift(Op::ShiftLeft),
            Opcode::ShiftRight => shift(Op::ShiftRight),
            Opcode::ShiftRightSigned => shift(Op::ShiftRightSigned),
            Opcode::Truncate | Opcode::ZeroExtend | Opcode::PointerToInteger | Opcode::IntegerToPointer => {
                b.resize(&int(0), width)
            }
            Opcode::SignExtend => b.resize_signed(&int(0), width),
            _ => {
                return self.refuse(
                    format!("it has LLVM's instruction `{}` on `{}`", opcode.word(), operands[0].ty.text()),
                    ty,
                );
            }
        };
        self.leaves_of_int(ty, result)
    }

    pub(super) fn compare(&self, predicate: Predicate, x: &Int, y: &Int) -> Val {
        match predicate {
            Predicate::Equal => self.b.are_equal(x, y),
            Predicate::Below => self.b.is_below(x, y),
            Predicate::SignedBelow => self.b.is_signed_below(x, y),
            Predicate::Above | Predicate::SignedAbove => self.compare(predicate.swapped(), y, x),
            _ => self.b.not(self.compare(predicate.inverse(), x, y)),
        }
    }
}
