//! Bounds a kernel's integers in terms of its launch, and so proves comparisons for all threads at once.
//!
//! ```text
//! let i = global_idx().x;           i = 256 * block + thread
//! if i < n {                        the fact n - i - 1 >= 0
//!     for k in 0..m { x[i + k] }    the fact m - turn - 1 >= 0, and the goal x.len() - i - turn - 1 >= 0
//! }                                 the need x.len() >= n + m - 1, which the launcher can test
//! ```
//!
//! Each integer gets a *term*: a polynomial whose exact value equals the integer but for a multiple of 2^bits. So sums and
//! products may wrap freely, and only a comparison, a division or a widening has to show that its operand's term *fits* the
//! type. A polynomial's symbols are *quantities*, which the host knows, and *atoms*, which differ among threads or turns.
//! A *fact* is a polynomial that is not negative at some place in the code. To prove a goal, the search subtracts facts from
//! it until only quantities are left.
//!
//! Every result comes with its *needs*, and is true of each launch that meets them. Trial launches guide which needs are
//! worth having, but no proof rests on them.
//!
//! | Module | Its job |
//! |---|---|
//! | `launch`, `trials`, `precondition` | The quantities and the needs, whether launches are likely to meet them, and their final form. |
//! | `inputs`, `terms` | The term of each value. |
//! | `atoms`, `floats` | What is known of each atom from its definition. |
//! | `conditions`, `scopes` | The facts that branches give. |
//! | `counters` | The facts of loops. |
//! | `search`, `fits`, `proofs`, `distances` | Bounds on polynomials, and the proofs that are made of them. |

mod atoms;
mod conditions;
mod counters;
mod distances;
mod fits;
mod floats;
mod inputs;
mod launch;
mod precondition;
mod proofs;
mod scopes;
mod search;
mod terms;
mod trials;

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

pub use conditions::{Comparison, as_junction};
pub use launch::{Launch, Needs, Term};
pub use scopes::Scope;
use warpsmith_image::Signature;
use warpsmith_image::fast::{Polynomial, Symbol};

use self::atoms::{Atom, Definition};
use self::search::Bound;
use super::dominators::Dominators;
use crate::llvm::{Block, Function, Value};

/// The symbols below this are quantities. An atom's symbol is greater than those of the atoms that it is made from.
const FIRST_ATOM: Symbol = 1 << 14;

/// The steps that the analysis may take for each instruction, and for a kernel of any size. After that it proves no more.
const STEPS: [usize; 2] = [8, 36_000];
/// The steps of a question that finds its answer are given back, up to this many. A stencil has many checks that all take long.
const MOST_REFUNDED: usize = 400_000;

/// How the bits of an integer are read as a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading {
    Signed,
    Unsigned,
}

/// What the analysis will be asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Whether conditions hold. A check that may stay gives no facts then: to prove one check from another would ask that
    /// one buffer is at least as long as another, which a valid launch need not meet.
    Conditions,
    /// Whether values are small. Checks give facts too.
    Sizes,
    /// Only what needs no bounds on loops, such as whether accesses lie apart.
    Outline,
}

/// The least and the greatest value.
type Range = [i128; 2];

/// Beyond this a range says nothing.
const UNBOUNDED: Range = [-(1 << 100), 1 << 100];

impl Reading {
    fn range(self, bits: u32) -> Range {
        match self {
            _ if bits > 64 => UNBOUNDED,
            Self::Signed => [-(1 << (bits - 1)), (1 << (bits - 1)) - 1],
            Self::Unsigned => [0, (1 << bits) - 1],
        }
    }
}

