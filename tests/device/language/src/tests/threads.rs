use warpsmith::{ErrorKind, GpuBackend, Launch, Result};

use super::{assert_refused, gpu};
use crate::kernels::threads::*;

pub(super) fn is_checker(gpu: &GpuBackend) -> bool {
    gpu.to_string().starts_with("CPU (check")
}

#[test]
fn indices_work_in_three_dimensions() -> Result<()> {
    let (gpu, [bx, by, bz], [gx, gy, gz]) = (gpu(), [5, 4, 3], [2, 3, 4]);
    if test_support::is_skipped_unless(gpu.device().warp_size == 32, "warps of 32 lanes") {
        return Ok(());
    }
    let mut out = gpu.zeros(60 * 24)?;
    indices(&gpu, Launch::over([9, 10, 12]).threads([bx, by, bz]), &mut out)?;
    for (i, record) in out.to_vec()?.into_iter().enumerate() {
        let [x, y, z] = [i % 10, i / 10 % 12, i / 120];
        let lane = ((z % bz * by + y % by) * bx + x % bx) % 32;
        assert_eq!(
            record,
            [x % bx, y % by, z % bz, x / bx, y / by, z / bz, bx, by, bz, gx, gy, gz, lane, 32]
        );
    }
    Ok(())
}

#[test]
fn a_barrier_orders_shared_memory() -> Result<()> {
    let (gpu, len) = (gpu(), 300 * 256);
    let mut output = gpu.zeros(len)?;
    reverse_blocks(&gpu, Launch::blocks(300), &gpu.upload(&Vec::from_iter(0..len as u32))?, &mut output)?;
    assert!(output.to_vec()?.into_iter().eq((0..len as u32).map(|i| i ^ 255)));
    Ok(())
}

#[test]
fn barriers_work_in_a_loop_for_any_block_size() -> Result<()> {
    let gpu = gpu();
    for threads in [1, 33, 1024] {
        let mut values = gpu.upload(&vec![3; 5 * threads])?;
        scan(&gpu, Launch::blocks(5).threads(threads).shared_bytes(8 * threads + 7), &mut values)?;
        let expected = (0..5 * threads).map(|i| (3 * (i % threads + 1) + 0xff + threads) as u64);
        assert!(values.to_vec()?.into_iter().eq(expected), "{threads} threads");
    }
    Ok(())
}

#[test]
fn a_barrier_is_defined_for_threads_that_diverge_or_end() -> Result<()> {
    let gpu = gpu();
    let mut out = gpu.zeros(96)?;
    let launched = diverge(&gpu, Launch::blocks(1), &mut out);
    if is_checker(&gpu) {
        assert_refused(launched, ErrorKind::Divergence, &["diverge", "has ended"]);
        return Ok(());
    }
    launched?;
    assert!(out.to_vec()?.into_iter().eq((0..96).map(|t| [0, 1001 + t, t.max(1) - 1][t as usize % 3])));
    Ok(())
}

#[test]
fn each_shuffle_reads_its_lane() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_unless(gpu.device().warp_size == 32, "warps of 32 lanes") {
        return Ok(());
    }
    for operand in [0, 1, 5, 31, 32, 37] {
        let mut out = gpu.zeros(192)?;
        shuffles(&gpu, Launch::blocks(2).threads(96), operand, &mut out)?;
        let n = operand as u32 % 32;
        for (got, i) in out.to_vec()?.into_iter().zip(0u32..) {
            let (up, down) = (if i % 32 >= n { i - n } else { i }, if i % 32 + n < 32 { i + n } else { i });
            assert_eq!(got, [i / 32 * 32 + n, up, down, i ^ n], "thread {i}, operand {operand}");
        }
    }
    Ok(())
}

