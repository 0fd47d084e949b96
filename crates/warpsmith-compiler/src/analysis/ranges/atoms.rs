//! The atoms, and what their definitions say of them.

use std::rc::Rc;

use warpsmith_image::fast::{Operator, Polynomial, Symbol};

use super::conditions::{self, Comparison};
use super::inputs::is_used_as_signed;
use super::terms::{intrinsic, thawed};
use super::{FIRST_ATOM, Range, Ranges, Reading, Scope, Term, UNBOUNDED, bits_of, is_uniform};
use crate::llvm::{Block, Instruction, Opcode, Predicate, Value};
use crate::ops::Operation;

/// A number that can differ among threads, or among the turns of a loop. It means the same in every scope.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Atom<'m> {
    /// The block's place along an axis.
    Block(usize),
    Thread(usize),
    /// The thread's number in the launch.
    Ordinal,
    /// How often the loop with this header has come back to it.
    Turn(Block<'m>),
    Value(Value<'m>, Reading),
    /// A value of which nothing is known or asked.
    Bits(Value<'m>),
    /// 2 to the power of this.
    Power(Value<'m>),
    /// It is rounded down.
    Quotient(Division<'m>),
    /// The quotient, rounded up.
    Ceiling(Division<'m>),
    Remainder(Division<'m>),
}

/// A division that the kernel makes, so its divisor is at least 1.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Division<'m> {
    pub dividend: Value<'m>,
    reading: Reading,
    divisor: Divisor<'m>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Divisor<'m> {
    Number(i64),
    Value(Value<'m>),
    Power(Value<'m>),
}

/// One way in which an atom gets its value: under these comparisons it is the first value less the second.
pub struct Case<'m> {
    pub comparisons: Vec<Comparison<'m>>,
    pub value: Value<'m>,
    pub less: Option<Value<'m>>,
}

/// What is known of an atom in a scope.
#[derive(Default)]
pub struct Definition<'m> {
    pub facts: Vec<Term>,
    /// If there are any, one of them holds.
    pub cases: Vec<Case<'m>>,
    /// It is not negative, and at most the greater of these with all bits of the smaller one's width set.
    pub bits_from: Option<[Term; 2]>,
}

/// A `phi` with more ways in is taken for any number.
const MOST_CASES: usize = 5;

impl Atom<'_> {
    /// Whether it may never reach its bound together with the other atoms of a polynomial.
    pub fn is_loose(self) -> bool {
        match self {
            Self::Value(..) | Self::Power(_) => true,
            // A thread's place split into a row and a column is exact, but a further split is seldom.
            Self::Quotient(own) | Self::Remainder(own) => own.dividend.as_instruction().is_some_and(|own| {
                matches!(own.opcode(), Opcode::DivideUnsigned | Opcode::RemainderUnsigned | Opcode::Subtract)
            }),
            _ => false,
        }
    }
}

impl<'m> Division<'m> {
    pub fn new(dividend: Value<'m>, reading: Reading, divisor: Divisor<'m>) -> Self {
        let number = |value: Value| value.as_signed().filter(|&number| number >= 0);
        let divisor = match divisor {
            Divisor::Value(own) => number(own).map_or(Divisor::Value(thawed(own)), Divisor::Number),
            Divisor::Power(own) => {
                number(own).filter(|&bits| bits < 63).map_or(divisor, |bits| Divisor::Number(1 << bits))
            }
            Divisor::Number(_) => divisor,
        };
        Self { dividend: thawed(dividend), reading, divisor }
    }

    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        let divisor =
            if let Divisor::Value(own) | Divisor::Power(own) = self.divisor { Some(own) } else { None };
        divisor.into_iter().chain([self.dividend])
    }
}

impl<'m> Ranges<'m, '_> {
    /// The range counts only if the atom is new.
    pub(super) fn atom(&mut self, atom: Atom<'m>, range: Range) -> Polynomial {
        if self.atoms.len() >= usize::from(Symbol::MAX - FIRST_ATOM) {
            return Polynomial::lost();
        }
        Polynomial::symbol(*self.symbols.entry(atom).or_insert_with(|| {
            self.atoms.push((atom, range));
            FIRST_ATOM + (self.atoms.len() - 1) as Symbol
        }))
    }

    pub(super) fn atom_of(&self, symbol: Symbol) -> Option<Atom<'m>> {
        self.atoms.get(usize::from(symbol.checked_sub(FIRST_ATOM)?)).map(|(atom, _)| *atom)
    }

    /// The value as an atom of its own, read as its instruction or its users suggest.
    pub(super) fn opaque(&mut self, value: Value<'m>, scope: Scope) -> Term {
        let (mut is_signed, mut range) = (is_used_as_signed(value), None);
        if let Some(instruction) = value.as_instruction() {
            let name = intrinsic(instruction).unwrap_or_default();
            is_signed = match (instruction.opcode(), &*name) {
                (Opcode::RemainderSigned | Opcode::DivideSigned | Opcode::SignExtend, _)
                | (_, "smin" | "smax") => true,
                (Opcode::And | Opcode::ZeroExtend, _) | (_, "umin" | "umax" | "usub.sat" | "abs") => false,
                _ => is_signed || name.starts_with("fptosi"),
            };
            if ["ctlz", "cttz", "ctpop"].contains(&&*name) {
                range = Some([0, bits_of(value).into()]);
            } else if Operation::called_by(instruction).is_some_and(|own| own.name == "lane_idx") {
                range = Some([0, 63]);
            }
            // The atoms of its operands are to come first.
            let is_defined = !self.cases(instruction).is_empty()
                || matches!(instruction.opcode(), Opcode::And | Opcode::Or | Opcode::Xor);
            for operand in instruction
                .operands()
                .into_iter()
                .filter(|own| is_defined && !own.ty().is_pointer() && bits_of(*own) <= 64)
            {
                self.term(operand, scope);
            }
        }
        let reading = if is_signed { Reading::Signed } else { Reading::Unsigned };
        self.atom(Atom::Value(value, reading), range.unwrap_or(reading.range(bits_of(value)))).into()
    }

    /// The quotient, the ceiling or the remainder.
    pub(super) fn divide(
        &mut self,
        division: Division<'m>,
        result: fn(Division<'m>) -> Atom<'m>,
        scope: Scope,
    ) -> Option<Term> {
        let (atom, (x, d)) = (result(division), self.operands_of(division, scope)?);
        let ([x_low, x_high], [d_low, _]) = (self.range_of(&x.value), self.range_of(&d.value));
        let whole = x.value.over(&d.value);
        let known = match atom {
            Atom::Remainder(_) if whole.is_some() => Some(0.into()),
            _ if whole.is_some() => whole,
            Atom::Remainder(_) if x_low >= 0 && x_high < d_low => Some(x.value.clone()),
            Atom::Quotient(_) if x_low >= 0 && x_high < d_low => Some(0.into()),
            _ if !is_uniform(&x.value) || !is_uniform(&d.value) => None,
            Atom::Remainder(_) => Some(self.launch.derive(Operator::Remainder, &x.value, &d.value)),
            Atom::Quotient(_) => Some(self.launch.derive(Operator::Quotient, &x.value, &d.value)),
            _ => Some(self.launch.derive(Operator::Quotient, &(x.value.clone() + &d.value + -1), &d.value)),
        };
        if let Some(value) = known {
            return Some(Term { value, needs: x.needs.and(&d.needs) });
        }
        let [low, high] = division.reading.range(bits_of(division.dividend));
        let (least, most) = if let Divisor::Number(own @ 1..) = division.divisor {
            (own.into(), own.into())
        } else {
            (1, 1 << 64)
        };
        self.atom(Atom::Quotient(division), [low.div_euclid(least), high / least]);
        let range = if let Atom::Remainder(_) = atom {
            [0, (most - 1).min(high - low)]
        } else {
            [low, high / least + 1]
        };
        Some(self.atom(atom, range).into())
    }

    fn operands_of(&mut self, division: Division<'m>, scope: Scope) -> Option<(Term, Term)> {
        let dividend = self.read(division.dividend, division.reading, scope);
        Some((
            dividend,
            match division.divisor {
                Divisor::Number(number) => Some(number).filter(|&number| number > 0)?.into(),
                Divisor::Value(value) => self.read(value, Reading::Unsigned, scope),
                Divisor::Power(exponent) => self.power(exponent, scope)?,
            },
        ))
    }

    /// The two facts that say `dividend = divisor * quotient + remainder`.
    pub(super) fn equation(&mut self, division: Division<'m>, scope: Scope) -> Option<[Term; 2]> {
        let (x, d) = self.operands_of(division, scope)?;
        let [q, r] = [Atom::Quotient, Atom::Remainder].map(|result| self.divide(division, result, scope));
        let difference = x.less(&d.join(&q?, |d, q| d * q), 0).less(&r?, 0);
        Some([difference.clone(), difference.map(|own| -own)])
    }

    pub(super) fn definition(&mut self, symbol: Symbol, scope: Scope) -> Rc<Definition<'m>> {
        if let Some(known) = self.known.definitions.get(&(symbol, scope)) {
            return known.clone();
        }
        self.known.definitions.insert((symbol, scope), Rc::default());
        let mut definition = Definition::default();
        self.define(symbol, scope, &mut definition);
        let definition = Rc::new(definition);
        self.known.definitions.insert((symbol, scope), definition.clone());
        definition
    }

    fn define(
        &mut self,
        symbol: Symbol,
        scope: Scope,
        Definition { facts, cases, bits_from }: &mut Definition<'m>,
    ) -> Option<()> {
        let own = Term::from(Polynomial::symbol(symbol));
        match self.atom_of(symbol)? {
            Atom::Block(axis) => facts.push(self.grid(axis).less(&own, -1)),
            Atom::Thread(axis) => facts.push(self.block(axis).less(&own, -1)),
            Atom::Ordinal => {
                let sides = Vec::from_iter((0..3).flat_map(|axis| [self.grid(axis), self.block(axis)]));
                facts.push(
                    sides.iter().fold(Term::from(1), |all, side| all.join(side, |a, b| a * b)).less(&own, -1),
                );
            }
            Atom::Turn(_) | Atom::Bits(_) => {}
            Atom::Power(exponent) => {
                let exponent = self.read(exponent, Reading::Unsigned, scope);
                for most in self.upper_bounds(&exponent, scope).into_iter().filter(|most| !most.is_guess) {
                    let is_small = self.launch.not_negative(-most.term.value.clone() + 30);
                    let most = most.term.map(|most| self.launch.derive(Operator::Shift, &1.into(), &most));
                    facts.push(most.less(&own, 0).needing(&is_small));
                }
            }
            Atom::Quotient(division) | Atom::Ceiling(division) => {
                let (x, d) = self.operands_of(division, scope)?;
                let is_up = self.atom_of(symbol) == Some(Atom::Ceiling(division));
                let over = x.clone().less(&d.clone().join(&own, |d, own| d * own), 0);
                let over = if is_up { over.map(|over| -over) } else { over };
                facts.extend([d.clone().less(&over, -1), over]);
                if !is_uniform(&d.value) && division.reading == Reading::Unsigned {
                    facts.push(x.less(&own, 0));
                }
            }
            Atom::Remainder(division) => {
                facts.push(self.operands_of(division, scope)?.1.less(&own, -1));
                facts.extend(self.equation(division, scope)?);
            }
            Atom::Value(value, reading) => {
                let natural = self.term(value, scope);
                let instruction = value.as_instruction().filter(|_| natural.value == own.value)?;
                *cases = self.cases(instruction);
                let (name, operands) = (intrinsic(instruction).unwrap_or_default(), instruction.operands());
                let mut read = |place: usize| self.read(operands[place], reading, scope);
                let is_unsigned = reading == Reading::Unsigned;
                match (instruction.opcode(), &*name) {
                    (Opcode::And, _) | (_, "umin") if is_unsigned => {
                        facts.extend([0, 1].map(|at| read(at).less(&own, 0)))
                    }
                    (_, "umax") if is_unsigned => {
                        facts.extend([0, 1].map(|at| own.clone().less(&read(at), 0)))
                    }
                    (_, "smin") if !is_unsigned => facts.extend([0, 1].map(|at| read(at).less(&own, 0))),
                    (_, "smax") if !is_unsigned => {
                        facts.extend([0, 1].map(|at| own.clone().less(&read(at), 0)))
                    }
                    (_, "fptoui.sat" | "fptosi.sat") if is_unsigned == (name == "fptoui.sat") => {
                        *facts = self.facts_of_cast(&own, operands[0], reading, scope)
                    }
                    (Opcode::RemainderSigned, _) if !is_unsigned => {
                        let divisor = read(1).needing(&self.not_negative(operands[1], scope)?);
                        facts.extend([
                            divisor.clone().less(&own, -1),
                            divisor.join(&own, |d, own| d + own + -1),
                        ]);
                    }
                    (Opcode::DivideSigned, _) if !is_unsigned => {
                        let (x, d) = (read(0), read(1).needing(&self.not_negative(operands[1], scope)?));
                        let over = x.less(&d.clone().join(&own, |d, own| d * own), 0);
                        facts.extend([d.clone().less(&over, -1), d.join(&over, |d, over| d + over + -1)]);
                    }
                    (Opcode::Or | Opcode::Xor, _) => {
                        let mut part = |own| {
                            Some(
                                self.read(own, Reading::Signed, scope)
                                    .needing(&self.not_negative(own, scope)?),
                            )
                        };
                        let [a, b] = [part(operands[0])?, part(operands[1])?];
                        facts.extend([
                            own.clone().needing(&a.needs).needing(&b.needs),
                            a.clone().join(&b, |a, b| a + b).less(&own, 0),
                        ]);
                        *bits_from = Some([a, b]);
                    }
                    _ => {}
                }
            }
        }
        Some(())
    }

    /// The ways in which an instruction can choose its result.
    pub(super) fn cases(&self, instruction: Instruction<'m>) -> Vec<Case<'m>> {
        let (operands, number) = (instruction.operands(), |number| instruction.ty().constant(number));
        let case = |comparisons, value| Case { comparisons, value, less: None };
        let by = |condition, [then, otherwise]: [Value<'m>; 2]| {
            vec![
                case(conditions::implied(&self.flow, condition, true), then),
                case(conditions::implied(&self.flow, condition, false), otherwise),
            ]
        };
        let by_comparison = |predicate: Predicate, a, b, [then, otherwise]: [Value<'m>; 2]| {
            let [holds, fails] =
                [predicate, predicate.inverse()].map(|predicate| vec![Comparison { predicate, a, b }]);
            vec![case(holds, then), case(fails, otherwise)]
        };
        match (instruction.opcode(), intrinsic(instruction).as_deref(), &operands[..]) {
            _ if instruction.ty().is_pointer() || !(2..=64).contains(&bits_of(*instruction)) => Vec::new(),
            (Opcode::Select, _, &[condition, a, b]) => by(condition, [a, b]),
            (Opcode::ZeroExtend, _, &[condition]) if bits_of(condition) == 1 => {
                by(condition, [number(1), number(0)])
            }
            (Opcode::SignExtend, _, &[condition]) if bits_of(condition) == 1 => {
                by(condition, [number(-1), number(0)])
            }
            (Opcode::And, _, &[a, b]) => {
                // A copy of a sign in every bit chooses between the other operand and 0.
                let signed = [(a, b), (b, a)].into_iter().find_map(|(mask, other)| {
                    let [signed, by] = mask.operands_of(Opcode::ShiftRightSigned)?;
                    (by.as_number() == Some(u64::from(bits_of(mask)) - 1)).then_some((signed, other))
                });
                signed.map_or(Vec::new(), |(own, other)| {
                    by_comparison(Predicate::SignedBelow, own, number(0), [other, number(0)])
                })
            }
            (Opcode::Phi, ..)
                if operands.len() <= MOST_CASES && !self.flow.is_header(instruction.block()) =>
            {
                let ways = instruction.all_incoming().filter(|(from, _)| self.flow.is_reached(*from));
                ways.map(|(from, value)| {
                    case(conditions::on_the_way(&self.flow, from, instruction.block()), value)
                })
                .collect()
            }
            (_, Some("umin"), &[a, b, _]) => by_comparison(Predicate::Below, a, b, [a, b]),
            (_, Some("umax"), &[a, b, _]) => by_comparison(Predicate::Above, a, b, [a, b]),
            (_, Some("smin"), &[a, b, _]) => by_comparison(Predicate::SignedBelow, a, b, [a, b]),
            (_, Some("smax"), &[a, b, _]) => by_comparison(Predicate::SignedAbove, a, b, [a, b]),
            (_, Some(name @ ("usub.sat" | "abs")), &[a, b, _]) => {
                let (mut both, less) = match name {
                    "abs" => (by_comparison(Predicate::SignedBelow, a, number(0), [number(0), a]), a),
                    _ => (by_comparison(Predicate::Above, a, b, [a, number(0)]), b),
                };
                both[0].less = Some(less);
                both
            }
            _ => Vec::new(),
        }
    }

    /// The scope in which a case holds, and the value there of an atom with this reading.
    pub(super) fn enter(&mut self, case: &Case<'m>, reading: Reading, scope: Scope) -> (Scope, Option<Term>) {
        let inner = self.narrowed(scope, &case.comparisons);
        let Some(less) = case.less else { return (inner, Some(self.read(case.value, reading, inner))) };
        let difference = self.term(case.value, inner).less(&self.term(less, inner), 0);
        (inner, self.fit(difference, reading, bits_of(less), inner))
    }

    /// The facts that an atom's range gives. Each says whether it is a mere limit of a type, which data seldom reach.
    pub(super) fn limits(&self, symbol: Symbol) -> impl Iterator<Item = (Term, bool)> + use<> {
        let own = Polynomial::symbol(symbol);
        let [low, high] = self
            .atoms
            .get(usize::from(symbol - FIRST_ATOM))
            .map_or(UNBOUNDED, |(_, range)| *range)
            .map(|end| i64::try_from(end).ok());
        let is_of_type = !matches!(
            self.atom_of(symbol),
            Some(Atom::Remainder(Division { divisor: Divisor::Number(_), .. }))
        );
        let above = low.map(|low| (Term::from(own.clone() - &low.into()), low < 0));
        above.into_iter().chain(high.map(|high| (Term::from(-own + high), is_of_type)))
    }
}
