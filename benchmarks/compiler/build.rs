//! Builds each set of kernels and its peers. The peers also get code for the CPU, where the test compares the sides.

fn main() {
    warpsmith_build::Build::new()
        .archs("80-virtual")
        .rust("src/kernels/first.rs")
        .rust("src/kernels/tuning.rs")
        .rust("src/kernels/numerics.rs")
        .rust("src/kernels/processing.rs")
        .rust("src/kernels/held_out.rs")
        .rust("src/kernels/cliffs.rs")
        .rust("src/kernels/idioms.rs")
        .device_dependency("num-complex")
        .dir("peers")
        .flag("-O3")
        .cpu_fallback(true)
        .compile();
}
