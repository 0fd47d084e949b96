//! Which images a build embeds.

use crate::assert_has;
use crate::project::{KERNELS, MAIN, Project};

#[test]
fn the_default_needs_no_toolkit_and_is_the_lowest_ptx() {
    let mut project = Project::new("default_archs");
    let run = project.hide_cuda().ok("run");
    assert_has(
        &run.text,
        &[r#"kernels has ["sm_70 PTX 7.0", "sm_80 PTX 7.0", "Vulkan shaders"]"#, "result [1111, 1111]"],
    );
    assert!(!run.text.contains("warning"), "{}", run.text);
    assert_has(&project.ptx("kernels"), &[".version 7.0", ".target sm_70", ".entry fill("]);
    assert_eq!(run.compiles, 1, "one rustc run serves every architecture");
}

#[test]
fn a_list_gives_ptx_and_cubins_as_it_says() {
    let mut project = Project::new("listed_archs");
    project.build_script(r#".rust("src/kernels.rs").archs("8.6; 75-real")"#);
    assert_has(
        &project.ok("run").text,
        &[r#"["sm_86 PTX 7.1", "sm_86 cubin (CUDA 13.0)", "sm_75 cubin (CUDA 13.0)"]"#],
    );
    let run = project.set("WARPSMITH_ARCHS", "'9.0a-virtual, sm_121f'").ok("run");
    assert_has(&run.text, &[r#"["sm_90a PTX 8.0", "sm_121f PTX 8.8", "sm_121f cubin (CUDA 13.0)"]"#]);
    assert_eq!(run.compiles, 0);
}

#[test]
fn a_bad_architecture_fails_before_any_compiler_runs() {
    let mut project = Project::new("bad_archs");
    for (list, parts) in [
        ("80 x86_64", &["`x86_64` in WARPSMITH_ARCHS", "sm_90", "gfx942", "`vulkan`"][..]),
        ("8.6a", &["`8.6a` in WARPSMITH_ARCHS", "sm_86"]),
        ("sm_60", &["sm_70 and PTX 7.0"]),
        ("gfx803", &["gfx803 is below the floor of gfx900"]),
    ] {
        let run = project.set("WARPSMITH_ARCHS", list).cargo("check");
        assert_has(&run.text, parts);
        assert!(!run.succeeded && run.compiles == 0 && !run.text.contains("panicked"), "{}", run.text);
    }
    project.unset("WARPSMITH_ARCHS").build_script(r#".rust("src/kernels.rs").archs("the newest")"#);
    assert_has(&project.fails("check"), &["`the` in Build::archs"]);
}

#[test]
fn cuda_13_is_not_asked_for_sm_70() {
    let mut project = Project::new("old_arch");
    let run = project.set("WARPSMITH_ARCHS", "70").ok("run");
    assert_has(&run.text, &[r#"["sm_70 PTX 7.0"]"#, "warning", "Use CUDA 12.x"]);
    assert_has(&project.set("WARPSMITH_ARCHS", "70-real").fails("check"), &["sm_70-real", "Use CUDA 12.x"]);
}

#[test]
fn an_unheard_of_architecture_gets_older_ptx() {
    let mut project = Project::new("new_arch");
    let run = project.set("WARPSMITH_ARCHS", "sm_130").ok("run");
    assert_has(&run.text, &[r#"["sm_121 PTX 8.8"]"#, "does not know sm_130"]);
    assert_has(&project.set("WARPSMITH_ARCHS", "130a").fails("check"), &["LLVM does not know sm_130a"]);
}

#[test]
fn the_build_machines_gpus_get_machine_code_or_one_warning() {
    let mut project = Project::new("native_archs");
    let run = project.gpus("90 130 130").set("FAKE_DRIVER", "14070").ok("run");
    assert_has(
        &run.text,
        &[r#"["sm_70 PTX 7.0", "sm_80 PTX 7.0", "sm_90 cubin (CUDA 13.0)", "Vulkan shaders"]"#],
    );
    assert_has(&run.text, &["(cuda:1, sm_130)", "driver loads .target sm_80"]);
    assert_eq!(run.text.lines().filter(|line| line.starts_with("warning")).count(), 1, "{}", run.text);
}

#[test]
fn ptxas_is_a_warning_when_missing_and_is_noticed_when_installed() {
    let mut project = Project::new("late_ptxas");
    let toolkit = project.root.join("toolkit");
    std::fs::create_dir_all(toolkit.join("bin")).unwrap();
    project.hide_cuda().set("CUDA_PATH", &toolkit).set("WARPSMITH_ARCHS", "90");
    assert_has(
        &project.ok("run").text,
        &[r#"["sm_90 PTX 7.8"]"#, "ptxas is not in", "toolkit/bin", "CUDA_HOME"],
    );
    assert!(!project.ok("build").text.contains("Compiling"));
    std::os::unix::fs::symlink(crate::project::cuda_home().join("bin/ptxas"), toolkit.join("bin/ptxas"))
        .unwrap();
    assert_has(&project.ok("run").text, &["sm_90 cubin"]);
}

#[test]
fn a_kernel_and_a_file_state_their_minimum() {
    let mut project = Project::new("minimums");
    project.write("src/kernels.rs", &KERNELS.replace("#[kernel]", "#[kernel(min_arch = \"sm_86\")]"));
    project.write("src/hopper.rs", KERNELS).write("src/main.rs", &format!("pub mod hopper;\n{MAIN}"));
    project.build_script(
        r#".rust("src/kernels.rs").rust(warpsmith_build::Source::new("src/hopper.rs").min_arch("90a"))"#,
    );
    let run = project.ok("run");
    assert_has(
        &run.text,
        &[
            r#"["sm_70 PTX 7.0", "sm_80 PTX 7.0", "Vulkan shaders", "sm_86 PTX 7.1"]"#,
            r#"hopper has ["sm_90a PTX 8.0"]"#,
        ],
    );
    assert!(!project.ptx("kernels").contains(".entry"));

    let text = project.set("WARPSMITH_ARCHS", "75-virtual 86-virtual").gpus("75").fails("run");
    assert_has(&text, &["hopper has []", "it needs sm_90a", "on Fake (cuda:0, sm_75)"]);
    assert_has(&text, &["kernel `fill`", "7.5, only sm_86 PTX 7.1. It needs sm_86"]);
}
