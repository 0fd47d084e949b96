//! Finds lower bounds of a polynomial that the host can work out.
//!
//! Each step removes the last atom. If the polynomial has `m * c * atom`, a fact has `c * atom`, and `m` is not negative, then
//! the polynomial is at least what is left after `m` times the fact is subtracted. Different facts give different bounds,
//! and which is tighter depends on the launch, so the best few are kept.

use warpsmith_image::fast::{Operator, Polynomial, Symbol};

use super::atoms::{Atom, Definition};
use super::launch::Need;
use super::proofs::Standard;
use super::{FIRST_ATOM, Needs, Purpose, Ranges, Reading, Scope, Term, is_uniform};

/// A polynomial of quantities.
#[derive(Clone)]
pub struct Bound {
    pub term: Term,
    /// Whether it is true but seldom near the truth, as one that rests on the limits of a type is.
    pub is_guess: bool,
}

const MOST_BOUNDS: usize = 4;
/// The steps of one search. A hopeless one then leaves time for the others.
const MOST_STEPS: usize = 4000;

/// How often a search may use a fact that brings in a later atom than the one that it removes.
pub const DETOURS: u8 = 2;

fn shifted(bounds: Vec<Bound>, needs: &Needs, is_guess: bool) -> impl Iterator<Item = Bound> {
    bounds
        .into_iter()
        .map(move |own| Bound { term: own.term.needing(needs), is_guess: own.is_guess || is_guess })
}

