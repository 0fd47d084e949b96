//! `cargo xtask report DEVICE`: runs the suites that a device can, and prints what came of each.

use std::process::{Command, Stdio};

use crate::Result;
use crate::workspace::{Workspace, output};

const RUST_SUITES: [&str; 5] = [
    "test --lib --package suite",
    "test --lib --package math-suite",
    "test --lib --package checker-suite",
    "test --lib --package runtime-suite",
    "test --lib --package warpsmith-kernels",
];

/// The runtime's suite needs nvcc, which no Mac has. The last runs the Metal driver's own tests.
const METAL_SUITES: [&str; 5] = [
    "test --lib --package suite",
    "test --lib --package math-suite",
    "test --lib --package checker-suite",
    "test --lib --package warpsmith-kernels",
    "test --lib --package warpsmith metal",
];

/// The variables whose values for the tests would hide the machine's own drivers and tools.
const OF_THE_MACHINE: [&str; 6] = [
    "OPENCL_DYLIB_PATH",
    "OCL_ICD_VENDORS",
    "VK_DRIVER_FILES",
    "LD_LIBRARY_PATH",
    "HIPCC",
    "WARPSMITH_STRICT",
];

pub fn run(device: &str) -> Result {
    let vendor = device.split(':').next().unwrap_or_default();
    let (workspace, suites) = match vendor {
        "cuda" | "hip" | "vulkan" | "cpu" => (Workspace::with_cuda()?, &RUST_SUITES[..]),
        // This test runs the others, with what every OpenCL driver has.
        "opencl" => (Workspace::with_cuda()?, &["test --lib --package opencl-suite on_buffer_objects"][..]),
        "metal" => (Workspace::new()?, &METAL_SUITES[..]),
        _ => {
            return Err(format!(
                "there is no report for `{device}`: name `cuda`, `hip`, `vulkan`, `metal`, `opencl` or `cpu`"
            )
            .into());
        }
    };
    let cargo = |words| {
        let mut cargo = workspace.cargo(words);
        for name in OF_THE_MACHINE {
            cargo.env_remove(name).envs(std::env::var_os(name).map(|value| (name, value)));
        }
        cargo
    };

    let (mut rows, mut has_failed) = (String::new(), false);
    for words in suites {
        let (has_passed, text) = outcome(cargo(words).env("WARPSMITH_DEVICE", device))?;
        let summary = text
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("test result: ")?.split("; 0 measured").next());
        let failures =
            text.lines().filter_map(|line| line.strip_prefix("test ")?.strip_suffix(" ... FAILED"));
        let summary = summary.unwrap_or("it did not build, or it crashed");
        rows += &format!("| `cargo {words}` | {summary} | {} |\n", Vec::from_iter(failures).join(" "));
        has_failed |= !has_passed;
    }
    let (has_passed, devices) = outcome(cargo("run --quiet --package blur").env_remove("WARPSMITH_DEVICE"))?;
    let rustc = output(Command::new("rustc").arg("--version"))?;
    let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
    println!("\n# Warpsmith {} on `{device}`\n\n{arch} {os}, {rustc}", env!("CARGO_PKG_VERSION"));
    println!(
        "| Command | Result | Failed |\n|---|---|---|\n{rows}\nOne kernel on each device:\n\n```text\n{devices}```"
    );
    if has_failed || !has_passed {
        Err("something failed. Its output is above the report".into())
    } else {
        Ok(())
    }
}

/// Whether it succeeds, and what it prints, which is also shown.
fn outcome(command: &mut Command) -> Result<(bool, String)> {
    let output = command.stderr(Stdio::inherit()).output()?;
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    eprint!("{text}");
    Ok((output.status.success(), text))
}
