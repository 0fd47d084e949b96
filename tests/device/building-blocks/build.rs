//! Builds the test kernels.

fn main() {
    warpsmith_build::Build::new()
        .rust("src/kernels.rs")
        .rust("src/epilogues.rs")
        .device_dependency("warpsmith-kernels")
        .compile();
}