/// The analysis of one kernel. It holds only while the kernel stays unchanged.
///
/// A question that comes up again while it is being answered gets the answer that says nothing.
pub struct Ranges<'m, 'k> {
    pub launch: &'k mut Launch,
    pub flow: Rc<Dominators<'m>>,
    function: Function<'m>,
    kernel: &'k Signature,
    purpose: Purpose,
    steps_left: Cell<usize>,
    refunds_left: usize,
    /// The steps that will be left when the current search has to give up.
    search_ends_at: Option<usize>,
    /// Each with a range that holds everywhere.
    atoms: Vec<(Atom<'m>, Range)>,
    symbols: HashMap<Atom<'m>, Symbol>,
    /// What holds in every turn of a loop, by the atom that it bounds.
    invariants: HashMap<Symbol, Vec<Term>>,
    known: Known<'m>,
}

/// The answers so far.
#[derive(Default)]
struct Known<'m> {
    /// The facts of each scope but the first.
    scopes: Vec<Rc<[Term]>>,
    inner_scopes: HashMap<(Scope, Comparison<'m>), Scope>,
    block_scopes: HashMap<Block<'m>, Scope>,
    terms: HashMap<(Value<'m>, Scope), Term>,
    fitted: HashMap<(Value<'m>, Reading, Scope), Option<Term>>,
    definitions: HashMap<(Symbol, Scope), Rc<Definition<'m>>>,
    sizes: HashMap<(Symbol, Scope), Option<Term>>,
    low_bits: HashMap<Value<'m>, Term>,
    bounds: HashMap<(Polynomial, Scope, u8), Vec<Bound>>,
}

impl<'m, 'k> Ranges<'m, 'k> {
    /// `None` if a loop has several entries.
    pub fn of(
        function: Function<'m>,
        kernel: &'k Signature,
        launch: &'k mut Launch,
        purpose: Purpose,
    ) -> Option<Self> {
        let mut ranges = Self {
            launch,
            flow: Rc::new(Dominators::of(function)?),
            function,
            kernel,
            purpose,
            steps_left: Cell::new(STEPS[0] * function.instructions().count() + STEPS[1]),
            refunds_left: MOST_REFUNDED,
            search_ends_at: None,
            atoms: Vec::new(),
            symbols: HashMap::new(),
            invariants: HashMap::new(),
            known: Known::default(),
        };
        ranges.add_places();
        if purpose != Purpose::Outline {
            // Loops that are too hard must leave time for the questions.
            let kept = ranges.steps_left.get() / 2;
            ranges.steps_left.update(|left| left - kept);
            ranges.bound_loops();
            ranges.steps_left.update(|left| left + kept);
        }
        Some(ranges)
    }

    /// Asks a question about a block. Only the questions that fail use up the analysis's steps for good.
    pub fn ask<R>(
        &mut self,
        block: Block<'m>,
        question: impl FnOnce(&mut Self, Scope) -> Option<R>,
    ) -> Option<R> {
        let before = self.steps_left.get();
        let scope = self.scope_of(block);
        let answer = question(self, scope)?;
        let refund = (before - self.steps_left.get()).min(self.refunds_left);
        self.refunds_left -= refund;
        self.steps_left.update(|left| left + refund);
        Some(answer)
    }

    /// Counts steps of about equal cost, and returns whether the analysis may go on.
    fn take_steps(&self, count: usize) -> bool {
        self.steps_left.update(|left| left.saturating_sub(count));
        self.steps_left.get() > 0
    }

    /// What holds wherever the polynomial's symbols have values, with no need but theirs.
    fn range_of(&self, polynomial: &Polynomial) -> Range {
        self.take_steps(1);
        launch::range_of(polynomial, |symbol| match symbol.checked_sub(FIRST_ATOM) {
            None => self.launch.range(symbol),
            Some(place) => self.atoms.get(usize::from(place)).map_or(UNBOUNDED, |(_, range)| *range),
        })
    }
}

/// Whether all threads of a launch agree on its value.
pub fn is_uniform(polynomial: &Polynomial) -> bool {
    polynomial.last_symbol() < FIRST_ATOM
}

fn bits_of(value: Value) -> u32 {
    value.ty().integer_bits().unwrap_or(u32::MAX)
}
