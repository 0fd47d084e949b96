//! NVIDIA architectures, and which of them run each other's code.

use std::fmt;

use crate::PtxVersion;

/// An NVIDIA architecture, or with no suffix the compute capability of a device.
///
/// They are ordered by their numbers, and then by their suffixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sm {
    /// The 9 of `sm_90a`.
    pub major: u32,
    /// The 0 of `sm_90a`.
    pub minor: u32,
    /// The `a` of `sm_90a`.
    pub suffix: Suffix,
}

/// How much portability an architecture gives up for special instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Suffix {
    /// No suffix: the PTX runs on every later device.
    Plain,
    /// `f`: later devices of the same family.
    Family,
    /// `a`: exactly this device.
    Exact,
}

impl Sm {
    /// The oldest architecture that Warpsmith builds for.
    #[doc(hidden)]
    pub const FLOOR: Self = Self::new(7, 0);

    /// The architecture with no suffix.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor, suffix: Suffix::Plain }
    }

    /// Reads a lower-case name: `sm_90a`, `compute_90a`, `90a` or `9.0a`.
    #[doc(hidden)]
    pub fn parse(text: &str) -> Option<Self> {
        let text = ["sm_", "compute_", "sm"].iter().find_map(|p| text.strip_prefix(p)).unwrap_or(text);
        let (digits, suffix) = match (text.strip_suffix('a'), text.strip_suffix('f')) {
            (Some(digits), _) => (digits, Suffix::Exact),
            (_, Some(digits)) => (digits, Suffix::Family),
            _ => (text, Suffix::Plain),
        };
        let (major, minor) = match digits.split_once('.') {
            Some(parts) => parts,
            None => digits.split_at_checked(digits.len().checked_sub(1)?)?,
        };
        let number = |text: &str, most| {
            (text.len() <= most && text.bytes().all(|b| b.is_ascii_digit())).then(|| text.parse().ok())?
        };
        Some(Self { major: number(major, 2)?, minor: number(minor, 1)?, suffix })
    }

    /// The lowest PTX version that can name this architecture, if this release knows it.
    #[doc(hidden)]
    pub fn lowest_ptx(self) -> Option<PtxVersion> {
        Some(match (self.major * 10 + self.minor, self.suffix) {
            (70 | 72 | 75 | 80, _) => PtxVersion::FLOOR,
            (86, _) => PtxVersion(7, 1),
            (87, _) => PtxVersion(7, 4),
            (89 | 90, Suffix::Plain) => PtxVersion(7, 8),
            (90, _) => PtxVersion(8, 0),
            (100 | 101 | 120, Suffix::Family) | (103 | 121, _) => PtxVersion(8, 8),
            (100 | 101, _) => PtxVersion(8, 6),
            (120, _) => PtxVersion(8, 7),
            (88 | 110, _) => PtxVersion(9, 0),
            _ => return None,
        })
    }

    /// Whether PTX for this architecture can be compiled for `other`, a device or a target.
    #[doc(hidden)]
    pub fn ptx_runs_on(self, other: Self) -> bool {
        let (own, other) = (self.current_name(), other.current_name());
        match self.suffix {
            Suffix::Plain => other >= (self.major, self.minor),
            Suffix::Family => own.0 == other.0 && other.1 >= own.1,
            Suffix::Exact => own == other,
        }
    }

    /// Whether machine code for this architecture runs on `device`.
    #[doc(hidden)]
    pub fn cubin_runs_on(self, device: Self) -> bool {
        let (own, other) = (self.current_name(), device.current_name());
        let is_tegra = |number| matches!(number, (7, 2) | (8, 7) | (11, 0));
        if self.suffix == Suffix::Exact || is_tegra(own) || is_tegra(other) {
            return own == other;
        }
        own.0 == other.0 && other.1 >= own.1
    }

    /// Whether code for this architecture may use every instruction of `needed`.
    #[doc(hidden)]
    pub fn provides(self, needed: Self) -> bool {
        self.suffix >= needed.suffix && needed.ptx_runs_on(self)
    }

    /// CUDA 13 renamed sm_101 to sm_110.
    fn current_name(self) -> (u32, u32) {
        match (self.major, self.minor) {
            (10, 1) => (11, 0),
            number => number,
        }
    }
}

impl fmt::Display for Sm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.suffix {
            Suffix::Plain => "",
            Suffix::Family => "f",
            Suffix::Exact => "a",
        };
        write!(f, "sm_{}{}{suffix}", self.major, self.minor)
    }
}
