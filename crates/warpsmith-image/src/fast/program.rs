//! A precondition as a few flat lists, which the launcher runs through.
//!
//! Each list holds one kind of work. A single list would need a jump through a table for each entry, which costs more than
//! the arithmetic.

use super::{FastEntry, Input, Operator, Polynomial, Quantity};

/// The place of a value. Place 0 holds the number 1, and the quantities follow in their order.
type Place = u32;

/// Tests a precondition, and works out the values that its entry is passed.
#[derive(Default)]
pub struct Program {
    /// The inputs that an axis or a parameter names, in the order of [`Input`]'s variants.
    inputs: [Vec<(Place, usize)>; 5],
    fields: Vec<(Place, [usize; 3])>,
    steps: Vec<Step>,
    /// The terms of all conditions. The last of each has its constant, and then the sum must not be negative.
    tests: Vec<(Term, Option<i64>)>,
    places: Place,
    /// The places of the passed values.
    passed: Vec<Place>,
}

/// A coefficient and two factors.
#[derive(Clone, Copy)]
struct Term(i64, [Place; 2]);

enum Step {
    Apply(Place, Operator, [Place; 2]),
    /// Adds to the running sum.
    Add(Term),
    /// Adds to the sum, stores it and starts a new one.
    Store(Place, Term),
}

impl Program {
    pub fn of(entry: &FastEntry) -> Self {
        let mut program = Self { places: entry.quantities.len() as Place + 1, ..Self::default() };
        for (place, quantity) in (1..).zip(&entry.quantities) {
            match *quantity {
                Quantity::Input(Input::Grid(axis)) => program.inputs[0].push((place, axis)),
                Quantity::Input(Input::Block(axis)) => program.inputs[1].push((place, axis)),
                Quantity::Input(Input::Len(param)) => program.inputs[2].push((place, param)),
                Quantity::Input(Input::Width(param)) => program.inputs[3].push((place, param)),
                Quantity::Input(Input::Misalignment(param)) => program.inputs[4].push((place, param)),
                Quantity::Input(Input::Field { param, offset, bytes }) => {
                    program.fields.push((place, [param, offset, bytes]))
                }
                Quantity::Derived(operator, ref a, ref b) => {
                    let operands = [a, b].map(|own| program.store(own));
                    program.steps.push(Step::Apply(place, operator, operands));
                }
            }
        }
        for condition in &entry.conditions {
            let [number, rest] = condition.split_at(1);
            let (first, last) = program.terms(&rest);
            program.tests.extend(first.into_iter().map(|term| (term, None)));
            program.tests.push((last, Some(number.as_number().unwrap_or(0))));
        }
        program.passed = entry.passed.iter().map(|value| program.store(value)).collect();
        program
    }

    fn store(&mut self, sum: &Polynomial) -> Place {
        sum.as_symbol().map(Place::from).unwrap_or_else(|| {
            let (first, last) = self.terms(sum);
            self.steps.extend(first.into_iter().map(Step::Add));
            self.end_with(last)
        })
    }

    fn end_with(&mut self, last: Term) -> Place {
        self.steps.push(Step::Store(self.places, last));
        self.places += 1;
        self.places - 1
    }

    /// All terms but the last, and the last. A product of more than two factors is stored in pieces first.
    fn terms(&mut self, sum: &Polynomial) -> (Vec<Term>, Term) {
        let mut terms = Vec::from_iter(sum.terms().iter().map(|(product, coefficient)| {
            let pair = product.factors().map(Place::from).fold([0, 0], |[a, b], next| match a {
                0 => [b, next],
                _ => [self.end_with(Term(1, [a, b])), next],
            });
            Term(*coefficient, pair)
        }));
        let last = terms.pop().unwrap_or(Term(0, [0, 0]));
        (terms, last)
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
        let [grid, block, lens, widths, misalignments] = &self.inputs;
        grid.iter().for_each(|&(place, axis)| values[place as usize] = read(Input::Grid(axis)));
        block.iter().for_each(|&(place, axis)| values[place as usize] = read(Input::Block(axis)));
        lens.iter().for_each(|&(place, param)| values[place as usize] = read(Input::Len(param)));
        widths.iter().for_each(|&(place, param)| values[place as usize] = read(Input::Width(param)));
        misalignments
            .iter()
            .for_each(|&(place, param)| values[place as usize] = read(Input::Misalignment(param)));
        for &(place, [param, offset, bytes]) in &self.fields {
            values[place as usize] = read(Input::Field { param, offset, bytes });
        }
        for step in &self.steps {
            match *step {
                Step::Apply(place, operator, [a, b]) => {
                    values[place as usize] =
                        operator.apply(values[a as usize], values[b as usize]).ok_or(None)?;
                }
                Step::Add(term) => sum = plus(sum, term, values).ok_or(None)?,
                Step::Store(place, term) => {
                    values[place as usize] = plus(std::mem::take(&mut sum), term, values).ok_or(None)?;
                }
            }
        }
        let mut condition = 0;
        for &(term, end) in &self.tests {
            sum = plus(sum, term, values).ok_or(None)?;
            if let Some(number) = end {
                if std::mem::take(&mut sum).checked_add(number).is_none_or(|all| all < 0) {
                    return Err(Some(condition));
                }
                condition += 1;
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
