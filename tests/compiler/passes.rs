//! Runs each file in `passes`. `NAME.ll` and `NAME.CASE.ll` test the pass `NAME`.
//!
//! A file is IR with these comments:
//!
//! | Comment | Meaning |
//! |---|---|
//! | `; run: A B` | Run these passes, in place of the file's own. |
//! | `; for: sm_90 gfx942` | Run once for each architecture, which may be `vulkan`, `x86_64` or `aarch64`. The default is `sm_80`. |
//! | `;\| kernel ..` | A line that describes a kernel, as `cargo warpsmith compile --print-after` writes it. |
//! | `;+ define ..` | A line of the library. |
//! | `; has: TEXT` | A line of the result holds this text, after the line of the last `has`. `..` stands for any text. |
//! | `; lacks: TEXT` | No line between those of the last `has` and the next one holds it. |
//! | `; fails: TEXT` | The passes refuse the module, with this in their message. |

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use warpsmith_build::tooling::Rustc;
use warpsmith_compiler::{CpuArch, Effort, ErrorKind, Goal, Job, Processor, pass_names};
use warpsmith_image::{Gfx, Sm};

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("passes");
    let mut files = Vec::from_iter(folder.read_dir().unwrap().map(|item| item.unwrap().path()));
    files.sort();
    let llvm = Rustc::find().and_then(|rustc| rustc.llvm()).unwrap();
    let mut trials = Vec::from_iter(files.iter().cloned().map(|file| {
        let llvm = llvm.clone();
        Trial::test(file.file_stem().unwrap().display().to_string(), move || run(&file, &llvm))
    }));
    trials.push(Trial::test("every pass has a file", move || every_pass_has_a_file(&files)));
    trials.push(Trial::test("a changed core is refused", move || a_changed_core_is_refused(&llvm)));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn pass_of(file: &Path) -> &str {
    file.file_prefix().unwrap().to_str().unwrap()
}

fn processor(arch: &str) -> Processor {
    if let Some((arch, _)) = CpuArch::ALL.into_iter().find(|(_, name)| *name == arch) {
        return Processor::Cpu { arch, effort: Effort::Fast, symbol: "open".into() };
    }
    if arch == "vulkan" {
        return Processor::Vulkan;
    }
    let amd = || Processor::Amdgpu { arch: Gfx::parse(arch).unwrap(), linker: "not needed".into() };
    Sm::parse(arch).map_or_else(amd, Processor::Nvptx)
}

fn run(file: &Path, llvm: &Path) -> Result<(), Failed> {
    let (text, scratch) = (fs::read_to_string(file)?, tempfile::tempdir()?);
    let comments = |start| text.lines().filter_map(move |line| line.trim().strip_prefix(start));
    let [source, library, output] =
        ["library.ll", "library.bc", "result.ll"].map(|name| scratch.path().join(name));
    if comments(";+").next().is_some() {
        fs::write(&source, Vec::from_iter(comments(";+")).join("\n"))?;
        Job::Library { output: library.clone(), inputs: vec![source], canary: None }.run(llvm)?;
    }
    let passes = comments("; run: ").next().unwrap_or(pass_of(file)).split(' ');
    let goal = Goal::IrAfterOnly(passes.map(String::from).collect());
    for arch in comments("; for: ").next().unwrap_or("sm_80").split(' ') {
        let (goal, processor, library) = (goal.clone(), processor(arch), library.clone());
        let job =
            Job::Module { goal, output: output.clone(), processor, depth: 1, input: file.into(), library };
        match (job.run(llvm), comments("; fails: ").next()) {
            (Ok(()), None) => {
                compare(&text, &fs::read_to_string(&output)?).map_err(|why| format!("{arch}: {why}"))?
            }
            (Err(error), Some(part)) if error.kind != ErrorKind::Bug && holds(&error.message, part) => {}
            (outcome, _) => return Err(format!("{arch}: {outcome:?}").into()),
        }
    }
    Ok(())
}

/// Whether `text` holds the pieces of `pattern` in their order.
fn holds(text: &str, pattern: &str) -> bool {
    pattern.split("..").try_fold(text, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}

fn compare(test: &str, result: &str) -> Result<(), String> {
    let lines = Vec::from_iter(result.lines().filter(|line| !line.starts_with("; ModuleID")));
    let (mut rest, mut lacking, mut has_any) = (&lines[..], Vec::new(), false);
    let refuse = |between: &[&str], lacking: &[&str]| {
        let found = lacking.iter().find(|pattern| between.iter().any(|line| holds(line, pattern)));
        found.map_or(Ok(()), |pattern| Err(format!("`{pattern}` is in:\n{result}")))
    };
    for line in test.lines().map(str::trim) {
        lacking.extend(line.strip_prefix("; lacks: "));
        let Some(pattern) = line.strip_prefix("; has: ") else { continue };
        let found = rest.iter().position(|line| holds(line, pattern));
        let found = found.ok_or_else(|| format!("`{pattern}` is not at its place in:\n{result}"))?;
        refuse(&rest[..found], &std::mem::take(&mut lacking))?;
        (rest, has_any) = (&rest[found + 1..], true);
    }
    if has_any { refuse(rest, &lacking) } else { Err("the file expects nothing".into()) }
}

fn every_pass_has_a_file(files: &[PathBuf]) -> Result<(), Failed> {
    let mut names = ["sm_80", "gfx942", "x86_64", "vulkan"].map(|arch| pass_names(&processor(arch))).concat();
    names.retain(|name| !files.iter().any(|file| pass_of(file) == name.trim_end_matches("-again")));
    if names.is_empty() { Ok(()) } else { Err(format!("no file tests {names:?}").into()) }
}

/// The libraries here are stand-ins. Every build checks the real ones.
fn a_changed_core_is_refused(llvm: &Path) -> Result<(), Failed> {
    let routines = "memcmp fmodf fmod __floatuntisf __floatuntidf __floattisf __floattidf __fixunssfti __fixunsdfti \
        __fixsfti __fixdfti";
    let builtins =
        String::from_iter(routines.split(' ').map(|name| format!("define void @{name}() {{ ret void }}\n")));
    let replacement = "define void @\"warpsmith.replaces.core::option::gone\"() { ret void }";
    let scratch = tempfile::tempdir()?;
    let [source, canary, output] =
        ["library.ll", "canary.ll", "library.bc"].map(|name| scratch.path().join(name));
    fs::write(&canary, "define void @nothing() { ret void }")?;
    for (library, lacking) in [
        (builtins.replace("@fmodf", "@mangled_fmodf"), "`fmodf`"),
        (builtins.clone() + replacement, "`core::option::gone`"),
        (builtins, "the methods of `Zip`"),
    ] {
        fs::write(&source, library)?;
        let job = Job::Library {
            output: output.clone(),
            inputs: vec![source.clone()],
            canary: Some(canary.clone()),
        };
        let error = job.run(llvm).err().ok_or(format!("it passes without {lacking}"))?;
        assert_eq!(error.kind, ErrorKind::Toolchain);
        assert!(holds(&error.message, &format!("relies on {lacking}..not in your code")), "{error}");
    }
    Ok(())
}
