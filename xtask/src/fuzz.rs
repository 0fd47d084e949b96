//! `cargo xtask fuzz`: runs each parser under libFuzzer, which stable Rust can instrument code for.

use std::ffi::OsString;
use std::fs;
use std::process::Command;

use crate::Result;
use crate::workspace::{Workspace, output};

const FLAGS: &str = "--cfg=fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";
const TESTS: &str = "parser_tests::campaign";

/// The inputs that reach new code stay in `target/fuzz/corpus`, so each run goes on from the last.
pub fn run(arguments: &[OsString]) -> Result {
    let (seconds, wanted) = match arguments {
        [] => (25, arguments),
        [seconds, wanted @ ..] => (seconds.to_string_lossy().parse::<std::num::NonZeroU32>()?.get(), wanted),
    };
    let workspace = Workspace::new()?;
    let folder = workspace.target.join("fuzz");
    // With a target named, the flags do not reach macros and build scripts, which have no libFuzzer to link with.
    let program = workspace
        .build(
            "test --package warpsmith-build --lib --no-run --target host-tuple",
            &[
                ("RUSTFLAGS", FLAGS),
                ("CARGO_TARGET_DIR", &folder.to_string_lossy()),
                ("CARGO_PROFILE_TEST_OPT_LEVEL", "1"),
                ("CARGO_PROFILE_TEST_DEBUG", "false"),
            ],
        )?
        .program("warpsmith_build")?;
    let test = |name| {
        let mut command = Command::new(&program);
        command.args(["--exact", "--nocapture", &format!("{TESTS}::{name}")]).current_dir(&folder);
        command
    };
    output(test("write_seeds").env("FUZZ_CORPUS", "corpus"))?;

    let mut parsers =
        Vec::from_iter(folder.join("corpus").read_dir()?.flatten().map(|item| item.file_name()));
    parsers.sort();
    if let Some(name) = wanted.iter().find(|name| !parsers.contains(name)) {
        return Err(format!("there is no parser {}. There are: {parsers:?}", name.display()).into());
    }
    let mut faults = 0;
    for parser in parsers.iter().filter(|name| wanted.is_empty() || wanted.contains(name)) {
        let parser = parser.display();
        let arguments = format!(
            "{parser}\ncorpus/{parser}\n-max_total_time={seconds}\n-timeout=10\n-artifact_prefix={parser}-\n-print_final_stats=1"
        );
        let run = test("fuzz").env("FUZZ_ARGUMENTS", arguments).output()?;
        let (log, path) = (String::from_utf8_lossy(&run.stderr), folder.join(format!("{parser}.log")));
        fs::write(&path, &*log)?;
        let last =
            |key| log.rsplit_once(key).and_then(|(_, rest)| rest.split_whitespace().next()).unwrap_or("?");
        println!("{parser:20} {:>9} inputs {:>6} edges", last("number_of_executed_units:"), last(" cov:"));
        if !run.status.success() {
            println!("  It fails: see {}, and the input beside it", path.display());
            faults += 1;
        }
    }
    if faults == 0 { Ok(()) } else { Err(format!("{faults} parsers fail").into()) }
}
