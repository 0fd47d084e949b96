//! Installs the compilers and runtimes of the other vendors than NVIDIA.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::tools::{from_conda_forge, install};

/// The folder of `clang-22`, of the `ld.lld` that it needs for HIP, and of `spirv-val` and `spirv-dis`.
pub fn clang(tools: &Path) -> Result<PathBuf> {
    let folder = tools.join("clang-22");
    from_conda_forge(&folder, "clang-22", &["lld=22", "spirv-tools"]).map_err(needs_micromamba)?;
    Ok(folder.join("bin"))
}

/// The prefix of PoCL, which is OpenCL on the CPU, and of a loader for it.
pub fn pocl(tools: &Path) -> Result<PathBuf> {
    let folder = tools.join("pocl-7.1");
    from_conda_forge(&folder, "pocl-cpu=7.1", &[]).map_err(needs_micromamba)?;
    Ok(folder)
}

/// The disassembler for AMD's code objects.
pub fn objdump(tools: &Path) -> Result<PathBuf> {
    let folder = tools.join("llvm-tools-22");
    from_conda_forge(&folder, "llvm-tools-22", &[]).map_err(needs_micromamba)?;
    Ok(folder.join("bin/llvm-objdump-22"))
}

/// The prefix of AMD's HIP runtime.
pub fn hip_runtime(tools: &Path) -> Result<PathBuf> {
    let folder = tools.join("hip-runtime-6.3");
    from_conda_forge(&folder, "hip-runtime-amd=6.3", &[]).map_err(needs_micromamba)?;
    Ok(folder)
}

/// Mesa's Vulkan driver for the CPU, with what a program needs to use it.
pub struct Lavapipe {
    /// The driver's manifest.
    pub driver: PathBuf,
    /// A folder for the library path. It has only Vulkan's loader, because conda's other libraries must not hide the system's.
    pub loader: PathBuf,
    /// A folder with the manifest of the validation layers.
    pub layers: PathBuf,
}

pub fn lavapipe(tools: &Path) -> Result<Lavapipe> {
    let folder = tools.join("lavapipe-26.2");
    from_conda_forge(&folder, "mesa-lavapipe=26.2", &["libvulkan-loader", "vulkan-validation-layers"])
        .map_err(needs_micromamba)?;
    let (loader, layers) = (folder.join("loader"), folder.join("layers"));
    install(&loader, "a copy of Vulkan's loader", || {
        fs::create_dir(&loader)?;
        fs::copy(folder.join("lib/libvulkan.so.1"), loader.join("libvulkan.so.1"))?;
        Ok(())
    })?;
    // The package's own manifest counts on the library path.
    install(&layers, "a manifest of the validation layers", || {
        let name = "VkLayer_khronos_validation.json";
        let text = fs::read(folder.join("share/vulkan/explicit_layer.d").join(name))?;
        let mut manifest: serde_json::Value = serde_json::from_slice(&text)?;
        manifest["layer"]["library_path"] = "../lib/libVkLayer_khronos_validation.so".into();
        fs::create_dir(&layers)?;
        Ok(fs::write(layers.join(name), manifest.to_string())?)
    })?;
    let driver = folder.join(format!("share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH));
    Ok(Lavapipe { driver, loader, layers })
}

fn needs_micromamba(error: Box<dyn std::error::Error>) -> String {
    format!("{error}. This needs `micromamba` on PATH")
}
