//! Reads a single image, with the signatures that a build leaves beside it.

use std::collections::HashMap;
use std::path::Path;

use warpsmith_image::hsaco::{self, CodeObject};
use warpsmith_image::ptx::{self, Outline};
use warpsmith_image::shaders::{Shaders, is_image};
use warpsmith_image::{Arch, Format, Image, Module, Signature, Slot, Vendor, metal, opencl};

use super::cubin::Cubin;
use super::finding::{self, Found};
use super::shaders;
use crate::failure::Result;
use crate::output;

pub fn read(path: &Path, bytes: &'static [u8]) -> Result<Found> {
    let stated = stated(path)?;
    let (arch, format, own) =
        identify(path, bytes, &stated).map_err(|why| format!("cannot inspect {}: {why}", path.display()))?;
    let mut stated = HashMap::<_, _>::from_iter(stated.iter().map(|kernel| (&kernel.entry, kernel)));
    let sizes = |kernel: &Signature| Vec::from_iter(kernel.slots().map(|slot| slot.size));
    let has_sizes = matches!(format, Format::Ptx(_) | Format::Cubin(_) | Format::Hsaco);
    let kernels = Vec::from_iter(own.iter().map(|own| match stated.remove(&own.entry) {
        Some(stated) if !has_sizes || sizes(stated) == sizes(own) => stated,
        Some(stated) => {
            output::warn(format_args!(
                "{}.txt does not fit `{}`. Copy both files from one build",
                path.display(),
                stated.name
            ));
            own
        }
        None => own,
    }));

    // A build names an image `MODULE.ARCH.EXTENSION`.
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.strip_suffix(&format!(".{arch}").replace(':', "_")).unwrap_or(&stem).replace('.', "::");
    let images = vec![Image::new(arch, format, bytes, finding::names(kernels.iter().copied()))];
    let module =
        Module::new(name.leak(), finding::text(kernels.into_iter()), images.leak(), &[], None, false);
    let whole = &*Box::leak(Box::new(module));
    Ok(Found { notes: Vec::new(), package: None, root: None, whole, files: vec![whole] })
}

/// Those of a prebuilt folder start with other things.
fn stated(path: &Path) -> Result<Vec<Signature>> {
    let beside = path.with_added_extension("txt");
    let text = std::fs::read_to_string(&beside).unwrap_or_default();
    let lines = text.trim_start_matches('\u{feff}').lines().skip_while(|line| !line.starts_with("kernel "));
    let list = Signature::parse_list(&Vec::from_iter(lines).join("\n"));
    Ok(list.map_err(|why| {
        format!("in {}, {why}. Copy that file from the build again, or remove it", beside.display())
    })?)
}

/// What the image itself says.
fn identify(
    path: &Path,
    bytes: &[u8],
    stated: &[Signature],
) -> std::result::Result<(Arch, Format, Vec<Signature>), String> {
    let named =
        |names: Vec<&str>| names.into_iter().map(|name| Signature::untyped(name, [].into_iter())).collect();
    let has_extension =
        |extension: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    if let Some((cubin, entries)) = Cubin::parse(bytes).zip(warpsmith_image::cubin::entries(bytes)) {
        let untyped = |entry: warpsmith_image::cubin::Entry| {
            Signature::untyped(entry.name, entry.sizes.into_iter().map(|size| Slot { size, align: 1 }))
        };
        Ok((Arch::Sm(cubin.arch), Format::Cubin(cubin.toolkit), entries.into_iter().map(untyped).collect()))
    } else if let Some(code) = CodeObject::parse(bytes) {
        Ok((
            Arch::Gfx(code.target),
            Format::Hsaco,
            code.kernels.iter().map(hsaco::Kernel::signature).collect(),
        ))
    } else if let Some(image) = Shaders::parse(bytes) {
        Ok((shaders::arch(&image, path), Format::Shaders, named(shaders::kernels(&image))))
    } else if let Some(names) = opencl::spirv_kernels(bytes) {
        Ok((Arch::Generic(Vendor::OpenCl), Format::SpirV, named(names)))
    } else if let Some(names) = metal::functions(bytes) {
        Ok((Arch::Generic(Vendor::Apple), Format::Metallib, named(names)))
    } else if has_extension("cl") && !stated.is_empty() {
        Ok((Arch::Generic(Vendor::OpenCl), Format::OpenClC, stated.into()))
    } else if has_extension("so") && !stated.is_empty() {
        Ok((Arch::Generic(Vendor::Cpu), Format::Library, stated.into()))
    } else if is_image(bytes)
        || ["cubin", "hsaco", "spv", "metallib", "shaders"].into_iter().any(has_extension)
    {
        Err("it is not a whole image of its kind. Build it again".into())
    } else if ["rs", "cu", "hip", "cl", "metal"].into_iter().any(has_extension) {
        Err("it is source code. Make images of it with `cargo warpsmith compile`, and inspect those".into())
    } else {
        match str::from_utf8(bytes)
            .map_err(|_| "it is not text".into())
            .and_then(|text| Outline::parse(text.trim_start_matches('\u{feff}')))
        {
            Ok(Outline { target, version, entries, .. }) => Ok((
                Arch::Sm(target),
                Format::Ptx(version),
                entries.iter().map(ptx::Entry::signature).collect(),
            )),
            Err(why) if has_extension("ptx") => Err(format!("as PTX, {why}. Build it again")),
            Err(_) => Err("it is no image, and no program or library with Warpsmith's kernels in it".into()),
        }
    }
}
