//! `cargo warpsmith`. It reaches compilers, tools and the cache only through the code that builds use.

mod cache;
mod cargo;
mod compile;
#[cfg(test)]
mod damage;
mod doctor;
mod environment;
mod failure;
mod inspect;
mod new;
mod output;
mod prebuild;
mod progress;
mod script;
mod setup;
mod tokens;

use std::process::ExitCode;

use clap::Parser;

use crate::failure::Result;

/// Starts, checks and inspects projects with GPU kernels
#[derive(Parser)]
#[command(bin_name = "cargo warpsmith", version, after_help = failure::EXIT_CODES)]
#[command(styles = output::HELP, max_term_width = 100)]
enum Command {
    New(new::Arguments),
    Doctor(doctor::Arguments),
    Setup(setup::Arguments),
    Compile(compile::Arguments),
    Inspect(inspect::Arguments),
    Prebuild(prebuild::Arguments),
    Cache(cache::Arguments),
    /// The child process in which `doctor` starts one driver.
    #[command(name = doctor::PROBE, hide = true)]
    Probe {
        driver: String,
    },
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's own name first.
    let mut words = Vec::from_iter(std::env::args_os());
    if words.get(1).is_some_and(|word| word == "warpsmith") {
        words.remove(1);
    }
    let Err(failure) = run(Command::parse_from(words)) else { return ExitCode::SUCCESS };
    output::say(format_args!("{}: {}", output::paint(output::BAD, "error"), failure.message));
    ExitCode::from(failure.exit as u8)
}

fn run(mut command: Command) -> Result {
    if let Command::Inspect(arguments) = &mut command {
        arguments.enter_project()?;
    }
    // SAFETY: no other thread has been started.
    let environment = unsafe { environment::adopt() };
    match command {
        Command::New(arguments) => new::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments, environment.err()),
        Command::Setup(arguments) => environment.and_then(|()| setup::run(&arguments)),
        Command::Compile(arguments) => environment.and_then(|()| compile::run(&arguments)),
        Command::Inspect(arguments) => environment.and_then(|()| inspect::run(&arguments)),
        Command::Prebuild(arguments) => environment.and_then(|()| prebuild::run(&arguments)),
        Command::Cache(arguments) => environment.and_then(|()| cache::run(&arguments)),
        Command::Probe { driver } => doctor::probe(&driver),
    }
}
