//! Makes new blocks, in a function that has no `phi`.

use std::ptr::null_mut;

use super::{Block, Function, Instruction, Ref, Value, call, llvm};

impl<'m> Function<'m> {
    /// A new block that only returns.
    pub fn add_block(self) -> Block<'m> {
        let block = Block::wrap(call!(AppendBasicBlockInContext(llvm().context, self.raw(), c"".as_ptr())));
        let builder = block.builder_at_end();
        call!(BuildRetVoid(builder));
        block
    }
}

impl<'m> Instruction<'m> {
    /// Moves this and the rest of its block into a new block, to which the old one then jumps.
    pub fn start_block(self) -> Block<'m> {
        let (old, function) = (self.block(), self.function().raw());
        let new = Block::wrap(call!(AppendBasicBlockInContext(llvm().context, function, c"".as_ptr())));
        let builder = new.builder_at_end();
        for moved in old.instructions().into_iter().skip_while(|own| *own != self) {
            call!(InstructionRemoveFromParent(moved.raw()));
            call!(InsertIntoBuilder(builder, moved.raw()));
        }
        let builder = old.builder_at_end();
        call!(BuildBr(builder, new.raw()));
        new
    }
}

impl<'m> Block<'m> {
    /// Replaces its terminator with a jump.
    pub fn end_with_jump(self, to: Self) {
        let builder = self.without_terminator();
        call!(BuildBr(builder, to.raw()));
    }

    /// Replaces its terminator with a branch.
    pub fn end_with_branch(self, condition: Value<'m>, [then, otherwise]: [Self; 2]) {
        let builder = self.without_terminator();
        call!(BuildCondBr(builder, condition.raw(), then.raw(), otherwise.raw()));
    }

    /// A handle of the old terminator may still exist, so that is only taken out and not deleted.
    fn without_terminator(self) -> Ref {
        let old = self.terminator();
        (0..old.operands().len() as u32).for_each(|index| call!(SetOperand(old.raw(), index, null_mut())));
        call!(InstructionRemoveFromParent(old.raw()));
        self.builder_at_end()
    }

    fn builder_at_end(self) -> Ref {
        let builder = llvm().builder;
        call!(PositionBuilderAtEnd(builder, self.raw()));
        call!(SetCurrentDebugLocation2(builder, null_mut()));
        builder
    }
}
