//! Takes constants apart, for a target that has no back end of LLVM's to do that.

use super::{Global, Instruction, Opcode, Type, Value, call, numbers};

impl<'m> Value<'m> {
    /// What computes this and from what, if it is an instruction or a constant expression.
    pub fn operation(self) -> Option<(Opcode, Vec<Self>)> {
        match self.as_instruction() {
            Some(instruction) => Some((instruction.opcode(), instruction.operands())),
            None if call!(IsAConstantExpr(self.raw())).is_null() => None,
            None => {
                Some((numbers().opcode_of[call!(GetConstOpcode(self.raw())) as usize], self.constant_parts()))
            }
        }
    }

    pub fn as_global(self) -> Option<Global<'m>> {
        (!call!(IsAGlobalVariable(self.raw())).is_null()).then(|| Global::wrap(self.raw()))
    }

    /// Whether this is a constant whose bits are all zero, or may be taken to be.
    pub fn is_blank(self) -> bool {
        call!(IsNull(self.raw())) != 0 || self.is_undefined()
    }

    /// A field or an element, if this is a constant that lists them.
    pub fn member(self, index: usize) -> Option<Self> {
        let is_constant = !call!(IsAConstant(self.raw())).is_null();
        let member = is_constant.then(|| call!(GetAggregateElement(self.raw(), index as u32)))?;
        (!member.is_null()).then(|| Self::wrap(member))
    }

    /// The bits of a constant integer or float, 64 at a time and the lowest first. A negative number ends in ones.
    pub fn bits(self) -> Option<Vec<u64>> {
        let width = self.ty().scalar_bits()?;
        if !call!(IsAConstantFP(self.raw())).is_null() {
            let integer = Type::integer(width);
            return Self::wrap(call!(ConstBitCast(self.raw(), integer.0))).bits();
        } else if call!(IsAConstantInt(self.raw())).is_null() {
            return None;
        } else if width <= 64 {
            return Some(vec![call!(ConstIntGetZExtValue(self.raw()))]);
        }
        // The C interface gives a wider number only as text.
        let (text, mut limbs) = (self.constant_text()?, vec![0u64; width.div_ceil(64) as usize]);
        let sign = if text.starts_with('-') { -1 } else { 1 };
        for digit in text.chars().filter_map(|letter| letter.to_digit(10)) {
            let mut carry = sign * i128::from(digit);
            for limb in &mut limbs {
                carry += i128::from(*limb) * 10;
                (*limb, carry) = (carry as u64, carry >> 64);
            }
        }
        Some(limbs)
    }
}

impl Type {
    /// The width of an integer, an address or a float of any kind.
    pub fn scalar_bits(self) -> Option<u32> {
        let is_half = || ["half", "bfloat"].contains(&self.text());
        self.integer_bits().or_else(|| self.float_bits()).or_else(|| is_half().then_some(16))
    }
}

impl<'m> Global<'m> {
    /// Its first value, unless another module defines it.
    pub fn content(self) -> Option<Value<'m>> {
        (!self.is_declaration()).then(|| Value::wrap(call!(GetInitializer(self.raw()))))
    }

    pub fn alignment(self) -> usize {
        call!(GetAlignment(self.raw())).max(1) as usize
    }
}

impl Instruction<'_> {
    /// The element of its two operands that a `shufflevector` puts at this place, unless any will do.
    pub fn shuffled(self, place: usize) -> Option<usize> {
        assert!(self.opcode() == Opcode::Shuffle, "it has a mask");
        call!(GetMaskValue(self.raw(), place as u32)).try_into().ok()
    }

    /// Whether this is a sum, a difference or a product of floats that may be fused with another.
    pub fn may_fuse(self) -> bool {
        matches!(self.opcode(), Opcode::FloatAdd | Opcode::FloatSubtract | Opcode::FloatMultiply)
            && call!(GetFastMathFlags(self.raw())) & numbers().contract != 0
    }
}
