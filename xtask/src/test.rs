//! `cargo xtask test`.

use std::time::Instant;

use crate::workspace::{self, Built, Workspace};
use crate::{
    Result, api, assemble, background, bundle, cross, python, radv, runtime, tools, upcoming, valgrind,
    vulkan,
};

const CLIPPY: &str = "clippy --workspace --all-targets --keep-going -- --deny warnings";

pub fn run() -> Result {
    let start = Instant::now();
    let workspace = Workspace::with_cuda()?;
    let shellcheck = tools::shellcheck(&workspace.target.join("tools"))?;
    let step = |name: &str| eprintln!("\n== {name} (from {} s)", start.elapsed().as_secs());

    step("format and lints");
    // The tests' own packages build offline, and one vendors its dependencies for every platform.
    workspace::run(&mut workspace.cargo("fetch --locked"))?;
    workspace::run(&mut workspace.cargo("fmt --all --check"))?;
    workspace::run(workspace.command(shellcheck).args([".ci/run", bundle::SCRIPT, api::RUSTDOC]))?;
    python::lint(&workspace)?;
    workspace::run(&mut workspace.cargo(CLIPPY))?;
    let documentation = "doc --no-deps --package warpsmith --package warpsmith-build --package warpsmith-kernels --all-features";
    workspace::run(workspace.cargo(documentation).env("RUSTDOCFLAGS", "--deny warnings"))?;

    step("other platforms");
    cross::check(&workspace)?;

    step("build");
    let built = workspace.build("test --workspace --no-run", &[])?;

    // The builds take turns in one target folder, and several other steps have one thread. Side by side, they keep
    // the cores busy.
    step("users' builds, in the background");
    let builds = vec![
        ("users' builds", workspace.cargo("test --workspace --test builds")),
        ("users' builds with newer toolchains", upcoming::builds(&workspace, &built)?),
    ];
    background::beside(builds, || check_what_is_built(&workspace, &built, &step))?;

    step("done");
    Ok(())
}

/// All that needs the workspace's build, but for `tests/builds`.
fn check_what_is_built(workspace: &Workspace, built: &Built, step: &dyn Fn(&str)) -> Result {
    step("assemble all PTX");
    assemble::check(workspace, built)?;

    step("validate all shaders for Vulkan");
    vulkan::validate(workspace, built)?;

    step("compile all shaders with Mesa's driver for AMD");
    radv::check(workspace, built)?;

    step("the public API");
    api::check(workspace, built)?;

    step("tests");
    workspace::run(&mut workspace.cargo("test --workspace --exclude builds --no-fail-fast"))?;

    step("the tests that need rights");
    with_rights(workspace, built)?;

    step("the suites and the demo under the checker");
    for (_, program) in built.programs().filter(|(name, _)| {
        [
            "suite",
            "runtime_suite",
            "tensor_suite",
            "warpsmith_kernels",
            "building_blocks_suite",
            "own-operator",
            "image-pipeline",
        ]
        .contains(name)
    }) {
        // That test chooses the CPU itself, and has run above.
        let arguments = ["--quiet", "--skip", "any_number_of_workers"];
        workspace::run(workspace.command(program).args(arguments).env("WARPSMITH_DEVICE", "check"))?;
    }

    step("the suites on lavapipe, under the validation layers");
    vulkan::run_suites(workspace, built)?;

    step("the runtime on a fake driver, and under stress");
    runtime::run(workspace, built)?;

    step("the CPU driver under valgrind");
    valgrind::run(workspace, built, &valgrind::QUICK)?;

    step("a kernel called from Python");
    // With the features that the workspace's build has, the macros and the build crate are not compiled again.
    let build =
        "build --package pytorch-example --features warpsmith/half,warpsmith/opencl,warpsmith/tracing";
    let library = workspace.build(build, &[])?.library("pytorch_example")?;
    workspace::run(python::command(workspace)?.arg("examples/pytorch/check.py").arg(library).arg("numpy"))?;

    step("the compiler with a newer LLVM");
    upcoming::check_compiler(workspace, built)
}

/// Format, lints, and the tests that start no Cargo of their own.
pub fn run_quickly() -> Result {
    let workspace = Workspace::with_cuda()?;
    workspace::run(&mut workspace.cargo("fmt --all --check"))?;
    workspace::run(&mut workspace.cargo(CLIPPY))?;
    workspace::run(&mut workspace.cargo("test --workspace --no-fail-fast --lib --test passes"))
}

/// Runs the ignored tests that this user has the rights for, and says which stay skipped.
fn with_rights(workspace: &Workspace, built: &Built) -> Result {
    let folder = workspace.target.join("rights");
    std::fs::create_dir_all(&folder)?;
    let can = |words: &[&str]| {
        workspace
            .command(words[0])
            .args(&words[1..])
            .arg(&folder)
            .output()
            .is_ok_and(|ran| ran.status.success())
    };
    let (can_mount, can_give) =
        (can(&["unshare", "--mount", "mount", "-t", "tmpfs", "tmpfs"]), can(&["chown", "65534"]));
    std::fs::remove_dir(&folder)?;
    for (is_possible, launcher, program, test) in [
        (can_mount, &["unshare", "--mount"][..], "builds", "after_the_disk_is_full"),
        (can_give, &["env"], "warpsmith_build", "a_cache_of_another_user"),
    ] {
        if is_possible {
            let mut command = workspace.command(launcher[0]);
            workspace::run(
                command.args(&launcher[1..]).arg(built.program(program)?).args(["--ignored", test]),
            )?;
        } else {
            eprintln!("SKIPPED: `{test}` needs the rights of root");
        }
    }
    Ok(())
}