impl<'m> Ranges<'m, '_> {
    /// Each is at most `value`, wherever the facts of the scope hold.
    pub(super) fn lower_bounds(&mut self, value: &Polynomial, scope: Scope, detours: u8) -> Vec<Bound> {
        let [uniform, varying] = value.split_at(FIRST_ATOM);
        if varying.terms().is_empty() {
            return vec![Bound { term: uniform.into(), is_guess: false }];
        }
        let key = (varying, scope, detours);
        let mut bounds = self.known.bounds.get(&key).cloned().unwrap_or_else(|| {
            self.known.bounds.insert(key.clone(), Vec::new());
            let outer = self.search_ends_at;
            let end = *self.search_ends_at.get_or_insert(self.steps_left.get().saturating_sub(MOST_STEPS));
            let has_time = self.take_steps(1 + self.facts(scope).len()) && self.steps_left.get() > end;
            let found = if has_time && !value.is_lost() {
                self.remove_last(&key.0, scope, detours)
            } else {
                Vec::new()
            };
            self.search_ends_at = outer;
            let best = self.best_of(found);
            self.known.bounds.insert(key, best.clone());
            best
        });
        bounds.iter_mut().for_each(|bound| bound.term.value = uniform.clone() + &bound.term.value);
        bounds
    }

    pub(super) fn upper_bounds(&mut self, term: &Term, scope: Scope) -> Vec<Bound> {
        self.upper_bounds_with(term, scope, 0)
    }

    fn upper_bounds_with(&mut self, term: &Term, scope: Scope, detours: u8) -> Vec<Bound> {
        let bounds = shifted(self.lower_bounds(&-term.value.clone(), scope, detours), &term.needs, false);
        bounds.map(|own| Bound { term: own.term.map(|value| -value), ..own }).collect()
    }

    fn remove_last(&mut self, value: &Polynomial, scope: Scope, detours: u8) -> Vec<Bound> {
        let atom = value.last_symbol();
        let ([factor, rest], definition) = (value.split_by(atom), self.definition(atom, scope));
        let mut found = Vec::new();
        if let Some((sign, sign_needs)) = self.sign_of(&factor, scope) {
            let (known, invariants) =
                (self.facts(scope), self.invariants.get(&atom).cloned().unwrap_or_default());
            let from_scope = known
                .iter()
                .rev()
                .chain(&invariants)
                .map(|fact| (fact.clone(), false, fact.value.last_symbol() > atom));
            // Without its quotient beside it, a remainder is seldom near its dividend.
            let quotient = match self.atom_of(atom) {
                Some(Atom::Remainder(division)) => self.symbols.get(&Atom::Quotient(division)).copied(),
                _ => None,
            };
            let has_quotient = |own: &Polynomial| own.symbols().any(|symbol| Some(symbol) == quotient);
            let own = definition
                .facts
                .iter()
                .map(|fact| (fact.clone(), has_quotient(&fact.value) && !has_quotient(value), false));
            for (fact, is_guess, is_detour) in
                from_scope.chain(own).chain(self.limits(atom).map(|(fact, is_guess)| (fact, is_guess, false)))
            {
                let ([weight, others], detours) =
                    (fact.value.split_by(atom), detours.checked_sub(is_detour.into()));
                let Some(detours) =
                    detours.filter(|_| !weight.terms().is_empty() && weight.last_symbol() < atom)
                else {
                    continue;
                };
                let times = factor.over(&weight);
                if let Some((times, (1, needs))) =
                    times.as_ref().and_then(|own| Some((own, self.sign_of(own, scope)?)))
                {
                    let bounds =
                        self.lower_bounds(&(rest.clone() - &(others.clone() * times)), scope, detours);
                    found.extend(shifted(bounds, &needs.and(&fact.needs), is_guess));
                }
                // An atom is whole, so its bound can be rounded towards it.
                let weight = weight * &sign.into();
                if !is_detour
                    && is_uniform(&weight)
                    && weight.as_number() != Some(1)
                    && let Some(needs) = self.prove(&(weight.clone() + -1).into(), scope, Standard::Typical)
                {
                    for most in self.upper_bounds_with(
                        &Term { value: others, needs: needs.and(&fact.needs) },
                        scope,
                        detours,
                    ) {
                        let end = self.launch.derive(Operator::Quotient, &most.term.value, &weight)
                            * &(-sign).into();
                        let bounds = self.lower_bounds(&(end * &factor + &rest), scope, detours);
                        found.extend(shifted(
                            bounds,
                            &most.term.needs.and(&sign_needs),
                            is_guess || most.is_guess,
                        ));
                    }
                }
            }
            for most in self.bounds_by_bits(&definition, scope).into_iter().filter(|_| sign < 0) {
                let bounds = self.lower_bounds(&(most.term.value * &factor + &rest), scope, detours);
                found.extend(shifted(bounds, &most.term.needs.and(&sign_needs), most.is_guess));
            }
        }
        found
            .extend(self.over_cases(atom, &definition, [&factor, &rest], scope, detours).unwrap_or_default());
        if self.purpose == Purpose::Conditions && self.atom_of(atom).is_some_and(Atom::is_loose) {
            return shifted(found, &self.launch.need(Need::Doubt), false).collect();
        }
        found
    }

    /// 1 if it is never negative, or -1 if it is never positive.
    fn sign_of(&mut self, value: &Polynomial, scope: Scope) -> Option<(i64, Needs)> {
        match self.range_of(value) {
            [(0..), _] => Some((1, Needs::default())),
            [_, ..=0] => Some((-1, Needs::default())),
            _ => [1, -1].into_iter().find_map(|sign| {
                Some((sign, self.prove(&(value.clone() * &sign.into()).into(), scope, Standard::Typical)?))
            }),
        }
    }

    fn bounds_by_bits(&mut self, definition: &Definition<'m>, scope: Scope) -> Vec<Bound> {
        let Some([a, b]) = &definition.bits_from else { return Vec::new() };
        let (a, b) = (self.upper_bounds(a, scope), self.upper_bounds(b, scope));
        self.pairs(&a, &b, |launch, a, b| {
            let [more, less] = [Operator::Max, Operator::Min].map(|operator| launch.derive(operator, a, b));
            launch.derive(Operator::Fill, &more, &less)
        })
    }

    fn pairs(
        &mut self,
        a: &[Bound],
        b: &[Bound],
        join: impl Fn(&mut super::Launch, &Polynomial, &Polynomial) -> Polynomial,
    ) -> Vec<Bound> {
        let pairs = a.iter().flat_map(|a| b.iter().map(move |b| (a, b)));
        let joined = pairs.map(|(a, b)| Bound {
            term: a.term.clone().join(&b.term, |a, b| join(self.launch, &a, b)),
            is_guess: a.is_guess || b.is_guess,
        });
        joined.collect()
    }

    /// Bounds of `factor * atom + rest` that hold in every case of the atom.
    fn over_cases(
        &mut self,
        atom: Symbol,
        definition: &Definition<'m>,
        [factor, rest]: [&Polynomial; 2],
        scope: Scope,
        detours: u8,
    ) -> Option<Vec<Bound>> {
        let reading: Reading =
            if let Atom::Value(_, reading) = self.atom_of(atom)? { reading } else { return None };
        let (mut all, mut excluded) = (None::<Vec<Bound>>, Needs::default());
        for case in &definition.cases {
            let (inner, value) = self.enter(case, reading, scope);
            if let Some(needs) = self.contradiction(scope, inner) {
                excluded = excluded.and(&needs);
                continue;
            }
            let value = value?;
            let bounds = self.lower_bounds(&(value.value * factor + rest), inner, detours);
            let bounds = Vec::from_iter(shifted(bounds, &value.needs, false));
            let both = all.map_or(bounds.clone(), |all| {
                self.pairs(&all, &bounds, |launch, a, b| launch.derive(Operator::Min, a, b))
            });
            all = Some(self.best_of(both));
            all.as_ref().filter(|all| !all.is_empty())?;
        }
        Some(shifted(all?, &excluded, false).collect())
    }

    /// What it takes for the newest fact of `inner` to be false throughout `outer`.
    fn contradiction(&mut self, outer: Scope, inner: Scope) -> Option<Needs> {
        let (known, all) = (self.facts(outer), self.facts(inner));
        let new = all.iter().filter(|fact| !known.iter().any(|own| own.value == fact.value));
        new.take(2).find_map(|fact| self.prove(&fact.clone().map(|own| -own + -1), outer, Standard::Evident))
    }

    fn best_of(&mut self, found: Vec<Bound>) -> Vec<Bound> {
        let mut kept = Vec::<Bound>::new();
        for bound in found
            .into_iter()
            .filter(|own| !own.term.value.is_lost() && self.launch.is_possible(&own.term.needs))
        {
            let beats = |a: &Bound, b: &Bound| {
                let lead = self.range_of(&(a.term.value.clone() - &b.term.value));
                // Of two equal bounds, the one that needs less is the better.
                a.is_guess <= b.is_guess
                    && lead[0] >= 0
                    && (lead[1] > 0
                        || a.is_guess != b.is_guess
                        || a.term.needs.0.len() <= b.term.needs.0.len())
            };
            if !kept.iter().any(|own| beats(own, &bound)) {
                kept.retain(|own| !beats(&bound, own));
                kept.push(bound);
            }
        }
        if kept.len() > 1 {
            // A bound goes if a simpler one is at least as high in every trial, or any other is always higher.
            kept.sort_by_cached_key(|bound| (bound.is_guess, self.launch.complexity(&bound.term.value)));
            let values = Vec::from_iter(
                kept.iter().map(|own| Vec::from_iter(self.launch.trials.values(&own.term.value))),
            );
            let is_beaten = |own: usize| {
                let beats = |other: usize| {
                    values[other].iter().zip(&values[own]).all(|(a, b)| a >= b)
                        && (other < own || values[other] != values[own])
                };
                let is_sure = kept[own].term.value.as_number().is_some();
                !is_sure
                    && (0..kept.len()).any(|other| {
                        other != own && kept[other].is_guess <= kept[own].is_guess && beats(other)
                    })
            };
            kept = (0..kept.len())
                .filter(|&own| !is_beaten(own))
                .take(MOST_BOUNDS)
                .map(|own| kept[own].clone())
                .collect();
        }
        kept
    }
}
