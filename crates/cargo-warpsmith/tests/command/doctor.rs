//! `doctor`.

use std::fs;

use serde_json::Value;

use crate::machine::{Machine, tool};

/// Each check as `STATUS NAME: MESSAGE PATH`.
#[track_caller]
fn checks(machine: &Machine, code: i32, expected: &[&[&str]]) -> Vec<String> {
    let report = machine.run("doctor --json", code).json();
    let line = |check: &Value| {
        let [status, name, message, path] =
            ["status", "name", "message", "path"].map(|key| check[key].as_str().unwrap_or(""));
        format!("{status} {name}: {message} {path}")
    };
    let lines = Vec::from_iter(report["checks"].as_array().unwrap().iter().map(line));
    for parts in expected {
        assert!(
            lines.iter().any(|line| parts.iter().all(|part| line.contains(part))),
            "no {parts:?} in {lines:#?}"
        );
    }
    let problems = expected.iter().filter(|parts| parts[0].starts_with("problem")).count();
    assert_eq!(lines.iter().filter(|line| line.starts_with("problem")).count(), problems, "{lines:#?}");
    lines
}

/// Without nvcc, PoCL and lavapipe, which take a second each.
fn bare() -> Machine {
    let mut machine = Machine::new();
    let no_drivers = machine.home.join("bin");
    machine
        .hide_cuda()
        .unset("WARPSMITH_CLANG")
        .set("VK_DRIVER_FILES", no_drivers.join("none.json"))
        .set("OCL_ICD_VENDORS", no_drivers)
        .unset("OCL_ICD_FILENAMES");
    machine
}

fn fake_driver(machine: &mut Machine) -> &mut Machine {
    let (library, folder) =
        (std::env::current_exe().unwrap().with_file_name("libfake_cuda.so"), machine.home.join("bin"));
    fs::copy(library, folder.join("libcuda.so.1")).unwrap();
    machine.set("LD_LIBRARY_PATH", folder)
}

#[test]
fn every_real_tool_is_found_with_pocl_beside_the_hip_runtime() {
    let mut machine = Machine::new();
    machine.set("ROCM_PATH", tool("HIP_RUNTIME")).set("VK_DRIVER_FILES", tool("LAVAPIPE"));
    let [nvcc, clang] = ["NVCC", "WARPSMITH_CLANG"].map(|name| tool(name).display().to_string());
    let expected: &[&[&str]] = &[
        &["note package", "none here"],
        &["ok rustc: 1.9"],
        &["ok rust-src", "library"],
        &["ok LLVM", "libLLVM"],
        &["ok nvcc: CUDA 13.0", &nvcc],
        &["ok OpenCL C: clang version 22", &clang],
        &["ok HIP: clang version 22", &clang],
        &["note HIP: the HIP runtime sees no GPU"],
        &["ok Vulkan: 1 device", "libvulkan.so"],
        &["ok vulkan:0: llvmpipe", "passes the test with known answers", "only by name"],
        &["ok OpenCL: ", "libOpenCL"],
        &["ok opencl:0"],
        &["ok cpu"],
    ];
    assert!(checks(&machine, 0, expected).iter().all(|line| !line.starts_with("warning")));
}

#[test]
fn a_remembered_verdict_on_a_vulkan_device_is_replaced() {
    let mut machine = bare();
    checks(&machine, 0, &[&["note Vulkan: no Vulkan driver is installed"]]);

    let cache = machine.home.join("cache");
    machine.set("VK_DRIVER_FILES", tool("LAVAPIPE")).set("WARPSMITH_CACHE", cache);
    let passes: &[&[&str]] = &[&["ok vulkan:0", "passes the test with known answers"]];
    checks(&machine, 0, passes);
    machine.shell("for file in cache/devices/*.verdict; do echo wrong > $file; done", 0);
    checks(&machine, 0, passes);
    assert_eq!(machine.shell("cat cache/devices/*.verdict", 0).stdout, "passed");
}

