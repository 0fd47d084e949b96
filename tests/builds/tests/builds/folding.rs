//! Which launches give each thread several elements.

use crate::generated_code::build;
use crate::project::Project;

#[test]
fn only_a_short_kernel_that_cannot_tell_gets_fewer_blocks() {
    let mut project = Project::new("folding");
    let report = build(
        &mut project,
        r#"fn own() -> usize { global_idx().x }
        #[kernel] pub fn plain(x: &[u32], y: Each<u32>) { for (i, y) in y { *y = x[i]; } }
        #[kernel] pub fn asks(_x: &[u32], y: Each<u32>) { for (_, y) in y { *y = own() as u32; } }
        #[kernel] pub fn prints(_x: &[u32], y: Each<u32>) { for _ in y { println!(); } }
        #[kernel] pub fn long(x: &[u32], y: Each<u32>) { for (_, y) in y { *y = x.iter().sum(); } }
        #[kernel(block = [32, 8])]
        pub fn table(x: &[f32], taps: &[f32], y: Each2d<f32>) {
            let taps = &taps[..60];
            for ([_, row], y) in y {
                *y = unrolled(0..60).map(|k| x[row..][..60][k] * taps[k]).sum();
            }
        }"#,
    );
    let after =
        report.split("Function properties for table\n").nth(1).unwrap().split("Used ").nth(1).unwrap();
    assert!(after.split(' ').next().unwrap().parse::<u32>().unwrap() < 60, "its taps are kept: {report}");

    project.write(
        "src/main.rs",
        r#"use warpsmith::Launch;
        mod kernels;
        warpsmith::include_kernels!();
        fn main() -> warpsmith::Result<()> {
            let gpu = warpsmith::GpuBackend::new(MODULES)?;
            let (x, mut y, large) = (gpu.zeros(1)?, gpu.zeros(1)?, Launch::over(1 << 30));
            for launch in [large, Launch::over(1 << 14), Launch::blocks(1 << 20).threads(256)] {
                kernels::plain(&gpu, launch, &x, &mut y)?;
            }
            for kernel in [kernels::asks, kernels::prints, kernels::long] {
                kernel(&gpu, large, &x, &mut y)?;
            }
            gpu.synchronize()
        }"#,
    );
    let text = project.gpus("90").ok("run").text;
    let grids =
        text.lines().filter_map(|line| line.strip_prefix("driver launches ")?.strip_suffix(" by 256"));
    let expected = [18, 6, 20, 22, 22, 22].map(|bits| (1 << bits).to_string());
    assert_eq!(Vec::from_iter(grids), expected, "{text}");
}
