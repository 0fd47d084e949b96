//! Prints a shader as SPIR-V for Vulkan 1.3.
//!
//! It takes no descriptor. Global memory is reached by address, and the arguments are push constants. The block is one row of
//! threads, whose length the driver is given as a constant. The rules for floats are left out, because the runtime adds those that
//! a device has.

mod memory;
mod module;

use std::collections::HashMap;

use module::{Kind, Writer, id};
use rspirv::binary::Assemble;
use rspirv::dr::{Block, Instruction, Operand};
use rspirv::spirv::{
    self as spv, BuiltIn, Capability, Decoration, FunctionControl, GlslStd450Op as Gl, LoopControl,
    Op as Spv, SelectionControl, StorageClass, Word,
};
use warpsmith_image::shaders::{Feature, WARP_SIZE};

use super::form::{Function, Input, Op, Scope, Shader, Statement, Ty, Val, Variable};

struct Printer<'s> {
    shader: &'s Shader,
    w: Writer,
    temporaries: HashMap<u32, Word>,
    variables: HashMap<Variable, Word>,
    arrays: Vec<Word>,
    functions: Vec<Word>,
    /// The label after each open loop.
    exits: Vec<Word>,
    /// The [hidden zeros](Self::hidden_zeros) of the open function.
    zeros: [Word; 2],
}

pub fn print(shader: &Shader) -> Vec<u8> {
    let (temporaries, variables, w) = (HashMap::new(), HashMap::new(), Writer::new());
    let mut printer = Printer {
        shader,
        w,
        temporaries,
        variables,
        arrays: Vec::new(),
        functions: Vec::new(),
        exits: Vec::new(),
        zeros: [0; 2],
    };
    shader.functions.iter().for_each(|function| printer.function(function));
    let entry = *printer.functions.last().expect("there is an entry point");
    let module = printer.w.finish(entry, shader.features.contains(Feature::Warps));
    module.assemble().into_iter().flat_map(u32::to_le_bytes).collect()
}

