//! Mistakes fail the build, once, with their cause.

use crate::assert_has;
use crate::project::{KERNELS, MAIN, Project};

#[test]
fn an_ordinary_mistake_is_reported_once_by_the_host_compile() {
    let project = Project::new("ordinary_mistake");
    project.write("src/kernels.rs", &KERNELS.replace("= VALUE", "= VALUE as f32"));
    for command in ["check", "build"] {
        let text = project.fails(command);
        assert_has(&text, &["mismatched types", "--> src/kernels.rs:7:", "due to 1 previous error"]);
        assert!(
            !text.contains("custom build command") && text.matches("mismatched types").count() == 1,
            "{text}"
        );
    }
}

#[test]
fn a_mistake_that_only_the_gpu_build_has_fails_even_where_lints_are_capped() {
    let project = Project::new("gpu_only_mistake");
    project
        .write("src/kernels.rs", &format!("{KERNELS}#[cfg(warpsmith_gpu)]\nconst WRONG: u32 = \"text\";\n"));
    for command in ["check", "build", "rustc -- --cap-lints allow"] {
        assert_has(
            &project.fails(command),
            &["src/kernels.rs does not build for the GPU", "--> src/kernels.rs:10:"],
        );
    }
}

#[test]
fn try_compile_returns_the_error_and_leaves_the_cpu() {
    let project = Project::new("try_compile");
    project.write("src/kernels.rs", &format!("{KERNELS}pub use std::fs;\n"));
    project.write(
        "build.rs",
        r#"fn main() {
            let error = warpsmith_build::Build::new().rust("src/kernels.rs").try_compile().unwrap_err();
            println!("cargo::warning=got: {}", error.to_string().lines().next().unwrap());
        }"#,
    );
    assert_has(
        &project.ok("run").text,
        &["got: src/kernels.rs does not build", "kernels has []", "result [1111"],
    );
}

#[test]
fn a_wrong_build_script_is_told_what_to_change() {
    let project = Project::new("wrong_script");
    project.write("src/kernels/mod.rs", "").write("native/blur.wgsl", "").write("src/lib.rs", KERNELS);
    for (calls, parts) in [
        (r#".rust("kernels.rs")"#, &["there is no file kernels.rs", "package's root"][..]),
        (r#".rust("src/main.rs")"#, &["src/main.rs is a crate root, and has no inline module with a kernel"]),
        (
            r#".rust("src/lib.rs")"#,
            &["src/lib.rs:6: the kernel `fill` stands in a crate root", "`mod kernels { .. }`"],
        ),
        (r#".file("src/kernels.rs")"#, &["with `.rust(..)`"]),
        (r#".file("native/blur.wgsl")"#, &["no target compiles native/blur.wgsl"]),
        (r#".rust("src/kernels.rs").rust("src/kernels/mod.rs")"#, &["src/kernels.rs and src/kernels/mod.rs"]),
        (".compile(); warpsmith_build::Build::new()", &["compiles twice"]),
    ] {
        assert_has(&project.build_script(calls).fails("check"), parts);
    }
}

#[test]
fn a_kernel_that_the_build_does_not_know_is_an_error() {
    let project = Project::new("unlisted");
    project.write("src/more.rs", KERNELS).write("src/main.rs", &format!("pub mod more;\n{MAIN}"));
    assert_has(&project.fails("check"), &["build.rs does not list", "src/more.rs:6"]);
    project.write("src/main.rs", "pub mod kernels;\nfn main() {}\n");
    assert_has(&project.fails("check"), &["PUT_WARPSMITH_INCLUDE_KERNELS_AT_THE_CRATE_ROOT"]);
    std::fs::remove_file(project.root.join("build.rs")).unwrap();
    assert_has(&project.write("src/main.rs", MAIN).fails("check"), &["include_kernels! needs a build.rs"]);
}

#[test]
fn layouts_that_differ_between_host_and_gpu_are_refused() {
    let project = Project::new("layouts_differ");
    let aliases = "#[cfg(warpsmith_gpu)]\ntype Word = u64;\n#[cfg(not(warpsmith_gpu))]\ntype Word = u32;\n";
    project.write("src/kernels.rs", &(KERNELS.replace("u32", "Word") + aliases));
    assert_has(
        &project.fails("run"),
        &["kernel `fill` has other layouts on the GPU", "SliceMut 4 4", "SliceMut 8 8"],
    );
}

#[test]
fn a_namesake_of_a_listed_module_does_not_get_its_gpu_code() {
    let project = Project::new("namesake");
    project
        .write("examples/demo/main.rs", MAIN)
        .write("examples/demo/kernels.rs", &KERNELS.replace("1111", "7"));
    assert_has(
        &project.fails("run --example demo"),
        &["is in examples/demo/kernels.rs, but build.rs lists src/kernels.rs"],
    );
}
