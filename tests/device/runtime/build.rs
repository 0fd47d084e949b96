//! Builds the test kernels.

use std::path::Path;

fn main() {
    let mut build = warpsmith_build::Build::new();
    build.archs("75-virtual 80-virtual gfx942 gfx1100 vulkan");
    build.rust("src/kernels.rs").dir("native").cpu_fallback(true).compile();

    // The tests embed what the build left beside one image of each module, whose name depends on the architectures.
    let out = std::env::var("OUT_DIR").unwrap();
    let files = Vec::from_iter(
        Path::new(&out).join("warpsmith").read_dir().unwrap().map(|item| item.unwrap().path()),
    );
    for module in ["kernels.", "native.words."] {
        let is_it = |name: &str| name.starts_with(module) && name.ends_with(".txt");
        let file = files.iter().find(|file| is_it(&file.file_name().unwrap().to_string_lossy())).unwrap();
        std::fs::copy(file, Path::new(&out).join(format!("{module}txt"))).unwrap();
    }
}
