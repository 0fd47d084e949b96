use warpsmith::{Arg, ErrorKind, GpuBackend, Kernel, Launch, Queue, Result};

use super::{assert_refused, gpu};
use crate::kernels::parameters::{Complex, Rounding};
use crate::kernels::structs::elsewhere::DivisionArgs;
use crate::kernels::structs::*;

#[test]
fn nested_structs_carry_views_and_values() -> Result<()> {
    let gpu = gpu();
    let (values, offsets) = (gpu.upload(&[1, 2, 3])?, gpu.upload(&[8, 8, 8])?);
    let (mut quotients, mut count) = (gpu.zeros(3)?, gpu.zeros(1)?);
    for (offsets, rounding, counts, expected) in [
        (None, Rounding::Down, true, [100, 101, 102]),
        (Some(&*offsets), Rounding::Up, false, [103, 104, 105]),
        (None, Rounding::Nearest, true, [101, 102, 102]),
    ] {
        let job = DivisionArgs {
            inputs: InputsArgs { values: &values, offsets },
            settings: Settings { divisor: 4, rounding, counts },
            quotients: &mut quotients,
            r#loop: &mut count,
        };
        divide(&gpu, Launch::over(3), 3, job, 100)?;
        assert_eq!(quotients.to_vec()?, expected);
    }
    assert_eq!(count.to_vec()?, [6]);
    Ok(())
}

#[test]
fn a_launch_by_name_takes_the_fields_in_order() -> Result<()> {
    let gpu = gpu();
    let (kernel, values) = (divide::load(&gpu)?, gpu.upload(&[7u32])?);
    let (mut quotients, mut count) = (gpu.zeros::<u32>(1)?, gpu.zeros::<u32>(1)?);
    let mut launch = |rounding| {
        let (inputs, settings) =
            ([Arg::buffer(&values), Arg::none()], [Arg::value(&2u32), rounding, Arg::value(&false)]);
        let rest = [Arg::buffer_mut(&mut quotients), Arg::buffer_mut(&mut count), Arg::value(&0u32)];
        let args = Vec::from_iter([Arg::value(&1u32)].into_iter().chain(inputs).chain(settings).chain(rest));
        // SAFETY: this is a safe kernel.
        unsafe { gpu.launch(&kernel, Launch::over(1), &args) }
    };
    assert_refused(
        launch(Arg::value(&9u8)),
        ErrorKind::InvalidArgument,
        &["`job.settings.rounding`", "got `u8`"],
    );
    launch(Arg::value(&Rounding::Up))?;
    assert_eq!(quotients.to_vec()?, [4]);
    // SAFETY: as above.
    let result = unsafe { gpu.launch(&kernel, Launch::over(1), &[]) };
    assert_refused(
        result,
        ErrorKind::InvalidArgument,
        &["9 arguments (scale, job.inputs.values, job.inputs.offsets,"],
    );
    Ok(())
}

#[test]
fn generic_structs_hold_shared_memory() -> Result<()> {
    let gpu = gpu();
    let (launch, mut out) = (Launch::blocks(1).shared_bytes(32), gpu.zeros(4)?);
    reverse(
        &gpu,
        launch,
        ReversalArgs(&gpu.upload(&[1u16, 2, 3, 4])?, Complex { re: 5, im: 0 }),
        (),
        &mut out,
    )?;
    assert_eq!(out.to_vec()?, [40409, 30308, 20207, 10106]);
    reverse(
        &gpu,
        launch,
        ReversalArgs(&gpu.upload(&[4u64, 3, 2, 1])?, Complex { re: 0, im: 0 }),
        (),
        &mut out,
    )?;
    assert_eq!(out.to_vec()?, [10101, 20202, 30303, 40404]);
    Ok(())
}

#[test]
fn a_struct_holds_dozens_of_buffers_also_in_a_graph() -> Result<()> {
    let gpu = gpu();
    let buffers = (0..48).map(|number| gpu.upload(&[number])).collect::<Result<Vec<_>>>()?;
    let many = || {
        let eight = |i: usize| {
            let [a, b, c, d, e, f, g, h] = std::array::from_fn(|j| &buffers[8 * i + j]);
            EightArgs(a, b, c, d, e, f, g, h)
        };
        ManyArgs { a: eight(0), b: eight(1), c: eight(2), d: eight(3), e: eight(4), f: eight(5) }
    };
    let (one, mut direct, mut replayed) = (Launch::blocks(1).threads(1), gpu.zeros(6)?, gpu.zeros(6)?);
    let recorder = gpu.record();
    firsts(&recorder, one, many(), &mut replayed)?;
    gpu.replay(&recorder.finish()?)?;
    firsts(&gpu, one, many(), &mut direct)?;
    for out in [direct, replayed] {
        assert!(out.to_vec()?.concat().into_iter().eq(0..48));
    }
    Ok(())
}

#[test]
fn the_checker_names_the_field_of_a_race() -> Result<()> {
    let gpu = GpuBackend::open("check", crate::MODULES)?;
    for (in_shared_memory, name) in [(true, "job.scratch.tile"), (false, "job.total")] {
        let job = ContestedArgs { scratch: (), total: &mut gpu.zeros(1)? };
        assert_refused(collide(&gpu, Launch::blocks(1), in_shared_memory, job), ErrorKind::Race, &[name]);
    }
    Ok(())
}
