//! Proves conditions.

use warpsmith_image::fast::{Operator, Polynomial};

use super::conditions::{self, Comparison};
use super::launch::Need;
use super::search::{Bound, DETOURS};
use super::terms::{as_checked, combine};
use super::trials::Likelihood;
use super::{Needs, Purpose, Ranges, Reading, Scope, Term, bits_of, is_uniform};
use crate::llvm::{Predicate, Value};

/// What a proof may ask of a launch, besides what its terms and its facts need.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standard {
    /// Nothing.
    Evident,
    /// That arguments are not negative.
    Plain,
    /// What an ordinary large launch meets by chance.
    Typical,
    /// What some launches meet. The bounds must be near the truth, so that valid launches are among them.
    Possible,
    /// The same, for a goal that is worth a longer search, and on which the kernel itself insists.
    Check,
}

/// The most ways to meet one goal that the launcher tries.
const MOST_WAYS: usize = 2;
/// A way that is more complex than the simplest by more than this is seldom the only one that a launch meets.
const MOST_MORE_COMPLEX: usize = 6;

impl<'m> Ranges<'m, '_> {
    /// What it takes for the term not to be negative.
    pub(super) fn prove(&mut self, goal: &Term, scope: Scope, standard: Standard) -> Option<Needs> {
        if self.range_of(&goal.value)[0] >= 0 {
            return Some(goal.needs.clone());
        } else if !self.take_steps(1) {
            return None;
        }
        let is_it = |fact: &&Term| self.range_of(&(goal.value.clone() - &fact.value))[0] >= 0;
        if let Some(fact) =
            self.facts(scope).iter().find(is_it).filter(|fact| self.launch.is_possible(&fact.needs))
        {
            return Some(fact.needs.clone().and(&goal.needs));
        } else if standard == Standard::Check && is_uniform(&goal.value) {
            return Some(self.launch.asserted(goal.value.clone())?.and(&goal.needs));
        }
        let detours = if standard == Standard::Check { DETOURS } else { 1 };
        let mut bounds = self.lower_bounds(&goal.value, scope, detours);
        bounds.sort_by_key(|bound| bound.term.needs.0.len());
        if let Some(sure) = bounds.iter().find(|bound| self.range_of(&bound.term.value)[0] >= 0) {
            return Some(sure.term.needs.clone().and(&goal.needs));
        }
        let least = if standard == Standard::Typical { Likelihood::Typical } else { Likelihood::Possible };
        bounds.retain(|bound| match standard {
            Standard::Evident => false,
            Standard::Plain => {
                bound.term.value.terms().iter().all(|(_, coefficient)| *coefficient > 0)
                    && self.launch.trials.judge(&bound.term.value) == Likelihood::Typical
            }
            // Nothing is gained that would make up for a missed entry.
            Standard::Possible if self.purpose == Purpose::Sizes => {
                !bound.is_guess && self.launch.is_expected(&bound.term.value)
            }
            _ => {
                (standard == Standard::Typical || !bound.is_guess)
                    && self.launch.trials.judge(&bound.term.value) >= least
            }
        });
        bounds.sort_by_cached_key(|bound| self.launch.complexity(&bound.term.value));
        // One that every trial meets is most likely true of all launches.
        let is_always_met =
            |bound: &Bound| self.launch.trials.values(&bound.term.value).all(|own| own >= Some(0));
        if let Some(place) = bounds.iter().position(is_always_met).filter(|_| standard == Standard::Check) {
            bounds = vec![bounds.swap_remove(place)];
        }
        let simplest = self.launch.complexity(&bounds.first()?.term.value);
        let most = if standard == Standard::Check { MOST_WAYS } else { 1 };
        let mut useful = Vec::<Bound>::new();
        for bound in bounds {
            let is_needless =
                useful.iter().any(|own| self.launch.is_higher(&own.term.value, &bound.term.value));
            if useful.len() < most
                && !is_needless
                && self.launch.complexity(&bound.term.value) <= simplest.saturating_add(MOST_MORE_COMPLEX)
            {
                useful.push(bound);
            }
        }
        let is_doubtful = standard == Standard::Possible && !self.launch.is_expected(&useful[0].term.value);
        let needs =
            if is_doubtful { self.launch.need(Need::Doubt).and(&goal.needs) } else { goal.needs.clone() };
        let ways = Vec::from_iter(
            useful.into_iter().map(|bound| self.launch.not_negative(bound.term.value).and(&bound.term.needs)),
        );
        Some(self.launch.either(&ways)?.and(&needs))
    }

    /// A number that is not negative exactly if a comparison of uniform values holds.
    pub(super) fn margin(&mut self, comparison: Comparison<'m>, scope: Scope) -> Option<Term> {
        let comparison = comparison.rising();
        let has_order = ![Predicate::Equal, Predicate::Unequal].contains(&comparison.predicate);
        let reading =
            if has_order && !comparison.predicate.is_signed() { Reading::Unsigned } else { Reading::Signed };
        let (a, b) =
            (self.uniform(comparison.a, reading, scope)?, self.uniform(comparison.b, reading, scope)?);
        Some(b.less(&a, -comparison.gap()).map(|rise| match comparison.predicate {
            Predicate::Equal => self.launch.derive(Operator::Min, &rise, &-rise.clone()),
            Predicate::Unequal => self.launch.derive(Operator::Max, &rise, &-rise.clone()) + -1,
            _ => rise,
        }))
    }

    /// What it takes for a comparison to hold.
    pub(super) fn holds(
        &mut self,
        comparison: Comparison<'m>,
        scope: Scope,
        standard: Standard,
    ) -> Option<Needs> {
        let comparison = Some(comparison.rising()).filter(|own| !own.a.ty().is_pointer())?;
        if comparison.a == comparison.b {
            return (comparison.gap() == 0 && comparison.predicate != Predicate::Unequal)
                .then(Needs::default);
        }
        let ([a, b], have_signs) = self.operands(comparison, scope);
        let (rise, fall) = (b.clone().less(&a, -comparison.gap()), a.clone().less(&b, 0));
        match comparison.predicate {
            Predicate::Equal => {
                Some(self.prove(&rise, scope, standard)?.and(&self.prove(&fall, scope, standard)?))
            }
            Predicate::Unequal => {
                let sides = [fall, rise].map(|side| side.map(|own| own + -1));
                let ways = [Standard::Evident, Standard::Typical, standard]
                    .into_iter()
                    .filter(|own| standard == Standard::Check || *own == standard);
                ways.flat_map(|standard| sides.iter().map(move |side| (side, standard)))
                    .find_map(|(side, standard)| self.prove(side, scope, standard))
            }
            // A negative number is greater than any other if it is read without its sign.
            predicate if have_signs && !predicate.is_signed() => match self.range_of(&b.value)[1] < 0 {
                true => self.prove(&a, scope, standard),
                false => Some(self.prove(&a, scope, standard)?.and(&self.prove(&rise, scope, standard)?)),
            },
            _ => self.prove(&rise, scope, standard),
        }
    }

    /// What it takes for a condition on which the kernel insists to have this outcome.
    pub fn always(&mut self, condition: Value<'m>, outcome: bool, scope: Scope) -> Option<Needs> {
        let needs = self.outcome(condition, outcome, scope).filter(|needs| self.launch.is_possible(needs))?;
        // A launch that never comes here may pass an empty buffer. So an argument that guards the place is a way out too.
        let conditions = needs.0.iter().filter_map(|&place| match &self.launch.needs[place].0 {
            Need::NotNegative(value) if value.terms().iter().any(|(_, number)| *number < 0) => {
                Some(value.clone())
            }
            _ => None,
        });
        let used = Vec::from_iter(conditions.flat_map(|own| self.launch.inputs_of(&own)));
        let is_guard = |fact: &&Term| {
            is_uniform(&fact.value)
                && !used.is_empty()
                && self.launch.inputs_of(&fact.value).iter().all(|own| !used.contains(own))
        };
        let guards = Vec::from_iter(
            self.facts(scope)
                .iter()
                .filter(is_guard)
                .filter(|fact| !self.launch.is_demanded(&fact.value))
                .take(MOST_WAYS)
                .cloned(),
        );
        let ways_out = guards
            .into_iter()
            .filter_map(|fact| Some(self.launch.asserted(-fact.value + -1)?.and(&fact.needs)));
        let ways_out = Vec::from_iter(ways_out);
        // Any other such guard may keep a valid launch away from here, unless it only excludes an empty loop.
        let is_open = |fact: &Term| {
            is_uniform(&fact.value)
                && !self.launch.is_demanded(&fact.value)
                && fact.value.split_at(1)[0].as_number() < Some(-1)
        };
        let needs = if self.facts(scope).iter().any(is_open) {
            self.launch.need(Need::Doubt).and(&needs)
        } else {
            needs
        };
        let ways = Vec::from_iter([needs].into_iter().chain(ways_out));
        self.launch.either(&ways)
    }

    fn outcome(&mut self, condition: Value<'m>, outcome: bool, scope: Scope) -> Option<Needs> {
        if !self.take_steps(1) {
            None
        } else if let Some(number) = condition.as_number() {
            (number == u64::from(outcome)).then(Needs::default)
        } else if let Some(comparison) = Comparison::of(condition, outcome) {
            self.holds(comparison, scope, Standard::Check)
        } else if let Some(inner) = conditions::as_negation(condition) {
            self.outcome(inner, !outcome, scope)
        } else if let Some(([a, b], is_and)) = conditions::as_junction(condition) {
            // The second operand matters only if the first has not decided.
            let inner = self.narrowed(scope, &conditions::implied(&self.flow, a, is_and));
            let both = [self.outcome(a, outcome, scope), self.outcome(b, outcome, inner)];
            match both {
                [a, b] if is_and == outcome => Some(a?.and(&b?)),
                _ => self.launch.either(&Vec::from_iter(both.into_iter().flatten())),
            }
        } else {
            let (opcode, reading, [a, b]) = as_checked(condition, 1).filter(|_| !outcome)?;
            let exact = combine(opcode, self.read(a, reading, scope), &self.read(b, reading, scope));
            Some(self.fit(exact, reading, bits_of(a), scope)?.needs)
        }
    }

    /// The values that the launcher must pass for a division by `divisor`: the multiplier and the shift.
    pub fn reciprocal(&mut self, divisor: &Polynomial) -> Option<[usize; 2]> {
        let log = self.launch.derive(Operator::Log, divisor, &0.into());
        let both = [self.launch.derive(Operator::Multiplier, divisor, &log), log];
        (!both[0].is_lost()).then(|| both.map(|own| self.launch.pass(own)))
    }
}
