//! Checks the settings of each package, and notes what its build needs.

use std::path::{Path, PathBuf};

use indicatif::HumanBytes;
use warpsmith_build::tooling;
use warpsmith_image::{ArchRequest, Vendor, parse_archs};

use super::gating;
use super::report::{Section, Status};
use crate::cargo::Package;
use crate::environment;
use crate::output::count;
use crate::script::{self, Call};

const EXTENSIONS: [&str; 5] = ["rs", "cu", "hip", "cl", "metal"];
/// Those of `Build` whose argument matters here.
const METHODS: [&str; 5] = ["archs", "dir", "file", "min_arch", "rust"];

/// What a package's build needs. Outside a project there is one, which stands for a new package.
#[derive(Default)]
pub struct Project {
    /// Each with the extension of its compiler.
    files: Vec<(PathBuf, String)>,
    pub archs: Vec<ArchRequest>,
    pub nvcc: Option<PathBuf>,
    pub wrapper: Option<PathBuf>,
    pub cpu_fallback: bool,
    pub is_strict: bool,
    has_prebuilt: bool,
}

impl Project {
    pub fn has(&self, extension: &str) -> bool {
        self.files.iter().any(|(_, own)| own == extension)
    }

    /// How much it matters that the compiler of the files with this extension is missing.
    pub fn weight(&self, extension: &str) -> Status {
        let own = || self.files.iter().filter(|(_, own)| own == extension);
        let has_twin = |(path, own): &(PathBuf, String)| {
            self.files
                .iter()
                .any(|(other, theirs)| theirs != own && other.with_extension("") == path.with_extension(""))
        };
        let vendor =
            [("cu", Vendor::Nvidia), ("hip", Vendor::Amd)].into_iter().find(|(own, _)| *own == extension);
        let is_asked_for =
            vendor.is_some_and(|(_, vendor)| tooling::needs_of_archs(&self.archs).vendors.contains(&vendor));
        let can_do_without = self.has_prebuilt || own().all(has_twin) && !self.is_strict && !is_asked_for;
        let is_for_another_system = extension == "metal" && !cfg!(target_os = "macos");
        match () {
            _ if !self.has(extension)
                || is_for_another_system && (self.has_prebuilt || own().all(has_twin)) =>
            {
                Status::Note
            }
            _ if can_do_without => Status::Warning,
            _ => Status::Problem,
        }
    }
}

pub fn check(packages: &[Package], section: &mut Section) -> Vec<Project> {
    let packages =
        packages.iter().filter(|p| ["warpsmith", "warpsmith-build"].iter().any(|name| p.depends_on(name)));
    let mut projects = Vec::from_iter(packages.map(|package| check_package(package, section)));
    if projects.is_empty() {
        section.add(Status::Note, "package", "none here uses Warpsmith, so this checks for a new one");
        projects.push(Project { files: vec![(PathBuf::new(), "rs".into())], ..Project::default() });
    }

    if let Some((list, origin)) = environment::variable("WARPSMITH_ARCHS") {
        let archs = check_archs(&list, &origin, section);
        projects.iter_mut().filter(|_| !archs.is_empty()).for_each(|project| project.archs = archs.clone());
    }
    for name in ["WARPSMITH_STRICT", "WARPSMITH_LINE_INFO", "WARPSMITH_PREBUILD"] {
        let Some((value, origin)) = environment::variable(name) else { continue };
        match tooling::check_switch(name, false) {
            Ok(is_on) => {
                projects
                    .iter_mut()
                    .filter(|_| name == "WARPSMITH_STRICT")
                    .for_each(|project| project.is_strict = is_on);
                section.add(Status::Ok, "setting", format_args!("{origin} is {value}"))
            }
            Err(why) => section.add(Status::Problem, "setting", why.replacen(name, &origin, 1)),
        };
    }
    match tooling::check_cache() {
        Ok(usage) => {
            let size = format!("{} of {}", HumanBytes(usage.bytes), HumanBytes(usage.limit));
            section.add(Status::Ok, "cache", size).at(&usage.folder);
        }
        Err(tooling::CacheFault { message, fails_builds }) => {
            section.add(if fails_builds { Status::Problem } else { Status::Warning }, "cache", message);
        }
    }
    projects
}

