//! Kernels that are loaded from a file while the program runs.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use warpsmith_image::hsaco::{self, CodeObject};
use warpsmith_image::ptx::Outline;
use warpsmith_image::{Arch, Signature, Slot, Vendor, cubin, limits, opencl, shaders};

use crate::driver::OpenFile;
use crate::kernel::Loaded;
use crate::locks::lock;
use crate::trace::span;
use crate::{Device, Error, ErrorKind, GpuBackend, KernelHandle, Result};

/// The kernels of a file. [`GpuBackend::load_file`] makes one.
///
/// The code is unloaded, after a wait for all streams, when this and its kernels and their graphs are dropped.
pub struct ModuleFile {
    path: PathBuf,
    signatures: Vec<Signature>,
    /// By their place among the signatures.
    functions: Mutex<BTreeMap<usize, Arc<Loaded>>>,
    code: Arc<Code>,
}

pub(crate) struct Code {
    file: OpenFile,
    gpu: GpuBackend,
}

impl GpuBackend {
    /// Loads PTX or a cubin on an NVIDIA GPU, a code object on an AMD one, SPIR-V or OpenCL C on an OpenCL device, a
    /// Metal library on a Mac's GPU, the shaders of Rust kernels on Vulkan or Metal, or on the CPU the library that the build makes of CUDA C++.
    ///
    /// The build leaves each image's signatures beside it, under its name plus `.txt`. With that file, kernels have
    /// their Rust names, and a launch checks kinds and types. Without it, a launch checks each argument's size.
    ///
    /// # Errors
    ///
    /// Among others, if the signatures do not match the code's own parameters.
    ///
    /// # Safety
    ///
    /// The file is code that can be trusted: loading it may run it.
    pub unsafe fn load_file(&self, path: impl AsRef<Path>) -> Result<ModuleFile> {
        let path = path.as_ref().to_owned();
        span!(DEBUG, "load_file", path = %path.display());
        let load = || {
            let bytes = limits::read(&path).map_err(|error| match error.kind() {
                std::io::ErrorKind::FileTooLarge => Error::new(ErrorKind::NoImage, error.to_string()),
                _ => Error::new(ErrorKind::NotFound, error.to_string()),
            })?;
            let signatures = signatures(&path, &bytes, self.device())
                .map_err(|why| Error::new(ErrorKind::NoImage, why))?;
            // SAFETY: it is whole and of this device's kind, and the caller vouches for the rest.
            Ok((signatures, unsafe { self.driver().open_file(&bytes) }?))
        };
        let (signatures, file) =
            load().map_err(|error: Error| error.during(format_args!("cannot load {}", path.display())))?;
        Ok(ModuleFile {
            path,
            signatures,
            functions: Mutex::default(),
            code: Arc::new(Code { file, gpu: self.clone() }),
        })
    }
}

impl ModuleFile {
    /// The names of its kernels.
    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        self.signatures.iter().map(|signature| &*signature.name)
    }

    /// Finds a kernel by its name or its symbol, for [`Queue::launch`](crate::Queue::launch).
    ///
    /// # Errors
    ///
    /// If the file has no such kernel, or the driver cannot load it.
    pub fn kernel(&self, name: &str) -> Result<KernelHandle> {
        let path = self.path.display();
        let Some(index) =
            self.signatures.iter().position(|kernel| kernel.name == name || kernel.entry == name)
        else {
            let all = Vec::from_iter(self.kernels()).join(", ");
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("there is no kernel `{name}` in {path}. There are: {all}"),
            ));
        };
        let (Code { file, gpu }, signature, mut functions) =
            (&*self.code, &self.signatures[index], lock(&self.functions));
        let loaded = match functions.get(&index) {
            Some(loaded) => loaded.clone(),
            None => {
                // SAFETY: this driver opened the file, and the kernel keeps it open.
                let function = unsafe { gpu.driver().load_from(file, signature) }
                    .map_err(|error| error.during(format_args!("cannot load `{name}` from {path}")))?;
                let mut loaded = Loaded {
                    file: Some(self.code.clone()),
                    ..Loaded::new(signature.clone(), None, function)
                };
                loaded.slots.never_pack();
                functions.entry(index).or_insert(Arc::new(loaded)).clone()
            }
        };
        Ok(KernelHandle { loaded, owner: gpu.clone() })
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // If the wait fails the device is lost, and takes the code with it.
        let _ = self.gpu.engine().while_idle(|| {
            // SAFETY: no kernel runs, and none of this file's is left to launch.
            unsafe { self.gpu.driver().close_file(&self.file) };
            Ok(())
        });
    }
}

