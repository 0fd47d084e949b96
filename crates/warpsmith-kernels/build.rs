//! Builds the kernels. Each routine is a module of its own, so that a driver compiles only those that a program calls.

fn main() {
    let mut build = warpsmith_build::Build::new();
    for routine in
        ["histogram", "reduce", "rows", "scan", "segmented", "select", "sort", "transpose", "vector"]
    {
        build.rust(format!("src/{routine}/kernels.rs"));
    }
    build.rust("src/sort/preparation.rs");
    for module in ["portable", "single", "ampere"] {
        build.rust(format!("src/gemm/{module}.rs"));
    }
    for module in ["general", "wide", "thin", "float8", "integers", "passes"] {
        build.rust(format!("src/matmul/{module}.rs"));
    }
    build.rust("src/attention/kernels.rs").rust("src/attention/paged.rs");
    build.compile();
}
