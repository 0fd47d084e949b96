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
    assert_has(entry(&ptx, "transpose"), &[".reqntid 32, 8, 1", "st.shared", "st.global"]);

    let gemm = entry(&ptx, "gemm");
    let count = |what| gemm.matches(what).count();
    assert_eq!([count("fma.rn.f32"), count("ld.relaxed.cta.shared.v4"), count("barrier.sync")], [512, 32, 2]);
    assert_eq!(count("ld.volatile"), 0, "a loop with a fixed trip count needs no poll");
}

/// Builds `kernels` for sm_70 and sm_90, and returns ptxas's report on the second.
pub fn build(project: &mut Project, kernels: &str) -> String {
    project.write("src/kernels.rs", &format!("use warpsmith::device::prelude::*;\n{kernels}"));
    project.write("src/main.rs", "pub mod kernels;\nwarpsmith::include_kernels!();\nfn main() {}\n");
    project.set("WARPSMITH_ARCHS", "70-virtual 90").ok("check");
    assemble(&project.image("kernels.sm_90.ptx"))
}

fn stack_frame(report: &str, kernel: &str) -> usize {
    let after = report.split(&format!("Function properties for {kernel}\n")).nth(1).unwrap();
    after.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn only_a_kernel_that_formats_has_a_stack_frame() {
    let report = build(
        &mut Project::new("stack_frames"),
        r#"#[kernel]
        pub fn formats(x: &[f32]) {
            assert!(x[0] > 0.0, "{} is too small", x[0]);
        }
        #[kernel]
        pub fn checks(x: &[f32], n: usize, out: Each<[f32; 2]>) {
            for (i, out) in out {
                assert!(n > 1, "too few");
                out.copy_from_slice(&x[i / n..n]);
                out[0] += x.get(i).expect("enough") + x.iter().step_by(n).next().unwrap();
                out[1] = out[1].clamp(x[0], x[1]) + i.clamp(1, n) as f32;
            }
        }"#,
    );
    assert!(stack_frame(&report, "formats") > 0 && stack_frame(&report, "checks") == 0, "{report}");
}

#[test]
fn unrolling_keeps_a_large_array_in_registers() {
    let body = "(x: &[u32], out: Global<u32>) {
        let mut state = [x[0]; 96];
        for round in LOOP(0..90) {
            for i in LOOP(0..96) {
                state[i] = state[(i + 95 - round) % 96].rotate_left(5) ^ state[i].wrapping_mul(3 + i as u32);
            }
        }
        out.set(0, state[7]);
    }";
    let kernels = format!(
        "#[kernel] pub fn asked{}\n#[kernel] pub fn unasked{}",
        body.replace("LOOP", "unrolled"),
        body.replace("LOOP", "core::convert::identity")
    );
    let report = build(&mut Project::new("unrolling"), &kernels);
    assert!(stack_frame(&report, "asked") == 0 && stack_frame(&report, "unasked") > 0, "{report}");
}

#[test]
fn options_and_architecture_tests_shape_only_their_own_code() {
    let mut project = Project::new("options");
    build(
        &mut project,
        r#"fn line(x: f32, y: f32) -> f32 { x * y + 1.0 }
        #[kernel(fma, block = 128, min_blocks = 3)]
        pub fn fused(x: f32, y: f32, out: Global<f32>) { out.set(0, line(x, y)); }
        #[kernel]
        pub fn plain(x: f32, y: f32, out: Global<f32>) { out.set(0, line(x, y)); }
        #[kernel]
        pub fn branch(out: Global<u32>) { out.set(0, if has_arch!("sm_80") { 8080 } else { 7070 }); }"#,
    );
    let (old, new) =
        (project.ptx("kernels"), std::fs::read_to_string(project.image("kernels.sm_90.ptx")).unwrap());
    assert_has(entry(&old, "fused"), &["fma.rn.f32", ".reqntid 128, 1, 1", ".minnctapersm 3"]);
    assert_has(entry(&old, "plain"), &["mul.rn.f32", "add.rn.f32"]);
    assert_eq!(
        [&old, &new].map(|ptx| ["7070", "8080"].map(|n| entry(ptx, "branch").contains(n))),
        [[true, false], [false, true]]
    );
}

