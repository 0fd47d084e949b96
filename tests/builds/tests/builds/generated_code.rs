//! What the compiler makes of the benchmark's kernels, whose speed only a GPU can measure.

use crate::assert_has;
use crate::project::{Project, assemble, workspace};

/// The text of one kernel.
pub fn entry<'a>(ptx: &'a str, name: &str) -> &'a str {
    ptx.split(&format!(".entry {name}(")).nth(1).unwrap().split("\n}").next().unwrap()
}

#[test]
fn safe_kernels_get_vector_accesses_and_no_stack() {
    let mut project = Project::new("generated_code");
    project.write(
        "src/kernels.rs",
        &std::fs::read_to_string(workspace().join("benchmarks/src/kernels.rs")).unwrap(),
    );
    project.write("src/main.rs", "pub mod kernels;\nwarpsmith::include_kernels!();\nfn main() {}\n");
    project.set("WARPSMITH_ARCHS", "70-virtual 90-virtual").ok("check");

    let report = assemble(&project.image("kernels.sm_90.ptx"));
    let frames: Vec<_> = report.lines().filter(|line| line.contains("stack frame")).collect();
    assert!(
        frames.len() >= 5 && frames.iter().all(|line| line.trim().starts_with("0 bytes stack frame")),
        "{report}"
    );

    let ptx = project.ptx("kernels");
    assert_has(entry(&ptx, "saxpy"), &["ld.global.nc", "mul.rn.f32", "add.rn.f32"]);
    assert_has(
        entry(&ptx, "saxpy_vector"),
        &["ld.global.nc.v4", "ld.global.v4", "fma.rn.f32", "st.global.v4"],
    );
    assert_has(
        entry(&ptx, "transpose"),
        &[".reqntid 32, 8, 1", "st.relaxed.cta.shared", "st.relaxed.cta.global"],
    );

    let gemm = entry(&ptx, "gemm");
    let count = |what| gemm.matches(what).count();
    assert_eq!([count("fma.rn.f32"), count("ld.relaxed.cta.shared.v4"), count("barrier.sync")], [512, 32, 2]);
    assert_eq!(count("ld.volatile"), 0, "a loop with a fixed trip count needs no poll");
}
