//! Takes every module from its source to its images.

use std::cmp::Reverse;
use std::path::Path;

use warpsmith_image::{Arch, Sm, TILE_ARCHS};

use crate::artifact::Artifact;
use crate::cache::Inputs;
use crate::interface::{self, Interface};
use crate::plan::{Goal, Need, Plan};
use crate::progress::Progress;
use crate::targets::rust::cpu_code::CpuCode;
use crate::units::{Target, Unit};
use crate::{cargo, parallel, step, targets};

/// What became of a [`Unit`].
#[derive(Default)]
pub struct Outcome {
    pub images: Vec<Artifact>,
    /// An image that is not embedded, and was built so that the launchers exist.
    pub for_launchers: Option<Artifact>,
    /// What the compiles read, if the file is Rust or the caller asked for it.
    pub inputs: Vec<Option<Inputs>>,
    /// What a missing tool kept from being built.
    pub missing: Vec<String>,
    /// What was left out on purpose.
    pub omitted: Vec<String>,
    pub failure: Option<String>,
    /// What the compiler made of a module of Rust for the CPU.
    pub cpu_code: Option<CpuCode>,
    /// Why some or all of the kernels have no code of their own for the CPU.
    pub no_cpu_code: Option<String>,
    /// Whether that is for want of a working tool.
    pub misses_cpu_code: bool,
    /// What the compiler decided, each with the name of its kernel.
    pub notes: Vec<(String, String)>,
}

impl Outcome {
    /// The images, with the one that is not embedded.
    pub fn artifacts(&self) -> impl Iterator<Item = &Artifact> {
        self.images.iter().chain(&self.for_launchers)
    }

    /// Why images are absent.
    pub fn skipped(&self) -> impl Iterator<Item = String> {
        let for_cpu = self.no_cpu_code.iter().map(|why| format!("no CPU code: {why}"));
        self.missing.iter().chain(&self.omitted).chain(&self.failure).cloned().chain(for_cpu)
    }

    /// Notes that a tool is missing, or has failed to make the CPU's code.
    pub fn miss_cpu_code(&mut self, why: String) {
        (self.no_cpu_code, self.misses_cpu_code) = (Some(why), true);
    }

    /// The kernels, variables and types of all architectures.
    pub fn interface(&self) -> Result<Interface, String> {
        interface::merge(self.artifacts().map(|image| (image.arch, &*image.interface)))
    }

    fn add(&mut self, goal: Goal, reached: Reached) {
        for image in reached.images {
            if !goal.is_embedded() {
                self.for_launchers = Some(image);
            } else if !self.images.iter().any(|old| (old.arch, old.format) == (image.arch, image.format)) {
                self.images.push(image);
            }
        }
        self.missing.extend(reached.missing);
        self.inputs.extend(reached.inputs);
    }
}

/// Fills in the outcomes that are `None`.
pub fn build(units: &[Unit], given: Vec<Option<Outcome>>, plan: &Plan, keeps_inputs: bool) -> Vec<Outcome> {
    let (mut outcomes, mut goals) = (Vec::new(), Vec::new());
    for (unit, given) in units.iter().zip(given) {
        cargo::watch_source(&unit.path);
        let (is_given, mut outcome) = (given.is_some(), given.unwrap_or_default());
        goals.push(if is_given { Vec::new() } else { first_goals(unit, plan, &mut outcome) });
        outcomes.push(outcome);
    }
    reach(units, &goals, &mut outcomes, keeps_inputs);

    // Only a compile tells which architectures the kernels themselves ask for.
    let further = units.iter().zip(&goals).zip(&outcomes).map(|((unit, goals), outcome)| {
        let images =
            outcome.images.iter().filter(|image| !goals.is_empty() && matches!(image.arch, Arch::Sm(_)));
        let asked = images.flat_map(|image| &image.interface.kernels).flat_map(|kernel| {
            let for_tiles = TILE_ARCHS
                .into_iter()
                .filter(|own| kernel.has_tiles() && Some(*own) >= unit.min_arch.max(kernel.min_arch));
            for_tiles.chain(kernel.min_arch)
        });
        plan.further_goals(goals, asked)
    });
    reach(units, &further.collect::<Vec<_>>(), &mut outcomes, keeps_inputs);
    outcomes
}