impl Printer<'_> {
    fn function(&mut self, function: &Function) {
        let result = self.w.ty(function.result.map_or(Kind::Void, Kind::Number));
        let parameters = Vec::from_iter(function.parameters.iter().map(|own| self.w.number(own.ty())));
        let signature = self.w.ty(Kind::Function([&[result], &parameters[..]].concat()));
        let (own, mut printed) = (self.w.new_id(), rspirv::dr::Function::new());
        let operands = vec![Operand::FunctionControl(FunctionControl::NONE), id(signature)];
        printed.def = Some(Instruction::new(Spv::Function, Some(result), Some(own), operands));
        printed.end = Some(Instruction::new(Spv::FunctionEnd, None, None, Vec::new()));
        for (parameter, ty) in function.parameters.iter().zip(parameters) {
            let name = self.w.new_id();
            printed.parameters.push(Instruction::new(
                Spv::FunctionParameter,
                Some(ty),
                Some(name),
                Vec::new(),
            ));
            self.define(*parameter, name);
        }
        self.w.module.functions.push(printed);
        let first = self.w.new_id();
        self.label(first);
        for variable in function.variables() {
            let ty = self.w.number(variable.0);
            let name = self.local(ty);
            self.variables.insert(variable, name);
        }
        if self.functions.len() + 1 == self.shader.functions.len() {
            for &words in &self.shader.arrays {
                let ty = self.w.ty(Kind::Words(words as u32));
                let name = self.local(ty);
                self.arrays.push(name);
            }
        }
        self.zeros = self.hidden_zeros();
        if self.statements(&function.body) {
            self.w.effect(if function.result.is_some() { Spv::Unreachable } else { Spv::Return }, Vec::new());
        }
        self.functions.push(own);
    }

    fn local(&mut self, ty: Word) -> Word {
        let pointer = self.w.ty(Kind::Pointer(StorageClass::Function, ty));
        self.w.value(Spv::Variable, pointer, vec![Operand::StorageClass(StorageClass::Function)])
    }

    fn label(&mut self, name: Word) {
        let label = Some(Instruction::new(Spv::Label, None, Some(name), Vec::new()));
        self.w
            .module
            .functions
            .last_mut()
            .expect("one is open")
            .blocks
            .push(Block { label, instructions: Vec::new() });
    }

    fn define(&mut self, temporary: Val, name: Word) {
        if let Val::Temporary(_, number) = temporary {
            self.temporaries.insert(number, name);
        }
    }

    fn name(&mut self, value: Val) -> Word {
        match value {
            Val::Constant(ty, bits) => self.w.constant(ty, bits),
            Val::Temporary(_, number) => self.temporaries[&number],
        }
    }

    fn operands(&mut self, values: &[Val]) -> Vec<Operand> {
        values.iter().map(|own| id(self.name(*own))).collect()
    }

    fn scope(&mut self, scope: Scope) -> Operand {
        let number = [spv::Scope::Subgroup, spv::Scope::Workgroup, spv::Scope::Device][scope as usize];
        id(self.w.constant(Ty::U32, number as u64))
    }

    /// Prints `statements` under a label of their own, and has them go on at `next`.
    fn part(&mut self, label: Word, statements: &[Statement], next: Word) {
        self.label(label);
        if self.statements(statements) {
            self.w.effect(Spv::Branch, vec![id(next)]);
        }
    }

    /// Returns whether the last block still needs its end.
    fn statements(&mut self, statements: &[Statement]) -> bool {
        for statement in statements {
            match statement {
                Statement::Let(result, op, operands) => {
                    let name = self.operation(*op, result.ty(), operands);
                    self.define(*result, name);
                }
                Statement::Write(variable, value) => {
                    let operands = vec![id(self.variables[variable]), id(self.name(*value))];
                    self.w.effect(Spv::Store, operands);
                }
                Statement::SetElement { array, index, word } => {
                    let operands = vec![id(self.element(*array, *index)), id(self.name(*word))];
                    self.w.effect(Spv::Store, operands);
                }
                Statement::Load { words, from, bytes } => self.load(words, *from, *bytes),
                Statement::Store { words, to, bytes } => self.store(words, *to, *bytes),
                &Statement::Atomic { old, update, at, operand, order } => {
                    self.atomic(old, update, at, operand, order)
                }
                Statement::Fence(scope) => {
                    let operands = vec![self.scope(*scope), self.semantics(true, true)];
                    self.w.effect(Spv::MemoryBarrier, operands);
                }
                Statement::Barrier(scope) => {
                    let operands = vec![self.scope(*scope), self.scope(*scope), self.semantics(true, true)];
                    self.w.effect(Spv::ControlBarrier, operands);
                }
                Statement::Call(result, function, arguments) => {
                    let ty = self.w.ty(result.map_or(Kind::Void, |own| Kind::Number(own.ty())));
                    let operands = [vec![id(self.functions[*function])], self.operands(arguments)].concat();
                    let name = self.w.value(Spv::FunctionCall, ty, operands);
                    result.iter().for_each(|own| self.define(*own, name));
                }
                Statement::If(condition, then, otherwise) => {
                    let (condition, after) = (self.name(*condition), self.w.new_id());
                    let labels =
                        [then, otherwise].map(|own| if own.is_empty() { after } else { self.w.new_id() });
                    self.w.effect(
                        Spv::SelectionMerge,
                        vec![id(after), Operand::SelectionControl(SelectionControl::NONE)],
                    );
                    self.w.effect(Spv::BranchConditional, [condition, labels[0], labels[1]].map(id).into());
                    for (label, own) in
                        labels.into_iter().zip([then, otherwise]).filter(|(label, _)| *label != after)
                    {
                        self.part(label, own, after);
                    }
                    self.label(after);
                }
                Statement::Loop(body) => {
                    let [header, start, again, after] = [(); 4].map(|()| self.w.new_id());
                    self.w.effect(Spv::Branch, vec![id(header)]);
                    self.label(header);
                    self.w.effect(
                        Spv::LoopMerge,
                        vec![id(after), id(again), Operand::LoopControl(LoopControl::NONE)],
                    );
                    self.w.effect(Spv::Branch, vec![id(start)]);
                    self.exits.push(after);
                    self.part(start, body, again);
                    self.exits.pop();
                    self.part(again, &[], header);
                    self.label(after);
                }
                Statement::Break => {
                    self.w.effect(Spv::Branch, vec![id(*self.exits.last().expect("a loop is open"))]);
                    return false;
                }
                Statement::Return(result) => {
                    let operands = self.operands(result.as_slice());
                    self.w.effect(if result.is_some() { Spv::ReturnValue } else { Spv::Return }, operands);
                    return false;
                }
            }
        }
        true
    }

    fn element(&mut self, array: usize, index: Val) -> Word {
        let word = self.w.number(Ty::U32);
        let (pointer, operands) =
            (self.w.ty(Kind::Pointer(StorageClass::Function, word)), [self.arrays[array], self.name(index)]);
        self.w.value(Spv::AccessChain, pointer, operands.map(id).into())
    }

    fn input(&mut self, input: Input) -> Word {
        let word = self.w.number(Ty::U32);
        match input {
            // Only in this way is it certain that neighbours in the block are neighbours in a subgroup.
            Input::Thread if self.shader.features.contains(Feature::Warps) => {
                let [warp, lane] = [BuiltIn::SubgroupId, BuiltIn::SubgroupLocalInvocationId]
                    .map(|own| self.w.built_in(own, None));
                let size = self.w.constant(Ty::U32, WARP_SIZE.into());
                let first = self.w.value(Spv::IMul, word, vec![id(warp), id(size)]);
                self.w.value(Spv::IAdd, word, vec![id(first), id(lane)])
            }
            Input::Thread => self.w.built_in(BuiltIn::LocalInvocationIndex, None),
            Input::Block(axis) => self.w.built_in(BuiltIn::WorkgroupId, Some(axis)),
            Input::GridDim(axis) => self.w.built_in(BuiltIn::NumWorkgroups, Some(axis)),
            Input::BlockDim(axis) => self.w.given(axis as u32),
            Input::Argument(offset) => self.argument(offset),
        }
    }

    fn operation(&mut self, op: Op, result: Ty, values: &[Val]) -> Word {
        let (ty, mut operands, from) =
            (self.w.number(result), self.operands(values), values.first().map_or(result, |own| own.ty()));
        let by_type = |[integer, float, bool]: [Spv; 3]| {
            if from == Ty::Bool {
                bool
            } else if from.is_float() {
                float
            } else {
                integer
            }
        };
        let of_numbers = |integer, float| by_type([integer, float, Spv::Nop]);
        let mut extended = |w: &mut Writer, function: Gl| {
            operands.splice(..0, [id(w.glsl), Operand::LiteralExtInstInteger(function as u32)]);
            Spv::ExtInst
        };
        let opcode = match op {
            Op::Add => of_numbers(Spv::IAdd, Spv::FAdd),
            Op::Subtract => of_numbers(Spv::ISub, Spv::FSub),
            Op::Multiply => of_numbers(Spv::IMul, Spv::FMul),
            Op::Divide => of_numbers(Spv::UDiv, Spv::FDiv),
            Op::Remainder => Spv::UMod,
            Op::And => by_type([Spv::BitwiseAnd, Spv::Nop, Spv::LogicalAnd]),
            Op::Or => by_type([Spv::BitwiseOr, Spv::Nop, Spv::LogicalOr]),
            Op::Xor => by_type([Spv::BitwiseXor, Spv::Nop, Spv::LogicalNotEqual]),
            Op::ShiftLeft => Spv::ShiftLeftLogical,
            Op::ShiftRight => Spv::ShiftRightLogical,
            Op::ShiftRightSigned => Spv::ShiftRightArithmetic,
            Op::Equal => by_type([Spv::IEqual, Spv::FOrdEqual, Spv::LogicalEqual]),
            Op::Unequal => by_type([Spv::INotEqual, Spv::FUnordNotEqual, Spv::LogicalNotEqual]),
            Op::Below => of_numbers(Spv::ULessThan, Spv::FOrdLessThan),
            Op::AtMost => of_numbers(Spv::ULessThanEqual, Spv::FOrdLessThanEqual),
            Op::SignedBelow => Spv::SLessThan,
            Op::Select => Spv::Select,
            Op::Convert if result.is_float() => of_numbers(Spv::ConvertUToF, Spv::FConvert),
            Op::Convert => of_numbers(Spv::UConvert, Spv::ConvertFToU),
            Op::ConvertSigned if result.is_float() => Spv::ConvertSToF,
            Op::ConvertSigned => of_numbers(Spv::SConvert, Spv::ConvertFToS),
            Op::Bits => Spv::Bitcast,
            Op::CountOnes => Spv::BitCount,
            Op::ReverseBits => Spv::BitReverse,
            Op::MulAdd => extended(&mut self.w, Gl::Fma),
            Op::InverseRoot => extended(&mut self.w, Gl::InverseSqrt),
            Op::Floor => extended(&mut self.w, Gl::Floor),
            Op::Ceil => extended(&mut self.w, Gl::Ceil),
            Op::Trunc => extended(&mut self.w, Gl::Trunc),
            Op::RoundEven => extended(&mut self.w, Gl::RoundEven),
            // The place of the highest bit of 0 is -1.
            Op::LeadingZeros => {
                extended(&mut self.w, Gl::FindUMsb);
                operands =
                    vec![id(self.w.constant(Ty::U32, 31)), id(self.w.value(Spv::ExtInst, ty, operands))];
                Spv::ISub
            }
            Op::Join => {
                let pair = self.w.ty(Kind::Vector(2));
                operands = vec![id(self.w.value(Spv::CompositeConstruct, pair, operands))];
                Spv::Bitcast
            }
            Op::Read(variable) => return self.w.value(Spv::Load, ty, vec![id(self.variables[&variable])]),
            Op::Element(array) => {
                let pointer = self.element(array, values[0]);
                return self.w.value(Spv::Load, ty, vec![id(pointer)]);
            }
            Op::Input(input) => return self.input(input),
            Op::Ballot => {
                self.w.require(Capability::GroupNonUniformBallot);
                operands.insert(0, self.scope(Scope::Warp));
                let mask = self.w.ty(Kind::Vector(4));
                operands = vec![
                    id(self.w.value(Spv::GroupNonUniformBallot, mask, operands)),
                    Operand::LiteralBit32(0),
                ];
                Spv::CompositeExtract
            }
            Op::Shuffle => {
                self.w.require(Capability::GroupNonUniformShuffle);
                operands.insert(0, self.scope(Scope::Warp));
                Spv::GroupNonUniformShuffle
            }
        };
        let name = self.w.value(opcode, ty, operands);
        // Without this a driver may fuse and reorder, and drop a conversion to a float and back.
        if (from.is_float() || result.is_float()) && !matches!(op, Op::Bits | Op::Select) {
            self.w.decorate(name, Decoration::NoContraction, None);
        }
        name
    }
}
