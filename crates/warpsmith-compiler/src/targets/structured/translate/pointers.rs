//! Finds the memory that each pointer of a function can lead to.
//!
//! Global memory has addresses of 64 bits. Shared memory and a thread's own variables have offsets of 32. A pointer that can lead
//! to only one of the three is that number. Any other is a *wide* one: an address, or an offset below a tag that no address
//! has, and each access through it tests the tag.
//!
//! A variable is an array of words. Those that one pointer can lead to share an array, so that the pointer can index it.

use std::collections::{HashMap, HashSet};

use super::super::form::Ty;
use crate::llvm::{Function, Instruction, Opcode, Value};
use crate::prelude::SHARED;

/// The high halves of wide pointers. No device has an address whose highest bits differ like these.
pub const SHARED_TAG: u32 = 0x7ff0_0001;
pub const LOCAL_TAG: u32 = 0x7ff0_0002;
/// In a wide pointer an offset counts from here, so that one which is a little below zero keeps its tag.
pub const MIDDLE: u32 = 1 << 31;

/// What the device library promises of the start of the launch's shared memory.
const SHARED_ALIGN: usize = 128;

/// Where a pointer can lead.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reach {
    pub global: bool,
    pub shared: bool,
    /// One of the variables that share the array.
    pub local: Option<usize>,
    /// Whether it can be a number that leads nowhere, such as null.
    nowhere: bool,
}

impl Reach {
    pub const GLOBAL: Self = Self { global: true, shared: false, local: None, nowhere: false };
    pub const SHARED: Self = Self { global: false, shared: true, local: None, nowhere: false };

    /// The tag of its memory, if it is an offset.
    pub fn tag(self) -> Option<u32> {
        match (self.global || self.nowhere, self.shared, self.local) {
            (false, true, None) => Some(SHARED_TAG),
            (false, false, Some(_)) => Some(LOCAL_TAG),
            _ => None,
        }
    }

    pub fn ty(self) -> Ty {
        if self.tag().is_some() { Ty::U32 } else { Ty::U64 }
    }
}

pub struct Pointers<'m> {
    /// That of each instruction. For an `alloca` in `variables`, it is that of the pointer which it holds.
    known: HashMap<Value<'m>, Reach>,
    /// Where a pointer can lead that has been in memory or an integer.
    escaped: Reach,
    variables: HashSet<Value<'m>>,
    /// The other `alloca`s, each with one that has the same array. Those links end at one that names itself.
    locals: Vec<(Instruction<'m>, usize)>,
    /// Those of `locals`, and of the shared variables.
    offsets: HashMap<Value<'m>, u32>,
    /// The first offset and the words of each array, and the one of `locals` that stands for it.
    arrays: Vec<(u32, usize, usize)>,
    own_shared_bytes: usize,
}

