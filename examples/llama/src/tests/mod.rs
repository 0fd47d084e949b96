//! The model against two references, and the errors that a user can meet.

mod errors;
mod hub;
mod reference;
mod smollm2;
mod tiny;

use std::ops::ControlFlow;

use warpsmith::GpuBackend;

use crate::Result;
use crate::model::Model;
use crate::options::Options;
use crate::sequence::Sequence;

/// What the program prints for these arguments.
fn output(arguments: &[&str]) -> Result<String> {
    let mut out = Vec::new();
    crate::run(Options::parse(arguments.iter().map(|&argument| argument.into()))?, &mut out)?;
    Ok(String::from_utf8(out)?)
}

/// The `count` tokens that follow `prompt`, and the logits from which the last was chosen.
fn continuation(
    gpu: &GpuBackend,
    model: &Model,
    prompt: &[u32],
    count: usize,
) -> Result<(Vec<u32>, Vec<f32>)> {
    let (mut sequence, mut tokens) = (Sequence::new(gpu, model, prompt, count)?, Vec::new());
    sequence.generate(|token| {
        tokens.push(token);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok((tokens, sequence.step.logits.to_vec()?))
}
