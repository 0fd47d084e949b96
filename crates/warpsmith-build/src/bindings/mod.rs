//! Leaves the images in `OUT_DIR`, with the Rust that `include_kernels!` includes.
//!
//! Text goes in through `{:?}`, which makes it a string literal whatever it holds, or as a raw identifier.

mod agreement;
pub mod launchers;
mod tree;
mod twins;

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use warpsmith_image::{Arch, Gfx, Signature, Sm};

use crate::artifact::Artifact;
use crate::error::IoContext;
use crate::interface::Interface;
use crate::pipeline::Outcome;
use crate::targets::rust;
use crate::units::Unit;
use crate::{cargo, record};

/// `interfaces` are those of the units. `offers` has each module's, and the places of its units.
/// `aliases` are the names that the package has given Warpsmith.
pub fn write(
    out_dir: &Path,
    units: &[Unit],
    outcomes: &[Outcome],
    interfaces: &[Interface],
    offers: &[(Interface, Vec<usize>)],
    aliases: &[String],
    embeds_failures: bool,
) -> Result<(), String> {
    let folder = out_dir.join("warpsmith");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).cannot("create", &folder)?;

    let (mut modules, mut errors, mut failed) = (String::new(), String::new(), HashSet::new());
    let mut records = String::new();
    for (index, ((unit, outcome), interface)) in units.iter().zip(outcomes).zip(interfaces).enumerate() {
        let mut images = Vec::new();
        for artifact in &outcome.images {
            let file = image_file(&unit.name, artifact);
            let held = write_image(&folder.join(&file), artifact, interface)?;
            images.push(image(artifact, &file, &held));
        }
        let signatures = String::from_iter(interface.kernels.iter().map(Signature::to_string));
        let has_variables = !interface.variables.is_empty();
        let record = record::write(unit, outcome, &interface.kernels, &signatures, has_variables);
        let (start, skipped) = (record.len() - signatures.len(), Vec::from_iter(outcome.skipped()));
        let (name, images, min_arch) = (&unit.name, list(images), optional_sm(unit.min_arch));
        let cpu = write_cpu_code(&folder, outcome)?;
        modules += &format!(
            "pub static M{index}: Module = Module::new({name:?}, {record:?}.split_at({start}).1, {images}, &{skipped:?}, {min_arch}, {has_variables}){cpu};\n"
        );
        records += &record;
        // A mistake mostly stops the file for every vendor, and is shown once.
        if let Some(failure) = outcome.failure.as_ref().filter(|_| embeds_failures && unit.is_rust())
            && failed.insert(&unit.name)
        {
            errors += &error(failure, rust::host_fails_too(failure));
        }
    }

    fs::write(folder.join(record::FILE), records).cannot("write in", &folder)?;

    let mut wholes = Vec::new();
    for (place, (interface, files)) in offers.iter().enumerate() {
        let index = if files.len() == 1 { files[0] } else { units.len() + place };
        if files.len() > 1 {
            modules += &joined(index, files, units, outcomes, interface);
        }
        wholes.push((index, Vec::from_iter(files.iter().map(|&file| &units[file])), interface));
    }

    let references = |keep: fn(&Unit) -> bool| {
        let kept = wholes.iter().filter(|(_, files, _)| keep(files[0]));
        list(kept.map(|(index, ..)| format!("&__warpsmith_modules::M{index}")))
    };
    let (all, rust) = (references(|_| true), references(|unit| unit.is_rust()));
    let mut text = format!(
        "/// The kernel modules of this crate, for `GpuBackend::new`.
#[allow(dead_code, unreachable_pub)]
pub static MODULES: &[&::warpsmith::Module] = {all};

#[allow(dead_code)]
const PUT_WARPSMITH_INCLUDE_KERNELS_AT_THE_CRATE_ROOT: &[&::warpsmith::Module] = {rust};

#[allow(unused_imports, unreachable_pub, clippy::all, clippy::pedantic, clippy::nursery)]
mod __warpsmith_modules {{
use ::warpsmith::__private::embed::*;
{modules}}}
{errors}"
    );
    if let Some(alias) = aliases.first() {
        // At the crate root, this lets the code of every macro say `::warpsmith`.
        text += &format!("#[allow(unused_extern_crates)]\nextern crate r#{alias} as warpsmith;\n");
    }
    text += &agreement::checks(units, outcomes)?;
    wholes.retain(|(_, files, _)| !files[0].is_rust());
    launchers::write(&wholes, &mut text);
    fs::write(folder.join("kernels.rs"), text).cannot("write in", &folder)
}

