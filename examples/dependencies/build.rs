fn main() {
    warpsmith_build::Build::new()
        .rust("src/kernels.rs")
        .device_dependency("glam")
        .device_dependency("sha2")
        .compile();
}
