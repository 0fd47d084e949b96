//! `cargo xtask`: the demo, the tests, the benchmarks and the bundle. Each installs what it lacks.

mod api;
mod assemble;
mod background;
mod build_time;
mod bundle;
mod cross;
mod debian;
mod edit_time;
mod fuzz;
mod known_answers;
mod parallel;
mod python;
mod radv;
mod report;
mod runtime;
mod test;
mod tools;
mod upcoming;
mod valgrind;
mod vendor_tools;
mod vulkan;
mod workspace;

use std::ffi::OsString;
use std::process::ExitCode;

use workspace::{Workspace, run};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: cargo xtask COMMAND

  demo [IMAGE]   run the image pipeline on a PNG or JPEG, or on a fractal
  test [--quick] check format and lints, and run every test, or only those that start no Cargo of their own
  api            renew the listing of the public API under api/
  known-answers  renew the images of the test that a Vulkan or Metal driver must pass
  bench [PART]   run the benchmarks: `edit`, `cudaforge`, `files`, `runtime`, `cpu`, or a part of the benchmarks crate such as `gpu`
  bundle         leave the tests and benchmarks in target/bundle, for a GPU machine without Rust
  report DEVICE  run the suites on `cuda`, `hip`, `vulkan`, `metal`, `opencl` or `cpu`, and print a report
  fuzz [SECONDS [PARSER..]]
                 run each parser under libFuzzer, for 25 seconds by default
  radv KIB IMAGE..
                 have Mesa's driver for AMD's GPUs compile the shaders of up to KIB kibibytes in these `.vulkan.shaders` files
  valgrind       run all suites on the CPU driver under valgrind
  cargo ARGS     run Cargo with the tools that the tests need";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let command = arguments.first().and_then(|command| command.to_str()).unwrap_or_default();
    let outcome = match (command, arguments.get(1..).unwrap_or_default()) {
        ("demo", rest) => demo(rest),
        ("test", []) => test::run(),
        ("test", [flag]) if flag == "--quick" => test::run_quickly(),
        ("api", []) => api::renew(),
        ("known-answers", []) => known_answers::renew(),
        ("bench", parts) => bench(parts),
        ("report", [device]) => report::run(&device.to_string_lossy()),
        ("bundle", []) => bundle::make(),
        ("fuzz", rest) => fuzz::run(rest),
        ("radv", [most_kib, images @ ..]) => radv::run(most_kib, images),
        (radv::CHILD, rest) => radv::compile_share(rest),
        ("valgrind", []) => valgrind::run_all(),
        ("cargo", rest) => Workspace::with_cuda().and_then(|workspace| run(workspace.cargo("").args(rest))),
        ("help" | "--help" | "-h", _) => {
            println!("{USAGE}");
            Ok(())
        }
        _ => Err(USAGE.into()),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn demo(arguments: &[OsString]) -> Result {
    let workspace = Workspace::new()?;
    let program =
        workspace.build("build --release --package image-pipeline", &[])?.program("image-pipeline")?;
    // It runs in the user's own folder, where their path to the image starts.
    run(std::process::Command::new(program)
        .arg("--output")
        .arg(workspace.target.join("demo.png"))
        .args(arguments))
}

fn bench(parts: &[OsString]) -> Result {
    let workspace = Workspace::with_cuda()?;
    type Part = fn(&Workspace) -> Result;
    let own: [(&str, Part); 5] = [
        ("cpu", |workspace| run(&mut workspace.cargo("run --quiet --release --package cpu-benchmarks"))),
        ("edit", edit_time::run),
        ("cudaforge", build_time::beside_cudaforge),
        ("files", build_time::with_many_files),
        ("runtime", |workspace| {
            run(&mut workspace.cargo("run --quiet --release --package runtime-benchmarks"))
        }),
    ];
    for (_, run) in own.iter().filter(|(name, _)| parts.is_empty() || parts.iter().any(|part| part == name)) {
        run(&workspace)?;
    }
    let others: Vec<_> = parts.iter().filter(|part| own.iter().all(|(name, _)| part != name)).collect();
    if parts.is_empty() || !others.is_empty() {
        run(workspace.cargo("run --quiet --release --package benchmarks --").args(others))?;
    }
    Ok(())
}
