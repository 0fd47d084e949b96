//! The bytes that values and local variables take, and what constants refer to.

use super::{Function, Instruction, Opcode, Type, Value, call};

impl Function<'_> {
    /// The bytes of a value of this type in the function's module, or 0 if it has no size.
    pub fn size_of(self, ty: Type) -> usize {
        self.layout().size_of(ty)
    }

    /// The bytes of the parameters that the function gets as copies in memory.
    pub fn bytes_passed_in_memory(self) -> usize {
        let marks = (0..self.parameter_count()).map(|index| self.parameter_attribute(index, "byval"));
        let types = marks.filter(|mark| !mark.is_null()).map(|mark| Type(call!(GetTypeAttributeValue(mark))));
        types.map(|ty| self.size_of(ty)).sum()
    }

    /// The types of its parameters and its result.
    pub fn signature(self) -> Type {
        Type(call!(GlobalGetValueType(self.raw())))
    }
}

impl Instruction<'_> {
    /// The size and the alignment of the variable, if this is an `alloca`.
    pub fn allocation(self) -> Option<[usize; 2]> {
        (self.opcode() == Opcode::Alloca).then(|| {
            let count = self.operands()[0].as_number().expect("Rust has no variable whose size is unknown");
            let size = self.function().size_of(self.allocated_type());
            [size * count as usize, call!(GetAlignment(self.raw())) as usize]
        })
    }

    /// The type of the variable that this `alloca` makes.
    pub fn allocated_type(self) -> Type {
        assert!(self.opcode() == Opcode::Alloca, "it makes a variable");
        Type(call!(GetAllocatedType(self.raw())))
    }

    /// The signature of the function that is called, if this is a call through a pointer.
    pub fn indirect_signature(self) -> Option<Type> {
        let is_indirect = self.opcode() == Opcode::Call && self.callee().is_none() && !self.is_assembly();
        is_indirect.then(|| Type(call!(GetCalledFunctionType(self.raw()))))
    }
}

impl<'m> Value<'m> {
    pub fn as_function(self) -> Option<Function<'m>> {
        (!call!(IsAFunction(self.raw())).is_null()).then(|| Function::wrap(self.raw()))
    }

    pub fn is_parameter(self) -> bool {
        !call!(IsAArgument(self.raw())).is_null()
    }

    /// What this is made of, if it is a constant. The address of a global variable leads to its content.
    pub fn constant_parts(self) -> Vec<Self> {
        let count =
            if call!(IsAConstant(self.raw())).is_null() { 0 } else { call!(GetNumOperands(self.raw())) };
        (0..count as u32).map(|index| Self::wrap(call!(GetOperand(self.raw(), index)))).collect()
    }
}
