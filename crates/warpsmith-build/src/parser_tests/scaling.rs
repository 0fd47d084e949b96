//! Checks that ten times the input takes about ten times the time and memory.

use std::time::Duration;

use super::meter::{self, Cost};
use super::shapes::{SHAPES, Shape};
use super::{parsers, setting};
use crate::cargo;

/// Linear growth gives 10 and quadratic 100. Lists double their room, and larger inputs miss the caches.
const MOST_GROWTH: u32 = 30;
/// Less than this tells nothing.
const NOISE: Cost = Cost { time: Duration::from_millis(20), memory: 1 << 16, is_accepted: true };

fn costs(shape: &Shape, count: usize) -> [Cost; 2] {
    [count, 10 * count].map(|count| {
        let (input, what) = ((shape.make)(count), format!("{} with {}", shape.parser, shape.name));
        let cost = meter::measure(parsers::named(shape.parser).run, &input, &what);
        cost.assert_modest(input.len(), &what);
        cost
    })
}

fn is_linear([small, large]: &[Cost; 2]) -> bool {
    large.time <= small.time * MOST_GROWTH + NOISE.time
        && large.memory <= small.memory * MOST_GROWTH as usize + NOISE.memory
}

#[test]
fn time_and_memory_grow_linearly() {
    let wanted = cargo::unwatched_env("PARSER_SHAPE").unwrap_or_default().into_string().unwrap();
    let mut failures = Vec::new();
    for shape in SHAPES {
        let what = format!("{} with {}", shape.parser, shape.name);
        if !what.contains(&wanted) {
            continue;
        }
        let count =
            setting("PARSER_BYTES", 20_000) * 100 / ((shape.make)(200).len() - (shape.make)(100).len());
        // Another process can slow this one down through the caches, but it seldom does so three times.
        let tries = std::iter::repeat_with(|| costs(shape, count)).take(3);
        let Some([small, large]) = tries.inspect(|pair| report(&what, pair)).find(is_linear) else {
            failures.push(what);
            continue;
        };
        assert!(!shape.is_valid || small.is_accepted && large.is_accepted, "{what} is refused");
    }
    assert!(failures.is_empty(), "these grow faster than their input: {failures:#?}");
}

fn report(what: &str, [small, large]: &[Cost; 2]) {
    let (time, memory) =
        (large.time.div_duration_f64(small.time), large.memory as f64 / small.memory.max(1) as f64);
    let megabytes = large.memory as f64 / 1e6;
    println!("{what:60} time x{time:5.1} to {:9.1?}, memory x{memory:5.1} to {megabytes:7.1} MB", large.time);
}

#[test]
fn quadratic_growth_is_noticed() {
    let slow: fn(&[u8]) -> bool =
        |input| (0..input.len()).all(|at| std::hint::black_box(&input[at..]).is_sorted());
    let large: fn(&[u8]) -> bool = |input| std::hint::black_box(input.repeat(input.len())).is_empty();
    for run in [slow, large] {
        let costs = || [600, 6000].map(|bytes| meter::measure(run, &vec![0; bytes], "a quadratic function"));
        assert!((0..3).any(|_| !is_linear(&costs())));
    }
}
