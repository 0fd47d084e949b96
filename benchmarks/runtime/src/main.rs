//! Measures the runtime beside the raw CUDA driver, and checks every result. It needs an NVIDIA GPU.
//!
//! The arguments name the parts to run: `launch`, `copy` and `start`. The default is all three. The part `vulkan` runs only
//! when it is named. It measures a launch beside raw Vulkan, and needs Linux and any Vulkan device.

mod copies;
mod kernels;
mod launches;
mod raw;
#[cfg(target_os = "linux")]
mod raw_vulkan;
mod start;
#[cfg(target_os = "linux")]
mod vulkan;

use std::time::Instant;

warpsmith::include_kernels!();

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let parts = Vec::from_iter(std::env::args().skip(1));
    let parts = Vec::from_iter(parts.iter().map(String::as_str));
    if let ["first-result", side] = parts[..] {
        return start::first_result(side);
    }
    println!("| What | Warpsmith | Peer | Ratio of times |\n|---|---|---|---|");
    // Start-up comes first, while this process holds no context.
    for part in if parts.is_empty() { &["start", "launch", "copy"] } else { &parts[..] } {
        match *part {
            "start" => start::run()?,
            "launch" => launches::run()?,
            "copy" => copies::run()?,
            #[cfg(target_os = "linux")]
            "vulkan" => vulkan::run()?,
            _ => {
                return Err(
                    format!("there is no part `{part}`: name `start`, `launch`, `copy` or `vulkan`").into()
                );
            }
        }
    }
    Ok(())
}

/// The median of what each side returns, after a warm-up. The sides take turns, also at going first.
fn medians<const N: usize>(rounds: usize, mut run: impl FnMut(usize) -> Result<f64>) -> Result<[f64; N]> {
    let mut all = [const { Vec::new() }; N];
    for round in 0..=rounds {
        for side in (0..N).map(|turn| (round + turn) % N) {
            let seconds = run(side)?;
            all[side].extend((round > 0).then_some(seconds));
        }
    }
    Ok(all.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    }))
}

fn seconds(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

/// Prints two times in `unit`, of which a second has `scale`.
fn row(what: &str, [ours, peer]: [f64; 2], (scale, unit): (f64, &str)) {
    println!("| {what} | {:.3} {unit} | {:.3} {unit} | {:.3} |", ours * scale, peer * scale, ours / peer);
}

fn check(what: &str, is_right: bool) -> Result {
    if is_right { Ok(()) } else { Err(format!("{what} gave a wrong result").into()) }
}
