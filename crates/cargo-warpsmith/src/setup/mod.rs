//! `setup`: installs rust-src and nvcc where a build finds them.

mod installer;
mod packages;
mod staging;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use staging::Staging;
use warpsmith_build::tooling::{self, RUST_LIBRARY, Rustc};

use crate::failure::{Exit, Failure, IoContext, Result};
use crate::{environment, output};

/// Install rust-src, which Rust kernels need, and on request nvcc
#[derive(clap::Args)]
pub struct Arguments {
    /// Also install nvcc, ptxas and nvdisasm from NVIDIA's wheels (300 MB), unless an nvcc is found
    #[arg(long)]
    nvcc: bool,
}

const CONDAS: [&str; 3] = ["micromamba", "mamba", "conda"];
const PYTHONS: [&str; 2] = ["python3", "python"];

pub fn run(arguments: &Arguments) -> Result {
    let rustc =
        Rustc::find().map_err(|why| Exit::MissingTool.because(format!("{why}. Install Rust first")))?;
    let find = || Ok(format!("rust-src {} in {}", rustc.release(), rustc.library()?.display()));
    let rust_src = provide("WARPSMITH_RUST_SRC", find, |staging| install_rust_src(&rustc, staging));
    if !arguments.nvcc {
        return rust_src;
    }
    let find = || {
        tooling::cuda_version("nvcc", None)
            .map(|(path, version)| format!("nvcc {version} at {}", path.display()))
    };
    // One does not need the other.
    match (rust_src, provide("NVCC", find, install_nvcc)) {
        (Err(first), Err(second)) => {
            Err(first.exit.because(format!("{}\n{}", first.message, second.message)))
        }
        (first, second) => first.and(second),
    }
}

/// Installs a tool, unless a build would `find` it. `variable` is the one that names the tool.
fn provide(
    variable: &str,
    find: impl Fn() -> std::result::Result<String, String>,
    install: impl FnOnce(&Staging) -> Result,
) -> Result {
    let (verb, found) = match find() {
        Ok(found) => ("Found", found),
        // A build would not look any further.
        Err(why) if environment::variable(variable).is_some() => return Err(Exit::Usage.because(why)),
        Err(_) => {
            let staging = Staging::lock()?;
            if find().is_err() {
                install(&staging)?;
            }
            (
                "Installed",
                find().map_err(|why| format!("it is installed, but a build would still fail: {why}"))?,
            )
        }
    };
    output::status(verb, found);
    Ok(())
}

fn install_rust_src(rustc: &Rustc, staging: &Staging) -> Result {
    let (release, mut failures) = (rustc.release(), Vec::new());
    let what = format!("rust-src {release}");
    if let Some(toolchain) = rustups_name(&rustc.sysroot) {
        let mut rustup = environment::command("rustup");
        rustup.args(["component", "add", "rust-src", "--toolchain"]).arg(toolchain);
        match installer::run(rustup, &what) {
            Some(Ok(())) => return staging.announce(),
            failed => failures.extend(failed.and_then(std::result::Result::err)),
        }
    }
    let package = format!("rust-src=={release}");
    let arguments = |folder: &Path| packages::conda(folder, &["--no-deps", &package]);
    let check = |library: &Path| library.join("core/src/lib.rs").is_file();
    let place = tooling::installed_rust_src(release).map(|root| root.join(RUST_LIBRARY));
    let recipe = Recipe {
        what: &what,
        programs: &CONDAS,
        arguments: &arguments,
        part: RUST_LIBRARY,
        check: &check,
        place,
    };
    recipe.follow(staging, failures).map_err(|Failure { exit, message }| {
        let cause = if exit == Exit::MissingTool { format!("no rustup manages this Rust, and {message}") } else { message };
        exit.because(format!(
            "cannot install {what}: {cause}\nInstall your system's rust-src package, and set WARPSMITH_RUST_SRC to its \
             `library` folder if that is not in the toolchain"
        ))
    })
}

/// rustup keeps each toolchain in a folder of its name, and notes there where its components come from.
fn rustups_name(sysroot: &Path) -> Option<&std::ffi::OsStr> {
    sysroot.file_name().filter(|_| sysroot.join("lib/rustlib/multirust-channel-manifest.toml").is_file())
}

fn install_nvcc(staging: &Staging) -> Result {
    if cfg!(target_os = "macos") {
        return Err(Exit::Usage.because("NVIDIA makes no nvcc for macOS. Leave out `--nvcc`"));
    }
    let arguments = |folder: &Path| packages::pip(folder, &packages::CUDA_WHEELS);
    let check = |root: &Path| {
        Command::new(root.join("bin/nvcc")).arg("--version").output().is_ok_and(|o| o.status.success())
    };
    let (part, place) = (packages::CUDA_ROOT, tooling::installed_cuda());
    let recipe =
        Recipe { what: "nvcc", programs: &PYTHONS, arguments: &arguments, part, check: &check, place };
    recipe.follow(staging, Vec::new()).map_err(|Failure { exit, message }| {
        exit.because(format!(
            "cannot install nvcc: {message}\nThis needs Python with pip, such as Debian's python3-pip. Or install the \
             CUDA toolkit, and set CUDA_HOME to its folder"
        ))
    })
}

/// How a package tool provides a folder.
struct Recipe<'a> {
    what: &'a str,
    /// The first that exists is used.
    programs: &'a [&'a str],
    /// Those that install into a folder.
    arguments: &'a dyn Fn(&Path) -> Vec<OsString>,
    /// What is kept of that folder.
    part: &'a str,
    /// Whether that is whole.
    check: &'a dyn Fn(&Path) -> bool,
    place: Option<PathBuf>,
}

impl Recipe<'_> {
    /// `failures` are those of other ways that were tried.
    fn follow(self, staging: &Staging, mut failures: Vec<String>) -> Result {
        let folder = staging.folder()?;
        let (prefix, temporary) = (folder.path().join("prefix"), folder.path().join("temporary"));
        std::fs::create_dir(&temporary).cannot("create", &temporary)?;
        let outcome = self.programs.iter().find_map(|program| {
            let mut command = environment::command(program);
            // What an interrupted download leaves then goes with the rest.
            command
                .args((self.arguments)(&prefix))
                .env("TMPDIR", &temporary)
                .env("PIP_ROOT_USER_ACTION", "ignore");
            installer::run(command, self.what)
        });
        let whole = prefix.join(self.part);
        match outcome {
            Some(Ok(())) if (self.check)(&whole) => {
                return staging.commit(&whole, &self.place.expect("the staging folder is beside it"));
            }
            Some(Ok(())) => {
                failures.push(format!("the installer reported success, but left no whole {}", self.what))
            }
            Some(Err(why)) => failures.push(why),
            None if failures.is_empty() => {
                return Err(
                    Exit::MissingTool.because(format!("none of {} is on PATH", self.programs.join(", ")))
                );
            }
            None => {}
        }
        Err(failures.join("\n").into())
    }
}
