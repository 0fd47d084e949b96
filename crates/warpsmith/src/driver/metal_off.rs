//! Stands for the Metal driver on other systems than macOS.

#[cfg(test)]
#[path = "metal/bindings.rs"]
mod bindings;

use warpsmith_image::Format;

use super::{Choice, Unavailable};
use crate::{Device, Module};

const WHY: &str = "Metal runs only on macOS";

pub(crate) fn devices(modules: &[&'static Module]) -> Result<Vec<Device>, Unavailable> {
    // A prebuilt folder has shaders for every system, which say nothing of what this program wants.
    let has_library =
        modules.iter().flat_map(|module| module.images()).any(|image| image.format() == Format::Metallib);
    if has_library { Err(Unavailable::because(WHY)) } else { Ok(Vec::new()) }
}

pub(crate) fn open(_: &str, _: &[&'static Module]) -> Result<Choice, Unavailable> {
    Err(Unavailable::because(WHY))
}

pub(crate) fn best(modules: &[&'static Module]) -> Result<Choice, Unavailable> {
    open("", modules)
}
