//! The PTX of the packed operations and the random numbers. It needs ptxas, and no GPU.

use std::path::Path;
use std::process::Command;

use warpsmith_build::{ComputeTarget, RustTarget};

#[test]
fn each_architecture_gets_the_instructions_that_it_has() {
    let (folder, target) = (tempfile::tempdir().unwrap(), RustTarget::new("nvptx64-nvidia-cuda").unwrap());
    let nvcc = std::env::var_os("NVCC").expect("run this with `cargo xtask test`");
    for (arch, version, has_float8) in [("sm_80", "7.0", 0), ("sm_89", "8.1", 1)] {
        let file = folder.path().join("packed.ptx");
        target.compile(Path::new("src/kernels/packed.rs"), &file, arch, &[]).unwrap();
        let ptx = std::fs::read_to_string(&file).unwrap();
        assert!(
            ptx.contains(&format!(".version {version}\n")) && ptx.matches(".version").count() == 1,
            "{arch}"
        );
        for (kernel, instruction, count) in [
            ("encode_e4m3", "cvt.rn.satfinite.e4m3x2.f32", 2 * has_float8),
            ("encode_e5m2", "cvt.rn.satfinite.e5m2x2.f32", 2 * has_float8),
            ("pairs_e5m2", "cvt.rn.f16x2.e5m2x2", has_float8),
            ("dot_products", "dp4a", 4),
            ("dot_products", "dp2a", 4),
            ("dot_vectors", "prmt", 0),
        ] {
            let (_, entry) = ptx.split_once(&format!(".entry {kernel}(")).expect(kernel);
            let (entry, _) = entry.split_once("\n}\n").unwrap();
            assert_eq!(entry.matches(instruction).count(), count, "{instruction} on {arch} in {entry}");
        }
        assert_eq!(ptx.contains("cvt.rn.satfinite.e4m3x2.f16x2"), has_float8 == 1, "{arch}");
        let mut ptxas = Command::new(Path::new(&nvcc).with_file_name("ptxas"));
        let status =
            ptxas.args(["-arch", arch]).arg(&file).arg("-o").arg(file.with_extension("cubin")).status();
        assert!(status.unwrap().success(), "{arch}");
    }
}

/// ptxas fuses only sums and products that name no rounding.
#[test]
fn fma_frees_only_the_kernels_own_sums() {
    let (folder, target) = (tempfile::tempdir().unwrap(), RustTarget::new("nvptx64-nvidia-cuda").unwrap());
    let file = folder.path().join("random.ptx");
    target.compile(Path::new("src/kernels/random.rs"), &file, "sm_80", &[]).unwrap();
    let ptx = std::fs::read_to_string(&file).unwrap();
    let entry = |kernel: &str| {
        let (_, entry) = ptx.split_once(&format!(".entry {kernel}(")).expect(kernel);
        entry.split_once("\n}\n").unwrap().0
    };
    for float in ["f32", "f64"] {
        let counts = |kernel| {
            ["add", "sub", "mul", "fma.rn"]
                .map(|name| entry(kernel).matches(&format!("{name}.{float}")).count())
        };
        let [.., explicit] = counts("draw");
        assert_eq!(
            [counts("draw"), counts("draw_fused")],
            [[0, 0, 0, explicit], [1, 0, 0, explicit]],
            "{float}"
        );
    }
}
