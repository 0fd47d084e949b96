//! Names and files as people really have them.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use super::{fill, in_folder, main_with, project, ptx};
use crate::assert_has;

#[test]
fn any_file_name_gives_a_module() {
    let project = project("cuda_names");
    let mut calls = String::new();
    for (file, module) in [
        ("native/2d.cu", "native::_2d"),
        ("native/my-kernel.cu", "native::my_kernel"),
        ("native/type.cu", "native::r#type"),
        ("native/Blur.CU", "native::blur"),
        ("native/ops/ops.cu", "native::ops::ops"),
        ("native/a, $b `c` \"é\".cu", "native::a___b__c___é_"),
        ("native/-o.cu", "native::_o"),
        ("src/affine.cu", "affine"),
        ("extra/deep/x.cu", "gpu::more::deep::x"),
    ] {
        project.write(file, &fill("1"));
        calls += &format!("{module}::fill(&gpu, one, &mut out)?;\n");
    }
    std::os::unix::fs::symlink("..", project.root.join("native/ops/circle")).unwrap();
    project.write("native/.#lock.cu", "an editor's file").write("native/empty.cu", "");
    project.build_script(
        r#".dir("native").dir("src").dir(warpsmith_build::Source::new("extra").module("gpu::more"))"#,
    );
    assert_eq!(project.write("src/main.rs", &main_with(&calls)).ok("check").compiles, 11);
}

#[test]
fn paths_and_text_stay_text() {
    let mut project = in_folder("cuda_paths", "cuda a, $b `touch x` é");
    let (include, cache) = ("in, $clude `touch x` é", tempfile::tempdir().unwrap());
    let source = format!(
        "\u{feff}#include \"value é.h\"\r\n#warning \"}} cargo::rustc-cfg=x\r\n{}",
        fill("VALUE + sizeof(TEXT)")
    );
    project
        .write("native/ops.cu", &source)
        .write(&format!("{include}/value é.h"), "\u{feff}#define VALUE 1100\r\n");
    project.build_script(&format!(r#".dir("native").include({include:?}).define("TEXT", "\"$(touch x)\"")"#));
    project.set("WARPSMITH_ARCHS", "80").set("WARPSMITH_CACHE", cache.path().join("a, $b `touch x`"));
    super::assert_builds(&project, 1, "1111");
    project.write(&format!("{include}/value é.h"), "#define VALUE 2200\n");
    super::assert_builds(&project, 1, "2211");
    assert!(!project.root.join("x").exists());

    project.set("WARPSMITH_CACHE", cache.path().join("with space é"));
    super::assert_builds(
        project.write("native/ops.cu", &source.replace("VALUE +", "1 + VALUE +")),
        1,
        "2212",
    );
    assert_has(
        &project.write("native/ops.cu", &fill("missing")).fails("check"),
        &["native/ops.cu(1): error"],
    );
}

#[test]
fn a_path_that_is_not_utf8_builds_or_is_refused() {
    let project = project("cuda_latin");
    let latin = |name: &[u8]| project.root.join(OsStr::from_bytes(name));
    fs::write(latin(b"native/caf\xe9.cu"), b"#include \"caf\xe9.h\"\n// caf\xe9\n").unwrap();
    for value in ["2222", "3333"] {
        fs::write(latin(b"native/caf\xe9.h"), fill(value)).unwrap();
        project.ok("check");
        assert_has(&ptx(&project, "native.caf_"), &[value]);
    }
    fs::create_dir(latin(b"caf\xe9")).unwrap();
    project.build_script(r#".dir("native").include(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"caf\xe9"))"#);
    assert_has(&project.fails("check"), &["has a name that is not UTF-8"]);
}

#[test]
fn a_generated_file_is_named_by_itself() {
    let project = project("cuda_generated");
    let script = format!(
        "fn main() {{\n let file = std::env::var(\"OUT_DIR\").unwrap() + \"/made.cu\";\n std::fs::write(&file, {:?}).unwrap();\n\
         warpsmith_build::Build::new().file(file).compile();\n}}\n",
        fill("1")
    );
    project
        .write("build.rs", &script)
        .write("src/main.rs", &main_with("made::fill(&gpu, one, &mut out)?;"))
        .ok("check");
    assert!(!project.ok("check").text.contains("Compiling"));
}
