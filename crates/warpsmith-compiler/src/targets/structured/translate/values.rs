//! Converts between the IR's values, their leaves, and the words that they have in memory.

use std::ops::Range;

use warpsmith_image::shaders::DATA_ADDRESS;

use super::super::build::Int;
use super::super::form::{Op, Place, Ty, Val};
use super::Translator;
use super::pointers::{MIDDLE, Reach};
use crate::llvm::{Type, Value};

/// The types of the leaves. A pointer is wide, unless the analysis of pointers knows better of it.
pub fn types(ty: Type) -> Vec<Ty> {
    match (ty.float_bits(), ty.scalar_bits()) {
        (Some(32), _) => vec![Ty::F32],
        (Some(_), _) => vec![Ty::F64],
        (_, Some(1)) => vec![Ty::Bool],
        (_, Some(width)) => Int::types(width),
        _ => ty.members().into_iter().flatten().flat_map(types).collect(),
    }
}

/// The type of the member at the end of `path`, and the places of its leaves among those of the whole.
pub fn member(whole: Type, path: &[u32]) -> (Type, Range<usize>) {
    let (ty, start) = path.iter().fold((whole, 0), |(ty, start), &index| {
        let members = ty.members().expect("it has members");
        (
            members[index as usize],
            start + members[..index as usize].iter().map(|own| types(*own).len()).sum::<usize>(),
        )
    });
    (ty, start..start + types(ty).len())
}

/// The type of one lane of a vector and their number. Any other type is its own only lane.
pub fn lanes(ty: Type) -> (Type, usize) {
    ty.elements().filter(|_| ty.is_vector()).unwrap_or((ty, 1))
}