impl<'m> Pointers<'m> {
    pub fn of(function: Function<'m>) -> Self {
        let instructions = Vec::from_iter(function.instructions());
        let (variables, locals): (Vec<_>, Vec<_>) = instructions
            .iter()
            .filter(|own| own.opcode() == Opcode::Alloca)
            .partition(|own| is_used_whole(**own));
        let first = |(number, own): (usize, &Instruction<'m>)| {
            (own.value(), Reach { local: Some(number), ..Reach::default() })
        };
        let mut this = Self {
            known: locals.iter().enumerate().map(first).collect(),
            escaped: Reach::GLOBAL,
            variables: variables.iter().map(|own: &Instruction<'m>| own.value()).collect(),
            locals: locals.into_iter().zip(0..).collect(),
            offsets: HashMap::new(),
            arrays: Vec::new(),
            own_shared_bytes: 0,
        };
        let has_pointer = |own: &&Instruction| {
            own.ty().is_pointer() || own.operands().iter().any(|own| own.ty().is_pointer())
        };
        let with_pointers = Vec::from_iter(instructions.iter().filter(has_pointer));
        // Each step can only add to a reach, so this ends.
        while with_pointers.iter().fold(false, |has_changed, own| this.follow(**own) | has_changed) {}
        this.lay_out_locals();
        this.lay_out_shared(&instructions);
        this
    }

    /// Takes note of what an instruction does with pointers, and returns whether that was new.
    fn follow(&mut self, instruction: Instruction<'m>) -> bool {
        let (value, operands) = (instruction.value(), instruction.operands());
        let (to, from) = match instruction.opcode() {
            Opcode::Alloca | Opcode::Compare => return false,
            Opcode::Store if self.is_variable(operands[1]) => (Some(operands[1]), &operands[..1]),
            Opcode::Load if self.is_variable(operands[0]) => {
                return self.add(Some(value), self.held_by(operands[0]));
            }
            Opcode::Store | Opcode::PointerToInteger => (None, &operands[..1]),
            Opcode::InsertValue | Opcode::InsertElement => (None, &operands[1..2]),
            _ if !value.ty().is_pointer() => return false,
            Opcode::Phi | Opcode::Select | Opcode::Freeze | Opcode::BitCast => (Some(value), &operands[..]),
            // The first operand is the pointer, also of the intrinsic that masks one.
            Opcode::Offset | Opcode::SpaceCast | Opcode::Call => (Some(value), &operands[..1]),
            _ => return self.add(Some(value), self.escaped),
        };
        from.iter()
            .filter(|own| own.ty().is_pointer())
            .fold(false, |is_new, own| self.add(to, self.reach(*own)) | is_new)
    }

    /// Adds to the reach of a value, or with `None` to that of the pointers which have escaped.
    fn add(&mut self, to: Option<Value<'m>>, more: Reach) -> bool {
        if to.is_some_and(|to| by_type(to).is_some() && !self.is_variable(to)) {
            return false;
        }
        let old = to.map_or(self.escaped, |to| self.held_by(to));
        if let Some((a, b)) = old.local.zip(more.local) {
            let [a, b] = [a, b].map(|own| self.first_sharer(own));
            self.locals[a.max(b)].1 = a.min(b);
        }
        let (global, shared, nowhere) =
            (old.global | more.global, old.shared | more.shared, old.nowhere | more.nowhere);
        let new = Reach { global, shared, nowhere, local: old.local.or(more.local) };
        *to.map_or(&mut self.escaped, |to| self.known.entry(to).or_default()) = new;
        new != old
    }

    fn first_sharer(&self, mut local: usize) -> usize {
        while self.locals[local].1 != local {
            local = self.locals[local].1;
        }
        local
    }

    /// Where the pointer leads that a `phi` or a variable holds.
    pub fn held_by(&self, holder: Value<'m>) -> Reach {
        by_type(holder)
            .filter(|_| !self.is_variable(holder))
            .or_else(|| self.known.get(&holder).copied())
            .unwrap_or_default()
    }

    pub fn reach(&self, pointer: Value<'m>) -> Reach {
        match by_type(pointer) {
            Some(reach) => reach,
            None if pointer.as_instruction().is_some() => self.held_by(pointer),
            None if pointer.is_undefined() => Reach::default(),
            None if pointer.is_parameter() || pointer.as_global().is_some() => Reach::GLOBAL,
            None => match pointer.operation() {
                Some((Opcode::Offset | Opcode::SpaceCast, operands)) => self.reach(operands[0]),
                _ => Reach { nowhere: true, ..Reach::default() },
            },
        }
    }

    /// Whether this is an `alloca` that needs no address.
    pub fn is_variable(&self, value: Value<'m>) -> bool {
        self.variables.contains(&value)
    }

    fn lay_out_locals(&mut self) {
        let mut end = 0usize;
        for first in Vec::from_iter((0..self.locals.len()).filter(|own| self.first_sharer(*own) == *own)) {
            let start = end.next_multiple_of(16);
            end = start;
            for own in
                Vec::from_iter((first..self.locals.len()).filter(|own| self.first_sharer(*own) == first))
            {
                let [size, align] = self.locals[own].0.allocation().expect("it is an `alloca`");
                let offset = end.next_multiple_of(align.max(4));
                self.offsets.insert(self.locals[own].0.value(), offset as u32);
                end = offset + size.max(1);
            }
            self.arrays.push((start as u32, (end - start).div_ceil(4), first));
        }
    }

    /// The launch's own shared memory comes after the compiler's variables.
    fn lay_out_shared(&mut self, instructions: &[Instruction<'m>]) {
        let mut pending = Vec::from_iter(
            instructions.iter().flat_map(|own| own.operands()).filter(|own| own.as_instruction().is_none()),
        );
        while let Some(value) = pending.pop() {
            pending.extend(value.operation().into_iter().flat_map(|(_, operands)| operands));
            let Some(global) = value.as_global().filter(|_| value.ty().is_shared_pointer()) else { continue };
            if let Some(content) = global.content().filter(|_| !self.offsets.contains_key(&value)) {
                self.offsets.insert(value, self.own_shared_bytes as u32);
                self.own_shared_bytes += global.layout().size_of(content.ty()).next_multiple_of(SHARED_ALIGN);
            }
        }
    }

    /// That of an `alloca`, or of a variable in shared memory.
    pub fn offset_of(&self, variable: Value<'m>) -> u32 {
        self.offsets.get(&variable).copied().unwrap_or(self.own_shared_bytes as u32)
    }

    /// The number of the array that holds this one of the locals, and the offset of its first word.
    pub fn array_of(&self, local: usize) -> (usize, u32) {
        let first = self.first_sharer(local);
        let number = self.arrays.iter().position(|(.., own)| *own == first).expect("each has an array");
        (number, self.arrays[number].0)
    }

    /// The words of each array.
    pub fn arrays(&self) -> Vec<usize> {
        self.arrays.iter().map(|(_, words, _)| *words).collect()
    }

    pub fn own_shared_bytes(&self) -> usize {
        self.own_shared_bytes
    }
}

/// The reach of a pointer whose type names its memory.
fn by_type(pointer: Value) -> Option<Reach> {
    let space: u32 = pointer.ty().text().strip_prefix("ptr addrspace(")?.strip_suffix(')')?.parse().ok()?;
    Some(if space == SHARED { Reach::SHARED } else { Reach::GLOBAL })
}

/// Whether an `alloca` is only loaded and stored, each time as its own type.
fn is_used_whole(variable: Instruction) -> bool {
    let ty = variable.allocated_type();
    let is_whole = |user: Instruction| match (user.opcode(), &user.operands()[..]) {
        (Opcode::Load, _) => user.ty() == ty,
        (Opcode::Store, &[value, _]) => value.ty() == ty && value != variable.value(),
        _ => false,
    };
    variable.instructions_using().all(is_whole)
}
