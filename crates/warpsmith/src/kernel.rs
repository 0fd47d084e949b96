//! A kernel that is loaded on a device.

use std::fmt;
use std::sync::Arc;

use warpsmith_image::{Image, Module, Signature};

use crate::definition::{Defined, Definition};
use crate::driver::Function;
use crate::{Error, ErrorKind, GpuBackend, Result};

/// The type that stands beside a typed launcher, under the same name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a listed instance of this kernel",
    note = "add the argument to its list in `#[kernel(for .. in [..])]`"
)]
pub trait Kernel: Defined {
    /// Loads the kernel now, and not at its first launch.
    fn load(gpu: &GpuBackend) -> Result<KernelHandle> {
        Ok(KernelHandle { loaded: gpu.load(Self::source())?, owner: gpu.clone() })
    }
}

/// A kernel, loaded on one backend, for [`GpuBackend::launch`].
#[derive(Clone)]
pub struct KernelHandle {
    pub(crate) loaded: Arc<Loaded>,
    pub(crate) owner: GpuBackend,
}

impl KernelHandle {
    /// The kernel's path below its module.
    pub fn name(&self) -> &str {
        &self.loaded.signature.name
    }

    /// The image that was chosen for the device. A Rust kernel on the CPU uses none.
    pub fn image(&self) -> Option<&'static Image> {
        self.loaded.function.image
    }
}

impl fmt::Debug for KernelHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KernelHandle({} on {})", self.name(), self.owner)
    }
}

pub(crate) struct Loaded {
    pub signature: Signature,
    pub definition: Option<&'static Definition>,
    pub function: Function,
}

/// Where a kernel's code comes from.
#[derive(Clone, Copy)]
pub enum Source {
    /// A Rust kernel.
    Rust(&'static Definition),
    /// A kernel in another language.
    Foreign(&'static Module, &'static Signature),
}

impl Source {
    /// The module's kernel at this place in its list.
    #[inline]
    pub fn foreign(module: &'static Module, index: usize) -> Self {
        Self::Foreign(module, &module.signatures()[index])
    }

    pub(crate) fn find(modules: &[&'static Module], module: &str, kernel: &str) -> Result<Self> {
        let not_found = |what: String, mut names: Vec<String>| {
            names.sort();
            names.dedup();
            Error::new(ErrorKind::NotFound, format!("there is no {what}. There are: {}", names.join(", ")))
        };
        // Libraries may use the same module name.
        let namesakes: Vec<_> =
            modules.iter().copied().filter(|candidate| candidate.name() == module).collect();
        if namesakes.is_empty() {
            return Err(not_found(
                format!("module `{module}`"),
                modules.iter().map(|m| m.name().into()).collect(),
            ));
        }
        let all = || namesakes.iter().flat_map(|module| Self::all_of(module));
        let is_it = |(name, source): &(String, Self)| {
            name == kernel || matches!(source, Self::Foreign(_, signature) if signature.entry == kernel)
        };
        match all().filter(is_it).collect::<Vec<_>>()[..] {
            [(_, source)] => Ok(source),
            [] => Err(not_found(
                format!("kernel `{kernel}` in module `{module}`"),
                all().map(|(name, _)| name).collect(),
            )),
            _ => Err(Error::new(
                ErrorKind::NotFound,
                format!(
                    "several crates have a kernel `{kernel}` in a module `{module}`. Use `Kernel::load` on the one you mean"
                ),
            )),
        }
    }

    fn all_of(module: &'static Module) -> Vec<(String, Self)> {
        let mut all: Vec<_> =
            Definition::all_of(module).into_iter().map(|d| (d.path(), Self::Rust(d))).collect();
        let is_foreign = |signature: &&Signature| all.iter().all(|(name, _)| *name != signature.name);
        let foreign: Vec<_> = module.signatures().iter().filter(is_foreign).collect();
        all.extend(
            foreign
                .into_iter()
                .map(|signature| (signature.name.to_string(), Self::Foreign(module, signature))),
        );
        all
    }

    /// Unique to the kernel, for as long as the program runs.
    pub(crate) fn key(self) -> usize {
        match self {
            Self::Rust(definition) => std::ptr::from_ref(definition).addr(),
            Self::Foreign(_, signature) => std::ptr::from_ref(signature).addr(),
        }
    }
}
