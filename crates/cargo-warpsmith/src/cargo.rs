//! Asks Cargo about the project here, and has it run the build scripts.

use std::io::{BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::Deserialize;
use warpsmith_build::tooling::{PROGRESS_VARIABLE, Step};

use crate::environment;
use crate::failure::{Exit, Failure, IoContext, Result};
use crate::progress::Progress;

#[derive(clap::Args)]
#[command(next_help_heading = "Project")]
pub struct Selection {
    /// A package of the workspace. The default is those that `cargo build` would build here
    #[arg(short, long, value_name = "NAME")]
    package: Vec<String>,
}

/// The options that go on to Cargo.
#[derive(clap::Args)]
#[command(next_help_heading = "Project")]
pub struct Options {
    #[command(flatten)]
    pub selection: Selection,
    /// Features to turn on
    #[arg(short = 'F', long, value_name = "LIST")]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    no_default_features: bool,
    /// Keep Cargo off the network
    #[arg(long)]
    offline: bool,
    /// Refuse to change Cargo.lock
    #[arg(long)]
    locked: bool,
}

#[derive(Deserialize)]
pub struct Package {
    id: String,
    pub name: String,
    manifest_path: PathBuf,
    pub targets: Vec<Target>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
pub struct Target {
    kind: Vec<String>,
    pub src_path: PathBuf,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    workspace_default_members: Vec<String>,
}

/// That of a build script which has run.
#[derive(Deserialize)]
struct Message {
    package_id: String,
    out_dir: PathBuf,
}

impl Package {
    pub fn root(&self) -> &Path {
        self.manifest_path.parent().expect("a file is in a folder")
    }

    pub fn build_script(&self) -> Option<&Path> {
        self.targets.iter().find(|target| target.is_build_script()).map(|target| &*target.src_path)
    }

    pub fn depends_on(&self, name: &str) -> bool {
        self.dependencies.iter().any(|dependency| dependency.name == name)
    }
}

impl Target {
    pub fn is_build_script(&self) -> bool {
        self.kind == ["custom-build"]
    }
}

pub fn command() -> Command {
    environment::command(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

fn cannot_run(error: std::io::Error) -> Failure {
    Exit::MissingTool.because(format!("cannot run Cargo: {error}. Install Rust, and put `cargo` on PATH"))
}

fn is_in_a_project() -> bool {
    std::env::current_dir().unwrap_or_default().ancestors().any(|folder| folder.join("Cargo.toml").is_file())
}

impl Selection {
    /// Whether a package is named, or there is a project here.
    pub fn is_of_a_project(&self) -> bool {
        !self.package.is_empty() || is_in_a_project()
    }

    pub fn packages(&self) -> Result<Vec<Package>> {
        if !is_in_a_project() {
            return Err(Exit::Usage.because(
                "there is no Cargo.toml here or above. Go to a project, or start one with `cargo warpsmith new NAME`",
            ));
        }
        let mut cargo = command();
        // Asking must not make rustup download the toolchain that a project names.
        cargo
            .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
            .env("RUSTUP_AUTO_INSTALL", "0");
        let output = cargo.output().map_err(cannot_run)?;
        let Metadata { mut packages, workspace_default_members } = serde_json::from_slice(&output.stdout)
            .map_err(|_| {
                format!("Cargo cannot read the project:\n{}", String::from_utf8_lossy(&output.stderr).trim())
            })?;
        if let Some(name) = self.package.iter().find(|name| packages.iter().all(|known| known.name != **name))
        {
            let known = Vec::from_iter(packages.iter().map(|package| &*package.name)).join(", ");
            return Err(Exit::Usage.because(format!("the workspace has no package `{name}`, only {known}")));
        }
        packages.retain(|package| match self.package.is_empty() {
            true => workspace_default_members.contains(&package.id),
            false => self.package.contains(&package.name),
        });
        Ok(packages)
    }
}

impl Options {
    /// Returns those of `packages` that have kernels, each with the folder of its images.
    ///
    /// The others are checked too, because they may turn on features.
    pub fn check(
        &self,
        packages: Vec<Package>,
        variables: &[(&str, &str)],
    ) -> Result<Vec<(Package, PathBuf)>> {
        let none = || {
            Exit::Usage.because(
                "no package here builds kernels in its build.rs. Name one with `--package`, or start one with \
                 `cargo warpsmith new NAME`",
            )
        };
        if packages.iter().all(|package| package.build_script().is_none()) {
            return Err(none());
        }
        let mut cargo = command();
        cargo.args(["check", "--message-format=json-render-diagnostics"]).envs(variables.iter().copied());
        cargo.args(packages.iter().flat_map(|package| ["--package", &package.id]));
        cargo.args(self.features.iter().flat_map(|list| ["--features", list]));
        let switches = [
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
            ("--offline", self.offline),
            ("--locked", self.locked),
        ];
        cargo.args(switches.iter().filter(|(_, is_on)| *is_on).map(|(switch, _)| switch));

        let messages = run_with_progress(&mut cargo)?;
        let messages =
            Vec::from_iter(messages.lines().filter_map(|line| serde_json::from_str::<Message>(line).ok()));
        let with_images = |package: Package| {
            let folder =
                messages.iter().find(|message| message.package_id == package.id)?.out_dir.join("warpsmith");
            folder.is_dir().then_some((package, folder))
        };
        Some(Vec::from_iter(packages.into_iter().filter_map(with_images)))
            .filter(|all| !all.is_empty())
            .ok_or_else(none)
    }
}

/// Returns the standard output. The build scripts append their steps to a file, which this follows.
fn run_with_progress(cargo: &mut Command) -> Result<String> {
    let temporary = std::env::temp_dir();
    let steps = tempfile::NamedTempFile::new().cannot("create a file in", &temporary)?;
    let mut messages = tempfile::tempfile().cannot("create a file in", &temporary)?;
    let has_colour = anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never;
    cargo
        .arg(if has_colour { "--color=always" } else { "--color=never" })
        .env(PROGRESS_VARIABLE, steps.path());
    cargo.stdout(messages.try_clone().cannot("open a file in", &temporary)?).stderr(Stdio::piped());
    let mut child = cargo.spawn().map_err(cannot_run)?;

    let (progress, stderr) = (Progress::new("Kernels"), child.stderr.take().expect("it is piped"));
    let (mut reader, mut line) = (BufReader::new(steps.as_file()), String::new());
    let status = std::thread::scope(|scope| {
        scope.spawn(|| {
            let lines = BufReader::new(stderr).split(b'\n').map_while(std::io::Result::ok);
            lines.for_each(|line| progress.say(String::from_utf8_lossy(&line)));
        });
        loop {
            let status = child.try_wait();
            while reader.read_line(&mut line).is_ok() && line.ends_with('\n') {
                Step::parse(std::mem::take(&mut line).trim_end_matches('\n'))
                    .inspect(|step| progress.step(step));
            }
            match status.transpose() {
                Some(status) => break status,
                None => std::thread::sleep(Duration::from_millis(50)),
            }
        }
    });
    if !status.is_ok_and(|status| status.success()) {
        return Err("the project does not build. Cargo's messages above say why".to_owned().into());
    }
    let mut text = String::new();
    messages
        .rewind()
        .and_then(|()| messages.read_to_string(&mut text))
        .cannot("read a file in", &temporary)?;
    Ok(text)
}
