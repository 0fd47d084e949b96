//! The host's compile and the GPU's read the same program, or the build fails and says why.

use std::fs::{self, File};
use std::time::{Duration, UNIX_EPOCH};

use crate::assert_has;
use crate::environments::hide_rust_src;
use crate::project::{KERNELS, MAIN, Project};

#[track_caller]
fn assert_both_give(project: &Project, value: &str) {
    let text = project.ok("run").text;
    assert!(text.contains(&format!("result [{value},")) && !text.contains("warning"), "{text}");
    assert_has(&project.ptx("kernels"), &[&format!(", {value};")]);
}

/// A build script that prints `line` to Cargo.
fn printing(line: &str) -> String {
    format!(
        "fn main() {{ println!(\"{{}}\", {line:?}); warpsmith_build::Build::new().rust(\"src/kernels.rs\").compile(); }}"
    )
}

#[test]
fn a_file_that_is_overwritten_with_an_old_time_fails_one_build() {
    let project = Project::new("old_time");
    // The host's compile reads this file, which lies outside the folder that the build script watches.
    project.write("notes.txt", "");
    let main = format!("const _: &str = include_str!(\"../notes.txt\");\n{MAIN}");
    assert_both_give(project.write("src/main.rs", &main), "1111");

    let file = project.write("src/kernels.rs", &KERNELS.replace("1111", "2222")).root.join("src/kernels.rs");
    File::open(file).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(1 << 30)).unwrap();
    let text = project.write("notes.txt", "An edit.").fails("build");
    assert_has(&text, &["src/kernels.rs has changed since its GPU code was built", "Build again"]);
    assert_both_give(&project, "2222");
    assert!(!project.ok("build").text.contains("Compiling"));
}

#[test]
fn a_new_header_in_the_packages_root_is_noticed() {
    let mut project = Project::new("root_header");
    project.write("include/value.h", "#define VALUE 1111\n");
    project.write("native/fill.cu", "#include <value.h>\n__global__ void fill(int* out) { *out = VALUE; }\n");
    project.write("src/main.rs", "warpsmith::include_kernels!();\nfn main() {}\n");
    project.build_script(r#".file("native/fill.cu").include(".").include("include")"#);
    project.set("WARPSMITH_ARCHS", "80-virtual");
    let assert_gives = |value: &str| {
        project.ok("check");
        assert_has(&fs::read_to_string(project.image("native.fill.sm_80.ptx")).unwrap(), &[value]);
        assert!(!project.ok("check").text.contains("Compiling"));
    };
    assert_gives(", 1111;");
    project.write("value.h", "#define VALUE 2222\n");
    assert_gives(", 2222;");
}

#[test]
fn a_variable_reaches_both_sides_or_fails_the_build() {
    let project = Project::new("own_variable");
    let value = r#"match option_env!("GAIN") { Some(text) => 2220 + text.len() as u32, None => 1111 }"#;
    project.write("src/kernels.rs", &KERNELS.replace("1111", value));
    let text = project.write("build.rs", &printing("cargo::rustc-env=GAIN=3")).fails("check");
    assert_has(&text, &["reads the variable GAIN", r#"`.env("GAIN", ..)`"#]);
    assert_both_give(project.build_script(r#".rust("src/kernels.rs").env("GAIN", "a=b")"#), "2223");
    let text = project.build_script(r#".rust("src/kernels.rs").env("GAIN", "a\nb")"#).fails("check");
    assert_has(&text, &["a value of one line"]);
}

#[test]
fn a_cfg_reaches_both_sides_or_fails_the_build() {
    let project = Project::new("own_cfg");
    let value = r#"if cfg!(any(wide, level = "3", feature = "hidden")) { 2222 } else { 1111 }"#;
    project
        .write("src/kernels.rs", &format!("#![allow(unexpected_cfgs)]\n{}", KERNELS.replace("1111", value)));
    assert_both_give(&project, "1111");
    for cfg in ["wide", r#"level="3""#, r#"feature="hidden""#] {
        let text = project.write("build.rs", &printing(&format!("cargo::rustc-cfg={cfg}"))).fails("check");
        assert_has(&text, &[&format!("src/kernels.rs asks for `cfg({cfg})`"), "`.cfg(..)`"]);
    }
    assert_both_give(project.build_script(r#".rust("src/kernels.rs").cfg("level=\"3\"", true)"#), "2222");
}

#[test]
fn the_platform_is_the_hosts_and_prebuilt_code_serves_only_its_own() {
    let mut project = Project::new("platform");
    let value = r#"if cfg!(all(unix, target_os = "linux", not(windows))) { 2222 } else { 1111 }"#;
    project.write("src/kernels.rs", &KERNELS.replace("1111", value));
    project.build_script(r#".rust("src/kernels.rs").prebuilt("prebuilt")"#);
    assert_both_give(project.clone().set("WARPSMITH_PREBUILD", "1"), "2222");
    hide_rust_src(&mut project);
    assert_both_give(&project, "2222");

    let build = project.root.join("prebuilt").read_dir().unwrap().flatten().find(|item| item.path().is_dir());
    let index = build.unwrap().path().join("index.txt");
    let text = fs::read_to_string(&index).unwrap();
    assert_has(&text, &["cfg on target_os=\"linux\"\ncfg on unix\ncfg off windows\n"]);
    fs::write(&index, text.replace("off windows", "on windows")).unwrap();
    assert_has(&project.ok("check").text, &["its code was built with `cfg(windows)` on"]);
}
