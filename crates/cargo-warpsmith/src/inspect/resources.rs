//! What kernels use of a GPU. Machine code says that itself, and PTX is assembled to find out.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Serialize;
use tempfile::TempDir;
use warpsmith_build::{ComputeTarget, PtxasTarget};
use warpsmith_image::hsaco::CodeObject;
use warpsmith_image::shaders::Shaders;
use warpsmith_image::{Arch, Format, Image, Sm};

use super::cubin::Cubin;
use super::shaders;

/// Each is `None` if it is unknown, or does not apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Resources {
    /// A thread's. On AMD these are the vector registers.
    pub registers: Option<u64>,
    pub spill_store_bytes: Option<u64>,
    pub spill_load_bytes: Option<u64>,
    /// AMD's measure of spills.
    pub spilled_registers: Option<u64>,
    pub stack_bytes: Option<u64>,
    /// A block's, without what a launch adds.
    pub shared_bytes: Option<u64>,
}

#[derive(Default)]
pub struct Measured {
    /// By each kernel's symbol.
    pub kernels: HashMap<String, Resources>,
    /// For PTX, what it was assembled for.
    pub assembled_for: Option<Sm>,
    /// For Vulkan and Metal, by each kernel's symbol.
    pub shaders: HashMap<String, shaders::Entry>,
}

/// A cubin in a file, for as long as this lives.
pub struct Assembled {
    pub path: PathBuf,
    pub arch: Sm,
    /// What `ptxas -v` said.
    report: String,
    _folder: TempDir,
}

/// `gpu` is the one that would load it.
pub fn measure(image: &Image, gpu: Option<Sm>, ptxas: &PtxasTarget) -> Result<Measured, String> {
    let of_cubin =
        |bytes: &[u8]| Cubin::parse(bytes).map(|cubin| cubin.resources()).ok_or("it is not a whole cubin");
    match image.format() {
        Format::Ptx(_) => {
            let Assembled { path, arch, report, _folder } = machine_code(image, gpu, ptxas)?;
            let mut kernels = of_cubin(&std::fs::read(path).unwrap_or_default())?;
            for (name, own) in kernels.iter_mut().filter(|(_, own)| own.spill_store_bytes.is_none()) {
                (own.spill_store_bytes, own.spill_load_bytes) = reported_spills(&report, name).unzip();
            }
            Ok(Measured { kernels, assembled_for: Some(arch), ..Measured::default() })
        }
        Format::Cubin(_) => Ok(Measured { kernels: of_cubin(image.bytes())?, ..Measured::default() }),
        Format::Hsaco => {
            let code = CodeObject::parse(image.bytes()).ok_or("it is not a whole code object")?;
            let kernels = code.kernels.iter().map(|kernel| {
                let own = Resources {
                    registers: kernel.registers.map(|count| count as u64),
                    spilled_registers: kernel.spilled_registers.map(|count| count as u64),
                    stack_bytes: (!kernel.has_dynamic_stack).then_some(kernel.stack_bytes as u64),
                    shared_bytes: Some(kernel.shared_bytes as u64),
                    ..Resources::default()
                };
                (kernel.name.to_owned(), own)
            });
            Ok(Measured { kernels: kernels.collect(), ..Measured::default() })
        }
        Format::Shaders => {
            let image = Shaders::parse(image.bytes()).ok_or("it is not a whole file of shaders")?;
            Ok(Measured { shaders: shaders::entries(&image), ..Measured::default() })
        }
        _ => Ok(Measured::default()),
    }
}

/// A cubin itself, or what ptxas makes of PTX: for `gpu` if it knows that, and else for the oldest GPU that it can.
pub fn machine_code(image: &Image, gpu: Option<Sm>, ptxas: &PtxasTarget) -> Result<Assembled, String> {
    let Arch::Sm(own) = image.arch() else { return Err("it is not for an NVIDIA GPU".into()) };
    let cannot = |error| format!("cannot write a temporary file: {error}");
    let folder = tempfile::tempdir().map_err(cannot)?;
    let (source, path) = (folder.path().join("image.ptx"), folder.path().join("image.cubin"));
    if let Format::Cubin(_) = image.format() {
        std::fs::write(&path, image.bytes()).map_err(cannot)?;
        return Ok(Assembled { path, arch: own, report: String::new(), _folder: folder });
    }
    let check = |sm: &Sm| ptxas.check_arch(&sm.to_string());
    let later =
        (0..20).map(|step| own.major * 10 + own.minor + step).map(|number| Sm::new(number / 10, number % 10));
    let like_own = |sm: Sm| Sm { suffix: own.suffix, ..sm };
    let candidates = gpu.into_iter().chain(later).map(like_own);
    let arch = candidates.filter(|sm| own.ptx_runs_on(*sm)).find(|sm| check(sm).is_ok()).unwrap_or(own);
    check(&arch)?;
    let text = image.bytes().strip_prefix("\u{feff}".as_bytes()).unwrap_or(image.bytes());
    std::fs::write(&source, text).map_err(cannot)?;
    ptxas.compile(&source, &path, &arch.to_string(), &["-v".into()])?;
    Ok(Assembled { report: ptxas.report(&path)?.warnings, path, arch, _folder: folder })
}

/// For the toolkits whose cubins do not say.
fn reported_spills(report: &str, kernel: &str) -> Option<(u64, u64)> {
    let title = format!("Function properties for {kernel}");
    let line = report.lines().skip_while(|line| !line.ends_with(&title)).nth(1)?;
    let bytes = |what| line.split(',').find_map(|part| part.trim().strip_suffix(what)?.parse().ok());
    bytes(" bytes spill stores").zip(bytes(" bytes spill loads"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_report_gives_each_kernel_its_own_spills() {
        let report = "ptxas info    : Function properties for ab\n\
            8 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n\
            ptxas info    : Function properties for a\n\
            304 bytes stack frame, 544 bytes spill stores, 512 bytes spill loads\n";
        let spills = ["a", "ab", "b"].map(|kernel| super::reported_spills(report, kernel));
        assert_eq!(spills, [Some((544, 512)), Some((0, 0)), None]);
        crate::damage::survives(report, |text| super::reported_spills(text, "a").is_some());
    }
}
