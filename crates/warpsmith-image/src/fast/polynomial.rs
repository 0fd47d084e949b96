//! Polynomials with whole coefficients.

use std::ops::{Add, Mul, Neg, Sub};

/// Names a variable. It is never 0.
pub type Symbol = u16;

/// Up to eight symbols that are multiplied, with the greatest in the highest bits. So products sort as in a dictionary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Product(u128);

/// A sum of terms, each a product of symbols and a coefficient.
///
/// A result that is too large to hold is *lost*, and so is all that is computed from it. A lost polynomial reads as the
/// symbol `Symbol::MAX`, which nothing else uses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(Vec<(Product, i64)>);

const MOST_TERMS: usize = 48;
const LOST: Product = Product(u128::MAX);

impl Product {
    pub const ONE: Self = Self(0);

    /// From the greatest.
    #[inline]
    pub fn factors(self) -> impl Iterator<Item = Symbol> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let factor = (rest >> 112) as Symbol;
            rest <<= 16;
            (factor != 0).then_some(factor)
        })
    }

    /// The bits of all factors that are not above `symbol`.
    fn up_to(self, symbol: Symbol) -> u128 {
        u128::MAX.unbounded_shr(16 * self.factors().take_while(|&own| own > symbol).count() as u32)
    }

    fn with(self, symbol: Symbol) -> Option<Self> {
        let low = self.up_to(symbol);
        (self.0 as Symbol == 0).then(|| {
            Self(self.0 & !low | u128::from(symbol) << (low.count_ones() - 16) | (self.0 & low) >> 16)
        })
    }

    fn without(self, symbol: Symbol) -> Option<Self> {
        let low = self.up_to(symbol);
        self.factors().any(|own| own == symbol).then_some(Self(self.0 & !low | (self.0 << 16) & low))
    }
}

impl Polynomial {
    pub fn lost() -> Self {
        Self(vec![(LOST, 1)])
    }

    pub fn is_lost(&self) -> bool {
        self.0.last().is_some_and(|(product, _)| *product == LOST)
    }

    pub fn symbol(symbol: Symbol) -> Self {
        Self(vec![(Product(u128::from(symbol) << 112), 1)])
    }

    /// The sum of these terms, which may come in any order and repeat.
    pub fn sum_of(mut terms: Vec<(Product, i64)>) -> Self {
        terms.sort_unstable();
        let mut sum: Vec<(Product, i64)> = Vec::with_capacity(terms.len());
        for (product, coefficient) in terms {
            match sum.last_mut().filter(|(last, _)| *last == product) {
                _ if product == LOST => return Self::lost(),
                Some((_, own)) => match own.checked_add(coefficient) {
                    Some(both) => *own = both,
                    None => return Self::lost(),
                },
                None => sum.push((product, coefficient)),
            }
        }
        sum.retain(|(_, coefficient)| *coefficient != 0);
        if sum.len() > MOST_TERMS { Self::lost() } else { Self(sum) }
    }

    /// From the least product. No coefficient is 0.
    pub fn terms(&self) -> &[(Product, i64)] {
        &self.0
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.0.iter().flat_map(|(product, _)| product.factors())
    }

    /// The greatest symbol, or 0 if it has none.
    pub fn last_symbol(&self) -> Symbol {
        self.0.last().map_or(0, |(product, _)| (product.0 >> 112) as Symbol)
    }

    pub fn as_number(&self) -> Option<i64> {
        (self.last_symbol() == 0).then(|| self.0.first().map_or(0, |(_, number)| *number))
    }

    pub fn as_symbol(&self) -> Option<Symbol> {
        Some(self.last_symbol()).filter(|&last| last != 0 && *self == Self::symbol(last))
    }

    /// `[a, b]`, where this is `a * symbol + b` and `b` is free of the symbol.
    pub fn split_by(&self, symbol: Symbol) -> [Self; 2] {
        let (mut with, mut without) = (Vec::new(), Vec::new());
        for &(product, coefficient) in &self.0 {
            match product.without(symbol).filter(|_| product != LOST) {
                Some(rest) => with.push((rest, coefficient)),
                None => without.push((product, coefficient)),
            }
        }
        [Self(with), Self(without)]
    }

    /// The terms whose symbols are all below `first`, and the others.
    pub fn split_at(&self, first: Symbol) -> [Self; 2] {
        let (low, high) = self.0.split_at(self.0.partition_point(|(own, _)| own.0 >> 112 < first.into()));
        [Self(low.into()), Self(high.into())]
    }

