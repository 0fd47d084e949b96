//! Checks what Rust kernels need.

use std::path::{Path, PathBuf};

use warpsmith_build::tooling::{Rustc, TESTED_RUST};
use warpsmith_image::Vendor;

use super::project::Project;
use super::report::{Section, Status};
use crate::environment;

const OLDEST: &str = env!("CARGO_PKG_RUST_VERSION");

pub fn check(projects: &[Project], section: &mut Section) -> Option<Rustc> {
    check_pin(section);
    let rustc = match Rustc::find() {
        Ok(rustc) => rustc,
        Err(why) => {
            section.add(
                Status::Problem,
                "rustc",
                format_args!("{why}\nInstall Rust {OLDEST} or newer, and put `rustc` on PATH"),
            );
            return None;
        }
    };
    let (release, tested) = (rustc.release(), TESTED_RUST.join(" and "));
    let (status, message) = match () {
        _ if is_too_old(release) => {
            (Status::Problem, format!("{release} is older than {OLDEST}. Run `rustup update`"))
        }
        _ if rustc.is_tested() => (Status::Ok, release.into()),
        _ => (Status::Warning, format!("{release} is tried, but Warpsmith is tested with {tested}")),
    };
    section.add(status, "rustc", message).at(&rustc.sysroot);

    let needed = super::weight(projects, "rs");
    let is_for_amd = |project: &Project| {
        warpsmith_build::tooling::needs_of_archs(&project.archs).vendors.contains(&Vendor::Amd)
    };
    let for_amd = if projects.iter().any(is_for_amd) { needed } else { Status::Note };
    for (name, variable, found, weight) in [
        ("rust-src", "WARPSMITH_RUST_SRC", rustc.library(), needed),
        ("LLVM", "WARPSMITH_LLVM", rustc.llvm(), needed),
        ("rust-lld", "WARPSMITH_LLD", rustc.linker(), for_amd),
    ] {
        let origin = environment::variable(variable).map(|(_, origin)| origin);
        match found {
            Ok(path) if origin.is_some() && !path.exists() && path.components().count() > 1 => {
                let message = format!(
                    "{} names nothing that exists. Correct it, or unset it",
                    origin.unwrap_or_default()
                );
                section.add(weight.max(Status::Warning), name, message).at(&path);
            }
            Ok(path) => section
                .add(Status::Ok, name, origin.map_or("found".into(), |by| format!("named by {by}")))
                .at(&path),
            Err(why) => _ = section.add(weight, name, why),
        }
    }
    Some(rustc)
}

/// rustup obeys the file, and so the rest of the checks are of the toolchain that it names.
fn check_pin(section: &mut Section) {
    let here = std::env::current_dir().unwrap_or_default();
    let files = here
        .ancestors()
        .flat_map(|folder| ["rust-toolchain", "rust-toolchain.toml"].map(|name| folder.join(name)));
    let Some((channel, file)) =
        files.into_iter().find(|file: &PathBuf| file.is_file()).and_then(|f| Some((channel(&f)?, f)))
    else {
        return;
    };
    let (status, message) = match is_too_old(&channel) {
        true => (
            Status::Problem,
            format!(
                "it pins Rust {channel}. Name {OLDEST} or newer there, or delete it: kernels need no pin"
            ),
        ),
        false => (Status::Ok, format!("it pins Rust {channel}")),
    };
    section.add(status, "rust-toolchain", message).at(&file);
}

/// The older form of the file has only the name.
fn channel(file: &Path) -> Option<String> {
    match environment::read_toml(file) {
        Ok(table) => Some(table.get("toolchain")?.get("channel")?.as_str()?.into()),
        Err(_) => Some(
            std::fs::read_to_string(file).ok()?.trim_start_matches('\u{feff}').lines().next()?.trim().into(),
        ),
    }
}

/// A name that is no number, such as `stable`, is not.
fn is_too_old(release: &str) -> bool {
    let series = |text: &str| {
        let mut numbers = text.split(['.', '-']).map(|number| number.parse::<u32>().ok());
        numbers.next()?.zip(numbers.next()?)
    };
    series(release).is_some_and(|own| Some(own) < series(OLDEST))
}