/// Writes the library, if there is one. Returns the calls that give a module that library, or the reason why it lacks code.
fn write_cpu_code(folder: &Path, outcome: &Outcome) -> Result<String, String> {
    let mut calls =
        String::from_iter(outcome.no_cpu_code.iter().map(|why| format!(".without_cpu_code({why:?})")));
    if let Some(code) = &outcome.cpu_code {
        let path = folder.join(format!("lib{}.a", code.name));
        fs::write(&path, code.archive()).cannot("write", &path)?;
        cargo::say("rustc-link-search", &format!("native={}", folder.display()));
        let functions = Vec::from_iter(code.functions());
        calls += &format!(".with_cpu_code(::warpsmith::__link_cpu_code!({:?}, {functions:?}))", code.name);
    }
    Ok(calls)
}

/// Such as `gpu.blur.sm_90.ptx`.
pub fn image_file(module: &str, artifact: &Artifact) -> String {
    format!("{}.{}", module.replace("::", "."), artifact.file_name())
}

/// Writes an image, and beside it the signatures that `GpuBackend::load_file` reads. Returns those.
pub fn write_image<'a>(
    path: &Path,
    artifact: &Artifact,
    interface: &'a Interface,
) -> Result<Vec<&'a Signature>, String> {
    fs::write(path, &artifact.bytes).cannot("write", path)?;
    let symbols = HashSet::<&str>::from_iter(artifact.symbols.iter().map(String::as_str));
    let held = Vec::from_iter(interface.kernels.iter().filter(|k| symbols.contains(&*k.entry)));
    let signatures = path.with_added_extension("txt");
    fs::write(&signatures, String::from_iter(held.iter().map(|kernel| kernel.to_string())))
        .cannot("write", &signatures)?;
    Ok(held)
}

/// The module of several files. Each is a module of its own too, which its vendor's driver loads.
fn joined(
    index: usize,
    files: &[usize],
    units: &[Unit],
    outcomes: &[Outcome],
    interface: &Interface,
) -> String {
    let images_of =
        |&file: &usize| (0..outcomes[file].images.len()).map(move |at| format!("M{file}.image({at})"));
    let images = Vec::from_iter(files.iter().flat_map(images_of));
    let skipped_of = |&file: &usize| {
        outcomes[file].skipped().map(move |why| format!("{}: {why}", units[file].path.display()))
    };
    format!(
        "static I{index}: [Image; {}] = [{}];\n\
         pub static M{index}: Module = Module::new({:?}, {:?}, &I{index}, &{:?}, {}, {}).of_files({});\n",
        images.len(),
        images.join(", "),
        units[files[0]].name,
        String::from_iter(interface.kernels.iter().map(Signature::to_string)),
        Vec::from_iter(files.iter().flat_map(skipped_of)),
        optional_sm(units[files[0]].min_arch.filter(|_| units[files[0]].is_rust())),
        !interface.variables.is_empty(),
        list(files.iter().map(|&file| format!("(Vendor::{:?}, &M{file})", units[file].target.vendor()))),
    )
}

/// Code that fails the crate's compile with `message`.
///
/// If the host compile will probably report the same mistake, this waits until that has passed, so that the
/// user sees it once. The lint does so in `cargo check`, and the constant where lints are capped.
fn error(message: &str, after_the_host: bool) -> String {
    if !after_the_host {
        return format!("::core::compile_error!({message:?});\n");
    }
    format!(
        "#[allow(dead_code)]
#[deny(unused_must_use)]
const _: () = {{
    #[must_use = {message:?}]
    fn the_gpu_build_failed<T>() -> u8 {{ const {{ ::core::panic!(\"{{}}\", {message:?}) }} }}
    #[used]
    static REPORT: fn() = || {{
        the_gpu_build_failed::<()>();
    }};
}};\n"
    )
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("&[{}]", items.into_iter().map(|item| format!("\n    {item},")).collect::<String>())
}

fn image(artifact: &Artifact, file: &str, held: &[&Signature]) -> String {
    let path = format!("concat!(env!(\"OUT_DIR\"), \"/warpsmith/\", {file:?})");
    let bytes = if artifact.is_text {
        format!("include_str!({path}).as_bytes()")
    } else {
        format!("include_bytes!({path})")
    };
    let arch = match artifact.arch {
        Arch::Sm(arch) => format!("Arch::Sm({})", sm(arch)),
        Arch::Gfx(Gfx { id, sramecc, xnack, .. }) => {
            format!("Arch::Gfx(Gfx::new({id:#x}).with_features({sramecc:?}, {xnack:?}))")
        }
        own if own.has_shaders() => format!("Arch::{own:?}"),
        other => format!("Arch::Generic(Vendor::{:?})", other.vendor()),
    };
    let (format, kernels) = (artifact.format, Vec::from_iter(held.iter().map(|kernel| &kernel.name)));
    format!("Image::new({arch}, Format::{format:?}, {bytes}, &{kernels:?})")
}

fn sm(Sm { major, minor, suffix }: Sm) -> String {
    format!("Sm {{ major: {major}, minor: {minor}, suffix: Suffix::{suffix:?} }}")
}

fn optional_sm(arch: Option<Sm>) -> String {
    arch.map_or("None".into(), |arch| format!("Some({})", sm(arch)))
}
