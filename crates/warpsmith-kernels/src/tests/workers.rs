//! The routines whose blocks wait for each other, on the CPU with few workers and with many.

use std::process::Command;
use std::time::{Duration, Instant};

use warpsmith::{GpuBackend, Result};

use super::random_words;
use crate::{exclusive_scan, inclusive_scan, segmented_sum, select, sort_pairs};

/// With 64 workers, its blocks want more stacks than Linux allows.
const LEN: usize = 600_000;

fn run_all() -> Result<()> {
    let (cpu, words) = (GpuBackend::open("cpu", crate::MODULES)?, random_words(LEN));
    let mut order = Vec::from_iter(0..LEN as u32);
    let (mut keys, mut values, mut sums) = (cpu.upload(&words)?, cpu.upload(&order)?, cpu.zeros(LEN)?);
    let mut expected = vec![0u32];
    expected.extend(words.iter().scan(0u32, |sum, word| {
        *sum = sum.wrapping_add(*word);
        Some(*sum)
    }));
    inclusive_scan(&cpu, &keys, &mut sums)?;
    assert!(sums.to_vec()? == expected[1..]);
    exclusive_scan(&cpu, &keys, &mut sums)?;
    assert!(sums.to_vec()? == expected[..LEN]);
    let (flags, mut count) = (Vec::from_iter(words.iter().map(|word| (word % 2) as u8)), cpu.zeros(1)?);
    select(&cpu, &keys, &cpu.upload(&flags)?, &mut sums, &mut count)?;
    let odd = Vec::from_iter(words.iter().copied().filter(|word| word % 2 == 1));
    assert!(count.to_vec()? == [odd.len() as u64] && sums.to_vec()?.starts_with(&odd));
    segmented_sum(&cpu, &keys, &cpu.upload(&[0, LEN as u32])?, &mut sums.slice_mut(..1))?;
    assert_eq!(sums.slice(..1).to_vec()?, expected[LEN..]);
    sort_pairs(&cpu, &mut keys, &mut values)?;
    order.sort_by_key(|&index| words[index as usize]);
    assert!(values.to_vec()? == order);
    Ok(())
}

/// It runs itself in child processes, which have those pools. They use the CPU whatever device is asked for.
#[test]
fn all_end_with_any_number_of_workers() -> Result<()> {
    if std::env::var_os("SUITE_WORKERS").is_some() {
        return run_all();
    }
    for count in ["1", "3", "64", "256"] {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture", "--quiet"]);
        let mut child = command.env("SUITE_WORKERS", count).env("RAYON_NUM_THREADS", count).spawn().unwrap();
        let start = Instant::now();
        while child.try_wait().unwrap().is_none() && start.elapsed().as_secs() < 200 {
            std::thread::sleep(Duration::from_millis(10));
        }
        let _ = child.kill();
        assert!(child.wait().unwrap().success(), "it failed or hung with {count} workers");
    }
    Ok(())
}
