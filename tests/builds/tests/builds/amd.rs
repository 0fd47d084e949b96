//! Packages that are built for AMD's GPUs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::assert_has;
use crate::cuda::LIST;
use crate::dependencies::with_library;
use crate::environments::hide_rust_src;
use crate::project::{KERNELS, Project};

/// Gives the machine AMD GPUs of these targets, through the fake runtime.
pub fn amd_gpus(project: &mut Project, list: &str) {
    project.gpus("").set("FAKE_AMD_GPUS", list);
    let folder = project.root.join("driver");
    fs::rename(folder.join("libcuda.so.1"), folder.join("libamdhip64.so.7")).unwrap();
}

#[test]
fn the_amd_gpu_at_hand_is_built_for_with_dependencies_and_an_unknown_one_is_a_warning() {
    let dependency =
        "our-numbers = { package = \"my-numbers\", path = \"numbers\", default-features = false }\n";
    let mut project = with_library("amd_native", dependency);
    amd_gpus(&mut project, "gfx1030 gfx9ff");
    assert_has(
        &project.ok("run").text,
        &[
            "no back end for the processor gfx9ff",
            r#"["sm_70 PTX 7.0", "sm_80 PTX 7.0", "Vulkan shaders", "gfx1030 code object"]"#,
            "on Fake (hip:0, gfx1030)",
            "driver loads gfx1030\ndriver launches 1 by 256",
        ],
    );
}

#[test]
fn a_mistake_is_shown_once_and_the_prebuilt_folder_serves_amd() {
    let mut project = Project::new("amd_prebuilt");
    project.build_script(r#".rust("src/kernels.rs").archs("80-virtual gfx942").prebuilt("prebuilt")"#);
    amd_gpus(&mut project, "gfx942:sramecc+:xnack-");
    let unresolved = KERNELS.replace("*out = VALUE", "*out = VALUE + lost()")
        + "unsafe extern \"C\" { safe fn lost() -> u32; }";
    let text = project.write("src/kernels.rs", &unresolved).fails("check");
    assert_eq!(text.matches("error: src/kernels.rs does not build").count(), 1, "{text}");

    project.write("src/kernels.rs", KERNELS);
    project.clone().set("WARPSMITH_PREBUILD", "1").ok("check");
    hide_rust_src(&mut project);
    assert_has(
        &project.ok("run").text,
        &[r#"["sm_80 PTX 7.0", "gfx942 code object"]"#, "driver loads gfx942"],
    );
}

#[test]
fn clang_needs_no_lld_and_one_that_cannot_finish_leaves_the_job_to_the_prebuilt_folder() {
    let mut project = crate::opencl::project("amd_linker");
    project.build_script(r#".dir("native").archs("gfx942").prebuilt("prebuilt")"#);
    project.write("native/other.hip", "__global__ void k(int* out) { *out = 1; }").write("src/main.rs", LIST);
    let (clang, root) = (std::env::var("WARPSMITH_CLANG").unwrap(), project.root.clone());
    let clang_with = |name: &str, flags: &str| {
        fs::write(root.join(name), format!("#!/bin/sh\nexec '{clang}' {flags} \"$@\"\n")).unwrap();
        fs::set_permissions(root.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        root.join(name)
    };
    // With these flags clang looks for its own programs, or for a header, where there are none.
    let (without_lld, without_headers) =
        (clang_with("no-lld", "-ccc-install-dir /none"), clang_with("no-headers", "-include /none.h"));
    let listed = [r#"native::other has ["gfx942 code object"]"#, "OpenCL C"];
    project.hide_cuda().set("WARPSMITH_STRICT", "1").set("WARPSMITH_CLANG", without_lld);
    assert_has(&project.clone().set("WARPSMITH_PREBUILD", "1").ok("run").text, &listed);
    assert_has(&project.set("WARPSMITH_CLANG", without_headers).ok("run").text, &listed);
    fs::remove_dir_all(root.join("prebuilt")).unwrap();
    assert_has(&project.fails("check"), &["cannot build an empty kernel (", "/none.h"]);
}
