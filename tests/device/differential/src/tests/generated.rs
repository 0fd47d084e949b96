//! Runs the generated kernels, and compares each driver with the sequential evaluation.

use std::collections::HashSet;
use std::fmt::Write;

use fastrand::Rng;
use warpsmith::{Capability, GpuBackend, Launch, Result, Slice};

use super::subnormals::meets_subnormals;
use crate::edges;

const BLOCK: usize = 64;
const BLOCKS: usize = 24;

/// The bits of the numbers that one thread reads.
type Input = [u128; 8];

struct Case {
    seed: u64,
    source: &'static str,
    types: [&'static str; 8],
    /// How many results a thread writes.
    slots: usize,
    launch: fn(&GpuBackend, Launch, &Slice<Input>, &mut Slice<u64>) -> Result<()>,
    sequential: fn(&[Input], usize, &mut Vec<u64>),
}

macro_rules! case {
    ($batch:ident::$module:ident, $file:literal) => {{
        use crate::$batch::$module::{INPUTS, SEED, SLOTS, run, sequential};
        Case { seed: SEED, source: include_str!($file), types: INPUTS, slots: SLOTS, launch: run, sequential }
    }};
}

include!(concat!(env!("OUT_DIR"), "/values_tests.rs"));

fn check_all(cases: &[Case]) {
    let backends = super::backends();
    let failures: Vec<_> = cases.iter().filter_map(|case| case.check(&backends).err()).collect();
    println!("{} of {} kernels agree on {}", cases.len() - failures.len(), cases.len(), backends[0]);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

impl Case {
    fn check(&self, backends: &[GpuBackend]) -> std::result::Result<(), String> {
        let failure = |what: String| format!("seed {}: {what}\n{}", self.seed, self.source);
        let inputs = self.inputs(backends[0].device().has(Capability::Subnormals));
        let expected = self.evaluate(&inputs);
        // Agreement means little if the results are constants, or follow from the thread's position.
        let others = self.evaluate(&inputs.iter().rev().copied().collect::<Vec<_>>());
        let threads = expected.chunks(self.slots).zip(others.chunks(self.slots));
        if threads.filter(|(one, other)| one != other).count() < inputs.len() / 2 {
            return Err(failure("the results hardly depend on the inputs".into()));
        }
        for backend in backends {
            let mut found =
                self.run(backend, &inputs).map_err(|error| failure(format!("on {backend}: {error}")))?;
            if !backend.device().has(Capability::Subnormals) {
                self.excuse_subnormals(&inputs, &mut found);
            }
            if let Some(difference) = self.difference(&inputs, &expected, &found) {
                return Err(failure(format!(
                    "{backend} differs from the sequential evaluation\n{difference}"
                )));
            }
        }
        Ok(())
    }

    /// For a device that flushes subnormal numbers, no float is so small that a few products of it could be one.
    fn inputs(&self, has_subnormals: bool) -> Vec<Input> {
        let is_tiny = |name: &str, bits: u128| match name {
            "f32" => (f32::from_bits(1)..1e-6).contains(&f32::from_bits(bits as u32).abs()),
            "f64" => (f64::from_bits(1)..1e-6).contains(&f64::from_bits(bits as u64).abs()),
            _ => false,
        };
        let mut rng = Rng::with_seed(!self.seed);
        let draw = |_| {
            let mut input = self.types.map(|name| {
                let mut all = std::iter::repeat_with(|| edges::draw(name, &mut rng));
                all.find(|bits| has_subnormals || !is_tiny(name, *bits)).unwrap()
            });
            // Equal operands are an edge too.
            let (from, to) = (rng.usize(..8), rng.usize(..8));
            if self.types[from] == self.types[to] {
                input[to] = input[from];
            }
            input
        };
        (0..BLOCKS * BLOCK).map(draw).collect()
    }

    fn evaluate(&self, inputs: &[Input]) -> Vec<u64> {
        let mut output = Vec::new();
        for (block, inputs) in inputs.chunks(BLOCK).enumerate() {
            (self.sequential)(inputs, block, &mut output);
        }
        output
    }

    /// Replaces the results of each block in which a subnormal number occurs with the right ones.
    fn excuse_subnormals(&self, inputs: &[Input], found: &mut [u64]) {
        let mut compared = 0;
        for (block, (inputs, found)) in
            inputs.chunks(BLOCK).zip(found.chunks_mut(BLOCK * self.slots)).enumerate()
        {
            let mut expected = Vec::new();
            match meets_subnormals(|| (self.sequential)(inputs, block, &mut expected)) {
                true => found.copy_from_slice(&expected),
                false => compared += 1,
            }
        }
        test_support::is_skipped_unless(compared > 0, &format!("subnormal floats for seed {}", self.seed));
    }

    fn run(&self, backend: &GpuBackend, inputs: &[Input]) -> Result<Vec<u64>> {
        let mut output = backend.upload(&vec![0xdead; inputs.len() * self.slots])?;
        (self.launch)(backend, Launch::blocks(BLOCKS), &backend.upload(inputs)?, &mut output)?;
        output.to_vec()
    }

    /// Describes a few wrong elements of the earliest wrong slot, since later ones mostly follow from it.
    fn difference(&self, inputs: &[Input], expected: &[u64], found: &[u64]) -> Option<String> {
        let wrong: Vec<_> = (0..expected.len()).filter(|&i| expected[i] != found[i]).collect();
        let slots: HashSet<_> = wrong.iter().map(|i| i % self.slots).collect();
        let slot = *slots.iter().min()?;
        let line =
            self.source.lines().find(|line| line.contains(&format!("s.seen[{slot}]"))).unwrap_or_default();
        let mut text =
            format!("{} elements in {} slots, first in: {}\n", wrong.len(), slots.len(), line.trim());
        for &i in wrong.iter().filter(|&i| i % self.slots == slot).take(3) {
            let (thread, expected, found) = (i / self.slots, expected[i], found[i]);
            writeln!(text, "element {i} (thread {thread}) is {found:#x}, not {expected:#x}").unwrap();
            writeln!(text, "    inputs {:x?} of {:?}", inputs[thread], self.types).unwrap();
        }
        Some(text)
    }
}
