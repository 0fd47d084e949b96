//! The source that decides this crate's output, for cache keys.
//!
//! The version number is not enough when Warpsmith comes from a git revision or a path.

macro_rules! sources {
    ($($path:literal)*) => {
        /// Each file's path below `src`, and its text.
        pub static SOURCES: &[(&str, &str)] = &[$(($path, include_str!($path))),*];
    };
}

sources! {
    "lib.rs" "child.rs"
    "llvm/mod.rs" "llvm/api.rs" "llvm/machine.rs" "llvm/module.rs" "llvm/value.rs"
    "nvptx/mod.rs" "nvptx/prelude.rs"
    "stages/mod.rs" "stages/convergence.rs" "stages/kernels.rs" "stages/library.rs" "stages/panics.rs"
    "stages/remainder.rs" "stages/validate.rs" "stages/waits.rs"
}
