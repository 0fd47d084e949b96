//! How the values and the branches of a function differ among a group of threads that run in step.
//!
//! A value is *uniform* if all threads have the same. More generally it may follow a [`Pattern`]: each thread has one
//! shared base plus a constant offset of its own. `thread_idx().x` has the offsets 0, 1, 2 and so on, and `&x[i]` for
//! such an `i` has 0, 4, 8 and so on. A pattern speaks only of the threads that compute the value.
//!
//! The function must be in LCSSA form, so that a value leaves its loop only through a `phi`, and have no `switch`.

mod ends;
mod flow;
mod gpu;
mod order;
mod pattern;
mod rules;

use std::collections::HashMap;

pub use flow::Stop;
pub use gpu::Threads;
pub use order::{Goal, Node, Order};
pub use pattern::Pattern;
pub use rules::{Base, Guard, Recipe};

use crate::llvm::{Block, Function, Instruction, Value};

/// How a value differs among the threads.
#[derive(Clone, PartialEq, Eq)]
pub enum Shape {
    /// It always follows this pattern.
    Exact(Pattern),
    /// It follows this pattern whenever some tests of uniform values pass, as `i % width` does within a row.
    Likely(Pattern),
    /// It is a condition on patterns. Tests of uniform values can show that it is true in all threads, or in none.
    Test,
    /// Each thread has a value of its own.
    Varying,
}

impl Shape {
    pub fn is_uniform(&self) -> bool {
        matches!(self, Self::Exact(pattern) if pattern.span() == 0)
    }

    pub fn pattern(&self) -> Option<&Pattern> {
        match self {
            Self::Exact(pattern) | Self::Likely(pattern) => Some(pattern),
            Self::Test | Self::Varying => None,
        }
    }

    /// Whether one thread's value has to be computed from the operands.
    pub fn is_guess(&self) -> bool {
        matches!(self, Self::Likely(_) | Self::Test)
    }
}

/// The threads that the analysis is about.
pub trait Group<'m> {
    /// The shape of a value that does not follow from its operands, such as the thread's index.
    fn source(&self, instruction: Instruction<'m>) -> Option<Shape>;

    /// Whether threads wait for each other here.
    fn meets(&self, instruction: Instruction<'m>) -> bool;
}

/// The most instructions that a guess may rest on. Each use of it may have to repeat them.
const LONGEST_GUESS: usize = 24;

pub struct Uniformity<'m> {
    pub order: Order<'m>,
    /// One for each node.
    pub stops: Vec<Stop>,
    known: HashMap<Value<'m>, Known>,
}

struct Known {
    shape: Shape,
    recipe: Recipe,
    /// The instructions that it rests on, if it is a guess.
    length: usize,
}

impl<'m> Uniformity<'m> {
    /// `None` if a loop has several entries.
    pub fn of(function: Function<'m>, group: &impl Group<'m>) -> Option<Self> {
        let order = Order::of(function, &|instruction| group.meets(instruction))?;
        let mut this = Self { stops: flow::stops(&order, |_| false), order, known: HashMap::new() };
        let instructions = Vec::from_iter(this.order.blocks().flat_map(|(_, block)| block.instructions()));
        // Every cycle passes a `phi`, and what is known of a `phi` only gets less.
        loop {
            let mut has_changed = false;
            for &instruction in &instructions {
                let known = this.derive(instruction, group);
                let shape = known.shape.clone();
                has_changed |=
                    this.known.insert(instruction.value(), known).is_none_or(|old| old.shape != shape);
            }
            if !has_changed {
                return Some(this);
            }
            this.stops = flow::stops(&this.order, |block| this.diverges(block));
        }
    }

    /// Whether threads may take different ways at the end of `block`.
    pub fn diverges(&self, block: Block<'m>) -> bool {
        block.terminator().condition().is_some_and(|condition| !self.shape(condition).is_uniform())
    }

    /// A value in a block that is no node counts as uniform, because one thread at most computes it.
    pub fn shape(&self, value: Value<'m>) -> Shape {
        self.known
            .get(&value)
            .map_or_else(|| Shape::Exact(Pattern::uniform(value)), |known| known.shape.clone())
    }

    /// How to compute the base of an instruction whose shape has a pattern. `None` in a block that is no node.
    pub fn recipe(&self, instruction: Instruction<'m>) -> Option<&Recipe> {
        self.known.get(&instruction.value()).map(|known| &known.recipe)
    }

    /// Whether other threads may already be waiting where the edge from the node at `from` to `block` leads.
    pub fn joins(&self, from: usize, block: Block<'m>) -> bool {
        matches!(self.order.goal(from, block), Goal::Node(place) if self.stops[from].deferred.contains(&place))
    }

    fn derive(&self, instruction: Instruction<'m>, group: &impl Group<'m>) -> Known {
        let plain = |shape| Known { shape, recipe: Recipe::default(), length: 0 };
        if instruction.is_phi() {
            return plain(self.of_phi(instruction).map_or(Shape::Varying, Shape::Exact));
        } else if let Some(shape) = group.source(instruction) {
            return plain(shape);
        }
        let (shape, recipe) = rules::apply(instruction, &|value| self.shape(value));
        let operands = instruction.operands();
        let length =
            1 + operands.iter().filter_map(|value| self.known.get(value)).map(|k| k.length).sum::<usize>();
        match shape.is_guess() {
            true if length > LONGEST_GUESS => plain(Shape::Varying),
            is_guess => Known { shape, recipe, length: if is_guess { length } else { 0 } },
        }
    }

    /// A `phi` keeps a pattern that all its values share, if all threads come by one edge at one time.
    fn of_phi(&self, phi: Instruction<'m>) -> Option<Pattern> {
        let mut merged: Option<Pattern> = None;
        for (from, value) in phi.all_incoming() {
            let Goal::Node(from) = self.order.goal_of(from) else { continue };
            if self.joins(from, phi.block()) {
                return None;
            }
            // On the first visit, what comes round a loop is not known yet.
            if !value.is_undefined() && (value.as_instruction().is_none() || self.known.contains_key(&value))
            {
                let Shape::Exact(pattern) = self.shape(value) else { return None };
                merged = Some(merged.map_or(Some(pattern.clone()), |merged| merged.or(&pattern))?);
            }
        }
        match self.known.get(&phi.value()).map(|known| &known.shape) {
            // One that is undefined until its loop's first turn has set it may yet be uniform.
            None => merged.or_else(|| Some(Pattern::uniform(phi.value()))),
            Some(Shape::Exact(old)) => old.widened_to(&merged?, phi.ty()),
            Some(_) => None,
        }
    }
}
