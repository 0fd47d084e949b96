//! A kernel's *fast entry*: a second copy of its code, which is right only for launches that meet a *precondition*.
//!
//! The compiler writes the precondition as a small program over the launch's shape and arguments, and the launcher runs it.
//! A launch that fails it takes the *checked entry*, which is right for all.

mod polynomial;
mod program;
mod text;
mod words;

pub use polynomial::{Polynomial, Product, Symbol};
pub use program::{Inputs, Program};

use crate::{Param, ParamKind, Signature};

/// What follows the checked entry's symbol in the fast one's.
pub const SUFFIX: &str = "$fast";
/// The alignment that a precondition can ask of a buffer.
pub const ALIGN: usize = 16;

/// What the launcher must know of a fast entry.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FastEntry {
    /// The first is symbol 1. Each uses only those before it.
    pub quantities: Vec<Quantity>,
    /// The precondition holds if none of these is negative.
    pub conditions: Vec<Polynomial>,
    /// The entry takes each of these as one more `u32`, after the kernel's own parameters.
    pub passed: Vec<Polynomial>,
    /// The axis along which each block does the work of several neighbouring ones. Two last `u32`s then give the blocks
    /// that were asked for along it, and how many of them each block of the launch stands for.
    pub coarse_axis: Option<usize>,
}

/// A number that is the same for all threads of a launch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Quantity {
    Input(Input),
    Derived(Operator, Polynomial, Polynomial),
}

/// A number that the launch gives. Parameters are named by their places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The blocks that were asked for along an axis.
    Grid(usize),
    /// The threads of a block along an axis.
    Block(usize),
    /// A buffer's elements, or its rows.
    Len(usize),
    Width(usize),
    /// A buffer's address, modulo [`ALIGN`].
    Misalignment(usize),
    /// An integer in a value. One of 4 or 8 bytes is read with a sign, and a smaller one without.
    Field {
        param: usize,
        offset: usize,
        bytes: usize,
    },
}

/// Each is defined for all operands. A divisor below 1 gives 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// It rounds down.
    Quotient,
    Remainder,
    Min,
    Max,
    And,
    Or,
    /// `a << b`, where `b` is first brought between 0 and 62.
    Shift,
    /// `a` with all bits set up to the highest one of `b`.
    Fill,
    /// `floor(2^32 * (2^b - a) / a) + 1`, which with `b` from `Log` turns a division by `a` into a product.
    Multiplier,
    /// The least `s` for which `2^s >= a`. It ignores `b`.
    Log,
}

impl Operator {
    /// `None` if the result overflows.
    #[inline]
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        Some(match self {
            Self::Quotient | Self::Remainder if b < 1 => 0,
            Self::Multiplier if a < 1 => 0,
            Self::Quotient => a.div_euclid(b),
            Self::Remainder => a.rem_euclid(b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Shift => a.checked_mul(1 << b.clamp(0, 62))?,
            Self::Fill => a | u64::MAX.unbounded_shr(b.max(0).leading_zeros()).cast_signed(),
            Self::Multiplier => ((1 << b.clamp(0, 62)) - a).checked_mul(1 << 32)? / a + 1,
            Self::Log => (i64::BITS - (a.max(1) - 1).leading_zeros()).into(),
        })
    }
}

impl Quantity {
    /// Its value, given those of the quantities before it.
    #[inline]
    pub fn evaluate(&self, earlier: &[i64], read: impl FnOnce(Input) -> i64) -> Option<i64> {
        match self {
            Self::Input(input) => Some(read(*input)),
            Self::Derived(operator, a, b) => operator.apply(a.evaluate(earlier)?, b.evaluate(earlier)?),
        }
    }
}

impl FastEntry {
    /// The entry's own signature. Its symbol holds a hash of the precondition, so no code can meet another's.
    pub fn signature(&self, checked: &Signature) -> Signature {
        let word = Param { name: "-".into(), kind: ParamKind::Value, size: 4, align: 4, ty: "".into() };
        let more = std::iter::repeat_n(word, self.passed.len() + self.coarse_axis.map_or(0, |_| 2));
        Signature {
            entry: format!("{}{SUFFIX}{:016x}", checked.entry, crate::signature::hash(&self.to_string()))
                .into(),
            params: checked.params.iter().cloned().chain(more).collect(),
            fast_entries: Vec::new(),
            ..checked.clone()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_multiplier_divides_every_word() {
        let edges =
            |d: i64| [0, 1, d - 1, d, d + 1, (1 << 32) / d * d - 1, (1 << 31) - 1, 1 << 31, (1 << 32) - 1];
        let large = (0..31).flat_map(|bit| [(2 << bit) - 1, 1 << bit, (1 << bit) + 1]);
        for divisor in (1..3000).chain(large) {
            let log = Operator::Log.apply(divisor, 0).unwrap();
            let multiplier = u32::try_from(Operator::Multiplier.apply(divisor, log).unwrap()).unwrap();
            for x in edges(divisor).map(i64::cast_unsigned) {
                assert_eq!(
                    (((x * u64::from(multiplier)) >> 32) + x) >> log,
                    x / divisor as u64,
                    "{x} / {divisor}"
                );
            }
        }
    }
}
