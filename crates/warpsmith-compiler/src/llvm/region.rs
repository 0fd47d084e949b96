//! Changes to the shape of a function: copying blocks, and merging their ends.

use std::collections::HashMap;
use std::ptr::null_mut;

use super::{Block, Instruction, Module, Opcode, Ref, call, llvm};

impl<'m> Block<'m> {
    /// Sends the edges from `sources` to this block through a new one, and gives that one's jump.
    ///
    /// Each `phi` here is left with no users, beside a new one that takes its place.
    pub fn merge_edges_from(self, sources: &[Self]) -> Instruction<'m> {
        let (function, builder) = (self.terminator().function().raw(), llvm().builder);
        let merged =
            Self::wrap(call!(AppendBasicBlockInContext(llvm().context, function, c"latch".as_ptr())));
        call!(PositionBuilderAtEnd(builder, merged.raw()));
        call!(SetCurrentDebugLocation2(builder, null_mut()));
        let jump = Instruction::wrap(call!(BuildBr(builder, self.raw())));
        for old in self.instructions().into_iter().filter(|own| own.is_phi()) {
            let (inner, mut outer): (Vec<_>, Vec<_>) =
                old.all_incoming().partition(|(from, _)| sources.contains(from));
            outer.push((merged, jump.insert_phi_before(old.ty(), &inner)));
            old.replace_uses_with(old.insert_phi_before(old.ty(), &outer));
        }
        for source in sources {
            let edges = (0..).zip(source.successors()).filter(|(_, next)| *next == self);
            edges.for_each(|(edge, _)| call!(SetSuccessor(source.terminator().raw(), edge, merged.raw())));
        }
        jump
    }

    /// Leaves this block's `phi`s no users but those of `header`, after which LLVM can merge the two blocks.
    ///
    /// This block has only `phi`s and a jump to `header`, and is the only way into the loop that `header` starts.
    pub fn pass_phis_through(self, header: Self) {
        let (builder, first) = (llvm().builder, header.instructions()[0]);
        for phi in self.instructions().into_iter().filter(|own| own.is_phi()) {
            let users = Vec::from_iter(phi.users().into_iter().filter_map(|user| user.as_instruction()));
            call!(PositionBuilderBefore(builder, first.raw()));
            let passed = call!(BuildPhi(builder, phi.ty().0, c"".as_ptr()));
            for (from, _) in first.all_incoming() {
                let value = if from == self { phi.raw() } else { passed };
                call!(AddIncoming(passed, &value, &from.raw(), 1));
            }
            for user in users {
                let sources = Vec::from_iter(user.all_incoming().map(|(from, _)| from));
                for (index, operand) in user.operands().into_iter().enumerate() {
                    if operand == phi.value() && sources.get(index) != Some(&self) {
                        call!(SetOperand(user.raw(), index as u32, passed));
                    }
                }
            }
        }
    }

    /// Sends this block's edge number `edge` to a copy of `region`, in which every `unreachable` goes on to `after`.
    ///
    /// The region starts with that edge's target, has all that can follow, and has each block before its successors.
    /// `after` is a successor too. Both have no other predecessor, and the old target must then be removed.
    pub fn detour(self, edge: usize, region: &[Self], after: Self) {
        let (function, builder) = (self.terminator().function().raw(), llvm().builder);
        let append = |_| call!(AppendBasicBlockInContext(llvm().context, function, c"".as_ptr()));
        // A block is its own value, so one map serves both.
        let mut copies: HashMap<Ref, Ref> = region.iter().map(|block| (block.raw(), append(block))).collect();
        let own = |copies: &HashMap<Ref, Ref>, value| *copies.get(&value).unwrap_or(&value);
        let incoming = |phi: Ref| {
            (0..call!(GetNumOperands(phi)) as u32)
                .map(move |at| (call!(GetOperand(phi, at)), call!(GetIncomingBlock(phi, at))))
        };
        let is_phi = |instruction: Ref| !call!(IsAPHINode(instruction)).is_null();

        for block in region {
            let place = copies[&block.raw()];
            call!(PositionBuilderAtEnd(builder, place));
            call!(SetCurrentDebugLocation2(builder, null_mut()));
            for instruction in block.instructions() {
                let old = instruction.raw();
                let new = if is_phi(old) {
                    let phi = call!(BuildPhi(builder, instruction.ty().0, c"".as_ptr()));
                    let stays = |(_, from): &(Ref, Ref)| *block == region[0] || copies.contains_key(from);
                    for (value, from) in incoming(old).filter(stays) {
                        let (value, from) = (own(&copies, value), own(&copies, from));
                        call!(AddIncoming(phi, &value, &from, 1));
                    }
                    phi
                } else if instruction.opcode() == Opcode::Unreachable {
                    for phi in after.instructions().iter().map(|phi| phi.raw()).filter(|phi| is_phi(*phi)) {
                        let value = call!(GetOperand(phi, 0));
                        call!(AddIncoming(phi, &value, &place, 1));
                    }
                    call!(BuildBr(builder, after.raw()))
                } else {
                    let copy = call!(InstructionClone(old));
                    for (index, operand) in (0..).zip(instruction.operands()) {
                        let operand = own(&copies, operand.raw());
                        call!(SetOperand(copy, index, operand));
                    }
                    call!(InsertIntoBuilder(builder, copy));
                    copy
                };
                copies.insert(old, new);
            }
        }
        let (branch, target) = (self.terminator().raw(), copies[&region[0].raw()]);
        call!(SetSuccessor(branch, edge as u32, target));
    }
}

impl Module {
    /// In each function with at least `least` calls of `name`, which never returns, makes them all one call.
    ///
    /// Returns the names of those functions.
    pub fn share_last_calls(&mut self, name: &str, least: usize) -> Vec<String> {
        let Some(callee) = self.function(name) else { return Vec::new() };
        let (builder, mut changed) = (llvm().builder, Vec::new());
        for function in self.definitions() {
            let last_call = |block: Block<'_>| match block.instructions()[..] {
                [.., call, end] if end.opcode() == Opcode::Unreachable && call.callee() == Some(callee) => {
                    Some(call.raw())
                }
                _ => None,
            };
            let calls =
                Vec::from_iter(function.blocks().into_iter().filter_map(last_call).map(Instruction::wrap));
            if calls.len() < least {
                continue;
            }
            changed.push(function.name());
            let shared = call!(AppendBasicBlockInContext(llvm().context, function.raw(), c"".as_ptr()));
            call!(PositionBuilderAtEnd(builder, shared));
            call!(SetCurrentDebugLocation2(builder, null_mut()));
            let copy = call!(InstructionClone(calls[0].raw()));
            for index in 0..callee.parameter_count() {
                let phi = call!(BuildPhi(builder, callee.parameter(index).ty().0, c"".as_ptr()));
                for call in &calls {
                    let (value, from) = (call!(GetOperand(call.raw(), index as u32)), call.block().raw());
                    call!(AddIncoming(phi, &value, &from, 1));
                }
                call!(SetOperand(copy, index as u32, phi));
            }
            call!(InsertIntoBuilder(builder, copy));
            call!(BuildUnreachable(builder));
            for call in calls {
                let block = call.block();
                for old in [block.terminator(), call] {
                    call!(InstructionEraseFromParent(old.raw()));
                }
                call!(PositionBuilderAtEnd(builder, block.raw()));
                call!(BuildBr(builder, shared));
            }
        }
        changed
    }
}
