//! One run of one target, through the cache, with its output checked.

use std::fs;
use std::path::{Path, PathBuf};

use warpsmith_image::{Arch, limits};

use crate::ComputeTarget;
use crate::artifact::Artifact;
use crate::cache::{Cache, Entry, Inputs, Key, room};
use crate::error::IoContext;

/// An artifact, and the file that holds it for as long as this lives.
pub struct Output {
    pub artifact: Artifact,
    pub warnings: String,
    pub path: PathBuf,
    pub entry: Entry,
}

/// A `digest` stands for the content of `source`, whose other parts may then change without a new run.
pub fn run(
    target: &dyn ComputeTarget,
    source: &Path,
    digest: Option<&str>,
    arch: Arch,
    flags: &[String],
) -> Result<Output, String> {
    let (identity, extension) = (target.identity(), target.output_extension());
    let key = Key::new("image")
        .with_own_code()
        .with_all([identity.as_deref().unwrap_or_default(), extension, &arch.to_string()])
        .with_all(flags)
        .with(source.as_os_str().as_encoded_bytes());
    let key = match digest {
        Some(digest) => key.with(digest),
        None => key.with_file(source),
    };
    let image_in = |folder: &Path| folder.join("image").with_extension(extension);

    let mut inputs = None;
    let mut entry = Cache::get()?.get_or_create(&key, |folder| {
        let (work, image) = (folder.join("work"), image_in(folder));
        fs::create_dir(&work).cannot("create", &work)?;
        target.compile(source, &image_in(&work), &arch.to_string(), flags)?;
        room::check(&work)?;
        if image_in(&work).metadata().map_or(0, |metadata| metadata.len()) == 0 {
            return Err(format!(
                "the compiler reported success for {arch}, but wrote no .{extension} file or an empty one"
            ));
        }
        let mut report = target.report(&image_in(&work))?;
        fs::rename(image_in(&work), &image)
            .and_then(|()| fs::remove_dir_all(&work))
            .cannot("create", &image)?;
        let bytes = limits::read(&image).cannot("read", &image)?;
        let description = Artifact::inspect(target, bytes, arch, &mut report)?.description();
        fs::write(folder.join("description"), description).cannot("write in", folder)?;
        if !report.warnings.trim().is_empty() {
            fs::write(folder.join("warnings"), &report.warnings).cannot("write in", folder)?;
        }
        let with_source =
            |files: Vec<PathBuf>| files.into_iter().chain(digest.is_none().then(|| source.into())).collect();
        inputs = report.dependencies.map(|files| Inputs {
            files: with_source(files),
            variables: report.variables,
            absent: report.absent,
            unset_cfgs: report.unset_cfgs,
        });
        Ok(identity.and(inputs.clone()))
    })?;
    entry.inputs = entry.inputs.take().or(inputs);
    let path = image_in(&entry.folder);
    let beside = |name| fs::read_to_string(entry.folder.join(name)).cannot("read in", &entry.folder);
    let artifact =
        Artifact::from_description(&beside("description")?, fs::read(&path).cannot("read", &path)?)?;
    Ok(Output { artifact, warnings: beside("warnings").unwrap_or_default(), path, entry })
}
