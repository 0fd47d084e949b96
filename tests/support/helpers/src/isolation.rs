//! Hides the GPUs and the GPU tools that this machine happens to have, so that a test sees only what it sets up.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

/// How the names of the programs start that Warpsmith would find on `PATH`.
const GPU_TOOLS: [&str; 8] = ["clang", "cuobjdump", "hipcc", "ld.lld", "lld", "nvcc", "nvdisasm", "ptxas"];

/// A folder to put on `PATH` in place of `/usr/bin` and `/bin`. It has all their programs but the GPU tools.
pub fn system_programs() -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = crate::workspace().join("target/tmp/system-programs");
        std::fs::create_dir_all(&folder).unwrap();
        for item in ["/usr/bin", "/bin"].into_iter().flat_map(std::fs::read_dir).flatten().flatten() {
            let name = item.file_name();
            if item.path().is_file() && !GPU_TOOLS.iter().any(|tool| name.to_string_lossy().starts_with(tool))
            {
                // An earlier run may have made the link.
                let _ = std::os::unix::fs::symlink(item.path(), folder.join(name));
            }
        }
        folder
    });
    FOLDER.clone()
}

/// Hides the real GPUs, and the tools that are found without `PATH`. The fake drivers ignore these settings.
pub fn isolate(command: &mut Command) -> &mut Command {
    for name in ["CONDA_PREFIX", "HIPCC", "HIP_PATH", "ROCM_PATH", "VIRTUAL_ENV"] {
        command.env_remove(name);
    }
    command.env("WARPSMITH_SYSTEM_ROOT", crate::workspace().join("target/tmp/no-system"));
    command.env("VK_DRIVER_FILES", crate::workspace().join("target/tmp/no-system/vulkan.json"));
    command.env("CUDA_VISIBLE_DEVICES", "").env("HIP_VISIBLE_DEVICES", "-1")
}
