//! This crate's own source, which `warpsmith-build` compiles for the GPU.
//!
//! It is embedded because a build script has no reliable way to find a dependency's folder.

macro_rules! sources {
    ($($path:literal)*) => {
        /// Each file that the GPU build reads: its path below `src`, and its text.
        pub static SOURCES: &[(&str, &str)] = &[$(($path, include_str!($path))),*];
    };
}

sources! {
    "lib.rs" "bind.rs" "float.rs" "index.rs" "record.rs" "sync.rs" "warp.rs"
    "backend/gpu/mod.rs" "backend/gpu/describe.rs" "backend/gpu/memory.rs" "backend/gpu/panic.rs"
    "backend/gpu/share.rs"
    "each/mod.rs" "each/grid.rs" "each/vector.rs"
    "memory/mod.rs" "memory/atomic.rs" "memory/element.rs" "memory/matrix.rs" "memory/shared.rs"
    "memory/space.rs" "memory/view.rs"
}