#[test]
fn rocm_is_found_in_its_newest_core_folder_and_a_broken_hipcc_is_passed_over() {
    let mut machine = bare();
    let rocm = machine.home.join("opt/rocm");
    // A clang with our own header stands in for hipcc, which the tests lack.
    let works = format!("exec '{}' -nogpulib -nogpuinc \"$@\"", tool("WARPSMITH_CLANG").display());
    let broken =
        "[ \"$1\" = --version ] && echo HIP version 7 && exit; echo error: no device library >&2; exit 1";
    for (release, script) in [("core-7.9", &*works), ("core-7.14", &works), ("core-10.0", broken)] {
        fs::create_dir_all(rocm.join(release).join("bin")).unwrap();
        fs::rename(machine.program("hipcc", script), rocm.join(release).join("bin/hipcc")).unwrap();
    }
    let library = std::env::current_exe().unwrap().with_file_name("libfake_cuda.so");
    fs::create_dir(rocm.join("core-7.14/lib")).unwrap();
    fs::copy(library, rocm.join("core-7.14/lib/libamdhip64.so.7")).unwrap();
    let (home, hipcc) = (machine.home.clone(), ["ok HIP: clang version", "core-7.14/bin/hipcc"]);
    checks(machine.set("WARPSMITH_SYSTEM_ROOT", home), 0, &[&hipcc]);
    machine.unset("WARPSMITH_SYSTEM_ROOT").set("ROCM_PATH", &rocm).set("FAKE_AMD_GPUS", "gfx942");
    checks(&machine, 0, &[&hipcc, &["ok HIP: 1 device", "core-7.14/lib/libamdhip64.so.7"]]);
}

#[test]
fn the_cache_is_a_problem_only_if_it_fails_a_build() {
    let mut machine = bare();
    machine.write("file", "").shell("mkdir -m 777 open", 0);
    checks(machine.set("WARPSMITH_CACHE", "open"), 0, &[&["warning cache", "is not trusted"]]);
    checks(machine.set("WARPSMITH_CACHE", "file/cache"), 4, &[&["problem cache", "cannot create"]]);
    let nowhere = machine.home.join("file/cache");
    machine.unset("WARPSMITH_CACHE").set("XDG_CACHE_HOME", nowhere);
    checks(machine.set("WARPSMITH_CACHE_SIZE", "5M"), 0, &[&["warning cache", "cannot create"]]);
    checks(machine.set("WARPSMITH_CACHE_SIZE", "much"), 4, &[&["problem cache", "much"]]);
}

