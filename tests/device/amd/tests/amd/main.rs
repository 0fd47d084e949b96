//! The tests of AMD's code objects and of the HIP driver that need no GPU.

mod corpus;
mod hip;
mod instructions;
mod metadata;
mod runtime;

use std::path::PathBuf;
use std::process::Command;
use warpsmith_image::Signature;
use warpsmith_image::fast::FastEntry;

use test_support::assert_has;
use warpsmith::image::{Arch, Format, Gfx, Vendor};
use warpsmith::{Image, Module};

/// The AMD side of one of this package's modules.
fn module(name: &str) -> &'static Module {
    amd_suite::MODULES.iter().find(|module| module.name() == name).unwrap().for_vendor(Vendor::Amd)
}

/// A module's code objects: those of gfx90a, gfx942, gfx1100 and gfx1201.
fn images(name: &str) -> Vec<(Gfx, &'static Image)> {
    let pair = |image: &'static Image| match (image.arch(), image.format()) {
        (Arch::Gfx(gfx), Format::Hsaco) => (gfx, image),
        _ => panic!("{image} is not for AMD"),
    };
    let mut images = Vec::from_iter(module(name).images().iter().map(pair));
    images.sort_by_key(|(gfx, _)| gfx.id);
    assert_eq!(Vec::from_iter(images.iter().map(|(gfx, _)| gfx.id)), [0x90a, 0x942, 0x1100, 0x1201]);
    images
}

fn tool(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} is not set: run `cargo xtask test`"))
        .into()
}

/// The instructions of one function with their addresses, as LLVM's disassembler reads them.
fn disassemble(image: &Image, symbol: &str) -> Vec<(usize, String)> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, image.bytes()).unwrap();
    let mut command = Command::new(tool("LLVM_OBJDUMP"));
    let output = command.arg(format!("--disassemble-symbols={symbol}")).arg(file.path()).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let instruction = |line: &str| {
        let (text, comment) = line.strip_prefix('\t')?.split_once("// ")?;
        Some((usize::from_str_radix(comment.split_once(':')?.0, 16).ok()?, text.trim().into()))
    };
    let code = Vec::from_iter(text.lines().filter_map(instruction));
    assert!(!code.is_empty(), "{image} has no `{symbol}`: {}", String::from_utf8_lossy(&output.stderr));
    code
}

/// The checked entry of each kernel, and its fast ones.
fn entries<'a>(kernels: impl IntoIterator<Item = &'a Signature>) -> Vec<Signature> {
    let of = |kernel: &'a Signature| {
        let fast =
            kernel.fast_entries.iter().map(|text| FastEntry::parse(text, kernel).unwrap().signature(kernel));
        fast.chain([kernel.clone()])
    };
    kernels.into_iter().flat_map(of).collect()
}
