//! Lists the devices of all Vulkan drivers, and chooses one.

use std::cmp::Reverse;

use ash::vk::PhysicalDeviceType;
use warpsmith_image::Arch;

use super::Vulkan;
use super::context::instance;
use super::survey::Found;
use crate::driver::opening::{Choice, Unavailable, Words, first_usable, ordinal};
use crate::driver::shaders::first_without_code;
use crate::{Device, Maker, Module};

const WORDS: Words = Words { driver: "vulkan", noun: "Vulkan device", rank: "best" };

/// The variables with which users hide a maker's GPUs from its own driver.
const HIDING: [(Maker, &str); 3] = [
    (Maker::Nvidia, "CUDA_VISIBLE_DEVICES"),
    (Maker::Amd, "HIP_VISIBLE_DEVICES"),
    (Maker::Amd, "ROCR_VISIBLE_DEVICES"),
];

pub(crate) fn devices(modules: &[&'static Module]) -> Result<Vec<Device>, Unavailable> {
    Ok(all()?.into_iter().map(|found| Device { unusable: misfit(&found, modules), ..found.device }).collect())
}

/// The device that a user has asked for. It may refuse some kernels when they are loaded.
pub(crate) fn open(number: &str, modules: &[&'static Module]) -> Result<Choice, Unavailable> {
    let open = |found| misfit(&found, modules).map_or_else(|| Vulkan::open(found), Err);
    first_usable(WORDS, ranked(all()?), |found| &found.device, ordinal(number)?, open)
}

/// The best GPU that runs every kernel of `modules`. `None` if some have no code for Vulkan, whose drivers then stay unloaded.
pub(crate) fn best(modules: &[&'static Module]) -> Option<Result<Choice, Unavailable>> {
    let open = |found: Found| {
        let why =
            found.device.unusable.clone().or_else(|| found.ability.first_refusal(&found.device, modules));
        why.map_or_else(|| Vulkan::open(found), Err)
    };
    let choose = || {
        let (gpus, others): (Vec<_>, Vec<_>) =
            all()?.into_iter().partition(|found| not_unasked(&found.device).is_none());
        match others.first().and_then(|found| not_unasked(&found.device)) {
            Some(why) if gpus.is_empty() => Err(Unavailable::because(why)),
            _ => first_usable(WORDS, ranked(gpus), |found| &found.device, None, open),
        }
    };
    first_without_code(Arch::Vulkan, modules).is_none().then(choose)
}

/// Why a device is used only by name.
fn not_unasked(device: &Device) -> Option<String> {
    match HIDING.iter().find(|(maker, name)| *maker == device.maker && std::env::var_os(name).is_some()) {
        Some((_, name)) => Some(format!("{device} is left alone, because {name} is set")),
        None => (!device.is_gpu()).then(|| format!("Vulkan has only {device}, which is no GPU")),
    }
}

fn misfit(found: &Found, modules: &[&'static Module]) -> Option<String> {
    found.device.unusable.clone().or_else(|| first_without_code(Arch::Vulkan, modules))
}

/// A GPU on a card of its own comes before one in the CPU, and then the one with more memory.
fn ranked(mut all: Vec<Found>) -> Vec<Found> {
    all.sort_by_key(|found| {
        (
            found.device.is_cpu,
            found.kind != PhysicalDeviceType::DISCRETE_GPU,
            Reverse(found.device.memory_bytes),
        )
    });
    all
}

/// At least one device, or why there is none.
fn all() -> Result<Vec<Found>, Unavailable> {
    if cfg!(target_os = "macos") {
        return Err(Unavailable::because("a Mac runs kernels through Metal, and not through Vulkan"));
    }
    let instance = instance().map_err(Unavailable::because)?;
    // SAFETY: the instance is live.
    let listed = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
    let all = Vec::from_iter(
        listed.into_iter().enumerate().map(|(ordinal, raw)| Found::survey(instance, raw, ordinal)),
    );
    if all.is_empty() { Err(Unavailable::because("Vulkan lists no device")) } else { Ok(all) }
}
