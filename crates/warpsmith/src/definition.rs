//! The host's knowledge of a Rust kernel, as `#[kernel]` records it.
#![expect(missing_docs, reason = "only generated code uses this")]

use std::sync::{Mutex, OnceLock, PoisonError};

use warpsmith_cpu::CpuEntry;
use warpsmith_device::__private::{ElementType, Field, Kind, TileShape, shared_start};
use warpsmith_image::{Module, Param, ParamKind, Signature, Vendor};

use crate::kernel::Source;
use crate::{Error, ErrorKind, Result};

pub struct Definition {
    pub home: Home,
    pub name: &'static str,
    pub file: &'static str,
    pub line: u32,
    /// Zeros if the kernel declares no block shape.
    pub block: [usize; 3],
    pub shared_bytes: usize,
    /// The parameters as the source has them.
    pub fields: &'static [Field],
    /// The same without their structs, once a launch has needed that.
    pub flat: OnceLock<Flat>,
    pub cpu: CpuEntry,
}

/// A kernel's arguments in the order of its signature, and its shared memory.
#[derive(Default)]
pub struct Flat {
    params: Vec<HostParam>,
    shared_arrays: Vec<SharedArray>,
    shared_end: usize,
}

pub(crate) struct HostParam {
    name: String,
    kind: ParamKind,
    pub element: ElementType,
    /// Whether it is a `Global`, which has the same kind as an `Each`.
    pub is_global: bool,
    /// Its tiles, if it is the buffer of a tensor.
    pub tiles: Option<TileShape>,
    /// Whether it is a tensor map, which has the same kind as a value.
    pub is_tensor_map: bool,
}

pub(crate) struct SharedArray {
    pub name: String,
    /// Its offset in a block's shared memory.
    pub place: usize,
    /// The size of an element.
    pub size: usize,
    /// The number of elements, or 0 for a `SharedSlice`.
    pub count: usize,
}

/// The embedded module that holds a kernel's GPU code.
pub struct Home {
    pub(crate) module: &'static Module,
    /// The host's `module_path!()`.
    path: &'static str,
}

#[diagnostic::on_unimplemented(message = "`{Self}` is not a listed instance of this kernel")]
pub trait Defined {
    #[doc(hidden)]
    fn source() -> Source;
}

/// Lets [`GpuBackend::kernel`](crate::GpuBackend::kernel) find a kernel's CPU code by name. The build script
/// cannot list those: it knows no kernels when it has no GPU compiler, and cannot name private ones.
static REGISTERED: Mutex<Vec<&'static Definition>> = Mutex::new(Vec::new());

impl Flat {
    /// Adds `fields`, whose names follow `outer`. A `SharedSlice` starts at `shared_bytes`.
    fn add(&mut self, outer: &str, fields: &[Field], shared_bytes: usize) {
        for (own, shape) in fields {
            let name = format!("{outer}{}{own}", if outer.is_empty() || own.is_empty() { "" } else { "." });
            if let Some((kind, element)) = shape.own {
                let array =
                    |place, count| SharedArray { name: name.clone(), place, size: element.size, count };
                match kind {
                    Kind::Shared(count) => {
                        let place = shared_start(self.shared_end, element.align);
                        self.shared_end = place + element.size * count;
                        self.shared_arrays.push(array(place, count));
                    }
                    Kind::SharedSlice => self.shared_arrays.push(array(shared_bytes, 0)),
                    _ => {}
                }
                let is_global = matches!(kind, Kind::Global);
                let tiles = if let Kind::Tiles(shape) = kind { Some(shape) } else { None };
                let is_tensor_map = matches!(kind, Kind::TensorMap);
                let kind = kind.word().and_then(ParamKind::from_word);
                self.params.extend(kind.map(|kind| HostParam {
                    name: name.clone(),
                    kind,
                    element,
                    is_global,
                    tiles,
                    is_tensor_map,
                }));
            }
            self.add(&name, shape.parts, shared_bytes);
        }
    }
}

