//! Takes the snippets from the Markdown, and builds those that are kernels.

#[path = "src/markdown.rs"]
mod markdown;

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use markdown::{Block, Kind};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").unwrap()).join("snippets");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.join("native"))?;
    let create = |name: &str| {
        File::create_new(folder.join(name))
            .map_err(|error| format!("cannot create the snippet {name}: {error}"))
    };
    let (mut kernels, mut tests) = (create("kernels.rs")?, create("tests.rs")?);
    writeln!(kernels, "use warpsmith::device::prelude::*;")?;

    println!("cargo::rerun-if-changed=../../docs");
    for page in markdown::pages() {
        println!("cargo::rerun-if-changed=../../{}", page.path);
        for Block { place, kind, code } in page.blocks()? {
            let name = place.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            match kind {
                Kind::Kernel => writeln!(kernels, "// {place}\n{code}")?,
                Kind::Host => writeln!(
                    tests,
                    "#[test]\nfn {name}() -> Result<()> {{\n\
                     let gpu = GpuBackend::open(\"check\", MODULES)?;\n{code}gpu.synchronize()\n}}"
                )?,
                Kind::BuildScript => writeln!(tests, "fn {name}() {{\n{code}}}")?,
                Kind::Native(file) => create(&file)?.write_all(code.as_bytes())?,
                Kind::Manifest | Kind::Quote(_) | Kind::Step(_) | Kind::Shown => {}
            }
        }
    }
    let kernels = folder.join("kernels.rs");
    writeln!(create("modules.rs")?, "#[path = {kernels:?}]\npub mod kernels;")?;
    let mut build = warpsmith_build::Build::new();
    build.rust(kernels).dir(folder).cpu_fallback(true).archs("80-virtual 90a-virtual gfx942").compile();
    Ok(())
}
