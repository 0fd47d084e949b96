//! Shows that two accesses to one buffer do not overlap, because the launch keeps them a stride apart.
//!
//! Only the low 32 bits of the addresses are compared. Widening an index does not change those, so nothing has to fit.

use warpsmith_image::fast::Polynomial;

use super::atoms::Atom;
use super::launch::Need;
use super::terms::combine;
use super::{Needs, Ranges, Term, UNBOUNDED, bits_of, is_uniform};
use crate::llvm::{Opcode, Value};

/// No access is wider.
const WIDEST: i64 = 64;

impl<'m> Ranges<'m, '_> {
    /// What it takes for accesses at these addresses, each with its bytes, to lie apart.
    pub fn apart(
        &mut self,
        (a, a_bytes): (Value<'m>, usize),
        (b, b_bytes): (Value<'m>, usize),
    ) -> Option<Needs> {
        let distance = self.low_bits(a).less(&self.low_bits(b), 0);
        let [_, stride] = distance.value.split_at(1);
        let (rise, bytes) = match *stride.terms() {
            [] if distance.value.as_number()? > 0 => (distance.value, b_bytes),
            [(_, 1..)] => (distance.value, b_bytes),
            [] | [_] => (-distance.value, a_bytes),
            _ => return None,
        };
        if !is_uniform(&rise) || a_bytes.max(b_bytes) as i64 > WIDEST {
            return None;
        }
        let is_near = match rise.as_number() {
            Some(number) => (number <= i32::MAX.into()).then(Needs::default)?,
            None => self.launch.need(Need::Limit(rise.clone(), (1 << 32) - WIDEST)),
        };
        let needs = self.launch.not_negative(rise + -(bytes as i64)).and(&is_near).and(&distance.needs);
        Some(needs).filter(|needs| self.launch.is_possible(needs))
    }

    /// A polynomial that equals a value of at least 32 bits, but for a multiple of 2^32.
    fn low_bits(&mut self, value: Value<'m>) -> Term {
        if let Some(number) = value.as_signed() {
            return i64::from(number as i32).into();
        } else if let Some(known) = self.known.low_bits.get(&value) {
            return known.clone();
        }
        let term =
            self.argument(value).or_else(|| self.compute_low_bits(value)).filter(|own| !own.value.is_lost());
        let term = term.unwrap_or_else(|| self.atom(Atom::Bits(value), UNBOUNDED).into());
        self.known.low_bits.insert(value, term.clone());
        term
    }

    fn compute_low_bits(&mut self, value: Value<'m>) -> Option<Term> {
        let instruction = value.as_instruction()?;
        let operands = Some(instruction.operands())
            .filter(|all| all.iter().all(|own| (32..=64).contains(&bits_of(*own))))?;
        let scaled = |term: Term, factor: i64| term.map(|own| own * &Polynomial::from(factor));
        Some(match (instruction.opcode(), &operands[..]) {
            (Opcode::Truncate | Opcode::ZeroExtend | Opcode::SignExtend, &[inner]) => self.low_bits(inner),
            (Opcode::SpaceCast, &[inner])
                if !value.ty().is_shared_pointer() && inner.ty().text() == "ptr" =>
            {
                // A cast moves all addresses of a buffer alike, by an amount that is not known.
                let shift = self.atom(Atom::Bits(value.ty().undefined()), UNBOUNDED);
                self.low_bits(inner).map(|own| own + &shift)
            }
            (Opcode::Or, &[a, b]) if instruction.is_disjoint_or() => {
                combine(Opcode::Add, self.low_bits(a), &self.low_bits(b))
            }
            (opcode @ (Opcode::Add | Opcode::Subtract | Opcode::Multiply), &[a, b]) => {
                combine(opcode, self.low_bits(a), &self.low_bits(b))
            }
            (Opcode::ShiftLeft, &[a, by]) => {
                scaled(self.low_bits(a), 1 << by.as_number().filter(|&by| by < 31)?)
            }
            (Opcode::Offset, &[base, ..]) => {
                let (constant, indices) = instruction.offset_terms();
                let start = self.low_bits(base).map(|own| own + constant);
                indices.into_iter().fold(start, |sum, (index, size)| {
                    scaled(self.low_bits(index), size).join(&sum, |a, b| a + b)
                })
            }
            _ => return None,
        })
    }
}
