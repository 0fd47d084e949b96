//! Stands for the Metal driver on other systems than macOS.

#[cfg(test)]
#[path = "metal/bindings.rs"]
mod bindings;

use warpsmith_image::Vendor;

use super::{Choice, Unavailable, has_code_for};
use crate::{Device, Module};

const WHY: &str = "Metal runs only on macOS";

pub(crate) fn devices(modules: &[&'static Module]) -> Result<Vec<Device>, Unavailable> {
    if has_code_for(Vendor::Apple, modules) { Err(Unavailable::because(WHY)) } else { Ok(Vec::new()) }
}

pub(crate) fn open(_: &str, _: &[&'static Module]) -> Result<Choice, Unavailable> {
    Err(Unavailable::because(WHY))
}
