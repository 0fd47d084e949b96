//! Turns comparisons into facts.

use std::rc::Rc;

use warpsmith_image::fast::Polynomial;

use super::atoms::Atom;
use super::conditions::{self, Comparison};
use super::proofs::Standard;
use super::{Purpose, Ranges, Reading, Term, is_uniform};
use crate::llvm::{Block, Predicate};

/// A set of facts that hold together somewhere.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope(usize);

/// Older facts are forgotten, so that a long chain of tests takes no time that grows with its square.
const MOST_FACTS: usize = 24;

impl Scope {
    pub const EVERYWHERE: Self = Self(0);
}

impl<'m> Ranges<'m, '_> {
    pub(super) fn facts(&self, Scope(place): Scope) -> Rc<[Term]> {
        place.checked_sub(1).map_or_else(Rc::default, |place| self.known.scopes[place].clone())
    }

    /// What holds whenever a block runs.
    ///
    /// A comparison speaks of the latest results of its operands. Those cannot change between the branch and a block that
    /// it dominates without the branch being taken again.
    pub fn scope_of(&mut self, block: Block<'m>) -> Scope {
        if let Some(known) = self.known.block_scopes.get(&block) {
            return *known;
        }
        let outer = self.flow.parent(block).map_or(Scope::EVERYWHERE, |parent| self.scope_of(parent));
        // A check of the launch alone does not stay, so it can be counted on.
        let mut holding = conditions::after_check(&self.flow, block);
        holding.retain(|own| {
            self.purpose == Purpose::Sizes
                || [own.a, own.b].iter().all(|side| is_uniform(&self.term(*side, outer).value))
        });
        holding.extend(conditions::on_entry(&self.flow, block));
        let scope = self.narrowed(outer, &holding);
        self.known.block_scopes.insert(block, scope);
        scope
    }

    /// The scope in which these hold too.
    pub(super) fn narrowed(&mut self, scope: Scope, comparisons: &[Comparison<'m>]) -> Scope {
        comparisons.iter().fold(scope, |outer, &comparison| {
            if let Some(known) = self.known.inner_scopes.get(&(outer, comparison)) {
                return *known;
            }
            self.known.inner_scopes.insert((outer, comparison), outer);
            let facts = self.facts_from(comparison, outer).unwrap_or_default();
            let inner = self.with_facts(outer, facts);
            self.known.inner_scopes.insert((outer, comparison), inner);
            inner
        })
    }

    fn with_facts(&mut self, outer: Scope, mut facts: Vec<Term>) -> Scope {
        facts.retain(|fact| !fact.value.is_lost() && self.range_of(&fact.value)[0] < 0);
        let mut follows = Vec::new();
        for fact in facts.clone() {
            // A test of a quotient or a remainder also bounds the dividend.
            for atom in Vec::from_iter(fact.value.symbols().filter_map(|symbol| self.atom_of(symbol))) {
                if let Atom::Quotient(division) | Atom::Remainder(division) = atom {
                    facts.extend(self.equation(division, outer).into_iter().flatten());
                }
            }
            follows
                .extend(self.if_positive(&(fact.value + 1)).into_iter().map(|own| (own, fact.needs.clone())));
        }
        let mut all = self.facts(outer).to_vec();
        let mut has_changed = false;
        for fact in facts {
            // Of two facts that differ by a number, the tighter one serves for both.
            let implies = |a: &Term, b: &Term| {
                a.value == b.value
                    || (b.value.clone() - &a.value).as_number() > Some(0)
                        && a.needs.0.iter().all(|need| b.needs.0.contains(need))
            };
            if self.take_steps(all.len()) && !all.iter().any(|own| implies(own, &fact)) {
                all.retain(|own| !implies(&fact, own));
                all.push(fact);
                has_changed = true;
            }
        }
        if !has_changed {
            return outer;
        }
        self.known.scopes.push(all[all.len().saturating_sub(MOST_FACTS)..].into());
        follows.into_iter().fold(Scope(self.known.scopes.len()), |scope, (comparison, needs)| {
            let facts = self.facts_from(comparison, scope).unwrap_or_default();
            self.with_facts(scope, facts.into_iter().map(|fact| fact.needing(&needs)).collect())
        })
    }

    /// What follows if this is an atom that is not 0. A loop's number of turns is often tested in the place of its bounds.
    fn if_positive(&mut self, value: &Polynomial) -> Vec<Comparison<'m>> {
        match value.as_symbol().and_then(|symbol| self.atom_of(symbol)) {
            Some(Atom::Ceiling(division)) => {
                vec![Comparison {
                    predicate: Predicate::Unequal,
                    a: division.dividend,
                    b: division.dividend.ty().constant(0),
                }]
            }
            Some(Atom::Value(value, _)) => {
                let mut cases = value.as_instruction().map_or(Vec::new(), |own| self.cases(own));
                cases.retain(|case| case.less.is_some() || case.value.as_number() != Some(0));
                if cases.len() == 1 { cases.remove(0).comparisons } else { Vec::new() }
            }
            _ => Vec::new(),
        }
    }

    /// The operands as numbers, and whether they are read with a sign. An unsigned comparison may read them either way.
    pub(super) fn operands(
        &mut self,
        Comparison { predicate, a, b }: Comparison<'m>,
        scope: Scope,
    ) -> ([Term; 2], bool) {
        if !predicate.is_signed()
            && let (Some(a), Some(b)) =
                (self.fitted(a, Reading::Signed, scope), self.fitted(b, Reading::Signed, scope))
        {
            return ([a, b], true);
        }
        let reading = if predicate.is_signed() { Reading::Signed } else { Reading::Unsigned };
        ([a, b].map(|own| self.read(own, reading, scope)), predicate.is_signed())
    }

    pub(super) fn facts_from(&mut self, comparison: Comparison<'m>, scope: Scope) -> Option<Vec<Term>> {
        let comparison = Some(comparison.rising()).filter(|own| !own.a.ty().is_pointer())?;
        let ([a, b], have_signs) = self.operands(comparison, scope);
        let (rise, fall) = (b.clone().less(&a, 0), a.clone().less(&b, 0));
        Some(match comparison.predicate {
            Predicate::Equal => vec![rise, fall],
            Predicate::Unequal => {
                // It moves an end of the range, if it is one.
                let (side, needs) =
                    [Standard::Evident, Standard::Plain].into_iter().find_map(|standard| {
                        [&fall, &rise]
                            .into_iter()
                            .find_map(|side| Some((side.clone(), self.prove(side, scope, standard)?)))
                    })?;
                vec![side.map(|own| own + -1).needing(&needs)]
            }
            // Whatever is below a number with no sign bit has none either.
            predicate if have_signs && !predicate.is_signed() => {
                let needs = self.prove(&b, scope, Standard::Possible)?;
                vec![rise.map(|own| own + -comparison.gap()).needing(&needs), a.needing(&needs)]
            }
            _ => vec![rise.map(|own| own + -comparison.gap())],
        })
    }
}