fn first_goals(unit: &Unit, plan: &Plan, outcome: &mut Outcome) -> Vec<Goal> {
    let (mut goals, vendor) = (unit.goals(plan), unit.target.vendor());
    let is_documentation = cargo::env("DOCS_RS").is_some();
    if is_documentation {
        outcome.omitted.push("this is a documentation build (DOCS_RS is set)".into());
        goals.clear();
    } else if goals.is_empty() {
        outcome.omitted.push(match unit.min_arch {
            Some(sm) => format!("it needs {sm}, and the list of architectures has none such"),
            None => format!("the list of architectures has none of {vendor}"),
        });
    }
    let is_wanted = !goals.is_empty();
    if !is_wanted && !unit.is_rust() {
        goals.push(Goal::for_launchers(vendor, unit.min_arch));
    }

    // Whether the module can do without this file's signatures is known only when all its files are built.
    if goals.is_empty() || unit.target.find_compiler().is_some() {
        return within_reach(goals, unit.target);
    } else if is_documentation || unit.is_for_another_system() {
        outcome.omitted.push(unit.target.why_missing());
    } else if is_wanted && unit.is_asked_for(plan) {
        let hint =
            if unit.is_rust() { "" } else { ".\nA package can do without the compiler by `Build::prebuilt`" };
        outcome.failure =
            Some(format!("{vendor} code was asked for, but {}{hint}", unit.target.why_missing()));
    } else if is_wanted {
        outcome.missing.push(unit.target.why_missing());
    }
    Vec::new()
}

/// Moves the goals that the user did not name to architectures that the compiler knows.
fn within_reach(goals: Vec<Goal>, target: Target) -> Vec<Goal> {
    let mut moved = Vec::new();
    for goal in goals {
        let check = |sm: Sm| target.check_arch(&sm.to_string());
        let (near, why) = match goal.arch {
            Arch::Sm(sm) if !goal.is_named => match check(sm) {
                Ok(()) => (None, String::new()),
                Err(why) => (goal.nearest(|sm| check(sm).is_ok()), why),
            },
            _ => (None, String::new()),
        };
        if let Some(near) = near.filter(|_| goal.machine_code != Need::No) {
            cargo::warn(&format!("PTX for {} is built in place of code for {}: {why}", near.arch, goal.arch));
        }
        Goal::add(&mut moved, near.unwrap_or(goal));
    }
    moved
}

fn reach(units: &[Unit], goals: &[Vec<Goal>], outcomes: &mut [Outcome], keeps_inputs: bool) {
    let mut jobs: Vec<_> = (goals.iter().enumerate())
        .flat_map(|(unit, goals)| goals.iter().enumerate().map(move |(rank, goal)| (rank, unit, *goal)))
        .collect();
    // A Rust file's architectures share a first step, so different files start first. So do large ones, which would
    // else keep one core busy after the others are done.
    jobs.sort_by_cached_key(|&(rank, unit, _)| {
        let own @ Unit { path, .. } = &units[unit];
        (if own.is_rust() { rank } else { 0 }, Reverse(path.metadata().map_or(0, |metadata| metadata.len())))
    });
    let results = Progress::of(jobs.iter().map(|&(_, unit, _)| &*units[unit].path), |progress| {
        parallel::map(&jobs, |(_, unit, goal)| {
            let reached = progress.job(&units[*unit].path, || reach_goal(&units[*unit], *goal))?;
            Ok::<_, String>(Reached {
                inputs: reached.inputs.filter(|_| keeps_inputs || units[*unit].is_rust()),
                ..reached
            })
        })
    });
    for ((_, unit, goal), result) in jobs.iter().zip(results) {
        match result {
            // The file's own mistakes stop its first goal too. Any other trouble with shaders must not cost it its other code.
            Err(why) if goal.arch.has_shaders() && !goal.is_named && !outcomes[*unit].images.is_empty() => {
                let path = units[*unit].path.display();
                outcomes[*unit].missing.push(format!("{path} gets no code for {}: {why}", goal.arch));
            }
            Ok(reached) => outcomes[*unit].add(*goal, reached),
            // A GPU that was merely found must not stop the build.
            Err(why) if !goal.is_named && units[*unit].target.check_arch(&goal.arch.to_string()).is_err() => {
                outcomes[*unit].missing.push(why)
            }
            Err(failure) => drop(outcomes[*unit].failure.get_or_insert(failure)),
        }
    }
}

