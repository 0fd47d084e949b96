//! Builds this package's kernels, and CUB as a shared library. CUB chooses its kernels in host code, so it cannot be a module.

use std::path::PathBuf;
use std::process::Command;

use warpsmith_build::{Build, ComputeTarget, NvidiaTarget};

fn main() {
    Build::new()
        .rust("src/kernels.rs")
        .rust("src/linear.rs")
        .device_dependency("warpsmith-kernels")
        .compile();
    println!("cargo::rerun-if-changed=peers/cub.cu");
    let library = PathBuf::from(std::env::var_os("OUT_DIR").unwrap()).join("libcub.so");
    // It takes minutes, and nobody measures with a debug build.
    if std::env::var("PROFILE").unwrap() != "release" {
        return std::fs::write(library, "").unwrap();
    }
    // A change to `warpsmith-build` reruns this script too.
    let modified = |path: &std::path::Path| path.metadata().and_then(|file| file.modified()).ok();
    if modified(&library) > modified("peers/cub.cu".as_ref()) {
        return;
    }
    let nvcc =
        NvidiaTarget::new().find_compiler().expect("CUB needs nvcc, which `cargo xtask cargo` provides");
    let mut command = Command::new(&nvcc);
    command.args("-O3 -shared -Xcompiler=-fPIC -Xlinker=-s peers/cub.cu -o".split(' ')).arg(library);
    // CUB is tuned for each of these, and NVIDIA's wheels have no `lib64`.
    command.args([80, 90, 100].map(|sm| format!("-gencode=arch=compute_{sm},code=[sm_{sm},compute_{sm}]")));
    command.arg("-L").arg(nvcc.with_file_name("../lib"));
    assert!(command.status().unwrap().success(), "nvcc cannot build peers/cub.cu");
}
