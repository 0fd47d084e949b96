//! Takes single instructions out of a module's functions.

use super::{Function, Instruction, Linkage, Module, Type, Value, call, llvm};

impl Module {
    /// Deletes each instruction that `is_unwanted`. Nothing may use its result.
    pub fn remove(&mut self, is_unwanted: impl Fn(Instruction) -> bool) {
        self.definitions().flat_map(Function::instructions).filter(|i| is_unwanted(*i)).for_each(erase);
    }

    /// The same in the function of this name.
    pub fn remove_from(&mut self, name: &str, is_unwanted: impl Fn(Instruction) -> bool) {
        self.function(name)
            .into_iter()
            .flat_map(Function::instructions)
            .filter(|i| is_unwanted(*i))
            .for_each(erase);
    }

    /// In the function of this name, which has no result, makes a return of each chosen call. Those never come back.
    pub fn return_in_place_of(&mut self, name: &str, is_chosen: impl Fn(Instruction) -> bool) {
        let all = self.function(name).into_iter().flat_map(Function::instructions);
        for chosen in Vec::from_iter(all.filter(|own| is_chosen(*own))) {
            let block = chosen.block();
            assert!(block.successors().is_empty(), "nothing follows a call that never comes back");
            let rest = Vec::from_iter(block.instructions().into_iter().skip_while(|own| *own != chosen));
            call!(BuildRetVoid(chosen.builder()));
            rest.into_iter().rev().for_each(erase);
        }
    }

    /// Gives each chosen instruction a function of its own, which will be inlined, and calls that in its place.
    pub fn outline(&mut self, is_chosen: impl Fn(Instruction) -> bool) {
        let chosen = self.definitions().flat_map(Function::instructions).filter(|i| is_chosen(*i));
        for (number, instruction) in Vec::from_iter(chosen).into_iter().enumerate() {
            let is_variable = |value: &Value| value.is_parameter() || value.as_instruction().is_some();
            let operands = instruction.operands();
            let arguments = Vec::from_iter(operands.iter().copied().filter(is_variable));
            let types = Vec::from_iter(arguments.iter().map(|argument| argument.ty()));
            let function = self.declare(&format!("warpsmith.outlined.{number}"), instruction.ty(), &types);
            function.set_linkage(Linkage::Internal);
            function.add("alwaysinline");

            let (context, builder) = (llvm().context, llvm().builder);
            let block = call!(AppendBasicBlockInContext(context, function.raw(), c"".as_ptr()));
            let copy = Instruction::wrap(call!(InstructionClone(instruction.raw())));
            call!(PositionBuilderAtEnd(builder, block));
            call!(InsertIntoBuilder(builder, copy.raw()));
            let places = (0..operands.len()).filter(|&place| is_variable(&operands[place]));
            places.enumerate().for_each(|(index, place)| copy.set_operand(place, function.parameter(index)));
            let result = instruction.insert_call_before(function, &arguments);
            call!(PositionBuilderAtEnd(builder, block));
            if instruction.ty() == Type::void() {
                call!(BuildRetVoid(builder));
            } else {
                call!(BuildRet(builder, copy.raw()));
                instruction.replace_uses_with(result);
            }
            call!(InstructionEraseFromParent(instruction.raw()));
        }
    }

    pub fn strip_lines(&mut self) {
        call!(StripModuleDebugInfo(self.0));
    }
}

/// The caller holds the whole module, so no other handle of the instruction is left.
fn erase(instruction: Instruction) {
    assert!(instruction.users().is_empty(), "an instruction that is removed has no users");
    call!(InstructionEraseFromParent(instruction.raw()));
}
