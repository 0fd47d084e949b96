//! GPU vendors and architectures.

mod gfx;
mod parse;
mod sm;

use std::fmt;

pub use gfx::Gfx;
pub use parse::{ArchError, ArchRequest, Code, parse_archs};
pub use sm::{Sm, Suffix};

/// Whose programming interface loads an image: CUDA, HIP, OpenCL, Metal, Vulkan, or Warpsmith's own for the CPU.
///
/// It says neither who made a device nor what language a kernel is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Vendor {
    /// NVIDIA GPUs, through CUDA.
    Nvidia,
    /// AMD GPUs, through HIP.
    Amd,
    /// Any device with an OpenCL driver.
    OpenCl,
    /// Apple GPUs, through Metal.
    Apple,
    /// The CPU, through Warpsmith's own driver.
    Cpu,
    /// Any device with a Vulkan driver.
    Vulkan,
}

/// The hardware that an image is built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arch {
    /// An NVIDIA architecture, such as `sm_90a`.
    Sm(Sm),
    /// An AMD architecture, such as `gfx942`.
    Gfx(Gfx),
    /// Code that the vendor's driver specialises, spelled `generic`.
    Generic(Vendor),
    /// Any Vulkan device, for Rust kernels. It is spelled `vulkan`.
    Vulkan,
    /// Any of Apple's GPUs, for Rust kernels. It is spelled `metal`.
    Metal,
}

impl Arch {
    /// Whether its image holds what Warpsmith's compiler makes for Vulkan or Metal.
    #[doc(hidden)]
    pub fn has_shaders(self) -> bool {
        matches!(self, Self::Vulkan | Self::Metal)
    }

    /// The vendor of this architecture.
    pub fn vendor(self) -> Vendor {
        match self {
            Self::Sm(_) => Vendor::Nvidia,
            Self::Gfx(_) => Vendor::Amd,
            Self::Generic(vendor) => vendor,
            Self::Vulkan => Vendor::Vulkan,
            Self::Metal => Vendor::Apple,
        }
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nvidia => "NVIDIA",
            Self::Amd => "AMD",
            Self::OpenCl => "OpenCL",
            Self::Apple => "Apple",
            Self::Cpu => "CPU",
            Self::Vulkan => "Vulkan",
        })
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sm(sm) => sm.fmt(f),
            Self::Gfx(gfx) => gfx.fmt(f),
            Self::Generic(_) => f.write_str("generic"),
            Self::Vulkan => f.write_str("vulkan"),
            Self::Metal => f.write_str("metal"),
        }
    }
}
