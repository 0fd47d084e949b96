//! Runs a job in a child process, because LLVM ends its process on some errors.
//!
//! A build script cannot depend on an executable, so the child is the current program again. It takes
//! over before `main`, which is the user's and must not run twice.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use warpsmith_image::{Gfx, Sm};

use crate::{CpuArch, Effort, Error, ErrorKind, Goal, Job, Processor, Result};

/// The job travels in the variables `WARPSMITH_LINK_0`, `_1` and so on: not every C library has
/// arguments ready before `main`.
const VARIABLE: &str = "WARPSMITH_LINK_";

/// Stands for a path that is left out. Windows has no empty variables.
const NONE: &str = "-";

/// The child's exit code for the first kind of error. LLVM itself exits with 1.
const FIRST_CODE: i32 = 10;

pub fn spawn(job: &Job, llvm: &Path) -> Result {
    std::hint::black_box(&BEFORE_MAIN);
    let words = std::iter::once(llvm.into()).chain(encode(job));
    let run = |program| {
        let variables = words.enumerate().map(|(index, word)| (format!("{VARIABLE}{index}"), word));
        Command::new(program).envs(variables).stdin(Stdio::null()).output()
    };
    let output = (std::env::current_exe().and_then(run))
        .map_err(|error| ErrorKind::System.because(format!("cannot start the compiler: {error}")))?;
    let printed = String::from_utf8_lossy(&output.stderr);
    // LLVM warns of a processor that it does not know, and the error then says the same.
    let message = Vec::from_iter(printed.lines().filter(|line| !line.starts_with("warning: "))).join("\n");
    let code = output.status.code();
    match ErrorKind::ALL.into_iter().find(|kind| code == Some(FIRST_CODE + *kind as i32)) {
        _ if output.status.success() => Ok(()),
        Some(kind) => Err(Error { kind, message }),
        // That is how a back end refuses, for example, inline assembly.
        None if code == Some(1) && !message.is_empty() => Err(ErrorKind::Refused.because(message)),
        None => Err(ErrorKind::System.because(format!(
            "the compiler ended with {}. If it was killed, it probably ran out of memory\n{printed}",
            output.status
        ))),
    }
}

fn encode(job: &Job) -> Vec<OsString> {
    match job {
        Job::Library { output, inputs, canary } => {
            let canary = canary.as_ref().map_or(NONE.into(), Into::into);
            ["library".into(), output.into(), canary]
                .into_iter()
                .chain(inputs.iter().map(Into::into))
                .collect()
        }
        Job::Module { goal, output, processor, depth, input, library } => {
            let goal = match goal {
                Goal::Image => "image".into(),
                Goal::ImageOrParts => "parts".into(),
                Goal::Part(number) => format!("part {number}"),
                Goal::IrAfter(pass) => format!("after {pass}"),
                Goal::IrAfterOnly(passes) => format!("only {}", passes.join(" ")),
            };
            let mut words =
                vec![goal.into(), output.into(), depth.to_string().into(), input.into(), library.into()];
            match processor {
                Processor::Nvptx(arch) => words.extend(["nvptx".into(), arch.to_string().into()]),
                Processor::Amdgpu { arch, linker } => {
                    words.extend(["amdgpu".into(), arch.to_string().into(), linker.into()]);
                }
                Processor::Vulkan => words.extend(["structured", "vulkan"].map(Into::into)),
                Processor::Metal => words.extend(["structured", "metal"].map(Into::into)),
                Processor::Cpu { arch, effort, symbol } => {
                    let (arch, effort) = (CpuArch::ALL[*arch as usize].1, Effort::ALL[*effort as usize].1);
                    words.extend(["cpu", arch, effort, symbol].map(Into::into));
                }
            }
            words
        }
    }
}

fn decode(words: &[OsString]) -> Option<Job> {
    let [kind, output, rest @ ..] = words else { return None };
    let goal = match (kind.to_str()?, rest) {
        ("library", [canary, inputs @ ..]) => {
            let (inputs, canary) =
                (inputs.iter().map(Into::into).collect(), (canary != NONE).then(|| canary.into()));
            return Some(Job::Library { output: output.into(), inputs, canary });
        }
        ("image", _) => Goal::Image,
        ("parts", _) => Goal::ImageOrParts,
        (other, _) => match other.split_once(' ')? {
            ("part", number) => Goal::Part(number.parse().ok()?),
            ("after", pass) => Goal::IrAfter(pass.into()),
            (_, passes) => Goal::IrAfterOnly(passes.split_whitespace().map(String::from).collect()),
        },
    };
    let [depth, input, library, target, arch, details @ ..] = rest else { return None };
    let processor = match (target.to_str()?, details) {
        ("nvptx", []) => Processor::Nvptx(Sm::parse(arch.to_str()?)?),
        ("amdgpu", [linker]) => {
            Processor::Amdgpu { arch: Gfx::parse(arch.to_str()?)?, linker: linker.into() }
        }
        ("structured", []) if arch == "vulkan" => Processor::Vulkan,
        ("structured", []) => Processor::Metal,
        ("cpu", [effort, symbol]) => Processor::Cpu {
            arch: CpuArch::ALL.into_iter().find(|(_, name)| arch == name)?.0,
            effort: Effort::ALL.into_iter().find(|(_, name)| effort == name)?.0,
            symbol: symbol.to_str()?.into(),
        },
        _ => return None,
    };
    let (depth, [output, input, library]) =
        (depth.to_str()?.parse().ok()?, [output, input, library].map(Into::into));
    Some(Job::Module { goal, output, processor, depth, input, library })
}

#[used]
#[cfg_attr(all(unix, not(target_vendor = "apple")), unsafe(link_section = ".init_array"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
static BEFORE_MAIN: extern "C" fn() = take_over_if_child;

extern "C" fn take_over_if_child() {
    let words: Vec<_> = (0..).map_while(|index| std::env::var_os(format!("{VARIABLE}{index}"))).collect();
    let Some((llvm, job)) = words.split_first() else { return };
    let (llvm, job) = (PathBuf::from(llvm), decode(job));
    // LLVM recurses deeply on large functions.
    let worker = std::thread::Builder::new().stack_size(256 << 20);
    let outcome = worker
        .spawn(move || job.ok_or_else(|| ErrorKind::Bug.because("the job is garbled"))?.run_here(&llvm));
    let error = match outcome.map(std::thread::JoinHandle::join) {
        Ok(Ok(Ok(()))) => std::process::exit(0),
        Ok(Ok(Err(error))) => error,
        Ok(Err(_)) => ErrorKind::Bug.because("its compiler panicked"),
        Err(error) => ErrorKind::System.because(format!("cannot start the compiler's thread: {error}")),
    };
    eprintln!("{error}");
    std::process::exit(FIRST_CODE + error.kind as i32);
}
