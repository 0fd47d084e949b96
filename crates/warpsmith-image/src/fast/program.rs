//! A precondition as one flat list of steps, which the launcher runs in a few dozen nanoseconds.

use super::{FastEntry, Input, Operator, Polynomial, Quantity};

/// The place of a value. Place 0 holds the number 1, and the quantities follow in their order.
type Place = u32;

/// Tests a precondition, and works out the values that its entry is passed.
pub struct Program {
    steps: Vec<Step>,
    places: Place,
    /// The places of the passed values.
    passed: Vec<Place>,
}

/// A coefficient and two factors.
#[derive(Clone, Copy)]
struct Term(i64, [Place; 2]);

enum Step {
    Read(Place, Input),
    Apply(Place, Operator, [Place; 2]),
    /// Adds to the running sum.
    Add(Term),
    /// Adds to the sum, stores it and starts a new one.
    Store(Place, Term),
    /// Adds a term and a number to the sum, which must then not be negative, and starts a new one. It has the condition's place.
    Test(u32, Term, i64),
}

impl Program {
    pub fn of(entry: &FastEntry) -> Self {
        let mut program =
            Self { steps: Vec::new(), places: entry.quantities.len() as Place + 1, passed: Vec::new() };
        for (place, quantity) in (1..).zip(&entry.quantities) {
            let step = match quantity {
                Quantity::Input(input) => Step::Read(place, *input),
                Quantity::Derived(operator, a, b) => {
                    Step::Apply(place, *operator, [a, b].map(|own| program.store(own)))
                }
            };
            program.steps.push(step);
        }
        for (place, condition) in (0..).zip(&entry.conditions) {
            let [number, rest] = condition.split_at(1);
            let last = program.add_all_but_one(&rest);
            program.steps.push(Step::Test(place, last, number.as_number().unwrap_or(0)));
        }
        program.passed = entry.passed.iter().map(|value| program.store(value)).collect();
        program
    }

    fn store(&mut self, sum: &Polynomial) -> Place {
        sum.as_symbol().map(Place::from).unwrap_or_else(|| {
            let last = self.add_all_but_one(sum);
            self.end_with(last)
        })
    }

    fn end_with(&mut self, last: Term) -> Place {
        self.steps.push(Step::Store(self.places, last));
        self.places += 1;
        self.places - 1
    }

    /// Returns the term that is still to be added.
    fn add_all_but_one(&mut self, sum: &Polynomial) -> Term {
        // A longer product is stored in pieces, before the sum starts.
        let mut terms = Vec::from_iter(sum.terms().iter().map(|(product, coefficient)| {
            let pair = product.factors().map(Place::from).fold([0, 0], |[a, b], next| match a {
                0 => [b, next],
                _ => [self.end_with(Term(1, [a, b])), next],
            });
            Term(*coefficient, pair)
        }));
        let last = terms.pop().unwrap_or(Term(0, [0, 0]));
        self.steps.extend(terms.into_iter().map(Step::Add));
        last
    }

    /// The length of the list of values that [`run`](Self::run) needs.
    #[inline]
    pub fn room(&self) -> usize {
        self.places as usize
    }

    /// Tests a launch whose numbers `read` gives.
    ///
    /// # Errors
    ///
    /// Gives the place of a condition that fails, or `None` if a number on the way has more than 63 bits.
    #[inline]
    pub fn run(&self, values: &mut [i64], read: impl Fn(Input) -> i64) -> Result<(), Option<usize>> {
        let plus = |sum: i64, Term(coefficient, [a, b]), values: &[i64]| {
            let product = values[a as usize].checked_mul(values[b as usize])?;
            sum.checked_add(product.checked_mul(coefficient)?)
        };
        let mut sum = 0;
        values[0] = 1;
        for step in &self.steps {
            match *step {
                Step::Read(place, input) => values[place as usize] = read(input),
                Step::Apply(place, operator, [a, b]) => {
                    values[place as usize] =
                        operator.apply(values[a as usize], values[b as usize]).ok_or(None)?;
                }
                Step::Add(term) => sum = plus(sum, term, values).ok_or(None)?,
                Step::Store(place, term) => {
                    values[place as usize] = plus(std::mem::take(&mut sum), term, values).ok_or(None)?;
                }
                Step::Test(place, term, number) => {
                    let all =
                        plus(std::mem::take(&mut sum), term, values).and_then(|own| own.checked_add(number));
                    if all.is_none_or(|all| all < 0) {
                        return Err(Some(place as usize));
                    }
                }
            }
        }
        Ok(())
    }

    /// The values that the entry is passed, among those that a successful run has left.
    #[inline]
    pub fn passed(&self, values: &[i64]) -> impl ExactSizeIterator<Item = u32> {
        self.passed.iter().map(|&place| values[place as usize] as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Signature;

    fn run(line: &str, len: i64) -> Result<Vec<u32>, Option<usize>> {
        let kernel = &Signature::parse_list("kernel k k 0 0 0 0 0 -\nparam x Slice 4 4").unwrap()[0];
        let program = Program::of(&FastEntry::parse(line, kernel).unwrap());
        let mut values = vec![0; program.room()];
        program.run(&mut values, |_| len).map(|()| program.passed(&values).collect())
    }

    #[test]
    fn it_computes_long_products_and_names_the_condition_that_fails() {
        let line = "len 0; min 1*1+1 5; need 1*1+-2; need 2*1*1*1*2+-3*1*1*1+-135; pass 1*2*2*2*1+7; pass 1*2; pass 0";
        assert_eq!([run(line, 1), run(line, 2)], [Err(Some(0)), Err(Some(1))]);
        assert_eq!(run(line, 3), Ok(vec![4 * 4 * 4 * 3 + 7, 4, 0]));
    }

    #[test]
    fn an_overflow_fails_the_precondition() {
        assert!(run("len 0; need 1*1*1*1", 1 << 20).is_ok() && run("len 0; need 1*1*1*1", 1 << 22).is_err());
    }
}
