//! A build is never stale, never repeats work, and keeps to Cargo's jobs.

use std::fs;

use super::{SPY, assert_builds, fill, project, ptx, put_old};
use crate::assert_has;
use crate::project::{Project, cuda_home};

/// `ops` gets its value from a nested header, and `other` does not.
fn nested(name: &str) -> Project {
    let project = project(name);
    project.build_script(r#".dir("native").include("first").include("second")"#);
    project.write("native/ops.cu", &format!("#include \"outer.cuh\"\n{}", fill("VALUE")));
    project.write("native/outer.cuh", "#include \"deep/inner.cuh\"\n").write("first/unused.h", "");
    project.write("second/deep/inner.cuh", "#define VALUE 2222\n").write("native/other.cu", &fill("1"));
    project
}

#[test]
fn exactly_the_files_that_read_a_header_are_rebuilt() {
    let project = nested("cuda_headers");
    assert_builds(&project, 2, "2222");
    assert!(!project.ok("check").text.contains("Compiling"));
    project.write("second/deep/inner.cuh", "#define VALUE 3333\n");
    assert_builds(&project, 1, "3333");
    put_old(&project, "second/deep/inner.cuh", "#define VALUE 4444\n");
    assert_builds(&project, 1, "4444");

    project.write(
        "first/deep/inner.cuh",
        "#if __has_include(\"extra.h\")\n#define VALUE 6666\n#else\n#define VALUE 5555\n#endif\n",
    );
    assert_builds(&project, 1, "5555");
    project.write("second/extra.h", "");
    assert_builds(&project, 1, "6666");
    fs::remove_dir_all(project.root.join("first/deep")).unwrap();
    assert_builds(&project, 0, "4444");

    project.write("second/deep/inner.cuh", "#error broken\n").fails("check");
    project.write("second/deep/inner.cuh", "#define VALUE 2222\n");
    assert_builds(&project, 0, "2222");
}

#[test]
fn a_new_flag_variable_architecture_or_compiler_rebuilds() {
    let mut project = project("cuda_settings");
    project.write("native/ops.cu", &format!("#ifndef VALUE\n#define VALUE 1111\n#endif\n{}", fill("VALUE")));
    assert_builds(&project, 1, "1111");
    project.set("CXXFLAGS", "-DVALUE=9999 --no-such-flag");
    assert_builds(project.build_script(r#".dir("native").strict(true)"#), 0, "1111");
    assert_builds(project.set("NVCC_APPEND_FLAGS", "-DVALUE=2222"), 1, "2222");
    project.unset("NVCC_APPEND_FLAGS");
    assert_builds(project.build_script(r#".dir("native").define("VALUE", 3333)"#), 1, "3333");

    project
        .write("native/options", "-DVALUE=4444")
        .build_script(r#".dir("native").flag("-optf=native/options")"#);
    assert_builds(&project, 1, "4444");
    assert_builds(project.write("native/options", "-DVALUE=5555"), 1, "5555");
    assert_builds(project.set("WARPSMITH_ARCHS", "80-virtual 86-virtual"), 1, "5555");

    let nvcc = project.root.join("toolkit/bin/nvcc");
    fs::create_dir_all(nvcc.parent().unwrap()).unwrap();
    project.set("NVCC", &nvcc).set("SPY_NVCC", cuda_home().join("bin/nvcc")).set("WARPSMITH_WRAPPER", "");
    for _install in 0..2 {
        fs::copy(SPY, &nvcc).unwrap();
        assert_builds(&project, 2, "5555");
    }
}

#[test]
fn files_come_and_go_and_a_clean_or_another_profile_compiles_nothing() {
    let project = project("cuda_cached");
    assert_builds(&project, 1, "1111");
    put_old(&project, "native/more.cu", &format!("{}// {:?}", fill("2222"), std::time::SystemTime::now()));
    assert_builds(&project, 1, "1111");
    assert_has(&ptx(&project, "native.more"), &[", 2222;"]);
    fs::remove_file(project.root.join("native/more.cu")).unwrap();
    let run = project.ok("run");
    assert!(run.compiles == 0 && !run.text.contains("more"), "{}", run.text);

    project
        .write("src/main.rs", "warpsmith::include_kernels!();\nfn main() {}\n")
        .ok("clean --package cuda_cached");
    assert_builds(&project, 0, "1111");
    assert_eq!(
        project
            .ok("clippy -- --deny warnings --deny clippy::pedantic --deny missing_debug_implementations")
            .compiles,
        0
    );

    let other = super::project("cuda_cached_too");
    fs::copy(project.root.join("native/ops.cu"), other.root.join("native/ops.cu")).unwrap();
    assert_builds(&other, 0, "1111");
}

#[test]
fn compilers_take_cargos_tokens_and_finished_files_survive_a_killed_one() {
    let mut project = project("cuda_jobs");
    (0..5).for_each(|number| _ = project.write(&format!("native/k{number}.cu"), &fill("1")));
    let run = project.set("SPY_FAULT", "kill:k2.cu").cargo("check -j2");
    assert_has(&run.text, &["native/k2.cu does not build", "probably because it ran out of memory"]);
    assert_eq!((run.succeeded, run.compiles, run.most_at_once), (false, 5, 2));
    assert_has(&project.set("SPY_FAULT", "cicc:k2.cu").fails("check"), &["signal 9", "cargo build -j1"]);
    assert_builds(project.unset("SPY_FAULT"), 1, "1111");
}

#[test]
fn the_ptx_is_the_same_in_any_folder_and_under_any_host_settings() {
    let kernel =
        format!("namespace {{ __attribute__((used)) {} }}", fill("1111").replace("extern \"C\"", ""));
    let build = |name: &str, command: &str| {
        let mut project = project(name);
        project
            .write("native/ops.cu", &kernel)
            .write("src/main.rs", &super::main_with("native::ops::fill(&gpu, one, &mut out)?;"));
        project.set("RUSTC_WRAPPER", if command == "check" { "" } else { "/usr/bin/env" });
        assert_eq!(project.ok(command).compiles, 1);
        ptx(&project, "native.ops")
    };
    assert_eq!(build("cuda_here", "check"), build("cuda_there", "clippy"));
}

#[test]
fn a_header_is_noticed_where_a_guard_or_a_missing_folder_left_no_trace() {
    let project = project("cuda_traceless");
    project.build_script(r#".dir("native").include("include").flag("-Imade")"#);
    let source = "#include \"value.h\"\n#include \"deep/x.h\"\n#if __has_include(\"late.h\")\n#include \"late.h\"\n#endif\n";
    project
        .write("native/ops.cu", &(source.to_owned() + &fill("VALUE")))
        .write("native/deep/x.h", "#include \"value.h\"\n");
    assert_builds(project.write("include/value.h", "#pragma once\n#define VALUE 1111\n"), 1, "1111");
    assert_builds(project.write("native/deep/value.h", "#undef VALUE\n#define VALUE 2222\n"), 1, "2222");
    assert_builds(project.write("made/late.h", "#undef VALUE\n#define VALUE 3333\n"), 1, "3333");
}
