//! Measures ordinary kernels in safe Rust beside the same kernels from nvcc, and checks that their results agree.

mod cases;
mod compare;
mod inputs;
mod kernels;
mod options;

use std::process::ExitCode;

use benchmarks_common::bench::{Bench, Row};
use benchmarks_common::{Result, report};
use warpsmith::GpuBackend;

use inputs::Run;
use options::Options;

warpsmith::include_kernels!();

fn main() -> ExitCode {
    let outcome = Options::parse(std::env::args().skip(1)).and_then(|options| {
        // The small sizes suit any device, so there `WARPSMITH_DEVICE` chooses.
        let gpu = if options.is_small { GpuBackend::new(MODULES) } else { GpuBackend::open("cuda", MODULES) };
        run(gpu?, &options)
    });
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(gpu: GpuBackend, options: &Options) -> Result {
    std::fs::create_dir_all(&options.folder)?;
    println!("{gpu}\n\n| Set | Kernel | Warpsmith, ms | nvcc, ms | Ratio |\n|---|---|---|---|---|");
    let (mut bench, mut failed) = (Bench::new(gpu), Vec::new());
    for (set, name, case) in cases::all().filter(|(set, name, _)| options.chooses(set, name)) {
        let cells = match case(&Run::new(&bench.gpu, set, name, options)) {
            Ok(Some(row)) => {
                let cells = times(&row);
                bench.rows.push(row);
                cells
            }
            Ok(None) => "| | agrees".into(),
            Err(error) => {
                eprintln!("{name} failed: {error}");
                failed.push(name);
                "| | FAILED".into()
            }
        };
        println!("| {set} | `{name}` | {cells} |");
    }
    if !bench.rows.is_empty() {
        report::finish(&bench, &options.folder, "compiler")?;
    }
    if failed.is_empty() {
        Ok(())
    } else {
        Err(format!("these kernels failed: {}", failed.join(", ")).into())
    }
}

fn times(row: &Row) -> String {
    let milliseconds = Vec::from_iter(row.medians().map(|seconds| format!("{:.4}", seconds * 1e3)));
    format!("{} | {:.3}", milliseconds.join(" | "), row.ratio())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_sides_agree_on_the_cpu() -> Result {
        run(GpuBackend::open("cpu", MODULES)?, &Options::parse(["--small", "--once"].map(String::from))?)
    }
}
