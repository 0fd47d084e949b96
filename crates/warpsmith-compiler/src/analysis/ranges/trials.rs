//! Made-up launches, which tell whether real ones are likely to meet a need.
//!
//! A need that real launches fail costs a kernel its fast entry, while a check that stays costs only a little.

use warpsmith_image::fast::{Input, Polynomial, Quantity};

const COUNT: usize = 48;

/// How many launches meet a need.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    /// At most odd ones, such as those with a width of 0.
    Hardly,
    /// Some do, as with `x.len() >= n * m`.
    Possible,
    /// An ordinary large launch does, whose numbers have nothing to do with each other.
    Typical,
}

/// The values of the quantities in each trial. The first trial is the ordinary large launch.
#[derive(Clone)]
pub struct Trials(Vec<Vec<i64>>);

impl Default for Trials {
    fn default() -> Self {
        Self(vec![Vec::new(); COUNT])
    }
}

impl Trials {
    pub fn add(&mut self, quantity: &Quantity) {
        for (trial, values) in self.0.iter_mut().enumerate() {
            let dice = ((trial * 4099 + values.len()) as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let dice = (dice ^ dice >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32;
            let up_to = |bits: u64| (2 + (dice >> 16) as i64 % 2) << ((dice >> 8) % bits);
            let read = |input| match input {
                Input::Misalignment(_) => 0,
                Input::Grid(0) if trial == 0 => 4096,
                Input::Block(0) if trial == 0 => 256,
                Input::Grid(_) | Input::Block(_) if trial == 0 => 4,
                Input::Len(_) if trial == 0 => 1 << 14,
                _ if trial == 0 => 100,
                Input::Grid(_) | Input::Block(_) => up_to(7),
                // Lengths that were all round would make it seem usual that a step divides them.
                Input::Len(_) if dice.is_multiple_of(2) => {
                    (1 << 30) - (dice >> 12) as i64 % 1000 * i64::from(!dice.is_multiple_of(8))
                }
                _ if dice % 4 == 1 => up_to(24),
                _ => up_to(7),
            };
            values.push(quantity.evaluate(values, read).unwrap_or(i64::MAX));
        }
    }

    /// Its value in each trial.
    pub fn values(&self, polynomial: &Polynomial) -> impl Iterator<Item = Option<i64>> {
        self.0.iter().map(|values| polynomial.evaluate(values))
    }

    pub fn typical(&self, polynomial: &Polynomial) -> Option<i64> {
        polynomial.evaluate(&self.0[0])
    }

    /// Whether three trials in four meet the condition that this is not negative.
    pub fn mostly_meet(&self, condition: &Polynomial) -> bool {
        4 * self.values(condition).filter(|value| *value < Some(0)).count() <= COUNT
    }

    /// How likely it is not to be negative.
    pub fn judge(&self, condition: &Polynomial) -> Likelihood {
        match self.values(condition).position(|value| value >= Some(0)) {
            Some(0) => Likelihood::Typical,
            Some(_) => Likelihood::Possible,
            None => Likelihood::Hardly,
        }
    }
}
