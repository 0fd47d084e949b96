//! Runs one of the user's package tools, and shows what it is doing.

use std::io::{BufRead, BufReader, ErrorKind};
use std::process::{Command, Stdio};

use crate::output;
use crate::progress::Progress;

/// How many of its last lines explain a failure.
const TAIL: usize = 12;

/// `None` if there is no such program.
pub fn run(mut command: Command, what: &str) -> Option<Result<(), String>> {
    let program = command.get_program().to_string_lossy().into_owned();
    let started = std::io::pipe().and_then(|(reader, writer)| {
        Ok((reader, command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?))
    });
    // It holds the pipe open.
    drop(command);
    let (reader, mut child) = match started {
        Ok(started) => started,
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        Err(error) => return Some(Err(format!("cannot run {program}: {error}"))),
    };
    output::status("Installing", format_args!("{what} with {program}"));
    let (progress, mut said) = (Progress::new(""), Vec::new());
    let ticker = progress.line(String::new());
    for bytes in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
        let Some(line) = text.rsplit('\r').map(str::trim).find(|part| !part.is_empty()) else { continue };
        if ticker.is_hidden() {
            output::say(format_args!("{:12} {line}", ""));
        } else {
            ticker.set_message(line.to_owned());
            said.push(format!("\n  {line}"));
        }
    }
    ticker.finish_and_clear();
    Some(match child.wait() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => {
            Err(format!("{program} failed ({status}){}", said[said.len().saturating_sub(TAIL)..].concat()))
        }
        Err(error) => Err(format!("cannot wait for {program}: {error}")),
    })
}
