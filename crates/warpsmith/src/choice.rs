//! Decides which device a backend opens.

use std::io::Write;
use std::sync::{Arc, Once};

use warpsmith_image::Vendor;
use warpsmith_image::hsaco::rocm;

use crate::check::Options;
use crate::driver::cpu::{Cpu, LEVELS, Mode, level_of_processor};
use crate::driver::{Choice, GPU_DRIVERS, Unavailable, cuda, has_code_for, hip, metal, opencl, vulkan};
use crate::{Error, ErrorKind, Module, Result};

/// The best GPU that can run `modules`, or the CPU.
pub(crate) fn best(modules: &[&'static Module]) -> Choice {
    let choice = best_native(modules).unwrap_or_else(|native| {
        // Listing OpenCL's devices starts every driver that is installed.
        fall_back(native, has_code_for(Vendor::OpenCl, modules).then(|| opencl::open("", modules)))
    });
    static SAID: Once = Once::new();
    if let Some(why) = choice.passed_over.as_ref().filter(|_| !choice.driver.device().is_gpu()) {
        // Running a hundred times slower than expected must not be silent.
        let hint = format!("Set WARPSMITH_DEVICE={} to choose the CPU", choice.driver.device().id);
        SAID.call_once(|| {
            drop(writeln!(std::io::stderr(), "warpsmith: kernels run on the CPU, because {why}. {hint}"))
        });
    }
    choice
}

/// A GPU through its vendor's own driver, NVIDIA's before AMD's, or else through Vulkan. A Mac has only Metal.
fn best_native(modules: &[&'static Module]) -> Result<Choice, Unavailable> {
    if cfg!(target_os = "macos") {
        return metal::best(modules);
    }
    // The reasons of the drivers that seem to have a GPU are the ones that matter.
    let both = |first: Unavailable, second: Unavailable| match (first.has_gpu, second.has_gpu) {
        (true, false) => first,
        (false, true) => second,
        (has_gpu, _) => Unavailable::new(format!("{}; {}", first.why, second.why), has_gpu),
    };
    let own = cuda::open("", modules).or_else(|cuda| best_amd(modules).map_err(|hip| both(cuda, hip)));
    own.or_else(|own| match vulkan::best(modules) {
        None => Err(own),
        Some(Ok(choice)) => Ok(Choice { reason: format!("{}, and {}", choice.reason, own.why), ..choice }),
        Some(Err(vulkan)) => Err(both(own, vulkan)),
    })
}

/// Some OpenCL drivers cannot share a process with HIP's runtime, so a program that needs only them leaves it unloaded.
fn best_amd(modules: &[&'static Module]) -> Result<Choice, Unavailable> {
    if has_code_for(Vendor::OpenCl, modules) && !has_code_for(Vendor::Amd, modules) {
        let has_gpu = rocm::is_set_up(std::env::var_os("ROCM_PATH").as_deref());
        let why = "no module has code for the HIP runtime, and an AMD GPU runs OpenCL C only through its OpenCL driver";
        return Err(Unavailable::new(why, has_gpu));
    }
    hip::open("", modules)
}

/// What is left where no vendor's own driver has a device: OpenCL's, if that was asked and has one, or else the CPU.
fn fall_back(native: Unavailable, opencl: Option<Result<Choice, Unavailable>>) -> Choice {
    let Unavailable { mut why, has_gpu, .. } = native;
    let mut choice = match opencl.transpose() {
        Ok(Some(choice)) => Choice { reason: format!("{}, and {why}", choice.reason), ..choice },
        other => {
            let refusal = other.err();
            why.extend(refusal.as_ref().map(|refusal| format!("; {}", refusal.why)));
            let passed_over = refusal.filter(|refusal| refusal.has_gpu).map(|refusal| refusal.why);
            Choice { passed_over, ..cpu(Mode::Compiled(None), format!("no GPU can be used: {why}")) }
        }
    };
    if has_gpu {
        choice.passed_over = Some(why);
    }
    choice
}

/// The device that `origin` asks for.
pub(crate) fn named(name: &str, origin: &str, modules: &[&'static Module]) -> Result<Choice> {
    let refuse =
        |why: &str| Error::new(ErrorKind::NoDevice, format!("{origin} asks for `{name}`, but {why}"));
    let tidy = name.trim().to_ascii_lowercase();
    match tidy.split_once(':').map_or((&*tidy, None), |(driver, options)| (driver, Some(options))) {
        ("cpu", None) => Ok(cpu(Mode::Compiled(None), format!("{origin} asks for it"))),
        ("cpu", Some("host")) => Ok(cpu(Mode::Host, format!("{origin} asks for it"))),
        ("cpu", Some(set)) => match LEVELS.iter().find(|(own, _)| *own == set) {
            Some((_, level)) if *level > level_of_processor() => {
                Err(refuse("this processor lacks those instructions"))
            }
            Some((_, level)) => Ok(cpu(Mode::Compiled(Some(*level)), format!("{origin} asks for it"))),
            None => {
                let sets = String::from_iter(LEVELS.iter().map(|(name, _)| format!(", `cpu:{name}`")));
                Err(refuse(&format!("the CPU's names are `cpu`{sets} and `cpu:host`")))
            }
        },
        ("check", None) => checker(Options::new(), origin),
        ("check", Some(options)) => checker(Options::parse(options).map_err(|why| refuse(&why))?, origin),
        (id, options) if let Some(driver) = GPU_DRIVERS.iter().find(|driver| driver.id == id) => {
            let choice = (driver.open)(options.unwrap_or_default(), modules);
            let choice = choice.map_err(|unavailable| refuse(&unavailable.why))?;
            Ok(Choice { reason: format!("{origin} asks for `{name}`"), ..choice })
        }
        _ => Err(refuse(
            "the devices are `cpu`, `cpu:host`, `check`, `cuda`, `cuda:N`, `hip`, `hip:N`, `vulkan`, `vulkan:N`, `metal`, `opencl` and `opencl:N`",
        )),
    }
}

/// The checker that `origin` asks for.
pub(crate) fn checker(options: Options, origin: &str) -> Result<Choice> {
    if !matches!(options.warp_size, 32 | 64) {
        let message = format!(
            "{origin} asks for `{options}`, but a warp has 32 or 64 lanes, not {}",
            options.warp_size
        );
        return Err(Error::new(ErrorKind::NoDevice, message));
    }
    Ok(cpu(Mode::Checked(options), format!("{origin} asks for it")))
}

fn cpu(mode: Mode, reason: String) -> Choice {
    Choice { driver: Arc::new(Cpu::new(mode)), reason, passed_over: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_warning_is_about_the_gpu_that_is_there() {
        let refusal = |why: &str, has_gpu| Unavailable::new(why, has_gpu);
        let opened = |why: Option<&str>| {
            Some(Ok(Choice {
                passed_over: why.map(String::from),
                ..cpu(Mode::Compiled(None), "PoCL".into())
            }))
        };
        for (has_native_gpu, opencl, warning) in [
            (false, None, None),
            (true, None, Some("native")),
            (false, opened(None), None),
            (true, opened(None), Some("native")),
            (false, opened(Some("OpenCL")), Some("OpenCL")),
            (false, Some(Err(refusal("OpenCL", false))), None),
            (false, Some(Err(refusal("OpenCL", true))), Some("OpenCL")),
            (true, Some(Err(refusal("OpenCL", true))), Some("native; OpenCL")),
        ] {
            assert_eq!(fall_back(refusal("native", has_native_gpu), opencl).passed_over.as_deref(), warning);
        }
    }
}
