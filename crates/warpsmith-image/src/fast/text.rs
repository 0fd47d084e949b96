//! A fast entry as one line of a signature. docs/prebuilt-format.md describes it.

use std::fmt;

use super::{FastEntry, Input, Operator, Polynomial, Quantity, Symbol};
use crate::{Part, Signature};

const OPERATORS: [(Operator, &str); 10] = [
    (Operator::Quotient, "quotient"),
    (Operator::Remainder, "remainder"),
    (Operator::Min, "min"),
    (Operator::Max, "max"),
    (Operator::And, "and"),
    (Operator::Or, "or"),
    (Operator::Shift, "shift"),
    (Operator::Fill, "fill"),
    (Operator::Multiplier, "multiplier"),
    (Operator::Log, "log"),
];

/// No compiler writes as many, and it bounds the work that a damaged line can cause.
const MOST_QUANTITIES: usize = 1000;

impl Operator {
    pub(super) fn word(self) -> &'static str {
        OPERATORS[self as usize].1
    }
}

impl FastEntry {
    /// Reads what [`Display`](fmt::Display) writes. Each input of the result lies within the arguments of `kernel`.
    pub fn parse(text: &str, kernel: &Signature) -> Option<Self> {
        let mut entry = Self::default();
        for statement in text.split(';').filter(|statement| !statement.trim().is_empty()) {
            let known = entry.quantities.len();
            match Vec::from_iter(statement.split_whitespace())[..] {
                ["need", sum] => entry.conditions.push(parse_polynomial(sum, known)?),
                ["pass", sum] => entry.passed.push(parse_polynomial(sum, known)?),
                ["coarse", axis] => entry.coarse_axis = Some(axis.parse().ok().filter(|&axis| axis < 3)?),
                [word, a, b] if known < MOST_QUANTITIES => {
                    let (operator, _) = OPERATORS.into_iter().find(|(_, own)| *own == word)?;
                    let [a, b] = [a, b].map(|sum| parse_polynomial(sum, known));
                    entry.quantities.push(Quantity::Derived(operator, a?, b?));
                }
                [word, ref numbers @ ..] if known < MOST_QUANTITIES => {
                    let numbers =
                        numbers.iter().map(|number| number.parse().ok()).collect::<Option<Vec<_>>>()?;
                    entry.quantities.push(Quantity::Input(parse_input(word, &numbers, kernel)?));
                }
                _ => return None,
            }
        }
        Some(entry)
    }
}

fn parse_input(word: &str, numbers: &[usize], kernel: &Signature) -> Option<Input> {
    let has = |param: usize, part| kernel.params.get(param).is_some_and(|own| own.parts().contains(&part));
    Some(match (word, numbers) {
        ("grid", &[axis @ 0..3]) => Input::Grid(axis),
        ("block", &[axis @ 0..3]) => Input::Block(axis),
        ("len", &[param]) if has(param, Part::Len) => Input::Len(param),
        ("width", &[param]) if has(param, Part::Width) => Input::Width(param),
        ("misalignment", &[param]) if has(param, Part::Start) => Input::Misalignment(param),
        ("field", &[param, offset, bytes @ (1 | 2 | 4 | 8)])
            if has(param, Part::Value) && offset.checked_add(bytes)? <= kernel.params[param].size =>
        {
            Input::Field { param, offset, bytes }
        }
        _ => return None,
    })
}

fn parse_polynomial(text: &str, known: usize) -> Option<Polynomial> {
    let term = |text: &str| {
        let mut factors = text.split('*');
        factors.next()?.parse::<i64>().ok().map(Polynomial::from).and_then(|coefficient| {
            factors.try_fold(coefficient, |all, symbol| {
                let symbol = symbol.parse().ok().filter(|&own: &Symbol| (1..=known).contains(&own.into()))?;
                Some(all * &Polynomial::symbol(symbol))
            })
        })
    };
    text.split('+')
        .try_fold(Polynomial::default(), |sum, own| Some(sum + &term(own)?))
        .filter(|sum| !sum.is_lost())
}

impl fmt::Display for Polynomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.terms().iter().map(|(product, coefficient)| {
            product.factors().fold(coefficient.to_string(), |text, symbol| format!("{text}*{symbol}"))
        });
        f.write_str(&if self.terms().is_empty() { "0".into() } else { Vec::from_iter(terms).join("+") })
    }
}

impl fmt::Display for FastEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quantities = self.quantities.iter().map(|quantity| match quantity {
            Quantity::Input(Input::Grid(axis)) => format!("grid {axis}"),
            Quantity::Input(Input::Block(axis)) => format!("block {axis}"),
            Quantity::Input(Input::Len(param)) => format!("len {param}"),
            Quantity::Input(Input::Width(param)) => format!("width {param}"),
            Quantity::Input(Input::Misalignment(param)) => format!("misalignment {param}"),
            Quantity::Input(Input::Field { param, offset, bytes }) => {
                format!("field {param} {offset} {bytes}")
            }
            Quantity::Derived(operator, a, b) => format!("{} {a} {b}", operator.word()),
        });
        let mut statements = quantities
            .chain(self.conditions.iter().map(|sum| format!("need {sum}")))
            .chain(self.passed.iter().map(|sum| format!("pass {sum}")))
            .chain(self.coarse_axis.map(|axis| format!("coarse {axis}")));
        statements.try_for_each(|statement| write!(f, "{statement};"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Option<FastEntry> {
        let kernel = "kernel k k 0 0 0 0 0 -\nparam n Value 8 4\nparam x Slice 4 4";
        FastEntry::parse(text, &Signature::parse_list(kernel).unwrap()[0])
    }

    #[test]
    fn a_line_comes_back_as_it_was_written() {
        let line = "field 0 4 4;len 1;quotient 7+-1*1 8;need -1*3*1+1*3*2;pass 0;coarse 1;";
        assert_eq!(parse(line).unwrap().to_string(), line);
    }

    #[test]
    fn a_line_cannot_reach_beyond_the_arguments_or_ahead_of_itself() {
        let all = "field 0 5 4|field 1 0 4|field 0 0 3|len 0|len 2|width 1|grid 3|need 1*1|len 1;min 1*2 0|coarse 3";
        all.split('|').for_each(|line| assert_eq!(parse(line), None, "{line}"));
    }
}
