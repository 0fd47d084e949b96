//! Builds the test kernels.

fn main() {
    warpsmith_build::Build::new().rust("src/kernels.rs").archs("metal").compile();
}
