//! Times builds of CUDA C++ beside cudaforge's, in packages of their own. It reads `/proc`, so it needs Linux.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::workspace::Workspace;
use crate::{Result, tools};

const ROUNDS: usize = 3;
const TICKS_PER_SECOND: f64 = 100.0;
const CANDLE_FLAGS: [&str; 3] = ["--expt-relaxed-constexpr", "-std=c++17", "-O3"];

/// cudarc with no more than it takes to launch a kernel.
const CUDARC: &str = r#"cudarc = { version = "=0.19.10", default-features = false, features = ["std", "driver", "nvrtc", "dynamic-loading", "cuda-13000"] }"#;

/// Appended to our build script, which then tells its own CPU time in ticks and its peak memory in KiB.
const SELF_REPORT: &str = r#"
    let read = |name| std::fs::read_to_string(format!("/proc/self/{name}")).unwrap();
    let ticks: u64 = read("stat").rsplit(')').next().unwrap().split(' ').skip(12).take(2).map(|n| n.parse::<u64>().unwrap()).sum();
    let peak = read("status").split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().to_owned();
    std::fs::write(std::env::var("REPORT").unwrap(), format!("{ticks} {peak}")).unwrap();
"#;

struct Package<'a> {
    workspace: &'a Workspace,
    root: PathBuf,
}

impl<'a> Package<'a> {
    /// A library whose `native` folder is built for sm_90a, which is what cudaforge makes of 90.
    fn new(workspace: &'a Workspace, is_ours: bool, flags: &[&str], more_script: &str) -> Result<Self> {
        let root = workspace.target.join("build-time").join(if is_ours { "ours" } else { "peer" });
        let _ = fs::remove_dir_all(&root);
        ["src", "native"].iter().try_for_each(|folder| fs::create_dir_all(root.join(folder)))?;
        let path = |name: &str| format!("{name} = {{ path = {:?}", workspace.root.join("crates").join(name));
        let calls = |method| String::from_iter(flags.iter().map(|flag| format!(".{method}({flag:?})")));
        let half = if flags.is_empty() { "" } else { ", features = [\"half\"]" };
        let [runtime, builder, script, library] = match is_ours {
            true => [
                path("warpsmith") + half + " }",
                path("warpsmith-build") + " }",
                format!(
                    "warpsmith_build::Build::new().dir(\"native\").archs(\"90a-virtual\"){}.compile();",
                    calls("flag")
                ),
                "warpsmith::include_kernels!();".into(),
            ],
            false => [
                CUDARC.into(),
                "cudaforge = \"=0.1.6\"".into(),
                format!(
                    "cudaforge::KernelBuilder::new().source_dir(\"native\").compute_cap(90).thread_percentage(1.0){}\
                     .build_ptx().unwrap().write(std::env::var(\"OUT_DIR\").unwrap() + \"/ptx.rs\").unwrap();",
                    calls("arg")
                ),
                "include!(concat!(env!(\"OUT_DIR\"), \"/ptx.rs\"));".into(),
            ],
        };
        // Cargo builds a dependency incrementally only if it is given by path, as Warpsmith is here.
        let manifest = format!(
            "[package]\nname = \"timed\"\nedition = \"2024\"\n[workspace]\n[profile.dev.package.\"*\"]\nincremental = false\n\
             [dependencies]\n{runtime}\n[build-dependencies]\n{builder}\n"
        );
        fs::write(root.join("Cargo.toml"), manifest)?;
        fs::write(root.join("build.rs"), format!("fn main() {{\n    {script}{more_script}\n}}\n"))?;
        fs::write(root.join("src/lib.rs"), library)?;
        let package = Self { workspace, root };
        package.cargo("fetch")?;
        Ok(package)
    }

    /// The seconds on the clock and on the CPU, and what Cargo said.
    fn cargo(&self, words: &str) -> Result<(f64, f64, String)> {
        let mut command = self.workspace.cargo(words);
        command.current_dir(&self.root).env("CARGO_TARGET_DIR", self.root.join("target"));
        command.env("WARPSMITH_CACHE", self.root.join("cache")).env("REPORT", self.root.join("report"));
        let (start, cpu) = (Instant::now(), children_cpu_seconds()?);
        let run = command.output()?;
        let said = String::from_utf8_lossy(&run.stderr).into_owned();
        if !run.status.success() {
            return Err(said.into());
        }
        Ok((start.elapsed().as_secs_f64(), children_cpu_seconds()? - cpu, said))
    }

