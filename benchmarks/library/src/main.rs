//! Measures `warpsmith-kernels` beside its peers on one GPU, and checks every result.

mod attention;
mod cub;
mod cublas;
mod cublas_lt;
mod fused;
mod gemm;
mod kernels;
mod linear;
mod own;
mod primitives;
mod pytorch;
mod rows;
mod segmented;
mod select;
mod sort;
mod vector;

use std::path::PathBuf;

use benchmarks_common::bench::{self, Bench};
use benchmarks_common::{Result, data, report};
use warpsmith::GpuBackend;

warpsmith::include_kernels!();

type Part = fn(&mut Bench) -> Result;

const PARTS: &[(&str, Part)] = &[
    ("reduce", primitives::reduce),
    ("scan", primitives::scan),
    ("sort", sort::run),
    ("select", select::run),
    ("segmented", segmented::run),
    ("own", own::run),
    ("histogram", primitives::histogram),
    ("transpose", primitives::transpose),
    ("rows", rows::run),
    ("matvec", vector::run),
    ("gemm", gemm::run),
    ("gemm-shapes", gemm::run_others),
    ("gemm-layers", gemm::run_layers),
    ("linear", fused::run_linear),
    ("float8", fused::run_float8),
    ("attention", attention::run),
    ("decoding", attention::run_decoding),
];

fn main() -> Result {
    let (mut folder, mut parts) = (PathBuf::from("."), Vec::new());
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match PARTS.iter().find(|(name, _)| *name == argument) {
            Some(part) => parts.push(*part),
            None if argument == "--out" => folder = arguments.next().ok_or_else(usage)?.into(),
            None => return Err(usage().into()),
        }
    }
    std::fs::create_dir_all(&folder)?;

    let gpu = GpuBackend::open("cuda", warpsmith_kernels::MODULES)?;
    println!("{gpu}\n\n{}", report::HEAD);
    let (mut bench, mut failed) = (Bench::new(gpu), Vec::new());
    for (name, run) in if parts.is_empty() { PARTS } else { &parts } {
        if let Err(error) = run(&mut bench) {
            eprintln!("{name} failed: {error}");
            failed.push(*name);
        }
    }
    report::finish(&bench, &folder, "library")?;
    if failed.is_empty() { Ok(()) } else { Err(format!("these parts failed: {}", failed.join(", ")).into()) }
}

fn usage() -> String {
    let parts = Vec::from_iter(PARTS.iter().map(|(name, _)| *name)).join(", ");
    format!("usage: library-benchmarks [--out FOLDER] [PART].., where the parts are {parts}")
}
