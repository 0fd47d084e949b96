//! Vulkan and Metal, which get a *shader* for each entry point.
//!
//! Neither takes LLVM's IR. Both want branches and loops that nest, and pointers whose kind of memory is known. So each kernel is
//! translated into one small structured [form], from which one printer writes SPIR-V and another Metal's language.
//!
//! | Module | Its job |
//! |---|---|
//! | `library` | Defines what the device library asks for. |
//! | `prepare` | Inlines each kernel, and leaves out those that no shader can hold. |
//! | `meetings` | Decides between the device's own barriers and [rounds](crate::passes::rounds). |
//! | `form`, `build` | The structured form, and arithmetic on it. |
//! | `translate` | Turns a kernel into that form. |
//! | `spirv`, `metal` | The printers. |

mod build;
mod form;
mod library;
mod meetings;
mod metal;
mod prepare;
mod spirv;
mod translate;

use std::any::Any;
use std::cell::RefCell;

use warpsmith_image::Sm;
use warpsmith_image::shaders::{Feature, MOST_DIRECT_VALUE_BYTES, Shader, Shaders, WARP_SIZE};

use self::translate::{Data, Speed};
use crate::Result;
use crate::llvm::{Machine, Module};
use crate::passes::rounds;
use crate::pipeline::{Pass, Phase};
use crate::prelude::Prelude;
use crate::target::{Passes, Target, Tuning};
use crate::unit::{Kernel, Unit};

pub const PASSES: Passes = Passes {
    own: &[
        (Phase::Read, Pass::on_unit("structured-library", library::define)),
        (Phase::Link, Pass::on_unit("nvptx-narrow-integers", super::nvptx::prefer_narrow_integers)),
        (Phase::Simplify, Pass::on_unit("structured-inline", prepare::inline)),
        (Phase::Simplify, Pass::on_unit("structured-leave-out", prepare::leave_out)),
        (Phase::Specialise, Pass::on_unit("mark-pauses", rounds::pauses::mark)),
        (Phase::Finish, Pass::on_unit("structured-meetings", meetings::choose)),
        (Phase::Finish, Pass::on_unit("structured-plain-form", prepare::make_plain)),
    ],
    // Nothing recurses, the translation names what is undefined, and a racy load must be known as one until barriers are chosen.
    left_out: &[&[
        "guard-stack",
        "size-stack",
        "refuse-undefined",
        "find-needs",
        "add-deep-entries",
        "plain-accesses",
    ]],
};

/// What a shader is written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    SpirV,
    Metal,
}

pub struct Structured {
    language: Language,
    /// It gives LLVM's passes the costs of a GPU.
    machine: Machine,
    /// The entry points that passes have left out, each with the reason.
    refusals: RefCell<Vec<(String, String)>>,
}

impl Structured {
    pub fn new(language: Language) -> Result<Self> {
        Ok(Self { language, machine: super::nvptx::machine(Sm::new(8, 0))?, refusals: RefCell::default() })
    }

    fn of<'t>(unit: &Unit<'t>) -> &'t Self {
        (unit.target as &dyn Any).downcast_ref().expect("only this target has these passes")
    }

    /// The shaders of one entry point, the fastest first, or why it has none.
    fn shaders(&self, module: &Module, kernel: &Kernel, data: &Data) -> Result<Vec<form::Shader>, String> {
        let own = kernel.function_in(module);
        let speed = Speed { has_float_atomics: self.language == Language::SpirV };
        let mut all = vec![translate::kernel(own, &kernel.signature, data, speed)?];
        if all[0].features.iter().any(Feature::is_for_speed) {
            let plain = module.function(&meetings::name_in_rounds(&kernel.signature.entry)).unwrap_or(own);
            all.push(translate::kernel(plain, &kernel.signature, data, Speed { has_float_atomics: false })?);
        }
        match [Feature::F64, Feature::WideAtomics].into_iter().find(|own| all[0].features.contains(*own)) {
            Some(lacking) if self.language == Language::Metal => {
                Err(format!("it needs {}", lacking.description()))
            }
            _ => Ok(all),
        }
    }
}

impl Target for Structured {
    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn passes(&self) -> Passes {
        PASSES
    }

    fn provides(&self, _: Sm) -> bool {
        false
    }

    fn warp_size(&self) -> usize {
        WARP_SIZE as usize
    }

    fn most_direct_bytes(&self) -> usize {
        MOST_DIRECT_VALUE_BYTES
    }

    fn tuning(&self) -> Tuning {
        Tuning {
            unrolls_streams: true,
            coarsens: true,
            has_spare_entries: false,
            has_vectors: false,
            stack_scale: 1,
            either: "%any = select i1 %earlier, i1 true, i1 %later",
        }
    }

    fn prefix_of_parts(&self) -> Option<&str> {
        Some("warpsmith")
    }

    fn define_operations(&self, prelude: &mut Prelude) {
        library::define_operations(prelude);
    }

    fn emit(&self, module: Module, kernels: &[Kernel]) -> Result<Vec<u8>> {
        let (data, mut refusals, mut shaders) = (Data::of(&module), self.refusals.take(), Vec::new());
        let print = if self.language == Language::SpirV { spirv::print } else { metal::print };
        for kernel in kernels {
            let entry = kernel.signature.entry.to_string();
            match self.shaders(&module, kernel, &data) {
                Ok(all) => shaders.extend(all.iter().map(|own| Shader {
                    entry: entry.clone(),
                    data_start: 0,
                    shared_bytes: own.shared_bytes,
                    features: own.features,
                    code: print(own).into(),
                })),
                // A launch then takes the checked entry.
                Err(_) if kernel.fast.is_some() => {}
                Err(why) => refusals.push((entry, why)),
            }
        }
        Ok(Shaders { shaders, refusals, ..data.finish() }.to_bytes())
    }
}