fn check_package(package: &Package, section: &mut Section) -> Project {
    let (root, mut project) = (package.root(), Project::default());
    section.add(Status::Ok, "package", &package.name).at(root);
    if let Some(script) = package.build_script().filter(|_| package.depends_on("warpsmith-build")) {
        match script::calls(script) {
            Some(calls) => calls.iter().for_each(|call| project.take(call, root, script, section)),
            None => section
                .add(Status::Problem, "build script", "it is not Rust. `cargo check` says why")
                .at(script),
        }
    }
    project.files.sort();
    project.files.dedup();
    let counts = EXTENSIONS
        .map(|extension| (extension, project.files.iter().filter(|(_, own)| own == extension).count()));
    let counts =
        counts.iter().filter(|(_, n)| *n > 0).map(|(extension, n)| count(*n, &format!(".{extension} file")));
    if !project.files.is_empty() {
        section.add(Status::Ok, "kernels", Vec::from_iter(counts).join(", "));
    }

    let roots =
        package.targets.iter().filter(|target| !target.is_build_script()).map(|target| &*target.src_path);
    for (file, line) in gating::ungated(roots) {
        let place = file.strip_prefix(root).unwrap_or(&file).display();
        let message = format!(
            "{place}:{line} has `extern \"gpu-kernel\"`, which exists only on nvptx64 and amdgpu, so the host build \
             fails.\nUse `#[kernel]`, or put `#[cfg(any(target_arch = \"nvptx64\", target_arch = \"amdgpu\"))]` on it"
        );
        section.add(Status::Problem, "gpu-kernel", message).at(&file);
    }
    project
}

impl Project {
    fn take(
        &mut self,
        Call { method, value, line }: &Call,
        root: &Path,
        script: &Path,
        section: &mut Section,
    ) {
        let origin =
            format!("`.{method}(..)` at {}:{line}", script.strip_prefix(root).unwrap_or(script).display());
        self.has_prebuilt |= method == "prebuilt";
        let Some(value) = value else {
            if METHODS.contains(&&**method) {
                self.files.extend((method == "rust").then(|| (PathBuf::new(), "rs".into())));
                section.add(
                    Status::Note,
                    "build script",
                    format_args!("{origin} has a computed argument, which is not checked"),
                );
            }
            return;
        };
        let path = root.join(value);
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        // A bare name is looked for on PATH.
        let program =
            || Some(if Path::new(value).components().count() > 1 { path.clone() } else { value.into() });
        let mut refuse =
            |status, why: String| _ = section.add(status, "build script", format_args!("{origin}: {why}"));
        match &**method {
            "archs" => self.archs = check_archs(value, &origin, section),
            "min_arch" => drop(check_archs(value, &origin, section)),
            "strict" => self.is_strict = value == "true",
            "cpu_fallback" => self.cpu_fallback = value == "true",
            "nvcc" => self.nvcc = program(),
            "wrapper" => self.wrapper = program(),
            "rust" | "file" if EXTENSIONS.contains(&&*extension) => {
                if !path.is_file() {
                    refuse(
                        Status::Problem,
                        format!("there is no file {value}. Paths start at the package's root"),
                    );
                }
                self.files.push((path, extension));
            }
            "dir" if !path.exists() => {
                refuse(Status::Warning, format!("there is no folder {value}. Create it, or remove the call"))
            }
            "dir" => match tooling::files_below(&path) {
                Ok(files) => self.files.extend(files),
                Err(why) => refuse(Status::Problem, why),
            },
            _ => {}
        }
    }
}

fn check_archs(list: &str, origin: &str, section: &mut Section) -> Vec<ArchRequest> {
    let archs = parse_archs(list, origin);
    match &archs {
        Ok(_) => section.add(Status::Ok, "architectures", format_args!("`{list}` in {origin}")),
        Err(error) => section.add(Status::Problem, "architectures", error),
    };
    archs.unwrap_or_default()
}
