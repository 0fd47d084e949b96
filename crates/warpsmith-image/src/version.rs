//! Versions of CUDA and of the PTX language, and how they relate.

use std::fmt;

/// A version of CUDA, as a driver or a toolkit reports it: major, minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CudaVersion(pub u32, pub u32);

/// A version of the PTX language: major, minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PtxVersion(pub u32, pub u32);

impl CudaVersion {
    /// Reads what `cuDriverGetVersion` gives, such as 13000.
    #[doc(hidden)]
    pub fn from_driver(number: i32) -> Self {
        Self(number as u32 / 1000, number as u32 % 1000 / 10)
    }

    /// Reads `13.0`.
    #[doc(hidden)]
    pub fn parse(text: &str) -> Option<Self> {
        major_minor(text).map(|(major, minor)| Self(major, minor))
    }
}

impl PtxVersion {
    /// The oldest version that Warpsmith emits.
    #[doc(hidden)]
    pub const FLOOR: Self = Self(7, 0);

    /// Reads `7.0`.
    #[doc(hidden)]
    pub fn parse(text: &str) -> Option<Self> {
        major_minor(text).map(|(major, minor)| Self(major, minor))
    }

    /// The oldest driver that compiles this PTX.
    ///
    /// PTX `m.n` comes with CUDA `m+4.n`, except that CUDA 12.6 brought no new PTX. Versions that
    /// are newer than this code follow the same rule.
    #[doc(hidden)]
    pub fn oldest_driver(self) -> CudaVersion {
        match self {
            Self(8, minor @ 6..) => CudaVersion(12, minor.saturating_add(1)),
            Self(major, minor) => CudaVersion(major.saturating_add(4), minor),
        }
    }
}

fn major_minor(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

impl fmt::Display for CudaVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

impl fmt::Display for PtxVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}
