//! Results go to standard output, and all else to standard error. Either has colour only on a terminal.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use clap::builder::styling::{AnsiColor, Style, Styles};
use serde::Serialize;

use crate::failure::Result;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const HELP: Styles =
    Styles::styled().header(GOOD).usage(GOOD).literal(AnsiColor::Cyan.on_default().bold());

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// A reader that has seen enough, as `head` does, is no failure.
pub fn print(text: &str) -> Result {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl Serialize) -> Result {
    print(&(serde_json::to_string_pretty(value).map_err(|error| error.to_string())? + "\n"))
}

/// A line on standard error. There is nowhere to report a failure of that.
pub fn say(line: impl Display) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// A line in the manner of Cargo's.
pub fn status(verb: &str, rest: impl Display) {
    say(format_args!("{GOOD}{verb:>12}{GOOD:#} {rest}"));
}

pub fn warn(message: impl Display) {
    say(format_args!("{}: {message}", paint(DOUBTFUL, "warning")));
}

/// Such as `1 kernel` or `2 kernels`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
