//! The host's knowledge of a Rust kernel, as `#[kernel]` records it.
#![expect(missing_docs, reason = "only generated code uses this")]

use std::alloc::Layout;
use std::sync::{Mutex, PoisonError};

use warpsmith_cpu::CpuEntry;
use warpsmith_image::{Module, Param, ParamKind, Signature, Vendor};

use crate::arg::ElementType;
use crate::kernel::Source;
use crate::{Error, ErrorKind, Result};

pub struct Definition {
    pub home: Home,
    pub name: &'static str,
    pub file: &'static str,
    /// Zeros if the kernel declares no block shape.
    pub block: [usize; 3],
    pub shared_bytes: usize,
    /// Each parameter in shared memory: its name, its offset, the size of an element, and their number or 0.
    pub shared_arrays: &'static [(&'static str, usize, usize, usize)],
    /// The names of its `Global` parameters.
    pub globals: &'static [&'static str],
    pub params: &'static [HostParam],
    pub cpu: CpuEntry,
}

pub struct HostParam {
    name: &'static str,
    kind: ParamKind,
    layout: Layout,
    pub(crate) element: ElementType,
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

impl HostParam {
    pub const fn new<T: 'static>(name: &'static str, kind: ParamKind, layout: Layout) -> Self {
        Self { name, kind, layout, element: ElementType::of::<T>() }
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

    /// The kernel's path below its module.
    pub(crate) fn path(&self) -> String {
        let inner = self.home.path.split("::").skip(1 + self.home.module.name().split("::").count());
        inner.map(|name| name.trim_start_matches("r#")).chain([self.name]).collect::<Vec<_>>().join("::")
    }

    /// The signature by the host compiler's layouts, which the GPU compiler's must equal.
    pub(crate) fn signature(&self, vendor: Vendor) -> Result<Signature> {
        let param = |param: &HostParam| Param {
            name: param.name.into(),
            kind: param.kind,
            size: param.layout.size(),
            align: param.layout.align(),
            ty: "".into(),
        };
        let name = self.path();
        // A vendor that was not built for has no signatures. Those of the others then explain what is missing.
        let modules = [self.home.module.for_vendor(vendor), self.home.module];
        let compiled = modules.iter().flat_map(|m| m.signatures()).find(|signature| signature.name == name);
        let signature = Signature {
            entry: compiled.map_or("-".into(), |signature| signature.entry.clone()),
            min_arch: compiled.and_then(|signature| signature.min_arch),
            stack_bytes: compiled.map_or(0, |signature| signature.stack_bytes),
            file: compiled.map_or(self.file.into(), |signature| signature.file.clone()),
            name: name.into(),
            block: (self.block != [0; 3]).then(|| self.block.map(|n| n as u32)),
            most_threads: None,
            needs: compiled.map(|signature| signature.needs).unwrap_or_default(),
            fast_entries: compiled.map(|signature| signature.fast_entries.clone()).unwrap_or_default(),
            remarks: Vec::new(),
            shared_bytes: self.shared_bytes,
            params: self.params.iter().map(param).collect(),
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
