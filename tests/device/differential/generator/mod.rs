//! Writes a small, safe, race-free and terminating kernel for a seed, with a sequential evaluation beside it.

mod block;
pub mod bounds;
mod expression;
mod operations;
pub mod ranges;
mod statement;
mod types;

use fastrand::Rng;
use types::Type;

/// How many numbers a thread reads, and how many more it keeps.
const INPUTS: usize = 8;
const VARIABLES: usize = 3;

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    is_mutable: bool,
}

/// What the code at some point may use.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    /// Names, with the type and number of their elements.
    arrays: Vec<(String, Type, usize)>,
    /// The labels of the loops around it.
    loops: Vec<String>,
    /// In a helper, the template of its result. Elsewhere the thread's state is at hand, as `s`.
    result: Option<String>,
}

struct Generator {
    rng: Rng,
    /// The few types that this kernel favours, so that values of one type meet.
    palette: Vec<Type>,
    scope: Scope,
    /// The template of a call to each helper, with its type.
    helpers: Vec<(String, Type)>,
    /// The functions so far.
    items: String,
    /// How many results a thread records.
    slots: usize,
    names: usize,
    last_variable: String,
}

/// The source of a module with the kernel `run` and the function `sequential`.
pub fn kernel(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        palette: Vec::new(),
        scope: Scope::default(),
        helpers: Vec::new(),
        items: String::new(),
        slots: 0,
        names: 0,
        last_variable: String::new(),
    };
    indent(&generator.module(seed))
}

impl Generator {
    fn module(&mut self, seed: u64) -> String {
        // Consecutive seeds take turns at the types, so that a short run has them all.
        let all = [&types::INTEGERS[..], &types::FLOATS].concat();
        self.palette = vec![all[seed as usize % all.len()], self.pick(&types::INTEGERS), self.pick(&all)];
        if self.chance(40) {
            self.palette[2] = self.pick(&types::FLOATS);
        }
        for _ in 0..self.rng.usize(..3) {
            self.helper();
        }

        let inputs: Vec<_> = (0..INPUTS).map(|index| self.palette[index % 3]).collect();
        let (mut fields, mut values) = (String::new(), String::new());
        for index in 0..INPUTS + VARIABLES {
            let (is_mutable, input) = (index >= INPUTS, index % INPUTS);
            let (name, ty) = (format!("{}{input}", if is_mutable { 'v' } else { 'a' }), inputs[input]);
            fields += &format!("{name}: {ty}, ");
            values += &match types::is_float(ty) {
                true => format!("{name}: {ty}::from_bits(input[{input}] as _), "),
                false => format!("{name}: input[{input}] as {ty}, "),
            };
            self.scope.variables.push(Variable { name: format!("s.{name}"), ty, is_mutable });
        }
        let tile = self.favoured();
        let block::Twins { kernel, sequential } = self.block(tile);
        let (items, slots) = (&self.items, self.slots);
        format!(
            "#![forbid(unsafe_code)]
            use core::cmp::Ordering::*;
            use warpsmith::device::prelude::*;
            use super::support::*;

            pub const SEED: u64 = {seed};
            pub const INPUTS: [&str; {INPUTS}] = {inputs:?};
            pub const SLOTS: usize = {slots};

            struct State {{ {fields}t: usize, c: bool, seen: [u64; SLOTS] }}

            #[inline]
            fn start(input: &[u128; {INPUTS}], t: usize) -> State {{
                State {{ {values}t, c: false, seen: [0; SLOTS] }}
            }}

            {items}#[kernel(block = 64)]
            pub fn run(inputs: &[[u128; {INPUTS}]], output: Global<u64>, tile: Shared<{tile}, BLOCK>) {{
                let (i, block) = (global_idx().x, block_idx().x);
                let s = &mut start(&inputs[i], thread_idx().x);
                'thread: {{
                    {kernel}}}
                let output = output.part(i * SLOTS, SLOTS);
                for slot in 0..SLOTS {{ output.set(slot, s.seen[slot]); }}
            }}

            #[cfg(not(warpsmith_gpu))]
            pub fn sequential(inputs: &[[u128; {INPUTS}]], block: usize, output: &mut Vec<u64>) {{
                let mut states: [State; BLOCK] = core::array::from_fn(|t| start(&inputs[t], t));
                let (mut ended, mut tile) = ([false; BLOCK], plain::Tile([0 as {tile}; BLOCK]));
                {sequential}for t in 0..BLOCK {{ output.extend_from_slice(&states[t].seen); }}
            }}"
        )
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn favoured(&mut self) -> Type {
        self.palette[self.rng.usize(..self.palette.len())]
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }
}

/// Lays the source out for the reader of a failure.
fn indent(source: &str) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for line in source.lines().map(str::trim) {
        depth -= usize::from(line.starts_with('}'));
        text += &format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
    }
    text
}