#[test]
fn what_is_missing_matters_only_if_the_project_needs_it() {
    let mut machine = bare();
    machine
        .enter_new("app")
        .run("doctor", 0)
        .has(&["  note     nvcc ", "setup --nvcc"])
        .lacks("\x1b")
        .lacks("warning");
    machine.write("native/deep/a.cu", "").build_script(r#".rust("src/kernels.rs").dir("native")"#);
    checks(
        &machine,
        4,
        &[&["ok kernels: 1 .rs file, 1 .cu file"], &["problem nvcc", "/usr/local/cuda/bin", "setup --nvcc"]],
    );
    machine.build_script(r#".dir("native").prebuilt("p").file(computed())"#);
    checks(
        &machine,
        0,
        &[&["warning nvcc"], &["note build script", "`.file(..)` at build.rs:2 has a computed argument"]],
    );

    machine
        .build_script(r#".rust("src/kernels.rs").rust("src/gone.rs")"#)
        .write("rust-toolchain.toml", "[toolchain]\nchannel = \"1.80\"\n");
    machine
        .hide_rust_src("[ \"$1\" = -vV ] && \"$REAL\" -vV | sed 's/^release: .*/release: 1.99.0/' && exit");
    let expected: &[&[&str]] = &[
        &["problem build script", "there is no file src/gone.rs"],
        &["problem rust-toolchain: it pins Rust 1.80. Name 1.95 or newer"],
        &["warning rustc: 1.99.0 is tried", "1.95 and 1.96"],
        &["problem rust-src", "cargo warpsmith setup"],
    ];
    checks(&machine, 4, expected);
    machine.write("Cargo.toml", "[package");
    machine.set("RUSTC", "nowhere/rustc");
    checks(
        &machine,
        4,
        &[
            &["problem Cargo", "Cargo.toml:1"],
            &["problem rust-toolchain"],
            &["problem rustc", "Install Rust"],
        ],
    );
}

#[test]
fn the_projects_own_settings_are_read_and_judged() {
    let mut machine = bare();
    machine.enter_new("app").build_script(r#".rust("src/kernels.rs").archs("sm_60 sm_80")"#);
    machine.write(
        "src/kernels.rs",
        "#[cfg(target_arch = \"nvptx64\")]\nextern \"gpu-kernel\" fn a() {}\nextern \"gpu-kernel\" fn b() {}",
    );
    let expected: &[&[&str]] = &[
        &["problem architectures: `sm_60` in `.archs(..)` at build.rs:2", "below the floor of sm_70"],
        &["problem gpu-kernel: src/kernels.rs:3", "nvptx64", "amdgpu", "#[kernel]"],
    ];
    checks(&machine, 4, expected);

    machine.write("src/kernels.rs", "").write("a.cu", "").build_script(r#".file("a.cu").archs("80")"#);
    machine.write(
        "../.cargo/config.toml",
        "[env]\nWARPSMITH_ARCHS = \"90\"\nWARPSMITH_STRICT = { value = \"yes\", force = true }\n",
    );
    machine.write_as_on_windows(
        ".cargo/config.toml",
        "[env]\nWARPSMITH_ARCHS = \"6.1\"\nNVCC = { value = \"tools/nvcc\", relative = true }\n",
    );
    machine.set("WARPSMITH_STRICT", "1").here.push("src");
    let expected: &[&[&str]] = &[
        &["problem architectures: `6.1` in WARPSMITH_ARCHS of", "app/.cargo/config.toml"],
        &["problem setting: WARPSMITH_STRICT of", "été/.cargo/config.toml is `yes`"],
        &["problem nvcc: NVCC is", "app/tools/nvcc, which does not exist"],
    ];
    checks(&machine, 4, expected);

    // The environment wins over what is not forced.
    machine.write("../../.cargo/config.toml", "");
    machine.set("WARPSMITH_ARCHS", "70").set("NVCC", tool("NVCC")).set("NVCC_CCBIN", "/nowhere/g++");
    fake_driver(&mut machine).set("FAKE_GPUS", "90").set("FAKE_DRIVER", "12040");
    let expected: &[&[&str]] = &[
        &["problem nvcc", "starts at sm_75. Use CUDA 12.x"],
        &["problem nvcc: it cannot compile", "NVCC_CCBIN"],
        &["problem CUDA", "for CUDA 12.4, cannot load what the nvcc of CUDA 13.0 makes"],
    ];
    checks(&machine, 4, expected);
    machine.write("../.cargo/config.toml", "[env").run("cache", 1).has(&["cannot read", "config.toml"]);
}

#[test]
fn drivers_and_gpus_below_the_floor_are_flagged() {
    let mut machine = bare();
    fake_driver(&mut machine)
        .set("FAKE_GPUS", "90 61 75")
        .set("FAKE_DRIVER", "11000")
        .set("WARPSMITH_ARCHS", "80-virtual");
    let expected: &[&[&str]] = &[
        &["ok CUDA: 3 devices, with a driver for CUDA 11.0", "été/bin/libcuda.so.1"],
        &["ok cuda:0", "sm_90"],
        &["warning cuda:1", "sm_61", "below the floor of sm_70"],
        &["warning cuda:2", "nothing that runs on it. Add sm_75"],
    ];
    checks(&machine, 0, expected);
    checks(machine.set("FAKE_GPUS", "61"), 4, &[&["problem cuda:0", "below the floor of sm_70"]]);
    checks(
        machine.set("FAKE_GPUS", "90").set("FAKE_DRIVER", "10020"),
        4,
        &[&["problem CUDA", "for CUDA 10.2", "CUDA 11.0 or later"]],
    );
    checks(machine.unset("FAKE_DRIVER").set("FAKE_INIT", "803"), 4, &[&["problem CUDA", "cuInit failed"]]);
}

#[test]
fn a_driver_that_ends_the_process_is_survived() {
    let mut machine = bare();
    let folder = machine.home.join("bin");
    machine.set("LD_LIBRARY_PATH", folder);
    for (ending, how) in [("abort()", "SIGABRT"), ("exit(0)", "ends the process")] {
        let code = "#include <stdio.h>\n#include <stdlib.h>\n\
            __attribute__((constructor)) void f() { fputs(\"planted\", stderr); ";
        machine
            .write("driver.c", format!("{code}{ending}; }}"))
            .shell("cc -shared -fPIC driver.c -o bin/libcuda.so.1", 0);
        checks(&machine, 4, &[&["problem CUDA", how, "`planted`", "Install it again"], &["ok cpu"]]);
    }
}
