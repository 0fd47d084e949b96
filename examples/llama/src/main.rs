//! Answers a prompt with a language model of the Llama family, on a GPU or on the CPU.
#![deny(unsafe_code)]

mod cache;
mod chat;
mod checkpoint;
mod config;
mod files;
mod hub;
mod kernels;
mod matrix;
mod model;
mod options;
mod sequence;
mod step;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::time::Instant;

use warpsmith::GpuBackend;

use crate::chat::Chat;
use crate::checkpoint::Checkpoint;
use crate::config::Config;
use crate::files::{Files, read_json};
use crate::model::Model;
use crate::options::{Options, Task, USAGE};
use crate::sequence::Sequence;

warpsmith::include_kernels!();

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The length of the prompt that goes with random weights.
const RANDOM_PROMPT: u32 = 16;

fn main() -> ExitCode {
    let arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    match Options::parse(arguments).and_then(|options| run(options, &mut std::io::stdout())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Writes the answer to `out`, and all else to the standard error.
fn run(Options { task, tokens, bits }: Options, out: &mut impl Write) -> Result<()> {
    match task {
        Task::Help => Ok(writeln!(out, "{USAGE}")?),
        Task::Measure { shape } => {
            let (config, gpu) = (Config::named(&shape)?, GpuBackend::new(MODULES)?);
            let (model, prompt) = (Model::random(&gpu, config, bits)?, Vec::from_iter(0..RANDOM_PROMPT));
            generate(&gpu, &model, &prompt, tokens, |_| Ok(ControlFlow::Continue(())))
                .map(|speed| eprintln!("{speed}"))
        }
        Task::Answer { model, prompt } => {
            let files = Files::open(&model)?;
            let (config, chat) = (Config::new(&read_json(&files.get("config.json")?)?)?, Chat::open(&files)?);
            let (prompt, gpu) = (chat.ask(&prompt)?, GpuBackend::new(MODULES)?);
            let model = Model::load(&gpu, config, &Checkpoint::open(&files)?, bits)?;
            let mut decoder = chat.decoder(&prompt);
            let speed = generate(&gpu, &model, &prompt, tokens, |token| {
                if model.config.ends.contains(&token) || chat.end == Some(token) {
                    return Ok(ControlFlow::Break(()));
                }
                out.write_all(decoder.step(&[token])?.unwrap_or_default().as_bytes())?;
                Ok(ControlFlow::Continue(out.flush()?))
            })?;
            writeln!(out)?;
            eprintln!("{speed}");
            Ok(())
        }
    }
}

/// Gives `take` each new token, and returns a report of the speed.
fn generate(
    gpu: &GpuBackend,
    model: &Model,
    prompt: &[u32],
    tokens: usize,
    mut take: impl FnMut(u32) -> Result<ControlFlow<()>>,
) -> Result<String> {
    gpu.synchronize()?;
    let (start, mut times) = (Instant::now(), Vec::new());
    Sequence::new(gpu, model, prompt, tokens)?.generate(|token| {
        times.push(start.elapsed().as_secs_f64());
        take(token)
    })?;
    let mut report =
        format!("{gpu}: the first token came after {:.2} s, for a prompt of {}.", times[0], prompt.len());
    if let [first, .., last] = times[..] {
        let (more, rate) = (times.len() - 1, (times.len() - 1) as f64 / (last - first));
        let bandwidth = rate * model.size() as f64 / 1e9;
        report += &format!(
            " {more} more came at {rate:.1} tokens a second, which is {bandwidth:.0} GB/s of weights."
        );
    }
    Ok(report)
}
