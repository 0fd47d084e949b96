//! Chooses the image that an AMD GPU should load.

use crate::{Arch, Format, Gfx, Image, Module, NoImage, Vendor};

/// Picks the code object of `module` for `device`, which must hold `kernel` if one is named.
///
/// A code object runs on one processor only. Among those that fit, the one that states the most features wins,
/// whatever the kernel, so that all kernels of a module see the same variables.
pub fn select_gfx(module: &Module, kernel: Option<&str>, device: Gfx) -> Result<&'static Image, NoImage> {
    let module = module.for_vendor(Vendor::Amd);
    let fitting = module.images().iter().filter_map(|image| match (image.arch(), image.format()) {
        (Arch::Gfx(gfx), Format::Hsaco) if gfx.runs_on(device) => Some((image, gfx)),
        _ => None,
    });
    let best = fitting.max_by_key(|(_, gfx)| gfx.sramecc.iter().chain(&gfx.xnack).count());
    if let Some((image, _)) = best
        && kernel.is_none_or(|name| image.kernels().contains(&name))
    {
        return Ok(image);
    }

    let subject = match kernel {
        Some(kernel) => format!("kernel `{kernel}` of module `{}`", module.name()),
        None => format!("module `{}`", module.name()),
    };
    let needs = module.signatures().iter().find(|s| Some(&*s.name) == kernel).and_then(|s| s.min_arch);
    Err(NoImage(match (needs.or(module.min_arch()), best) {
        (Some(sm), _) => format!("{subject} needs an NVIDIA GPU with {sm}"),
        (None, Some((image, _))) => format!("{subject} is not in {image}, which this GPU uses"),
        (None, None) => {
            let embedded = module
                .images()
                .iter()
                .filter(|image| !matches!(image.format(), Format::Library | Format::Shaders));
            let only = match Vec::from_iter(embedded.map(Image::to_string)).join(", ") {
                list if list.is_empty() => list,
                list => format!(", only {list}"),
            };
            let why: String = module.skipped().iter().map(|reason| format!(" ({reason})")).collect();
            let is_cuda_alone = module.signatures().first().is_some_and(|first| first.file.is_empty())
                && module.images().iter().all(|image| image.format() != Format::Hsaco);
            let source = if is_cuda_alone { "Give it a .hip file, add" } else { "Add" };
            let processor = Gfx::new(device.id);
            format!(
                "{subject} has no code for {device}{only}{why}. {source} {processor} to WARPSMITH_ARCHS and rebuild"
            )
        }
    }))
}