#[test]
fn line_information_points_at_the_users_line() {
    let mut project = Project::new("line_information");
    let kernels =
        "#[kernel]\npub fn store(out: Global<u32>) {\n    let i = global_idx().x;\n    out.set(i, 7);\n}\n";
    build(&mut project, kernels);
    assert!(!project.ptx("kernels").contains(".loc"));
    build(project.set("WARPSMITH_LINE_INFO", "1"), kernels);

    let mut nvdisasm = std::process::Command::new(crate::project::cuda_home().join("bin/nvdisasm"));
    let listing =
        nvdisasm.arg("--print-line-info").arg(project.image("kernels.sm_90.cubin")).output().unwrap().stdout;
    let listing = String::from_utf8(listing).unwrap();
    let place =
        listing.split("STG").next().unwrap().lines().rfind(|line| line.contains("//## File")).unwrap();
    assert_has(place, &["line_information/src/kernels.rs\", line 5"]);
    assert!(!project.ptx("kernels").contains("debug\n"), "the driver would not optimise it");
}

#[test]
fn checks_are_joined_and_keep_no_loop_from_being_unrolled() {
    let mut project = Project::new("joined_checks");
    let report = build(
        &mut project,
        r#"#[kernel(block = 64)]
        pub fn stage(a: &[u32], b: &[u32], out: Global<u32>, tile: Shared<u32, 128>) {
            let (t, i) = (thread_idx().x, global_idx().x);
            tile.set(t, a[i]);
            tile.set(t + 64, b[i]);
            out.set(i, a[i + 1]);
        }
        #[kernel]
        pub fn strided(x: &[f32], count: usize, step: usize, out: Global<f32>) {
            let mut sum = 0.0;
            for i in 0..count {
                sum += x[i * step];
            }
            out.set(0, sum);
        }
        #[kernel(block = 32)]
        pub fn sweep(x: &[f32], count: usize, out: Global<f32>) {
            out.set(thread_idx().x, (thread_idx().x..count).step_by(32).map(|i| x[i]).sum());
        }
        #[kernel]
        pub fn sweep_while(x: &[f32], count: usize, out: Global<f32>) {
            let (mut sum, mut i) = (0.0, thread_idx().x);
            while i < count {
                sum += x[i];
                i += 256;
            }
            out.set(thread_idx().x, sum);
        }
        #[kernel(block = 64)]
        pub fn shared_vectors(tile: Shared<u32, 256>) {
            tile.vectors::<4>().set(thread_idx().x, [7; 4]);
        }"#,
    );
    let ptx = project.ptx("kernels");
    let runs = |name| entry(&ptx, name).split("bra").map(|run| run.matches("ld.global.nc.b32").count()).max();
    assert_eq!(runs("stage"), Some(3), "{ptx}");
    assert!(runs("strided") >= Some(4), "{ptx}");
    // A kernel's first fast entry serves large launches, and the deep one follows it.
    let fast = |name| ptx.split(&format!(".entry {name}$fast")).nth(1).unwrap().split("\n}").next().unwrap();
    let loads = |name| fast(name).split("bra").map(|run| run.matches("ld.global.nc.b32").count()).max();
    assert!(loads("sweep") >= Some(4) && loads("sweep_while") >= Some(4), "{ptx}");
    let deep = ptx.split(".entry sweep$fast").nth(2).unwrap().split("\n}").next().unwrap();
    assert_eq!([fast("sweep"), deep].map(|own| own.contains(".minnctapersm 1")), [false, true], "{ptx}");
    assert_eq!(report.matches(" 0 bytes stack frame").count(), ptx.matches(".entry ").count(), "{report}");
    assert!(!entry(&ptx, "shared_vectors").contains("cvta.shared"), "its alignment is a constant: {ptx}");
}

#[test]
fn common_idioms_get_their_short_forms() {
    let mut project = Project::new("idioms");
    build(
        &mut project,
        r#"#[kernel]
        pub fn choose(m: u32, a: u32, b: u32, c: u32, out: Global<u32>) {
            out.set(0, c.wrapping_add((m & a) ^ (!m & b)).wrapping_add(a));
        }
        #[kernel]
        pub fn guarded(x: f32, out: Global<f32>) { out.set(0, (x + 1e-5).rsqrt()); }
        #[kernel]
        pub fn unguarded(x: f32, out: Global<f32>) { out.set(0, (x + 1e-30).rsqrt() + x.rsqrt()); }"#,
    );
    let ptx = project.ptx("kernels");
    let usual_path = |name| entry(&ptx, name).split("ret;").next().unwrap();
    assert_eq!(usual_path("choose").matches("add.s32").count(), 2, "{ptx}");
    assert_has(usual_path("guarded"), &["rsqrt.approx.ftz.f32"]);
    assert_eq!(usual_path("unguarded").matches("rsqrt.approx.f32").count(), 2, "{ptx}");
}
