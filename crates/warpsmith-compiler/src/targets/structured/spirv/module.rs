//! The parts of a module that stand outside its functions. Each is added when it is first asked for.

use std::collections::HashMap;

use rspirv::dr::{Instruction, Module, ModuleHeader, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op,
    StorageClass, Word,
};
use warpsmith_image::shaders::{DIRECT_BYTES, ENTRY_POINT, constant};

use super::super::form::Ty;

/// A type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Number(Ty),
    /// An integer of 8 or 16 bits, which is only loaded and stored.
    Narrow(u32),
    /// Of that many `U32`s.
    Vector(u32),
    /// A thread's array of that many `U32`s.
    Words(u32),
    Pointer(StorageClass, Word),
    /// The result, and then the parameters.
    Function(Vec<Word>),
}

/// What has been declared.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Type(Kind),
    Constant(Ty, u64),
    Given(u32),
    BuiltIn(BuiltIn),
    /// The push constants, or shared memory as an array of this type.
    Block(StorageClass, Word),
}

pub struct Writer {
    pub module: Module,
    /// The set of GLSL's instructions.
    pub glsl: Word,
    last_id: Word,
    known: HashMap<Key, Word>,
    capabilities: Vec<Capability>,
    /// The variables outside functions.
    interface: Vec<Word>,
}

pub fn id(word: Word) -> Operand {
    Operand::IdRef(word)
}

