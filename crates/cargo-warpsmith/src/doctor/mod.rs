//! `doctor`: what a build and a program would find here, and what to do about the rest.

mod compilers;
mod drivers;
mod gating;
mod probe;
mod project;
mod report;
mod toolchain;

pub use probe::{PROBE, probe};
use project::Project;
use report::{Report, Status};

use crate::cargo::Selection;
use crate::failure::{Exit, Failure, Result};
use crate::output::{self, count};

/// Check the toolchain, compilers, drivers, devices and the project's settings
#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
}

/// `configuration` is why Cargo's configuration could not be read.
pub fn run(Arguments { json, selection }: &Arguments, configuration: Option<Failure>) -> Result {
    let mut report = Report::default();
    let packages = match (configuration, selection.is_of_a_project().then(|| selection.packages())) {
        (None, Some(Err(failure))) if failure.exit == Exit::Usage => return Err(failure),
        (Some(failure), _) | (_, Some(Err(failure))) => {
            report.section("project").add(Status::Problem, "Cargo", failure.message);
            Vec::new()
        }
        (None, packages) => packages.and_then(Result::ok).unwrap_or_default(),
    };
    let projects = project::check(&packages, &mut report.section("project"));
    let drivers = std::thread::scope(|scope| {
        let drivers = scope.spawn(probe::all);
        let rustc = toolchain::check(&projects, &mut report.section("toolchain"));
        compilers::check(&projects, rustc.as_ref(), &mut report.section("compilers"));
        drivers.join().expect("it does not panic")
    });
    drivers::check(&drivers, &projects, &mut report.section("devices"));

    if *json { output::print_json(&report) } else { output::print(&report.to_string()) }?;
    match report.count(Status::Problem) {
        0 => Ok(()),
        problems => Err(Exit::Finding.because(format!("found {}", count(problems, "problem")))),
    }
}

/// How much it matters that the compiler of the files with this extension is missing.
fn weight(projects: &[Project], extension: &str) -> Status {
    projects.iter().map(|project| project.weight(extension)).max().unwrap_or(Status::Note)
}
