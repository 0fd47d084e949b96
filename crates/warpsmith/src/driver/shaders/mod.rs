//! What the Vulkan and Metal drivers share in running the shaders that Warpsmith's compiler makes of Rust kernels.

mod arguments;
pub(crate) mod known_answers;
mod library;
pub(super) mod remembered;

pub(super) use arguments::Packer;
pub(super) use library::{Libraries, Source};
use warpsmith_image::shaders::{Feature, Features, Shader, Shaders};
use warpsmith_image::{Arch, Capability, Signature};

use crate::definition::Definition;
use crate::{Device, Error, ErrorKind, Image, Module, Result};

/// What a device can run.
#[derive(Clone, Copy)]
pub(super) struct Ability {
    /// That of the images which it takes.
    pub arch: Arch,
    pub features: Features,
}

impl Ability {
    pub fn capabilities(self) -> impl Iterator<Item = Capability> {
        let all = [(Feature::F64, Capability::F64), (Feature::WideAtomics, Capability::WideAtomics)];
        all.into_iter().filter(move |(feature, _)| self.features.contains(*feature)).map(|(_, own)| own)
    }

    /// The shaders of `kernel` that `device` can run, the fastest first. The last suits every launch.
    ///
    /// A driver may end the process when it meets a feature that it lacks, so this comes before it sees any code.
    fn usable<'a, 's>(
        self,
        device: &Device,
        image: &'a Shaders<'s>,
        kernel: &Signature,
        rust: Option<&Definition>,
    ) -> Result<Vec<&'a Shader<'s>>> {
        let refuse = |why: &str| Err(device.refusal(kernel, rust, why));
        let own = Vec::from_iter(image.shaders.iter().filter(|shader| shader.entry == kernel.entry));
        let lacking =
            |shader: &Shader| shader.features.iter().find(|feature| !self.features.contains(*feature));
        let Some(plain) = own.last() else {
            return match (image.refusals.iter().find(|(entry, _)| *entry == kernel.entry), kernel.min_arch) {
                (Some((_, why)), _) => refuse(why),
                (_, Some(sm)) => refuse(&format!("it needs an NVIDIA GPU with {sm}")),
                _ => refuse(
                    "only the host's build has it. The GPU build has no `cfg(test)` and no `cfg(debug_assertions)`",
                ),
            };
        };
        let shared_bytes = plain.shared_bytes + kernel.shared_bytes;
        match lacking(plain) {
            Some(feature) => refuse(&format!("it needs {}", feature.description())),
            None if kernel.grid_barrier().is_some() => {
                refuse(&format!("it needs {}", Capability::GridBarrier))
            }
            None if shared_bytes > device.shared_bytes => refuse(&format!(
                "it needs {shared_bytes} bytes of shared memory, and a block has {}",
                device.shared_bytes
            )),
            None => Ok(own.into_iter().filter(|shader| lacking(shader).is_none()).collect()),
        }
    }

    /// The first kernel of `modules` that `device` would refuse. One that asks for an NVIDIA GPU expects to be absent elsewhere.
    pub fn first_refusal(self, device: &Device, modules: &[&'static Module]) -> Option<String> {
        modules.iter().find_map(|module| {
            let (shaders, definitions) =
                (Shaders::parse(image(self.arch, module).ok()?.bytes())?, Definition::all_of(module));
            let mut kernels = module.signatures().iter().filter(|kernel| kernel.min_arch.is_none());
            let kernel = kernels.find(|kernel| self.usable(device, &shaders, kernel, None).is_err())?;
            let rust = definitions.into_iter().find(|own| own.path() == kernel.name);
            self.usable(device, &shaders, kernel, rust).err().map(|error| error.to_string())
        })
    }
}

/// The shaders of `module` for `arch`.
pub(super) fn image(arch: Arch, module: &Module) -> Result<&'static Image> {
    module.images().iter().find(|image| image.arch() == arch).ok_or_else(|| {
        let (name, api) = (module.name(), if arch == Arch::Metal { "Metal" } else { "Vulkan" });
        let is_rust = module.signatures().first().is_none_or(|first| !first.file.is_empty());
        let why = match (module.min_arch(), module.skipped()) {
            (Some(sm), _) => format!("It needs an NVIDIA GPU with {sm}"),
            _ if !is_rust => "Only Rust kernels get such code".into(),
            (_, [why, ..]) if module.images().is_empty() => format!("It was built without GPU code: {why}"),
            _ => format!("Add `{arch}` to WARPSMITH_ARCHS and rebuild"),
        };
        Error::new(ErrorKind::NoImage, format!("module `{name}` has no code for {api}. {why}"))
    })
}

/// Why one of `modules` has no shaders for `arch`. A file that states a minimum expects to be absent on other GPUs.
pub(super) fn first_without_code(arch: Arch, modules: &[&'static Module]) -> Option<String> {
    let mut needed = modules.iter().filter(|module| module.min_arch().is_none());
    needed.find_map(|module| image(arch, module).err()).map(|error| error.to_string())
}
