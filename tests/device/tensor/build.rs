//! Builds the suite's kernels.

fn main() {
    warpsmith_build::Build::new().rust("src/kernels/mod.rs").rust("src/tiles/kernels.rs").compile();
}
