//! What the host can work out about a launch, and what proofs need of it.

use std::collections::{BTreeSet, HashMap};

use warpsmith_image::fast::{Input, Operator, Polynomial, Quantity, Symbol};

use super::trials::{Likelihood, Trials};
use super::{FIRST_ATOM, Range, UNBOUNDED};

/// A set of needs. Each is a place in a [`Launch`]'s list.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Needs(pub(super) Vec<usize>);

/// A polynomial, of which something is true in the launches that meet the needs.
#[derive(Clone, Default)]
pub struct Term {
    pub value: Polynomial,
    pub needs: Needs,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Need {
    /// The polynomial is not negative.
    NotNegative(Polynomial),
    /// The polynomial is at most this. Such needs keep numbers from overflowing, and are far from tight.
    Limit(Polynomial, i64),
    /// All of these. It stands for the proof of a loop's invariant, which may use the invariant itself.
    All(Vec<usize>),
    /// Every launch meets it. It marks a proof whose other needs may ask more than a valid launch has.
    Doubt,
}

/// It outlives the passes that add to it, and holds nothing of the IR.
#[derive(Clone, Default)]
pub struct Launch {
    /// Each with its range, which holds under its needs.
    pub(super) quantities: Vec<(Quantity, Range, Needs)>,
    symbols: HashMap<Quantity, Symbol>,
    complexities: Vec<usize>,
    pub(super) needs: Vec<(Need, Likelihood)>,
    places: HashMap<Need, usize>,
    pub(super) trials: Trials,
    /// What the changes to the kernel rest on.
    pub(super) demanded: Needs,
    pub(super) passed: Vec<Polynomial>,
}

impl Needs {
    #[must_use]
    pub fn and(mut self, other: &Self) -> Self {
        for need in &other.0 {
            if let Err(place) = self.0.binary_search(need) {
                self.0.insert(place, *need);
            }
        }
        self
    }
}

impl Term {
    #[must_use]
    pub fn needing(self, needs: &Needs) -> Self {
        Self { needs: self.needs.and(needs), ..self }
    }

    #[must_use]
    pub fn map(self, change: impl FnOnce(Polynomial) -> Polynomial) -> Self {
        Self { value: change(self.value), ..self }
    }

    #[must_use]
    pub fn join(self, other: &Self, join: impl FnOnce(Polynomial, &Polynomial) -> Polynomial) -> Self {
        Self { value: join(self.value, &other.value), needs: self.needs.and(&other.needs) }
    }

    /// `self - other + more`.
    #[must_use]
    pub fn less(self, other: &Self, more: i64) -> Self {
        self.join(other, |a, b| a - b + more)
    }
}

impl<P: Into<Polynomial>> From<P> for Term {
    fn from(value: P) -> Self {
        Self { value: value.into(), needs: Needs::default() }
    }
}

pub(super) fn range_of(polynomial: &Polynomial, range: impl Fn(Symbol) -> Range) -> Range {
    // An end that has passed the limit stays infinite, whatever is added.
    let infinite = |number: i128| if number.abs() >= UNBOUNDED[1] { number.signum() << 120 } else { number };
    let mut sum = [0i128; 2];
    for &(product, coefficient) in polynomial.terms() {
        let [low, high] =
            product.factors().map(&range).fold([coefficient.into(); 2], |[a, b]: Range, [c, d]| {
                let corners = [(a, c), (a, d), (b, c), (b, d)]
                    .map(|(x, y)| x.saturating_mul(y).clamp(UNBOUNDED[0], UNBOUNDED[1]));
                [
                    corners.into_iter().fold(i128::MAX, i128::min),
                    corners.into_iter().fold(i128::MIN, i128::max),
                ]
            });
        sum = [sum[0] + infinite(low).min(1 << 90), sum[1] + infinite(high).max(-(1 << 90))];
    }
    sum.map(|end| end.clamp(UNBOUNDED[0], UNBOUNDED[1]))
}

impl Launch {
    pub(super) fn range(&self, symbol: Symbol) -> Range {
        self.quantities[usize::from(symbol) - 1].1
    }

    fn range_of(&self, polynomial: &Polynomial) -> Range {
        range_of(polynomial, |symbol| if symbol < FIRST_ATOM { self.range(symbol) } else { UNBOUNDED })
    }

    fn add(&mut self, quantity: Quantity, range: Range) -> Option<Symbol> {
        let symbol =
            Symbol::try_from(self.quantities.len() + 1).ok().filter(|&symbol| symbol < FIRST_ATOM)?;
        self.trials.add(&quantity);
        self.complexities.push(match &quantity {
            Quantity::Input(Input::Grid(_)) => 5,
            Quantity::Input(_) => 0,
            Quantity::Derived(_, a, b) => self.complexity(a).saturating_add(self.complexity(b)),
        });
        self.symbols.insert(quantity.clone(), symbol);
        self.quantities.push((quantity, range, Needs::default()));
        Some(symbol)
    }

