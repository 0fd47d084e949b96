use warpsmith::{ErrorKind, GpuBackend, KernelPanic, Launch, Result};

use super::gpu;
use crate::kernels::panics::*;
use crate::kernels::{each, threads};

/// The panic of a launch, wherever the driver reports it. The backend must work after it.
#[track_caller]
pub fn panic_of(gpu: &GpuBackend, launched: Result<()>) -> KernelPanic {
    let error = launched.and_then(|()| gpu.synchronize()).expect_err("the kernel should panic");
    assert_eq!(error.kind(), ErrorKind::Panic, "{error}");
    let mut after = gpu.zeros(3).unwrap();
    each::number(gpu, Launch::over(3), &mut after).unwrap();
    assert_eq!(after.to_vec().unwrap(), [1, 2, 3]);
    error.panic().unwrap().clone()
}

#[track_caller]
fn assert_at(panic: &KernelPanic, kernel: &str, marker: &str) {
    let lines = include_str!("../kernels/panics.rs").lines();
    let line = lines.zip(1..).find(|(text, _)| text.ends_with(&format!("// [{marker}]"))).unwrap().1;
    assert!(panic.file.ends_with("src/kernels/panics.rs"), "{panic:?}");
    assert_eq!((&*panic.kernel, panic.line), (&*format!("panics::{kernel}"), line), "{panic:?}");
}

#[test]
fn a_panic_names_its_kernel_line_thread_and_cause() -> Result<()> {
    let gpu = gpu();
    let (x, mut out) = (gpu.zeros(8)?, gpu.zeros(3)?);
    let shape = Launch::blocks([3, 2, 3]).threads([16, 2, 1]);
    let cases = [
        ("slice", "index out of bounds: the len is 8 but the index is 10"),
        ("global", "index out of bounds: the len is 3 but the index is 7"),
        ("shared", "index out of bounds: the len is 4 but the index is 7"),
        ("literal", "told to"),
        ("division", "attempt to divide by zero"),
        ("unwrap", "called `Option::unwrap()` on a `None` value"),
        ("matrix", "a matrix of 2 by 7 does not fit in 8 elements"),
        ("tile", "2 columns from column 7 are out of bounds: there are 4"),
        ("row", "row 7 is out of bounds: there are 2 rows"),
        ("alignment", "vectors of 4 need memory aligned to 16 bytes, but this view is 4 bytes off"),
        ("part", "2 elements from index 7 are out of bounds: the len is 3"),
        ("overflow", "a matrix of 9223372036854775808 by 8 does not fit in 8 elements"),
    ];
    for (how, (marker, message)) in (0..).zip(cases) {
        let panic = panic_of(&gpu, fail(&gpu, shape, how, 7, &x, &mut out));
        assert_at(&panic, "fail", marker);
        assert_eq!((&*panic.message, panic.block, panic.thread), (message, [2, 1, 2], [5, 1, 0]));
    }
    fail(&gpu, shape, 99, 7, &x, &mut out)?;
    assert_eq!(out.to_vec()?, [5, 0, 0]);
    Ok(())
}

#[test]
fn reading_a_result_reports_the_panic_too() -> Result<()> {
    let gpu = gpu();
    let (x, mut y) = (gpu.zeros(9)?, gpu.zeros(10)?);
    let error = short_slice(&gpu, Launch::over(3), &x, &mut y).and_then(|()| y.to_vec()).unwrap_err();
    assert_at(error.panic().unwrap(), "short_slice", "beside");
    assert!(error.to_string().starts_with("kernel `panics::short_slice` panicked at "), "{error}");
    assert!(error.to_string().ends_with("a slice of 9 elements is read beside a buffer of 10"), "{error}");
    Ok(())
}

#[test]
fn a_panic_is_never_optimised_away_and_many_are_reported_as_one() -> Result<()> {
    let (gpu, x) = gpu_with_slice()?;
    let panic = panic_of(&gpu, useless_read(&gpu, Launch::over(1 << 20), &x));
    assert_at(&panic, "useless_read", "useless");
    assert!(panic.message.ends_with(&format!("the index is {}", panic.block[0] * 256 + panic.thread[0])));
    Ok(())
}

#[test]
fn a_shared_function_names_the_kernel_that_called_it() -> Result<()> {
    let ((gpu, x), one) = (gpu_with_slice()?, Launch::blocks(1).threads(1));
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::DynamicCalls]) {
        return Ok(());
    }
    let mut out = gpu.zeros(1)?;
    assert_at(&panic_of(&gpu, first_caller(&gpu, one, &x, &mut out)), "first_caller", "callee");
    assert_at(&panic_of(&gpu, second_caller(&gpu, one, &x, &mut out)), "second_caller", "callee");
    Ok(())
}

