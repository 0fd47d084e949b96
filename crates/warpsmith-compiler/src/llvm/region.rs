//! Changes to the shape of a function: copying blocks, and merging their ends.

use std::collections::HashMap;
use std::ptr::null_mut;

use super::{Block, Instruction, Module, Opcode, Ref, Value, call, llvm};

impl<'m> Block<'m> {
    /// Sends the edges from `sources` to this block through a new one, and gives that one's jump.
    ///
    /// Each `phi` here is left with no users, beside a new one that takes its place.
    pub fn merge_edges_from(self, sources: &[Self]) -> Instruction<'m> {
        self.merge_edges(sources, |_| call!(BuildBr(llvm().builder, self.raw())))
    }

    /// The same, but the new block branches: to itself if its condition holds, and else to this one.
    ///
    /// Its first successor must then be set.
    pub fn fork_edges_from(self, sources: &[Self]) -> Instruction<'m> {
        self.merge_edges(sources, |own| {
            call!(BuildCondBr(llvm().builder, Value::bool(false).raw(), own.raw(), self.raw()))
        })
    }

    fn merge_edges(self, sources: &[Self], end: impl FnOnce(Self) -> Ref) -> Instruction<'m> {
        let (function, builder) = (self.terminator().function().raw(), llvm().builder);
        let merged =
            Self::wrap(call!(AppendBasicBlockInContext(llvm().context, function, c"latch".as_ptr())));
        call!(PositionBuilderAtEnd(builder, merged.raw()));
        call!(SetCurrentDebugLocation2(builder, null_mut()));
        let jump = Instruction::wrap(end(merged));
        for old in self.instructions().into_iter().filter(|own| own.is_phi() && !own.users().is_empty()) {
            let (inner, mut outer): (Vec<_>, Vec<_>) =
                old.all_incoming().partition(|(from, _)| sources.contains(from));
            outer.push((merged, jump.insert_phi_before(old.ty(), &inner)));
            old.replace_uses_with(old.insert_phi_before(old.ty(), &outer));
        }
        for source in sources {
            source.redirect(self, merged);
        }
        jump
    }

    /// Sends its edges to `old` to `new`. The `phi`s of both stay as they are.
    pub fn redirect(self, old: Self, new: Self) {
        let edges = (0..).zip(self.successors()).filter(|(_, next)| *next == old);
        edges.for_each(|(edge, _)| call!(SetSuccessor(self.terminator().raw(), edge, new.raw())));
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
        let first = region[0].instructions().into_iter();
        let copy = Replica::of(region, first.filter_map(|phi| Some((*phi, phi.incoming(self)?))));
        for block in region.iter().map(|own| copy.block(*own)) {
            let end = block.terminator();
            if end.opcode() == Opcode::Unreachable {
                for phi in after.instructions().into_iter().filter(|own| own.is_phi()) {
                    phi.add_incoming(block, phi.operands()[0]);
                }
                let builder = end.builder();
                call!(BuildBr(builder, after.raw()));
                call!(InstructionEraseFromParent(end.raw()));
            }
        }
        let (branch, target) = (self.terminator().raw(), copy.block(region[0]).raw());
        call!(SetSuccessor(branch, edge as u32, target));
    }
}

/// A copy of some blocks, which nothing leads to yet.
pub struct Replica<'m>(HashMap<Value<'m>, Value<'m>>);

impl<'m> Replica<'m> {
    /// Each block must come before its successors, but for edges to the first. The `given` instructions are not copied, and
    /// the values that come with them take their places. They include the first block's `phi`s.
    pub fn of(region: &[Block<'m>], given: impl IntoIterator<Item = (Value<'m>, Value<'m>)>) -> Self {
        let (function, builder) = (region[0].terminator().function().raw(), llvm().builder);
        let append = || Value::wrap(call!(AppendBasicBlockInContext(llvm().context, function, c"".as_ptr())));
        // A block is its own value, so one map serves both.
        let blocks = region.iter().map(|block| (Value::wrap(block.raw()), append()));
        let mut copy = Self(blocks.chain(given).collect());
        for block in region {
            let place = copy.block(*block).raw();
            call!(PositionBuilderAtEnd(builder, place));
            call!(SetCurrentDebugLocation2(builder, null_mut()));
            for old in block.instructions() {
                if copy.0.contains_key(&old) {
                    continue;
                }
                let new = match old.is_phi() {
                    true => Instruction::wrap(call!(BuildPhi(builder, old.ty().0, c"".as_ptr()))),
                    false => Instruction::wrap(call!(InstructionClone(old.raw()))),
                };
                if old.is_phi() {
                    let ways = old.all_incoming().filter(|(from, _)| region.contains(from));
                    ways.for_each(|(from, value)| new.add_incoming(copy.block(from), copy.value(value)));
                } else {
                    old.operands()
                        .into_iter()
                        .enumerate()
                        .for_each(|(at, own)| new.set_operand(at, copy.value(own)));
                    call!(InsertIntoBuilder(builder, new.raw()));
                }
                copy.0.insert(*old, *new);
            }
        }
        copy
    }

    /// What stands for a value in the copy. For one from elsewhere, that is the value itself.
    pub fn value(&self, original: Value<'m>) -> Value<'m> {
        *self.0.get(&original).unwrap_or(&original)
    }

    pub fn block(&self, original: Block<'m>) -> Block<'m> {
        Block::wrap(self.value(Value::wrap(original.raw())).raw())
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
