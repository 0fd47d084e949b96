//! Judges a package's settings as its build would, without building.

use std::path::{Path, PathBuf};

use warpsmith_image::{Arch, ArchRequest, Vendor};

use crate::plan::{Goal, Need, Plan};
use crate::targets::BuiltIn;
use crate::units::Units;
use crate::{ComputeTarget, Source, cargo};

/// What a list of architectures asks of the tools.
pub struct Needs {
    /// What the list spells out.
    pub named: Vec<Arch>,
    /// Those whose compiler's own output is embedded.
    pub portable: Vec<Arch>,
    /// Those that get machine code if there is an assembler.
    pub assembled: Vec<Arch>,
    /// Those that must get machine code.
    pub real: Vec<Arch>,
    /// The vendors whose compiler a build cannot do without.
    pub vendors: Vec<Vendor>,
}

/// Starts no driver, so `native` counts as a machine without GPUs.
pub fn needs_of_archs(requests: &[ArchRequest]) -> Needs {
    let plan = Plan::new(requests, &[]);
    let goals = [Vendor::Nvidia, Vendor::Amd].map(|vendor| plan.goals(vendor, None));
    let those = |goals: &[Goal], keep: fn(&Goal) -> bool| {
        goals.iter().filter(|goal| keep(goal)).map(|goal| goal.arch).collect()
    };
    Needs {
        named: plan.named().collect(),
        portable: those(&goals.concat(), |goal| goal.portable),
        assembled: those(&goals[0], |goal| goal.machine_code != Need::No),
        real: those(&goals[0], |goal| goal.machine_code == Need::Required),
        vendors: [Vendor::Nvidia, Vendor::Amd].into_iter().filter(|vendor| plan.asks_for(*vendor)).collect(),
    }
}

/// The value of a variable that overrides `setting`.
pub fn check_switch(name: &str, setting: bool) -> Result<bool, String> {
    cargo::switch(name, setting)
}

/// The files below `folder` that `Build::dir` adds, each with the extension of its compiler.
pub fn files_below(folder: &Path) -> Result<Vec<(PathBuf, String)>, String> {
    let built_in = BuiltIn::default();
    let mut units = Units::new(built_in.all().into(), &[]);
    units.add_folder(&Source::new(folder))?;
    let language = |target: &dyn ComputeTarget| target.source_extension().to_owned();
    Ok(units.into_list(false).into_iter().map(|unit| (unit.path, language(unit.target))).collect())
}
