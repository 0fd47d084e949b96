use warpsmith::{GpuBackend, Launch, Result, Slice};

use super::gpu;
use super::panics::panic_of;
use crate::kernels::stack::*;

/// What a launch with a thread for each of `len` elements leaves.
fn results<T: warpsmith::Pod>(
    gpu: &GpuBackend,
    len: usize,
    launch: impl FnOnce(Launch, &mut Slice<T>) -> Result<()>,
) -> Result<Vec<T>> {
    let mut y = gpu.zeros(len)?;
    launch(Launch::over(len), &mut y)?;
    y.to_vec()
}

#[test]
fn a_local_array_can_be_sorted() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::DynamicCalls]) {
        return Ok(());
    }
    let small = results(&gpu, 300, |launch, y| median::<256>(&gpu, launch, y))?;
    assert_eq!(small, Vec::from_iter((0..300).map(median_of::<256>)));
    let large = results(&gpu, 40, |launch, y| median::<2048>(&gpu, launch, y))?;
    assert_eq!(large, Vec::from_iter((0..40).map(median_of::<2048>)));
    Ok(())
}

#[test]
fn a_call_through_a_pointer_gets_its_large_frame() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::DynamicCalls]) {
        return Ok(());
    }
    let y = results(&gpu, 70, |launch, y| through_pointers(&gpu, launch, y))?;
    assert_eq!(y, Vec::from_iter((0..70).map(|i| Table.weigh(i) + Table.weigh(1))));
    Ok(())
}

#[test]
fn a_deeply_nested_value_is_formatted() {
    let gpu = gpu();
    let panic = panic_of(&gpu, complain(&gpu, Launch::blocks(1).threads(1), 1));
    match gpu.device().has(warpsmith::Capability::DynamicCalls) {
        true => assert_eq!(panic.message, format!("{:#?}", nested(1))),
        false => test_support::assert_has(&panic.message, &["cannot format", "WARPSMITH_DEVICE=cpu"]),
    }
}

#[test]
fn a_large_table_fits_in_any_profile() -> Result<()> {
    let (gpu, x) = (gpu(), [3, 1000, 77, 3]);
    let on_device = gpu.upload(&x)?;
    let y = results(&gpu, 40, |launch, y| table(&gpu, launch, &on_device, y))?;
    assert_eq!(y, Vec::from_iter((0..40).map(|i| table_of(&x, i))));
    Ok(())
}

#[test]
fn a_moderate_recursion_gives_its_result() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::DynamicCalls]) {
        return Ok(());
    }
    for (kind, depth) in [(0, 60), (1, 4), (2, 40)] {
        let y = results(&gpu, 64, |launch, y| recurse(&gpu, launch, kind, depth, y))?;
        assert_eq!(y, [recursion(kind, depth); 64], "kind {kind}");
    }
    assert_eq!(results(&gpu, 64, |launch, y| recurse_deeply(&gpu, launch, 500, y))?, [walk(500); 64]);
    assert_eq!(results(&gpu, 64, |launch, y| recurse_below_arrays(&gpu, launch, 60, y))?, [walk(60); 64]);
    Ok(())
}

#[test]
fn any_depth_gives_its_result_or_a_panic_that_names_the_stack() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::DynamicCalls]) {
        return Ok(());
    }
    let depths = std::iter::successors(Some(1_u32), |depth| Some(depth + depth.div_ceil(4)));
    for (kind, depth) in depths.take_while(|depth| *depth < 400).flat_map(|d| [(0, d), (1, d), (2, d)]) {
        match results(&gpu, 33, |launch, y| recurse(&gpu, launch, kind, depth, y)) {
            Ok(y) => assert_eq!(y, [recursion(kind, depth); 33]),
            Err(error) => assert!(error.panic().is_some_and(|p| p.message.contains("stack")), "{error}"),
        }
    }
    Ok(())
}

#[test]
fn an_endless_recursion_is_a_panic_and_the_device_goes_on() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::DynamicCalls]) {
        return Ok(());
    }
    let line = include_str!("../kernels/stack.rs").lines().position(|line| line.ends_with("// [recurse]"));
    let mut y = gpu.zeros(3)?;
    for kind in 0..3 {
        let panic = panic_of(&gpu, recurse(&gpu, Launch::over(3), kind, u32::MAX, &mut y));
        assert!(panic.message.contains("stack") && panic.file.ends_with("kernels/stack.rs"), "{panic:?}");
        assert_eq!((&*panic.kernel, Some(panic.line as usize - 1)), ("stack::recurse", line));
    }
    let panic = panic_of(&gpu, recurse_below_arrays(&gpu, Launch::over(3), u32::MAX, &mut y));
    assert!(panic.message.contains("stack"), "{panic:?}");
    Ok(())
}
