use std::process::Command;

use warpsmith::image::{Arch, Sm};
use warpsmith::{Kernel, Launch, Result};

use super::gpu;
use crate::kernels::compiler::*;

fn one() -> Launch {
    Launch::blocks(1).threads(1)
}

#[test]
fn an_architecture_test_answers_for_the_image() -> Result<()> {
    let gpu = gpu();
    let mut out = gpu.zeros(1)?;
    architectures(&gpu, one(), &mut out)?;
    let built_for = architectures::load(&gpu)?.image().map(|image| image.arch());
    let has = |name| matches!(built_for, Some(Arch::Sm(sm)) if sm.provides(Sm::parse(name).unwrap()));
    assert_eq!(out.to_vec()?, [["70", "80", "90", "90a", "120"].map(|name| u8::from(has(name)))]);
    Ok(())
}

#[test]
fn inline_ptx_and_its_alternative_agree() -> Result<()> {
    let gpu = gpu();
    let mut values = gpu.upload(&Vec::from_iter((0..32).map(|i| i << 16)))?;
    assembly(&gpu, Launch::blocks(1), &mut values)?;
    assert_eq!(values.to_vec()?, [496 << 8; 32]);
    Ok(())
}

#[test]
fn unrolled_loops_keep_their_meaning() -> Result<()> {
    let gpu = gpu();
    for rounds in [0, 5, 100] {
        let mut out = gpu.zeros(70)?;
        large_loops(&gpu, Launch::over(70), rounds, &mut out)?;
        assert!(out.to_vec()?.into_iter().eq((0..70).map(|seed| stir(seed, rounds))));
    }
    Ok(())
}

#[test]
fn a_gpu_fuses_only_where_a_kernel_asks() -> Result<()> {
    let (gpu, x) = (gpu(), 1.0 + 1.0 / 8192.0);
    let (mut asked, mut unasked, inputs) = (gpu.zeros(1)?, gpu.zeros(1)?, [x, x, -(x * x)]);
    fused(&gpu, one(), inputs, &mut asked)?;
    unfused(&gpu, one(), inputs, &mut unasked)?;
    assert_eq!(
        (asked.to_vec()?[0], unasked.to_vec()?[0]),
        (if super::has_gpu_code(&gpu) { 2f32.powi(-26) } else { 0.0 }, 0.0)
    );
    Ok(())
}

/// It runs itself in a child process, whose output it can read.
#[test]
fn printed_lines_arrive_whole() -> Result<()> {
    if test_support::is_skipped_without(&gpu(), &[warpsmith::Capability::DynamicCalls]) {
        return Ok(());
    }
    if std::env::var_os("SUITE_PRINTS").is_some() {
        let gpu = gpu();
        for lines in [3, 1] {
            greet(&gpu, Launch::blocks(4).threads(50), 1.5, lines)?;
            gpu.synchronize()?;
        }
        return Ok(());
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child
        .args(["printed_lines_arrive_whole", "--nocapture", "--quiet"])
        .env("SUITE_PRINTS", "1")
        .output()
        .unwrap();
    let [out, error] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(error, "on the side\n".repeat(2));

    let mut lines: Vec<_> = out.lines().filter(|line| line.starts_with("thread")).collect();
    let of_thread =
        |thread| [0, 1, 2, 0].map(|line| format!("thread {thread} line {line}: 1.50 [1.5, 0.375]"));
    let mut expected: Vec<_> = (0..200).flat_map(of_thread).collect();
    lines.sort_unstable();
    expected.sort_unstable();
    assert_eq!(lines, expected);
    Ok(())
}
