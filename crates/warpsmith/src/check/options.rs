//! The checker's settings, and their spelling in a device name.

use std::fmt;

/// How the checker runs kernels. Equal options give equal results and equal reports.
///
/// In a device name they follow a colon, under the names of these methods: `check:seed=7,warp_size=64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(crate) seed: u64,
    pub(crate) warp_size: usize,
    pub(crate) patience: u64,
}

impl Options {
    /// Threads in order, in warps of 32 lanes.
    pub const fn new() -> Self {
        Self { seed: 0, warp_size: 32, patience: 1 << 22 }
    }

    /// Shuffles the order of blocks and threads, and interrupts threads after atomics. The seed 0 does neither.
    pub const fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the number of lanes in a warp: 32 as on NVIDIA's GPUs, or 64 as on many of AMD's.
    pub const fn warp_size(self, lanes: usize) -> Self {
        Self { warp_size: lanes, ..self }
    }

    /// Sets how often a loop may poll, while nothing changes, before it counts as endless: by default 2²² times.
    ///
    /// A poll is one atomic operation, or 64 plain accesses.
    pub const fn patience(self, polls: u64) -> Self {
        Self { patience: polls, ..self }
    }

    /// Reads what follows `check:`.
    pub(crate) fn parse(list: &str) -> Result<Self, String> {
        list.split(',').try_fold(Self::new(), |options, item| {
            let (name, value) = item.split_once('=').unwrap_or((item, ""));
            match (name.trim(), value.trim().parse()) {
                ("seed", Ok(seed)) => Ok(options.seed(seed)),
                ("warp_size", Ok(lanes)) => Ok(options.warp_size(lanes.try_into().unwrap_or(usize::MAX))),
                ("patience", Ok(polls)) => Ok(options.patience(polls)),
                _ => Err(format!(
                    "`{item}` is not an option of the checker. Those are `seed=N`, `warp_size=N` and `patience=N`"
                )),
            }
        })
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

/// The device name that gives these options.
impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = |options: Self| [options.seed, options.warp_size as u64, options.patience];
        let mut separator = ':';
        f.write_str("check")?;
        for ((name, value), usual) in
            ["seed", "warp_size", "patience"].iter().zip(values(*self)).zip(values(Self::new()))
        {
            if value != usual {
                write!(f, "{}{name}={value}", std::mem::replace(&mut separator, ','))?;
            }
        }
        Ok(())
    }
}