    /// The first use of an input settles its range: it needs to fit 32 bits with a sign, and not to be negative unless it
    /// `may_be_negative`.
    pub fn input(&mut self, input: Input, may_be_negative: bool) -> Term {
        const MOST: i64 = i32::MAX as i64;
        let natural = match input {
            Input::Grid(0) => [1, MOST],
            Input::Grid(_) => [1, 65535],
            Input::Block(_) => [1, 1024],
            Input::Misalignment(_) => [0, 15],
            Input::Width(_) => [0, MOST],
            Input::Len(_) => [0, i64::MAX],
            Input::Field { bytes: 8, .. } => [i64::MIN, i64::MAX],
            Input::Field { bytes: 4, .. } => [-MOST - 1, MOST],
            Input::Field { bytes, .. } => [0, (1 << (8 * bytes)) - 1],
        };
        let symbol = self.symbols.get(&Quantity::Input(input)).copied().or_else(|| {
            let [low, high] =
                [natural[0].max(if may_be_negative { -MOST - 1 } else { 0 }), natural[1].min(MOST)];
            let symbol = self.add(Quantity::Input(input), [low.into(), high.into()])?;
            let own = Polynomial::symbol(symbol);
            let limits = [
                (low > natural[0]).then(|| Need::NotNegative(own.clone() + -low)),
                (high < natural[1]).then_some(Need::Limit(own, high)),
            ];
            let needs =
                limits.into_iter().flatten().fold(Needs::default(), |all, need| all.and(&self.need(need)));
            self.quantities[usize::from(symbol) - 1].2 = needs;
            Some(symbol)
        });
        symbol.map_or(Polynomial::lost().into(), |symbol| Term {
            value: Polynomial::symbol(symbol),
            needs: self.quantities[usize::from(symbol) - 1].2.clone(),
        })
    }

    /// The result of an operator on polynomials of quantities.
    pub fn derive(&mut self, operator: Operator, a: &Polynomial, b: &Polynomial) -> Polynomial {
        if let Some((a, b)) = a.as_number().zip(b.as_number()) {
            return operator.apply(a, b).map_or_else(Polynomial::lost, Polynomial::from);
        } else if a.last_symbol().max(b.last_symbol()) >= FIRST_ATOM {
            return Polynomial::lost();
        }
        let ([a_low, a_high], [b_low, b_high]) = (self.range_of(a), self.range_of(b));
        let range = match operator {
            Operator::Min | Operator::Max => {
                let ([least, most], is_min) = (self.range_of(&(a.clone() - b)), operator == Operator::Min);
                match () {
                    () if least >= 0 || most <= 0 => {
                        return if (least >= 0) == is_min { b } else { a }.clone();
                    }
                    () if is_min => [a_low.min(b_low), a_high.min(b_high)],
                    () => [a_low.max(b_low), a_high.max(b_high)],
                }
            }
            Operator::Quotient => {
                // What the divisor goes into needs no division on the host.
                let (constant, rest) = (a.split_at(1)[0].as_number().unwrap_or(0), &a.split_at(1)[1]);
                match (rest.over(b), b.as_number()) {
                    (Some(whole), Some(divisor @ 1..)) => return whole + constant.div_euclid(divisor),
                    _ => [
                        a_low.min(0),
                        if a_high < UNBOUNDED[1] { a_high.max(0) / b_low.max(1) } else { a_high },
                    ],
                }
            }
            Operator::Remainder => [0, (b_high - 1).max(0)],
            Operator::And if a_low >= 0 || b_low >= 0 => [0, if a_low >= 0 { a_high } else { b_high }],
            Operator::Or | Operator::Fill if a_low >= 0 && b_low >= 0 => {
                [a_low, (a_high + 2 * b_high).min(UNBOUNDED[1])]
            }
            Operator::Shift if a_low >= 0 => [a_low, i64::MAX.into()],
            _ => [i64::MIN.into(), i64::MAX.into()],
        };
        let quantity = Quantity::Derived(operator, a.clone(), b.clone());
        let symbol = self.symbols.get(&quantity).copied().or_else(|| self.add(quantity, range));
        symbol.map_or_else(Polynomial::lost, Polynomial::symbol)
    }

    pub(super) fn need(&mut self, need: Need) -> Needs {
        let place = *self.places.entry(need).or_insert_with_key(|need| {
            let likelihood = need.as_condition().map_or(Likelihood::Typical, |own| self.trials.judge(&own));
            self.needs.push((need.clone(), likelihood));
            self.needs.len() - 1
        });
        Needs(vec![place])
    }

