//! Stands in front of the real rustc, to log what a build script compiles and to plant faults.
//!
//! It passes everything else through, Cargo's own calls among them.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `SPY_LOG` | The file that gets a line when a module's compile starts, and one when it ends. A device dependency's gets `crate NAME`. |
//! | `SPY_SYSROOT` | The toolchain's folder. |
//! | `SPY_VERSION` | A further line of `rustc -vV`. |
//! | `SPY_KILL` | Makes a module's compile die of a signal. |

use std::env::var;
use std::io::Write;
use std::process::{Command, ExitCode};

fn main() -> std::io::Result<ExitCode> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let has = |argument: &str| var("OPT_LEVEL").is_ok() && arguments.iter().any(|given| given == argument);
    let is_module = has("--crate-name=warpsmith_kernels_root");
    let log = |line: &str, applies: bool| match var("SPY_LOG") {
        Ok(path) if applies => {
            std::fs::File::options().append(true).create(true).open(path)?.write_all(line.as_bytes())
        }
        _ => Ok(()),
    };

    if has("--print=sysroot")
        && arguments.len() == 1
        && let Ok(sysroot) = var("SPY_SYSROOT")
    {
        println!("{sysroot}");
        return Ok(ExitCode::SUCCESS);
    }
    if is_module && var("SPY_KILL").is_ok() {
        Command::new("kill").args(["-KILL", &std::process::id().to_string()]).status()?;
    }
    let words = arguments.iter().filter_map(|given| given.to_str()).flat_map(|given| given.split('='));
    let name = words.skip_while(|word| *word != "--crate-name").nth(1).unwrap_or_default();
    let is_own =
        ["", "___", "core", "compiler_builtins", "canary"].contains(&name) || name.starts_with("warpsmith");
    log(&format!("crate {name}\n"), has("--cfg=warpsmith_gpu") && !is_own)?;
    log("start\n", is_module)?;
    let status = Command::new(var("SPY_RUSTC").unwrap_or("rustc".into())).args(&arguments).status()?;
    log("end\n", is_module)?;
    if has("-vV") {
        var("SPY_VERSION").iter().for_each(|line| println!("{line}"));
    }
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
