//! Gives a function other parameters, and builds the types of those.

use super::{Function, Instruction, Module, Type, Value, call, llvm};

impl Type {
    pub fn integer(bits: u32) -> Self {
        Self(call!(IntTypeInContext(llvm().context, bits)))
    }

    pub fn array(self, len: usize) -> Self {
        Self(call!(ArrayType2(self.0, len as u64)))
    }

    /// A struct whose only field has this type.
    pub fn in_struct(self) -> Self {
        Self(call!(StructTypeInContext(llvm().context, &self.0, 1, 0)))
    }
}

impl Module {
    /// Changes the parameters of the function `name`, which nothing calls, which returns nothing and which has one.
    ///
    /// `stand_in` gets the new function and its first instruction, and returns the value that replaces the old parameter.
    /// The function keeps its own attributes and its source line.
    pub fn replace_parameter(
        &mut self,
        name: &str,
        types: &[Type],
        stand_in: impl for<'m> FnOnce(Function<'m>, Instruction<'m>) -> Value<'m>,
    ) {
        let old = self.function(name).expect("the caller has found it");
        assert!(old.users().is_empty() && old.parameter_count() == 1, "only the function's body may change");
        old.set_name("");
        let new = self.declare(name, Type::void(), types);
        new.set_convention(old.convention());
        for attribute in old.attributes_at(u32::MAX) {
            call!(AddAttributeAtIndex(new.raw(), u32::MAX, attribute));
        }
        let lines = call!(GetSubprogram(old.raw()));
        call!(SetSubprogram(new.raw(), lines));
        for block in old.blocks() {
            call!(RemoveBasicBlockFromParent(block.raw()));
            call!(AppendExistingBasicBlock(new.raw(), block.raw()));
        }
        let first = new.first_instruction().expect("a definition has instructions");
        old.parameter(0).replace_uses_with(stand_in(new, first));
        call!(DeleteFunction(old.raw()));
    }
}