    /// The need that this is not negative, which may be no need at all.
    pub(super) fn not_negative(&mut self, value: Polynomial) -> Needs {
        if self.range_of(&value)[0] >= 0 { Needs::default() } else { self.need(Need::NotNegative(value)) }
    }

    /// The same where the kernel itself tests this, so that launches will meet it whatever the trials say.
    pub(super) fn asserted(&mut self, value: Polynomial) -> Option<Needs> {
        let needs = (self.range_of(&value)[1] >= 0 && !value.is_lost()).then(|| self.not_negative(value))?;
        needs.0.iter().for_each(|&place| self.needs[place].1 = self.needs[place].1.max(Likelihood::Possible));
        Some(needs)
    }

    pub(super) fn likelihood(&self, needs: &Needs) -> Likelihood {
        needs.0.iter().map(|&place| self.needs[place].1).min().unwrap_or(Likelihood::Typical)
    }

    pub(super) fn is_possible(&self, needs: &Needs) -> bool {
        self.likelihood(needs) >= Likelihood::Possible
    }

    /// A need whose content [`settle`](Self::settle) gives later.
    pub(super) fn promise(&mut self) -> Needs {
        self.needs.push((Need::All(Vec::new()), Likelihood::Typical));
        Needs(vec![self.needs.len() - 1])
    }

    /// Gives each promise the needs of its proof. One with no proof can never be met, and nor can those that rest on it.
    pub(super) fn settle(&mut self, promises: &[(Needs, Option<Needs>)]) {
        let never = self.need(Need::NotNegative((-1).into()));
        for _ in promises {
            for (promise, proof) in promises {
                let proof = proof.as_ref().unwrap_or(&never);
                self.needs[promise.0[0]] = (Need::All(proof.0.clone()), self.likelihood(proof));
            }
        }
    }

    /// Needs that a launch meets only if it meets one of these. They ask for little more than the first one does.
    pub(super) fn either(&mut self, ways: &[Needs]) -> Option<Needs> {
        ways.first()?;
        // The ranges of the inputs are taken for granted below, so their needs stay as they are.
        let is_common = |place: &usize| match &self.needs[*place].0 {
            _ if self.quantities.iter().any(|(_, _, own)| own.0.contains(place)) => true,
            Need::All(_) | Need::Limit(..) | Need::Doubt => true,
            Need::NotNegative(_) => ways.iter().all(|way| way.0.contains(place)),
        };
        let parts =
            Vec::from_iter(ways.iter().map(|way| way.0.iter().copied().partition::<Vec<_>, _>(is_common)));
        if let Some(place) =
            parts.iter().position(|(_, own)| own.is_empty()).or((ways.len() == 1).then_some(0))
        {
            return Some(ways[place].clone());
        }
        let (mut common, mut margins) = (Needs::default(), Vec::new());
        for (shared, own) in parts {
            let conditions =
                Vec::from_iter(own.iter().filter_map(|&place| self.needs[place].0.as_condition()));
            margins.push(conditions.into_iter().reduce(|a, b| self.derive(Operator::Min, &a, &b))?);
            common = common.and(&Needs(shared));
        }
        // In this form the checks of neighbouring elements share the maximum, and one of their needs implies the rest.
        let lead = margins[1..]
            .iter()
            .fold(0.into(), |most, own| self.derive(Operator::Max, &most, &(own.clone() - &margins[0])));
        Some(self.asserted(lead + &margins[0]).map_or_else(|| ways[0].clone(), |own| own.and(&common)))
    }

    /// Roughly the work of the launcher. The grid counts more: it is rounded up, so a bound that does without it is tighter.
    pub(super) fn complexity(&self, value: &Polynomial) -> usize {
        let symbols = BTreeSet::from_iter(value.symbols()).into_iter();
        symbols.fold(value.terms().len(), |sum, symbol| {
            sum.saturating_add(self.complexities[usize::from(symbol) - 1])
        })
    }

    /// Whether a launch can be expected to meet a condition, although no check of the kernel asks for it.
    pub(super) fn is_expected(&self, condition: &Polynomial) -> bool {
        let mut demands = self.demanded.0.iter().filter_map(|&place| self.needs[place].0.as_condition());
        let [number, rest] = condition.split_at(1);
        // A single input may well be small or large, but seldom tiny or huge.
        let is_usual = match (number.as_number(), rest.terms()) {
            (Some(number), &[(product, factor)]) if product.factors().count() == 1 => {
                [16, 1 << 16].iter().all(|own| factor.saturating_mul(*own).saturating_add(number) >= 0)
            }
            _ => self.trials.mostly_meet(condition),
        };
        is_usual || demands.any(|own| self.range_of(&(condition.clone() - &own))[0] >= 0)
    }

