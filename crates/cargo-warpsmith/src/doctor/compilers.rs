//! Checks the compilers of the other languages, and the assembler.

use std::collections::BTreeSet;
use std::path::Path;

use warpsmith_build::tooling::{self, Compiler, Rustc};
use warpsmith_build::{AmdTarget, AppleTarget, ComputeTarget, OpenClTarget, PtxasTarget};
use warpsmith_image::{Arch, Vendor};

use super::project::Project;
use super::report::{Section, Status};
use crate::environment;

const GET_CUDA: &str = "`cargo warpsmith setup --nvcc` installs it";

pub fn check(projects: &[Project], rustc: Option<&Rustc>, section: &mut Section) {
    let settings = BTreeSet::from_iter(
        projects.iter().map(|project| (project.nvcc.as_deref(), project.wrapper.as_deref())),
    );
    for (setting, wrapper) in settings {
        let is_own =
            |project: &&Project| (project.nvcc.as_deref(), project.wrapper.as_deref()) == (setting, wrapper);
        check_nvcc(&Vec::from_iter(projects.iter().filter(is_own)), setting, wrapper, section);
    }
    check_ptxas(projects, section);

    let others: [(&str, &dyn ComputeTarget, &[&str], &str); 3] = [
        ("HIP", &AmdTarget::new(), &["HIPCC", "WARPSMITH_CLANG"], "Install ROCm, or clang"),
        ("OpenCL C", &OpenClTarget::new(), &["WARPSMITH_CLANG"], "Install a recent clang"),
        ("Metal", &AppleTarget::new(), &[], "It comes with Xcode, on a Mac"),
    ];
    for (name, target, variables, fix) in others {
        let extension = target.source_extension();
        match Compiler::of(target) {
            Ok(Compiler { path, version }) => section.add(Status::Ok, name, version).at(&path),
            Err(why) => {
                let unneeded = format!("no compiler, which only .{extension} files need. {fix}");
                missing(section, name, super::weight(projects, extension), variables, why, unneeded);
            }
        }
    }

    let fallbacks =
        Vec::from_iter(projects.iter().filter(|project| project.cpu_fallback && project.has("cu")));
    match rustc.filter(|_| !fallbacks.is_empty()).and_then(|rustc| tooling::host_cxx(rustc.host())) {
        Some(Ok(path)) => section.add(Status::Ok, "C++", "for `cpu_fallback`").at(&path),
        Some(Err(why)) if fallbacks.iter().any(|project| project.is_strict) => {
            _ = section.add(Status::Problem, "C++", why)
        }
        Some(Err(why)) => _ = section.add(Status::Warning, "C++", why),
        None => {}
    }
}

/// The build's own `why` lists every place tried, which is too much for a tool that nobody asked for.
fn missing(
    section: &mut Section,
    name: &str,
    weight: Status,
    variables: &[&str],
    why: String,
    unneeded: String,
) {
    let is_named = variables.iter().any(|variable| environment::variable(variable).is_some());
    match weight {
        Status::Note if is_named => section.add(Status::Warning, name, why),
        Status::Note => section.add(weight, name, unneeded),
        _ => section.add(weight, name, why),
    };
}

fn check_nvcc(projects: &[&Project], setting: Option<&Path>, wrapper: Option<&Path>, section: &mut Section) {
    let weight = projects.iter().map(|project| project.weight("cu")).max().unwrap_or(Status::Note);
    let (path, version) = match tooling::cuda_version("nvcc", setting) {
        Ok(found) => found,
        Err(why) => {
            let unneeded = format!("not found, which only .cu files need. {GET_CUDA}");
            return missing(section, "nvcc", weight, &["NVCC"], why, unneeded);
        }
    };
    section.add(Status::Ok, "nvcc", format_args!("CUDA {version}")).at(&path);

    // A compiler that is there is used, so from here on neither a twin nor a prebuilt folder helps.
    let (target, status) = (
        tooling::nvcc(setting, wrapper),
        if weight == Status::Note { Status::Warning } else { Status::Problem },
    );
    if let Err(why) = try_compile(&target) {
        section.add(status, "nvcc", format_args!("it cannot compile an empty kernel:\n{why}"));
    }
    let named = projects
        .iter()
        .filter(|project| project.has("cu"))
        .flat_map(|project| tooling::needs_of_archs(&project.archs).named);
    for why in refusals(&target, named) {
        section.add(Status::Problem, "nvcc", why);
    }
}

/// Only running it shows whether the host's compiler and the toolkit's other parts go with it.
fn try_compile(nvcc: &dyn ComputeTarget) -> Result<(), String> {
    let folder = tempfile::tempdir().map_err(|error| format!("cannot create a temporary folder: {error}"))?;
    let source = folder.path().join("empty.cu");
    std::fs::write(&source, "__global__ void empty() {}\n")
        .map_err(|error| format!("cannot write a file: {error}"))?;
    let arch = (70..200).map(|number| format!("sm_{number}")).find(|arch| nvcc.check_arch(arch).is_ok());
    nvcc.compile(
        &source,
        &source.with_extension("ptx"),
        &arch.ok_or("it knows no GPU from sm_70 on. Install a newer toolkit")?,
        &[],
    )
}

fn check_ptxas(projects: &[Project], section: &mut Section) {
    let needs = Vec::from_iter(
        projects.iter().filter(|project| project.has("rs")).map(|p| tooling::needs_of_archs(&p.archs)),
    );
    let real = || needs.iter().flat_map(|needs| needs.real.iter().copied());
    match tooling::cuda_version("ptxas", None) {
        Ok((path, version)) => {
            section.add(Status::Ok, "ptxas", format_args!("CUDA {version}")).at(&path);
            refusals(&PtxasTarget::new(), real())
                .into_iter()
                .for_each(|why| _ = section.add(Status::Problem, "ptxas", why));
        }
        Err(why) => {
            let is_wanted = |project: &&Project| {
                project.has("rs") && !tooling::needs_of_archs(&project.archs).assembled.is_empty()
            };
            let weight = |project: &Project| {
                if project.is_strict || real().next().is_some() { Status::Problem } else { Status::Warning }
            };
            let unneeded =
                format!("not found, so Rust kernels get PTX, which the driver compiles. {GET_CUDA}");
            missing(
                section,
                "ptxas",
                projects.iter().filter(is_wanted).map(weight).max().unwrap_or(Status::Note),
                &[],
                why,
                unneeded,
            );
        }
    }
}

fn refusals(target: &dyn ComputeTarget, archs: impl Iterator<Item = Arch>) -> BTreeSet<String> {
    archs
        .filter(|arch| arch.vendor() == Vendor::Nvidia)
        .filter_map(|arch| target.check_arch(&arch.to_string()).err())
        .collect()
}
