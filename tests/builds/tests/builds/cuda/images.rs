//! Which images a file gets, and which of them a device takes.

use std::fs;

use super::{fill, main_with, project, ptx};
use crate::assert_has;

#[test]
fn each_device_gets_the_image_that_fits_or_the_reason() {
    let mut project = project("cuda_fit");
    let newer = fill("2").replace("fill", "newer");
    project.write("native/ops.cu", &format!("{}#if __CUDA_ARCH__ >= 800\n{newer}#endif\n", fill("1")));
    let calls = "native::ops::fill(&gpu, one, &mut out)?; native::ops::newer(&gpu, one, &mut out)?;";
    project.write("src/main.rs", &main_with(calls)).build_script(r#".dir("native")"#);
    project.set("WARPSMITH_ARCHS", "75 86").set("WARPSMITH_DEVICE", "cuda");

    assert_has(&project.gpus("86").ok("run").text, &["driver loads a cubin"]);
    for newer in ["87", "90", "120"] {
        assert_has(&project.gpus(newer).ok("run").text, &["driver loads .target sm_86"]);
    }
    assert_has(&project.gpus("75").fails("run"), &["driver launches", "kernel `newer`", "sm_86"]);
    assert_has(&project.gpus("61").fails("run"), &["6.1", "sm_75 cubin", "sm_86 PTX"]);
    assert_has(
        &project.gpus("90").set("FAKE_DRIVER", "12040").fails("run"),
        &["13.0", "12.4", "rebuild with a toolkit"],
    );
}

#[test]
fn plain_exact_and_family_architectures_get_ptx_and_cubins() {
    let mut project = project("cuda_suffixes");
    project
        .write("native/ops.cu", &fill("__CUDA_ARCH__"))
        .build_script(r#".dir("native").flag("-Xptxas=-v")"#);
    let run = project.set("WARPSMITH_ARCHS", "'8.6; 9.0a, sm_121f 75-real'").ok("run");
    let images = [
        "sm_86 PTX",
        "sm_86 cubin",
        "sm_90a PTX",
        "sm_90a cubin",
        "sm_121f PTX",
        "sm_121f cubin",
        "sm_75 cubin",
    ];
    assert_has(&run.text, &images);
    assert_has(&run.text, &["Compiling entry function 'fill' for 'sm_90a'"]);
    assert!(!run.text.contains("sm_75 PTX"), "{}", run.text);
    assert_has(
        &fs::read_to_string(project.image("native.ops.sm_121f.ptx")).unwrap(),
        &[".target sm_121f", ", 1210;"],
    );
    assert_has(&project.set("WARPSMITH_ARCHS", "8.6a").fails("check"), &["`8.6a`", "WARPSMITH_ARCHS"]);
}

#[test]
fn a_file_below_its_minimum_is_skipped_and_keeps_its_launchers() {
    let mut project = project("cuda_minimum");
    project.write("native/hopper.cu", &format!("static_assert(__CUDA_ARCH__ >= 900);\n{}", fill("1")));
    project.build_script(
        r#".dir("native").file(warpsmith_build::Source::new("native/hopper.cu").min_arch("90a"))"#,
    );
    project.write("src/main.rs", &main_with("native::hopper::fill(&gpu, one, &mut out)?;"));
    assert_has(&project.gpus("80").fails("run"), &["native::hopper has []", "it needs sm_90a"]);
    let text = project.unset("WARPSMITH_ARCHS").gpus("90").ok("run").text;
    assert_has(&text, &[r#"native::hopper has ["sm_90a PTX 9.0""#, "driver launches"]);
}

#[test]
fn line_information_names_the_users_file() {
    let mut project = project("cuda_lines");
    project.set("WARPSMITH_LINE_INFO", "1").ok("check");
    assert_has(&ptx(&project, "native.ops"), &["cuda_lines/", "native/ops.cu\"", ".loc"]);
}
