//! The terms of the values that a launch gives: its shape, the thread's place in it, and the kernel's arguments.

use warpsmith_image::Part;
use warpsmith_image::fast::{Input, Operator, Polynomial};

use super::atoms::Atom;
use super::{Ranges, Scope, Term, UNBOUNDED, bits_of};
use crate::llvm::{Opcode, Value};
use crate::ops::Operation;

impl<'m> Ranges<'m, '_> {
    /// Makes the atoms of the thread's place. Nothing else is among the operands of those.
    pub(super) fn add_places(&mut self) {
        for axis in (0..3).rev() {
            self.atom(Atom::Block(axis), [0, if axis == 0 { i32::MAX.into() } else { 65535 }]);
        }
        for axis in (0..3).rev() {
            self.atom(
                Atom::Thread(axis),
                [0, self.kernel.block.map_or(1024, |block| block[axis].into()) - 1],
            );
        }
    }

    pub(super) fn grid(&mut self, axis: usize) -> Term {
        self.launch.input(Input::Grid(axis), false)
    }

    pub(super) fn block(&mut self, axis: usize) -> Term {
        match self.kernel.block {
            Some(block) => i64::from(block[axis]).into(),
            None => self.launch.input(Input::Block(axis), false),
        }
    }

    pub(super) fn place(&mut self, operation: &Operation) -> Option<Term> {
        Some(match (operation.name, operation.axis()) {
            ("grid_dim", Some(axis)) => self.grid(axis),
            ("block_dim", Some(axis)) => self.block(axis),
            ("block_idx", Some(axis)) => self.atom(Atom::Block(axis), UNBOUNDED).into(),
            ("thread_idx", Some(axis)) => self.atom(Atom::Thread(axis), UNBOUNDED).into(),
            ("column", _) => {
                let [block, thread] =
                    [Atom::Block(0), Atom::Thread(0)].map(|atom| self.atom(atom, UNBOUNDED));
                self.block(0).map(|width| width * &block + &thread)
            }
            ("ordinal", _) => self.atom(Atom::Ordinal, [0, 1 << 62]).into(),
            _ => return None,
        })
    }

    /// The term of a length, or of an integer in an argument.
    pub(super) fn argument(&mut self, value: Value<'m>) -> Option<Term> {
        let bytes = Some(bits_of(value))
            .filter(|bits| [8, 16, 32, 64].contains(bits) && !value.ty().is_pointer())?
            / 8;
        let input = match self.slot_of(value) {
            Some((param, Part::Len)) => Input::Len(param),
            Some((param, Part::Width)) => Input::Width(param),
            _ => {
                let (param, offset, bytes) =
                    self.field(value).map(|(param, at)| (param, at, bytes as usize))?;
                (offset + bytes <= self.kernel.params[param].size).then_some(Input::Field {
                    param,
                    offset,
                    bytes,
                })?
            }
        };
        Some(self.launch.input(input, !is_used_as_unsigned(value)))
    }

    /// The value modulo a power of two up to 16, if it is a buffer's address plus a multiple of that.
    pub(super) fn low_bits_of_address(
        &mut self,
        value: Value<'m>,
        modulus: i64,
        scope: Scope,
    ) -> Option<Term> {
        let address = self.term(value, scope);
        let (symbol, param) = address.value.symbols().find_map(|symbol| match self.atom_of(symbol)? {
            Atom::Value(start, _) => {
                self.slot_of(start).filter(|(_, part)| *part == Part::Start).map(|(param, _)| (symbol, param))
            }
            _ => None,
        })?;
        (address.value - &Polynomial::symbol(symbol)).over(&modulus.into())?;
        let low = self.launch.input(Input::Misalignment(param), false).needing(&address.needs);
        Some(low.map(|low| {
            if modulus == 16 { low } else { self.launch.derive(Operator::Remainder, &low, &modulus.into()) }
        }))
    }

    /// The place of the kernel's parameter of which this is a part.
    fn slot_of(&self, value: Value<'m>) -> Option<(usize, Part)> {
        let parts = self.kernel.parts().filter(|_| value.is_parameter());
        parts.enumerate().find(|(slot, _)| self.function.parameter(*slot) == value).map(|(_, part)| part)
    }

    /// The parameter that these bytes were taken from, and their offset there.
    fn field(&self, value: Value<'m>) -> Option<(usize, usize)> {
        let Some(instruction) = value.as_instruction() else {
            return self
                .slot_of(value)
                .filter(|(_, part)| *part == Part::Value && !value.ty().is_pointer())
                .map(|(own, _)| (own, 0));
        };
        let (&first, is_integer) =
            (instruction.operands().first().copied().as_ref()?, bits_of(value).is_multiple_of(8));
        let ((param, offset), more) = match instruction.opcode() {
            Opcode::ExtractValue => (self.field(first)?, instruction.field_offset()),
            Opcode::Load => (self.address_in_argument(first)?, 0),
            // rustc passes small fields together, as one integer.
            Opcode::Truncate if is_integer => match first.operands_of(Opcode::ShiftRight) {
                Some([whole, by]) => {
                    let bits = by.as_number().filter(|by| {
                        by % 8 == 0 && by + u64::from(bits_of(value)) <= bits_of(whole).into()
                    })?;
                    (self.field(whole)?, bits as usize / 8)
                }
                None => (self.field(first)?, 0),
            },
            _ => return None,
        };
        Some((param, offset + more))
    }

    /// The same for an address in a value that is passed in memory. Nothing writes there.
    fn address_in_argument(&self, address: Value<'m>) -> Option<(usize, usize)> {
        let Some(instruction) = address.as_instruction() else {
            return self
                .slot_of(address)
                .filter(|(_, part)| *part == Part::Value)
                .map(|(param, _)| (param, 0));
        };
        let more = match instruction.opcode() {
            Opcode::SpaceCast => 0,
            Opcode::Offset => Some(instruction.offset_terms()).filter(|(_, indices)| indices.is_empty())?.0,
            _ => return None,
        };
        let (param, offset) = self.address_in_argument(instruction.operands()[0])?;
        Some((param, offset + usize::try_from(more).ok()?))
    }
}

/// Whether some user reads it with a sign. The signature does not say whether a number has one.
pub(super) fn is_used_as_signed(value: Value) -> bool {
    value.instructions_using().any(|user| match user.opcode() {
        Opcode::SignExtend | Opcode::SignedToFloat | Opcode::DivideSigned | Opcode::RemainderSigned => true,
        Opcode::Compare => user.as_comparison().is_some_and(|(predicate, _)| predicate.is_signed()),
        _ => user
            .callee()
            .is_some_and(|own| ["llvm.smin", "llvm.smax"].iter().any(|name| own.name().starts_with(name))),
    })
}

fn is_used_as_unsigned(value: Value) -> bool {
    let is_unsigned = |user: crate::llvm::Instruction| match user.opcode() {
        Opcode::ZeroExtend | Opcode::DivideUnsigned | Opcode::RemainderUnsigned => true,
        _ => user.as_below().is_some() || user.as_at_least().is_some(),
    };
    value.instructions_using().any(is_unsigned) && !is_used_as_signed(value)
}
