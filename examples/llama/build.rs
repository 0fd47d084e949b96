//! Builds the kernels, which are made of the library's building blocks.

fn main() {
    warpsmith_build::Build::new().rust("src/kernels/mod.rs").device_dependency("warpsmith-kernels").compile();
}
