//! Reads and writes arithmetic.

use super::{Function, Instruction, Value, call};

/// LLVM's numbers for these opcodes.
#[derive(Clone, Copy)]
pub enum Operator {
    Add = 8,
    FloatAdd = 9,
    Subtract = 10,
    ShiftRight = 21,
    And = 23,
    Or = 24,
    Xor = 25,
    /// `getelementptr`, with one index.
    Offset = 29,
}

const ZERO_EXTEND: i32 = 31;
const COMPARE: i32 = 42;
const AT_LEAST: i32 = 35;
const BELOW: i32 = 36;
const AT_MOST: i32 = 37;

impl<'m> Value<'m> {
    /// The operands, if this is that operation.
    pub fn operands_of(self, operator: Operator) -> Option<[Self; 2]> {
        self.with_opcode(operator as i32)?.operands().try_into().ok()
    }

    /// The number, if this is a constant of at most 64 bits.
    pub fn as_signed(self) -> Option<i64> {
        let is_number = !call!(IsAConstantInt(self.raw())).is_null();
        let ty = self.ty();
        (is_number && call!(GetIntTypeWidth(ty.0)) <= 64).then(|| call!(ConstIntGetSExtValue(self.raw())))
    }

    /// The number, if this is a constant float.
    pub fn as_float(self) -> Option<f64> {
        let mut is_rounded = 0;
        (!call!(IsAConstantFP(self.raw())).is_null())
            .then(|| call!(ConstRealGetDouble(self.raw(), &mut is_rounded)))
    }

    /// `[a, b]`, if this is the unsigned `a >= b`.
    pub fn as_at_least(self) -> Option<[Self; 2]> {
        let [a, b] = self.with_opcode(COMPARE)?.operands().try_into().ok()?;
        match call!(GetICmpPredicate(self.raw())) {
            AT_LEAST => Some([a, b]),
            AT_MOST => Some([b, a]),
            _ => None,
        }
    }

    /// `[a, b]`, if this is written as the unsigned `a < b`.
    pub fn as_below(self) -> Option<[Self; 2]> {
        let operands = self.with_opcode(COMPARE)?.operands().try_into().ok()?;
        (call!(GetICmpPredicate(self.raw())) == BELOW).then_some(operands)
    }

    pub fn is_zero_extension(self) -> bool {
        self.with_opcode(ZERO_EXTEND).is_some()
    }

    /// Whether this is an `or` whose operands share no bit.
    pub fn is_disjoint_or(self) -> bool {
        self.with_opcode(Operator::Or as i32).is_some() && call!(GetIsDisjoint(self.raw())) != 0
    }

    fn with_opcode(self, opcode: i32) -> Option<Instruction<'m>> {
        self.as_instruction().filter(|instruction| call!(GetInstructionOpcode(instruction.raw())) == opcode)
    }
}

impl<'m> Function<'m> {
    pub fn parameter(self, index: usize) -> Value<'m> {
        assert!(index < self.parameter_count(), "the function has that parameter");
        Value::wrap(call!(GetParam(self.raw(), index as u32)))
    }
}

impl<'m> Instruction<'m> {
    /// It wraps, and makes no poison of its own.
    pub fn insert_operation_before(self, operator: Operator, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        let builder = self.builder();
        Value::wrap(call!(BuildBinOp(builder, operator as i32, a.raw(), b.raw(), c"".as_ptr())))
    }

    pub fn insert_at_least_before(self, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        let builder = self.builder();
        Value::wrap(call!(BuildICmp(builder, AT_LEAST, a.raw(), b.raw(), c"".as_ptr())))
    }
}
