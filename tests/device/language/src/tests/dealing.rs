use warpsmith::{GpuBackend, Launch, Result, Slice};

use super::gpu;
use crate::kernels::dealing::*;

type Launcher = fn(&GpuBackend, Launch, &Slice<u32>, &mut Slice<u32>) -> Result<()>;

/// Runs `kernel` on the numbers from 0 to 9, repeated, and compares it with a grid-stride loop of `turn`. That is given
/// a thread's own state and an input, and returns the output, or `None` to end the thread.
fn agrees(kernel: Launcher, turn: fn(&mut u32, u32) -> Option<u32>) -> Result<()> {
    let gpu = gpu();
    // A GPU gains most from several elements a thread in a launch of millions.
    let large = if gpu.device().is_gpu() { 10 << 20 } else { 1 << 16 };
    for (len, threads) in [(256, 256), (1000, 1024), (5000, 512), (large, large)] {
        let input = Vec::from_iter((0..len as u32).map(|i| i % 10));
        let mut expected = vec![0; len];
        for thread in 0..threads {
            let mut state = 0;
            let mut indices = (thread..len).step_by(threads);
            indices.try_for_each(|i| turn(&mut state, input[i]).map(|output| expected[i] = output));
        }
        let mut y = gpu.zeros(len)?;
        kernel(&gpu, Launch::over(threads), &gpu.upload(&input)?, &mut y)?;
        assert!(y.to_vec()? == expected, "{len} elements for {threads} threads");
    }
    Ok(())
}

#[test]
fn leaving_the_loop_skips_only_that_threads_elements() -> Result<()> {
    let kernels: [Launcher; 3] = [leave_in_helper, leave_in_macro, leave_in_trait];
    kernels.into_iter().try_for_each(|kernel| agrees(kernel, |_, x| (x != 7).then_some(x)))
}

#[test]
fn state_carries_over_only_between_one_threads_elements() -> Result<()> {
    let kernels: [Launcher; 3] = [carry_in_variable, carry_in_struct, carry_in_closure];
    let add = |total: &mut u32, x| {
        *total += x;
        Some(*total)
    };
    kernels.into_iter().try_for_each(|kernel| agrees(kernel, add))
}

#[test]
fn a_launch_over_an_image_gives_each_thread_one_pixel() -> Result<()> {
    let gpu = gpu();
    let [width, height] = if gpu.device().is_gpu() { [5003, 2001] } else { [153, 121] };
    let input = Vec::from_iter(0..(width * height) as u32);
    let mut y = gpu.zeros(input.len())?;
    carry_in_rows(&gpu, Launch::over([width, height]), &gpu.upload(&input)?, (&mut y, width))?;
    assert!(y.to_vec()? == input);
    Ok(())
}

#[test]
fn a_warp_operation_in_a_helper_meets_neighbouring_elements() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_unless(gpu.device().warp_size == 32, "warps of 32 lanes") {
        return Ok(());
    }
    let (x, mut y) = (gpu.upload(&Vec::from_iter(0..1024))?, gpu.zeros(1024)?);
    for threads in [256, 1024] {
        warp_in_helper(&gpu, Launch::over(threads), &x, &mut y)?;
        assert!(y.to_vec()?.into_iter().eq((0..1024).map(|i| i / 32 * 1024 + 496)));
    }
    Ok(())
}
