//! Where loads and stores go: into which buffer, how far from each other, and with which low bits.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Function, Instruction, Opcode, Value};

/// The address of a load or a store.
pub fn pointer_of(access: Instruction<'_>) -> Option<Value<'_>> {
    match access.opcode() {
        Opcode::Load => Some(access.operands()[0]),
        Opcode::Store => Some(access.operands()[1]),
        _ => None,
    }
}

/// The bytes that a load or a store moves.
pub fn bytes_of(access: Instruction) -> usize {
    access.function().size_of(if access.opcode() == Opcode::Load {
        access.ty()
    } else {
        access.operands()[0].ty()
    })
}

/// The one parameter, variable or constant that a pointer is made from.
pub fn buffer_of(pointer: Value<'_>) -> Option<Value<'_>> {
    let (mut pending, mut seen, mut found) = (vec![pointer], HashSet::new(), None);
    while let Some(value) = pending.pop() {
        match value.as_instruction().map(|own| (own.opcode(), own.operands())) {
            _ if !seen.insert(value) => {}
            Some((Opcode::Offset | Opcode::SpaceCast, operands)) => pending.push(operands[0]),
            Some((Opcode::Phi, operands)) => pending.extend(operands),
            Some((Opcode::Select, operands)) => pending.extend(&operands[1..]),
            Some((Opcode::Alloca, _)) | None if found.is_none() => found = Some(value),
            _ => return None,
        }
    }
    found
}

/// Whether this is a load from a buffer that the kernel is passed, and orders no memory.
pub fn loads_from_buffer(instruction: &Instruction) -> bool {
    instruction.opcode() == Opcode::Load
        && !instruction.is_ordered_access()
        && buffer_of(instruction.operands()[0]).is_some_and(Value::is_parameter)
}

/// An address as a sum of values with factors, and a constant. It takes no account of a narrow index that wraps, so it tells
/// only which accesses are likely to be neighbours.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Address<'m> {
    terms: Vec<(Value<'m>, i64)>,
    constant: i64,
}

impl<'m> Address<'m> {
    pub fn of(pointer: Value<'m>) -> Self {
        let mut address = Self { terms: Vec::new(), constant: 0 };
        address.add(pointer, 1, 6);
        address
    }

    pub fn plus(&self, bytes: i64) -> Self {
        Self { terms: self.terms.clone(), constant: self.constant.wrapping_add(bytes) }
    }

    fn add(&mut self, value: Value<'m>, factor: i64, levels: usize) {
        if let Some(number) = value.as_signed() {
            self.constant = self.constant.wrapping_add(number.wrapping_mul(factor));
            return;
        }
        let Some(own) = value.as_instruction().filter(|_| levels > 0) else {
            return self.terms.push((value, factor));
        };
        let parts = match (own.opcode(), &own.operands()[..]) {
            (Opcode::Offset, &[base, ..]) => {
                let (constant, indices) = own.offset_terms();
                self.constant = self.constant.wrapping_add(constant.wrapping_mul(factor));
                [vec![(base, 1)], indices].concat()
            }
            (Opcode::SpaceCast | Opcode::SignExtend | Opcode::ZeroExtend, &[inner]) => vec![(inner, 1)],
            (Opcode::Add | Opcode::Or, &[a, b]) if own.opcode() == Opcode::Add || own.is_disjoint_or() => {
                vec![(a, 1), (b, 1)]
            }
            _ => return self.terms.push((value, factor)),
        };
        for (part, size) in parts {
            // A step that adds only a constant does not count, so that neighbours are taken apart equally far.
            let is_free = own.operands().last().is_some_and(|last| last.as_signed().is_some());
            self.add(part, factor.wrapping_mul(size), levels - usize::from(!is_free));
        }
    }
}

/// How many low bits of a value are known, and those bits.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Residue {
    known: u32,
    bits: u64,
}

const TRACKED: u32 = 4;

impl Residue {
    const UNKNOWN: Self = Self { known: 0, bits: 0 };

    fn new(known: u32, bits: u64) -> Self {
        let known = known.min(TRACKED);
        Self { known, bits: bits & ((1 << known) - 1) }
    }

    fn zeros(self) -> u32 {
        self.bits.trailing_zeros().min(self.known)
    }

    fn plus(self, other: Self) -> Self {
        Self::new(self.known.min(other.known), self.bits + other.bits)
    }

    fn times(self, other: Self) -> Self {
        Self::new((self.known + other.zeros()).min(other.known + self.zeros()), self.bits * other.bits)
    }

    fn or_else(self, other: Self) -> Self {
        Self::new(self.known.min(other.known).min((self.bits ^ other.bits).trailing_zeros()), self.bits)
    }
}

/// The low bits of a function's integers and addresses.
pub struct Residues<'m>(HashMap<Value<'m>, Residue>);

