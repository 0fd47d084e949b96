//! Builds the Rust kernels and their CUDA C++ twins.

fn main() {
    warpsmith_build::Build::new()
        .rust("src/kernels.rs")
        .rust("src/math_kernels.rs")
        .dir("twins")
        .flag("-O3")
        .compile();
}
