//! Times Warpsmith and its peers in turns.

use std::time::Instant;

use warpsmith::GpuBackend;

use crate::Result;

pub const ROUNDS: usize = 15;

pub struct Bench {
    pub gpu: GpuBackend,
    pub rows: Vec<Row>,
    /// The versions of the peers that ran.
    pub peers: Vec<String>,
}

/// What is measured.
pub struct Case {
    /// The cases of a group share a line of the summary and of the chart.
    pub group: &'static str,
    pub name: String,
    /// That of one call, in units that make `unit` per second.
    pub work: f64,
    pub unit: &'static str,
}

pub struct Row {
    pub case: Case,
    /// Warpsmith and then its peers, each with the seconds that a call took in each round, from the least.
    pub sides: Vec<(&'static str, Vec<f64>)>,
}

impl Case {
    /// A case that reads and writes this many bytes in all.
    pub fn moving(group: &'static str, name: impl Into<String>, bytes: usize) -> Self {
        Self { group, name: name.into(), work: bytes as f64 / 1e9, unit: "GB/s" }
    }
}

impl Row {
    /// Measures a case whose results the caller has checked. The sides take turns, also at going first, and the first
    /// round only warms up.
    ///
    /// `seconds(side)` gives the time of one call, usually by [`time`]. Side 0 is Warpsmith, and `peers` follow.
    pub fn measure(
        case: Case,
        peers: &[&'static str],
        mut seconds: impl FnMut(usize) -> Result<f64>,
    ) -> Result<Self> {
        let mut sides = Vec::from_iter(["Warpsmith"].iter().chain(peers).map(|name| (*name, Vec::new())));
        for round in 0..=ROUNDS {
            for side in (0..sides.len()).map(|turn| (turn + round) % (peers.len() + 1)) {
                sides[side].1.extend(Some(seconds(side)?).filter(|_| round > 0));
            }
        }
        sides.iter_mut().for_each(|(_, seconds)| seconds.sort_by(f64::total_cmp));
        Ok(Self { case, sides })
    }

    /// The median seconds of each side.
    pub fn medians(&self) -> impl Iterator<Item = f64> {
        self.sides.iter().map(|(_, seconds)| seconds[seconds.len() / 2])
    }

    /// The median rate of each side.
    pub fn rates(&self) -> impl Iterator<Item = f64> {
        self.medians().map(|seconds| self.case.work / seconds)
    }

    /// Our rate over that of the fastest peer.
    pub fn ratio(&self) -> f64 {
        self.rates().next().unwrap_or_default() / self.rates().skip(1).fold(0.0, f64::max)
    }
}

impl Bench {
    pub fn new(gpu: GpuBackend) -> Self {
        Self { gpu, rows: Vec::new(), peers: Vec::new() }
    }

    /// Measures a case by [`Row::measure`], prints its rates, and keeps it.
    pub fn compare(
        &mut self,
        case: Case,
        peers: &[&'static str],
        seconds: impl FnMut(usize) -> Result<f64>,
    ) -> Result {
        let row = Row::measure(case, peers, seconds)?;
        println!("{}", crate::report::line(&row));
        self.rows.push(row);
        Ok(())
    }
}

/// The seconds that each of `calls` calls of `queue` takes, back to back. They should take some milliseconds in all.
pub fn time(gpu: &GpuBackend, calls: usize, mut queue: impl FnMut() -> Result) -> Result<f64> {
    gpu.synchronize()?;
    let start = Instant::now();
    (0..calls).try_for_each(|_| queue())?;
    gpu.synchronize()?;
    Ok(start.elapsed().as_secs_f64() / calls as f64)
}

/// Like [`time`], by the device's clock. It first calls `queue(0)`, which is not timed, and during whose work the host
/// gets ahead of the device. The other calls get the numbers from 1 on.
pub fn time_on_device(gpu: &GpuBackend, calls: usize, mut queue: impl FnMut(usize) -> Result) -> Result<f64> {
    let stream = gpu.default_stream();
    queue(0)?;
    let start = stream.event()?;
    (1..=calls).try_for_each(queue)?;
    Ok(stream.event()?.duration_since(&start)?.as_secs_f64() / calls as f64)
}
