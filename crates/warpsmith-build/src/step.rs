//! One run of one target, through the cache, with its output checked.

use std::fs;
use std::path::{Path, PathBuf};

use warpsmith_image::ptx::Outline;
use warpsmith_image::{Arch, CudaVersion, Format, Param, ParamKind, Signature, Slot};

use crate::cache::{Cache, Entry, Inputs, Key};
use crate::error::IoContext;
use crate::{ComputeTarget, Report};

/// An image, ready to embed.
pub struct Artifact {
    /// What it was really built for, which can be older than what was asked.
    pub arch: Arch,
    pub format: Format,
    pub extension: String,
    pub is_text: bool,
    pub bytes: Vec<u8>,
    /// The module's kernels, with those that this image lacks.
    pub signatures: Vec<Signature>,
    /// The names of the kernels that it holds.
    pub kernels: Vec<String>,
    pub warnings: String,
}

/// An artifact, and the file that holds it for as long as this lives.
pub struct Output {
    pub artifact: Artifact,
    pub path: PathBuf,
    pub entry: Entry,
}

pub fn run(
    target: &dyn ComputeTarget,
    source: &Path,
    arch: Arch,
    flags: &[String],
) -> Result<Output, String> {
    let (identity, extension) = (target.identity(), target.output_extension());
    let key = Key::new("image")
        .with_all([identity.as_deref().unwrap_or_default(), extension, &arch.to_string()])
        .with_all(flags)
        .with(source.as_os_str().as_encoded_bytes())
        .with_file(source);
    let image_in = |folder: &Path| folder.join("image").with_extension(extension);

    let mut inputs = None;
    let mut entry = Cache::get()?.get_or_create(&key, |folder| {
        let (work, image) = (folder.join("work"), image_in(folder));
        fs::create_dir(&work).cannot("create", &work)?;
        target.compile(source, &image_in(&work), &arch.to_string(), flags)?;
        if image_in(&work).metadata().map_or(0, |metadata| metadata.len()) == 0 {
            return Err(format!(
                "the compiler reported success for {arch}, but wrote no .{extension} file or an empty one"
            ));
        }
        let report = target.report(&image_in(&work))?;
        fs::rename(image_in(&work), &image)
            .and_then(|()| fs::remove_dir_all(&work))
            .cannot("create", &image)?;
        store(&report, folder)?;
        load(target, &image, arch)?;
        let with_source = |files: Vec<PathBuf>| files.into_iter().chain([source.into()]).collect();
        inputs = report.dependencies.map(|files| Inputs {
            files: with_source(files),
            variables: report.variables,
            ..Inputs::default()
        });
        Ok(identity.and(inputs.clone()))
    })?;
    entry.inputs = entry.inputs.take().or(inputs);
    let path = image_in(&entry.folder);
    Ok(Output { artifact: load(target, &path, arch)?, path, entry })
}

fn store(report: &Report, folder: &Path) -> Result<(), String> {
    let signatures = report.signatures.as_ref().map(|list| list.iter().map(Signature::to_string).collect());
    let warnings = Some(report.warnings.clone()).filter(|text| !text.trim().is_empty());
    let toolkit = report.toolkit.map(|version| version.to_string());
    for (name, text) in [("signatures", signatures), ("warnings", warnings), ("toolkit", toolkit)] {
        text.map_or(Ok(()), |text: String| fs::write(folder.join(name), text)).cannot("write in", folder)?;
    }
    Ok(())
}

/// Reads an image with what [`store`] left beside it, and refuses one that no driver could load.
fn load(target: &dyn ComputeTarget, image: &Path, arch: Arch) -> Result<Artifact, String> {
    let beside = |name| fs::read_to_string(image.with_file_name(name)).ok();
    let signatures = beside("signatures").map(|text| Signature::parse_list(&text)).transpose()?;
    let bytes = fs::read(image).cannot("read", image)?;
    let (extension, is_text) = (target.output_extension().to_owned(), target.output_is_text());
    let text = std::str::from_utf8(&bytes).ok().filter(|text| !text.trim_end_matches('\0').contains('\0'));
    if text.is_none() && (is_text || extension == "ptx") {
        return Err(format!("the compiler's .{extension} output is not UTF-8 text"));
    }

    let (arch, format, signatures, kernels) = match (&*extension, text) {
        ("ptx", Some(text)) => {
            let outline =
                Outline::parse(text).map_err(|why| format!("the compiler's PTX is unusable: {why}"))?;
            if let Some(name) = outline.unresolved.first() {
                return Err(format!(
                    "the PTX calls `{name}`, which it does not define, so no driver could load it"
                ));
            }
            let untyped = || outline.entries.iter().map(|entry| untyped(entry.name, &entry.slots)).collect();
            let signatures: Vec<Signature> = signatures.unwrap_or_else(untyped);
            let entries: std::collections::HashSet<_> =
                outline.entries.iter().map(|entry| entry.name).collect();
            let held = signatures.iter().filter(|signature| entries.contains(&*signature.entry));
            let kernels = held.map(|signature| signature.name.to_string()).collect();
            (Arch::Sm(outline.target), Format::Ptx(outline.version), signatures, kernels)
        }
        ("cubin", _) if !bytes.starts_with(b"\x7fELF") => {
            return Err("the compiler's cubin is not an ELF file".into());
        }
        ("cubin", _) => {
            let toolkit = beside("toolkit").as_deref().and_then(CudaVersion::parse);
            (arch, Format::Cubin(toolkit.unwrap_or(CudaVersion(11, 0))), Vec::new(), Vec::new())
        }
        _ => (arch, Format::Other, Vec::new(), Vec::new()),
    };
    let warnings = beside("warnings").unwrap_or_default();
    Ok(Artifact { arch, format, extension, is_text, bytes, signatures, kernels, warnings })
}

/// All that PTX itself says about a kernel.
fn untyped(name: &str, slots: &[Slot]) -> Signature {
    let param = |(index, slot): (usize, &Slot)| Param {
        name: index.to_string().into(),
        kind: ParamKind::Opaque,
        size: slot.size,
        align: slot.align,
        ty: "".into(),
    };
    Signature {
        name: name.to_owned().into(),
        entry: name.to_owned().into(),
        file: "".into(),
        block: None,
        most_threads: None,
        shared_bytes: 0,
        stack_bytes: 0,
        min_arch: None,
        params: slots.iter().enumerate().map(param).collect(),
    }
}
