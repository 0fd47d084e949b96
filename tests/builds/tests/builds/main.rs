//! Builds and runs users' packages with the real Cargo, rustc, nvcc and ptxas. Run these with `cargo xtask test`.
#![cfg(target_os = "linux")]

mod amd;
mod apple;
mod architectures;
mod cpu_driver;
mod cpu_fallback;
mod cuda;
mod dependencies;
mod drivers;
mod entries;
mod environments;
mod failures;
mod format_1;
mod generated_code;
mod interruptions;
mod layouts;
mod mistakes;
mod opencl;
mod pairing;
mod parameters;
mod prebuilt;
mod project;
mod rebuilds;
mod sharing;
mod soundness;
mod targets;
mod tiles;
mod toolchains;
mod two_sides;
mod vendors;

use test_support::assert_has;