    /// These, and all that the promises among them stand for.
    pub(super) fn unfolded(&self, needs: &Needs) -> BTreeSet<usize> {
        let (mut all, mut pending) = (BTreeSet::new(), needs.0.clone());
        while let Some(place) = pending.pop() {
            if let (true, Need::All(members)) = (all.insert(place), &self.needs[place].0) {
                pending.extend(members);
            }
        }
        all
    }

    /// Whether valid launches may well fail these needs, although they meet those that have been demanded.
    pub fn is_doubtful(&self, needs: &Needs) -> bool {
        let all = Vec::from_iter(self.unfolded(needs).into_iter().map(|place| &self.needs[place].0));
        all.contains(&&Need::Doubt)
            && all.iter().any(|need| matches!(need, Need::NotNegative(value) if !self.is_expected(value)))
    }

    pub(super) fn is_demanded(&self, value: &Polynomial) -> bool {
        self.places
            .get(&Need::NotNegative(value.clone()))
            .is_some_and(|place| self.demanded.0.contains(place))
    }

    /// Whether one of the demands so far makes the first bound at least as high as the second.
    pub(super) fn is_higher(&self, a: &Polynomial, b: &Polynomial) -> bool {
        let mut demands =
            self.demanded.0.iter().filter_map(|&place| self.needs[place].0.as_condition()).take(8);
        let lead = a.clone() - b;
        demands.any(|own| {
            own.last_symbol() > 0 && lead.over(&own).is_some_and(|times| self.range_of(&times)[0] >= 0)
                || self.range_of(&(lead.clone() - &own))[0] >= 0
        })
    }

    /// The inputs that a polynomial of quantities is worked out from.
    pub(super) fn inputs_of(&self, value: &Polynomial) -> Vec<Symbol> {
        let (mut pending, mut seen) = (Vec::from_iter(value.symbols()), BTreeSet::new());
        while let Some(symbol) = pending.pop() {
            if let (true, (Quantity::Derived(_, a, b), ..)) =
                (seen.insert(symbol), &self.quantities[usize::from(symbol) - 1])
            {
                pending.extend(a.symbols().chain(b.symbols()));
            }
        }
        seen.into_iter()
            .filter(|&own| matches!(self.quantities[usize::from(own) - 1].0, Quantity::Input(_)))
            .collect()
    }

    pub(super) fn has_lengths(&self, value: &Polynomial) -> bool {
        self.inputs_of(value)
            .iter()
            .any(|&own| matches!(self.quantities[usize::from(own) - 1].0, Quantity::Input(Input::Len(_))))
    }

    /// Makes these a part of the precondition.
    pub fn demand(&mut self, needs: &Needs) {
        self.demanded = std::mem::take(&mut self.demanded).and(needs);
    }

    /// Has the launcher pass this value, and gives its place among those that are passed.
    pub fn pass(&mut self, value: Polynomial) -> usize {
        self.passed.iter().position(|own| *own == value).unwrap_or_else(|| {
            self.passed.push(value);
            self.passed.len() - 1
        })
    }

    pub fn passed_count(&self) -> usize {
        self.passed.len()
    }

    /// Demands that a buffer's length lies in this range.
    pub fn demand_length(&mut self, param: usize, [least, most]: [i64; 2]) {
        let length = self.input(Input::Len(param), false);
        let long_enough = (least > 0).then(|| self.need(Need::NotNegative(length.value.clone() + -least)));
        let needs = long_enough.unwrap_or_default().and(&self.need(Need::Limit(length.value, most)));
        self.demand(&needs.and(&length.needs));
    }

    /// Demands that a launch has at most so many threads, or else that a polynomial is not negative.
    pub fn demand_few_threads(&mut self, block: Option<[u32; 3]>, most: i64, or_else: Option<Polynomial>) {
        let threads = (0..3).fold(Polynomial::from(1), |all, axis| {
            let side = block.map_or_else(
                || self.input(Input::Block(axis), false).value,
                |own| i64::from(own[axis]).into(),
            );
            all * &side * &self.input(Input::Grid(axis), false).value
        });
        let room =
            or_else.iter().fold(-threads + most, |room, other| self.derive(Operator::Max, &room, other));
        let needs = self.need(Need::NotNegative(room));
        self.demand(&needs);
    }

    /// Demands that a buffer is aligned.
    pub fn demand_alignment(&mut self, param: usize) {
        let misalignment = self.input(Input::Misalignment(param), false).value;
        let needs = self.need(Need::NotNegative(-misalignment));
        self.demand(&needs);
    }
}

impl Need {
    /// The polynomial that must not be negative.
    pub(super) fn as_condition(&self) -> Option<Polynomial> {
        match self {
            Self::NotNegative(value) => Some(value.clone()),
            Self::Limit(value, most) => Some(-value.clone() + *most),
            Self::All(_) | Self::Doubt => None,
        }
    }
}