impl Home {
    /// The innermost of `modules` that is or contains the host module at `path`.
    #[track_caller]
    pub const fn find(modules: &[&'static Module], path: &'static str) -> Self {
        let (mut found, mut index): (Option<&'static Module>, _) = (None, 0);
        while index < modules.len() {
            let module = modules[index];
            let is_deeper = match found {
                Some(outer) => module.name().len() > outer.name().len(),
                None => true,
            };
            if is_deeper && contains(module.name().as_bytes(), path.as_bytes()) {
                found = Some(module);
            }
            index += 1;
        }
        match found {
            Some(module) => Self { module, path },
            None => panic!(
                "this #[kernel] is in a module that build.rs does not list. Add its file there with `.rust(..)`, \
                 and give the module its file's name: src/gpu/blur.rs is `gpu::blur`"
            ),
        }
    }
}

/// Whether `path`, after its crate name and without any `r#`, starts with the segments of `module`.
const fn contains(module: &[u8], path: &[u8]) -> bool {
    let mut rest = path;
    while let [first, after @ ..] = rest {
        rest = after;
        if *first == b':' {
            break;
        }
    }
    let [b':', rest @ ..] = rest else { return false };
    let (mut module, mut rest) = (module, rest);
    loop {
        match (module, rest) {
            (_, [b'r', b'#', after @ ..]) => rest = after,
            ([], [] | [b':', ..]) => return true,
            ([a, module_after @ ..], [b, after @ ..]) if *a == *b => (module, rest) = (module_after, after),
            _ => return false,
        }
    }
}

/// The host's path starts at the workspace or further up, and the GPU build's at the package.
fn is_same_file(host: &str, gpu: &str) -> bool {
    fn names(path: &str) -> Vec<&str> {
        let mut names = Vec::new();
        for name in path.split(['/', '\\']).filter(|name| !["", "."].contains(name)) {
            if name == ".." { names.truncate(names.len().saturating_sub(1)) } else { names.push(name) }
        }
        names
    }
    names(host).iter().rev().zip(names(gpu).iter().rev()).all(|(host, gpu)| host == gpu)
}

impl Definition {
    pub fn register(&'static self) {
        REGISTERED.lock().unwrap_or_else(PoisonError::into_inner).push(self);
    }

    pub(crate) fn all_of(module: &Module) -> Vec<&'static Self> {
        let registered = REGISTERED.lock().unwrap_or_else(PoisonError::into_inner);
        registered.iter().copied().filter(|definition| std::ptr::eq(definition.home.module, module)).collect()
    }

    fn flat(&self) -> &Flat {
        self.flat.get_or_init(|| {
            let mut flat = Flat::default();
            flat.add("", self.fields, self.shared_bytes);
            flat.shared_arrays.sort_by_key(|array| array.place);
            flat
        })
    }

    /// One for each parameter of its signature.
    #[inline]
    pub(crate) fn params(&self) -> &[HostParam] {
        &self.flat().params
    }

    pub(crate) fn shared_arrays(&self) -> &[SharedArray] {
        &self.flat().shared_arrays
    }

    /// The kernel's path below its module.
    pub(crate) fn path(&self) -> String {
        let inner = self.home.path.split("::").skip(1 + self.home.module.name().split("::").count());
        inner.map(|name| name.trim_start_matches("r#")).chain([self.name]).collect::<Vec<_>>().join("::")
    }

    /// The signature by the host compiler's layouts, which the GPU compiler's must equal.
    pub(crate) fn signature(&self, vendor: Vendor) -> Result<Signature> {
        let param = |param: &HostParam| Param {
            name: param.name.clone().into(),
            kind: param.kind,
            size: param.element.size,
            align: param.element.align,
            ty: "".into(),
        };
        let name = self.path();
        // A vendor that was not built for has no signatures. Those of the others then explain what is missing.
        let modules = [self.home.module.for_vendor(vendor), self.home.module];
        let compiled = modules.iter().flat_map(|m| m.signatures()).find(|signature| signature.name == name);
        let signature = Signature {
            entry: compiled.map_or("-".into(), |signature| signature.entry.clone()),
            min_arch: compiled.and_then(|signature| signature.min_arch),
            overlaps: compiled.is_some_and(|signature| signature.overlaps),
            teams: compiled.map(|signature| signature.teams.clone()).unwrap_or_default(),
            request_rows: compiled.map(|signature| signature.request_rows.clone()).unwrap_or_default(),
            stack_bytes: compiled.map_or(0, |signature| signature.stack_bytes),
            file: compiled.map_or(self.file.into(), |signature| signature.file.clone()),
            name: name.into(),
            block: (self.block != [0; 3]).then(|| self.block.map(|n| n as u32)),
            most_threads: None,
            needs: compiled.map(|signature| signature.needs).unwrap_or_default(),
            fast_entries: compiled.map(|signature| signature.fast_entries.clone()).unwrap_or_default(),
            remarks: Vec::new(),
            shared_bytes: self.shared_bytes,
            params: self.params().iter().map(param).collect(),
        };
        match compiled {
            Some(compiled) if !is_same_file(self.file, &compiled.file) => Err(Error::new(
                ErrorKind::NoImage,
                format!(
                    "kernel `{}` is in {}, but build.rs lists {} as the module `{}`. Give this module another name, and list it too",
                    signature.name,
                    self.file,
                    compiled.file,
                    self.home.module.name()
                ),
            )),
            Some(compiled) if !agrees(compiled, &signature) => Err(Error::new(
                ErrorKind::NoImage,
                format!(
                    "kernel `{}` has other layouts on the GPU than on the host. Make its types and constants the same \
                     under every `cfg`\non the host:\n{signature}on the GPU:\n{compiled}",
                    signature.name
                ),
            )),
            _ => Ok(signature),
        }
    }
}

/// AMD aligns a 128-bit integer to 8. That moves no field of a `Pod`, which has no padding on the host.
fn agrees(gpu: &Signature, host: &Signature) -> bool {
    let mut raised = Signature { remarks: Vec::new(), ..gpu.clone() };
    for (own, hosts) in raised.params.to_mut().iter_mut().zip(host.params.iter()) {
        if (own.align, hosts.align) == (8, 16) {
            own.align = 16;
        }
    }
    raised == *host
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_is_known_under_both_its_paths() {
        assert!(super::is_same_file("crates/app/src/kernels.rs", "src/kernels.rs"));
        assert!(super::is_same_file("app/src/../../common/k.rs", "../common/./k.rs"));
        assert!(!super::is_same_file("examples/demo/kernels.rs", "src/kernels.rs"));
    }

    #[test]
    fn a_module_contains_itself_and_its_submodules_only() {
        let contains = |module: &str, path: &str| super::contains(module.as_bytes(), path.as_bytes());
        for path in ["app::gpu::type", "app::gpu::r#type", "app::gpu::r#type::inner"] {
            assert!(contains("gpu::type", path), "{path}");
        }
        for path in ["app", "gpu::type", "app::gpu", "app::gpu::types", "app::x::gpu::type"] {
            assert!(!contains("gpu::type", path), "{path}");
        }
    }
}
