//! Loads, stores and atomics, under Vulkan's memory model.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, MemoryAccess, MemorySemantics, Op, StorageClass, Word};
use warpsmith_image::shaders::{GRID_WIDTH, constant};

use super::super::form::{Order, Place, Ty, Update, Val};
use super::Printer;
use super::module::{Kind, id};

impl Printer<'_> {
    pub(super) fn argument(&mut self, offset: usize) -> Word {
        let (word, index) = (self.w.number(Ty::U32), self.w.constant(Ty::U32, offset as u64 / 4));
        let pointer = self.w.element(StorageClass::PushConstant, word, 4, index);
        self.w.value(Op::Load, word, vec![id(pointer)])
    }

    /// A zero of 32 and of 64 bits, which the driver knows as that only without [`constant::HIDES_ADDRESSES`].
    pub(super) fn hidden_zeros(&mut self) -> [Word; 2] {
        let [word, wide] = [Ty::U32, Ty::U64].map(|own| self.w.number(own));
        let [width, shift] = [self.argument(GRID_WIDTH), self.w.constant(Ty::U32, 31)];
        // No grid is 2^31 blocks wide.
        let zero = self.w.value(Op::ShiftRightLogical, word, vec![id(width), id(shift)]);
        let masks =
            [self.w.given(constant::HIDES_ADDRESSES), self.w.built_in(BuiltIn::LocalInvocationIndex, None)];
        let zero = masks
            .into_iter()
            .fold(zero, |zero, mask| self.w.value(Op::BitwiseAnd, word, vec![id(zero), id(mask)]));
        [zero, self.w.value(Op::UConvert, wide, vec![id(zero)])]
    }

    /// A pointer to a value of this type and size.
    fn pointer(&mut self, place: Place, ty: Word, bytes: usize) -> Word {
        let address = place.address();
        let operands = vec![id(self.name(address)), id(self.zeros[usize::from(address.ty() == Ty::U64)])];
        let number = self.w.number(address.ty());
        let address = self.w.value(Op::IAdd, number, operands);
        if !matches!(place, Place::Shared(_)) {
            let pointer = self.w.ty(Kind::Pointer(StorageClass::PhysicalStorageBuffer, ty));
            return self.w.value(Op::ConvertUToPtr, pointer, vec![id(address)]);
        }
        let [word, shift] = [self.w.number(Ty::U32), self.w.constant(Ty::U32, bytes.ilog2().into())];
        let index = self.w.value(Op::ShiftRightLogical, word, vec![id(address), id(shift)]);
        self.w.element(StorageClass::Workgroup, ty, bytes as u32, index)
    }

    /// The type that moves these bytes, a pointer to it, and the last operands of the access.
    fn access(&mut self, place: Place, bytes: usize) -> (Word, Word, [Operand; 2]) {
        use Capability::*;
        let needed = match place {
            Place::Shared(_) => {
                [WorkgroupMemoryExplicitLayout8BitAccessKHR, WorkgroupMemoryExplicitLayout16BitAccessKHR]
            }
            _ => [StorageBuffer8BitAccess, StorageBuffer16BitAccess],
        };
        needed.get(bytes - 1).iter().for_each(|own| self.w.require(**own));
        let ty = self.w.ty(match bytes as u32 {
            4 => Kind::Number(Ty::U32),
            narrow @ ..4 => Kind::Narrow(8 * narrow),
            wide => Kind::Vector(wide / 4),
        });
        // Barriers and fences order only the accesses that are not private.
        let shared = if matches!(place, Place::Constant(_)) {
            MemoryAccess::NONE
        } else {
            MemoryAccess::NON_PRIVATE_POINTER
        };
        (
            ty,
            self.pointer(place, ty, bytes),
            [Operand::MemoryAccess(MemoryAccess::ALIGNED | shared), Operand::LiteralBit32(bytes as u32)],
        )
    }

    pub(super) fn load(&mut self, words: &[Val], from: Place, bytes: usize) {
        let ((ty, pointer, marks), word) = (self.access(from, bytes), self.w.number(Ty::U32));
        let whole = self.w.value(Op::Load, ty, [&[id(pointer)], &marks[..]].concat());
        for (index, own) in (0..).zip(words) {
            let name = match bytes {
                4 => whole,
                ..4 => self.w.value(Op::UConvert, word, vec![id(whole)]),
                _ => self.w.value(Op::CompositeExtract, word, vec![id(whole), Operand::LiteralBit32(index)]),
            };
            self.define(*own, name);
        }
    }

    pub(super) fn store(&mut self, words: &[Val], to: Place, bytes: usize) {
        let ((ty, pointer, marks), parts) = (self.access(to, bytes), self.operands(words));
        let whole = match bytes {
            4 => self.name(words[0]),
            ..4 => self.w.value(Op::UConvert, ty, parts),
            _ => self.w.value(Op::CompositeConstruct, ty, parts),
        };
        self.w.effect(Op::Store, [[id(pointer), id(whole)], marks].concat());
    }

    pub(super) fn semantics(&mut self, acquires: bool, releases: bool) -> Operand {
        use MemorySemantics as M;
        let all = M::UNIFORM_MEMORY | M::WORKGROUP_MEMORY;
        let semantics = match (acquires, releases) {
            (false, false) => M::RELAXED,
            (true, false) => all | M::ACQUIRE | M::MAKE_VISIBLE,
            (false, true) => all | M::RELEASE | M::MAKE_AVAILABLE,
            (true, true) => all | M::ACQUIRE_RELEASE | M::MAKE_VISIBLE | M::MAKE_AVAILABLE,
        };
        id(self.w.constant(Ty::U32, semantics.bits().into()))
    }

    pub(super) fn atomic(&mut self, old: Val, update: Update, at: Place, operand: Val, order: Order) {
        let ty = self.w.number(operand.ty());
        self.w.require(match operand.ty() {
            Ty::U64 => Capability::Int64Atomics,
            Ty::F32 => Capability::AtomicFloat32AddEXT,
            Ty::F64 => Capability::AtomicFloat64AddEXT,
            _ => Capability::Shader,
        });
        let pointer = self.pointer(at, ty, operand.ty().bits() as usize / 8);
        let mut operands =
            vec![id(pointer), self.scope(order.scope), self.semantics(order.acquires, order.releases)];
        match update {
            Update::Load => {}
            Update::CompareExchange(expected) => {
                operands.push(self.semantics(order.acquires, false));
                operands.extend(self.operands(&[operand, expected]));
            }
            _ => operands.extend(self.operands(&[operand])),
        }
        let op = match update {
            Update::Store => return self.w.effect(Op::AtomicStore, operands),
            Update::Load => Op::AtomicLoad,
            Update::Swap => Op::AtomicExchange,
            Update::CompareExchange(_) => Op::AtomicCompareExchange,
            Update::Add if operand.ty().is_float() => Op::AtomicFAddEXT,
            Update::Add => Op::AtomicIAdd,
            Update::Min => Op::AtomicUMin,
            Update::Max => Op::AtomicUMax,
            Update::SignedMin => Op::AtomicSMin,
            Update::SignedMax => Op::AtomicSMax,
            Update::And => Op::AtomicAnd,
            Update::Or => Op::AtomicOr,
            Update::Xor => Op::AtomicXor,
        };
        let name = self.w.value(op, ty, operands);
        self.define(old, name);
    }
}
