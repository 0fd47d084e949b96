//! Runs a compiler.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// What a successful run printed.
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

/// Runs `command` with `input` as its standard input. The error is what the program itself printed.
pub fn run(command: &mut Command, input: &str) -> Result<Printed, String> {
    let program = Path::new(command.get_program()).display().to_string();
    // This process holds the jobserver's token for the child, which cannot reach the jobserver itself.
    command.env_remove("CARGO_MAKEFLAGS").env_remove("MAKEFLAGS").env_remove("MFLAGS");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = command.spawn().and_then(|mut child| {
        // A program that ends without reading says why itself.
        let _ = child.stdin.take().expect("it is piped").write_all(input.as_bytes());
        child.wait_with_output()
    });
    let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    match output.status.code() {
        Some(0) => Ok(Printed { stdout, stderr }),
        Some(_) if !stderr.trim().is_empty() => Err(stderr.trim_end().into()),
        Some(code) => Err(format!("{program} failed with exit code {code}\n{stdout}")),
        None => Err(format!(
            "{program} was ended by {}, probably because it ran out of memory. Build with fewer jobs \
             (`cargo build -j1`): finished files are kept\n{stderr}",
            output.status
        )),
    }
}

/// A path that no program takes for an option.
pub fn as_operand(path: &Path) -> std::path::PathBuf {
    Path::new(".").join(path)
}
