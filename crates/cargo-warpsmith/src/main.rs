//! `cargo warpsmith`.

#![allow(dead_code)]
mod failure;
mod new;
mod output;

use std::process::ExitCode;

use clap::Parser;

/// Starts, checks and inspects projects with GPU kernels
#[derive(Parser)]
#[command(bin_name = "cargo warpsmith", version, after_help = failure::EXIT_CODES, max_term_width = 100)]
enum Command {
    New(new::Arguments),
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's own name first.
    let mut words = Vec::from_iter(std::env::args_os());
    if words.get(1).is_some_and(|word| word == "warpsmith") {
        words.remove(1);
    }
    let outcome = match Command::parse_from(words) {
        Command::New(arguments) => new::run(&arguments),
    };
    let Err(failure) = outcome else { return ExitCode::SUCCESS };
    output::say(format_args!("{}: {}", output::paint(output::BAD, "error"), failure.message));
    ExitCode::from(failure.exit as u8)
}
