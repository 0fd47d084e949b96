//! A precondition in words.

use super::{ALIGN, FastEntry, Input, Operator, Polynomial, Quantity, Symbol};
use crate::{ParamKind, Signature};

/// What lies deeper in a formula is left out. The text could otherwise double with each level.
const MOST_LEVELS: usize = 4;

impl FastEntry {
    /// One of its conditions, such as `x.len() >= n * n`.
    pub fn describe(&self, condition: &Polynomial, kernel: &Signature) -> String {
        Writer { entry: self, kernel }.condition(condition, MOST_LEVELS)
    }
}

struct Writer<'a> {
    entry: &'a FastEntry,
    kernel: &'a Signature,
}

impl Writer<'_> {
    fn quantity(&self, symbol: Symbol) -> &Quantity {
        &self.entry.quantities[usize::from(symbol) - 1]
    }

    fn condition(&self, sum: &Polynomial, levels: usize) -> String {
        for symbol in sum.symbols().filter(|_| levels > 0) {
            let [factor, rest] = sum.split_by(symbol);
            match (self.quantity(symbol), factor.as_number()) {
                (Quantity::Input(Input::Misalignment(param)), _) => {
                    return format!("{} is aligned to {ALIGN} bytes", self.kernel.params[*param].name);
                }
                (Quantity::Derived(own @ (Operator::Min | Operator::Max), a, b), Some(sign @ (1 | -1))) => {
                    let sides = [a, b].map(|side| factor.clone() * side + &rest);
                    // A side without symbols has the same outcome in every launch, so the other one decides.
                    if let Some(fixed) = sides.iter().position(|side| side.as_number().is_some()) {
                        return self.condition(&sides[1 - fixed], levels);
                    }
                    let [a, b] = sides.map(|side| self.condition(&side, levels - 1));
                    let either = (*own == Operator::Max) == (sign == 1);
                    let text = format!("{a} {} {b}", if either { "or" } else { "and" });
                    return if levels == MOST_LEVELS { text } else { format!("({text})") };
                }
                _ => {}
            }
        }
        let (more, less) = sum.terms().iter().partition(|(_, coefficient)| *coefficient > 0);
        let (more, less) = (Polynomial::sum_of(more), -Polynomial::sum_of(less));
        match more.as_number().filter(|_| less.as_number().is_none()) {
            Some(_) => format!("{} <= {}", self.sum(&less, levels), self.sum(&more, levels)),
            None => format!("{} >= {}", self.sum(&more, levels), self.sum(&less, levels)),
        }
    }

    fn sum(&self, sum: &Polynomial, levels: usize) -> String {
        let mut text = String::new();
        for (product, coefficient) in sum.terms().iter().rev() {
            let mut factors = Vec::from_iter(product.factors().map(|symbol| self.symbol(symbol, levels)));
            if coefficient.unsigned_abs() != 1 || factors.is_empty() {
                factors.insert(0, coefficient.unsigned_abs().to_string());
            }
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(*coefficient < 0)];
            text += &factors.join(" * ");
        }
        if text.is_empty() { "0".into() } else { text }
    }

    fn symbol(&self, symbol: Symbol, levels: usize) -> String {
        let (param, axis) = (|place: usize| &self.kernel.params[place], |axis: usize| ["x", "y", "z"][axis]);
        match *self.quantity(symbol) {
            Quantity::Input(Input::Grid(along)) => format!("grid_dim.{}", axis(along)),
            Quantity::Input(Input::Block(along)) => format!("block_dim.{}", axis(along)),
            Quantity::Input(Input::Len(place)) => match param(place).kind {
                ParamKind::RowsMut => format!("{}.height()", param(place).name),
                ParamKind::Side | ParamKind::Presence => format!("{}()", param(place).name),
                _ => format!("{}.len()", param(place).name),
            },
            Quantity::Input(Input::Width(place)) => format!("{}.width()", param(place).name),
            Quantity::Input(Input::Misalignment(place)) => format!("misalignment({})", param(place).name),
            Quantity::Input(Input::Field { param: place, offset, bytes }) => match param(place) {
                own if own.size == bytes => own.name.to_string(),
                own => format!("{}[bytes {offset}..{}]", own.name, offset + bytes),
            },
            Quantity::Derived(..) if levels == 0 => "..".into(),
            Quantity::Derived(operator, ref a, ref b) => {
                format!("{}({}, {})", operator.word(), self.sum(a, levels - 1), self.sum(b, levels - 1))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_read_as_comparisons() {
        let kernel = "kernel k k 0 0 0 0 0 -\nparam n Value 4 4\nparam x Slice 4 4";
        let kernel = &Signature::parse_list(kernel).unwrap()[0];
        let line = "field 0 0 4; len 1; grid 0; max 0 1*1*1+-256*3; misalignment 1; quotient 1*1+7 8;
            need 1*2+-1*1*1+1*4; need 99+-1*2; need -1*5; need 1*2+-1*6+-1";
        let entry = FastEntry::parse(line, kernel).unwrap();
        let expected = [
            "x.len() >= n * n or x.len() >= 256 * grid_dim.x",
            "x.len() <= 99",
            "x is aligned to 16 bytes",
            "x.len() >= quotient(n + 7, 8) + 1",
        ];
        assert_eq!(Vec::from_iter(entry.conditions.iter().map(|own| entry.describe(own, kernel))), expected);
    }
}