#[test]
fn no_thread_is_left_at_a_barrier_or_a_shuffle() -> Result<()> {
    let gpu = gpu();
    let panic = panic_of(&gpu, leave_others_waiting(&gpu, Launch::blocks(50), &mut gpu.zeros(50 * 128)?));
    assert_eq!((&*panic.message, panic.thread), ("thread 70 gives up", [70, 0, 0]));
    Ok(())
}

#[test]
fn no_thread_is_left_in_a_loop_that_waits() -> Result<()> {
    let ((gpu, x), shape) = (gpu_with_slice()?, Launch::blocks(6).threads(64));
    assert_eq!(panic_of(&gpu, leave_others_spinning(&gpu, shape, &x, &mut gpu.zeros(1)?)).thread, [40, 0, 0]);
    assert_eq!(panic_of(&gpu, leave_others_looping(&gpu, shape, &x)).thread, [9, 0, 0]);
    Ok(())
}

#[test]
fn another_threads_wait_does_not_swallow_a_panic() -> Result<()> {
    let (gpu, x) = gpu_with_slice()?;
    let launched = useless_read(&gpu, Launch::over(9), &x);
    std::thread::scope(|scope| drop(scope.spawn(|| gpu.synchronize())));
    assert_at(&panic_of(&gpu, launched), "useless_read", "useless");
    Ok(())
}

#[test]
fn a_thread_that_is_handed_a_partial_result_hears_of_the_panic() -> Result<()> {
    let (gpu, x) = gpu_with_slice()?;
    let (mut partial, untouched) = (gpu.zeros(10)?, gpu.zeros::<u8>(1)?);
    let is_reported_late = short_slice(&gpu, Launch::over(3), &x, &mut partial).is_ok();
    let elsewhere =
        |work: &(dyn Fn() -> bool + Sync)| std::thread::scope(|scope| scope.spawn(work).join().unwrap());
    assert_eq!(elsewhere(&|| gpu.synchronize().is_err()), is_reported_late);
    assert_eq!(
        elsewhere(&|| untouched.to_vec().is_ok() && partial.to_vec().is_err() && partial.to_vec().is_ok()),
        is_reported_late
    );
    Ok(())
}

#[test]
fn a_destructor_can_launch_while_its_thread_unwinds() {
    struct LaunchOnDrop<'a>(&'a GpuBackend, &'a mut Vec<u32>);
    impl Drop for LaunchOnDrop<'_> {
        fn drop(&mut self) {
            let (input, mut output) =
                (self.0.upload(&Vec::from_iter(0..256)).unwrap(), self.0.zeros(256).unwrap());
            threads::reverse_blocks(self.0, Launch::blocks(1), &input, &mut output).unwrap();
            *self.1 = output.to_vec().unwrap();
        }
    }
    let (gpu, mut output) = (gpu(), Vec::new());
    let unwind = std::panic::AssertUnwindSafe(|| {
        let _guard = LaunchOnDrop(&gpu, &mut output);
        std::panic::resume_unwind(Box::new(()))
    });
    assert!(std::panic::catch_unwind(unwind).is_err());
    assert!(output.into_iter().eq((0..256).rev()));
}

/// A backend, and a slice of three elements.
fn gpu_with_slice() -> Result<(GpuBackend, warpsmith::Buffer<u32>)> {
    let gpu = gpu();
    gpu.zeros(3).map(|x| (gpu, x))
}

#[test]
fn a_formatted_message_reads_as_on_the_host() -> Result<()> {
    let ((gpu, x), shape) = (gpu_with_slice()?, Launch::over(1000));
    let mut out = gpu.zeros(1)?;
    let mut fail = |how, marker| {
        let panic = panic_of(&gpu, fail_with(&gpu, shape, how, 7, 1.5, &x, &mut out));
        assert_at(&panic, "fail_with", marker);
        panic.message
    };
    if !gpu.device().has(warpsmith::Capability::DynamicCalls) {
        for (how, marker) in [(0, "assert"), (1, "equal"), (2, "debug"), (4, "result"), (6, "long")] {
            test_support::assert_has(&fail(how, marker), &["cannot format", "WARPSMITH_DEVICE=cpu"]);
        }
        return Ok(());
    }
    assert_eq!(fail(0, "assert"), "7 of 0x0103 is    +1.50, too many");
    assert_eq!(fail(1, "equal"), "assertion `left == right` failed: sizes\n  left: 8\n right: 3");
    assert_eq!(fail(2, "debug"), "Sample { position: [1.5, -1.5], weight: Some(1.5e20) } 1.5e3");
    assert_eq!(fail(3, "expect"), "a seventh");
    assert!(fail(4, "result").starts_with("called `Result::unwrap()` on an `Err` value: TryFromIntError"));
    let range = fail(5, "range");
    assert!(range.contains(" 7 ") && range.ends_with("slice of length 3"), "{range}");
    assert!(fail(6, "long").starts_with(&" ".repeat(4096)));
    Ok(())
}
