//! Generates the kernels, and builds them with the written ones.

#[path = "src/edges.rs"]
mod edges;
mod generator;

use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Kernels to a module. Modules are compiled, cached and tested side by side.
const BATCH: usize = 12;

fn main() {
    // The CPU's code then goes through the passes that move and join bounds checks, so a machine with no GPU tests those.
    if std::env::var_os("WARPSMITH_CPU_CODE").is_none() {
        // SAFETY: this process has no other thread yet.
        unsafe { std::env::set_var("WARPSMITH_CPU_CODE", "gpu-passes") };
    }
    let first = setting("DIFFERENTIAL_SEED", 0);
    let count = setting("DIFFERENTIAL_COUNT", 24);
    let [out_dir, package] = ["OUT_DIR", "CARGO_MANIFEST_DIR"].map(|name| std::env::var_os(name).unwrap());
    let (out_dir, support) = (PathBuf::from(out_dir), Path::new(&package).join("src/support.rs"));

    let mut build = warpsmith_build::Build::new();
    build.rust("src/barriers.rs").rust("src/calls.rs").rust("src/faults.rs");
    let mut modules = String::new();
    let uses_support = format!("#[path = {support:?}]\npub mod support;\n");
    for (family, generate, header, count) in [
        ("values", generator::kernel as fn(u64) -> String, &*uses_support, count),
        ("bounds", generator::bounds::kernel, "", count),
        ("ranges", generator::ranges::kernel, &uses_support, setting("DIFFERENTIAL_RANGES", 2 * count)),
    ] {
        let seeds = Vec::from_iter(first..first + count);
        let mut tests = String::new();
        for seeds in seeds.chunks(BATCH) {
            let name = format!("{family}_from_{}", seeds[0]);
            let (mut batch, mut cases) = (header.to_owned(), String::new());
            for &seed in seeds {
                let file = write(&out_dir, &format!("{family}_{seed}"), &generate(seed));
                writeln!(batch, "#[path = {file:?}]\npub mod seed_{seed};").unwrap();
                write!(cases, "case!({name}::seed_{seed}, {file:?}), ").unwrap();
            }
            let file = write(&out_dir, &name, &batch);
            writeln!(modules, "#[allow(warnings, clippy::all)]\n#[path = {file:?}]\npub mod {name};")
                .unwrap();
            writeln!(tests, "#[test]\nfn from_{}() {{ check_all(&[{cases}]); }}", seeds[0]).unwrap();
            build.rust(file);
        }
        write(&out_dir, &format!("{family}_tests"), &tests);
    }
    write(&out_dir, "modules", &modules);
    build.compile();
}

fn setting(name: &str, default: u64) -> u64 {
    println!("cargo::rerun-if-env-changed={name}");
    let parse =
        |text: String| text.parse().unwrap_or_else(|_| panic!("{name} is `{text}`. Set it to a number"));
    std::env::var(name).map_or(default, parse)
}

fn write(folder: &Path, name: &str, text: &str) -> PathBuf {
    let path = folder.join(name).with_extension("rs");
    fs::write(&path, text).unwrap();
    // Cargo watches each kernel file, and would run this script again if one were newer than its start.
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    File::options().write(true).open(&path).and_then(|file| file.set_modified(long_ago)).unwrap();
    path
}
