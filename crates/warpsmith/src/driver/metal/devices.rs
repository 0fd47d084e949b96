//! Lists a Mac's GPUs without opening them, and chooses one.

use std::ffi::{c_char, c_void};

use objc2::rc::{Retained, autoreleasepool};
use objc2::runtime::AnyObject;
use objc2_foundation::{NSNumber, NSProcessInfo, NSString};
use objc2_metal::{MTLCopyAllDevices, MTLDevice, MTLGPUFamily};
use warpsmith_image::shaders::Feature;
use warpsmith_image::{Arch, Vendor};

use super::{Metal, Object, is_rust, kernel, library};
use crate::driver::opening::{Choice, Unavailable, Words, first_usable, ordinal};
use crate::driver::shaders::{Ability, first_without_code, known_answers};
use crate::{Device, Maker, Module};

type Found = (Object<dyn MTLDevice>, Device);

pub(crate) fn devices(modules: &[&'static Module]) -> Result<Vec<Device>, Unavailable> {
    let judged = |found: Found| Device { unusable: misfit(&found, modules), ..found.1 };
    Ok(all()?.into_iter().map(judged).collect())
}

/// The GPU that a user has asked for. It may refuse some kernels when they are loaded.
pub(crate) fn open(number: &str, modules: &[&'static Module]) -> Result<Choice, Unavailable> {
    choose(ordinal(number)?, modules, |found| misfit(found, modules))
}

/// The first GPU that runs every kernel of `modules`.
pub(crate) fn best(modules: &[&'static Module]) -> Result<Choice, Unavailable> {
    choose(None, modules, |found| {
        misfit(found, modules).or_else(|| ability().first_refusal(&found.1, &in_rust(modules)))
    })
}

fn choose(
    ordinal: Option<usize>,
    modules: &[&'static Module],
    objection: impl Fn(&Found) -> Option<String>,
) -> Result<Choice, Unavailable> {
    let words = Words { driver: "metal", noun: "GPU", rank: "first" };
    let open = |found: Found| objection(&found).map_or_else(|| open_and_test(found, modules), Err);
    // Nothing can make the GPU of an Intel Mac usable, so it is worth no warning.
    first_usable(words, all()?, |(_, device)| device, ordinal, open)
        .map_err(|refusal| Unavailable { has_gpu: cfg!(target_arch = "aarch64"), ..refusal })
}

/// The test with known answers is of Rust kernels, so a program that has only Metal libraries gets a GPU that fails it.
fn open_and_test((raw, device): Found, modules: &[&'static Module]) -> Result<Metal, String> {
    let mut metal = Metal::open(raw, device).map_err(|error| error.to_string())?;
    if metal.no_shaders.is_none() {
        // Metal's compiler and drivers are part of the system, whose version names its build.
        let version =
            autoreleasepool(|_| NSProcessInfo::processInfo().operatingSystemVersionString().to_string());
        match known_answers::check(&metal, &version) {
            Err(why) if modules.is_empty() || !in_rust(modules).is_empty() => return Err(why),
            verdict => metal.no_shaders = verdict.err(),
        }
    }
    Ok(metal)
}

fn in_rust(modules: &[&'static Module]) -> Vec<&'static Module> {
    modules.iter().copied().filter(|module| is_rust(module)).collect()
}

fn misfit((raw, device): &Found, modules: &[&'static Module]) -> Option<String> {
    let (rust, mut others) = (in_rust(modules), modules.iter().filter(|module| !is_rust(module)));
    (device.unusable.clone())
        .or_else(|| others.find_map(|module| library::image(module).err()))
        .or_else(|| first_without_code(Arch::Metal, &rust))
        .or_else(|| why_no_shaders(raw).filter(|_| !rust.is_empty()))
}

/// What shaders may ask of every GPU that runs them. Metal has no `f64` and no general atomics of 64 bits.
pub(super) fn ability() -> Ability {
    let features = [Feature::Warps].into_iter().chain(kernel::has_fences().then_some(Feature::Ordering));
    Ability { arch: Arch::Metal, features: features.collect() }
}

/// Shaders reach memory by address, which came with Metal 3. Apple silicon has that, but not inside a virtual machine.
pub(super) fn why_no_shaders(raw: &Object<dyn MTLDevice>) -> Option<String> {
    (!raw.supportsFamily(MTLGPUFamily::Metal3)).then(|| "Rust kernels need a GPU with Metal 3".into())
}

/// At least one GPU, or why there is none.
fn all() -> Result<Vec<Found>, Unavailable> {
    let all: Vec<_> = autoreleasepool(|_| {
        MTLCopyAllDevices().iter().enumerate().map(|(at, raw)| describe(at, raw)).collect()
    });
    let none = || Unavailable::new("Metal lists no GPU", cfg!(target_arch = "aarch64"));
    if all.is_empty() { Err(none()) } else { Ok(all) }
}

fn describe(ordinal: usize, raw: Object<dyn MTLDevice>) -> Found {
    let unusable = match () {
        // Reflection has had its present form since then.
        () if !objc2::available!(macos = 13.0) => Some("it needs macOS 13 or later"),
        // Other GPUs have other rules of alignment, and reach the host's memory slowly.
        () if !raw.supportsFamily(MTLGPUFamily::Apple5) => {
            Some("only the GPUs of Apple silicon are supported")
        }
        () => None,
    };
    let id = format!("metal:{ordinal}");
    let device = Device {
        name: raw.name().to_string(),
        arch: Arch::Generic(Vendor::Apple),
        multiprocessors: cores().unwrap_or(1),
        warp_size: 32,
        shared_bytes: raw.maxThreadgroupMemoryLength(),
        memory_bytes: Some(raw.recommendedMaxWorkingSetSize() as usize),
        unusable: unusable.map(String::from),
        detail: id.clone(),
        is_cpu: false,
        maker: Maker::Apple,
        // These GPUs may flush subnormal floats, and promise no progress to a block that others wait for.
        capabilities: ability().capabilities().collect(),
        id,
    };
    (raw, device)
}

/// The cores of the chip's GPU, which only the system's registry of devices tells.
fn cores() -> Option<usize> {
    #[link(name = "IOKit", kind = "framework")]
    unsafe extern "C" {
        fn IOServiceMatching(class: *const c_char) -> *mut c_void;
        fn IOServiceGetMatchingService(port: u32, matching: *mut c_void) -> u32;
        fn IORegistryEntryCreateCFProperty(
            entry: u32,
            key: &NSString,
            allocator: *const c_void,
            options: u32,
        ) -> *mut AnyObject;
        fn IOObjectRelease(object: u32) -> i32;
    }
    let key = NSString::from_str("gpu-core-count");
    // SAFETY: these are IOKit's signatures, in which a string or a property of Core Foundation is an Objective-C
    // object too. The search consumes the dictionary, and the caller owns the entry and the property.
    let property = unsafe {
        let entry = IOServiceGetMatchingService(0, IOServiceMatching(c"AGXAccelerator".as_ptr()));
        if entry == 0 {
            return None;
        }
        let property = IORegistryEntryCreateCFProperty(entry, &key, std::ptr::null(), 0);
        IOObjectRelease(entry);
        Retained::from_raw(property)?
    };
    Some(property.downcast_ref::<NSNumber>()?.as_usize()).filter(|cores| *cores > 0)
}
