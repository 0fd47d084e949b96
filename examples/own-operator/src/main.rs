//! Finds the best streaks in a series of daily gains. Each kernel is one line around an algorithm of `warpsmith-kernels`.

use period::Period;
use warpsmith::{Buffer, GpuBackend, Launch, Result, Slice};
use warpsmith_kernels::launch;

mod kernels;
mod period;
warpsmith::include_kernels!();

fn join_all(gpu: &GpuBackend, days: &Slice<Period>) -> Result<Period> {
    let mut result = gpu.zeros(1)?;
    launch::reduce(gpu, days, &mut result, |launch, days, results, grid| {
        kernels::join_all(gpu, launch, days, results, grid)
    })?;
    Ok(result.to_vec()?[0])
}

fn join_so_far(gpu: &GpuBackend, days: &Slice<Period>) -> Result<Buffer<Period>> {
    let mut so_far = gpu.zeros(days.len())?;
    launch::scan(gpu, days, &mut so_far, |launch, days, so_far, grid| {
        kernels::join_so_far(gpu, launch, days, so_far, grid)
    })?;
    Ok(so_far)
}

/// `starts` has the first day of each month, and then the end of the last.
fn join_months(gpu: &GpuBackend, days: &Slice<Period>, starts: &[u32]) -> Result<Buffer<Period>> {
    let mut months = gpu.zeros(starts.len() - 1)?;
    launch::segmented_reduce(
        gpu,
        days,
        &gpu.upload(starts)?,
        &mut months,
        |launch, days, starts, months, grid| kernels::join_months(gpu, launch, days, starts, months, grid),
    )?;
    Ok(months)
}

/// The periods that have earned more than `least`, with the best streak first.
fn ranking(gpu: &GpuBackend, periods: &Slice<Period>, least: i32) -> Result<Vec<Period>> {
    let (mut kept, mut count) = (gpu.zeros(periods.len())?, gpu.zeros(1)?);
    launch::select(gpu, periods, &mut kept, &mut count, |launch, periods, kept, count, grid| {
        kernels::keep_above(gpu, launch, least, periods, kept, count, grid)
    })?;
    let mut kept = kept.slice_mut(..count.to_vec()?[0] as usize);
    launch::sort_by_key(gpu, &mut kept, size_of::<i32>(), |launch, from, to, grid| {
        kernels::best_first(gpu, launch, from, to, grid)
    })?;
    kept.to_vec()
}

/// The median of every whole run of 256 days.
fn medians(gpu: &GpuBackend, days: &Slice<Period>) -> Result<Vec<Period>> {
    let mut medians = gpu.zeros(days.len() / 256)?;
    kernels::medians(
        gpu,
        Launch::blocks(medians.len()),
        &days.slice(..medians.len() * 256).cast()?,
        &mut medians,
    )?;
    medians.to_vec()
}

/// Days that gain from -100 to 100.
fn days(len: usize) -> Vec<Period> {
    let states =
        std::iter::successors(Some(7u64), |state| Some(state.wrapping_mul(0xd134_2543_de82_ef95) ^ 2));
    states.map(|state| Period::day((state >> 40) as i32 % 201 - 100)).take(len).collect()
}

fn main() -> Result<()> {
    let gpu = GpuBackend::new(MODULES)?;
    let days = gpu.upload(&days(3600))?;
    println!("On {gpu}, the best streak of ten years earned {}", join_all(&gpu, &days)?.best);
    println!("The best of the first year earned {}", join_so_far(&gpu, &days)?.to_vec()?[359].best);
    let months = join_months(&gpu, &days, &Vec::from_iter((0..=3600).step_by(30)))?;
    println!("Of the months with a profit, the first is {:?}", ranking(&gpu, &months, 0)?[0]);
    println!("The median of the first 256 days is {}", medians(&gpu, &days)?[0].total);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last needs two launches to reduce, and has more than one group of tiles to scan.
    const LENGTHS: [usize; 4] = [0, 1, 2049, 70_001];

    fn join(days: &[Period]) -> Period {
        days.iter().copied().fold(Period::EMPTY, Period::then)
    }

    #[test]
    fn the_order_of_the_days_matters() {
        assert_eq!(join(&[3, -1, 4, -9, 5].map(Period::day)).best, 6);
        assert_eq!(join(&[3, -1, -9, 4, 5].map(Period::day)).best, 9);
    }

    #[test]
    fn reductions_and_scans_keep_that_order() -> Result<()> {
        let gpu = GpuBackend::new(MODULES)?;
        for days in LENGTHS.map(days) {
            let (on_device, len) = (gpu.upload(&days)?, days.len() as u32);
            assert_eq!(join_all(&gpu, &on_device)?, join(&days));

            let expected = days.iter().scan(Period::EMPTY, |so_far, &day| {
                *so_far = so_far.then(day);
                Some(*so_far)
            });
            assert!(join_so_far(&gpu, &on_device)?.to_vec()?.into_iter().eq(expected), "{len}");

            let starts = [0, 0, 3, 34, 1000, 1001, 20_000, len].map(|start| start.min(len));
            let expected = starts.windows(2).map(|ends| join(&days[ends[0] as usize..ends[1] as usize]));
            assert_eq!(join_months(&gpu, &on_device, &starts)?.to_vec()?, Vec::from_iter(expected));
        }
        Ok(())
    }

    #[test]
    fn the_ranking_is_stable() -> Result<()> {
        let gpu = GpuBackend::new(MODULES)?;
        for len in [0, 1, 20_001] {
            let weeks = Vec::from_iter(days(7 * len).chunks(7).map(join));
            let mut expected = Vec::from_iter(weeks.iter().copied().filter(|week| week.total > -20));
            expected.sort_by_key(|week| -week.best);
            assert!(ranking(&gpu, &gpu.upload(&weeks)?, -20)? == expected, "{len}");
        }
        Ok(())
    }

    #[test]
    fn a_block_finds_its_median() -> Result<()> {
        let (gpu, mut days) = (GpuBackend::new(MODULES)?, days(1000));
        let found = medians(&gpu, &gpu.upload(&days)?)?;
        let expected =
            days.chunks_exact_mut(256).map(|days| *days.select_nth_unstable_by_key(128, |day| day.total).1);
        assert_eq!(found, Vec::from_iter(expected));
        Ok(())
    }
}
