//! The inputs and launches of all kernels, with a file for each set.

mod cliffs;
mod first;
mod held_out;
mod idioms;
mod numerics;
mod processing;
mod tuning;

use warpsmith::Launch;

use crate::compare::Outcome;
use crate::inputs::Run;

type Case = fn(&Run) -> Outcome;
type Set = &'static [(&'static str, Case)];

/// Every case, after the names of its set and its kernel.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str, Case)> {
    let sets = [
        ("first", first::SET),
        ("tuning", tuning::SET),
        ("numerics", numerics::SET),
        ("processing", processing::SET),
        ("held-out", held_out::SET),
        ("cliffs", cliffs::SET),
        ("idioms", idioms::SET),
    ];
    sets.into_iter().flat_map(|(set, cases)| cases.iter().map(move |&(name, case)| (set, name, case)))
}

macro_rules! set {
    ($($case:ident),* $(,)?) => {
        &[$((stringify!($case), $case)),*]
    };
}
use set;

fn line(len: usize, block: usize) -> Launch {
    Launch::over(len).threads(block)
}

fn plane(width: usize, height: usize) -> Launch {
    Launch::over([width, height]).threads([32, 8])
}