impl<'m> Residues<'m> {
    /// `is_aligned` names the parameters that are taken to be multiples of 16. That says nothing of any integer.
    pub fn of(function: Function<'m>, is_aligned: impl Fn(Value<'m>) -> bool) -> Self {
        let parameters = (0..function.parameter_count()).map(|slot| function.parameter(slot));
        let mut all = Self(
            parameters.map(|own| (own, Residue::new(if is_aligned(own) { TRACKED } else { 0 }, 0))).collect(),
        );
        // A value that has no entry yet may be anything that suits, and an entry can only lose bits.
        let mut pending =
            Vec::from_iter(function.instructions().filter(|own| own.ty().integer_bits() >= Some(8)));
        pending.reverse();
        while let Some(instruction) = pending.pop() {
            let (old, Some(new)) = (all.0.get(&instruction).copied(), all.compute(instruction)) else {
                continue;
            };
            let new = old.map_or(new, |old| old.or_else(new));
            if old != Some(new) {
                all.0.insert(*instruction, new);
                pending.extend(
                    instruction.instructions_using().filter(|own| own.ty().integer_bits() >= Some(8)),
                );
            }
        }
        all
    }

    fn get(&self, value: Value<'m>) -> Option<Residue> {
        match value.as_number() {
            Some(number) => Some(Residue::new(TRACKED, number)),
            None if value.as_instruction().is_some() && value.ty().integer_bits() >= Some(8) => {
                self.0.get(&value).copied()
            }
            None => Some(self.0.get(&value).copied().unwrap_or(Residue::UNKNOWN)),
        }
    }

    fn compute(&self, instruction: Instruction<'m>) -> Option<Residue> {
        let (operands, number) =
            (instruction.operands(), |number: i64| Residue::new(TRACKED, number.cast_unsigned()));
        let at = |place: usize| self.get(operands[place]);
        Some(match instruction.opcode() {
            Opcode::Add => at(0)?.plus(at(1)?),
            Opcode::Or if instruction.is_disjoint_or() => at(0)?.plus(at(1)?),
            Opcode::Subtract => at(0)?.plus(at(1)?.times(number(-1))),
            Opcode::Multiply => at(0)?.times(at(1)?),
            Opcode::ShiftLeft if let Some(by) = operands[1].as_number() => {
                at(0)?.times(number(1 << by.min(TRACKED.into())))
            }
            Opcode::And => Residue::new(at(0)?.zeros().max(at(1)?.zeros()), 0),
            Opcode::Truncate | Opcode::ZeroExtend | Opcode::SignExtend | Opcode::SpaceCast => at(0)?,
            Opcode::Select => at(1)?.or_else(at(2)?),
            Opcode::Phi => operands.iter().filter_map(|own| self.get(*own)).reduce(Residue::or_else)?,
            Opcode::Offset => {
                let (constant, indices) = instruction.offset_terms();
                let start = at(0)?.plus(number(constant));
                indices.into_iter().try_fold(start, |sum, (index, size)| {
                    Some(sum.plus(self.get(index)?.times(number(size))))
                })?
            }
            _ => Residue::UNKNOWN,
        })
    }

    /// The greatest power of two up to 16 that a pointer is a multiple of.
    pub fn alignment(&self, pointer: Value<'m>) -> u32 {
        1 << self.get(pointer).map_or(0, Residue::zeros)
    }
}
