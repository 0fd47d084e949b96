use std::path::{Path, PathBuf};

use warpsmith_build::{Build, ComputeTarget, Report, Source, Vendor};

/// A user's own target, whose compiler is there only while the folder is written.
struct Copier;

impl ComputeTarget for Copier {
    fn source_extension(&self) -> &str { "own" }
    fn output_extension(&self) -> &str { "bin" }
    fn output_is_text(&self) -> bool { false }
    fn find_compiler(&self) -> Option<PathBuf> { std::env::var_os("WARPSMITH_PREBUILD").map(|_| "cp".into()) }
    fn vendor(&self) -> Vendor { Vendor::OpenCl }

    fn compile(&self, source: &Path, output: &Path, _: &str, _: &[String]) -> Result<(), String> {
        std::fs::copy(source, output).map(drop).map_err(|error| error.to_string())
    }

    fn report(&self, _: &Path) -> Result<Report, String> {
        let mut report = Report::default();
        report.dependencies = Some(Vec::new());
        Ok(report)
    }
}

fn main() {
    let [out, here] = ["OUT_DIR", "CARGO_MANIFEST_DIR"].map(|name| PathBuf::from(std::env::var_os(name).unwrap()));
    std::fs::write(out.join("made.h"), "#define MADE 4\n").unwrap();
    let ops = Source::new("native/ops.cu").define("SHIFT", 7);
    Build::new()
        .rust("src/kernels.rs")
        .cfg("twice", true)
        .device_dependency("numbers")
        .file(ops.include("../beside").include(here.with_file_name("absolute")).include(out))
        .file(Source::new("native/newest.cu").min_arch("sm_100"))
        .dir("native")
        .target(Copier)
        .archs("75-virtual 90a gfx942:xnack-")
        .prebuilt("prebuilt")
        .compile();
}
