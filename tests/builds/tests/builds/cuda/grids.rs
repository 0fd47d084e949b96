//! Kernels that synchronise their whole grid, on the fake driver. It loses the context unless their launch is cooperative.

use super::{main_with, project};
use crate::assert_has;

const KERNEL: &str = "#include <cooperative_groups.h>\n\
    extern \"C\" __global__ void whole_grid(unsigned* out) { cooperative_groups::this_grid().sync(); *out = 1; }\n";

/// The fake GPU holds two blocks of 1024 threads.
const CALLS: &str = r#"
    use warpsmith::{Arg, Kernel, Launch, Queue};
    let (fits, too_large) = (Launch::blocks(2).threads(1024), Launch::blocks(3).threads(1024));
    native::ops::whole_grid(&gpu, one, &mut out)?;
    std::fs::write("image", native::ops::whole_grid::load(&gpu)?.image().unwrap().bytes()).unwrap();
    for kernel in [gpu.kernel("native::ops", "whole_grid")?, gpu.load_file("image")?.kernel("whole_grid")?] {
        let recorder = gpu.record();
        recorder.launch(&kernel, fits, &[Arg::buffer_mut(&mut out)])?;
        gpu.replay(&recorder.finish()?)?;
        gpu.launch(&kernel, fits, &[Arg::buffer_mut(&mut out)])?;
        let error = gpu.launch(&kernel, too_large, &[Arg::buffer_mut(&mut out)]).unwrap_err();
        println!("{:?}: {error}", error.kind());
        let recorder = gpu.record();
        let recorded = recorder.launch(&kernel, too_large, &[Arg::buffer_mut(&mut out)]);
        let error = recorded.and_then(|()| recorder.finish().map(drop)).unwrap_err();
        println!("{:?}: {error}", error.kind());
    }
    gpu.synchronize()?;
"#;

#[test]
fn every_way_to_launch_is_cooperative_or_refused() {
    let mut project = project("cuda_grids");
    project
        .write("native/ops.cu", &format!("{KERNEL}{}", super::fill("1")))
        .write("src/main.rs", &main_with(CALLS));
    project.set("WARPSMITH_ARCHS", "80");
    for (gpu, image) in [("80", "driver loads a cubin"), ("90", "driver loads .target sm_80")] {
        let text = project.gpus(gpu).ok("run").text;
        assert_has(
            &text,
            &[image, "InvalidLaunch: ", "cannot launch `whole_grid`", "`KernelHandle::max_blocks`"],
        );
        assert_eq!(text.matches("holds 2 such blocks at once, and the launch has 3").count(), 4, "{text}");
    }
}

#[test]
fn the_errors_that_outlast_their_call_mean_a_lost_device() {
    let mut project = project("cuda_lost");
    let calls = r#"for status in [214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911, 701, 720] {
        std::env::set_var("FAKE_LOAD", status.to_string());
        println!("{status} is {:?}", native::ops::fill(&gpu, one, &mut out).unwrap_err().kind());
    }"#;
    project.write("src/main.rs", &main_with(calls));
    let text = project.gpus("80").ok("run").text;
    assert_has(&text, &["701 is Driver", "720 is Driver"]);
    assert_eq!(text.matches("is DeviceLost").count(), 15, "{text}");
}
