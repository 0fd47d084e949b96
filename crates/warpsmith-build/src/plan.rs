//! Decides which images to build.

use warpsmith_image::{Arch, ArchRequest, Code, Gfx, Sm, Vendor};

use crate::{ComputeTarget, PtxasTarget, cargo, native};

/// The images for one architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Goal {
    pub arch: Arch,
    /// Whether the compiler's own output is embedded.
    pub portable: bool,
    pub machine_code: Need,
    /// Whether the user wrote this very architecture, so that no other can stand in for it.
    pub is_named: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    No,
    IfPossible,
    Required,
}

/// The goals of a whole build.
#[derive(Clone, Debug)]
pub struct Plan {
    goals: Vec<Goal>,
    /// Whether the user named them, so that nothing may be added and nothing may be missing.
    pub is_explicit: bool,
    /// Vulkan or Metal, if the list leaves it to the build whether Rust kernels get shaders.
    usual_shaders: Vec<Arch>,
    pub warnings: Vec<String>,
}

const DEFAULT_PTX: [Sm; 2] = [Sm::FLOOR, Sm::new(8, 0)];
const DEFAULT_GFX: [u16; 4] = [0x90a, 0x942, 0x1100, 0x1201];
const ALL: [(u32, u32); 7] = [(7, 5), (8, 0), (8, 6), (8, 9), (9, 0), (10, 0), (12, 0)];

impl Goal {
    fn new(arch: Arch, code: Code) -> Self {
        let machine_code = match code {
            Code::Virtual => Need::No,
            Code::Both => Need::IfPossible,
            Code::Real => Need::Required,
        };
        Self { arch, portable: code != Code::Real, machine_code, is_named: false }
    }

    fn ptx(sm: Sm) -> Self {
        Self::new(Arch::Sm(sm), Code::Virtual)
    }

    /// A compile that only tells the kernels' signatures.
    pub fn for_launchers(vendor: Vendor, min_arch: Option<Sm>) -> Self {
        let arch = match vendor {
            Vendor::Nvidia => Arch::Sm(min_arch.unwrap_or(Sm::new(8, 0))),
            Vendor::Amd => Arch::Gfx(Gfx::new(0x942)),
            other => Arch::Generic(other),
        };
        Self { portable: false, ..Self::new(arch, Code::Virtual) }
    }

    pub fn is_embedded(self) -> bool {
        self.portable || self.machine_code != Need::No
    }

    /// PTX for the newest known architecture below this one, or else for the oldest above it.
    pub fn nearest(self, is_known: impl Fn(Sm) -> bool) -> Option<Self> {
        let Arch::Sm(Sm { major, minor, .. }) = self.arch else { return None };
        let (floor, own) = (Sm::FLOOR.major * 10, major * 10 + minor);
        let numbers = (floor..own).rev().chain(own + 1..own + 100);
        let sm = numbers.map(|number| Sm::new(number / 10, number % 10)).find(|sm| is_known(*sm))?;
        Some(Self { portable: self.is_embedded(), ..Self::ptx(sm) })
    }

    /// Joins `new` with the goal of its architecture.
    pub fn add(goals: &mut Vec<Self>, new: Self) {
        match goals.iter_mut().find(|goal| goal.arch == new.arch) {
            Some(goal) => {
                goal.portable |= new.portable;
                goal.machine_code = goal.machine_code.max(new.machine_code);
                goal.is_named |= new.is_named;
            }
            None => goals.push(new),
        }
    }
}

impl Plan {
    /// Asks the drivers for this machine's GPUs, if those matter.
    pub fn for_this_machine(requests: &[ArchRequest]) -> Self {
        // Starting the driver takes a moment, and by default serves only to choose what to assemble.
        let native = match requests.contains(&ArchRequest::Native) {
            true => native::gpus(true),
            false if requests.is_empty() => native::gpus(PtxasTarget::new().find_compiler().is_some()),
            false => Vec::new(),
        };
        let mut plan = Self::new(requests, &native);
        if requests.is_empty() || requests.contains(&ArchRequest::All) {
            let system = cargo::unwatched_env("CARGO_CFG_TARGET_OS").unwrap_or(std::env::consts::OS.into());
            plan.usual_shaders.push(if system == "macos" { Arch::Metal } else { Arch::Vulkan });
        }
        plan
    }

    /// The same plan for a folder that programs for every system will use.
    pub fn for_every_system(&self) -> Self {
        let usual_shaders =
            if self.usual_shaders.is_empty() { Vec::new() } else { vec![Arch::Vulkan, Arch::Metal] };
        Self { usual_shaders, ..self.clone() }
    }

