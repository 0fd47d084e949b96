//! `compile`: one file to its images, without building a project.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde_json::json;
use warpsmith_build::Source;
use warpsmith_build::tooling::{self, Compile, CompileError, Compiled, Rustc, Written};
use warpsmith_image::{ArchRequest, parse_archs};

use crate::failure::{Exit, Result};
use crate::progress::Progress;
use crate::{environment, inspect, output, script};

/// Compile one file of kernels to its images, without building a project
#[derive(clap::Args)]
pub struct Arguments {
    /// A .rs, .cu, .hip, .cl or .metal file
    file: PathBuf,
    /// The architectures, such as "sm_80,90a", "vulkan", "metal" or "all". The default is that of a build
    #[arg(long, value_name = "LIST")]
    arch: Vec<String>,
    /// The folder for the images and their signatures
    #[arg(short, long, value_name = "FOLDER", required_unless_present = "print_after")]
    out: Option<PathBuf>,
    /// Print the LLVM IR of a Rust file after this pass of the compiler, for the first architecture, and write no image
    #[arg(long, value_name = "PASS", conflicts_with_all = ["out", "json"])]
    print_after: Option<String>,
    /// Add a folder of headers
    #[arg(short = 'I', long, value_name = "FOLDER")]
    include: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Put source lines in the code
    #[arg(long)]
    line_info: bool,
    /// How many compilers run at once. The default is one for each core
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Further arguments of the compiler
    #[arg(last = true)]
    flags: Vec<String>,
}

const LANGUAGES: [&str; 4] = ["cu", "hip", "cl", "metal"];

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { file, arch, out, print_after, line_info, jobs, json, flags, .. } = arguments;
    let (source, archs) = (arguments.source()?, archs(arch)?);
    if let Some(out) = out.as_ref().filter(|out| out.exists() && !out.is_dir()) {
        return Err(Exit::Usage.because(format!("{} is a file. Give `--out` a folder", out.display())));
    }
    if file.extension().is_some_and(|extension| extension == "rs") {
        check_rustc()?;
    }
    use_jobs(*jobs);
    let progress = Progress::new("Compiling");
    tooling::PROGRESS_LISTENER.get_or_init(|| Box::new(move |step| progress.step(&step)));

    let package = package_of(file);
    let compile = Compile {
        source,
        package: package.as_ref().map(|(folder, names)| (&**folder, &names[..])),
        flags,
        archs: &archs,
        are_archs_its_own: !arch.is_empty(),
        line_info: *line_info,
    };
    let failure = |error| match error {
        CompileError::Request(why) => Exit::Usage.because(why),
        CompileError::Tool(why) => Exit::MissingTool.because(why),
        CompileError::Failed(why) => Exit::Failed.because(why),
    };
    let Some(out) = out else {
        return output::print(
            &compile.ir_after(print_after.as_deref().unwrap_or_default()).map_err(failure)?,
        );
    };
    let Compiled { images, warnings } = compile.run(out).map_err(failure)?;
    warnings.iter().for_each(output::warn);
    if images.iter().all(|image| image.kernels.is_empty()) {
        output::warn(format_args!("{} has no kernel for these architectures", file.display()));
    }
    if !json {
        return output::print(&String::from_iter(
            images.iter().map(|image| format!("{}\n", image.path.display())),
        ));
    }
    let describe = |Written { path, arch, format, kernels }: &Written| {
        let (path, format) = (path.to_string_lossy(), inspect::format_name(*format));
        json!({ "path": path, "arch": arch.to_string(), "format": format, "kernels": kernels })
    };
    output::print_json(
        &json!({ "images": Vec::from_iter(images.iter().map(describe)), "warnings": warnings }),
    )
}

/// The folder of the package around `file`, if that has Rust kernels, with the device dependencies that it names.
fn package_of(file: &Path) -> Option<(PathBuf, Vec<String>)> {
    let file = std::path::absolute(file).ok()?;
    let folder = file.ancestors().find(|folder| folder.join("Cargo.toml").is_file())?;
    let calls = script::calls(&folder.join("build.rs"))?;
    calls.iter().find(|call| call.method == "rust")?;
    let names =
        calls.into_iter().filter(|call| call.method == "device_dependency").filter_map(|call| call.value);
    Some((folder.into(), names.collect()))
}

pub fn use_jobs(jobs: Option<NonZeroUsize>) {
    tooling::use_jobs(jobs.or(std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN));
}

/// Those of `--arch`, or without it those of `WARPSMITH_ARCHS`.
pub fn archs(lists: &[String]) -> Result<Vec<ArchRequest>> {
    let (list, origin) = match lists {
        [] => environment::variable("WARPSMITH_ARCHS").unwrap_or_default(),
        _ => (lists.join(","), "--arch".into()),
    };
    match parse_archs(&list, &origin).map_err(|error| Exit::Usage.because(error))? {
        none if none.is_empty() && !lists.is_empty() => {
            Err(Exit::Usage.because("`--arch` is empty. Name an architecture, such as sm_90"))
        }
        archs => Ok(archs),
    }
}

impl Arguments {
    /// The build's own refusals speak of build.rs, so those that a command line can cause come first.
    fn source(&self) -> Result<Source> {
        let (file, extension) = (self.file.display(), self.file.extension().unwrap_or_default());
        let refuse = |why: String| Err(Exit::Usage.because(why));
        if !self.file.is_file() {
            return refuse(format!("there is no file {file}. Name one file of kernels"));
        } else if extension == "rs" && !(self.include.is_empty() && self.define.is_empty()) {
            return refuse(format!(
                "{file} is Rust, which takes no -I or -D. Set a `cfg` with `-- --cfg NAME`"
            ));
        } else if extension != "rs" && !LANGUAGES.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            return refuse(format!("no compiler takes {file}. Name a .rs, .cu, .hip, .cl or .metal file"));
        } else if let Some(folder) = self.include.iter().find(|folder| !folder.is_dir()) {
            return refuse(format!("there is no include folder {}. Correct that -I", folder.display()));
        }
        let source = self.include.iter().fold(Source::new(&self.file), Source::include);
        let defines = self.define.iter().map(|define| define.split_once('=').unwrap_or((define, "1")));
        Ok(defines.fold(source, |source, (name, value)| source.define(name, value)))
    }
}

/// `#[kernel]` is in this program as a compiled macro, which only the rustc that built it can load.
fn check_rustc() -> Result {
    let (rustc, own) = (Rustc::find().map_err(|why| Exit::MissingTool.because(why))?, env!("BUILT_WITH"));
    match rustc.version.lines().next().unwrap_or_default() {
        found if found == own => Ok(()),
        found => Err(Exit::MissingTool.because(format!(
            "this command was built with {own}, and needs that one for Rust files, but here is {found}. Install \
             cargo-warpsmith again with `cargo install --force`, or set RUSTC to the other rustc"
        ))),
    }
}
