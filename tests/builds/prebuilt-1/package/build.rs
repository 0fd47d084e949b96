fn main() {
    let mut build = warpsmith_build::Build::new();
    build.rust("src/kernels.rs").dir("native").define("SHIFT", 7).prebuilt("prebuilt").compile();
}
