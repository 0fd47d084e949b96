//! `cargo xtask bundle`: the tests and benchmarks as programs, for a GPU machine that has no Rust.

use std::fs;
use std::path::Path;

use crate::Result;
use crate::workspace::{Workspace, run};

pub const SCRIPT: &str = "xtask/run.sh";

/// The packages whose tests run on whichever driver `WARPSMITH_DEVICE` names.
const SUITES: &str = "--package suite --package image-pipeline --package dependencies --package math-suite \
    --package differential --package checker-suite --package launchers --package cuda-cpu --package cuda-example \
    --package runtime-suite --package tensor-suite --package warpsmith-kernels --package building-blocks-suite \
    --package own-operator --package solver";

const MOST_BYTES: u64 = 48 << 20;

/// Machine code for Ampere and Hopper, and PTX for every other GPU.
const ARCHS: (&str, &str) = ("WARPSMITH_ARCHS", "75-virtual 80-real 90a-real 120-virtual");

pub fn make() -> Result {
    let workspace = Workspace::with_cuda()?;
    let bundle = workspace.target.join("bundle");
    let _ = fs::remove_dir_all(&bundle);
    let add = |program: &Path, name: String| {
        fs::create_dir_all(bundle.join(&name).with_file_name(""))?;
        run(workspace.command("strip").arg(program).arg("-o").arg(bundle.join(&name)))?;
        run(workspace.command("xz").arg("-3").arg(bundle.join(name)))
    };

    // A debug build with the default PTX, which the driver compiles, and a release build with machine code.
    for (kind, profile, archs) in [("ptx", "", ("WARPSMITH_ARCHS", "")), ("cubin", "--release", ARCHS)] {
        for (name, program) in workspace
            .build(&format!("test --no-run --lib --bins {profile} {SUITES}"), &[archs])?
            .programs()
            .filter(|(name, _)| *name != "stress")
        {
            add(&program, format!("tests/{name}-{kind}"))?;
        }
    }
    // Its PTX would keep the driver compiling for a minute.
    let candle = workspace.build("test --no-run --lib --package candle", &[("WARPSMITH_ARCHS", "90")])?;
    add(&candle.program("candle")?, "tests/candle-cubin".into())?;
    let programs = "build --release --package benchmarks --package image-pipeline --package quickstart \
        --package runtime-suite --package runtime-benchmarks --package cudarc-example --package pytorch-example \
        --package library-benchmarks --package compiler-benchmarks --package cpu-benchmarks";
    let built = workspace.build(programs, &[ARCHS])?;
    for (name, program) in built.programs() {
        add(&program, name.into())?;
    }
    add(&built.library("pytorch_example")?, "pytorch/kernel.so".into())?;
    for script in ["check.py", "swiglu.py"] {
        fs::copy(workspace.root.join("examples/pytorch").join(script), bundle.join("pytorch").join(script))?;
    }
    fs::copy(workspace.root.join(SCRIPT), bundle.join("run.sh"))?;

    let bytes = size(&bundle)?;
    eprintln!(
        "{} holds {:.1} MiB. There, use `./run.sh test` and `./run.sh bench`",
        bundle.display(),
        bytes as f64 / 1048576.0
    );
    if bytes < MOST_BYTES { Ok(()) } else { Err("the bundle must stay under 48 MiB".into()) }
}

fn size(path: &Path) -> Result<u64> {
    if path.is_dir() {
        path.read_dir()?.map(|item| size(&item?.path())).sum()
    } else {
        Ok(path.metadata()?.len())
    }
}