impl<'m> Translator<'_, 'm> {
    /// The leaves of a value.
    pub(super) fn get(&self, value: Value<'m>) -> Vec<Val> {
        if let Some(known) = self.leaves.borrow().get(&value) {
            return known.clone();
        }
        let (b, ty) = (self.b, value.ty());
        if let Some(global) = value.as_global() {
            if ty.is_shared_pointer() {
                return vec![self.pointers.offset_of(value).into()];
            }
            let offset = self.context.data.offset_of(global);
            let address = b.add(self.address_argument(DATA_ADDRESS), Ty::U64.of(offset as u64));
            return match global.is_declaration() {
                true => self.unpack(ty, &self.load_words(Place::Constant(address), 8, 8)),
                false => vec![address],
            };
        }
        if value.as_instruction().is_some() {
            return self.refuse("Warpsmith has lost one of its values, which is a bug".into(), ty);
        }
        match (value.operation(), value.bits().zip(ty.scalar_bits()), ty.members()) {
            (Some((opcode, operands)), ..) => self.compute(value, opcode, &operands),
            (_, Some((limbs, width)), _) => self.leaves_of_int(ty, Int::constant(width, &limbs)),
            (.., Some(members)) if !value.is_blank() => (0..members.len())
                .flat_map(|index| self.wide(value.member(index).expect("it lists them")))
                .collect(),
            _ if ty.is_pointer() => vec![self.pointers.reach(value).ty().of(0)],
            _ => types(ty).into_iter().map(|own| own.of(0)).collect(),
        }
    }

    /// The same with a pointer as a wide one, which is how it is stored and how it looks as an integer.
    pub(super) fn wide(&self, value: Value<'m>) -> Vec<Val> {
        if value.ty().is_pointer() { vec![self.pointer_as(value, Reach::GLOBAL)] } else { self.get(value) }
    }

    /// The pointer in the form that those have which can lead to `reach`.
    pub(super) fn pointer_as(&self, pointer: Value<'m>, reach: Reach) -> Val {
        let own = self.get(pointer)[0];
        match self.pointers.reach(pointer).tag().filter(|_| reach.ty() == Ty::U64) {
            Some(tag) => self.b.op(Op::Join, Ty::U64, &[self.b.xor(own, MIDDLE), tag.into()]),
            None => self.narrowed(own, reach),
        }
    }

    /// The offset in a wide pointer, if `reach` has no other memory.
    pub(super) fn narrowed(&self, pointer: Val, reach: Reach) -> Val {
        if pointer.ty() == reach.ty() {
            pointer
        } else {
            self.b.xor(self.b.convert(pointer, Ty::U32), MIDDLE)
        }
    }

    /// The leaves for `value`, from leaves in which a pointer is wide.
    pub(super) fn out_of_wide(&self, value: Value<'m>, leaves: Vec<Val>) -> Vec<Val> {
        if value.ty().is_pointer() {
            vec![self.narrowed(leaves[0], self.pointers.reach(value))]
        } else {
            leaves
        }
    }

    /// The bits of one number or wide pointer.
    pub(super) fn int(&self, ty: Type, leaves: &[Val]) -> Int {
        let limb = |leaf: &Val| {
            if leaf.ty() == Ty::Bool { self.b.convert(*leaf, Ty::U32) } else { self.b.raw(*leaf) }
        };
        Int { width: ty.scalar_bits().expect("it is a number"), limbs: leaves.iter().map(limb).collect() }
    }

    /// The reverse of [`int`](Self::int).
    pub(super) fn leaves_of_int(&self, ty: Type, int: Int) -> Vec<Val> {
        match types(ty)[0] {
            Ty::Bool => vec![self.b.unequal(int.limbs[0], 0)],
            own => int.limbs.into_iter().map(|limb| self.b.bits(limb, own)).collect(),
        }
    }

    /// Each number in a value of this type, with the place of its lowest bit in memory.
    fn numbers(&self, ty: Type, start: usize) -> Vec<(Type, usize)> {
        let Some(members) = ty.members() else { return vec![(ty, start)] };
        let offset = |index: usize, own: Type| match own.scalar_bits().filter(|_| ty.is_vector()) {
            Some(bits) => index * bits as usize,
            None => 8 * self.layout.member(ty, index).1,
        };
        members
            .into_iter()
            .enumerate()
            .flat_map(|(index, own)| self.numbers(own, start + offset(index, own)))
            .collect()
    }

    /// The bytes that a load or a store of this type moves.
    pub(super) fn stored_bytes(&self, ty: Type) -> usize {
        let (lane, count) = lanes(ty);
        lane.scalar_bits().map_or_else(|| self.layout.size_of(ty), |bits| (count * bits as usize).div_ceil(8))
    }

    /// The words that these leaves have in memory. Padding is zero.
    pub(super) fn pack(&self, ty: Type, mut leaves: &[Val]) -> Vec<Val> {
        let mut words = vec![Val::from(0); self.stored_bytes(ty).div_ceil(4)];
        for (number, start) in self.numbers(ty, 0) {
            let int = self
                .int(number, leaves.split_off(..types(number).len()).expect("each number has its leaves"));
            for (done, word) in (0..).step_by(32).zip(self.b.words(&int)) {
                self.deposit(&mut words, start + done, (int.width as usize - done).min(32), word);
            }
        }
        words
    }

    /// The reverse of [`pack`](Self::pack).
    pub(super) fn unpack(&self, ty: Type, words: &[Val]) -> Vec<Val> {
        let number = |(number, start): (Type, usize)| {
            let width = number.scalar_bits().expect("it is a number") as usize;
            let own =
                (0..width).step_by(32).map(|done| self.extract(words, start + done, (width - done).min(32)));
            self.leaves_of_int(number, self.b.int_of_words(width as u32, &Vec::from_iter(own)))
        };
        self.numbers(ty, 0).into_iter().flat_map(number).collect()
    }

    /// Puts a field of up to 32 bits where the words are still zero.
    pub(super) fn deposit(&self, words: &mut [Val], start: usize, bits: usize, field: Val) {
        let (b, word, shift) = (self.b, start / 32, start as u32 % 32);
        words[word] = b.or(words[word], b.shift_left(field, shift));
        if shift as usize + bits > 32 {
            words[word + 1] = b.or(words[word + 1], b.shift_right(field, 32 - shift));
        }
    }

    /// A field of up to 32 bits.
    pub(super) fn extract(&self, words: &[Val], start: usize, bits: usize) -> Val {
        let (b, word, shift) = (self.b, start / 32, start as u32 % 32);
        let mut field = b.shift_right(words[word], shift);
        if shift as usize + bits > 32 {
            field = b.or(field, b.shift_left(words[word + 1], 32 - shift));
        }
        if shift as usize + bits == 32 { field } else { b.and(field, u32::MAX >> (32 - bits)) }
    }
}
