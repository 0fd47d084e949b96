//! Stands for the OpenCL driver in a program that is built without it.

use warpsmith_image::Vendor;

use super::{Choice, Unavailable, has_code_for};
use crate::{Device, Module};

const WHY: &str = "this program has no OpenCL driver. Turn on the `opencl` feature of `warpsmith`";

pub(crate) fn devices(modules: &[&'static Module]) -> Result<Vec<Device>, Unavailable> {
    if has_code_for(Vendor::OpenCl, modules) { Err(Unavailable::because(WHY)) } else { Ok(Vec::new()) }
}

pub(crate) fn open(_: &str, _: &[&'static Module]) -> Result<Choice, Unavailable> {
    Err(Unavailable::because(WHY))
}
