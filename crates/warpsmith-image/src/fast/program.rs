//! A precondition as a few flat lists, which the launcher runs through.
//!
//! Each list holds one kind of work. A single list would need a jump through a table for each entry, which costs more than
//! the arithmetic. So does the end of each loop, since the driver's work between two launches makes the processor forget its
//! branches. The numbers of the launch therefore have fixed places, and are written there whether a condition uses them or not.

use super::{FastEntry, Input, Operator, Polynomial, Quantity, Symbol};

/// The place of a value. Place 0 holds the number 1. Then come the grid, the block, the buffers, and all that is computed.
type Place = u32;

const GRID: usize = 1;
const BLOCK: usize = 4;
/// From here on, each parameter has a length, a width and a misalignment.
const BUFFERS: usize = 7;

/// The numbers of a launch.
pub trait Inputs {
    /// The blocks of the grid, and the threads of a block.
    fn shape(&self) -> [[u32; 3]; 2];
    /// The length, the width and the misalignment of a parameter. They may be anything if it is no buffer.
    fn buffer(&self, param: usize) -> [i64; 3];
    /// See [`Input::Field`].
    fn field(&self, param: usize, offset: usize, bytes: usize) -> i64;
}

/// Tests a precondition, and works out the values that its entry is passed.
#[derive(Default)]
pub struct Program {
    /// The place of each quantity.
    quantities: Vec<Place>,
    /// The parameters up to the last buffer that is used.
    buffers: usize,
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
        let buffers = entry.quantities.iter().filter_map(|own| match own {
            Quantity::Input(Input::Len(param) | Input::Width(param) | Input::Misalignment(param)) => {
                Some(param + 1)
            }
            _ => None,
        });
        let buffers = buffers.max().unwrap_or(0);
        let mut program = Self { buffers, places: (BUFFERS + 3 * buffers) as Place, ..Self::default() };
        for quantity in &entry.quantities {
            let place = match *quantity {
                Quantity::Input(Input::Grid(axis)) => (GRID + axis) as Place,
                Quantity::Input(Input::Block(axis)) => (BLOCK + axis) as Place,
                Quantity::Input(Input::Len(param)) => (BUFFERS + 3 * param) as Place,
                Quantity::Input(Input::Width(param)) => (BUFFERS + 3 * param + 1) as Place,
                Quantity::Input(Input::Misalignment(param)) => (BUFFERS + 3 * param + 2) as Place,
                Quantity::Input(Input::Field { param, offset, bytes }) => {
                    program.fields.push((program.places, [param, offset, bytes]));
                    program.new_place()
                }
                Quantity::Derived(operator, ref a, ref b) => {
                    let operands = [a, b].map(|own| program.store(own));
                    program.steps.push(Step::Apply(program.places, operator, operands));
                    program.new_place()
                }
            };
            program.quantities.push(place);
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

    fn new_place(&mut self) -> Place {
        self.places += 1;
        self.places - 1
    }

    fn place_of(&self, symbol: Symbol) -> Place {
        self.quantities[usize::from(symbol) - 1]
    }

    fn store(&mut self, sum: &Polynomial) -> Place {
        sum.as_symbol().map(|own| self.place_of(own)).unwrap_or_else(|| {
            let (first, last) = self.terms(sum);
            self.steps.extend(first.into_iter().map(Step::Add));
            self.end_with(last)
        })
    }

    fn end_with(&mut self, last: Term) -> Place {
        self.steps.push(Step::Store(self.places, last));
        self.new_place()
    }

    /// All terms but the last, and the last. A product of more than two factors is stored in pieces first.
    fn terms(&mut self, sum: &Polynomial) -> (Vec<Term>, Term) {
        let mut terms = Vec::from_iter(sum.terms().iter().map(|(product, coefficient)| {
            let factors = Vec::from_iter(product.factors().map(|own| self.place_of(own)));
            let pair = factors.into_iter().fold([0, 0], |[a, b], next| match a {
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

    /// Tests a launch.
    ///
    /// # Errors
    ///
    /// Gives the place of a condition that fails, or `None` if a number on the way has more than 63 bits.
    #[inline]
    pub fn run(&self, values: &mut [i64], launch: &impl Inputs) -> Result<(), Option<usize>> {
        let plus = |sum: i64, Term(coefficient, [a, b]), values: &[i64]| {
            let product = values[a as usize].checked_mul(values[b as usize])?;
            sum.checked_add(product.checked_mul(coefficient)?)
        };
        let mut sum = 0;
        let [[a, b, c], [x, y, z]] = launch.shape();
        values[..BUFFERS].copy_from_slice(&[1, a, b, c, x, y, z].map(i64::from));
        for (param, own) in values[BUFFERS..].as_chunks_mut().0[..self.buffers].iter_mut().enumerate() {
            *own = launch.buffer(param);
        }
        for &(place, [param, offset, bytes]) in &self.fields {
            values[place as usize] = launch.field(param, offset, bytes);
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

    /// The places of the values that the entry is passed, among those that a successful run has left.
    #[inline]
    pub fn passed(&self) -> &[u32] {
        &self.passed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Signature;

    struct Length(i64);

    impl Inputs for Length {
        fn shape(&self) -> [[u32; 3]; 2] {
            [[2, 3, 5], [7, 11, 13]]
        }

        fn buffer(&self, _: usize) -> [i64; 3] {
            [self.0, 17, 4]
        }

        fn field(&self, _: usize, _: usize, _: usize) -> i64 {
            unreachable!("the kernel has no value")
        }
    }

    fn run(line: &str, len: i64) -> Result<Vec<u32>, Option<usize>> {
        let kernel = &Signature::parse_list("kernel k k 0 0 0 0 0 -\nparam x Slice 4 4").unwrap()[0];
        let program = Program::of(&FastEntry::parse(line, kernel).unwrap());
        let mut values = vec![0; program.room()];
        program.run(&mut values, &Length(len))?;
        Ok(program.passed().iter().map(|&place| values[place as usize] as u32).collect())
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
