//! Branches, and moving or copying instructions.

use super::{Block, Instruction, Opcode, Value, call, llvm};

impl Value<'_> {
    pub fn bool(value: bool) -> Self {
        let ty = call!(IntTypeInContext(llvm().context, 1));
        Self::wrap(call!(ConstInt(ty, value.into(), 0)))
    }
}

impl<'m> Instruction<'m> {
    /// If this is a branch that chooses, what makes it go to its first successor.
    pub fn condition(self) -> Option<Value<'m>> {
        (self.opcode() == Opcode::Branch).then(|| self.operands()[0])
    }

    pub fn is_phi(self) -> bool {
        self.opcode() == Opcode::Phi
    }

    /// If this is a `phi`, its value when its block is entered `from` there.
    pub fn incoming(self, from: Block<'m>) -> Option<Value<'m>> {
        let count = if self.is_phi() { call!(GetNumOperands(self.raw())) as u32 } else { 0 };
        let index = (0..count).find(|&index| call!(GetIncomingBlock(self.raw(), index)) == from.raw())?;
        Some(Value::wrap(call!(GetOperand(self.raw(), index))))
    }

    /// The values of a `phi`, each with the block that it comes from.
    pub fn all_incoming(self) -> impl Iterator<Item = (Block<'m>, Value<'m>)> {
        let values = if self.is_phi() { self.operands() } else { Vec::new() };
        (0..)
            .zip(values)
            .map(move |(index, value)| (Block::wrap(call!(GetIncomingBlock(self.raw(), index))), value))
    }

    /// Gives a `phi` its value for one more edge.
    pub fn add_incoming(self, from: Block<'m>, value: Value<'m>) {
        assert!(self.is_phi() && self.ty() == value.ty(), "a `phi` gets a value of its type");
        call!(AddIncoming(self.raw(), &value.raw(), &from.raw(), 1));
    }

    /// Whether this is cheap arithmetic on integers or addresses, which may run where it did not before.
    pub fn is_harmless(self) -> bool {
        use Opcode::*;
        match self.opcode() {
            Add | Subtract | Multiply | ShiftLeft | ShiftRight | ShiftRightSigned | And | Or | Xor => true,
            Offset | Truncate | ZeroExtend | SignExtend | PointerToInteger | IntegerToPointer | BitCast => {
                true
            }
            SpaceCast | Compare | Select | ExtractValue | Freeze => true,
            Call => self.call_has("speculatable") && !self.call_has("convergent"),
            _ => false,
        }
    }

    /// The same, with the arithmetic on floats that takes one or two instructions, and with divisions by a constant.
    pub fn can_be_speculated(self) -> bool {
        use Opcode::*;
        match self.opcode() {
            FloatNegate | FloatAdd | FloatSubtract | FloatMultiply | FloatCompare | FloatTruncate
            | FloatExtend => true,
            FloatToUnsigned | FloatToSigned | UnsignedToFloat | SignedToFloat => true,
            DivideUnsigned | DivideSigned | RemainderUnsigned | RemainderSigned => {
                self.operands()[1].as_signed() > Some(0)
            }
            // The operations' own assembly says so if it touches no memory.
            Call if self.is_assembly() => {
                self.touches_no_memory() && self.call_has("willreturn") && !self.call_has("convergent")
            }
            _ => self.is_harmless(),
        }
    }

    /// Whether this is a call that only tells the optimiser something.
    pub fn is_hint(self) -> bool {
        let starts = ["llvm.assume", "llvm.fake.use", "llvm.lifetime.", "llvm.experimental.noalias."];
        self.callee()
            .map(|callee| callee.name())
            .is_some_and(|name| starts.iter().any(|own| name.starts_with(own)))
    }

    /// Roughly the instructions of a GPU that it becomes.
    pub fn cost(self) -> usize {
        let is_long = self.opcode() == Opcode::FloatDivide
            || self.callee().is_some_and(|own| own.name().starts_with("llvm.sqrt."));
        match self.ty().float_bits() {
            _ if self.is_phi() => 0,
            Some(bits) if is_long => bits as usize / 3,
            _ => 1,
        }
    }

    pub fn set_operand(self, index: usize, value: Value<'m>) {
        assert!(self.operands()[index].ty() == value.ty(), "an operand is replaced by another of its type");
        call!(SetOperand(self.raw(), index as u32, value.raw()));
    }

    /// Has each operand that is `old` be `new`, if `is_chosen` accepts the block in which that operand is used. A `phi` uses a value
    /// at the end of the block that it comes from.
    pub fn replace_operand(self, [old, new]: [Value<'m>; 2], is_chosen: impl Fn(Block<'m>) -> bool) {
        let sources = Vec::from_iter(self.all_incoming().map(|(from, _)| from));
        for (at, own) in self.operands().into_iter().enumerate() {
            if own == old && is_chosen(sources.get(at).copied().unwrap_or(self.block())) {
                self.set_operand(at, new);
            }
        }
    }

    pub fn move_before(self, other: Self) {
        let name = self.name();
        call!(InstructionRemoveFromParent(self.raw()));
        let builder = other.builder();
        call!(InsertIntoBuilder(builder, self.raw()));
        self.set_name(&name);
    }

    pub fn insert_copy_before(self, original: Self) -> Self {
        let (builder, copy) = (self.builder(), call!(InstructionClone(original.raw())));
        call!(InsertIntoBuilder(builder, copy));
        Self::wrap(copy)
    }

    pub fn insert_select_before(
        self,
        condition: Value<'m>,
        then: Value<'m>,
        otherwise: Value<'m>,
    ) -> Value<'m> {
        let builder = self.builder();
        Value::wrap(call!(BuildSelect(builder, condition.raw(), then.raw(), otherwise.raw(), c"".as_ptr())))
    }
}

impl<'m> Instruction<'m> {
    /// Whether `a` and `b` both hold. As with `&&`, a poison `b` does no harm where `a` fails.
    pub fn insert_both_before(self, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        self.insert_select_before(a, b, Value::bool(false))
    }

    /// The same for `||`.
    pub fn insert_either_before(self, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        self.insert_select_before(a, Value::bool(true), b)
    }

    /// Whether a condition has this outcome.
    pub fn insert_outcome_before(self, condition: Value<'m>, outcome: bool) -> Value<'m> {
        if outcome {
            condition
        } else {
            self.insert_select_before(condition, Value::bool(false), Value::bool(true))
        }
    }
}