fn plain(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

impl Writer {
    pub fn new() -> Self {
        use Capability::*;
        let capabilities = vec![
            Shader,
            Int64,
            PhysicalStorageBufferAddresses,
            VulkanMemoryModel,
            VulkanMemoryModelDeviceScope,
        ];
        Self {
            module: Module::new(),
            glsl: 1,
            last_id: 1,
            known: HashMap::new(),
            capabilities,
            interface: Vec::new(),
        }
    }

    pub fn new_id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    fn push(&mut self, instruction: Instruction) {
        let block = self.module.functions.last_mut().and_then(|function| function.blocks.last_mut());
        block.expect("one is open").instructions.push(instruction);
    }

    /// Adds an instruction to the open block, and returns its result.
    pub fn value(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let name = self.new_id();
        self.push(Instruction::new(op, Some(ty), Some(name), operands));
        name
    }

    pub fn effect(&mut self, op: Op, operands: Vec<Operand>) {
        self.push(plain(op, operands));
    }

    pub fn decorate(&mut self, target: Word, decoration: Decoration, number: Option<u32>) {
        let operands = [id(target), Operand::Decoration(decoration)]
            .into_iter()
            .chain(number.map(Operand::LiteralBit32));
        self.module.annotations.push(plain(Op::Decorate, operands.collect()));
    }

    fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let name = self.new_id();
        self.module.types_global_values.push(Instruction::new(op, ty, Some(name), operands));
        name
    }

    fn once(&mut self, key: Key, declare: impl FnOnce(&mut Self) -> Word) -> Word {
        self.known.get(&key).copied().unwrap_or_else(|| {
            let name = declare(self);
            self.known.insert(key, name);
            name
        })
    }

    pub fn number(&mut self, ty: Ty) -> Word {
        self.ty(Kind::Number(ty))
    }

    pub fn ty(&mut self, kind: Kind) -> Word {
        self.once(Key::Type(kind.clone()), |this| {
            let literal = Operand::LiteralBit32;
            let (op, operands) = match kind {
                Kind::Void => (Op::TypeVoid, Vec::new()),
                Kind::Number(Ty::Bool) => (Op::TypeBool, Vec::new()),
                Kind::Number(ty) if ty.is_float() => {
                    this.require(if ty == Ty::F64 { Capability::Float64 } else { Capability::Shader });
                    (Op::TypeFloat, vec![literal(ty.bits())])
                }
                Kind::Number(ty) => (Op::TypeInt, vec![literal(ty.bits()), literal(0)]),
                Kind::Narrow(bits) => {
                    this.require(if bits == 8 { Capability::Int8 } else { Capability::Int16 });
                    (Op::TypeInt, vec![literal(bits), literal(0)])
                }
                Kind::Vector(count) => (Op::TypeVector, vec![id(this.number(Ty::U32)), literal(count)]),
                Kind::Words(count) => {
                    (Op::TypeArray, vec![id(this.number(Ty::U32)), id(this.constant(Ty::U32, count.into()))])
                }
                Kind::Pointer(class, to) => (Op::TypePointer, vec![Operand::StorageClass(class), id(to)]),
                Kind::Function(types) => (Op::TypeFunction, types.into_iter().map(id).collect()),
            };
            this.declare(op, None, operands)
        })
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Word {
        self.once(Key::Constant(ty, bits), |this| {
            let own = Some(this.number(ty));
            match ty.bits() {
                1 => this.declare(
                    if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue },
                    own,
                    Vec::new(),
                ),
                32 => this.declare(Op::Constant, own, vec![Operand::LiteralBit32(bits as u32)]),
                _ => this.declare(Op::Constant, own, vec![Operand::LiteralBit64(bits)]),
            }
        })
    }

    /// The constant of this number that the runtime gives to the driver.
    pub fn given(&mut self, number: u32) -> Word {
        self.once(Key::Given(number), |this| {
            let ty = this.number(Ty::U32);
            let name = this.declare(Op::SpecConstant, Some(ty), vec![Operand::LiteralBit32(32)]);
            this.decorate(name, Decoration::SpecId, Some(number));
            name
        })
    }

    fn variable(&mut self, class: StorageClass, ty: Word) -> Word {
        let pointer = self.ty(Kind::Pointer(class, ty));
        let name = self.declare(Op::Variable, Some(pointer), vec![Operand::StorageClass(class)]);
        self.interface.push(name);
        name
    }

    /// Reads a built-in `U32`, or one axis of three.
    pub fn built_in(&mut self, which: BuiltIn, axis: Option<usize>) -> Word {
        let (word, ty) =
            (self.number(Ty::U32), self.ty(axis.map_or(Kind::Number(Ty::U32), |_| Kind::Vector(3))));
        let variable = self.once(Key::BuiltIn(which), |this| {
            let name = this.variable(StorageClass::Input, ty);
            this.decorate(name, Decoration::BuiltIn, Some(which as u32));
            name
        });
        let whole = self.value(Op::Load, ty, vec![id(variable)]);
        axis.map_or(whole, |axis| {
            self.value(Op::CompositeExtract, word, vec![id(whole), Operand::LiteralBit32(axis as u32)])
        })
    }

    /// The address of an element of the push constants or of shared memory. Shared memory is one array for each type, and these overlap.
    pub fn element(&mut self, class: StorageClass, ty: Word, bytes: u32, index: Word) -> Word {
        let variable = self.once(Key::Block(class, ty), |this| {
            let len = match class {
                StorageClass::PushConstant => this.constant(Ty::U32, (DIRECT_BYTES / 4) as u64),
                _ => {
                    let [word, all, each] = [
                        this.number(Ty::U32),
                        this.given(constant::SHARED_BYTES),
                        this.constant(Ty::U32, bytes.into()),
                    ];
                    this.declare(
                        Op::SpecConstantOp,
                        Some(word),
                        vec![Operand::LiteralSpecConstantOpInteger(Op::UDiv), id(all), id(each)],
                    )
                }
            };
            let array = this.declare(Op::TypeArray, None, vec![id(ty), id(len)]);
            let block = this.declare(Op::TypeStruct, None, vec![id(array)]);
            this.decorate(array, Decoration::ArrayStride, Some(bytes));
            this.decorate(block, Decoration::Block, None);
            let offset = vec![
                id(block),
                Operand::LiteralBit32(0),
                Operand::Decoration(Decoration::Offset),
                Operand::LiteralBit32(0),
            ];
            this.module.annotations.push(plain(Op::MemberDecorate, offset));
            let name = this.variable(class, block);
            if class == StorageClass::Workgroup {
                this.require(Capability::WorkgroupMemoryExplicitLayoutKHR);
                this.decorate(name, Decoration::Aliased, None);
            }
            name
        });
        let (pointer, first) = (self.ty(Kind::Pointer(class, ty)), self.constant(Ty::U32, 0));
        self.value(Op::AccessChain, pointer, [variable, first, index].map(id).into())
    }

    pub fn finish(mut self, entry: Word, has_warps: bool) -> Module {
        let (threads, one) = (self.given(constant::THREADS), self.constant(Ty::U32, 1));
        let mode = |mode, rest: &[Word]| {
            [id(entry), Operand::ExecutionMode(mode)]
                .into_iter()
                .chain(rest.iter().copied().map(id))
                .collect()
        };
        self.module
            .execution_modes
            .push(plain(Op::ExecutionModeId, mode(ExecutionMode::LocalSizeId, &[threads, one, one])));
        if has_warps {
            self.require(Capability::GroupNonUniform);
            // Otherwise lanes need not meet again after a branch.
            self.module
                .execution_modes
                .push(plain(Op::ExecutionMode, mode(ExecutionMode::MaximallyReconvergesKHR, &[])));
        }
        let has = |capability| self.capabilities.contains(&capability);
        let extensions = [
            (has(Capability::WorkgroupMemoryExplicitLayoutKHR), "SPV_KHR_workgroup_memory_explicit_layout"),
            (
                has(Capability::AtomicFloat32AddEXT) || has(Capability::AtomicFloat64AddEXT),
                "SPV_EXT_shader_atomic_float_add",
            ),
            (has_warps, "SPV_KHR_maximal_reconvergence"),
        ];
        let (mut module, text) = (self.module, |text: &str| Operand::LiteralString(text.into()));
        module.extensions.extend(
            extensions
                .iter()
                .filter(|(is_used, _)| *is_used)
                .map(|(_, name)| plain(Op::Extension, vec![text(name)])),
        );
        module.capabilities.extend(
            self.capabilities.iter().map(|own| plain(Op::Capability, vec![Operand::Capability(*own)])),
        );
        module.ext_inst_imports.push(Instruction::new(
            Op::ExtInstImport,
            None,
            Some(self.glsl),
            vec![text("GLSL.std.450")],
        ));
        let models = [
            Operand::AddressingModel(AddressingModel::PhysicalStorageBuffer64),
            Operand::MemoryModel(MemoryModel::Vulkan),
        ];
        module.memory_model = Some(plain(Op::MemoryModel, models.into()));
        let start = [Operand::ExecutionModel(ExecutionModel::GLCompute), id(entry), text(ENTRY_POINT)];
        module.entry_points.push(plain(
            Op::EntryPoint,
            start.into_iter().chain(self.interface.into_iter().map(id)).collect(),
        ));
        module.header.insert(ModuleHeader::new(self.last_id + 1)).set_version(1, 6);
        module
    }
}
