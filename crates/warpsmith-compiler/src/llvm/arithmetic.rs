//! Reads and writes arithmetic.

use super::{Block, Function, Instruction, Opcode, Predicate, Type, Value, call, numbers};

impl<'m> Value<'m> {
    /// The operands, if this is that operation.
    pub fn operands_of(self, opcode: Opcode) -> Option<[Self; 2]> {
        self.with_opcode(opcode)?.operands().try_into().ok()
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
        match self.as_comparison()? {
            (Predicate::AtLeast, [a, b]) | (Predicate::AtMost, [b, a]) => Some([a, b]),
            _ => None,
        }
    }

    /// `[a, b]`, if this is written as the unsigned `a < b`.
    pub fn as_below(self) -> Option<[Self; 2]> {
        self.as_comparison()
            .filter(|(predicate, _)| *predicate == Predicate::Below)
            .map(|(_, operands)| operands)
    }

    /// What is tested and on what, if this compares integers or addresses.
    pub fn as_comparison(self) -> Option<(Predicate, [Self; 2])> {
        let operands = self.operands_of(Opcode::Compare)?;
        Some((numbers().predicates.find(call!(GetICmpPredicate(self.raw())))?, operands))
    }

    /// The same for a comparison of floats, with LLVM's name for what is tested.
    pub fn as_float_comparison(self) -> Option<(&'static str, [Self; 2])> {
        Some((
            self.with_opcode(Opcode::FloatCompare)?.predicate_word(),
            self.operands_of(Opcode::FloatCompare)?,
        ))
    }

    /// Whether this is an `or` whose operands share no bit.
    pub fn is_disjoint_or(self) -> bool {
        self.with_opcode(Opcode::Or).is_some() && call!(GetIsDisjoint(self.raw())) != 0
    }

    fn with_opcode(self, opcode: Opcode) -> Option<Instruction<'m>> {
        self.as_instruction().filter(|instruction| instruction.opcode() == opcode)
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
    pub fn insert_operation_before(self, opcode: Opcode, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        let (builder, number) = (self.builder(), numbers().opcodes.number(opcode));
        Value::wrap(call!(BuildBinOp(builder, number, a.raw(), b.raw(), c"".as_ptr())))
    }

    pub fn insert_comparison_before(self, predicate: Predicate, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        let (builder, number) = (self.builder(), numbers().predicates.number(predicate));
        Value::wrap(call!(BuildICmp(builder, number, a.raw(), b.raw(), c"".as_ptr())))
    }

    pub fn insert_cast_before(self, opcode: Opcode, value: Value<'m>, to: Type) -> Value<'m> {
        let (builder, number) = (self.builder(), numbers().opcodes.number(opcode));
        Value::wrap(call!(BuildCast(builder, number, value.raw(), to.0, c"".as_ptr())))
    }

    pub fn insert_freeze_before(self, value: Value<'m>) -> Value<'m> {
        let builder = self.builder();
        Value::wrap(call!(BuildFreeze(builder, value.raw(), c"".as_ptr())))
    }

    /// The address that many bytes after `start`.
    pub fn insert_offset_before(self, start: Value<'m>, bytes: Value<'m>) -> Value<'m> {
        let (builder, byte) = (self.builder(), call!(IntTypeInContext(super::llvm().context, 8)));
        Value::wrap(call!(BuildGEP2(builder, byte, start.raw(), &bytes.raw(), 1, c"".as_ptr())))
    }

    /// The address that many steps of `bytes` after `start`.
    pub fn insert_steps_before(self, start: Value<'m>, steps: Value<'m>, bytes: u64) -> Value<'m> {
        let (builder, byte) = (self.builder(), call!(IntTypeInContext(super::llvm().context, 8)));
        let step = call!(ArrayType2(byte, bytes));
        Value::wrap(call!(BuildGEP2(builder, step, start.raw(), &steps.raw(), 1, c"".as_ptr())))
    }

    pub fn insert_phi_before(self, ty: Type, incoming: &[(Block<'m>, Value<'m>)]) -> Value<'m> {
        let builder = self.builder();
        let phi = call!(BuildPhi(builder, ty.0, c"".as_ptr()));
        incoming.iter().for_each(|(from, value)| call!(AddIncoming(phi, &value.raw(), &from.raw(), 1)));
        Value::wrap(phi)
    }

    /// Promises that a sum, a difference, a product or a left shift does not overflow as a number with a sign.
    pub fn promise_no_overflow(self) {
        use Opcode::*;
        assert!(matches!(self.opcode(), Add | Subtract | Multiply | ShiftLeft), "it can overflow");
        call!(SetNSW(self.raw(), 1));
    }
}

impl Type {
    /// Some value of this type, for a use that does not matter.
    pub fn undefined<'m>(self) -> Value<'m> {
        Value::wrap(call!(GetUndef(self.0)))
    }

    /// An integer of this type, which has at most 64 bits.
    pub fn constant<'m>(self, number: i64) -> Value<'m> {
        let bits = self.integer_bits().filter(|_| !self.is_pointer()).expect("it is a type of integers");
        Value::wrap(call!(ConstInt(
            self.0,
            number.cast_unsigned() & u64::MAX >> 64u32.saturating_sub(bits),
            0
        )))
    }
}

impl Predicate {
    /// The one that says the same if the operands change places.
    pub fn swapped(self) -> Self {
        use Predicate::*;
        let pairs =
            [[Below, Above], [AtMost, AtLeast], [SignedBelow, SignedAbove], [SignedAtMost, SignedAtLeast]];
        pairs
            .into_iter()
            .find(|pair| pair.contains(&self))
            .map_or(self, |[a, b]| if self == a { b } else { a })
    }

    /// The one that holds exactly if this one does not.
    pub fn inverse(self) -> Self {
        use Predicate::*;
        let pairs = [
            [Equal, Unequal],
            [Below, AtLeast],
            [AtMost, Above],
            [SignedBelow, SignedAtLeast],
            [SignedAtMost, SignedAbove],
        ];
        let [a, b] = pairs.into_iter().find(|pair| pair.contains(&self)).expect("each has a partner");
        if self == a { b } else { a }
    }
}
