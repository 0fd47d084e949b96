//! The packages that hold the tools, and the arguments that install them.
//!
//! `cargo xtask` includes this file too, so it uses only `std`. No registry is named: the user's settings choose it.

use std::ffi::OsString;
use std::path::Path;

/// Every part is pinned: nvcc alone pulls in a newer nvvm, and then fails.
pub const CUDA_WHEELS: [&str; 7] = [
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-nvvm==13.0.88",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-cccl==13.0.85",
    "nvidia-cuda-cuobjdump==13.2.86",
    "nvidia-cuda-nvdisasm==13.2.86",
];
/// The toolkit's root, below the folder that they are installed in.
pub const CUDA_ROOT: &str = "nvidia/cu13";

/// For Python, to install `packages` in `folder`.
pub fn pip(folder: &Path, packages: &[&str]) -> Vec<OsString> {
    let options = ["-m", "pip", "install", "--no-compile", "--disable-pip-version-check", "--target"];
    words(&options, folder, packages)
}

/// For micromamba, mamba or conda, to make `folder` an environment of `packages`.
pub fn conda(folder: &Path, packages: &[&str]) -> Vec<OsString> {
    words(
        &["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"],
        folder,
        packages,
    )
}

fn words(options: &[&str], folder: &Path, packages: &[&str]) -> Vec<OsString> {
    options
        .iter()
        .map(OsString::from)
        .chain([folder.into()])
        .chain(packages.iter().map(OsString::from))
        .collect()
}