    /// Builds after `cargo clean -p`, with or without what the cache holds.
    fn rebuild(&self, is_cold: bool) -> Result<f64> {
        self.cargo("clean --package timed")?;
        if is_cold {
            let _ = fs::remove_dir_all(self.root.join("cache"));
        }
        Ok(self.cargo("build")?.0)
    }

    fn add_small_files(&self, count: usize) -> Result {
        for number in 0..count {
            let kernel = format!(
                "extern \"C\" __global__ void scale(const float* x, float* y, int n) {{\n    \
                 int i = blockIdx.x * blockDim.x + threadIdx.x;\n    if (i < n) y[i] = {number} * x[i];\n}}\n"
            );
            fs::write(self.root.join(format!("native/k{number}.cu")), kernel)?;
        }
        Ok(())
    }
}

fn children_cpu_seconds() -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let ticks =
        stat.rsplit(')').next().unwrap_or_default().split(' ').skip(14).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<std::result::Result<f64, _>>()? / TICKS_PER_SECOND)
}

/// The two sides take turns.
fn medians<const N: usize>(mut round: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    let rounds = (0..ROUNDS).map(|_| round()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|column| {
        let mut values: Vec<_> = rounds.iter().map(|round| round[column]).collect();
        values.sort_by(f64::total_cmp);
        values[ROUNDS / 2]
    }))
}

fn row(name: &str, ours: f64, peer: f64) {
    println!("| {name} | {ours:.2} s | {peer:.2} s | {:.3} |", ours / peer);
}

pub fn beside_cudaforge(workspace: &Workspace) -> Result {
    println!("\n| `cargo build` | Warpsmith | cudaforge | Ratio of times |\n|---|---|---|---|");
    let new = |is_ours| Package::new(workspace, is_ours, &CANDLE_FLAGS, "");
    let (ours, peer) = (new(true)?, new(false)?);
    for package in [&ours, &peer] {
        copy_candle(&tools::candle(&workspace.target.join("tools"))?, &package.root.join("native"))?;
        package.cargo("build")?;
    }
    let [cold, again, peers] =
        medians(|| Ok([ours.rebuild(true)?, ours.rebuild(false)?, peer.rebuild(true)?]))?;
    row("candle's 11 files, with an empty cache", cold, peers);
    row("the same after `cargo clean -p`", again, peers);
    let (unchanged, _, said) = ours.cargo("build")?;
    if said.contains("Compiling") {
        return Err(format!("a build with no change compiled:\n{said}").into());
    }
    row("the same with no change", unchanged, peer.cargo("build")?.0);

    let from_nothing = |is_ours| {
        let package = Package::new(workspace, is_ours, &[], "")?;
        package.add_small_files(3)?;
        Ok::<_, Box<dyn std::error::Error>>(package.cargo("build")?.1)
    };
    let [ours, peer] = medians(|| Ok([from_nothing(true)?, from_nothing(false)?]))?;
    row("3 small files and all dependencies, CPU time", ours, peer);
    Ok(())
}

fn copy_candle(from: &Path, to: &Path) -> Result {
    for item in from.read_dir()?.flatten().filter(|item| item.file_name() != "mmvq_gguf.cu") {
        fs::copy(item.path(), to.join(item.file_name()))?;
    }
    Ok(())
}

/// The build script's own cost, without that of nvcc.
pub fn with_many_files(workspace: &Workspace) -> Result {
    let package = Package::new(workspace, true, &[], SELF_REPORT)?;
    println!("\n| Files | Cache | CPU time | Peak memory |\n|---|---|---|---|");
    for count in [100, 1000] {
        package.add_small_files(count)?;
        for (cache, is_cold) in [("empty", true), ("full", false)] {
            package.rebuild(is_cold)?;
            let report = fs::read_to_string(package.root.join("report"))?;
            let (ticks, peak) = report.split_once(' ').ok_or("the build script told nothing")?;
            let (seconds, mebibytes) =
                (ticks.parse::<f64>()? / TICKS_PER_SECOND, peak.parse::<f64>()? / 1024.0);
            println!("| {count} | {cache} | {seconds:.2} s | {mebibytes:.1} MiB |");
        }
    }
    Ok(())
}