#[test]
fn any_type_shuffles_in_a_partial_warp() -> Result<()> {
    let gpu = gpu();
    let mut bytes = gpu.upload(&Vec::from_iter((0..44).map(|i| [i, 1, 2, 3, 4, 5, !i])))?;
    let mut floats = gpu.upload(&Vec::from_iter((0..44).map(|i| f64::from(i) / 3.0)))?;
    shuffle_any_type(&gpu, Launch::blocks(1).threads(44), &mut bytes, &mut floats)?;
    assert!(bytes.to_vec()?.into_iter().eq((0..44).map(|i| [i ^ 1, 1, 2, 3, 4, 5, !(i ^ 1)])));
    assert!(floats.to_vec()?.into_iter().eq((0..44).map(|i| f64::from(i ^ 3) / 3.0)));
    Ok(())
}

#[test]
fn the_cpu_reports_what_would_hang_a_gpu() -> Result<()> {
    let cpu = GpuBackend::open("cpu", crate::MODULES)?;
    let result = shuffle_or_barrier(&cpu, Launch::over(64), &mut cpu.zeros(1)?);
    assert_refused(result, ErrorKind::Deadlock, &["shuffle_or_barrier", "thread [0, 0, 0]", "sync_block"]);
    Ok(())
}

#[test]
fn atomic_add_loses_nothing_in_any_type() -> Result<()> {
    let (gpu, n) = (gpu(), 400 * 256);
    let (mut a, mut b, mut c) = (gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(1)?);
    let (mut d, mut e, mut f) = (gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(1)?);
    add_everything(&gpu, Launch::over(n as usize), &mut a, &mut b, &mut c, &mut d, &mut e, &mut f)?;
    assert_eq!((a.to_vec()?[0], b.to_vec()?[0]), (-n as u32, -3 * n));
    assert_eq!((c.to_vec()?[0], d.to_vec()?[0]), ((n as u64) << 33, i64::from(-n) << 33));
    assert_eq!((e.to_vec()?[0], f.to_vec()?[0]), (n as f32 / 2.0, f64::from(n) / 4.0));
    Ok(())
}

#[test]
fn atomic_add_returns_the_old_value() -> Result<()> {
    let gpu = gpu();
    let mut tickets = gpu.zeros(50_000)?;
    take_tickets(&gpu, Launch::over(50_000), &mut gpu.zeros(1)?, &mut tickets)?;
    let mut tickets = tickets.to_vec()?;
    tickets.sort_unstable();
    assert!(tickets.into_iter().eq(0..50_000));
    Ok(())
}

#[test]
fn atomic_add_works_in_shared_memory() -> Result<()> {
    let (gpu, mut random, mut expected) = (gpu(), fastrand::Rng::with_seed(2), [0; 256]);
    let bytes = Vec::from_iter((0..100_003).map(|_| random.u8(..).max(random.u8(..))));
    bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    let (mut counts, mut weight) = (gpu.zeros(256)?, gpu.zeros(1)?);
    histogram(&gpu, Launch::blocks(7), &gpu.upload(&bytes)?, &mut counts, &mut weight)?;
    assert_eq!((counts.to_vec()?, weight.to_vec()?), (expected.into(), vec![100_003.0]));
    Ok(())
}

#[test]
fn a_thread_can_spin_until_a_later_one_has_run() -> Result<()> {
    let gpu = gpu();
    let mut order = gpu.zeros(70)?;
    count_down(&gpu, Launch::blocks(1).threads(70), &mut gpu.zeros(1)?, &mut order)?;
    assert!(order.to_vec()?.into_iter().eq((0..70).rev()));
    Ok(())
}

#[test]
#[should_panic = "only inside a running #[kernel]"]
fn a_device_function_panics_outside_a_kernel() {
    let cpu = GpuBackend::open("cpu", crate::MODULES).unwrap();
    count_down(&cpu, Launch::blocks(1).threads(2), &mut cpu.zeros(1).unwrap(), &mut cpu.zeros(2).unwrap())
        .unwrap();
    warpsmith::device::sync_block();
}
