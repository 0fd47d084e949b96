//! `cache`.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::machine::{Machine, PROGRAM, names};

#[test]
fn clearing_takes_only_results_that_no_build_uses() {
    let mut machine = Machine::new();
    machine.set("WARPSMITH_CACHE", "my cache").set("WARPSMITH_CACHE_SIZE", "5M");
    machine.run("cache", 0).has(&["my cache", "results  0", "0 B of 5.00 MiB"]);
    machine
        .write("a.cl", "kernel void a() {}")
        .write("b.cu", "__global__ void b() {}")
        .run("compile a.cl --out o", 0);
    let foreign = ["my cache/notes.txt", "my cache/v1/notes.txt"];
    let layout = names(&machine.here.join("my cache")).pop().unwrap();
    let inside = ["photos/a.png", "jobs/notes.txt"].map(|file| format!("my cache/{layout}/{file}"));
    let foreign = || foreign.into_iter().chain(inside.iter().map(String::as_str));
    foreign().for_each(|file| _ = machine.write(file, "mine"));
    let shown = machine.run("cache show --json", 0).json();
    assert_eq!(json!([shown["results"], shown["limit_bytes"]]), json!([2, 5 << 20]));

    // This build stops before its cubin, when its PTX is in the cache and still needed.
    let stall =
        "case \"$*\" in *-cubin*) touch waiting; for _ in $(seq 600); do [ -e go ] || sleep 0.1; done;; esac";
    let nvcc = machine.program("nvcc-spy", &format!("{stall}; exec \"$CUDA_HOME/bin/nvcc\" \"$@\""));
    let mut build = machine.command(PROGRAM);
    build
        .args(["compile", "b.cu", "--arch", "80", "--out", "o"])
        .env("NVCC", nvcc)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let (mut build, start) = (build.spawn().unwrap(), Instant::now());
    while !machine.here.join("waiting").exists() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(20));
    }
    machine.run("cache clear", 0).has(&["Removed 2 results", "Kept 1 result, which a running build uses"]);
    machine.write("go", "");
    assert!(build.wait().unwrap().success() && machine.here.join("o/b.sm_80.cubin").exists());

    let cleared = machine.run("cache clear --json", 0).json();
    assert_eq!(json!([cleared["removed_results"], cleared["results"], cleared["bytes"]]), json!([2, 0, 0]));
    foreign().for_each(|file| assert_eq!(machine.read(file), "mine"));
}

#[test]
fn a_wrongly_named_folder_is_left_as_it_is() {
    let mut machine = Machine::new();
    let like_a_result = format!("{}-{}/file", "a".repeat(40), "b".repeat(20));
    for file in ["report.txt", "v2/total", &like_a_result, &format!("v2/{like_a_result}")] {
        machine.write(&format!("documents/{file}"), "mine");
    }
    let list = |machine: &Machine| machine.shell("find . -printf '%p %m %s\\n' | sort", 0).stdout;
    let before = list(&machine);
    for folder in ["documents", ".", "documents/report.txt", "absent"] {
        machine.set("WARPSMITH_CACHE", folder).run("cache clear", 0).has(&["Removed 0 results"]);
    }
    assert_eq!(list(&machine), before);
}