    /// The quotient, if the division leaves nothing over.
    pub fn over(&self, divisor: &Self) -> Option<Self> {
        let (&(leading, factor), mut rest, mut quotient) = (divisor.0.last()?, self.clone(), Vec::new());
        while let Some(&(product, coefficient)) = rest.0.last() {
            if product == LOST || coefficient.checked_rem(factor)? != 0 || quotient.len() > MOST_TERMS {
                return None;
            }
            let term = (leading.factors().try_fold(product, Product::without)?, coefficient / factor);
            rest = rest - &(Self(vec![term]) * divisor);
            quotient.push(term);
        }
        Some(Self::sum_of(quotient))
    }

    /// Puts a polynomial in the place of each symbol.
    pub fn substitute(&self, mut value: impl FnMut(Symbol) -> Self) -> Self {
        let mut term = |&(product, number): &(Product, i64)| {
            product.factors().fold(Self::from(number), |all, symbol| all * &value(symbol))
        };
        if self.is_lost() {
            Self::lost()
        } else {
            self.0.iter().fold(Self::default(), |sum, own| sum + &term(own))
        }
    }

    /// Its value, unless that overflows on the way. Symbol 1 has the first of `values`.
    #[inline]
    pub fn evaluate(&self, values: &[i64]) -> Option<i64> {
        self.0.iter().try_fold(0i64, |sum, &(product, coefficient)| {
            let times = |all: i64, symbol| all.checked_mul(*values.get(usize::from(symbol) - 1)?);
            sum.checked_add(product.factors().try_fold(coefficient, times)?)
        })
    }
}

impl From<i64> for Polynomial {
    fn from(number: i64) -> Self {
        Self(if number == 0 { Vec::new() } else { vec![(Product::ONE, number)] })
    }
}

impl Add<&Self> for Polynomial {
    type Output = Self;

    fn add(mut self, other: &Self) -> Self {
        self.0.extend(&other.0);
        Self::sum_of(self.0)
    }
}

impl Add<i64> for Polynomial {
    type Output = Self;

    fn add(self, number: i64) -> Self {
        self + &number.into()
    }
}

impl Sub<&Self> for Polynomial {
    type Output = Self;

    fn sub(self, other: &Self) -> Self {
        self + &-other.clone()
    }
}

impl Neg for Polynomial {
    type Output = Self;

    fn neg(mut self) -> Self {
        if self.is_lost() || self.0.iter().any(|(_, coefficient)| *coefficient == i64::MIN) {
            return Self::lost();
        }
        self.0.iter_mut().for_each(|(_, coefficient)| *coefficient = -*coefficient);
        self
    }
}

impl Mul<&Self> for Polynomial {
    type Output = Self;

    fn mul(self, other: &Self) -> Self {
        let pairs = self.0.iter().flat_map(|own| other.0.iter().map(move |others| (own, others)));
        let terms = pairs
            .map(|((a, x), (b, y))| Some((b.factors().try_fold(*a, Product::with)?, x.checked_mul(*y)?)));
        match self.is_lost() || other.is_lost() {
            true => Self::lost(),
            false => terms.collect::<Option<_>>().map_or_else(Self::lost, Self::sum_of),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_algebra_agrees_with_the_numbers() {
        let ([x, y, z], values) = ([1, 2, 3].map(Polynomial::symbol), [7, -3, 11]);
        let (a, b) = (x.clone() * &z + &y + 2, y.clone() * &y - &x);
        let product = a.clone() * &b;
        assert_eq!(product.evaluate(&values), Some(76 * 2));
        assert_eq!(
            (product.over(&a), product.over(&b), (product.clone() + 1).over(&a)),
            (Some(b), Some(a), None)
        );
        let [with, without] = product.split_by(2);
        assert!(without.symbols().all(|symbol| symbol != 2));
        assert_eq!(with * &y + &without, product);
        assert_eq!(
            product.substitute(|symbol| values[usize::from(symbol) - 1].into()).as_number(),
            Some(152)
        );
    }

    #[test]
    fn what_is_too_large_stays_lost() {
        let x = Polynomial::symbol(1);
        let eighth = (0..7).fold(x.clone(), |power, _| power * &x);
        assert_eq!((eighth.evaluate(&[2]), eighth.evaluate(&[1 << 8])), (Some(256), None));
        for lost in [eighth * &x, Polynomial::from(i64::MAX) + 1, -Polynomial::from(i64::MIN)] {
            assert!((lost.clone() - &lost).is_lost() && (lost.clone() * &0.into()).is_lost());
            assert_eq!((lost.evaluate(&[1]), lost.over(&lost)), (None, None));
        }
    }
}