/// Those beside the file if there are any, checked against its own.
fn signatures(path: &Path, bytes: &[u8], device: &Device) -> Result<Vec<Signature>, String> {
    let beside = path.with_added_extension("txt");
    let stated = match limits::read_text(&beside) {
        // Those of a prebuilt folder start with other things.
        Ok(text) => {
            let lines =
                text.trim_start_matches('\u{feff}').lines().skip_while(|line| !line.starts_with("kernel "));
            let list = Signature::parse_list(&Vec::from_iter(lines).join("\n"));
            Some(list.map_err(|why| {
                format!("in {}, {why}. Copy that file from the build again", beside.display())
            })?)
        }
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
        Err(error) => return Err(format!("cannot read {}: {error}", beside.display())),
    };
    if device.arch == Arch::Vulkan || device.arch.vendor() == Vendor::Apple && shaders::is_image(bytes) {
        return stated
            .ok_or(format!("shaders need their signatures. Copy {} from the build", beside.display()));
    }
    if device.arch.vendor() == Vendor::Apple {
        warpsmith_image::metal::functions(bytes)
            .ok_or("it is not a whole Metal library. Copy it from the build again")?;
        return stated.ok_or(format!(
            "a Metal library needs its signatures. Copy {} from the build",
            beside.display()
        ));
    }
    if device.arch.vendor() == Vendor::OpenCl {
        if opencl::is_spirv(bytes) && opencl::spirv_kernels(bytes).is_none_or(|kernels| kernels.is_empty()) {
            return Err("it is not a whole SPIR-V module with kernels. Copy it from the build again".into());
        }
        return stated
            .ok_or(format!("OpenCL code needs its signatures. Copy {} from the build", beside.display()));
    }
    let own = match (own_signatures(bytes)?, device.is_gpu()) {
        (Some(own), true) => own,
        (None, false) => {
            return stated
                .ok_or(format!("a library needs its signatures. Copy {} from the build", beside.display()));
        }
        (Some(_), false) => return Err(
            "it is GPU code, and this backend is on the CPU. Load the `.so` that `Build::cpu_fallback` makes"
                .into(),
        ),
        (None, true) => {
            return Err(
                "it is neither PTX nor a whole cubin or code object. Build it again, as one of those".into(),
            );
        }
    };
    let mut stated =
        BTreeMap::from_iter(stated.into_iter().flatten().map(|kernel| (kernel.entry.clone(), kernel)));
    let sizes = |kernel: &Signature| Vec::from_iter(kernel.slots().map(|slot| slot.size));
    let checked = own.into_iter().map(|own| match stated.remove(&own.entry) {
        Some(stated) if sizes(&stated) == sizes(&own) && own.block.is_none_or(|block| stated.block == Some(block)) => Ok(stated),
        Some(stated) => Err(format!(
            "kernel `{}` has parameters of sizes {:?} and the block {:?}, but {} says {:?} and {:?}. Copy both files from one build",
            stated.name,
            sizes(&own),
            own.block,
            beside.display(),
            sizes(&stated),
            stated.block
        )),
        None => Ok(own),
    });
    checked.collect()
}

/// What GPU code says of its kernels, or `None` for some other ELF file.
fn own_signatures(bytes: &[u8]) -> Result<Option<Vec<Signature>>, String> {
    if let Some(code) = CodeObject::parse(bytes) {
        return Ok(Some(code.kernels.iter().map(hsaco::Kernel::signature).collect()));
    }
    if bytes.starts_with(b"\x7fELF") {
        let untyped = |entry: cubin::Entry| {
            Signature::untyped(entry.name, entry.sizes.into_iter().map(|size| Slot { size, align: 1 }))
        };
        return Ok(cubin::entries(bytes).map(|entries| entries.into_iter().map(untyped).collect()));
    }
    let unknown = |why: &str| {
        format!("it is not a cubin, a code object or a library, and as PTX {why}. Build it as one of those")
    };
    let text = std::str::from_utf8(bytes).map_err(|_| unknown("it is not text"))?;
    let outline = Outline::parse(text).map_err(|why| unknown(&why))?;
    Ok(Some(outline.entries.iter().map(|entry| entry.signature()).collect()))
}

impl fmt::Debug for ModuleFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ModuleFile({} on {})", self.path.display(), self.code.gpu)
    }
}