    /// No `requests` means the default: portable PTX, and machine code for the `native` GPUs.
    pub fn new(requests: &[ArchRequest], native: &[Arch]) -> Self {
        let mut plan = Self {
            goals: Vec::new(),
            is_explicit: !requests.is_empty(),
            usual_shaders: Vec::new(),
            warnings: Vec::new(),
        };
        let is_supported = |arch: &Arch| match arch {
            Arch::Sm(sm) => *sm >= Sm::FLOOR,
            Arch::Gfx(gfx) => gfx.id >= Gfx::FLOOR.id,
            _ => false,
        };
        let native: Vec<_> = native.iter().copied().filter(is_supported).collect();
        if requests.is_empty() {
            plan.add(DEFAULT_PTX.map(Goal::ptx));
            plan.add(
                native.iter().map(|&arch| Goal {
                    portable: arch.vendor() == Vendor::Amd,
                    ..Goal::new(arch, Code::Both)
                }),
            );
        }
        for request in requests {
            match *request {
                ArchRequest::One(arch, code) => plan.add([Goal { is_named: true, ..Goal::new(arch, code) }]),
                ArchRequest::Native if native.is_empty() => {
                    plan.warnings
                        .push("`native` found no GPU from sm_70 on, so portable PTX is built instead".into());
                    plan.add(DEFAULT_PTX.map(Goal::ptx));
                }
                ArchRequest::Native => plan.add(native.iter().map(|&arch| Goal::new(arch, Code::Both))),
                ArchRequest::All => {
                    plan.add([Goal::ptx(Sm::FLOOR)]);
                    plan.add(
                        ALL.map(|(major, minor)| Goal::new(Arch::Sm(Sm::new(major, minor)), Code::Both)),
                    );
                }
            }
        }
        plan
    }

    fn add(&mut self, goals: impl IntoIterator<Item = Goal>) {
        goals.into_iter().for_each(|new| Goal::add(&mut self.goals, new));
    }

    pub fn archs(&self) -> impl Iterator<Item = Arch> {
        self.goals.iter().map(|goal| goal.arch)
    }

    /// The architectures that the user wrote out.
    pub fn named(&self) -> impl Iterator<Item = Arch> {
        self.goals.iter().filter(|goal| goal.is_named).map(|goal| goal.arch)
    }

    /// Whether the user named an architecture of `vendor`, so that its compiler must be there.
    pub fn asks_for(&self, vendor: Vendor) -> bool {
        self.is_explicit && self.archs().any(|arch| arch.vendor() == vendor)
    }

    /// The goals of a Rust module for Vulkan and Metal.
    pub fn shader_goals(&self) -> Vec<Goal> {
        let mut goals = Vec::from_iter(self.goals.iter().copied().filter(|goal| goal.arch.has_shaders()));
        self.usual_shaders.iter().for_each(|arch| Goal::add(&mut goals, Goal::new(*arch, Code::Both)));
        goals.into_iter().map(|goal| Goal { machine_code: Need::No, ..goal }).collect()
    }

    /// The goals of a file of `vendor` that needs `min_arch`.
    pub fn goals(&self, vendor: Vendor, min_arch: Option<Sm>) -> Vec<Goal> {
        if matches!(vendor, Vendor::OpenCl | Vendor::Apple) {
            return vec![Goal::new(Arch::Generic(vendor), Code::Virtual)];
        }
        if vendor == Vendor::Amd {
            // A minimum names an NVIDIA architecture, which no AMD one provides.
            let listed = self.goals.iter().copied().filter(|goal| goal.arch.vendor() == vendor);
            return match Vec::from_iter(listed) {
                _ if min_arch.is_some() => Vec::new(),
                none if none.is_empty() && !self.is_explicit => {
                    DEFAULT_GFX.map(|id| Goal::new(Arch::Gfx(Gfx::new(id)), Code::Both)).into()
                }
                listed => listed,
            };
        }
        let is_new_enough = |arch| match (arch, min_arch) {
            (Arch::Sm(sm), Some(needed)) => sm.provides(needed),
            _ => true,
        };
        let fits = |goal: &Goal| goal.arch.vendor() == vendor && is_new_enough(goal.arch);
        let mut goals: Vec<_> = self.goals.iter().copied().filter(fits).collect();
        goals.extend(self.further_goals(&goals, min_arch));
        goals
    }