#[derive(Default)]
struct Reached {
    images: Vec<Artifact>,
    /// What a tool could not make.
    missing: Option<String>,
    /// What the compile read, if there was one.
    inputs: Option<Option<Inputs>>,
}

fn reach_goal(unit: &Unit, goal: Goal) -> Result<Reached, String> {
    let (target, arch, mut reached) = (unit.target, goal.arch, Reached::default());
    target.check_arch(&arch.to_string())?;
    let assembler = match (goal.machine_code, usable_assembler(target, goal)) {
        (Need::Required, Some(Err(why))) => return Err(format!("{arch}-real was asked for, but {why}")),
        (_, Some(Err(why))) => {
            reached.missing = Some(format!("{arch} gets PTX and no machine code, because {why}"));
            None
        }
        (_, found) => found.and_then(Result::ok),
    };
    if !goal.portable && goal.machine_code == Need::IfPossible && assembler.is_none() {
        return Ok(reached);
    }

    let mut compiled = step::run(target, &unit.path, unit.digest()?.as_deref(), arch, &unit.flags)?;
    if let Some(inputs) = &mut compiled.entry.inputs {
        inputs.files.extend(unit.excerpts()?.into_keys());
    }
    watch(unit, compiled.entry.inputs.as_ref());
    cargo::warn(&compiled.warnings);
    if let Some(assembler) = assembler {
        // Only the same program understands the same flags.
        let flags = if assembler.find_compiler() == target.find_compiler() { &unit.flags[..] } else { &[] };
        let assembled = step::run(assembler, &compiled.path, None, arch, flags)?;
        cargo::warn(&assembled.warnings);
        reached.images.push(assembled.artifact.with_kernels_of(&compiled.artifact));
    }
    // A target may have had to make its companion's kind of image itself.
    let is_own_kind = compiled.artifact.extension == target.output_extension();
    if let Some(companion) = target.companion().filter(|_| goal.is_embedded() && is_own_kind) {
        let second = step::run(companion, &unit.path, None, arch, &unit.flags)?;
        reached.images.push(second.artifact.with_kernels_of(&compiled.artifact));
    }
    reached.inputs = Some(compiled.entry.inputs.take());
    if goal.portable || assembler.is_none() {
        reached.images.insert(0, compiled.artifact);
    }
    Ok(reached)
}

fn watch(unit: &Unit, inputs: Option<&Inputs>) {
    let Some(inputs) = inputs else {
        // Anything beside the source may have been read, and the package's root cannot be watched.
        if unit.path.parent().is_none_or(|folder| folder.join("Cargo.toml").exists()) {
            cargo::rerun_always();
        }
        return;
    };
    let watch_file = if unit.is_rust() { cargo::watch_source } else { cargo::watch_header };
    inputs.files.iter().for_each(|file| watch_file(file));
    let folders = targets::c::options::include_folders(&unit.flags);
    for folder in folders.iter().filter(|folder| !folder.exists()) {
        cargo::warn(&format!(
            "the include folder {} does not exist. Create it, or remove the flag",
            folder.display()
        ));
        cargo::watch(folder);
    }
    folders.iter().map(Path::new).for_each(cargo::watch_folder);
    cargo::watch_absent(&inputs.absent);
    inputs.variables.iter().for_each(|name| cargo::watch_env(name));
}

/// `None` if no assembler is wanted, or if the target's own output is already machine code.
fn usable_assembler(target: Target<'_>, goal: Goal) -> Option<Result<Target<'_>, String>> {
    let assembler = target.assembler().filter(|_| goal.machine_code != Need::No)?;
    Some(match assembler.find_compiler() {
        Some(_) => assembler.check_arch(&goal.arch.to_string()).map(|()| assembler),
        None => Err(assembler.why_missing()),
    })
}
