//! Shows that a term is the value itself, because it lies in the range of the value's type.

use warpsmith_image::fast::{Operator, Polynomial, Symbol};

use super::atoms::Atom;
use super::launch::Need;
use super::proofs::Standard;
use super::search::Bound;
use super::terms::thawed;
use super::trials::Likelihood;
use super::{FIRST_ATOM, Needs, Ranges, Reading, Scope, Term, bits_of};
use crate::llvm::Value;

/// An atom whose range stays below this is taken at its range's end. That keeps the precondition short.
const SMALL: i128 = 1 << 10;

impl<'m> Ranges<'m, '_> {
    /// The value as a number. If its term does not fit, that is an atom of its own.
    pub(super) fn read(&mut self, value: Value<'m>, reading: Reading, scope: Scope) -> Term {
        let atom = Atom::Value(thawed(value), reading);
        self.fitted(value, reading, scope)
            .unwrap_or_else(|| self.atom(atom, reading.range(bits_of(value))).into())
    }

    /// The value's term, if that is the value as a number.
    pub(super) fn fitted(&mut self, value: Value<'m>, reading: Reading, scope: Scope) -> Option<Term> {
        let key = (value, reading, scope);
        if let Some(known) = self.known.fitted.get(&key) {
            return known.clone();
        } else if value.as_signed().is_some() && reading == Reading::Unsigned {
            return i64::try_from(value.as_number()?).ok().map(Term::from);
        }
        self.known.fitted.insert(key, None);
        let term = self.term(value, scope);
        let fitted = self.fit(term, reading, bits_of(value), scope);
        self.known.fitted.insert(key, fitted.clone());
        fitted
    }

    /// What it takes for the value to be the same if it is cut down to 32 bits, and widened again with its sign.
    pub fn small(&mut self, value: Value<'m>, scope: Scope) -> Option<Needs> {
        let term = self.term(value, scope);
        Some(self.fit(term, Reading::Signed, bits_of(value).min(32), scope)?.needs)
    }

    /// The same if it is widened again with zeros.
    pub fn fits_word(&mut self, value: Value<'m>, scope: Scope) -> Option<Needs> {
        let term = self.term(value, scope);
        Some(self.fit(term, Reading::Unsigned, bits_of(value).min(32), scope)?.needs)
    }

    /// What it takes for the value's sign bit to be clear.
    pub fn not_negative(&mut self, value: Value<'m>, scope: Scope) -> Option<Needs> {
        let number = self.fitted(value, Reading::Signed, scope)?;
        self.prove(&number, scope, Standard::Possible)
    }

    /// Adds the needs under which the term lies in the range of such a type.
    pub(super) fn fit(&mut self, term: Term, reading: Reading, bits: u32, scope: Scope) -> Option<Term> {
        let ([least, most], [low, high]) =
            (reading.range(Some(bits).filter(|&bits| bits <= 64)?), self.range_of(&term.value));
        if low >= least && high <= most {
            return Some(term).filter(|term| self.launch.is_possible(&term.needs));
        }
        let limit = if bits == 64 { 1 << 62 } else { (1 << (bits - 1)) - 1 };
        let is_short = self.size(&term.value, scope).filter(|_| bits >= 32).and_then(|size| {
            let needs = if self.range_of(&size.value)[1] > limit.into() {
                self.launch.need(Need::Limit(size.value, limit))
            } else {
                Needs::default()
            };
            (self.launch.likelihood(&needs) == Likelihood::Typical).then(|| needs.and(&size.needs))
        });
        let above = match &is_short {
            _ if low >= least => Needs::default(),
            Some(needs) if reading == Reading::Signed => needs.clone(),
            _ if reading == Reading::Signed => {
                self.prove(&(term.value.clone() + limit).into(), scope, Standard::Typical)?
            }
            _ => self.prove(&term.value.clone().into(), scope, Standard::Possible)?,
        };
        let below = match is_short {
            _ if high <= most => Needs::default(),
            Some(needs) => needs,
            None => self.prove(
                &(-term.value.clone() + most.min(1 << 62) as i64).into(),
                scope,
                Standard::Typical,
            )?,
        };
        Some(term.needing(&above).needing(&below)).filter(|term| self.launch.is_possible(&term.needs))
    }

    /// A bound on the absolute value. It is rough, so that a kernel's many values give the launcher few different ones.
    fn size(&mut self, value: &Polynomial, scope: Scope) -> Option<Term> {
        let positive = value.terms().iter().map(|&(product, number)| Some((product, number.checked_abs()?)));
        let (positive, mut needs) = (Polynomial::sum_of(positive.collect::<Option<_>>()?), Needs::default());
        let size = positive.substitute(|symbol| {
            let size = self.size_of_symbol(symbol, scope).unwrap_or_else(|| Polynomial::lost().into());
            needs = size.needs.and(&needs);
            size.value
        });
        (!size.is_lost()).then_some(Term { value: size, needs })
    }

    fn size_of_symbol(&mut self, symbol: Symbol, scope: Scope) -> Option<Term> {
        let own = Polynomial::symbol(symbol);
        let [low, high] = self.range_of(&own);
        if symbol < FIRST_ATOM {
            return Some(self.launch.derive(Operator::Max, &own, &-own.clone()).into());
        } else if high.max(-low) < SMALL && !matches!(self.atom_of(symbol), Some(Atom::Thread(_))) {
            return Some((high.max(-low) as i64).into());
        }
        // The place of a thread has one size everywhere, which all its values then share.
        let scope = if matches!(self.atom_of(symbol), Some(Atom::Block(_) | Atom::Thread(_) | Atom::Ordinal))
        {
            Scope::EVERYWHERE
        } else {
            scope
        };
        if let Some(known) = self.known.sizes.get(&(symbol, scope)) {
            return known.clone();
        }
        self.known.sizes.insert((symbol, scope), None);
        let mut ends = [own.clone(), -own].into_iter().take(if low < 0 { 2 } else { 1 }).map(|side| {
            let bounds = self.upper_bounds(&side.into(), scope).into_iter();
            let is_remainder = matches!(self.atom_of(symbol), Some(Atom::Remainder(_)));
            let typical = |own: &Bound| self.launch.trials.typical(&own.term.value).unwrap_or(i64::MAX);
            bounds.min_by_key(|own| (is_remainder && own.is_guess, typical(own))).map(|own| own.term)
        });
        let size = match (ends.next().flatten(), ends.next()) {
            (Some(up), Some(down)) => {
                down.map(|down| up.join(&down, |up, down| self.launch.derive(Operator::Max, &up, down)))
            }
            (up, _) => up,
        };
        self.known.sizes.insert((symbol, scope), size.clone());
        size
    }
}
