//! Takes every module from its source to its images.

use std::path::PathBuf;

use warpsmith_image::{Signature, Sm};

use crate::plan::{Goal, Need, Plan};
use crate::step::{self, Artifact};
use crate::{ComputeTarget, cargo, parallel};

/// A source file on its way to being a module.
pub struct Unit<'a> {
    pub name: String,
    pub path: PathBuf,
    pub target: &'a (dyn ComputeTarget + Sync),
    pub flags: &'a [String],
    pub min_arch: Option<Sm>,
    /// Whether the host build compiles the same file.
    pub is_rust: bool,
}

/// What became of a [`Unit`].
#[derive(Default)]
pub struct Outcome {
    pub images: Vec<Artifact>,
    /// What a missing tool kept from being built.
    pub missing: Vec<String>,
    /// What was left out on purpose.
    pub omitted: Vec<String>,
    pub failure: Option<String>,
}

impl Outcome {
    pub fn signatures(&self) -> Vec<&Signature> {
        let mut seen = std::collections::HashSet::new();
        self.images.iter().flat_map(|image| &image.signatures).filter(|s| seen.insert(&s.name)).collect()
    }
}

pub fn build(units: &[Unit], plan: &Plan) -> Vec<Outcome> {
    let mut outcomes: Vec<_> = units.iter().map(|_| Outcome::default()).collect();
    let mut goals = Vec::new();
    for (unit, outcome) in units.iter().zip(&mut outcomes) {
        cargo::watch_source(&unit.path);
        goals.push(first_goals(unit, plan, outcome));
    }
    reach(units, &goals, &mut outcomes);

    // Only a compile tells which architectures the kernels themselves ask for.
    let needs =
        |outcome: &Outcome| outcome.signatures().iter().filter_map(|s| s.min_arch).collect::<Vec<_>>();
    let further: Vec<_> =
        goals.iter().zip(&outcomes).map(|(goals, o)| plan.further_goals(goals, needs(o))).collect();
    reach(units, &further, &mut outcomes);
    outcomes
}

fn first_goals(unit: &Unit, plan: &Plan, outcome: &mut Outcome) -> Vec<Goal> {
    let (goals, vendor) = (plan.goals(unit.target.vendor(), unit.min_arch), unit.target.vendor());
    if cargo::env("DOCS_RS").is_some() {
        outcome.omitted.push("this is a documentation build (DOCS_RS is set)".into());
    } else if goals.is_empty() {
        outcome.omitted.push(match unit.min_arch {
            Some(sm) => format!("it needs {sm}, and the list of architectures has none such"),
            None => format!("the list of architectures has none of {vendor}"),
        });
    } else if unit.target.find_compiler().is_some() {
        return goals;
    } else if plan.is_explicit {
        outcome.failure = Some(format!("{vendor} code was asked for, but {}", unit.target.why_missing()));
    } else {
        outcome.missing.push(unit.target.why_missing());
    }
    Vec::new()
}

fn reach(units: &[Unit], goals: &[Vec<Goal>], outcomes: &mut [Outcome]) {
    let mut jobs: Vec<_> = (goals.iter().enumerate())
        .flat_map(|(unit, goals)| goals.iter().enumerate().map(move |(rank, goal)| (rank, unit, *goal)))
        .collect();
    // A file's architectures may share a first step, so different files start first.
    jobs.sort_by_key(|(rank, ..)| *rank);
    let results = parallel::map(&jobs, |(_, unit, goal)| reach_goal(&units[*unit], *goal));
    for ((_, unit, _), result) in jobs.iter().zip(results) {
        let outcome = &mut outcomes[*unit];
        match result {
            Ok((images, missing)) => {
                for image in images {
                    if !outcome.images.iter().any(|old| (old.arch, old.format) == (image.arch, image.format))
                    {
                        outcome.images.push(image);
                    }
                }
                outcome.missing.extend(missing);
            }
            Err(failure) => drop(outcome.failure.get_or_insert(failure)),
        }
    }
}

/// Returns the images, and what a tool could not make.
fn reach_goal(unit: &Unit, goal: Goal) -> Result<(Vec<Artifact>, Option<String>), String> {
    let (target, arch) = (unit.target, goal.arch);
    target.check_arch(&arch.to_string())?;
    let mut missing = None;
    let assembler = match (goal.machine_code, usable_assembler(target, goal)) {
        (Need::Required, Some(Err(why))) => return Err(format!("{arch}-real was asked for, but {why}")),
        (_, Some(Err(why))) => {
            missing = Some(format!("{arch} gets PTX and no machine code, because {why}"));
            None
        }
        (_, found) => found.and_then(Result::ok),
    };
    if !goal.portable && goal.machine_code != Need::Required && assembler.is_none() {
        return Ok((Vec::new(), missing));
    }

    let compiled = step::run(target, &unit.path, arch, unit.flags)?;
    if let Some(inputs) = &compiled.entry.inputs {
        inputs.files.iter().for_each(|file| cargo::watch_source(file));
        inputs.variables.iter().for_each(|name| cargo::watch_env(name));
    } else {
        // Anything beside the source may have been read, and the package's root cannot be watched.
        if unit.path.parent().is_none_or(|folder| folder.join("Cargo.toml").exists()) {
            cargo::rerun_always();
        }
    }

    let mut images = Vec::new();
    if let Some(assembler) = assembler {
        let mut machine_code = step::run(assembler, &compiled.path, arch, &[])?.artifact;
        machine_code.signatures.clone_from(&compiled.artifact.signatures);
        machine_code.kernels.clone_from(&compiled.artifact.kernels);
        images.push(machine_code);
    }
    cargo::warn(&compiled.artifact.warnings);
    images.iter().for_each(|image| cargo::warn(&image.warnings));
    if goal.portable || assembler.is_none() {
        images.insert(0, compiled.artifact);
    }
    Ok((images, missing))
}

/// `None` if no assembler is wanted, or if the target's own output is already machine code.
fn usable_assembler(
    target: &dyn ComputeTarget,
    goal: Goal,
) -> Option<Result<&(dyn ComputeTarget + Sync), String>> {
    let assembler = target.assembler().filter(|_| goal.machine_code != Need::No)?;
    Some(match assembler.find_compiler() {
        Some(_) => assembler.check_arch(&goal.arch.to_string()).map(|()| assembler),
        None => Err(assembler.why_missing()),
    })
}