    /// Unless the user named the architectures, those that kernels say they need are built too.
    ///
    /// `all` and `native` stand for GPUs, so they bring those GPUs' special forms, such as sm_90a.
    pub fn further_goals(&self, goals: &[Goal], needed: impl IntoIterator<Item = Sm>) -> Vec<Goal> {
        let is_built = |sm: &Sm| goals.iter().any(|goal| goal.portable && goal.arch == Arch::Sm(*sm));
        let same_gpu = |sm: Sm| {
            let plain = Arch::Sm(Sm::new(sm.major, sm.minor));
            self.goals.iter().find(|goal| goal.arch == plain && plain != Arch::Sm(sm) && !goal.is_named)
        };
        let is_missing = |sm: &Sm| (!self.is_explicit || same_gpu(*sm).is_some()) && !is_built(sm);
        let missing = std::collections::BTreeSet::from_iter(needed.into_iter().filter(is_missing));
        let goal = |sm| Goal {
            is_named: true,
            machine_code: same_gpu(sm).map_or(Need::No, |goal| goal.machine_code),
            ..Goal::ptx(sm)
        };
        missing.into_iter().map(goal).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn goals(list: &str, native: &[Sm], min_arch: &str) -> String {
        let native = Vec::from_iter(native.iter().copied().map(Arch::Sm));
        let plan = Plan::new(&warpsmith_image::parse_archs(list, "").unwrap(), &native);
        let show = |goal: &Goal| {
            let cubin = ["", " cubin?", " cubin"][goal.machine_code as usize];
            format!("{}{}{cubin}", goal.arch, if goal.portable { " ptx" } else { "" })
        };
        plan.goals(Vendor::Nvidia, Sm::parse(min_arch)).iter().map(show).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn the_default_is_portable_ptx_and_the_gpus_at_hand() {
        assert_eq!(goals("", &[], ""), "sm_70 ptx, sm_80 ptx");
        let native = [Sm::new(9, 0), Sm::new(6, 1), Sm::new(8, 0), Sm::new(9, 0)];
        assert_eq!(goals("", &native, ""), "sm_70 ptx, sm_80 ptx cubin?, sm_90 cubin?");
    }

    #[test]
    fn amd_gets_what_is_named_or_at_hand_or_else_the_usual() {
        let goals = |list, native: &[Arch], min_arch| {
            let plan = Plan::new(&warpsmith_image::parse_archs(list, "").unwrap(), native);
            let goals = plan.goals(Vendor::Amd, Sm::parse(min_arch));
            assert!(goals.iter().all(|goal| goal.portable));
            Vec::from_iter(goals.iter().map(|goal| goal.arch.to_string())).join(" ")
        };
        let native = [0x803, 0x1030].map(|id| Arch::Gfx(Gfx::new(id)));
        assert_eq!(goals("", &[], ""), "gfx90a gfx942 gfx1100 gfx1201");
        assert_eq!([goals("", &native, ""), goals("native", &native, "")], ["gfx1030"; 2]);
        assert_eq!(goals("80 gfx90a:xnack-", &native, ""), "gfx90a:xnack-");
        assert_eq!([goals("80", &native, ""), goals("gfx942", &[], "80")], [""; 2]);
    }

    #[test]
    fn a_list_is_followed_to_the_letter() {
        assert_eq!(
            goals("75-real 86 90a-virtual 75-virtual", &[Sm::new(12, 0)], ""),
            "sm_75 ptx cubin, sm_86 ptx cubin?, sm_90a ptx"
        );
        assert_eq!(goals("native", &[Sm::new(12, 0)], ""), "sm_120 ptx cubin?");
        assert_eq!(goals("native", &[], ""), "sm_70 ptx, sm_80 ptx");
    }

    #[test]
    fn an_unknown_architecture_moves_to_older_ptx_if_there_is_any() {
        let is_known = |sm| [Sm::new(7, 5), Sm::new(8, 0), Sm::new(12, 1)].contains(&sm);
        let nearest = |sm| Goal::new(Arch::Sm(sm), Code::Both).nearest(is_known);
        assert_eq!(nearest(Sm::new(13, 0)), Some(Goal::ptx(Sm::new(12, 1))));
        assert_eq!(nearest(Sm::FLOOR), Some(Goal::ptx(Sm::new(7, 5))));
    }

    #[test]
    fn a_file_is_skipped_below_its_minimum() {
        assert_eq!(goals("75 86", &[], "80"), "sm_86 ptx cubin?");
        assert_eq!(goals("90", &[], "90a"), "");
        assert_eq!(goals("", &[], "90a"), "sm_90a ptx");
        assert_eq!([goals("all", &[], "90a"), goals("", &[Sm::new(9, 0)], "90a")], ["sm_90a ptx cubin?"; 2]);
    }
}
