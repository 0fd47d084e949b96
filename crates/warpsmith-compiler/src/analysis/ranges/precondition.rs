//! Turns the needs that were demanded into a short program for the launcher.

use std::collections::{BTreeMap, BTreeSet};

use warpsmith_image::fast::{FastEntry, Operator, Polynomial, Product, Quantity, Symbol};

use super::launch::{Launch, Need, range_of};
use super::{Range, UNBOUNDED};

const MOST_SPLITS: usize = 200;

impl Launch {
    pub fn fast_entry(&self, coarse_axis: Option<usize>) -> FastEntry {
        let conditions = self.conditions();
        let mut used =
            BTreeSet::from_iter(conditions.iter().chain(&self.passed).flat_map(Polynomial::symbols));
        for (symbol, (quantity, ..)) in self.quantities.iter().enumerate().rev() {
            if let Quantity::Derived(_, a, b) = quantity
                && used.contains(&(symbol as Symbol + 1))
            {
                used.extend(a.symbols().chain(b.symbols()));
            }
        }
        let numbers = BTreeMap::from_iter(used.iter().copied().zip(1..));
        let renumber = |own: &Polynomial| own.substitute(|symbol| Polynomial::symbol(numbers[&symbol]));
        let quantity = |&symbol: &Symbol| match &self.quantities[usize::from(symbol) - 1].0 {
            Quantity::Derived(operator, a, b) => Quantity::Derived(*operator, renumber(a), renumber(b)),
            input => input.clone(),
        };
        FastEntry {
            quantities: used.iter().map(quantity).collect(),
            conditions: conditions.iter().map(renumber).collect(),
            passed: self.passed.iter().map(renumber).collect(),
            coarse_axis,
        }
    }

    /// Conditions that together imply all that was demanded.
    fn conditions(&self) -> Vec<Polynomial> {
        let all = self.unfolded(&self.demanded);
        let needs = || all.iter().map(|&place| &self.needs[place].0);

        // The least values of single symbols stay, so the rest may count on them.
        let mut least = BTreeMap::<Symbol, i64>::new();
        for (symbol, low) in needs().filter_map(as_least) {
            least.entry(symbol).and_modify(|own| *own = low.max(*own)).or_insert(low);
        }
        let lowest = |symbol| -> Range {
            let (_, [low, _], own_needs) = &self.quantities[usize::from(symbol) - 1];
            let is_sure = own_needs.0.iter().all(|place| all.contains(place));
            let stated = least.get(&symbol).map_or(UNBOUNDED[0], |&low| low.into());
            [stated.max(if is_sure { *low } else { UNBOUNDED[0] }), UNBOUNDED[1]]
        };

        let mut limits: Vec<(Polynomial, i64)> = Vec::new();
        for need in needs() {
            let Need::Limit(value, most) = need else { continue };
            let merged = limits.iter().enumerate().find_map(|(place, (other, own))| {
                Some((place, self.cover(value, other, lowest)?)).filter(|_| own == most)
            });
            match merged {
                Some((place, both)) => limits[place].0 = both,
                None => limits.push((value.clone(), *most)),
            }
        }
        let others = needs().filter(|need| matches!(need, Need::NotNegative(_)) && as_least(need).is_none());
        let limits = limits.into_iter().map(|(value, most)| -value + most);
        let mut all = Vec::from_iter(others.filter_map(Need::as_condition).chain(limits));
        // Each side of a conjunction is a condition of its own.
        for place in 0..MOST_SPLITS {
            while let Some(([a, b], false)) =
                all.get(place).and_then(|own| self.sides(own)).filter(|_| all.len() < MOST_SPLITS)
            {
                all[place] = a;
                all.push(b);
            }
        }
        all = all.iter().map(reduced).collect();
        all.sort_by_cached_key(|own| self.complexity(own));
        let implies = |a: &Polynomial, b: &Polynomial| range_of(&(b.clone() - a), lowest)[0] >= 0;
        let mut kept = Vec::<Polynomial>::new();
        for condition in all {
            let follows =
                |own: &Polynomial| implies(&0.into(), own) || kept.iter().any(|known| implies(known, own));
            if !follows(&condition)
                && !self
                    .sides(&condition)
                    .is_some_and(|(sides, is_either)| is_either && sides.iter().any(follows))
            {
                kept.retain(|own| !implies(&condition, own));
                kept.push(condition);
            }
        }
        least.iter().map(|(&symbol, &low)| Polynomial::symbol(symbol) - &low.into()).chain(kept).collect()
    }

    /// The two conditions that this one is made of, and whether either is enough. A conjunction is preferred.
    fn sides(&self, condition: &Polynomial) -> Option<([Polynomial; 2], bool)> {
        let split = |symbol: Symbol| {
            let ([factor, rest], (quantity, ..)) =
                (condition.split_by(symbol), &self.quantities[usize::from(symbol) - 1]);
            let Quantity::Derived(operator @ (Operator::Min | Operator::Max), a, b) = quantity else {
                return None;
            };
            let is_either = (*operator == Operator::Max) == (factor.as_number()? > 0);
            Some(([a, b].map(|side| factor.clone() * side + &rest), is_either))
                .filter(|(sides, _)| !sides.iter().any(Polynomial::is_lost))
        };
        condition.symbols().filter_map(split).min_by_key(|(_, is_either)| *is_either)
    }

    /// A polynomial that is at least both of these, if there is one that is not much more.
    fn cover(&self, a: &Polynomial, b: &Polynomial, range: impl Fn(Symbol) -> Range) -> Option<Polynomial> {
        let excess = Vec::from_iter((b.clone() - a).terms().iter().copied().filter(|(_, more)| *more > 0));
        let both = a.clone() + &Polynomial::sum_of(excess);
        let is_above = |own: &Polynomial| range_of(&(both.clone() - own), &range)[0] >= 0;
        // If the leading terms differ, then both may be large in one launch.
        let leading = |own: &Polynomial| {
            let degree = own.terms().iter().map(|(product, _)| product.factors().count()).max();
            Vec::from_iter(
                own.terms()
                    .iter()
                    .map(|(product, _)| *product)
                    .filter(|own| Some(own.factors().count()) == degree),
            )
        };
        let is_small =
            both.terms().iter().all(|&(product, number)| product != Product::ONE || number < 1 << 24);
        (is_above(a) && is_above(b) && is_small && leading(a) == leading(b)).then_some(both)
    }
}

/// The symbol and its least value, if the need says no more.
fn as_least(need: &Need) -> Option<(Symbol, i64)> {
    let Need::NotNegative(value) = need else { return None };
    let [number, rest] = reduced(value).split_at(1);
    Some((rest.as_symbol().filter(|_| !value.is_lost())?, number.as_number()?.checked_neg()?))
}

/// The same condition without a common factor of its symbols' coefficients: `4 * n - 6 >= 0` becomes `n - 2 >= 0`.
fn reduced(condition: &Polynomial) -> Polynomial {
    let (terms, mut factor) = (condition.terms(), 0);
    for mut other in
        terms.iter().filter(|(product, _)| *product != Product::ONE).map(|(_, own)| own.unsigned_abs())
    {
        while other > 0 {
            (factor, other) = (other, factor % other);
        }
    }
    let factor = i64::try_from(factor).unwrap_or(1).max(1);
    Polynomial::sum_of(terms.iter().map(|&(product, number)| (product, number.div_euclid(factor))).collect())
}
