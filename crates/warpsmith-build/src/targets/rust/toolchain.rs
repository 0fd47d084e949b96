//! Says how rustc is run for a GPU.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use warpsmith_image::Vendor;

use super::rustc::{Rustc, TESTED, is_tested};
use crate::cache::Key;
use crate::plan::Plan;

/// One of rustc's GPU targets.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Gpu {
    #[default]
    Nvptx,
    Amdgpu,
}

impl Gpu {
    /// A second `core` takes half a minute, so Rust is built for AMD only if such a GPU is named or found.
    pub fn all_for(plan: &Plan) -> impl Iterator<Item = Self> {
        let has_amd = plan.archs().any(|arch| arch.vendor() == Vendor::Amd);
        [Self::Nvptx].into_iter().chain(has_amd.then_some(Self::Amdgpu))
    }

    pub const fn triple(self) -> &'static str {
        match self {
            Self::Nvptx => "nvptx64-nvidia-cuda",
            Self::Amdgpu => "amdgcn-amd-amdhsa",
        }
    }

    /// Crates must agree on the processor, and the default differs between releases. Warpsmith's compiler sets the real one.
    pub const fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Nvptx => &["-Ctarget-cpu=sm_70"],
            // Merging makes aliases, which cannot be linked on demand. And this target's optimiser inlines so much
            // that one `Debug` of `core` would have 90 KB, so that is left to Warpsmith's compiler.
            Self::Amdgpu => &["-Ctarget-cpu=gfx900", "-Zmerge-functions=disabled", "-Cno-prepopulate-passes"],
        }
    }
}

/// The folder of `compiler_builtins` in that of the library.
pub const BUILTINS: &str = "compiler-builtins/compiler-builtins";

pub struct Toolchain {
    pub gpu: Gpu,
    pub rustc: PathBuf,
    pub llvm: PathBuf,
    /// What makes a code object of an object file, if the GPU needs that.
    pub linker: Option<PathBuf>,
    /// The `library` folder of `rust-src`.
    pub library: PathBuf,
    /// Such as `1.95.0`.
    pub release: String,
    /// Whether no host compile reads the same source, so that this one must refuse all that the host's would.
    pub is_alone: bool,
    /// Covers the compiler and the way it is run.
    pub key: Key,
}

/// Nothing of the host build's profile, `RUSTFLAGS` or wrappers reaches the GPU build, so each gives the same code.
pub const CODE_FLAGS: [&str; 6] = [
    "-Copt-level=3",
    "-Cpanic=abort",
    "-Ccodegen-units=1",
    "-Csymbol-mangling-version=v0",
    // It would copy barriers before Warpsmith's compiler can protect them.
    "-Zmir-enable-passes=-JumpThreading",
    "--cfg=warpsmith_gpu",
];

/// For code whose functions Warpsmith's compiler must see as they were written, with nothing inlined.
pub const MODULE_FLAGS: [&str; 3] = ["--emit=llvm-bc", "-Cno-prepopulate-passes", "-Zinline-mir=no"];

/// What `#[kernel]` and `ptx!` need.
pub const FEATURES: &str = "-Zcrate-attr=feature(abi_gpu_kernel, asm_experimental_arch)";

/// For running rustc without Cargo.
const OWN_FLAGS: [&str; 3] = ["--crate-type=rlib", "-Cembed-bitcode=no", "--color=never"];

impl Toolchain {
    pub fn find(gpu: Gpu, is_alone: bool) -> Result<Self, String> {
        let rustc = Rustc::find()?;
        let (library, llvm) = (rustc.library()?, rustc.llvm()?);
        let linker = (gpu == Gpu::Amdgpu).then(|| rustc.linker()).transpose()?;
        let key = Key::new("rustc")
            .with(&rustc.version)
            .with(gpu.triple())
            .with_all(gpu.flags())
            .with_all(CODE_FLAGS)
            .with_all(OWN_FLAGS)
            .with_file(&library.join("core/src/lib.rs"))
            .with_file(&library.join(BUILTINS).join("src/macros.rs"));
        Ok(Self {
            release: rustc.release().into(),
            gpu,
            rustc: rustc.path,
            llvm,
            linker,
            library,
            is_alone,
            key,
        })
    }

    /// What follows the message of a failure.
    pub fn note_if_untested(&self) -> String {
        let ([older, newer], release) = (TESTED, &self.release);
        match is_tested(release) {
            true => String::new(),
            false => format!(
                "\n\nnote: this is Rust {release}, and Warpsmith is tested with {older} and {newer}. If the error is \
                 not in your code, build with one of those (`cargo +{newer} build`), or update Warpsmith"
            ),
        }
    }

    /// rustc for the GPU, writing to `out_dir`.
    pub fn command(&self, crate_name: &str, sysroot: &Path, out_dir: &Path) -> Command {
        let mut command = Command::new(&self.rustc);
        command
            .env("RUSTC_BOOTSTRAP", "1")
            .args(["--target", self.gpu.triple()])
            .args(self.gpu.flags())
            .args(CODE_FLAGS)
            .args(OWN_FLAGS)
            .arg(format!("--crate-name={crate_name}"));
        command.arg("--sysroot").arg(sysroot).arg("--out-dir").arg(out_dir);
        command
    }
}

/// One argument from an option and a path, and what follows it.
pub fn option(before: &str, path: &Path, after: &str) -> OsString {
    [before.as_ref(), path.as_os_str(), after.as_ref()].into_iter().collect()
}
