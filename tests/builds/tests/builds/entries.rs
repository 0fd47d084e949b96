//! A user can see which entry a launch takes, and why.

use crate::assert_has;
use crate::project::Project;

const KERNELS: &str = "use warpsmith::device::prelude::*;
#[kernel]
pub fn shift(n: usize, x: &[u32], out: Each<u32>) {
    for (i, out) in out {
        if i < n {
            *out = x[i + 1];
        }
    }
}";

const MAIN: &str = r#"mod kernels;
warpsmith::include_kernels!();
use warpsmith::{Arg, Kernel, Launch};

fn main() -> warpsmith::Result<()> {
    let gpu = warpsmith::GpuBackend::open("cpu", MODULES)?;
    let (x, mut out) = (gpu.upload(&[1u32; 65])?, gpu.zeros::<u32>(64)?);
    for launch in [Launch::over(64), Launch::blocks(1).threads(8), Launch::blocks(2).threads(8)] {
        let args = [Arg::value(&64usize), Arg::buffer(&x), Arg::buffer_mut(&mut out)];
        println!("why: {:?}", kernels::shift::load(&gpu)?.why_checked(launch, &args)?);
        kernels::shift(&gpu, launch, 64, &x, &mut out)?;
    }
    assert_eq!(out.to_vec()?, [1; 64]);
    Ok(())
}"#;

#[test]
fn a_launch_says_which_condition_it_has_missed() {
    let mut project = Project::new("entries");
    project.set("WARPSMITH_CPU_CODE", "fast").write("src/kernels.rs", KERNELS).write("src/main.rs", MAIN);
    let (text, reason) = (project.ok("run").text, "the fast entry needs that");
    assert_has(&text, &["why: None", reason, "block_dim.x * grid_dim.x >= out.len()"]);
    assert!(!text.contains("warpsmith: a launch"), "{text}");

    let text = project.set("WARPSMITH_ENTRIES", "explain").ok("run").text;
    let report = format!("warpsmith: a launch of `shift` takes the checked entry, because {reason}");
    assert_eq!(text.matches(&report).count(), 1, "{text}");

    let text = project.set("WARPSMITH_ENTRIES", "checked").ok("run").text;
    assert_eq!(text.matches("has no fast entry on this device").count(), 3, "{text}");
    assert_has(&project.set("WARPSMITH_ENTRIES", "fast").fails("run"), &["Set it to `checked` or `explain`"]);
}
