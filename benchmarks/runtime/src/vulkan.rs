//! The host's time for a launch through Vulkan.
//!
//! It counts the CPU time of threads and not the time that passes, because a software driver runs its kernels on the same cores.

use std::fs;
use std::path::PathBuf;

use warpsmith::{GpuBackend, Launch};

use crate::raw_vulkan::{BATCH, BATCHES, LEN, Raw};
use crate::{MODULES, Result, check, kernels, medians, row};

const LAUNCHES: u32 = BATCH * BATCHES;
const ROUNDS: usize = 201;

pub fn run() -> Result {
    let (gpu, mut raw) = (GpuBackend::open("vulkan:0", MODULES)?, Raw::new()?);
    if gpu.device().name != raw.name {
        return Err(
            format!("Warpsmith has opened {}, and the raw side {}", gpu.device().name, raw.name).into()
        );
    }
    let (x, mut y, submitter) = (gpu.upload(&[1; LEN])?, gpu.zeros(LEN)?, submitter()?);
    let submitter_seconds = || -> Result<f64> {
        let text = fs::read_to_string(&submitter)?;
        Ok(text.split(' ').next().unwrap_or_default().parse::<f64>()? * 1e-9)
    };

    let [alone, both, driver] = medians(ROUNDS, |side| {
        let (other, own) = (submitter_seconds()?, thread_seconds()?);
        if side == 2 {
            raw.round()?;
        } else {
            (0..LAUNCHES).try_for_each(|_| kernels::add(&gpu, Launch::over(LEN), 1, &x, &mut y))?;
            gpu.synchronize()?;
        }
        let (own, other) = (thread_seconds()? - own, submitter_seconds()? - other);
        Ok((own + if side == 1 { other } else { 0.0 }) / f64::from(LAUNCHES))
    })?;
    row(&format!("typed launch, over a raw dispatch on {}", raw.name), [alone, driver], (1e6, "µs"));
    row("the same, with the time of Warpsmith's thread that submits", [both, driver], (1e6, "µs"));

    let count = LAUNCHES * (ROUNDS as u32 + 1);
    check("a launch through Vulkan", raw.result() == [count; LEN] && y.to_vec()? == [2 * count; LEN])
}

/// The CPU time of the calling thread.
fn thread_seconds() -> Result<f64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes one `timespec`.
    match unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) } {
        0 => Ok(time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9),
        _ => Err(std::io::Error::last_os_error().into()),
    }
}

/// The file that starts with the nanoseconds of the thread which submits a batch when the device is idle.
fn submitter() -> Result<PathBuf> {
    // Linux keeps 15 bytes of a thread's name.
    let is_it = |task: &PathBuf| fs::read(task.join("comm")).is_ok_and(|name| name == b"warpsmith vulka\n");
    let task = fs::read_dir("/proc/self/task")?.flatten().map(|item| item.path()).find(is_it);
    Ok(task.ok_or("Warpsmith has no thread that submits")?.join("schedstat"))
}
