//! Reads an image for Vulkan or Metal.

use std::collections::HashMap;
use std::path::Path;

use warpsmith_image::shaders::{Feature, Features, Shaders};
use warpsmith_image::{Arch, fast, opencl};

/// What an image says of one entry point.
#[derive(Default)]
pub struct Entry {
    /// What a device must have.
    pub needs: Features,
    /// What makes the kernel faster on a device that has it.
    pub prefers: Features,
    /// The shared memory that the compiler adds to the kernel's own.
    pub shared_bytes: usize,
    /// Why it has no shader.
    pub refusal: Option<String>,
}

/// By their symbols.
pub fn entries(image: &Shaders) -> HashMap<String, Entry> {
    let built = image.shaders.chunk_by(|a, b| a.entry == b.entry).map(|same| {
        // The first is the fastest, and the last asks least of a device.
        let (fastest, plain) = (&same[0], &same[same.len() - 1]);
        let prefers = fastest.features.iter().filter(|own| !plain.features.contains(*own)).collect();
        let entry = Entry { needs: plain.features, prefers, shared_bytes: plain.shared_bytes, refusal: None };
        (plain.entry.clone(), entry)
    });
    let refused = (image.refusals.iter())
        .map(|(symbol, why)| (symbol.clone(), Entry { refusal: Some(why.clone()), ..Entry::default() }));
    built.chain(refused).collect()
}

/// The symbols of the kernels, without their fast entries.
pub fn kernels<'a>(image: &'a Shaders) -> Vec<&'a str> {
    image.entries().filter(|symbol| !symbol.contains(fast::SUFFIX)).collect()
}

/// The code tells its language. Where every kernel is refused, only the file's name does.
pub fn arch(image: &Shaders, path: &Path) -> Arch {
    let is_metal = match image.shaders.first() {
        Some(shader) => !opencl::is_spirv(&shader.code),
        None => path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with("metal")),
    };
    if is_metal { Arch::Metal } else { Arch::Vulkan }
}

impl Entry {
    /// Sentences about the kernel on devices of `arch`.
    pub fn notes(&self, arch: Arch) -> impl Iterator<Item = String> {
        let api = if arch == Arch::Metal { "Metal" } else { "Vulkan" };
        let list = |features: Features| {
            let all = Vec::from_iter(features.iter().map(Feature::description));
            (!all.is_empty()).then(|| all.join(" and "))
        };
        let notes = [
            self.refusal.as_ref().map(|why| format!("{api} refuses it, because {why}")),
            list(self.needs).map(|all| format!("On {api} it needs {all}")),
            list(self.prefers).map(|all| format!("On {api} it has a second shader for a device with {all}")),
        ];
        notes.into_iter().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_needs_what_its_last_shader_does() {
        let text = "warpsmith-shaders\ndata 0\nshader a 0 0 1 f64 warps\nshader a 0 64 1 f64\nshader a$fast0 0 0 1\n\
            refused b it prints\nend\n123";
        let image = Shaders::parse(text.as_bytes()).unwrap();
        let (all, path) = (entries(&image), Path::new("k.vulkan.shaders"));
        let notes = |symbol: &str| Vec::from_iter(all[symbol].notes(Arch::Vulkan));
        assert_eq!((kernels(&image), all["a"].shared_bytes), (vec!["a", "b"], 64));
        assert_eq!(
            notes("a"),
            [
                "On Vulkan it needs arithmetic on `f64`",
                "On Vulkan it has a second shader for a device with warps of 32 lanes"
            ]
        );
        assert_eq!(notes("b"), ["Vulkan refuses it, because it prints"]);
        assert_eq!([&image, &Shaders::default()].map(|own| arch(own, path)), [Arch::Metal, Arch::Vulkan]);
    }
}
